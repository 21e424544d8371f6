//! One running copy of a tree.

mod blackboard;
mod halting;
mod inspect;
pub mod stepping;

use core::cell::Cell;
use core::task::Waker;
use core::time::Duration;

#[cfg(feature = "std")]
pub(crate) use blackboard::admit;
pub use blackboard::{Key, KeyFor};
pub use inspect::Failure;

use crate::control::Node;
use crate::engine::{Context, Engine, Entry, Issuers, Runs, State, Stop, Ticked, timer};
use crate::fault::catch_panic;
use crate::outline::NodeId;
use crate::prelude::*;
use crate::{Answer, Call, Observer, Status, TickError, Tree};

/// The state of one run of a [`Tree`]: statuses, memory, timers, entries and running actions.
///
/// It owns no world and no clock; each [`tick`](Self::tick) is given both. So dropping it cannot halt its
/// actions. Call [`halt`](Self::halt) first, or let a [`Runner`](crate::Runner) own it.
pub struct Instance<C> {
    pub(crate) tree: Tree<C>,
    pub(crate) statuses: Box<[Status]>,
    pub(crate) runs: Runs,
    pub(crate) state: State,
}

impl<C: 'static> Instance<C> {
    pub(crate) fn new(tree: Tree<C>) -> Self {
        let (program, entries) = (&*tree.0, tree.0.outline.entries.iter());
        let state = State {
            words: core::iter::repeat_n(0, program.layout.words() + program.layout.resume_points).collect(),
            entries: entries
                .map(|entry| Entry { value: entry.initial.clone(), writes: 0, unreported: 0 })
                .collect(),
            activity: None,
            now: Duration::ZERO,
            ticks: 0,
            resume: NodeId::ROOT,
            cause: Default::default(),
            last_answer: None,
            yielded: false,
            has_written: false,
            has_unreported: false,
            first_written: None,
        };
        let runs = core::iter::repeat_with(|| None).take(program.layout.runs).collect();
        Self { statuses: vec![Status::Idle; program.ops.len()].into(), runs, state, tree }
    }

    /// The tree that this is an instance of.
    pub fn tree(&self) -> &Tree<C> {
        &self.tree
    }

    /// Ticks the tree once. After any answer but RUNNING, the next tick starts it again.
    ///
    /// `now` is the time since any fixed moment. It stands still during the tick.
    #[inline]
    pub fn tick(&mut self, world: &mut C, now: Duration) -> Result<Answer, TickError> {
        self.tick_observed(world, now, &mut ())
    }

    /// Ticks the tree once, and tells `observer` what happens.
    #[inline]
    pub fn tick_observed<O>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
    ) -> Result<Answer, TickError>
    where
        O: Observer + ?Sized,
    {
        self.tick_then(world, now, observer, |_| true)
    }

    /// A tick whose issue step waits for `checkpoint`, and is left for a later tick if that gives `false`.
    ///
    /// After an error, `checkpoint` sees the halted instance before any clean-up issues, and cannot hold that back.
    #[inline]
    pub fn tick_then<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
        mut checkpoint: impl FnMut(&Self) -> bool,
    ) -> Result<Answer, TickError> {
        let mut ticked = self.decide(world, now, observer);
        if ticked.is_ok() && checkpoint(self) && self.state.has_unissued_or_stopping() {
            ticked = self.issue(world, observer).and(ticked);
        }
        let result = ticked.map_err(|Stop| self.halt_for_error(world, observer, &mut checkpoint));
        observer.tick_ended(&self.tree.0.outline, result.as_ref().copied());
        result
    }

    #[inline(always)]
    fn decide<O: Observer + ?Sized>(&mut self, world: &mut C, now: Duration, observer: &mut O) -> Ticked {
        self.state.now = now;
        self.state.ticks += 1;
        let answer = self.guard(
            world,
            observer,
            #[inline(always)]
            |engine| {
                engine.report_host_writes(true);
                engine.observer.tick_started(
                    engine.context.node.call.outline,
                    engine.context.node.call.state.ticks,
                    now,
                );
                engine.begin_tick()
            },
        )?;
        self.state.last_answer = Some(answer);
        Ok(answer)
    }

    #[inline(never)]
    fn issue<O: Observer + ?Sized>(&mut self, world: &mut C, observer: &mut O) -> Ticked<()> {
        self.guard(world, observer, |engine| {
            engine.poll_stopping()?;
            engine.issue(Issuers::All)
        })
    }

    /// Sets what async actions wake when they can go on. A [`Runner`](crate::Runner) does this itself.
    pub fn set_waker(&mut self, waker: Waker) {
        self.state.activity().waker = Some(waker);
    }

    /// Moves the end of a node's timer, for tests; zero ends it. Says whether the node had one going.
    pub fn set_deadline<O: Observer + ?Sized>(
        &mut self,
        node: NodeId,
        deadline: Duration,
        observer: &mut O,
    ) -> bool {
        if self.deadline(node).is_none() {
            return false;
        }
        let mut clean_ups = self.state.activity.iter_mut().flat_map(|activity| &mut activity.clean_ups);
        match clean_ups.find(|clean_up| clean_up.owner == node) {
            Some(clean_up) => clean_up.deadline = deadline,
            None => {
                self.state.words[self.tree.0.ops[node.index()].shape.memory as usize] =
                    timer::ending_at(deadline)
            }
        }
        observer.timer_moved(self.tree.0.outline.node(node), deadline);
        true
    }

    /// Runs the engine, and keeps a panic as an error. After any error, the caller must halt the tree.
    #[inline(always)]
    fn guard<O: Observer + ?Sized, T>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        work: impl FnOnce(&mut Engine<'_, '_, C, O>) -> Ticked<T>,
    ) -> Ticked<T> {
        let (program, logs_writes) = (&*self.tree.0, observer.wants_writes());
        let (outline, shape) = (&*program.outline, &program.ops[0].shape);
        let has_restarts = self.state.activity.as_ref().is_some_and(|activity| !activity.restarts.is_empty());
        let statuses = Cell::from_mut(&mut *self.statuses).as_slice_of_cells();
        let call = Call { outline, shape, statuses, state: &mut self.state, logs_writes, is_starting: false };
        let mut context = Context {
            node: Node { call, world, status_before: Status::Idle },
            runs: &mut self.runs,
            budget: program.pass_budget - 1,
            has_restarts,
            issues_before_halting: false,
            can_pause: false,
            paused_at: None,
        };
        let worked = catch_panic(
            #[inline(always)]
            || work(&mut Engine { program, context: &mut context, observer }),
        );
        worked.unwrap_or_else(|panic| Err(context.node.call.stop(panic)))
    }
}

//! One running copy of a tree.

mod blackboard;
mod inspect;
pub mod stepping;

use core::cell::Cell;
use core::task::Waker;
use core::time::Duration;

#[cfg(feature = "std")]
pub(crate) use blackboard::admit;
pub use blackboard::{Key, KeyFor};
pub use inspect::Failure;

use crate::engine::{Context, Engine, Entry, Runs, State, Stop, Ticked, timer};
use crate::fault::catch_panic;
use crate::outline::NodeId;
use crate::prelude::*;
use crate::{Answer, Call, Observer, Outcome, Status, TickError, Tree};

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
            words: core::iter::repeat_n(0, program.layout.words()).collect(),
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
    #[inline]
    pub fn tick_then<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
        checkpoint: impl FnOnce(&Self) -> bool,
    ) -> Result<Answer, TickError> {
        let result = self.decide(world, now, observer).and_then(|answer| {
            if checkpoint(self) { self.issue(world, observer).map(|()| answer) } else { Ok(answer) }
        });
        observer.tick_ended(&self.tree.0.outline, result.as_ref().copied());
        result
    }

    #[inline(always)]
    fn decide<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
    ) -> Result<Answer, TickError> {
        self.state.now = now;
        self.state.ticks += 1;
        let answer = self.guard(
            world,
            observer,
            #[inline(always)]
            |engine| {
                engine.report_host_writes(true);
                engine.observer.tick_started(
                    engine.context.call.outline,
                    engine.context.call.state.ticks,
                    now,
                );
                engine.passes()
            },
        )?;
        self.state.last_answer = Some(answer);
        Ok(answer)
    }

    #[inline(always)]
    fn issue<O: Observer + ?Sized>(&mut self, world: &mut C, observer: &mut O) -> Result<(), TickError> {
        #[inline(never)]
        fn issue<C: 'static, O: Observer + ?Sized>(
            instance: &mut Instance<C>,
            world: &mut C,
            observer: &mut O,
        ) -> Result<(), TickError> {
            instance.guard(world, observer, |engine| engine.issue())
        }
        if self.state.has_unissued_or_stopping() { issue(self, world, observer) } else { Ok(()) }
    }

    /// Halts the actions that have sent commands, but keeps the tree's place and every status. The next tick
    /// starts them again, and [`Call::is_restart`] tells them so.
    pub fn suspend<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        let running: Vec<_> = self.running().map(|node| node.id()).collect();
        self.between_ticks(world, observer, |engine| engine.suspend(&running))
    }

    /// Halts everything that is running. The next tick starts the tree again.
    ///
    /// What is meant to outlast a halt stays: the place of a `SequenceWithMemory`, the result of a `RunOnce`,
    /// and the entries. If halt handlers fail, the others still run, and the first error is returned.
    pub fn halt(&mut self, world: &mut C) -> Result<(), TickError> {
        self.halt_observed(world, &mut ())
    }

    /// Halts the tree, and tells `observer` what happens.
    pub fn halt_observed<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        let result = self.halt_all(world, observer);
        observer.tree_halted(&self.tree.0.outline, false, self.now());
        result
    }

    /// Halts the tree, and makes its nodes forget even what outlasts a halt. Entries keep their values.
    pub fn reset(&mut self, world: &mut C) -> Result<(), TickError> {
        self.reset_observed(world, &mut ())
    }

    /// Resets the tree, and tells `observer` what happens.
    pub fn reset_observed<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        let result = self.halt_all(world, observer);
        self.state.words.fill(0);
        let entries = self.state.entries.iter_mut().zip(&self.tree.0.outline.entries);
        entries.filter(|(_, info)| info.is_private).for_each(|(entry, _)| entry.value = None);
        observer.tree_halted(&self.tree.0.outline, true, self.now());
        result
    }

    /// Gives halted actions that are still stopping a turn, without ticking. Says whether all have stopped.
    ///
    /// Ticks do this too. It is for shutting down, after [`halt`](Self::halt).
    pub fn poll_stopping<O>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
    ) -> Result<bool, TickError>
    where
        O: Observer + ?Sized,
    {
        self.state.now = now;
        self.between_ticks(world, observer, |engine| engine.poll_stopping()).map(|()| !self.is_stopping())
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
        let has_timer = self.deadline(node).is_some();
        if has_timer {
            self.state.words[self.tree.0.ops[node.index()].shape.memory as usize] =
                timer::ending_at(deadline);
            observer.timer_moved(self.tree.0.outline.node(node), deadline);
        }
        has_timer
    }

    #[inline(always)]
    pub(crate) fn engine<'a, O>(&'a mut self, world: &'a mut C, observer: &'a mut O) -> Engine<'a, C, O>
    where
        O: Observer + ?Sized,
    {
        let (program, logs_writes) = (&*self.tree.0, observer.wants_writes());
        let (outline, shape) = (&*program.outline, &program.ops[0].shape);
        let has_restarts = self.state.activity.as_ref().is_some_and(|activity| !activity.restarts.is_empty());
        let statuses = Cell::from_mut(&mut *self.statuses).as_slice_of_cells();
        let call = Call { outline, shape, statuses, state: &mut self.state, logs_writes, is_starting: true };
        let (context, budget) = (Context { call, runs: &mut self.runs, world }, program.pass_budget - 1);
        Engine {
            ops: &program.ops,
            context,
            observer,
            budget,
            has_restarts,
            can_pause: false,
            paused_at: None,
        }
    }

    fn between_ticks<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        work: impl FnOnce(&mut Engine<'_, C, O>) -> Ticked<()>,
    ) -> Result<(), TickError> {
        let result = self.guard(world, observer, |engine| {
            engine.report_host_writes(false);
            work(engine)
        });
        result.inspect_err(|_| observer.tree_halted(&self.tree.0.outline, false, self.now()))
    }

    /// Runs the engine. After an error or a panic, halts the tree and returns the error.
    #[inline(always)]
    pub(crate) fn guard<O: Observer + ?Sized, T>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        work: impl FnOnce(&mut Engine<'_, C, O>) -> Ticked<T>,
    ) -> Result<T, TickError> {
        let mut engine = self.engine(world, observer);
        match catch_panic(|| work(&mut engine)) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(Stop)) => {}
            Err(panic) => _ = engine.context.call.stop(panic),
        }
        Err(self.halt_all(world, observer).expect_err("the engine stops only after keeping an error"))
    }

    #[cold]
    fn halt_all<O: Observer + ?Sized>(&mut self, world: &mut C, observer: &mut O) -> Result<(), TickError> {
        if let Err(panic) = self.halt_with(world, observer) {
            // Leaves' panics are caught closer by, so the observer is at fault. The robot must still stop.
            self.engine(world, &mut ()).context.call.stop(panic);
            _ = self.halt_with(world, &mut ());
        }
        self.state.activity.as_mut().and_then(|activity| activity.error.take()).map_or(Ok(()), Err)
    }

    fn halt_with<O: Observer + ?Sized>(&mut self, world: &mut C, observer: &mut O) -> Outcome<()> {
        let layout = &self.tree.0.layout;
        let forgotten_words = layout.while_running + layout.until_halt;
        let mut engine = self.engine(world, observer);
        catch_panic(|| {
            engine.report_host_writes(false);
            engine.halt_tree(forgotten_words);
        })
    }
}

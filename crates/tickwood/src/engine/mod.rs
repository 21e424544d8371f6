//! Ticks a program against the state of one instance. It knows no clock, thread, file, global or lock.

mod call;
mod clean_up;
mod conditions;
mod driver;
mod halt;
mod issue;
mod place;
mod program;
mod restart;
mod state;
mod stopping;

pub use call::Call;
pub(crate) use issue::Issuers;
use place::{Children, Place};
pub(crate) use program::{Conditions, Kind, Logic, Needs, Op, Program, Shape};
pub(crate) use restart::Restart;
pub(crate) use state::{CleanUp, Entry, Runs, State, Stopping, timer};

use crate::observer::{LeafCall, Writer};
use crate::outline::{EntryId, NodeId, NodeRef};
use crate::{Answer, Fault, Observer, Status};

/// Unwinds a tick. The reason is an error in the instance's state, or else [`Engine::paused_at`].
pub(crate) struct Stop;

pub(crate) type Ticked<T = Answer> = Result<T, Stop>;

/// What a leaf gets, behind one pointer.
pub(crate) struct Context<'a, C> {
    pub(crate) call: Call<'a>,
    pub(crate) runs: &'a mut Runs,
    pub(crate) world: &'a mut C,
}

/// Lives for one call on an instance.
pub(crate) struct Engine<'a, C, O: ?Sized> {
    pub(crate) ops: &'a [Op<C>],
    pub(crate) context: Context<'a, C>,
    pub(crate) observer: &'a mut O,
    /// How many more passes and loops this tick may make.
    pub(crate) budget: u32,
    pub(crate) has_restarts: bool,
    /// Whether an action that is halted before its issue step gets that step all the same.
    pub(crate) issues_before_halting: bool,
    pub(crate) can_pause: bool,
    pub(crate) paused_at: Option<NodeId>,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    /// Ticks the clean-ups that outlive a halt, and then the tree.
    #[inline(always)]
    pub(crate) fn begin_tick(&mut self) -> Ticked {
        if !self.state().clean_ups().is_empty() {
            self.tick_clean_ups()?;
        }
        self.passes()
    }

    /// Makes passes until no node asks for another.
    #[inline(always)]
    fn passes(&mut self) -> Ticked {
        loop {
            self.context.call.state.yielded = false;
            let at = self.place(self.context.call.state.resume);
            let answer = self.tick(at)?;
            let answer = self.climb(at, answer, false)?;
            if !self.wants_pass(answer) {
                return Ok(answer);
            }
        }
    }

    /// Goes on with a pass that paused before `node`.
    pub(crate) fn passes_from(&mut self, node: NodeId) -> Ticked {
        let at = self.place(node);
        let answer = self.run_apart(at, &at.op.kind)?;
        let answer = self.climb(at, answer, true)?;
        if self.wants_pass(answer) { self.passes() } else { Ok(answer) }
    }

    /// Hands an answer up. The nodes above the resume point need not hear RUNNING.
    #[inline(always)]
    fn climb(&mut self, mut at: Place<'a, C>, mut answer: Answer, to_root: bool) -> Ticked {
        while answer != Answer::Running || to_root {
            if at.id() == NodeId::ROOT {
                if answer != Answer::Running {
                    self.state().resume = NodeId::ROOT;
                    self.set_status(at, Status::Idle);
                }
                break;
            }
            let parent = self.place(at.op.shape.parent);
            answer = self.hear(
                parent,
                &parent.op.kind,
                ((at.id().0 - parent.op.shape.first_child) as usize, answer),
            )?;
            at = parent;
        }
        Ok(answer)
    }

    #[inline(always)]
    fn wants_pass(&mut self, answer: Answer) -> bool {
        self.context.call.state.yielded && answer == Answer::Running && self.draw_on_budget()
    }

    #[inline(always)]
    fn draw_on_budget(&mut self) -> bool {
        let has_budget = self.budget > 0;
        self.budget -= u32::from(has_budget);
        has_budget
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> NodeRef<'a> {
        self.context.call.outline.node(id)
    }

    #[inline(always)]
    pub(crate) fn state(&mut self) -> &mut State {
        self.context.call.state
    }

    #[inline(always)]
    fn place(&self, id: NodeId) -> Place<'a, C> {
        Place { op: &self.ops[id.index()], status: &self.context.call.statuses[id.index()] }
    }

    #[inline(always)]
    fn children(&self, op: &Op<C>) -> Children<'a, C> {
        Children {
            ops: &self.ops[op.shape.children()],
            statuses: &self.context.call.statuses[op.shape.children()],
        }
    }

    #[inline(always)]
    fn set_status(&mut self, at: Place<'a, C>, status: Status) {
        let before = at.status.replace(status);
        if before != status {
            self.observer.status_changed(self.node(at.id()), before, status);
        }
    }

    /// Stores and reports a node's answer.
    #[inline(always)]
    fn conclude(&mut self, at: Place<'a, C>, answer: Answer) -> Answer {
        self.set_status(at, answer.into());
        self.observer.answered(self.node(at.id()), answer);
        answer
    }

    #[inline(always)]
    fn report_answer(&mut self, leaf: NodeId, call: LeafCall, answer: Answer) {
        self.observer.called(self.node(leaf), call);
        if self.observer.wants_writes()
            && answer == Answer::Failure
            && self.context.call.state.cause.has_reason()
            && let Some(reason) = self.context.call.state.failure_reason(leaf)
        {
            self.observer.failed_because(self.context.call.outline.node(leaf), reason);
        }
    }

    /// Keeps the error of a leaf's halt or issue step, to be returned once the tree is halted.
    #[cold]
    fn leaf_error(&mut self, fault: Fault) -> Stop {
        let stop = self.context.call.stop(fault);
        self.observer.called(self.context.call.node(), LeafCall::Error);
        stop
    }

    /// Tells the observer what was written since it last heard.
    #[inline(always)]
    fn report_writes(&mut self, writer: impl FnOnce(NodeRef<'a>) -> Writer<'a>, node: NodeId) {
        if self.observer.wants_writes()
            && let Some(first) = self.context.call.state.first_written.take()
        {
            let (outline, State { activity, entries, has_unreported, .. }) =
                (self.context.call.outline, &mut *self.context.call.state);
            let writer = writer(outline.node(node));
            let more = activity.as_mut().filter(|_| core::mem::take(has_unreported));
            let more = more.map(|activity| activity.more_written.drain(..));
            let mut report = |id: EntryId| {
                // Checked access, so that all of this folds away for an observer that ignores it.
                if let (Some(entry), Some(info)) = (entries.get(id.index()), outline.entries.get(id.index()))
                    && !info.is_private
                {
                    self.observer.entry_written(writer, outline.entry(id), entry.value.as_ref());
                }
            };
            report(EntryId(first.get() - 1));
            if let Some(more) = more {
                more.for_each(report);
            }
        }
    }

    /// The host has no observer at hand when it writes, so its writes are reported here. One that a tick has
    /// already seen is left out, or it would count twice in a replay.
    #[inline(always)]
    pub(crate) fn report_host_writes(&mut self, has_tick_begun: bool) {
        if self.observer.wants_writes() && core::mem::take(&mut self.context.call.state.has_unreported) {
            let tick = self.context.call.state.ticks + u64::from(!has_tick_begun);
            for entry in self.context.call.outline.entries() {
                let Entry { value, unreported, .. } =
                    &mut self.context.call.state.entries[entry.id().index()];
                if core::mem::take(unreported) >= tick {
                    self.observer.entry_written(Writer::Host, entry, value.as_ref());
                }
            }
        }
    }
}

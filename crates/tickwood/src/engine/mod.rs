//! Ticks a program against the state of one instance. It knows no clock, thread, file, global or lock.

mod any_control;
mod basic;
mod call;
mod clean_up;
mod conditions;
mod halt;
mod issue;
mod place;
mod program;
mod restart;
mod state;
mod stopping;
mod tick_leaf;
mod visit;
mod walk;

pub(crate) use any_control::{BoxedControl, boxed};
pub(crate) use basic::{Answers, Rule};
pub use call::Call;
pub(crate) use issue::Issuers;
use place::Place;
pub(crate) use program::{Conditions, Guard, Kind, Logic, Needs, Op, Program, Shape, Waiting};
pub(crate) use restart::Restart;
pub(crate) use state::{CleanUp, Entry, Runs, State, Stopping, timer};

use crate::control::Node;
use crate::observer::{LeafCall, Writer};
use crate::outline::{EntryId, NodeId, NodeRef};
use crate::{Answer, Fault, Observer, Status};

/// Unwinds a tick. The reason is an error in the instance's state, or else [`Context::paused_at`].
pub(crate) struct Stop;

pub(crate) type Ticked<T = Answer> = Result<T, Stop>;

/// What one call on an instance works with, behind the one pointer that leaves get.
pub(crate) struct Context<'a, C> {
    /// The world, and the call of whichever node is at work. Control nodes get this very value, and no copy.
    pub(crate) node: Node<'a, C>,
    pub(crate) runs: &'a mut Runs,
    /// How many more passes and loops this tick may make.
    pub(crate) budget: u32,
    pub(crate) has_restarts: bool,
    /// Whether an action that is halted before its issue step gets that step all the same.
    pub(crate) issues_before_halting: bool,
    /// Whether the observer is asked before each node, and the node before which it paused.
    pub(crate) can_pause: bool,
    pub(crate) paused_at: Option<NodeId>,
}

/// Three pointers that stay in registers. A node behind a virtual call makes an engine of its own from the first two.
pub(crate) struct Engine<'e, 'a, C, O: ?Sized> {
    pub(crate) program: &'a Program<C>,
    pub(crate) context: &'e mut Context<'a, C>,
    pub(crate) observer: &'e mut O,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// A copy for a call that is not inlined. If such a call borrowed this engine, it could not stay in registers.
    #[inline(always)]
    fn lend(&mut self) -> Engine<'_, 'a, C, O> {
        Engine { program: self.program, context: self.context, observer: self.observer }
    }

    #[inline(always)]
    fn draw_on_budget(&mut self) -> bool {
        let has_budget = self.context.budget > 0;
        self.context.budget -= u32::from(has_budget);
        has_budget
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> NodeRef<'a> {
        self.context.node.call.outline.node(id)
    }

    #[inline(always)]
    pub(crate) fn state(&mut self) -> &mut State {
        self.context.node.call.state
    }

    #[inline(always)]
    fn place(&self, id: NodeId) -> Place<'a, C> {
        Place { id, op: &self.program.ops[id.index()], status: &self.context.node.call.statuses[id.index()] }
    }

    #[inline(always)]
    fn child_statuses(&self, op: &Op<C>) -> &'a [core::cell::Cell<Status>] {
        &self.context.node.call.statuses[op.shape.children()]
    }

    #[inline(always)]
    fn set_status(&mut self, at: Place<'a, C>, status: Status) {
        let before = at.status.replace(status);
        if before != status {
            self.observer.status_changed(self.node(at.id), before, status);
        }
    }

    /// Stores and reports a node's answer.
    #[inline(always)]
    fn conclude(&mut self, at: Place<'a, C>, answer: Answer) -> Answer {
        self.set_status(at, answer.into());
        self.observer.answered(self.node(at.id), answer);
        answer
    }

    #[inline(always)]
    fn report_answer(&mut self, leaf: NodeId, call: LeafCall, answer: Answer) {
        self.observer.called(self.node(leaf), call);
        if self.observer.wants_writes()
            && answer == Answer::Failure
            && self.context.node.call.state.cause.has_reason()
            && let Some(reason) = self.context.node.call.state.failure_reason(leaf)
        {
            self.observer.failed_because(self.context.node.call.outline.node(leaf), reason);
        }
    }

    /// Keeps the error of a leaf's halt or issue step, to be returned once the tree is halted.
    #[cold]
    fn leaf_error(&mut self, fault: Fault) -> Stop {
        let stop = self.context.node.call.stop(fault);
        self.observer.called(self.context.node.call.node(), LeafCall::Error);
        stop
    }

    /// Tells the observer what was written since it last heard.
    #[inline(always)]
    fn report_writes(&mut self, writer: impl FnOnce(NodeRef<'a>) -> Writer<'a>, node: NodeId) {
        if self.observer.wants_writes()
            && let Some(first) = self.context.node.call.state.first_written.take()
        {
            let (outline, State { activity, entries, has_unreported, .. }) =
                (self.context.node.call.outline, &mut *self.context.node.call.state);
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
        if self.observer.wants_writes() && core::mem::take(&mut self.context.node.call.state.has_unreported) {
            let tick = self.context.node.call.state.ticks + u64::from(!has_tick_begun);
            for entry in self.context.node.call.outline.entries() {
                let Entry { value, unreported, .. } =
                    &mut self.context.node.call.state.entries[entry.id().index()];
                if core::mem::take(unreported) >= tick {
                    self.observer.entry_written(Writer::Host, entry, value.as_ref());
                }
            }
        }
    }
}

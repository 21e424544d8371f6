//! Ticks a program against the state of one instance. It knows no clock, thread, file, global or lock.

mod call;
mod conditions;
mod driver;
mod halt;
mod issue;
mod program;
mod state;

pub use call::Call;
pub(crate) use program::{Conditions, Kind, Logic, Needs, Op, Program, Shape};
pub(crate) use state::{Entry, Runs, State, Stopping, timer};

use crate::observer::Writer;
use crate::outline::{NodeId, NodeRef};
use crate::{Answer, Observer, Status};

/// Unwinds a tick. The reason is an error in the instance's state, or else [`Engine::paused_at`].
pub(crate) struct Stop;

pub(crate) type Ticked<T = Answer> = Result<T, Stop>;

/// Lives for one call on an instance.
pub(crate) struct Engine<'a, C, O: ?Sized> {
    pub(crate) ops: &'a [Op<C>],
    pub(crate) call: Call<'a>,
    pub(crate) runs: &'a mut Runs,
    pub(crate) world: &'a mut C,
    pub(crate) observer: &'a mut O,
    /// How many more passes and loops this tick may make.
    pub(crate) budget: u32,
    pub(crate) can_pause: bool,
    pub(crate) paused_at: Option<NodeId>,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    /// Makes passes until no node asks for another.
    #[inline(always)]
    pub(crate) fn passes(&mut self) -> Ticked {
        loop {
            self.call.state.yielded = false;
            let op = &self.ops[self.call.state.resume.index()];
            let answer = self.tick(op)?;
            let answer = self.climb(op, answer, false)?;
            if !self.wants_pass(answer) {
                return Ok(answer);
            }
        }
    }

    /// Goes on with a pass that paused before `node`.
    pub(crate) fn passes_from(&mut self, node: NodeId) -> Ticked {
        let op = &self.ops[node.index()];
        let answer = self.run_apart(&op.kind, op)?;
        let answer = self.climb(op, answer, true)?;
        if self.wants_pass(answer) { self.passes() } else { Ok(answer) }
    }

    /// Hands an answer up. The nodes above the resume point need not hear RUNNING.
    #[inline(always)]
    fn climb(&mut self, mut op: &'a Op<C>, mut answer: Answer, to_root: bool) -> Ticked {
        while answer != Answer::Running || to_root {
            if op.shape.id == NodeId::ROOT {
                if answer != Answer::Running {
                    self.call.state.resume = NodeId::ROOT;
                    self.set_status(NodeId::ROOT, Status::Idle);
                }
                break;
            }
            let parent = &self.ops[op.shape.parent.index()];
            answer =
                self.hear(&parent.kind, parent, (op.shape.id.0 - parent.shape.first_child) as usize, answer)?;
            op = parent;
        }
        Ok(answer)
    }

    #[inline(always)]
    fn wants_pass(&mut self, answer: Answer) -> bool {
        self.call.state.yielded && answer == Answer::Running && self.draw_on_budget()
    }

    #[inline(always)]
    fn draw_on_budget(&mut self) -> bool {
        let has_budget = self.budget > 0;
        self.budget -= u32::from(has_budget);
        has_budget
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> NodeRef<'a> {
        self.call.outline.node(id)
    }

    #[inline(always)]
    fn status(&self, id: NodeId) -> Status {
        self.call.statuses[id.index()]
    }

    #[inline(always)]
    fn set_status(&mut self, id: NodeId, status: Status) {
        let before = core::mem::replace(&mut self.call.statuses[id.index()], status);
        if before != status {
            self.observer.status_changed(self.node(id), before, status);
        }
    }

    /// Stores and reports a node's answer.
    #[inline(always)]
    fn conclude(&mut self, id: NodeId, answer: Answer) -> Ticked {
        self.set_status(id, answer.into());
        self.observer.answered(self.node(id), answer);
        Ok(answer)
    }

    /// Tells the observer what was written since it last heard.
    #[inline(always)]
    fn report_writes(&mut self, writer: impl FnOnce(NodeRef<'a>) -> Writer<'a>, node: NodeId) {
        if self.observer.wants_writes() && self.call.state.has_unreported {
            let (outline, State { activity, entries, has_unreported, .. }) =
                (self.call.outline, &mut *self.call.state);
            *has_unreported = false;
            let Some(written) = activity.as_mut().map(|activity| &mut activity.written) else { return };
            let writer = writer(outline.node(node));
            for &id in written.iter() {
                // Checked access, so that all of this folds away for an observer that ignores it.
                if let (Some(entry), Some(info)) = (entries.get(id.index()), outline.entries.get(id.index()))
                    && !info.is_private
                {
                    self.observer.entry_written(writer, outline.entry(id), entry.value.as_ref());
                }
            }
            written.clear();
        }
    }

    /// The host has no observer at hand when it writes, so its writes are reported here.
    #[inline(always)]
    pub(crate) fn report_host_writes(&mut self) {
        if self.observer.wants_writes() && core::mem::take(&mut self.call.state.has_unreported) {
            for entry in self.call.outline.entries() {
                let Entry { value, unreported, .. } = &mut self.call.state.entries[entry.id().index()];
                if core::mem::take(unreported) {
                    self.observer.entry_written(Writer::Host, entry, value.as_ref());
                }
            }
        }
    }
}

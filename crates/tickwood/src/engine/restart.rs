//! Actions that are RUNNING but must be started again, after a crash or a pause.

use super::{Engine, Kind, Place, Ticked};
use crate::fault::catch_panic;
use crate::leaves::{Leaf, is_unissued, mark_under_way};
use crate::observer::Writer;
use crate::outline::NodeId;
use crate::{Answer, Observer, Status};

#[derive(Clone, Copy)]
pub(crate) struct Restart {
    /// Whether it has yet to get its `start`.
    pub(crate) is_due: bool,
    /// Whether a process that crashed may have left it going. Then it gets a `halt` even before it issues.
    pub(crate) is_orphan: bool,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    #[cold]
    pub(super) fn call_restarting(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        if let Some(restart) = self.context.call.state.activity().restarts.get_mut(&at.id()) {
            self.context.call.is_starting = core::mem::take(&mut restart.is_due);
        }
        let answer = self.call_leaf(leaf, at.op)?;
        if answer != Answer::Running {
            self.state().activity().restarts.remove(&at.id());
        }
        Ok(answer)
    }

    /// Whether an action that is being halted has anything to stop.
    pub(super) fn end_restart(&mut self, at: Place<'a, C>) -> bool {
        let restart = self.state().activity.as_mut().and_then(|activity| activity.restarts.remove(&at.id()));
        if restart.is_some_and(|restart| restart.is_orphan) {
            mark_under_way(&mut self.state().words, &at.op.shape);
        }
        restart.is_none_or(|restart| restart.is_orphan || !restart.is_due)
    }

    /// Halts each action that has sent commands, but leaves it RUNNING, to be started again.
    pub(crate) fn suspend(&mut self, running: &[NodeId]) -> Ticked<()> {
        for &id in running {
            let at = self.place(id);
            let Kind::Action(leaf) = at.op.parts().0 else { continue };
            let shape = &at.op.shape;
            if !shape.needs.issues
                || at.status.get() != Status::Running
                || is_unissued(&self.state().words, shape)
            {
                continue;
            }
            self.halt_action(&**leaf, at);
            self.report_writes(Writer::Node, id);
            self.state().words[shape.words()].fill(0);
            self.state().activity().restarts.insert(id, Restart { is_due: true, is_orphan: false });
        }
        self.check_halts()
    }

    pub(super) fn halt_action(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) {
        self.context.call.shape = &at.op.shape;
        if self.end_restart(at)
            && let Err(fault) = catch_panic(|| leaf.halt(&mut self.context)).flatten()
        {
            self.leaf_error(fault);
        }
    }
}

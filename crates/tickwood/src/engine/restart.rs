//! Actions that are RUNNING but must be started again, after a crash or a pause.

use super::{Engine, Kind, Place, Ticked};
use crate::fault::catch_panic;
use crate::leaves::{Halt, Leaf, is_unissued};
use crate::observer::Writer;
use crate::outline::NodeId;
use crate::{Answer, Observer};

#[derive(Clone, Copy)]
pub(crate) struct Restart {
    /// Whether it has yet to get its `start`.
    pub(crate) is_due: bool,
    /// Whether a process that crashed may have left it going. Until it issues again, a halt must stop that.
    pub(crate) is_orphan: bool,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    #[cold]
    pub(super) fn call_restarting(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        if let Some(restart) = self.context.node.call.state.activity().restarts.get_mut(&at.id) {
            self.context.node.call.is_starting = core::mem::take(&mut restart.is_due);
        }
        let answer = self.call_leaf(leaf, at.op)?;
        if answer != Answer::Running {
            self.state().activity().restarts.remove(&at.id);
        }
        Ok(answer)
    }

    /// An action that issues again takes over whatever the crash left going.
    #[inline]
    pub(super) fn adopt_orphan(&mut self, id: NodeId) {
        if self.context.has_restarts
            && let Some(restart) = self.state().activity().restarts.get_mut(&id)
        {
            restart.is_orphan = false;
        }
    }

    /// Halts each action that has sent commands, in this process or in one that crashed. It stays RUNNING, to be
    /// started again.
    pub(crate) fn suspend(&mut self, running: &[NodeId]) -> Ticked<()> {
        for &id in running {
            let at = self.place(id);
            let Kind::Action(leaf) = at.op.parts().0 else { continue };
            let shape = &at.op.shape;
            let is_orphan = self.state().restart(id).is_some_and(|restart| restart.is_orphan);
            let has_sent = shape.needs.issues && (is_orphan || !is_unissued(&self.state().words, shape));
            // A clean-up that outlives a halt goes on through a pause too.
            if !has_sent || self.is_outliving(id) {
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
        let restart = self.state().activity.as_mut().and_then(|activity| activity.restarts.remove(&at.id));
        let how = match restart {
            Some(Restart { is_orphan: true, .. }) => Halt::AfterCrash,
            Some(Restart { is_due: true, .. }) => return,
            _ if self.context.issues_before_halting => Halt::AfterIssuing,
            _ => Halt::Plain,
        };
        self.context.node.call.shape = &at.op.shape;
        if let Err(fault) = catch_panic(|| leaf.halt(self.context, how)).flatten() {
            self.leaf_error(fault);
        }
    }
}

//! The step after a tick's last pass, in which actions that started send their commands.

use super::{Engine, Kind, Ticked};
use crate::fault::catch_panic;
use crate::leaves::is_unissued;
use crate::observer::{LeafCall, Writer};
use crate::outline::NodeId;
use crate::{Observer, Status};

/// Which actions an issue step is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Issuers {
    All,
    /// Outside of a tick no guard watches the tree's own actions, so those go on waiting.
    CleanUps,
}

impl<C: 'static, O: Observer + ?Sized> Engine<'_, '_, C, O> {
    /// Issues for each action that waits to, unless something that is still stopping holds it back.
    #[inline(never)]
    pub(crate) fn issue(&mut self, issuers: Issuers) -> Ticked<()> {
        let mut waiting = core::mem::take(&mut self.state().activity().unissued);
        let mut result = Ok(());
        waiting.retain(|&id| {
            if !self.waits_to_issue(id) {
                return false;
            }
            let is_turn = issuers == Issuers::All || self.is_outliving(id);
            if result.is_err() || !is_turn || self.is_held_back(id) {
                return true;
            }
            result = self.issue_for(id);
            false
        });
        // Actions can be started and halted many times while they wait.
        waiting.sort_unstable_by_key(|&id| self.node(id).number());
        waiting.dedup();
        self.state().activity().unissued = waiting;
        result
    }

    pub(super) fn waits_to_issue(&self, id: NodeId) -> bool {
        let at = self.place(id);
        at.status.get() == Status::Running && is_unissued(&self.context.node.call.state.words, &at.op.shape)
    }

    fn issue_for(&mut self, id: NodeId) -> Ticked<()> {
        let op = &self.program.ops[id.index()];
        let Kind::Action(leaf) = op.parts().0 else { return Ok(()) };
        self.adopt_orphan(id);
        self.context.node.call.shape = &op.shape;
        let issued = catch_panic(|| leaf.issue(self.context)).flatten();
        let issued = issued.map_err(|fault| self.leaf_error(fault));
        self.report_writes(Writer::Node, id);
        self.observer.called(self.node(id), LeafCall::Issue);
        issued
    }
}

//! The step after a tick's last pass, in which actions that started send their commands.

use super::{Engine, Kind, Stopping, Ticked};
use crate::fault::catch_panic;
use crate::leaves::is_unissued;
use crate::observer::{LeafCall, Writer};
use crate::{Observer, Status};

impl<C: 'static, O: Observer + ?Sized> Engine<'_, C, O> {
    /// Issues for every action that waits to, unless a halted one is still stopping.
    #[inline(never)]
    pub(crate) fn issue(&mut self) -> Ticked<()> {
        self.poll_stopping()?;
        let mut waiting = core::mem::take(&mut self.context.call.state.activity().unissued);
        let mut result = Ok(());
        if self.context.call.state.stopping().is_empty() {
            result = waiting.drain(..).try_for_each(|id| self.issue_for(id.index()));
        } else {
            // Actions can be started and halted many times while they wait.
            waiting.retain(|id| self.waits_to_issue(id.index()));
            waiting.sort_unstable_by_key(|&id| self.node(id).number());
            waiting.dedup();
        }
        self.context.call.state.activity().unissued = waiting;
        result
    }

    fn waits_to_issue(&self, index: usize) -> bool {
        self.context.call.statuses[index].get() == Status::Running
            && is_unissued(&self.context.call.state.words, &self.ops[index].shape)
    }

    fn issue_for(&mut self, index: usize) -> Ticked<()> {
        let op = &self.ops[index];
        let (Kind::Action(leaf), true) = (op.parts().0, self.waits_to_issue(index)) else { return Ok(()) };
        self.context.call.shape = &op.shape;
        let issued = catch_panic(|| leaf.issue(&mut self.context)).flatten();
        let issued = issued.map_err(|fault| self.leaf_error(fault));
        self.report_writes(Writer::Node, op.shape.id);
        self.observer.called(self.node(op.shape.id), LeafCall::Issue);
        issued
    }

    /// Lets go of the halted actions that have stopped, or whose time is up.
    pub(crate) fn poll_stopping(&mut self) -> Ticked<()> {
        if self.context.call.state.stopping().is_empty() {
            return Ok(());
        }
        let mut stopping = core::mem::take(&mut self.context.call.state.activity().stopping);
        stopping.retain_mut(|Stopping { node, run, deadline }| {
            let op = &self.ops[node.index()];
            let Kind::Action(leaf) = op.parts().0 else { return false };
            self.context.call.shape = &op.shape;
            let stopped = catch_panic(|| leaf.has_stopped(&mut self.context, &mut **run)).flatten();
            self.report_writes(Writer::Node, *node);
            match stopped {
                Ok(false) if self.context.call.now() < *deadline => return true,
                Ok(false) => self.observer.called(self.node(*node), LeafCall::Abandon),
                Ok(true) => {}
                Err(fault) => _ = self.leaf_error(fault),
            }
            false
        });
        self.context.call.state.activity().stopping = stopping;
        self.check_halts()
    }
}

//! Halting and clearing. A halt always runs to its end; errors on the way are kept for afterwards.

use core::cell::Cell;
use core::ops::ControlFlow::{self, Break, Continue};
use core::ops::Range;

use super::{Engine, Kind, Op, Place, Stop, Ticked};
use crate::control::{Dynamic, Keep};
use crate::fault::catch_panic;
use crate::observer::{LeafCall, Writer};
use crate::outline::NodeId;
use crate::{Observer, Status, TickError};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    /// Makes the children in `range` IDLE, first to last, halting those that are RUNNING.
    #[inline(always)]
    pub(super) fn clear_children(
        &mut self,
        parent: &Op<C>,
        children: &[Cell<Status>],
        range: Range<usize>,
    ) -> ControlFlow<Ticked> {
        let halted = self.clear(&children[range.clone()], parent.shape.first_child as usize + range.start);
        if halted && self.state().has_error() { Break(Err(Stop)) } else { Continue(()) }
    }

    #[inline(always)]
    pub(super) fn clear_others(
        &mut self,
        parent: &Op<C>,
        children: &[Cell<Status>],
        spare: usize,
    ) -> ControlFlow<Ticked> {
        self.clear_children(parent, children, 0..spare.min(children.len()))?;
        self.clear_children(parent, children, spare.saturating_add(1).min(children.len())..children.len())
    }

    /// Clears the nodes with these statuses, the first having the ID `first`. Says whether it halted any.
    #[inline(always)]
    fn clear(&mut self, statuses: &[Cell<Status>], first: usize) -> bool {
        const FEW: usize = 8;
        if statuses.len() > FEW {
            return self.clear_many(statuses, first);
        }
        for (offset, status) in statuses.iter().enumerate() {
            if status.get() == Status::Running {
                return self.clear_running(first + offset..first + statuses.len());
            }
            self.make_idle(status, first + offset);
        }
        false
    }

    /// Two loops without branches, which the compiler does many statuses at a time.
    #[inline(never)]
    fn clear_many(&mut self, statuses: &[Cell<Status>], first: usize) -> bool {
        if statuses.iter().fold(false, |any, status| any | (status.get() == Status::Running)) {
            return self.clear_running(first..first + statuses.len());
        }
        self.make_all_idle(statuses, first);
        false
    }

    #[inline(always)]
    pub(super) fn make_all_idle(&mut self, statuses: &[Cell<Status>], first: usize) {
        // The loop becomes a call of `memset`, which costs more than these stores.
        if let 1..=3 = statuses.len() {
            for offset in [0, statuses.len() / 2, statuses.len() - 1] {
                self.make_idle(&statuses[offset], first + offset);
            }
            return;
        }
        for (offset, status) in statuses.iter().enumerate() {
            self.make_idle(status, first + offset);
        }
    }

    #[inline(always)]
    pub(super) fn make_idle(&mut self, status: &Cell<Status>, id: usize) {
        let before = status.replace(Status::Idle);
        if before != Status::Idle {
            self.observer.status_changed(self.node(NodeId(id as u32)), before, Status::Idle);
        }
    }

    #[inline(never)]
    fn clear_running(&mut self, ids: Range<usize>) -> bool {
        for (status, id) in self.context.call.statuses[ids.clone()].iter().zip(ids) {
            match status.get() {
                Status::Running => self.halt(Place { op: &self.ops[id], status }),
                _ => self.make_idle(status, id),
            }
        }
        true
    }

    #[inline(always)]
    pub(super) fn check_halts(&mut self) -> Ticked<()> {
        if self.state().has_error() { Err(Stop) } else { Ok(()) }
    }

    /// Halts a RUNNING node.
    pub(super) fn halt(&mut self, at: Place<'a, C>) {
        let (op, id, (kind, conditions)) = (at.op, at.id(), at.op.parts());
        match kind {
            Kind::Action(leaf) => self.halt_action(&**leaf, at),
            Kind::Other(control) => self.last_tick(control, op),
            _ => {}
        }
        self.clear(self.children(op).statuses, op.shape.first_child as usize);
        // Even an empty fill is a call of `memset`.
        if op.shape.needs.words > 0 && op.shape.needs.keep != Keep::UntilReset {
            self.state().words[op.shape.words()].fill(0);
        }
        // The status comes first, so that an observer's panic cannot get an action halted twice.
        self.set_status(at, Status::Idle);
        self.report_writes(Writer::Node, id);
        if let Kind::Action(_) = kind {
            self.observer.called(self.node(id), LeafCall::Halt);
        }
        self.observer.halted(self.node(id));
        if let Some(conditions) = conditions {
            _ = self.run_script(&conditions.on_halted, op);
        }
    }

    /// Lets a node that is being halted tick one child once, as `TryCatch` does.
    fn last_tick(&mut self, control: &Dynamic<C>, op: &'a Op<C>) {
        let children = self.children(op);
        let (index, child) =
            match catch_panic(|| control.0.halt(&mut self.view(op, Status::Running))).flatten() {
                Ok(None) => return,
                Ok(Some(index)) if let Some(child) = children.get(index) => (index, child),
                Ok(Some(index)) => {
                    self.no_such_child(op, index);
                    return;
                }
                Err(fault) => {
                    self.context.call.for_node(&op.shape).stop(fault);
                    return;
                }
            };
        let first = op.shape.first_child as usize;
        self.clear_running(first..first + index);
        self.clear_running(first + index + 1..first + children.ops.len());
        // An earlier error must not cut this tick short, and a halt cannot be paused.
        let earlier = self.state().activity.as_mut().and_then(|activity| activity.error.take());
        let (could_pause, cause) = (core::mem::take(&mut self.can_pause), self.state().cause);
        _ = self.run_apart(child, &child.op.kind);
        (self.can_pause, self.state().cause) = (could_pause, cause);
        if let Some(earlier) = earlier {
            let error = &mut self.state().activity().error;
            error.replace(earlier).into_iter().for_each(|later| TickError::keep(error, later));
        }
    }

    /// Halts the root, then makes every node IDLE and forget its run.
    pub(crate) fn halt_tree(&mut self, forgotten_words: usize) {
        self.clear_running(0..1);
        self.clear_many(self.context.call.statuses, 0);
        let state = self.state();
        state.words[..forgotten_words].fill(0);
        (state.resume, state.yielded, state.last_answer) = (NodeId::ROOT, false, None);
        if let Some(activity) = &mut state.activity {
            activity.unissued.clear();
        }
    }
}

//! Halting and clearing. A halt always runs to its end; errors on the way are kept for afterwards.

use core::ops::Range;

use super::{Engine, Kind, Op, Stop, Ticked};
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
        range: Range<usize>,
        spare: Option<usize>,
    ) -> Ticked<()> {
        if range.is_empty() {
            return Ok(());
        }
        let (first, end) =
            (parent.shape.first_child as usize, range.end.min(parent.shape.child_count as usize));
        let halted = match spare {
            Some(spare) => {
                self.clear(first + range.start..first + spare.min(end))
                    | self.clear(first + spare.saturating_add(1).min(end)..first + end)
            }
            None => self.clear(first + range.start..first + end),
        };
        if halted { self.check_halts() } else { Ok(()) }
    }

    /// Says whether it halted any.
    #[inline(always)]
    fn clear(&mut self, ids: Range<usize>) -> bool {
        let outline = self.call.outline;
        for (status, id) in self.call.statuses[ids.clone()].iter_mut().zip(ids.start..) {
            match *status {
                Status::Running => return self.clear_running(id..ids.end),
                before => {
                    *status = Status::Idle;
                    if before != Status::Idle {
                        self.observer.status_changed(outline.node(NodeId(id as u32)), before, Status::Idle);
                    }
                }
            }
        }
        false
    }

    #[inline(never)]
    fn clear_running(&mut self, ids: Range<usize>) -> bool {
        for op in &self.ops[ids] {
            match self.status(op.shape.id) {
                Status::Running => self.halt(op),
                _ => self.set_status(op.shape.id, Status::Idle),
            }
        }
        true
    }

    #[inline(always)]
    pub(super) fn check_halts(&self) -> Ticked<()> {
        if self.call.state.has_error() { Err(Stop) } else { Ok(()) }
    }

    /// Halts a RUNNING node.
    pub(super) fn halt(&mut self, op: &'a Op<C>) {
        let (id, (kind, conditions)) = (op.shape.id, op.parts());
        match kind {
            Kind::Action(leaf) => {
                self.call.shape = &op.shape;
                if let Err(fault) = catch_panic(|| leaf.halt(self.world, &mut self.call, self.runs)).flatten()
                {
                    self.call.stop(fault);
                }
            }
            Kind::Other(control) => self.last_tick(control, op),
            _ => {}
        }
        self.clear(op.shape.children());
        if op.shape.needs.keep != Keep::UntilReset {
            self.call.state.words[op.shape.words()].fill(0);
        }
        // The status comes first, so that an observer's panic cannot get an action halted twice.
        self.set_status(id, Status::Idle);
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
        let index = match catch_panic(|| control.0.halt(&mut self.view(op, Status::Running))).flatten() {
            Ok(Some(index)) => index,
            Ok(None) => return,
            Err(fault) => {
                self.call.for_node(&op.shape).stop(fault);
                return;
            }
        };
        let Some(child) = self.ops[op.shape.children()].get(index) else {
            self.no_such_child(op, index);
            return;
        };
        _ = self.clear_children(op, 0..usize::MAX, Some(index));
        // An earlier error must not cut this tick short, and a halt cannot be paused.
        let earlier = self.call.state.activity.as_mut().and_then(|activity| activity.error.take());
        let (could_pause, cause) = (core::mem::take(&mut self.can_pause), self.call.state.cause);
        _ = self.run_apart(&child.kind, child);
        (self.can_pause, self.call.state.cause) = (could_pause, cause);
        if let Some(earlier) = earlier {
            let error = &mut self.call.state.activity().error;
            error.replace(earlier).into_iter().for_each(|later| TickError::keep(error, later));
        }
    }

    /// Halts the root, then makes every node IDLE and forget its run.
    pub(crate) fn halt_tree(&mut self, forgotten_words: usize) {
        self.clear_running(0..1);
        self.clear(0..self.ops.len());
        let state = &mut *self.call.state;
        state.words[..forgotten_words].fill(0);
        (state.resume, state.yielded, state.last_answer) = (NodeId::ROOT, false, None);
        if let Some(activity) = &mut state.activity {
            activity.unissued.clear();
        }
    }
}

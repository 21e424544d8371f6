//! Halting and clearing. A halt always runs to its end; errors on the way are kept for afterwards.

use core::cell::Cell;
use core::ops::Range;

use super::{BoxedControl, Engine, Kind, Op, Place, Stop, Ticked};
use crate::compile::Layout;
use crate::control::Keep;
use crate::fault::catch_panic;
use crate::observer::{LeafCall, Writer};
use crate::outline::NodeId;
use crate::{Observer, Status, TickError};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Makes the children in `range` IDLE, first to last, halting those that are RUNNING.
    #[inline(always)]
    pub(super) fn clear_children(
        &mut self,
        parent: &Op<C>,
        children: &[Cell<Status>],
        range: Range<usize>,
    ) -> Ticked<()> {
        let halted = self.clear(&children[range.clone()], parent.shape.first_child as usize + range.start);
        if halted && self.state().has_error() { Err(Stop) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn clear_others(
        &mut self,
        parent: &Op<C>,
        children: &[Cell<Status>],
        spare: usize,
    ) -> Ticked<()> {
        self.clear_children(parent, children, 0..spare.min(children.len()))?;
        self.clear_children(parent, children, spare.saturating_add(1).min(children.len())..children.len())
    }

    /// Clears the nodes with these statuses, the first having the ID `first`. Says whether it halted any.
    #[inline(always)]
    fn clear(&mut self, statuses: &[Cell<Status>], first: usize) -> bool {
        const FEW: usize = 8;
        if statuses.len() > FEW {
            return self.lend().clear_many(statuses, first);
        }
        for (offset, status) in statuses.iter().enumerate() {
            if status.get() == Status::Running {
                return self.lend().clear_running(first + offset..first + statuses.len());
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
        // A plain loop becomes a call of `memset`, which costs more than a few stores that may overlap.
        match statuses.len() {
            0 => {}
            count @ 1..=3 => {
                for offset in [0, count / 2, count - 1] {
                    self.make_idle(&statuses[offset], first + offset);
                }
            }
            _ => self.make_many_idle(statuses, first),
        }
    }

    #[inline(always)]
    fn make_many_idle(&mut self, statuses: &[Cell<Status>], first: usize) {
        let count = statuses.len();
        if count <= 8 {
            for start in [0, count - 4] {
                for offset in [start, start + 1, start + 2, start + 3] {
                    self.make_idle(&statuses[offset], first + offset);
                }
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
    pub(super) fn clear_running(&mut self, ids: Range<usize>) -> bool {
        for (status, id) in self.context.node.call.statuses[ids.clone()].iter().zip(ids) {
            match status.get() {
                Status::Running => self.halt(Place::new(&self.program.ops[id], status)),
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
    #[inline(always)]
    pub(super) fn halt(&mut self, at: Place<'a, C>) {
        match at.op.kind {
            // A closure has neither code to run nor words to clear.
            Kind::Action(_) if !at.op.shape.needs.has_halt && !self.context.has_restarts => {
                self.report_halt(at, true)
            }
            _ => self.lend().halt_any(at),
        }
    }

    /// The status comes first, so that an observer's panic cannot get an action halted twice.
    #[inline(always)]
    fn report_halt(&mut self, at: Place<'a, C>, is_action: bool) {
        self.set_status(at, Status::Idle);
        self.report_writes(Writer::Node, at.id);
        if is_action {
            self.observer.called(self.node(at.id), LeafCall::Halt);
        }
        self.observer.halted(self.node(at.id));
    }

    #[inline(never)]
    fn halt_any(&mut self, at: Place<'a, C>) {
        let (op, (kind, conditions)) = (at.op, at.op.parts());
        match kind {
            Kind::Action(leaf) => self.halt_action(&**leaf, at),
            Kind::Other(control) => self.halt_children_of(control, op),
            _ => _ = self.clear(self.child_statuses(op), op.shape.first_child as usize),
        }
        // Even the shortest fill is a call of `memset`.
        match op.shape.needs.words {
            _ if op.shape.needs.keep == Keep::UntilReset => {}
            0 => {}
            1 => self.state().words[op.shape.memory as usize] = 0,
            _ => self.state().words[op.shape.words()].fill(0),
        }
        self.report_halt(at, matches!(kind, Kind::Action(_)));
        if let Some(conditions) = conditions {
            _ = self.run_script(&conditions.on_halted, op);
        }
    }

    /// Clears the children of a node that may give one of them a last tick, as `TryCatch` and `Finally` do.
    fn halt_children_of(&mut self, control: &BoxedControl<C>, op: &'a Op<C>) {
        let last = self.child_for_last_tick(control, op);
        let Some(special) = last.or(op.shape.clean_up()) else {
            self.clear(self.child_statuses(op), op.shape.first_child as usize);
            return;
        };
        let (children, index) = (op.shape.children(), special.index());
        self.clear_running(children.start..index);
        self.clear_running(index + 1..children.end);
        self.state().activity().clean_up_answers.remove(&special);
        let is_broken = match last {
            Some(child) => !self.last_tick(child),
            None => self.has_error_beneath(special),
        };
        if op.shape.needs.has_clean_up && !is_broken {
            self.let_outlive(control, op, special);
        }
        if !self.state().outlives(special) {
            let issues = last.is_some() && !is_broken;
            let issued_before = core::mem::replace(&mut self.context.issues_before_halting, issues);
            self.clear_running(index..index + 1);
            self.context.issues_before_halting = issued_before;
        }
    }

    fn child_for_last_tick(&mut self, control: &BoxedControl<C>, op: &'a Op<C>) -> Option<NodeId> {
        let index = match catch_panic(|| control.0.halt(self.view(op, Status::Running))).flatten() {
            Ok(index) => index?,
            Err(fault) => {
                self.context.node.call.for_node(&op.shape).stop(fault);
                return None;
            }
        };
        let child = op.shape.children().nth(index);
        if child.is_none() {
            self.no_such_child(op, index);
        }
        child.map(|id| NodeId(id as u32))
    }

    /// Says whether it went without an error. An earlier error must not cut it short.
    fn last_tick(&mut self, child: NodeId) -> bool {
        let earlier = self.state().take_error();
        let issued_before = core::mem::take(&mut self.context.issues_before_halting);
        _ = self.tick_out_of_turn(child);
        self.context.issues_before_halting = issued_before;
        let own = core::mem::replace(&mut self.state().activity().error, earlier);
        let went_well = own.is_none();
        if let Some(own) = own {
            TickError::keep(&mut self.state().activity().error, own);
        }
        went_well
    }

    /// Halts the root, then makes every node IDLE and forget its run. Clean-ups that outlive this are left alone.
    pub(crate) fn halt_tree(&mut self, layout: &Layout, forgets_all: bool) {
        self.halt_broken_clean_ups();
        self.clear_running(0..1);
        if self.state().clean_ups().is_empty() {
            self.clear_many(self.context.node.call.statuses, 0);
            let forgotten =
                if forgets_all { layout.words() } else { layout.while_running + layout.until_halt };
            self.state().words[..forgotten].fill(0);
        } else {
            self.forget_branch(NodeId::ROOT, forgets_all);
        }
        let state = self.state();
        (state.resume, state.yielded, state.last_answer) = (NodeId::ROOT, false, None);
    }

    fn forget_branch(&mut self, id: NodeId, forgets_all: bool) {
        let at = self.place(id);
        // Only a clean-up is still RUNNING after the root has been halted.
        if at.status.get() == Status::Running {
            return;
        }
        self.make_idle(at.status, id.index());
        if forgets_all || at.op.shape.needs.keep != Keep::UntilReset {
            self.state().words[at.op.shape.words()].fill(0);
        }
        for child in at.op.shape.children() {
            self.forget_branch(NodeId(child as u32), forgets_all);
        }
    }
}

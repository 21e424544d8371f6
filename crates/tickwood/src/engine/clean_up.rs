//! Clean-ups that outlive a halt. Each is a root of its own, which is ticked before the tree's and has no resume point.

use core::time::Duration;

use super::{BoxedControl, CleanUp, Engine, Op, Ticked};
use crate::limits::{CLEAN_UP_MSEC, IGNORED_CLEAN_UP_MSEC};
use crate::outline::{NodeId, NodeRef};
use crate::prelude::*;
use crate::{Answer, ErrorKind, Fault, Observer, Status, TickError};

const DEFAULT_LIMIT: Duration = Duration::from_millis(CLEAN_UP_MSEC);

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Lets the clean-up of a node that is being halted go on, if it is RUNNING.
    pub(super) fn let_outlive(&mut self, control: &BoxedControl<C>, op: &'a Op<C>, root: NodeId) {
        if self.place(root).status.get() != Status::Running || self.state().outlives(root) {
            return;
        }
        let mut call = self.context.node.call.for_node(&op.shape);
        // A port that cannot be read is an error, but no reason to leave the clean-up undone.
        let msec = control.0.clean_up_limit_msec(&call).map_err(|fault| call.stop(fault)).unwrap_or(0);
        let may_be_cut_short = msec > IGNORED_CLEAN_UP_MSEC;
        let limit = if may_be_cut_short { Duration::from_millis(msec) } else { DEFAULT_LIMIT };
        // Its actions wait for the clean-ups inside the first child, which must not use up the default limit.
        let inner = self
            .context
            .node
            .call
            .state
            .clean_ups()
            .iter()
            .filter(|inner| self.is_beneath(inner.owner, op.shape.id));
        let inner_end = inner.map(|inner| inner.deadline).max().filter(|_| !may_be_cut_short);
        let deadline = inner_end.unwrap_or_default().max(self.context.node.call.now()).saturating_add(limit);
        self.state().activity().clean_ups.push(CleanUp {
            owner: op.shape.id,
            root,
            deadline,
            may_be_cut_short,
        });
    }

    /// Ticks each clean-up that outlives a halt, oldest first. One that begins meanwhile has had its tick.
    #[cold]
    pub(crate) fn tick_clean_ups(&mut self) -> Ticked<()> {
        for clean_up in self.state().clean_ups().to_vec() {
            if self.state().now >= clean_up.deadline {
                self.report_overdue(clean_up);
            } else {
                match self.tick_out_of_turn(clean_up.root)? {
                    Answer::Running => continue,
                    answer => _ = self.state().activity().clean_up_answers.insert(clean_up.root, answer),
                }
            }
            self.end_clean_up(clean_up.root);
            self.check_halts()?;
        }
        Ok(())
    }

    fn report_overdue(&mut self, clean_up: CleanUp) {
        if !clean_up.may_be_cut_short {
            let problem = format!(
                "its clean-up did not end within {DEFAULT_LIMIT:?} of the halt; `halt_timeout_msec` sets another limit"
            );
            self.context
                .node
                .call
                .for_node(&self.program.ops[clean_up.owner.index()].shape)
                .stop(Fault::new(ErrorKind::Overrun, problem));
            self.fail_those_waiting_for(super::stopping::Obstacle::CleanUp(clean_up.root));
        }
    }

    fn end_clean_up(&mut self, root: NodeId) {
        self.clear_running(root.index()..root.index() + 1);
        self.state().activity().clean_ups.retain(|clean_up| clean_up.root != root);
    }

    /// Halts each clean-up that an error came from. It was stopped in the middle of a step, so it cannot go on.
    pub(super) fn halt_broken_clean_ups(&mut self) {
        for CleanUp { root, .. } in self.state().clean_ups().to_vec() {
            if self.has_error_beneath(root) {
                self.end_clean_up(root);
            }
        }
    }

    pub(super) fn has_error_beneath(&self, root: NodeId) -> bool {
        let first =
            self.context.node.call.state.activity.as_ref().and_then(|activity| activity.error.as_ref());
        first.into_iter().flat_map(TickError::all).any(|error| self.is_beneath(error.node(), root))
    }

    /// Whether a node belongs to a clean-up that outlives a halt.
    pub(super) fn is_outliving(&self, node: NodeId) -> bool {
        let clean_ups = self.context.node.call.state.clean_ups();
        clean_ups.iter().any(|clean_up| self.is_beneath(node, clean_up.root))
    }

    /// Whether `action` is in the clean-up of a `Finally` whose first child holds the clean-up `inner`.
    pub(super) fn comes_after(&self, action: NodeId, inner: NodeId) -> bool {
        self.node(inner).ancestors().any(|owner| {
            let outer = self.program.ops[owner.id().index()].shape.clean_up();
            outer.is_some_and(|outer| self.is_beneath(action, outer) && !self.is_beneath(inner, outer))
        })
    }

    /// Whether `node` is `root` or lies beneath it.
    fn is_beneath(&self, node: NodeId, root: NodeId) -> bool {
        let root = self.node(root);
        (root.number()..root.number() + root.branch().len()).contains(&self.node(node).number())
    }

    /// Whether a node belongs to any clean-up.
    pub(super) fn is_in_clean_up(&self, node: NodeId) -> bool {
        let parent_of = |node: NodeRef<'_>| {
            &self.program.ops[self.program.ops[node.id().index()].shape.parent.index()].shape
        };
        let node = self.node(node);
        node.ancestors().chain([node]).any(|node| parent_of(node).clean_up() == Some(node.id()))
    }
}

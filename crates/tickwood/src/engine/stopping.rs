//! Halted actions that have not come to rest, and which actions must wait for them.

use super::{Engine, Kind, Stopping, Ticked};
use crate::fault::catch_panic;
use crate::leaves::{Leaf, fail_to_issue};
use crate::observer::{LeafCall, Writer};
use crate::outline::{NodeId, NodeKind, NodeRef, Origin};
use crate::prelude::*;
use crate::{ErrorKind, Fault, Observer, Outcome};

/// Something whose "stop" could still land on another action's "go".
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Stopping(NodeId),
    /// The action of a halted `TryCatch`'s catch, which has yet to send its commands and be halted.
    Catch(NodeId),
    /// A clean-up that outlives a halt, by its root.
    CleanUp(NodeId),
}

impl Obstacle {
    fn of(stopping: &Stopping) -> Self {
        if stopping.deadline.is_some() { Self::Stopping(stopping.node) } else { Self::Catch(stopping.node) }
    }
}

/// An action that names no resource may use any.
fn share_a_resource(a: NodeRef<'_>, b: NodeRef<'_>) -> bool {
    let (a, b) = (&a.node_type().resources, &b.node_type().resources);
    a.is_empty() || b.is_empty() || a.iter().any(|resource| b.contains(resource))
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Whether a RUNNING action must go on waiting for its issue step.
    #[inline]
    pub(super) fn is_held_back(&self, action: NodeId) -> bool {
        let state = &*self.context.node.call.state;
        if state.stopping().is_empty() && state.clean_ups().is_empty() {
            return false;
        }
        let is_cleaning_up = self.is_outliving(action);
        self.obstacles(state.stopping()).any(|obstacle| self.holds_back(obstacle, action, is_cleaning_up))
    }

    fn obstacles(&self, stopping: &[Stopping]) -> impl Iterator<Item = Obstacle> {
        let clean_ups = self.context.node.call.state.clean_ups().iter();
        stopping.iter().map(Obstacle::of).chain(clean_ups.map(|clean_up| Obstacle::CleanUp(clean_up.root)))
    }

    /// Of other clean-ups, a clean-up's action waits only for those inside the first child of its own `Finally`, and
    /// it waits for no catch that may be waiting for it. So no two things ever wait for each other.
    fn holds_back(&self, obstacle: Obstacle, action: NodeId, is_cleaning_up: bool) -> bool {
        let action = self.node(action);
        match obstacle {
            Obstacle::CleanUp(root) if is_cleaning_up && !self.comes_after(action.id(), root) => false,
            Obstacle::Catch(other) if is_cleaning_up && !self.is_in_clean_up(other) => false,
            Obstacle::Stopping(other) | Obstacle::Catch(other) => share_a_resource(action, self.node(other)),
            Obstacle::CleanUp(_) if action.node_type().resources.is_empty() => true,
            Obstacle::CleanUp(root) => self.node(root).branch().any(|other| {
                let acts = matches!(other.kind(), NodeKind::Action | NodeKind::Instant);
                acts && other.origin() != Origin::BuiltIn && share_a_resource(action, other)
            }),
        }
    }

    /// Gives each halted action a turn, oldest first, and lets go of those that have stopped or whose time is up.
    pub(crate) fn poll_stopping(&mut self) -> Ticked<()> {
        if self.state().stopping().is_empty() {
            return Ok(());
        }
        let mut overdue = Vec::new();
        for mut stopping in core::mem::take(&mut self.state().activity().stopping) {
            let has_turn = stopping.deadline.is_some() || !self.is_catch_held_back(stopping.node);
            let waited_in_vain =
                |other: &NodeId| self.holds_back(Obstacle::Stopping(*other), stopping.node, false);
            if stopping.deadline.is_none() && overdue.iter().any(waited_in_vain) {
                continue;
            }
            match if has_turn { self.has_stopped(&mut stopping) } else { Ok(false) } {
                Ok(true) => {}
                Ok(false)
                    if stopping.deadline.is_none_or(|deadline| self.context.node.call.now() < deadline) =>
                {
                    self.state().activity().stopping.push(stopping);
                }
                Ok(false) => overdue.extend(self.give_up_on(stopping.node).then_some(stopping.node)),
                Err(fault) => _ = self.leaf_error(fault),
            }
        }
        self.check_halts()
    }

    /// The catches of halted nodes that are free to, send their commands and are halted.
    pub(crate) fn issue_catches(&mut self) -> Ticked<()> {
        let has_catch = self.state().stopping().iter().any(|stopping| stopping.deadline.is_none());
        if has_catch { self.poll_stopping() } else { Ok(()) }
    }

    /// While the list is polled, it holds only what is older than this catch.
    fn is_catch_held_back(&self, action: NodeId) -> bool {
        let is_cleaning_up = self.is_in_clean_up(action);
        let mut obstacles = self.obstacles(self.context.node.call.state.stopping());
        obstacles.any(|obstacle| self.holds_back(obstacle, action, is_cleaning_up))
    }

    /// A catch first gets its issue step and its halt.
    fn has_stopped(&mut self, stopping: &mut Stopping) -> Outcome<bool> {
        let op = &self.program.ops[stopping.node.index()];
        let Kind::Action(leaf) = op.parts().0 else { return Ok(true) };
        self.context.node.call.shape = &op.shape;
        let timer_word = op.shape.needs.timed.then_some(op.shape.memory as usize);
        let exchange_timers = |words: &mut [u64], stopping: &mut Stopping| {
            if let Some(word) = timer_word {
                core::mem::swap(&mut words[word], &mut stopping.timer);
            }
        };
        let is_catch = stopping.deadline.is_none();
        exchange_timers(&mut self.state().words, stopping);
        let stopped = catch_panic(|| self.wind_down(&**leaf, stopping)).flatten();
        exchange_timers(&mut self.state().words, stopping);
        self.report_writes(Writer::Node, stopping.node);
        if is_catch {
            self.observer.called(self.node(stopping.node), LeafCall::Issue);
        }
        stopped
    }

    fn wind_down(&mut self, leaf: &dyn Leaf<C>, stopping: &mut Stopping) -> Outcome<bool> {
        if core::mem::take(&mut stopping.is_orphan) {
            stopping.deadline = Some(self.context.node.call.stop_deadline());
            stopping.run = leaf.halt_orphan(self.context)?;
        }
        if stopping.deadline.is_some() {
            return leaf.has_stopped(self.context, &mut *stopping.run);
        }
        stopping.deadline = Some(self.context.node.call.stop_deadline());
        leaf.issue_and_halt(self.context, &mut *stopping.run)
    }

    /// Says whether that is an error.
    fn give_up_on(&mut self, action: NodeId) -> bool {
        self.observer.called(self.node(action), LeafCall::Abandon);
        let node_type = self.node(action).node_type();
        if !node_type.may_be_abandoned {
            self.leaf_error(Fault::new(
                ErrorKind::Overrun,
                format!("it did not stop within {:?} of its halt", node_type.stop_within),
            ));
            self.fail_those_waiting_for(Obstacle::Stopping(action));
        }
        !node_type.may_be_abandoned
    }

    /// The halt that follows an error drops the tree's own waiting actions, but does not reach those of clean-ups.
    /// They answer FAILURE, so that a clean-up can go on to a fallback.
    pub(super) fn fail_those_waiting_for(&mut self, obstacle: Obstacle) {
        let (Obstacle::Stopping(other) | Obstacle::Catch(other) | Obstacle::CleanUp(other)) = obstacle;
        for action in self.state().activity().unissued.clone() {
            if self.waits_to_issue(action) && self.holds_back(obstacle, action, self.is_outliving(action)) {
                let reason = format!("it waited for {}, which did not stop in time", self.node(other).path());
                fail_to_issue(
                    &mut self.context.node.call.for_node(&self.program.ops[action.index()].shape),
                    reason.into(),
                );
            }
        }
    }
}

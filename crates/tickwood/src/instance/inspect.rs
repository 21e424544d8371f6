//! Where an instance is now, and what it waits for.

use core::fmt;
use core::time::Duration;

use super::Instance;
use crate::engine::{Kind, timer};
use crate::outline::{Branches, NodeId, NodeRef, Row};
use crate::prelude::*;
use crate::{Answer, Printable, Status};

/// Why a tree failed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Failure<'a> {
    /// The leaf whose FAILURE became the tree's, or the node that made one itself, such as a `Timeout`.
    pub node: NodeRef<'a>,
    /// What it gave to [`fail`](crate::fail).
    pub reason: Option<&'a str>,
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {}) failed", Printable(&self.node.path()), self.node.line())?;
        self.reason.map_or(Ok(()), |reason| write!(f, ": {reason}"))
    }
}

impl<C: 'static> Instance<C> {
    /// How many ticks it has had.
    pub fn ticks(&self) -> u64 {
        self.state.ticks
    }

    /// The time of the last tick.
    pub fn now(&self) -> Duration {
        self.state.now
    }

    /// The answer of the last tick, unless the tree has been halted since.
    pub fn last_answer(&self) -> Option<Answer> {
        self.state.last_answer
    }

    /// A node's stored status.
    #[inline]
    pub fn status(&self, node: NodeId) -> Status {
        self.statuses[node.index()]
    }

    /// The RUNNING nodes in pre-order: the path from the root to each running action. Then come those of the
    /// clean-ups that outlive a halt, unless their `Finally` is RUNNING again.
    pub fn running(&self) -> impl Iterator<Item = NodeRef<'_>> {
        let mut pending: Vec<_> = self.running_roots().rev().collect();
        core::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.running_children(node).rev());
            Some(self.tree.outline().node(node))
        })
    }

    /// The RUNNING nodes that have no RUNNING parent.
    pub(super) fn running_roots(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        let is_running = |node| self.status(node) == Status::Running;
        let clean_ups = self.state.clean_ups().iter().filter(move |clean_up| !is_running(clean_up.owner));
        is_running(NodeId::ROOT)
            .then_some(NodeId::ROOT)
            .into_iter()
            .chain(clean_ups.map(|clean_up| clean_up.root))
    }

    /// A long sequence knows its running child, so its other steps cost nothing.
    fn running_children(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        let op = &self.tree.0.ops[node.index()];
        let is_running = |id: &usize| self.statuses[*id] == Status::Running;
        let index = self
            .memory_index(node)
            .filter(|_| op.shape.needs.runs_one_child() && !op.shape.needs.has_clean_up);
        let known = index.and_then(|index| op.shape.children().nth(index)).filter(is_running);
        known.map_or(op.shape.children(), |id| id..id + 1).filter(is_running).map(|id| NodeId(id as u32))
    }

    /// The child, from 0, that a node with memory will tick next. `None` for any other node.
    pub fn memory_index(&self, node: NodeId) -> Option<usize> {
        let op = &self.tree.0.ops[node.index()];
        let words = self.own_words(node).unwrap_or(&[0; u8::MAX as usize]);
        match op.parts().0 {
            Kind::Basic(rule) if rule.has_index() => Some(words[0] as usize),
            Kind::Other(control) => control.0.index(words),
            _ => None,
        }
    }

    /// Why the last tick answered FAILURE, if it did.
    pub fn failure(&self) -> Option<Failure<'_>> {
        let cause = Some(self.state.cause).filter(|_| self.last_answer() == Some(Answer::Failure))?;
        // A control node's memory can hold a cause, and that may have come from a file.
        self.statuses.get(cause.node().index())?;
        let reason = self.state.failure_reason(cause.node()).filter(|_| cause.has_reason());
        Some(Failure { node: self.tree.outline().node(cause.node()), reason })
    }

    /// Each [`Action::Run`](crate::Action::Run) that it holds, for a language whose garbage collector must see them.
    pub fn runs(&self) -> impl Iterator<Item = &dyn core::any::Any> {
        let stopping = self.state.stopping().iter().map(|stopping| &stopping.run);
        self.runs.iter().flatten().chain(stopping).map(|run| &**run as _)
    }

    /// Whether some halted action has not come to rest, or some clean-up outlives a halt.
    pub fn is_stopping(&self) -> bool {
        !self.state.stopping().is_empty() || self.is_cleaning_up()
    }

    /// Whether the clean-up of some halted `Finally` has yet to end.
    pub fn is_cleaning_up(&self) -> bool {
        !self.state.clean_ups().is_empty()
    }

    /// When a node's timer ends or ended, if it has one going. A `Finally` has one while its clean-up outlives it.
    pub fn deadline(&self, node: NodeId) -> Option<Duration> {
        let clean_up = self.state.clean_ups().iter().find(|clean_up| clean_up.owner == node);
        clean_up.map(|clean_up| clean_up.deadline).or_else(|| self.own_deadline(node))
    }

    pub(crate) fn own_deadline(&self, node: NodeId) -> Option<Duration> {
        let has_timer = self.tree.0.ops[node.index()].shape.needs.timed;
        self.own_words(node).filter(|_| has_timer).and_then(|words| timer::deadline(words[0]))
    }

    /// The nodes whose timers have not ended, each with its deadline.
    pub fn timers(&self) -> impl Iterator<Item = (NodeId, Duration)> {
        let timers =
            self.tree.0.layout.timers.iter().filter_map(|&node| Some((node, self.own_deadline(node)?)));
        let clean_ups = self.state.clean_ups().iter().map(|clean_up| (clean_up.owner, clean_up.deadline));
        timers.chain(clean_ups).filter(|(_, deadline)| *deadline > self.now())
    }

    /// When the tree next has something to do of its own accord: a timer ends, or a stopping action's time.
    pub fn next_deadline(&self) -> Option<Duration> {
        let stopping = self.state.stopping().iter().filter_map(|stopping| stopping.deadline);
        let clean_ups = self.state.clean_ups().iter().map(|clean_up| clean_up.deadline);
        // The timer of a node that is not RUNNING makes nothing happen by itself.
        let timers = self.running().filter_map(|node| self.own_deadline(node.id())).chain(clean_ups);
        timers.filter(|deadline| *deadline > self.now()).chain(stopping).min()
    }

    /// Whether a tick could change something before the next deadline, write or wake-up: a reactive node
    /// has conditions to ask again, or a running action cannot wake the runner.
    pub fn needs_polling(&self) -> bool {
        let shape = |node: NodeId| &self.tree.0.ops[node.index()].shape;
        let polls = |node: NodeRef<'_>| match self.running_children(node.id()).next() {
            Some(_) if shape(node.id()).needs.polls_with_child => true,
            // A node that runs children side by side ticks a skipped one again each time.
            Some(_) => {
                let shape = shape(node.id());
                shape.needs.polls_alone
                    && !shape.needs.runs_one_child()
                    && self.memory_index(node.id()).is_none()
                    && self.statuses[shape.children()].contains(&Status::Idle)
            }
            None => shape(node.id()).needs.polls_alone,
        };
        // A clean-up gets one pass a tick, so a yield in it is not remembered.
        self.state.yielded
            || self.is_cleaning_up()
            || self.running().any(polls)
            || self.state.stopping().iter().any(|stopping| shape(stopping.node).needs.polls_alone)
    }

    /// `None` while its words may be another node's.
    pub(crate) fn own_words(&self, node: NodeId) -> Option<&[u64]> {
        let shape = &self.tree.0.ops[node.index()].shape;
        let is_own =
            shape.needs.keep != crate::control::Keep::WhileRunning || self.status(node) == Status::Running;
        is_own.then(|| &self.state.words[shape.words()])
    }
}

/// The tree as text, with each node's status and memory index.
impl<C: 'static> fmt::Display for Instance<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Row { branches, node } in Branches::new(self.tree.outline().nodes()) {
            let status = self.status(node.id());
            write!(f, "{branches}{node}")?;
            if status != Status::Idle {
                write!(f, ": {status}")?;
            }
            if let Some(index) =
                self.memory_index(node.id()).filter(|&index| index > 0 || status == Status::Running)
            {
                write!(f, " [index {index}]")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl<C: 'static> fmt::Debug for Instance<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

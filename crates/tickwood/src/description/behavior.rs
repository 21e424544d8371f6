//! What a node does with its children. Snapshots and recordings hold these types, so their names must not change.

use alloc::borrow::Cow;

use super::Role;
use crate::prelude::*;
use crate::status::Answer;

/// What the author of a node says that it does. The default says nothing.
///
/// It never changes how the node ticks. Tools take it on trust, so a wrong one gives wrong findings, and a wrong
/// [`Role`] can give a wrong proof.
///
/// ```
/// use tickwood::Answer;
/// use tickwood::description::{Behavior, Flow, Role, Walk};
///
/// let priorities = Behavior::new(Flow::Fallback).with_walk(Walk::Reactive);
/// let watchdog = Behavior::new(Flow::Gate(Answer::Failure)).with_role("limit", Role::TimeLimit);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Behavior {
    /// How it comes to its answer.
    pub flow: Flow,
    /// Which children a tick reaches. A leaf, a decorator and a [`Flow::Switch`] need none.
    pub walk: Option<Walk>,
    /// Whether it [yields](crate::control::Step::yield_now) before it moves on from a child that took no time.
    pub yields: bool,
    /// What some of its ports mean, by their names.
    pub roles: Vec<(Cow<'static, str>, Role)>,
}

impl Behavior {
    /// A node that comes to its answer in that way.
    pub fn new(flow: Flow) -> Self {
        Self { flow, ..Self::default() }
    }

    /// Says which children a tick reaches.
    #[must_use]
    pub fn with_walk(self, walk: Walk) -> Self {
        Self { walk: Some(walk), ..self }
    }

    /// Says that it [yields](Self::yields).
    #[must_use]
    pub fn yielding(self) -> Self {
        Self { yields: true, ..self }
    }

    /// Says what a port means. A tree does not load if the node has no such port.
    #[must_use]
    pub fn with_role(mut self, port: impl Into<Cow<'static, str>>, role: Role) -> Self {
        self.roles.push((port.into(), role));
        self
    }

    /// What that port means.
    pub fn role_of(&self, port: &str) -> Option<Role> {
        self.roles.iter().find(|(name, _)| name == port).map(|(_, role)| *role)
    }

    /// The names of the ports that have that role.
    pub fn ports_with(&self, role: Role) -> impl Iterator<Item = &str> {
        self.roles.iter().filter(move |(_, own)| *own == role).map(|(name, _)| &**name)
    }
}

/// How a node comes to its answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Flow {
    /// In some other way, or nobody has said.
    #[default]
    Unknown,
    /// A leaf that always ends with this answer. With a [`Role::Delay`], it does so after that time.
    Always(Answer),
    /// A leaf that only tests entries.
    Test,
    /// It moves on to its next child after a SUCCESS, and ends at a FAILURE.
    Sequence,
    /// It moves on to its next child after a FAILURE, and ends at a SUCCESS.
    Fallback,
    /// Like a fallback, but after a SUCCESS its next run begins at the next child.
    Rotate,
    /// It counts its children's answers.
    Parallel,
    /// The answer of its first child chooses one of the others, whose answer it gives.
    Branch,
    /// Its ports choose one child, whose answer it gives.
    Switch,
    /// Its last child deals with the FAILURE of an earlier one.
    Recover,
    /// Its second child cleans up after the first however that ends, and outlives a halt.
    CleanUp,
    /// It ticks its child, and gives an answer for each of the child's. RUNNING stays RUNNING.
    Map {
        /// Its answer for a SUCCESS.
        success: Answer,
        /// Its answer for a FAILURE.
        failure: Answer,
        /// Its answer for SKIPPED.
        skipped: Answer,
    },
    /// It either ticks its child and gives that answer, or gives this one. A [`Role::Answer`] can name another.
    Gate(Answer),
    /// It runs its child again after this answer, as often as its [`Role::Count`] says.
    Repeat(Answer),
    /// It runs its child for each item of its [`Role::Queue`], until that fails.
    ForEach,
}

impl Flow {
    pub(super) const RELAY: Self =
        Self::Map { success: Answer::Success, failure: Answer::Failure, skipped: Answer::Skipped };
}

/// Which of a node's children a tick reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Walk {
    /// It has memory: it goes on at the child where it was, and keeps that place for this long.
    Resume(Keep),
    /// It starts at its first child on every tick, and halts a later child that it no longer reaches.
    Reactive,
    /// It starts at its first child on every tick, and the children that it has been past run beside the later ones.
    Pipeline,
    /// It starts all children without waiting for any, and leaves be those that have finished.
    AllUnfinished,
    /// It ticks all children on every tick, even those that have finished.
    All,
}

/// How long a node's memory lasts before it is zeroed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
pub enum Keep {
    /// Until it answers anything but RUNNING, or is halted.
    #[default]
    WhileRunning,
    /// Until it answers SKIPPED, or it or the whole tree is halted.
    UntilHalt,
    /// Until [`Instance::reset`](crate::Instance::reset).
    UntilReset,
}

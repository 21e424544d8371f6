//! A compiled tree: a flat array of ops that all instances share.

use core::ops::Range;

use super::{Answers, BoxedControl, Rule};
use crate::Answer;
use crate::compile::Layout;
use crate::control::Keep;
use crate::evaluate::{Effect, Test};
use crate::leaves::Leaf;
use crate::outline::{EntryId, NodeId, Outline};
use crate::prelude::*;

pub(crate) struct Program<C> {
    /// By [`NodeId`].
    pub(crate) ops: Box<[Op<C>]>,
    pub(crate) outline: Arc<Outline>,
    pub(crate) layout: Layout,
    /// Each watched entry, with the private entry that holds what its watcher saw last.
    pub(crate) watches: Vec<(EntryId, EntryId)>,
    pub(crate) pass_budget: u32,
}

impl<C> Program<C> {
    /// The watched entry, if `seen` is a watcher's private one.
    pub(crate) fn watched_by(&self, seen: EntryId) -> Option<EntryId> {
        self.watches.binary_search_by_key(&seen, |(_, seen)| *seen).ok().map(|index| self.watches[index].0)
    }
}

pub(crate) struct Op<C> {
    pub(crate) kind: Kind<C>,
    pub(crate) shape: Shape,
}

#[repr(u8)]
pub(crate) enum Kind<C> {
    /// A leaf that is called whenever it is ticked.
    Instant(Box<dyn Leaf<C>>),
    Action(Box<dyn Leaf<C>>),
    Basic(Rule),
    Other(BoxedControl<C>),
    /// Any of the others, with pre- or postconditions.
    Guarded(Box<(Conditions, Kind<C>)>),
}

pub(crate) type Logic<C> = (Kind<C>, Needs);

/// Where a node is in the tree, and where its state is in an instance.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    pub(crate) id: NodeId,
    pub(crate) parent: NodeId,
    pub(crate) first_child: u32,
    pub(crate) child_count: u32,
    /// The highest node, from this one up, whose RUNNING follows from this one's with no logic in between. The parent
    /// of that is the next to hear it.
    pub(crate) reporter: NodeId,
    /// The same for a node that was RUNNING already. Its parent watches, unless it is the root.
    pub(crate) anchor: NodeId,
    /// The answers of this node after which its parent only ticks the next sibling.
    pub(crate) sibling_follows: Answers,
    /// The word in which its parent then keeps the sibling's index, or `NO_WORD`.
    pub(crate) parent_index_word: u32,
    pub(crate) position: u32,
    /// Its first word.
    pub(crate) memory: u32,
    /// Its place among the states of running actions.
    pub(crate) run: u32,
    /// If its parent watches, the word that holds the resume point beneath it. Otherwise `NO_WORD`.
    pub(crate) resume_word: u32,
    pub(crate) needs: Needs,
}

/// What a node's logic asks of the engine.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub(crate) words: u8,
    pub(crate) keep: Keep,
    /// Whether its first word is a timer.
    pub(crate) timed: bool,
    pub(crate) has_run: bool,
    /// Whether its child is made IDLE as soon as it finishes.
    pub(crate) decorates: bool,
    /// Whether its last child is a clean-up, which can outlive a halt.
    pub(crate) has_clean_up: bool,
    /// Whether it is an action with an issue step.
    pub(crate) issues: bool,
    pub(crate) waiting: Waiting,
    /// Whether it is an action with code to run on a halt.
    pub(crate) has_halt: bool,
    /// Whether it needs regular ticks while it is RUNNING and no child is, and while one is.
    pub(crate) polls_alone: bool,
    pub(crate) polls_with_child: bool,
}

/// What a node does while a child is RUNNING, from the most to the least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waiting {
    /// It has something to decide in each pass, and may tick other children.
    #[default]
    Watches,
    /// It stays with that child, but has a `_while` to ask.
    WatchesOneChild,
    /// It need only hear the child's first RUNNING. Later passes can start beneath it.
    HearsOnce,
    /// It need not even hear that.
    Ignores,
}

impl Needs {
    pub(crate) fn runs_one_child(&self) -> bool {
        self.waiting >= Waiting::WatchesOneChild
    }

    #[inline(always)]
    pub(crate) fn passes_through(&self) -> bool {
        self.waiting >= Waiting::HearsOnce
    }

    /// Whether it is an [`Action`](crate::Action) with no issue step and no state but its timer.
    #[cfg(feature = "std")]
    pub(crate) fn is_stateless(&self) -> bool {
        self.has_halt && !self.has_run && !self.issues
    }
}

/// The scripts around a node's own logic.
#[derive(Default)]
pub(crate) struct Conditions {
    /// The guards of a node that is IDLE, in the order in which they are asked.
    pub(crate) guards: Vec<Guard>,
    /// The place of `_while` among them, which is asked of a RUNNING node too.
    pub(crate) only_while: Option<usize>,
    pub(crate) on_start: Option<Effect>,
    pub(crate) on_success: Option<Effect>,
    pub(crate) on_failure: Option<Effect>,
    pub(crate) on_halted: Option<Effect>,
    pub(crate) post: Option<Effect>,
}

/// If its test comes out as `refuses_if`, the node gives `answer` and does not run.
pub(crate) struct Guard {
    pub(crate) test: Test,
    pub(crate) refuses_if: bool,
    pub(crate) answer: Answer,
}

impl<C> Op<C> {
    pub(crate) fn new(kind: Kind<C>, conditions: Option<Box<Conditions>>, mut shape: Shape) -> Self {
        if conditions.as_ref().is_some_and(|conditions| conditions.only_while.is_some()) {
            shape.needs.waiting = shape.needs.waiting.min(Waiting::WatchesOneChild);
        }
        match conditions {
            Some(conditions) => Self { kind: Kind::Guarded(Box::new((*conditions, kind))), shape },
            None => Self { kind, shape },
        }
    }

    pub(crate) fn placeholder() -> Self {
        Self { kind: Kind::Basic(Rule::map(Answer::Success, Answer::Failure)), shape: Shape::default() }
    }

    pub(crate) fn rule(&self) -> Option<Rule> {
        if let Kind::Basic(rule) = self.parts().0 { Some(*rule) } else { None }
    }

    /// Its logic, and the conditions around that.
    #[inline]
    pub(crate) fn parts(&self) -> (&Kind<C>, Option<&Conditions>) {
        match &self.kind {
            Kind::Guarded(guarded) => (&guarded.1, Some(&guarded.0)),
            kind => (kind, None),
        }
    }
}

impl Shape {
    pub(crate) const NO_WORD: u32 = u32::MAX;

    #[inline(always)]
    pub(crate) fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + self.child_count as usize
    }

    /// The child that can outlive a halt, if it has one.
    pub(crate) fn clean_up(&self) -> Option<NodeId> {
        self.needs.has_clean_up.then(|| NodeId(self.first_child + self.child_count - 1))
    }

    #[inline]
    pub(crate) fn words(&self) -> Range<usize> {
        self.memory as usize..self.memory as usize + usize::from(self.needs.words)
    }
}

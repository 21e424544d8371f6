//! A compiled tree: a flat array of ops that all instances share.

use core::ops::Range;

use crate::compile::Layout;
use crate::control::{Dynamic, Keep};
use crate::leaves::Leaf;
use crate::nodes::{Map, Parallel};
use crate::outline::{EntryId, NodeId, Outline};
use crate::prelude::*;
use crate::script::Script;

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

/// The commonest nodes have a variant each, and so a copy of the driver with their logic inlined.
#[repr(u8)]
pub(crate) enum Kind<C> {
    /// A leaf that is called whenever it is ticked.
    Instant(Box<dyn Leaf<C>>),
    Action(Box<dyn Leaf<C>>),
    Sequence,
    Fallback,
    ReactiveSequence,
    ReactiveFallback,
    Parallel(Box<Parallel>),
    Map(Map),
    Other(Dynamic<C>),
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
    /// Its first word.
    pub(crate) memory: u32,
    /// Its place among the states of running actions.
    pub(crate) run: u32,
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
    /// Whether it is an action with no issue step and no state but its timer.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only snapshots read it"))]
    pub(crate) is_stateless: bool,
    /// Whether it stays with a RUNNING child until that finishes.
    pub(crate) runs_one_child: bool,
    /// Whether, besides, it has no `_while`, so that a tick can start beneath it.
    pub(crate) passes_through: bool,
    /// Whether it needs regular ticks while it is RUNNING and no child is, and while one is.
    pub(crate) polls_alone: bool,
    pub(crate) polls_with_child: bool,
}

#[derive(Default)]
pub(crate) struct Conditions {
    pub(crate) failure_if: Option<Script>,
    pub(crate) success_if: Option<Script>,
    pub(crate) skip_if: Option<Script>,
    pub(crate) only_while: Option<Script>,
    pub(crate) only_if: Option<Script>,
    pub(crate) on_start: Option<Script>,
    pub(crate) on_success: Option<Script>,
    pub(crate) on_failure: Option<Script>,
    pub(crate) on_halted: Option<Script>,
    pub(crate) post: Option<Script>,
}

impl Conditions {
    pub(crate) fn by_attribute(&mut self, name: &str) -> &mut Option<Script> {
        match name {
            "_failureIf" => &mut self.failure_if,
            "_successIf" => &mut self.success_if,
            "_skipIf" => &mut self.skip_if,
            "_while" => &mut self.only_while,
            "_onlyIf" => &mut self.only_if,
            "_onStart" => &mut self.on_start,
            "_onSuccess" => &mut self.on_success,
            "_onFailure" => &mut self.on_failure,
            "_onHalted" => &mut self.on_halted,
            _ => &mut self.post,
        }
    }
}

impl<C> Op<C> {
    pub(crate) fn new(kind: Kind<C>, conditions: Option<Box<Conditions>>, shape: Shape) -> Self {
        match conditions {
            Some(conditions) => Self { kind: Kind::Guarded(Box::new((*conditions, kind))), shape },
            None => Self { kind, shape },
        }
    }

    pub(crate) fn placeholder() -> Self {
        Self { kind: Kind::Sequence, shape: Shape::default() }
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

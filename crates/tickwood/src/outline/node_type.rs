//! What all nodes with one tag have in common.

use core::ops::RangeInclusive;
use core::time::Duration;

use crate::ports::PortInfo;
use crate::prelude::*;

/// The part that a node plays in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// A leaf that is asked whenever it is ticked, and changes nothing.
    Condition,
    /// A leaf that acts whenever it is ticked, and never answers RUNNING.
    Instant,
    /// A leaf that can answer RUNNING, and be halted.
    Action,
    /// A node with one child.
    Decorator,
    /// A node with several children.
    Control,
    /// A call of another tree.
    SubTree,
}

impl NodeKind {
    /// Whether nodes of this kind have no children.
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Condition | Self::Instant | Self::Action)
    }

    /// The tag that a `<TreeNodesModel>` gives this kind.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Condition => "Condition",
            Self::Instant | Self::Action => "Action",
            Self::Decorator => "Decorator",
            Self::Control => "Control",
            Self::SubTree => "SubTree",
        }
    }

    pub(crate) fn from_tag(tag: &str) -> Option<Self> {
        let kinds = [Self::Action, Self::Condition, Self::Decorator, Self::Control, Self::SubTree];
        kinds.into_iter().find(|kind| kind.tag() == tag)
    }
}

/// Where a node's logic comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Tickwood has it.
    BuiltIn,
    /// The user registered it.
    Registered,
    /// Nothing has that name, and something stands in for it.
    Unknown,
}

/// What all nodes with one tag have in common.
#[derive(Clone)]
pub(crate) struct NodeType {
    pub(crate) name: String,
    pub(crate) kind: NodeKind,
    pub(crate) origin: Origin,
    pub(crate) ports: Vec<PortInfo>,
    pub(crate) children: RangeInclusive<usize>,
    pub(crate) doc: String,
    pub(crate) stop_within: Duration,
    /// Whether others go ahead once `stop_within` has passed. Otherwise that is an error.
    pub(crate) may_be_abandoned: bool,
    /// What its commands act on. With none, that may be anything.
    pub(crate) resources: Vec<String>,
}

impl NodeType {
    pub(crate) fn new(name: &str, kind: NodeKind, origin: Origin) -> Self {
        let children = match kind {
            NodeKind::Control => 1..=usize::MAX,
            NodeKind::Decorator => 1..=1,
            _ => 0..=0,
        };
        let stop_within = Duration::from_secs(5);
        Self {
            name: name.to_owned(),
            kind,
            origin,
            ports: Vec::new(),
            children,
            doc: String::new(),
            stop_within,
            may_be_abandoned: false,
            resources: Vec::new(),
        }
    }
}

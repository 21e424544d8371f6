//! The parts that nodes play.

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

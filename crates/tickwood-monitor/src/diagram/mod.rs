//! A tree as it is drawn: the same for one that Tickwood compiled and one that a robot described.

#[cfg(feature = "viewer")]
mod expanded;
mod layout;
mod svg;

#[cfg(feature = "viewer")]
pub(crate) use expanded::Expanded;
pub use layout::Direction;
#[cfg(feature = "viewer")]
pub(crate) use layout::Layout;
#[cfg(feature = "viewer")]
pub(crate) use svg::ICONS;
pub use svg::write_svg;
use tickwood::outline::{NodeKind, NodeRef, Outline};

/// Nodes are in pre-order, and are named by their place in that, from 0.
#[derive(Default, PartialEq)]
pub(crate) struct Diagram {
    pub(crate) nodes: Vec<Node>,
}

#[derive(PartialEq)]
pub(crate) struct Node {
    pub(crate) parent: Option<usize>,
    pub(crate) children: Vec<usize>,
    pub(crate) name: String,
    pub(crate) type_name: String,
    pub(crate) kind: NodeKind,
    pub(crate) family: Family,
    pub(crate) attributes: Vec<(String, String)>,
}

/// What a node does about the children that it has been past.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    Remembers,
    Reactive,
    Other,
}

impl Family {
    fn of(built_in: &str) -> Self {
        match built_in {
            "Sequence" | "Fallback" | "SequenceWithMemory" | "SequenceStar" | "AsyncSequence"
            | "AsyncFallback" | "IfThenElse" | "TryCatch" | "Finally" | "RecoveryNode" | "RoundRobin"
            | "PersistentSequence" => Self::Remembers,
            "ReactiveSequence" | "ReactiveFallback" | "WhileDoElse" | "PipelineSequence" => Self::Reactive,
            _ => Self::Other,
        }
    }
}

impl Diagram {
    pub(crate) fn of(outline: &Outline) -> Self {
        let node = |node: NodeRef<'_>| Node {
            parent: node.parent().map(place),
            children: node.children().map(place).collect(),
            name: node.name().to_owned(),
            type_name: node.type_name().to_owned(),
            kind: node.kind(),
            family: node.built_in().map_or(Family::Other, Family::of),
            attributes: node.attributes().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        };
        Self { nodes: outline.nodes().map(node).collect() }
    }
}

/// A compiled node's place in its diagram.
pub(crate) fn place(node: NodeRef<'_>) -> usize {
    node.number() - 1
}

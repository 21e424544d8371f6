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
use tickwood::description::{Behavior, Flow, Walk};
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
    pub(crate) flow: Flow,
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
    fn of(behavior: &Behavior) -> Self {
        match behavior.walk {
            Some(Walk::Resume(_)) => Self::Remembers,
            Some(Walk::Reactive | Walk::Pipeline) => Self::Reactive,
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
            family: Family::of(&node.description().behavior),
            flow: node.description().behavior.flow,
            attributes: node.attributes().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        };
        Self { nodes: outline.nodes().map(node).collect() }
    }
}

/// A compiled node's place in its diagram.
pub(crate) fn place(node: NodeRef<'_>) -> usize {
    node.number() - 1
}

#[cfg(test)]
mod tests {
    use tickwood::control::{Control, Node, Step};
    use tickwood::{Answer, Outcome, Registry};

    use super::{Diagram, Family};

    struct Hollow;

    impl Control<()> for Hollow {
        type Memory = ();

        fn enter(&self, (): &mut (), _: &mut Node<'_, ()>) -> Outcome<Step> {
            unreachable!()
        }

        fn answered(&self, (): &mut (), _: &mut Node<'_, ()>, _: usize, _: Answer) -> Outcome<Step> {
            unreachable!()
        }
    }

    #[test]
    fn a_twin_is_of_the_family_of_its_built_in_node() {
        let remembers = "Sequence Fallback SequenceWithMemory SequenceStar AsyncSequence AsyncFallback IfThenElse \
                         TryCatch Finally RecoveryNode RoundRobin PersistentSequence";
        let reactive = "ReactiveSequence ReactiveFallback WhileDoElse PipelineSequence";
        let other = "Parallel ParallelAll NonblockingSequence Switch2 Timeout Repeat";
        for (tags, family) in
            [(remembers, Family::Remembers), (reactive, Family::Reactive), (other, Family::Other)]
        {
            for tag in tags.split(' ') {
                let mut nodes = Registry::new();
                let mut behavior = nodes.description(tag).unwrap().behavior.clone();
                assert!(Family::of(&behavior) == family, "{tag}");
                // The twin has no ports.
                behavior.roles.clear();
                nodes.control("Twin", |()| Ok(Hollow)).behavior(behavior);
                let tree = nodes.parse("<Twin><AlwaysSuccess/></Twin>").unwrap();
                assert!(Diagram::of(tree.outline()).nodes[0].family == family, "the twin of {tag}");
            }
        }
    }
}

//! What a type of node is like: its children, its ports, what it does with them, and what it remembers.
//!
//! Lints, proofs, pictures, exports and snapshots read a node's [`Description`], and never its tag. Most of one comes
//! from the Rust types that the node is registered with. Its [`Behavior`] is the part that its author states.
//!
//! ```
//! use tickwood::description::{Flow, Keep, Role, Walk};
//!
//! let nodes = tickwood::Registry::<()>::new();
//! let sequence = nodes.description("Sequence").unwrap();
//! assert_eq!(sequence.behavior.flow, Flow::Sequence);
//! assert_eq!(sequence.behavior.walk, Some(Walk::Resume(Keep::WhileRunning)));
//! assert_eq!(sequence.memory[0].name, "index");
//! assert_eq!(nodes.description("Timeout").unwrap().behavior.role_of("msec"), Some(Role::TimeLimit));
//! ```

mod behavior;
mod kind;
mod memory;
mod node_type;
mod port;

use core::ops::RangeInclusive;

pub use behavior::{Behavior, Flow, Keep, Walk};
pub use kind::NodeKind;
pub use memory::{FieldKind, MemoryField};
pub(crate) use node_type::NodeType;
pub use node_type::Origin;
pub use port::{Direction, PortInfo, Role};

use crate::prelude::*;

/// What all nodes of one type are like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    /// The part that they play.
    pub kind: NodeKind,
    /// How many children they take.
    pub children: RangeInclusive<usize>,
    /// Their ports, in the order in which they are bound.
    pub ports: Vec<PortInfo>,
    /// What they do with their children and their ports.
    pub behavior: Behavior,
    /// A field for each word of their memory, in order.
    pub memory: Vec<MemoryField>,
    /// The text that editors show.
    pub doc: String,
}

impl Description {
    /// A type with no ports and no memory, of which only the kind is known.
    pub fn new(kind: NodeKind) -> Self {
        let children = match kind {
            NodeKind::Control => 1..=usize::MAX,
            NodeKind::Decorator => 1..=1,
            _ => 0..=0,
        };
        let behavior =
            if kind == NodeKind::SubTree { Behavior::new(Flow::RELAY) } else { Behavior::default() };
        Self { kind, children, ports: Vec::new(), behavior, memory: Vec::new(), doc: String::new() }
    }

    /// The port that an attribute of that name is for.
    pub fn port(&self, name: &str) -> Option<&PortInfo> {
        self.port_index(name).map(|index| &self.ports[index])
    }

    pub(crate) fn port_index(&self, name: &str) -> Option<usize> {
        self.ports.iter().position(|port| port.name == name || port.old_names.contains(&name))
    }
}

//! The shape of a compiled tree: its nodes and entries, with their names and places in the source.
//!
//! An outline has no leaf code and no state, so tools and observers can use it whatever the world's type.

mod entry;
mod node;
mod text;

pub(crate) use entry::EntryInfo;
pub use entry::{EntryId, EntryRef};
pub use node::{NodeId, NodeRef, PortRef};
pub use text::{Branches, Row};

use crate::describe::{Document, Model};
pub(crate) use crate::description::NodeType;
pub use crate::description::{NodeKind, Origin};
use crate::edition::Edition;
use crate::ports::Direction;
use crate::prelude::*;
use crate::script::Script;
use crate::value::Vocabulary;

/// A tree with its subtrees expanded.
pub struct Outline {
    pub(crate) id: String,
    /// The index of the main tree among those of `documents`.
    #[cfg(feature = "std")]
    pub(crate) main: usize,
    pub(crate) edition: Edition,
    pub(crate) pass_budget: u32,
    #[cfg(feature = "std")]
    pub(crate) fingerprint: std::sync::OnceLock<u64>,
    pub(crate) documents: Vec<Arc<Document>>,
    pub(crate) models: Arc<HashMap<String, Model>>,
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) types: Vec<Arc<NodeType>>,
    /// By [`NodeId`].
    pub(crate) nodes: Vec<NodeInfo>,
    pub(crate) preorder: Vec<NodeId>,
    pub(crate) entries: Vec<EntryInfo>,
    /// The main tree's entries, sorted by key.
    pub(crate) main_entries: Vec<EntryId>,
    /// In pre-order of their nodes, as are `scripts`.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) scripts: Vec<NodeScript>,
}

impl Outline {
    /// The main tree's ID, which is empty if it has none.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// How many passes and loops one tick may make.
    pub fn pass_budget(&self) -> u32 {
        self.pass_budget
    }

    /// The main tree's first node.
    pub fn root(&self) -> NodeRef<'_> {
        self.node(NodeId::ROOT)
    }

    /// The node with that ID, which must be of this tree.
    #[inline]
    pub fn node(&self, id: NodeId) -> NodeRef<'_> {
        NodeRef { outline: self, id }
    }

    /// Every node, in pre-order.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeRef<'_>> + DoubleEndedIterator + Clone {
        self.preorder.iter().map(|&id| self.node(id))
    }

    /// The node with that [number](NodeRef::number).
    pub fn numbered(&self, number: usize) -> Option<NodeRef<'_>> {
        self.preorder.get(number.checked_sub(1)?).map(|&id| self.node(id))
    }

    /// The nodes that a user means by `key`: `#` and a number, a name, or a type.
    pub fn select(&self, key: &str) -> Vec<NodeRef<'_>> {
        match key.strip_prefix('#').and_then(|number| number.parse().ok()) {
            Some(number) => self.numbered(number).into_iter().collect(),
            None => self.nodes().filter(|node| node.name() == key || node.type_name() == key).collect(),
        }
    }

    /// The first node with that [name](NodeRef::name).
    pub fn find(&self, name: &str) -> Option<NodeRef<'_>> {
        self.nodes().find(|node| node.name() == name)
    }

    /// The entry with that ID, which must be of this tree.
    #[inline]
    pub fn entry(&self, id: EntryId) -> EntryRef<'_> {
        EntryRef { outline: self, id }
    }

    /// The entries of the main tree and of every subtree call.
    pub fn entries(&self) -> impl Iterator<Item = EntryRef<'_>> {
        (0..self.entries.len() as u32)
            .map(|index| self.entry(EntryId(index)))
            .filter(|entry| !entry.info().is_private)
    }

    /// The main tree's entries, sorted by key.
    pub fn main_entries(&self) -> impl Iterator<Item = EntryRef<'_>> {
        self.main_entries.iter().map(|&id| self.entry(id))
    }

    /// The main tree's entry with that key.
    pub fn main_entry(&self, key: &str) -> Option<EntryRef<'_>> {
        let key = key.strip_prefix('@').unwrap_or(key);
        let found = self.main_entries.binary_search_by(|&id| self.entry(id).key().cmp(key));
        found.ok().map(|index| self.entry(self.main_entries[index]))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NodeInfo {
    pub(crate) document: u32,
    pub(crate) element: u32,
    pub(crate) node_type: u32,
    pub(crate) number: u32,
    /// The number of the last node beneath this one, or its own.
    pub(crate) last_number: u32,
    pub(crate) parent: NodeId,
    pub(crate) first_child: u32,
    pub(crate) child_count: u32,
}

/// A port that names an entry.
pub(crate) struct Binding {
    pub(crate) number: u32,
    pub(crate) entry: EntryId,
    pub(crate) port: PortPlace,
    pub(crate) direction: Option<Direction>,
}

#[derive(Clone, Copy)]
pub(crate) enum PortPlace {
    /// An index into the document's attributes.
    Attribute(u32),
    /// An index into the type's ports, for a default.
    Declared(u32),
}

pub(crate) struct NodeScript {
    pub(crate) number: u32,
    pub(crate) port: PortPlace,
    pub(crate) script: Script,
}

//! One blackboard entry of an outline.

use super::{NodeId, NodeRef, Outline};
use crate::Value;
use crate::prelude::*;
use crate::value::DataType;

/// Identifies an entry within its tree. Keys that are remapped to each other have one ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub(crate) u32);

impl EntryId {
    /// A small number, for use as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct EntryInfo {
    pub(crate) key: Box<str>,
    /// The `SubTree` node that it belongs to.
    pub(crate) scope: Option<NodeId>,
    pub(crate) initial: Option<Value>,
    /// The strictest type among its ports.
    pub(crate) data_type: Option<Box<DataType>>,
    pub(crate) named_by_port: bool,
    pub(crate) is_written: bool,
    /// False if only the host names it.
    pub(crate) is_used: bool,
    /// Whether it is one node's own storage, with no key.
    pub(crate) is_private: bool,
}

/// An entry, with the tree that it is in.
#[derive(Clone, Copy)]
pub struct EntryRef<'a> {
    pub(crate) outline: &'a Outline,
    pub(super) id: EntryId,
}

impl<'a> EntryRef<'a> {
    #[inline]
    pub(crate) fn info(self) -> &'a EntryInfo {
        &self.outline.entries[self.id.index()]
    }

    /// The entry's ID.
    pub fn id(self) -> EntryId {
        self.id
    }

    /// The tree that it is in.
    pub fn outline(self) -> &'a Outline {
        self.outline
    }

    /// Its key in the tree that owns it.
    pub fn key(self) -> &'a str {
        &self.info().key
    }

    /// The subtree call that owns it, or `None` for the main tree.
    pub fn scope(self) -> Option<NodeRef<'a>> {
        self.info().scope.map(|id| self.outline.node(id))
    }

    /// The key, after the path of its subtree call.
    pub fn path(self) -> String {
        self.scope().map_or_else(|| self.key().to_owned(), |call| format!("{}/{}", call.path(), self.key()))
    }

    /// Whether any node names it, and not only [the host](crate::Project::declare_entry).
    pub fn is_used(self) -> bool {
        self.info().is_used
    }

    /// The literal that a subtree call gave it.
    pub fn initial_value(self) -> Option<&'a Value> {
        self.info().initial.as_ref()
    }
}

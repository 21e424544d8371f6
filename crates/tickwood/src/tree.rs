//! A compiled tree.

use core::fmt;

use crate::engine::Program;
use crate::outline::Outline;
use crate::prelude::*;
use crate::{Data, EntryError, Instance, Key};

/// A compiled tree for a world of type `C`. It never changes, and clones and instances share it.
pub struct Tree<C>(pub(crate) Arc<Program<C>>);

impl<C: 'static> Tree<C> {
    pub(crate) fn new(program: Program<C>) -> Self {
        Self(Arc::new(program))
    }

    /// A new instance, with every node IDLE.
    pub fn instance(&self) -> Instance<C> {
        Instance::new(self.clone())
    }

    /// Its nodes and entries.
    pub fn outline(&self) -> &Arc<Outline> {
        &self.0.outline
    }

    /// A handle on an entry of the main tree, which reads and writes it in any instance without a lookup.
    pub fn key<T: Data>(&self, name: &str) -> Result<Key<T>, EntryError> {
        Key::new(self.outline(), name)
    }
}

impl<C> Clone for Tree<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// The tree as text.
impl<C> fmt::Display for Tree<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.outline.fmt(f)
    }
}

impl<C> fmt::Debug for Tree<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("id", &self.0.outline.id).field("nodes", &self.0.ops.len()).finish()
    }
}

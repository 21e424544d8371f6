//! Draws the branches of a tree as text.

use core::fmt;

use super::{NodeRef, Outline};
use crate::Printable;
use crate::prelude::*;

/// One line of a tree drawn as text.
pub struct Row<'a> {
    /// The lines that lead to the node, such as `│  └─ `.
    pub branches: String,
    /// The node.
    pub node: NodeRef<'a>,
}

/// Gives a [`Row`] for each of some nodes.
pub struct Branches<'a> {
    nodes: alloc::vec::IntoIter<(NodeRef<'a>, bool)>,
    /// The ancestors of the next node, each with the text that its children's rows start with.
    open: Vec<(NodeRef<'a>, String)>,
}

impl<'a> Branches<'a> {
    /// `nodes` must be in pre-order, and hold the ancestors of each.
    pub fn new(nodes: impl DoubleEndedIterator<Item = NodeRef<'a>>) -> Self {
        let mut parents = hashbrown::HashSet::new();
        let mut nodes: Vec<_> =
            nodes.rev().map(|node| (node, parents.insert(node.parent().map(NodeRef::id)))).collect();
        nodes.reverse();
        Self { nodes: nodes.into_iter(), open: Vec::new() }
    }
}

impl<'a> Iterator for Branches<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        let (node, is_last) = self.nodes.next()?;
        while self.open.pop_if(|(open, _)| Some(*open) != node.parent()).is_some() {}
        let (own, beneath) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let after_parent =
            |tail| self.open.last().map(|(_, head)| [head.as_str(), tail].concat()).unwrap_or_default();
        let (branches, beneath) = (after_parent(own), after_parent(beneath));
        self.open.push((node, beneath));
        Some(Row { branches, node })
    }
}

/// The tree as text, with each node's attributes. With `{:#}`, each line starts with the node's number.
impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.nodes().len().to_string().len();
        for Row { branches, node } in Branches::new(self.nodes()) {
            if f.alternate() {
                write!(f, "#{:<width$}  ", node.number())?;
            }
            write!(f, "{branches}{node}")?;
            for (name, value) in node.attributes() {
                write!(f, " {}=\"{}\"", Printable(name), Printable(value))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

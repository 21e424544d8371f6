//! Finds what an element means: a node type, or a call of a tree.

use crate::describe::{Element, TreeSource};
use crate::prelude::*;
use crate::{Diagnostic, Project};

pub(super) enum Meaning {
    /// An index into the registry.
    Defined(usize),
    /// An index into the project's trees.
    Call(usize),
    MissingTree,
    Unknown,
}

pub(super) struct Lookup<'p> {
    pub(super) project: &'p Project,
    pub(super) names: &'p HashMap<String, usize>,
    /// The names of built-in nodes that stand for the project's own here.
    pub(super) own_types: hashbrown::HashSet<&'p str>,
}

impl<'p> Lookup<'p> {
    pub(super) fn meaning(&self, element: Element<'p>) -> Meaning {
        let name = element.type_name().0;
        let is_call = element.is_subtree_tag();
        if !is_call && let Some(&definition) = self.names.get(name) {
            return if self.own_types.contains(name) {
                Meaning::Unknown
            } else {
                Meaning::Defined(definition)
            };
        }
        match self.project.definitions(name).first() {
            Some(&tree) => Meaning::Call(tree),
            None if is_call => Meaning::MissingTree,
            None => Meaning::Unknown,
        }
    }

    /// The element that holds a tree, or is its bare root.
    pub(super) fn holder_of(&self, tree: usize) -> Element<'p> {
        let TreeSource { document, element, .. } = &self.project.trees[tree];
        self.project.documents[*document].element(element.unwrap_or(0))
    }

    pub(super) fn root_of(&self, tree: usize) -> Result<Element<'p>, Diagnostic> {
        let only_child = |parent: Element<'p>| {
            let mut children = parent.children();
            match (children.next(), children.next()) {
                (Some(root), None) => Ok(root),
                (None, _) => Err(Diagnostic::at(parent.document, parent.span(), "this tree has no nodes")),
                (_, Some(second)) => {
                    Err(Diagnostic::at(second.document, second.span(), "a tree can have only one root")
                        .with_help("put its nodes in a `<Sequence>` or a `<Fallback>`"))
                }
            }
        };
        let holder = self.holder_of(tree);
        let root = if self.project.trees[tree].element.is_some() { only_child(holder)? } else { holder };
        // Early versions of Groot wrap a tree in `<Root>`.
        if root.tag() == "Root" && matches!(self.meaning(root), Meaning::Unknown) {
            only_child(root)
        } else {
            Ok(root)
        }
    }

    /// Reports another tree that has this one's ID and differs from it.
    pub(super) fn check_unique(&self, tree: usize) -> Result<(), Diagnostic> {
        let (id, first) = (&self.project.trees[tree].id, self.holder_of(tree));
        let mut others =
            self.project.definitions(id).iter().filter(|&&other| other != tree && !id.is_empty());
        let Some(&other) = others.find(|&&other| !self.holder_of(other).has_same_content(first)) else {
            return Ok(());
        };
        let (other, line) = (self.holder_of(other), first.document.line_at(first.span().start).0);
        let message = format!("two different trees have the ID {}", crate::suggest::quote(id));
        Err(Diagnostic::at(other.document, other.span(), message)
            .with_help(format!("the other one is at {}:{line}", first.document.name)))
    }
}

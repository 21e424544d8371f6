//! The trees and models of any number of documents, not yet compiled.

use super::model::is_model_list;
use super::{Document, Element, Model, Span};
use crate::builder::Node;
use crate::description::Description;
use crate::diagnostic::Problems;
use crate::edition::Edition;
use crate::prelude::*;
use crate::suggest::{distance, list, quote};
use crate::{Diagnostic, LoadError};

/// A version of BehaviorTree.CPP's XML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Version 3, in which `<SubTree a="b"/>` remaps `a` to the key `b`.
    V3,
    /// Version 4.
    V4,
}

/// Trees that can call each other, from files, text and the [builder](crate::builder).
///
/// Adding to a project only reads. A tree is checked when a [`Registry`](crate::Registry) compiles it, so
/// one that is never used cannot make loading fail.
///
/// ```
/// use tickwood::builder::{always_success, subtree};
/// use tickwood::{Answer, Project, Registry};
///
/// let mut project = Project::new();
/// project.add_tree("Main", subtree("Rest")).add_tree("Rest", always_success());
/// let tree = Registry::new().compile_tree(&project, "Main")?;
/// assert_eq!(tree.instance().tick(&mut (), Default::default())?, Answer::Success);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Project {
    pub(crate) documents: Vec<Arc<Document>>,
    pub(crate) trees: Vec<TreeSource>,
    by_id: HashMap<String, Vec<usize>>,
    pub(crate) models: Arc<HashMap<String, Model>>,
    /// The first `main_tree_to_execute` outside of includes: the ID, its document and its place.
    main: Option<(String, usize, Span)>,
    /// For types that are not registered, what they were like in the registry that a stored tree came from.
    pub(crate) descriptions: HashMap<String, Description>,
    pub(crate) declared_keys: Vec<String>,
    /// The numbers, names and IDs of the subtree calls that are compiled as leaves.
    pub(crate) replaced_calls: hashbrown::HashSet<String>,
    pub(crate) edition: Edition,
    pub(super) round_robins_wrap: Option<bool>,
    pub(super) unmarked_format: Option<Format>,
    #[cfg(feature = "std")]
    pub(super) loaded_files: HashMap<std::path::PathBuf, usize>,
}

#[derive(Clone)]
pub(crate) struct TreeSource {
    pub(crate) id: String,
    pub(crate) document: usize,
    /// The `<BehaviorTree>`, or `None` for a document that is a bare node.
    pub(crate) element: Option<u32>,
    pub(super) is_included: bool,
}

impl Project {
    /// A project with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the format of files added from now on that have no `BTCPP_format`. Otherwise they are v3.
    pub fn assume_format(&mut self, format: Format) -> &mut Self {
        self.unmarked_format = Some(format);
        self
    }

    /// Adds a tree made with the [builder](crate::builder).
    pub fn add_tree(&mut self, id: &str, root: Node) -> &mut Self {
        let index = self.add_document(root.to_document(id), &mut Problems::default());
        self.adopt(index);
        self
    }

    /// Gives the main tree an entry that no node names, for the host's own use.
    pub fn declare_entry(&mut self, key: &str) -> &mut Self {
        self.declared_keys.push(key.to_owned());
        self
    }

    /// Compiles each subtree call with that `#number`, name or ID as an [unknown](crate::Registry::unknown_leaves)
    /// action. The tree that it calls may be missing. If it is there, its nodes are never ticked but stay in the
    /// outline, so that every node keeps its number.
    pub fn replace_call(&mut self, key: &str) -> &mut Self {
        self.replaced_calls.insert(key.to_owned());
        self
    }

    /// Makes the tree with that ID the main one, if there is such a tree and nothing else says which is.
    pub fn suggest_main(&mut self, id: &str) -> &mut Self {
        if self.main.is_none()
            && self.main_tree(None).is_err()
            && let Some(&tree) = self.definitions(id).first()
        {
            let document = self.trees[tree].document;
            self.main = Some((id.to_owned(), document, self.documents[document].element(0).span()));
        }
        self
    }

    /// The IDs of all trees, each once, in the order in which they were added.
    pub fn tree_ids(&self) -> impl Iterator<Item = &str> {
        let is_first = |(index, tree): &(usize, &TreeSource)| self.definitions(&tree.id)[0] == *index;
        self.trees.iter().enumerate().filter(is_first).map(|(_, tree)| tree.id.as_str())
    }

    /// The IDs that `<SubTree>` elements name, as often as they do.
    pub fn called_trees(&self) -> impl Iterator<Item = &str> {
        let bodies = self
            .trees
            .iter()
            .flat_map(|tree| self.documents[tree.document].element(tree.element.unwrap_or(0)).branch());
        bodies.filter(|element| element.is_subtree_tag()).filter_map(|call| call.value("ID"))
    }

    /// Those of [`Self::called_trees`] that the project lacks.
    pub fn missing_trees(&self) -> impl Iterator<Item = &str> {
        self.called_trees().filter(|id| self.definitions(id).is_empty())
    }

    /// Takes what another project knows of nodes and this one does not: its models, its
    /// [replaced calls](Self::replace_call), and whether [a `RoundRobin` wraps](Self::wrap_round_robins).
    pub fn borrow_models(&mut self, other: &Self) -> &mut Self {
        if let (None, Some(wraps)) = (self.round_robins_wrap, other.round_robins_wrap) {
            self.wrap_round_robins(wraps);
        }
        self.replaced_calls.extend(other.replaced_calls.iter().cloned());
        let models = Arc::make_mut(&mut self.models);
        other.models.iter().for_each(|(id, model)| _ = models.entry_ref(id).or_insert_with(|| model.clone()));
        self
    }

    pub(crate) fn definitions(&self, id: &str) -> &[usize] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// Takes in a document's trees and models, as if it were included.
    pub(super) fn add_document(&mut self, mut document: Document, problems: &mut Problems) -> usize {
        document.round_robins_wrap = self.round_robins_wrap;
        let (index, document) = (self.documents.len(), Arc::new(document));
        self.documents.push(document.clone());
        let top = document.element(0);
        match top.tag() {
            "root" => top.children().for_each(|part| self.add_part(index, part, problems)),
            tag if tag == "BehaviorTree" || is_model_list(tag) => self.add_part(index, top, problems),
            _ => self.add_source(TreeSource {
                id: String::new(),
                document: index,
                element: None,
                is_included: true,
            }),
        }
        index
    }

    /// Marks a document as one that the user named, so that it can supply the main tree.
    pub(super) fn adopt(&mut self, document: usize) {
        let first = self.trees.partition_point(|tree| tree.document < document);
        let own = self.trees[first..].iter_mut().take_while(|tree| tree.document == document);
        own.for_each(|tree| tree.is_included = false);
        if self.main.is_none() {
            let named = self.documents[document].element(0).get("main_tree_to_execute");
            self.main = named.map(|main| (main.value.to_owned(), document, main.value_span));
        }
    }

    fn add_part(&mut self, document: usize, part: Element<'_>, problems: &mut Problems) {
        const PARTS: [&str; 2] = ["BehaviorTree", "include"];
        match part.tag() {
            "BehaviorTree" => {
                let id = part.value("ID").unwrap_or_default().to_owned();
                self.add_source(TreeSource { id, document, element: Some(part.index), is_included: true });
            }
            tag if is_model_list(tag) => self.add_model(part),
            tag if tag != "include" && PARTS.iter().any(|known| distance(tag, known) <= 1) => {
                problems.report(part.document, part.span(), |here| {
                    here.error(format!("`<root>` cannot hold {}", quote(tag))).suggesting(tag, PARTS)
                });
            }
            _ => {}
        }
    }

    pub(super) fn add_model(&mut self, model: Element<'_>) {
        let entries = model.children().filter_map(Model::read).map(|(id, model)| (id.to_owned(), model));
        Arc::make_mut(&mut self.models).extend(entries);
    }

    fn add_source(&mut self, tree: TreeSource) {
        self.by_id.entry(tree.id.clone()).or_default().push(self.trees.len());
        self.trees.push(tree);
    }

    /// The tree that was asked for, else `main_tree_to_execute`, else the only tree outside of includes.
    pub(crate) fn main_tree(&self, asked: Option<&str>) -> Result<usize, LoadError> {
        let own: Vec<_> = (0..self.trees.len()).filter(|&index| !self.trees[index].is_included).collect();
        let file = self.documents.first().map_or("the project", |document| &document.name);
        let wanted = asked.or(self.main.as_ref().map(|(id, ..)| id.as_str()));
        let problem = match (wanted, own.as_slice()) {
            (Some(id), _) if let Some(&tree) = self.definitions(id).first() => return Ok(tree),
            (Some(id), _) => {
                let message = format!("there is no tree with the ID {}", quote(id));
                let problem = match self.main.as_ref().filter(|_| asked.is_none()) {
                    Some(&(_, document, span)) => Diagnostic::at(&self.documents[document], span, message),
                    None => Diagnostic::in_file(file, message),
                };
                problem.suggesting(id, self.tree_ids())
            }
            (None, &[only]) => return Ok(only),
            (None, _) if self.trees.is_empty() => {
                Diagnostic::in_file(file, "there is no `<BehaviorTree>` here")
            }
            (None, _) => Diagnostic::in_file(file, "nothing says which tree is the main one")
                .with_help("ask for one by its ID (`--tree ID`), or give `<root>` a `main_tree_to_execute`"),
        };
        Err(match self.trees.len() {
            0 => problem.into(),
            _ => problem.with_help(format!("the trees are {}", list(self.tree_ids()))).into(),
        })
    }
}

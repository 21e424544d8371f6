//! Turns a project's description into a flat program: subtrees are expanded, keys become entries,
//! literals are parsed and scripts compiled.

mod attributes;
mod layout;
mod linker;
mod lookup;
mod measure;
mod node;
mod own_types;
mod subtree;

use attributes::Ambiguities;
pub(crate) use layout::Layout;
pub(crate) use linker::{Linker, Site, key_in};
use lookup::{Lookup, Meaning};

use crate::describe::Element;
use crate::engine::{Op, Program, Shape};
use crate::outline::{NodeId, NodeInfo, NodeKind, NodeType, Outline};
use crate::ports::Given;
use crate::prelude::*;
use crate::{LoadError, Project, Registry};

/// What to do about a node with children that nothing defines.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnknownNodes {
    AskRegistry,
    /// Only the outline is wanted, so no node needs logic.
    Accept,
}

pub(crate) fn compile<C: 'static>(
    registry: &Registry<C>,
    project: &Project,
    tree: Option<&str>,
    unknown_nodes: UnknownNodes,
) -> Result<Program<C>, LoadError> {
    let mut lookup = Lookup { project, names: &registry.names, own_types: hashbrown::HashSet::new() };
    let main = project.main_tree(tree)?;
    lookup.own_types = own_types::find(registry, &lookup, main);
    let count = measure::measure(&lookup, main)?.nodes;
    let mut compiler = Compiler {
        registry,
        lookup,
        unknown_nodes,
        linker: Linker::new(&registry.vocabulary, project.edition),
        ambiguities: Ambiguities::default(),
        types: registry.definitions.iter().map(|definition| definition.node_type.clone()).collect(),
        unknown_types: HashMap::new(),
        checked_trees: hashbrown::HashSet::new(),
        ops: core::iter::repeat_with(Op::placeholder).take(count).collect(),
        nodes: vec![NodeInfo::default(); count],
        preorder: Vec::with_capacity(count),
        next_id: 1,
        given: Vec::new(),
        is_in_replaced_call: false,
    };
    compiler.tree(main, NodeId::ROOT, NodeId::ROOT);
    let (site, used) = (
        Site { element: compiler.lookup.holder_of(main), id: NodeId::ROOT, number: 1 },
        compiler.linker.entries.len(),
    );
    project.declared_keys.iter().for_each(|key| _ = compiler.linker.resolve(key, site));
    compiler.linker.entries[used..].iter_mut().for_each(|entry| entry.is_used = false);
    compiler.finish(main)
}

struct Compiler<'p, C> {
    registry: &'p Registry<C>,
    lookup: Lookup<'p>,
    unknown_nodes: UnknownNodes,
    linker: Linker<'p>,
    ambiguities: Ambiguities,
    /// The registry's types, then those that it lacks.
    types: Vec<Arc<NodeType>>,
    unknown_types: HashMap<(&'p str, NodeKind), usize>,
    checked_trees: hashbrown::HashSet<usize>,
    ops: Vec<Op<C>>,
    nodes: Vec<NodeInfo>,
    preorder: Vec<NodeId>,
    next_id: u32,
    given: Vec<Given<'p>>,
    /// Nodes there are never ticked, so those that are unknown need no logic.
    is_in_replaced_call: bool,
}

impl<'p, C: 'static> Compiler<'p, C> {
    /// Like [`Self::node`], for the root of a tree.
    fn tree(&mut self, tree: usize, id: NodeId, parent: NodeId) {
        let root = self.lookup.root_of(tree);
        if self.checked_trees.insert(tree) {
            let problems = [self.lookup.check_unique(tree).err(), root.as_ref().err().cloned()];
            problems.into_iter().flatten().for_each(|problem| self.linker.problems.add(|| problem));
        }
        let document = self.lookup.project.trees[tree].document;
        if let Ok(root) = root {
            self.node(document, root, id, parent);
        }
    }

    /// Compiles a node and all beneath it.
    fn node(&mut self, document: usize, element: Element<'p>, id: NodeId, parent: NodeId) {
        self.preorder.push(id);
        let site = Site { element, id, number: self.preorder.len() as u32 };
        let meaning = self.lookup.meaning(element);
        let child_count = if let Meaning::Call(_) = meaning { 1 } else { element.children().count() as u32 };
        let first_child = self.next_id;
        self.next_id += child_count;

        let shape = Shape { id, parent, first_child, child_count, ..Shape::default() };
        let node_type = self.emit(document, site, &meaning, shape);
        if let Meaning::Call(_) | Meaning::MissingTree = meaning {
            let model = self.lookup.project.models.get(element.type_name().0);
            let scope =
                self.linker.scope_of_call(site, model.filter(|model| model.kind == NodeKind::SubTree));
            if let Meaning::Call(tree) = meaning {
                let was_in_replaced_call = self.is_in_replaced_call;
                self.is_in_replaced_call |= self.is_replaced(site);
                self.linker.scopes.push(scope);
                self.tree(tree, NodeId(first_child), id);
                self.linker.scopes.pop();
                self.is_in_replaced_call = was_in_replaced_call;
            }
        } else {
            for (child, child_id) in element.children().zip(first_child..) {
                self.node(document, child, NodeId(child_id), id);
            }
        }
        let (document, element, last_number) = (document as u32, element.index, self.preorder.len() as u32);
        let number = site.number;
        self.nodes[id.index()] =
            NodeInfo { document, element, node_type, number, last_number, parent, first_child, child_count };
    }

    /// Makes one node's op. Returns the index of its type.
    #[inline(never)]
    fn emit(&mut self, document: usize, site: Site<'p>, meaning: &Meaning, shape: Shape) -> u32 {
        self.linker.check_spelling(site.element);
        let conditions = self.linker.conditions(site);
        let (node_type, Some((kind, needs))) = self.logic(document, site, meaning) else {
            return 0;
        };
        self.ops[site.id.index()] = Op::new(kind, conditions, Shape { needs, ..shape });
        node_type as u32
    }

    fn finish(mut self, main: usize) -> Result<Program<C>, LoadError> {
        self.linker.finish();
        let Linker { problems, entries, watches, scopes, bindings, scripts, .. } = self.linker;
        problems.into_result()?;
        let layout = Layout::assign(&mut self.ops);
        let mut main_entries: Vec<_> = scopes[0].keys.values().copied().collect();
        main_entries.sort_unstable_by_key(|entry| &entries[entry.index()].key);
        let project = self.lookup.project;
        let outline = Outline {
            id: project.trees[main].id.clone(),
            #[cfg(feature = "std")]
            main,
            edition: project.edition,
            pass_budget: self.registry.pass_budget,
            #[cfg(feature = "std")]
            fingerprint: Default::default(),
            documents: project.documents.clone(),
            models: project.models.clone(),
            vocabulary: self.registry.vocabulary.clone(),
            types: self.types,
            nodes: self.nodes,
            preorder: self.preorder,
            entries,
            main_entries,
            bindings,
            scripts,
        };
        let (ops, pass_budget) = (self.ops.into(), self.registry.pass_budget);
        Ok(Program { ops, outline: Arc::new(outline), layout, watches, pass_budget })
    }
}

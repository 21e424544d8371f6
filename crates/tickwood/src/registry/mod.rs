//! The node types that trees can use, and the way from a description to a [`Tree`].

mod export;
mod leaves;
mod registered;
mod unknown;

use core::fmt::Display;

pub use registered::Registered;

use crate::builder::Node;
use crate::compile::{UnknownNodes, compile};
use crate::control::Control;
use crate::description::Description;
use crate::engine::{Logic, boxed};
use crate::outline::{NodeKind, NodeType, Origin};
use crate::ports::{Binder, PortList};
use crate::prelude::*;
use crate::value::Vocabulary;
use crate::{Data, LoadError, Outcome, Ports, Project, Tree, Value};

/// Makes one node's logic. `None` means that an error has been reported.
pub(crate) type Make<C> = Arc<dyn Fn(&mut Binder<'_, '_>) -> Outcome<Option<Logic<C>>> + Send + Sync>;

type ChooseStandIn = Arc<dyn Fn(&str) -> Result<String, String> + Send + Sync>;

pub(crate) struct Definition<C> {
    pub(crate) node_type: Arc<NodeType>,
    pub(crate) make: Make<C>,
}

/// The node types that trees can use, for a world of type `C`. It starts with the built-in ones.
///
/// The world is the user's own struct: the robot, the agent, the simulation. Every leaf gets it as `&mut C`.
/// A node that is registered under a name that is taken replaces the other.
///
/// | To write | Use | With ports |
/// | --- | --- | --- |
/// | A question | [`condition`](Self::condition) | [`condition_with`](Self::condition_with) |
/// | Something done at once | [`instant`](Self::instant) | [`instant_with`](Self::instant_with) |
/// | A bit of work each tick | [`action`](Self::action) | [`action_with`](Self::action_with) |
/// | A command to send, and a halt | [`command`](Self::command) | [`command_with`](Self::command_with) |
/// | The same with state, or a slow stop | [`stateful`](Self::stateful) | the same |
/// | An `async fn`, or [`blocking`](crate::blocking) work | [`future`](Self::future) | [`future_with`](Self::future_with) |
/// | A control node or a decorator | [`control`](Self::control) | the same |
pub struct Registry<C> {
    pub(crate) definitions: Vec<Arc<Definition<C>>>,
    pub(crate) names: HashMap<String, usize>,
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) pass_budget: u32,
    pub(crate) unknown_leaves: Option<Make<C>>,
    pub(crate) unknown_parents: Option<ChooseStandIn>,
    origin: Origin,
}

impl<C: 'static> Registry<C> {
    /// A registry of the built-in nodes.
    pub fn new() -> Self {
        let mut nodes = Self {
            definitions: Vec::new(),
            names: HashMap::new(),
            vocabulary: Arc::default(),
            pass_budget: 1000,
            unknown_leaves: None,
            unknown_parents: None,
            origin: Origin::BuiltIn,
        };
        crate::nodes::register(&mut nodes);
        Self { origin: Origin::Registered, ..nodes }
    }

    /// Adds a control node or a decorator. `setup` runs at load, once for each node of this type.
    pub fn control<P: Ports, K: Control<C>>(
        &mut self,
        name: &str,
        setup: impl Fn(P) -> Outcome<K> + Send + Sync + 'static,
    ) -> Registered<'_> {
        let kind = if K::CHILDREN == (1..=1) { NodeKind::Decorator } else { NodeKind::Control };
        let registered = self.define(name, kind, move |ports| setup(ports).map(boxed));
        registered.0.description.children = (*K::CHILDREN.start()).max(1)..=*K::CHILDREN.end();
        registered.behavior(K::behavior()).memory_of::<K::Memory>()
    }

    /// Adds a named constant, for scripts, `Switch` cases and number ports.
    pub fn constant(&mut self, name: &str, value: impl Data) -> &mut Self {
        Arc::make_mut(&mut self.vocabulary).constants.insert(name.to_owned(), Value::new(value));
        self
    }

    /// Gives a type a text form, so that its ports can take literals. Lists of it are separated by `;`.
    ///
    /// ```
    /// use std::net::Ipv4Addr;
    /// use std::str::FromStr;
    /// use tickwood::{Input, Registry};
    ///
    /// let mut nodes = Registry::<()>::new();
    /// nodes.parser(Ipv4Addr::from_str);
    /// nodes.condition_with("IsLocal", |_, host: &Input<Ipv4Addr>, call| Ok(host.get(call)?.is_loopback())).ports(["host"]);
    /// assert!(nodes.parse(r#"<IsLocal host="127.0.0.1"/>"#).is_ok());
    /// assert!(nodes.parse(r#"<IsLocal host="127.0.0"/>"#).is_err());
    /// ```
    pub fn parser<T: Data, E: Display>(
        &mut self,
        parse: impl Fn(&str) -> Result<T, E> + Send + Sync + 'static,
    ) -> &mut Self {
        Arc::make_mut(&mut self.vocabulary)
            .add_parser(move |text| parse(text).map_err(|error| error.to_string()));
        self
    }

    /// Sets how many passes and loops one tick may make before it answers RUNNING. The default is 1,000.
    pub fn pass_budget(&mut self, passes: u32) -> &mut Self {
        self.pass_budget = passes.max(1);
        self
    }

    /// Loads the main tree of a file.
    #[cfg(feature = "std")]
    pub fn load(&self, path: impl AsRef<std::path::Path>) -> Result<Tree<C>, LoadError> {
        self.compile(&Project::open(path)?)
    }

    /// Loads the main tree of some XML. A bare node, such as `<Sequence>...</Sequence>`, is a tree too.
    #[cfg(feature = "std")]
    pub fn parse(&self, xml: &str) -> Result<Tree<C>, LoadError> {
        self.compile(Project::new().add_xml("<xml>", xml)?)
    }

    /// Compiles a tree made with the [builder](crate::builder).
    pub fn build(&self, root: Node) -> Result<Tree<C>, LoadError> {
        self.compile(Project::new().add_tree("Main", root))
    }

    /// Compiles a project's `main_tree_to_execute`, or else its only tree outside of includes.
    pub fn compile(&self, project: &Project) -> Result<Tree<C>, LoadError> {
        compile(self, project, None, UnknownNodes::AskRegistry).map(Tree::new)
    }

    /// Compiles the project's tree with that ID.
    pub fn compile_tree(&self, project: &Project, id: &str) -> Result<Tree<C>, LoadError> {
        compile(self, project, Some(id), UnknownNodes::AskRegistry).map(Tree::new)
    }

    /// The name of every node type, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// What the node type of that name is like.
    pub fn description(&self, name: &str) -> Option<&Description> {
        self.node_type(name).map(|node_type| &node_type.description)
    }

    pub(crate) fn node_type(&self, name: &str) -> Option<&NodeType> {
        self.names.get(name).map(|&index| &*self.definitions[index].node_type)
    }

    /// Lets an old tag load as the node `current`.
    pub(crate) fn alias(&mut self, old: &str, current: &str) {
        self.names.insert(old.to_owned(), self.names[current]);
    }

    pub(crate) fn define<P: Ports>(
        &mut self,
        name: &str,
        kind: NodeKind,
        make: impl Fn(P) -> Outcome<Logic<C>> + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.add(name, kind, P::declare(), Arc::new(move |binder| P::bind(binder).map(&make).transpose()))
    }

    fn add(&mut self, name: &str, kind: NodeKind, ports: PortList, make: Make<C>) -> Registered<'_> {
        let node_type =
            Arc::new(NodeType::new(name, self.origin, Description { ports, ..Description::new(kind) }));
        self.names.insert(name.to_owned(), self.definitions.len());
        let definition = Arc::get_mut(self.definitions.push_mut(Arc::new(Definition { node_type, make })));
        Registered(Arc::make_mut(&mut definition.expect("it was made just now").node_type), ())
    }
}

impl<C: 'static> Default for Registry<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> Clone for Registry<C> {
    fn clone(&self) -> Self {
        Self {
            definitions: self.definitions.clone(),
            names: self.names.clone(),
            vocabulary: self.vocabulary.clone(),
            unknown_leaves: self.unknown_leaves.clone(),
            unknown_parents: self.unknown_parents.clone(),
            ..*self
        }
    }
}

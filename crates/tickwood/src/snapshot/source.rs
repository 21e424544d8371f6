//! A tree as snapshots and recordings hold it: enough to compile it again with none of the user's code.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::format::Stored;
use crate::description::{Behavior, Description, MemoryField};
use crate::edition::Edition;
use crate::outline::{NodeKind, NodeRef, Origin, Outline};
use crate::ports::{Binder, Direction, PortInfo};
use crate::prelude::Arc;
use crate::value::Class;
use crate::{Action, Format, LoadError, Model, ModelPort, Outcome, Project, Registry, Value};

/// The files of a tree, and what its registry said about its nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    files: Vec<SourceFile>,
    /// Counts the trees of all files, in order.
    main: usize,
    registered: BTreeMap<String, TypeRecord>,
    models: BTreeMap<String, TypeRecord>,
    stand_ins: BTreeMap<String, String>,
    constants: BTreeMap<String, Stored>,
    /// Entries that only the host names.
    declared: Vec<String>,
    pass_budget: u32,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    replaced_calls: BTreeSet<String>,
    /// The user's choice, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    round_robins_wrap: Option<bool>,
    /// Release 0.1.0 did not write this.
    #[serde(default = "first_edition")]
    edition: Edition,
}

fn first_edition() -> Edition {
    Edition::First
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SourceFile {
    name: String,
    text: String,
    /// 3 or 4.
    format: Option<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct TypeRecord {
    /// A model's tag, or `Instant`.
    kind: String,
    ports: Vec<PortRecord>,
    /// Only for a registered type that has a behavior or memory. Release 0.1.0 did not write this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "if_understood")]
    description: Option<DescriptionRecord>,
}

/// The rest of a [`Description`].
#[derive(Clone, Debug, Serialize, Deserialize)]
struct DescriptionRecord {
    least_children: usize,
    most_children: Option<usize>,
    behavior: Behavior,
    memory: Vec<MemoryField>,
}

/// A description only informs tools, so one with words from a later release must not keep its file from opening.
fn if_understood<'de, D: Deserializer<'de>>(input: D) -> Result<Option<DescriptionRecord>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Found {
        Understood(DescriptionRecord),
        Other(IgnoredAny),
    }
    Ok(match Found::deserialize(input)? {
        Found::Understood(record) => Some(record),
        Found::Other(_) => None,
    })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct PortRecord {
    name: String,
    reads: bool,
    writes: bool,
    /// `bool`, `int`, `double` or `string` for a registered port of such a type.
    type_name: Option<String>,
    default: Option<String>,
}

impl Source {
    /// The source of a compiled tree.
    pub fn of(outline: &Outline) -> Self {
        let format = |format| if format == Format::V3 { 3 } else { 4 };
        let files = outline.documents.iter().map(|file| SourceFile {
            name: file.name.clone(),
            text: file.text.clone(),
            format: file.format.map(format),
        });
        let constants =
            outline.vocabulary.constants.iter().map(|(name, value)| (name.clone(), outline.sketch(value)));
        let mut source = Self {
            files: files.collect(),
            main: outline.main,
            registered: BTreeMap::new(),
            models: BTreeMap::new(),
            stand_ins: BTreeMap::new(),
            constants: constants.collect(),
            declared: outline
                .main_entries()
                .filter(|entry| !entry.is_used())
                .map(|entry| entry.key().to_owned())
                .collect(),
            pass_budget: outline.pass_budget,
            replaced_calls: replaced_calls(outline),
            round_robins_wrap: outline.root().element().document.round_robins_wrap,
            edition: outline.edition,
        };
        let mut seen = hashbrown::HashSet::new();
        for node in outline.nodes().filter(|node| seen.insert((node.type_name(), node.kind()))) {
            let (written, node_type) = (node.type_name().to_owned(), node.node_type());
            source.models.extend(node.model().map(|model| (written.clone(), TypeRecord::of_model(model))));
            // As a stand-in too, a `RoundRobin` follows the model of that name.
            if node.description().ports.iter().any(|port| port.default_follows_nav2)
                && let Some(model) = outline.models.get(&node_type.name)
            {
                source.models.insert(node_type.name.clone(), TypeRecord::of_model(model));
            }
            if node.origin() == Origin::Registered {
                source.registered.insert(node_type.name.clone(), TypeRecord::of_type(node.description()));
            }
            // A built-in node may stand in for the project's own of the same name.
            let may_stand_in = node.built_in().is_some() && node.model().is_some() && !node.kind().is_leaf();
            if node.kind() != NodeKind::SubTree && (written != node_type.name || may_stand_in) {
                source.stand_ins.insert(written, node_type.name.clone());
            }
        }
        source
    }

    /// A project whose main tree is this one.
    pub fn project(&self) -> Result<Project, LoadError> {
        let format = |format| if format == 3 { Format::V3 } else { Format::V4 };
        let files =
            self.files.iter().map(|file| (file.name.as_str(), file.text.clone(), file.format.map(format)));
        let mut project = Project::of_documents(files, self.main)?;
        let models = self
            .models
            .iter()
            .chain(self.registered.iter().filter(|(name, _)| !self.models.contains_key(*name)));
        project.models = Arc::new(models.map(|(name, record)| (name.clone(), record.model())).collect());
        project.declared_keys.clone_from(&self.declared);
        project.replaced_calls.extend(self.replaced_calls.iter().cloned());
        if let Some(wraps) = self.round_robins_wrap {
            project.wrap_round_robins(wraps);
        }
        project.edition = self.edition;
        Ok(project)
    }

    /// The tree, for showing, with the descriptions that the user's nodes had. It can [load](Outline::load) the types
    /// that are storable in `nodes`.
    pub fn outline<C: 'static>(&self, mut nodes: Registry<C>) -> Result<Arc<Outline>, LoadError> {
        self.prepare(&mut nodes);
        nodes.names.retain(|name, _| !self.registered.contains_key(name));
        let mut project = self.project()?;
        for (name, record) in &self.registered {
            project.descriptions.extend(record.description().map(|description| (name.clone(), description)));
        }
        nodes.outline(&project, None)
    }

    /// The user's own control nodes and decorators, whose logic is not here.
    pub fn custom_controls(&self) -> impl Iterator<Item = &str> {
        self.registered.iter().filter(|(_, record)| !record.kind().is_leaf()).map(|(name, _)| name.as_str())
    }

    /// Prepares `nodes` to compile [the project](Self::project), with `make` in place of each of the user's leaves.
    pub fn substitute_leaves<C: 'static, A: Action<C>>(
        &self,
        nodes: &mut Registry<C>,
        make: impl Fn(&mut Binder<'_, '_>) -> Outcome<A> + Clone + Send + Sync + 'static,
    ) {
        self.prepare(nodes);
        for (name, record) in self.registered.iter().filter(|(_, record)| record.kind().is_leaf()) {
            nodes.stand_in_leaf(
                name,
                record.kind(),
                record.ports.iter().map(PortRecord::info).collect(),
                make.clone(),
            );
        }
        let stand_ins = self.stand_ins.clone();
        nodes.unknown_parents(move |name| {
            stand_ins.get(name).cloned().ok_or_else(|| "it is a custom node; register it".into())
        });
        nodes.unknown_leaves(make).pass_budget(self.pass_budget);
    }

    /// Gives `nodes` the tree's constants, and takes away the built-in nodes that came after its edition.
    fn prepare<C: 'static>(&self, nodes: &mut Registry<C>) {
        if self.edition == Edition::First {
            let Registry { names, definitions, .. } = nodes;
            names.retain(|name, index| {
                definitions[*index].node_type.is_in_first_edition || self.registered.contains_key(name)
            });
        }
        for (name, stored) in &self.constants {
            if let Ok(value) = nodes.vocabulary.codecs.load(stored) {
                nodes.constant(name, value);
            }
        }
    }
}

/// A name also finds the call in an edited tree, so a number is used only where the name would find others too.
fn replaced_calls(outline: &Outline) -> BTreeSet<String> {
    let kept = outline.nodes().filter(|node| node.kind() == NodeKind::SubTree);
    let taken: hashbrown::HashSet<_> = kept.flat_map(|call| [call.name(), call.type_name()]).collect();
    let key = |call: NodeRef<'_>| match call.name() {
        name if taken.contains(name) || name.starts_with('#') => format!("#{}", call.number()),
        name => name.to_owned(),
    };
    outline.nodes().filter(|node| node.is_replaced_call()).map(key).collect()
}

impl TypeRecord {
    fn of_model(model: &Model) -> Self {
        let port = |port: &ModelPort| {
            PortRecord::new(&port.name, port.direction, port.type_name.as_deref(), port.default.as_deref())
        };
        Self {
            kind: model.kind.tag().into(),
            ports: model.ports.iter().map(port).collect(),
            description: None,
        }
    }

    fn of_type(description: &Description) -> Self {
        let port = |port: &PortInfo| {
            let type_name = match port.data_type.class {
                Class::Bool => Some("bool"),
                Class::Whole => Some("int"),
                Class::Real => Some("double"),
                Class::Text => Some("string"),
                Class::Any | Class::Object => None,
            };
            PortRecord::new(&port.name, port.direction, type_name, port.default.as_deref())
        };
        let Description { kind, children, ports, behavior, memory, .. } = description;
        let is_described = *behavior != Behavior::default() || !memory.is_empty();
        Self {
            kind: if *kind == NodeKind::Instant { "Instant" } else { kind.tag() }.into(),
            ports: ports.iter().map(port).collect(),
            description: is_described.then(|| DescriptionRecord {
                least_children: *children.start(),
                most_children: Some(*children.end()).filter(|most| *most != usize::MAX),
                behavior: behavior.clone(),
                memory: memory.clone(),
            }),
        }
    }

    fn description(&self) -> Option<Description> {
        let record = self.description.clone()?;
        Some(Description {
            children: record.least_children..=record.most_children.unwrap_or(usize::MAX),
            ports: self.ports.iter().map(PortRecord::info).collect(),
            behavior: record.behavior,
            memory: record.memory,
            ..Description::new(self.kind())
        })
    }

    fn kind(&self) -> NodeKind {
        NodeKind::from_tag(&self.kind).unwrap_or(NodeKind::Instant)
    }

    fn model(&self) -> Model {
        let port = |port: &PortRecord| ModelPort {
            name: port.name.clone(),
            direction: port.direction(),
            type_name: port.type_name.clone(),
            default: port.default.clone(),
        };
        Model::new(self.kind(), self.ports.iter().map(port).collect())
    }
}

impl PortRecord {
    fn new(name: &str, direction: Direction, type_name: Option<&str>, default: Option<&str>) -> Self {
        let (type_name, default) = (type_name.map(str::to_owned), default.map(str::to_owned));
        Self {
            name: name.to_owned(),
            reads: direction.reads(),
            writes: direction.writes(),
            type_name,
            default,
        }
    }

    fn direction(&self) -> Direction {
        match (self.reads, self.writes) {
            (true, true) => Direction::InOut,
            (false, true) => Direction::Out,
            (_, false) => Direction::In,
        }
    }

    fn info(&self) -> PortInfo {
        let new = match self.type_name.as_deref() {
            Some("bool") => PortInfo::new::<bool>,
            Some("int") => PortInfo::new::<i64>,
            Some("double") => PortInfo::new::<f64>,
            Some("string") => PortInfo::new::<String>,
            _ => PortInfo::new::<Value>,
        };
        PortInfo { default: self.default.clone().map(Into::into), ..new(self.name.clone(), self.direction()) }
    }
}

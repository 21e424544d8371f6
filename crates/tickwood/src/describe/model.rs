//! What a `<TreeNodesModel>` says about node types. Models are untidy, so nothing here fails.

use super::Element;
use crate::outline::NodeKind;
use crate::ports::Direction;
use crate::prelude::*;
use crate::suggest::distance;

/// One entry of a `<TreeNodesModel>`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// The kind that its tag gives.
    pub kind: NodeKind,
    /// Its ports.
    pub ports: Vec<ModelPort>,
}

/// A port in a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelPort {
    /// The port's name.
    pub name: String,
    /// Which way it points.
    pub direction: Direction,
    /// Its type as written, usually in C++.
    pub type_name: Option<String>,
    /// Its default, unless that is empty.
    pub default: Option<String>,
}

impl Model {
    /// The port with that name.
    pub fn port(&self, name: &str) -> Option<&ModelPort> {
        let found = self.ports.binary_search_by(|port| port.name.as_str().cmp(name));
        found.ok().map(|index| &self.ports[index])
    }

    pub(super) fn read(entry: Element<'_>) -> Option<(&str, Self)> {
        let ports = entry.children().filter_map(read_port).collect();
        Some((entry.value("ID")?, Self::new(NodeKind::from_tag(entry.tag())?, ports)))
    }

    pub(crate) fn new(kind: NodeKind, mut ports: Vec<ModelPort>) -> Self {
        ports.sort_by(|a, b| a.name.cmp(&b.name));
        ports.dedup_by(|a, b| a.name == b.name);
        Self { kind, ports }
    }
}

fn read_port(port: Element<'_>) -> Option<ModelPort> {
    let direction = match port.tag() {
        "input_port" | "Parameter" => Direction::In,
        "output_port" => Direction::Out,
        "inout_port" | "bidirectional_port" => Direction::InOut,
        _ => return None,
    };
    let owned = |name| port.value(name).map(str::to_owned);
    let name = owned("name").or_else(|| owned("label"))?;
    Some(ModelPort { name, direction, type_name: owned("type"), default: owned("default") })
}

/// Whether a tag is `TreeNodesModel`, or a slip such as `TreeNodeModel`, which BehaviorTree.CPP does not mind.
pub(super) fn is_model_list(tag: &str) -> bool {
    // Most elements of a file are ruled out without working out a distance.
    tag.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("tree"))
        && distance(tag, "TreeNodesModel") <= 1
}

//! Describes node types and compiled trees to Groot2.

use super::Registry;
use crate::describe::escape;
use crate::outline::{NodeKind, NodeRef, NodeType, Origin, Outline};
use crate::ports::{Direction, PortInfo};
use crate::prelude::*;
use crate::value::Class;

impl<C: 'static> Registry<C> {
    /// A file with a `<TreeNodesModel>` of the registered nodes, for Groot2 and for `tickwood --models`.
    pub fn models_xml(&self) -> String {
        let types = self.names.values().map(|&index| &*self.definitions[index].node_type);
        let types = types.filter(|node_type| node_type.origin == Origin::Registered);
        let model = model_xml(types.map(|node_type| (&*node_type.name, node_type)));
        format!("<root BTCPP_format=\"4\">\n{model}</root>\n")
    }
}

impl Outline {
    /// The expanded tree as Groot2 gets it: a `<BehaviorTree>` for each subtree call, `_uid`s, and the model.
    /// It describes the tree, but cannot always recreate it.
    pub fn expanded_xml(&self) -> String {
        let mut xml = String::from("<root BTCPP_format=\"4\">\n");
        let calls = self.nodes().filter(|node| node.kind() == NodeKind::SubTree);
        let bodies = calls.filter_map(|call| Some((call.type_name(), call.path(), call.children().next()?)));
        for (id, path, root) in [(self.id_or_default(), String::new(), self.root())].into_iter().chain(bodies)
        {
            xml += &format!("  <BehaviorTree ID=\"{}\" _fullpath=\"{}\">\n", escape(id), escape(&path));
            write_node(root, 2, &mut xml);
            xml += "  </BehaviorTree>\n";
        }
        let types = self
            .nodes()
            .filter(|node| node.kind() != NodeKind::SubTree)
            .map(|node| (node.type_name(), node.node_type()));
        xml + &model_xml(types) + "</root>\n"
    }

    /// The main tree's ID, or `MainTree` if it has none.
    pub fn id_or_default(&self) -> &str {
        if self.id.is_empty() { "MainTree" } else { &self.id }
    }
}

fn write_node(node: NodeRef<'_>, depth: usize, xml: &mut String) {
    let (indent, is_call) = ("  ".repeat(depth), node.kind() == NodeKind::SubTree);
    let (number, path) = (node.number().to_string(), if is_call { node.path() } else { String::new() });
    let (tag, naming) = match node.type_name() {
        id if is_call => ("SubTree", vec![("ID", id), ("_fullpath", &path)]),
        id if is_xml_name(id) => (id, vec![("name", node.name())]),
        id => (node.kind().tag(), vec![("ID", id), ("name", node.name())]),
    };
    let is_script = |name: &str| node.scripts().any(|(attribute, _)| attribute == name);
    let given = node
        .attributes()
        .filter(|(name, _)| is_xml_name(name) && (!name.starts_with('_') || is_script(name)));
    let omitted =
        node.description().ports.iter().filter(|port| node.attributes().all(|(name, _)| name != port.name));
    let defaults = omitted.filter_map(|port| Some((&*port.name, port.default.as_deref()?)));
    xml.extend([&indent, "<", tag]);
    for (name, value) in naming.into_iter().chain([("_uid", &*number)]).chain(given).chain(defaults) {
        xml.extend([" ", name, "=\"", &escape(value), "\""]);
    }
    if is_call || node.children().len() == 0 {
        return xml.push_str("/>\n");
    }
    xml.push_str(">\n");
    node.children().for_each(|child| write_node(child, depth + 1, xml));
    xml.extend([&indent, "</", tag, ">\n"]);
}

/// A colon would be read as a namespace.
fn is_xml_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

fn model_xml<'a>(types: impl Iterator<Item = (&'a str, &'a NodeType)>) -> String {
    let types: alloc::collections::BTreeMap<_, _> = types.collect();
    format!(
        "  <TreeNodesModel>\n{}  </TreeNodesModel>\n",
        types.into_iter().map(entry_xml).collect::<String>()
    )
}

fn entry_xml((name, node_type): (&str, &NodeType)) -> String {
    let (tag, id) = (node_type.description.kind.tag(), escape(name));
    let mut content: String = node_type.description.ports.iter().map(port_xml).collect();
    if !node_type.description.doc.is_empty() {
        let metadata = format!("<Metadata description=\"{}\"/>", escape(&node_type.description.doc));
        content += &format!("      <MetadataFields>\n        {metadata}\n      </MetadataFields>\n");
    }
    match content.is_empty() {
        true => format!("    <{tag} ID=\"{id}\"/>\n"),
        false => format!("    <{tag} ID=\"{id}\">\n{content}    </{tag}>\n"),
    }
}

fn port_xml(port: &PortInfo) -> String {
    let tag = match port.direction {
        Direction::In => "input_port",
        Direction::Out => "output_port",
        Direction::InOut => "inout_port",
    };
    // Groot2 knows these by their names in C++.
    let type_name = match port.data_type.class {
        Class::Any => "BT::AnyTypeAllowed".into(),
        Class::Bool => "bool".into(),
        Class::Whole if port.data_type.name().starts_with('u') => "unsigned int".into(),
        Class::Whole => "int".into(),
        Class::Real => "double".into(),
        Class::Text => "std::string".into(),
        Class::Object => port.data_type.name(),
    };
    let default =
        port.default.as_ref().map(|text| format!(" default=\"{}\"", escape(text))).unwrap_or_default();
    let opening =
        format!("      <{tag} name=\"{}\" type=\"{}\"{default}", escape(&port.name), escape(&type_name));
    if port.doc.is_empty() {
        format!("{opening}/>\n")
    } else {
        format!("{opening}>{}</{tag}>\n", escape(&port.doc))
    }
}

//! Describes the registered nodes to Groot2's editor.

use super::Registry;
use crate::describe::escape;
use crate::outline::{NodeType, Origin};
use crate::ports::{Direction, PortInfo};
use crate::prelude::*;
use crate::value::Class;

impl<C: 'static> Registry<C> {
    /// A file with a `<TreeNodesModel>` of the registered nodes, for Groot2 and for `tickwood --models`.
    pub fn models_xml(&self) -> String {
        let types = self.names.values().map(|&index| &*self.definitions[index].node_type);
        let model = model_xml(types.filter(|node_type| node_type.origin == Origin::Registered));
        format!("<root BTCPP_format=\"4\">\n{model}</root>\n")
    }
}

pub(crate) fn model_xml<'a>(types: impl Iterator<Item = &'a NodeType>) -> String {
    let mut types: Vec<_> = types.collect();
    types.sort_by_key(|node_type| &node_type.name);
    types.dedup_by_key(|node_type| &node_type.name);
    format!(
        "  <TreeNodesModel>\n{}  </TreeNodesModel>\n",
        types.into_iter().map(entry_xml).collect::<String>()
    )
}

fn entry_xml(node_type: &NodeType) -> String {
    let (tag, id) = (node_type.kind.tag(), escape(&node_type.name));
    let mut content: String = node_type.ports.iter().map(port_xml).collect();
    if !node_type.doc.is_empty() {
        let metadata = format!("<Metadata description=\"{}\"/>", escape(&node_type.doc));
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

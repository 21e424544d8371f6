//! Short ways to read the description of a node's type.

use tickwood::description::{Flow, Role, Walk};
use tickwood::outline::NodeRef;

pub(crate) fn flow(node: NodeRef<'_>) -> Flow {
    node.description().behavior.flow
}

pub(crate) fn walk(node: NodeRef<'_>) -> Option<Walk> {
    node.description().behavior.walk
}

pub(crate) fn role(node: NodeRef<'_>, port: &str) -> Option<Role> {
    node.description().behavior.role_of(port)
}

/// The name of its first port with that role.
pub(crate) fn port_with(node: NodeRef<'_>, role: Role) -> Option<&str> {
    node.description().behavior.ports_with(role).next()
}

/// The text of a port as written, or else its default.
pub(crate) fn given<'a>(node: NodeRef<'a>, port: &str) -> Option<&'a str> {
    node.attribute(port).or_else(|| node.description().port(port)?.default())
}

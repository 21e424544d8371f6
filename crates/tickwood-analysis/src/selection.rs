//! Finds the nodes that a user means by a word.

use tickwood::outline::{NodeId, NodeRef, Outline};

use crate::Error;
use crate::error::hint;

/// The nodes with that `#number`, name or type. There must be some, and the word must not be ambiguous.
pub(crate) fn select(outline: &Outline, key: &str) -> Result<Vec<NodeId>, Error> {
    let nodes = outline.select(key);
    if nodes.is_empty() {
        let hint = hint(key, outline.nodes().flat_map(|node| [node.name(), node.type_name()]));
        return Err(Error::Input(format!("the tree has no node `{key}`{hint}")));
    }
    check_name_or_type(key, &nodes)?;
    Ok(nodes.iter().map(|node| node.id()).collect())
}

/// Refuses a word that is the name of one of `nodes` and the type of another. Taking it for both would let one node
/// meet what was asked of the other.
pub(crate) fn check_name_or_type(key: &str, nodes: &[NodeRef<'_>]) -> Result<(), Error> {
    let named = nodes.iter().find(|node| node.name() == key && node.type_name() != key);
    let typed = nodes.iter().find(|node| node.type_name() == key);
    match named.zip(typed) {
        Some((named, typed)) => {
            Err(ambiguous(key, ("the name of node", *named), ("the type of node", *typed)))
        }
        None => Ok(()),
    }
}

/// Each node comes with what the word is to it.
pub(crate) fn ambiguous(key: &str, first: (&str, NodeRef<'_>), second: (&str, NodeRef<'_>)) -> Error {
    let [first, second] = [first, second].map(|(role, node)| {
        format!("{role} #{} ({}:{})", node.number(), tickwood::Printable(node.file()), node.line())
    });
    Error::Input(format!(
        "`{key}` is {first} and {second}; rename one, or give a `#number` from `tickwood show --numbers`"
    ))
}

/// The nodes that can be ticked, in pre-order: all but those inside a subtree call that is scripted as a whole.
pub(crate) fn live_nodes(outline: &Outline) -> impl Iterator<Item = NodeRef<'_>> {
    std::iter::successors(Some(outline.root()), |node| {
        outline.numbered(node.number() + if node.is_replaced_call() { node.branch().len() } else { 1 })
    })
}

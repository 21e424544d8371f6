//! Known nodes that run in place of unknown ones with children.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tickwood::Registry;
use tickwood::outline::{Origin, Outline};

use crate::Error;
use crate::error::hint;

pub(crate) fn add_stand_ins<C: 'static>(nodes: &mut Registry<C>, stand_ins: BTreeMap<String, String>) {
    nodes.unknown_parents(move |name| {
        stand_ins.get(name).cloned().ok_or_else(|| {
            let name = tickwood::Printable(&name[..name.floor_char_boundary(80)]);
            format!(
                "to run a known node in its place, pass `--stand-in {name}=Sequence`, or put this in the scenario:\n\
                 [stand_ins]\n\"{name}\" = \"Sequence\""
            )
        })
    });
}

/// Refuses a stand-in for one of `types` that no tree would use. `trees` must have been made without stand-ins.
pub(crate) fn check_stand_ins<'a>(
    types: impl IntoIterator<Item = &'a String>,
    trees: &[Arc<Outline>],
) -> Result<(), Error> {
    let nodes = || trees.iter().flat_map(|tree| tree.nodes());
    let unknown_parents: BTreeSet<_> = nodes()
        .filter(|node| node.origin() == Origin::Unknown && !node.kind().is_leaf())
        .map(|node| node.type_name())
        .collect();
    let Some(name) = types.into_iter().find(|name| !unknown_parents.contains(name.as_str())) else {
        return Ok(());
    };
    let reason = match nodes().find(|node| node.type_name() == name).map(|node| node.origin()) {
        None => format!("the tree has no node of that type{}", hint(name, unknown_parents)),
        Some(Origin::Unknown) => "it is a leaf; give it answers instead".into(),
        Some(Origin::BuiltIn) => "it is built in; remove the stand-in".into(),
        Some(Origin::Registered) => "it is registered; remove the stand-in".into(),
    };
    Err(Error::Input(format!("the stand-in for `{name}` has no effect, as {reason}")))
}

//! Finds the node types that a project defines itself, under the name of a built-in one.
//!
//! Editors list built-in nodes in a model too, so a model alone does not say that the project has its own. The tree
//! must also use the node in a way that the model allows and the built-in one does not.

use hashbrown::HashSet;

use super::Linker;
use super::attributes::ports_of;
use super::lookup::{Lookup, Meaning};
use crate::describe::Element;
use crate::outline::{NodeType, Origin};
use crate::ports::Given;
use crate::prelude::*;
use crate::{Model, Registry};

/// Looks at the tree `main` and those that it calls. One telling use decides for all nodes of the type.
pub(super) fn find<'p, C>(registry: &'p Registry<C>, lookup: &Lookup<'p>, main: usize) -> HashSet<&'p str> {
    let (models, mut own_types) = (&lookup.project.models, HashSet::new());
    if !models.keys().any(|name| registry.names.contains_key(name)) {
        return own_types;
    }
    // It only matches ports. What it reports is reported again when the tree is compiled.
    let mut linker = Linker::new(&registry.vocabulary, lookup.project.edition);
    let (mut waiting, mut seen) = (vec![main], HashSet::new());
    while let Some(tree) = waiting.pop() {
        for element in lookup.holder_of(tree).branch() {
            let name = element.type_name().0;
            match (lookup.meaning(element), models.get(name)) {
                (Meaning::Call(called), _) if seen.insert(called) => waiting.push(called),
                (Meaning::Defined(index), Some(model)) => {
                    let known = &*registry.definitions[index].node_type;
                    if known.origin == Origin::BuiltIn
                        && (has_own_shape(element, model, known)
                            || has_own_port(element, model, known, &mut linker))
                    {
                        own_types.insert(name);
                    }
                }
                _ => {}
            }
        }
    }
    own_types
}

/// As with a `Finally` that is a decorator, where the built-in one has two children.
fn has_own_shape(element: Element<'_>, model: &Model, built_in: &NodeType) -> bool {
    model.kind.tag() != built_in.description.kind.tag()
        && !built_in.description.children.contains(&element.children().count())
}

fn has_own_port<'p>(
    element: Element<'p>,
    model: &Model,
    built_in: &NodeType,
    linker: &mut Linker<'p>,
) -> bool {
    // The linker knows the old names of ports.
    let mut given = Vec::new();
    linker.match_ports(element, built_in, true, &mut given);
    let is_taken =
        |index| given.iter().any(|given| matches!(given, Given::Attribute(taken) if taken.index == index));
    ports_of(element)
        .any(|port| !port.value.trim().is_empty() && model.port(port.name).is_some() && !is_taken(port.index))
}

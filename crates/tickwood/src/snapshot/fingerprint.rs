//! Tells whether a snapshot is of this tree. Files hold the result, so the method must never change.

use xxhash_rust::xxh3::Xxh3;

use crate::compile::key_in;
use crate::edition::Edition;
use crate::outline::{NodeKind, NodeRef, Outline};
use crate::script::tokens;

impl Outline {
    /// Equal for trees that differ only in comments, layout, editor notes, or the order of attributes.
    pub fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| self.fingerprint_in(self.edition))
    }

    /// The first edition took some scripts for notes, and so left them out.
    pub(super) fn fingerprint_in(&self, edition: Edition) -> u64 {
        let mut hasher = Xxh3::new();
        self.nodes().for_each(|node| add_node(node, edition, &mut |text| add(&mut hasher, text)));
        hasher.digest()
    }
}

fn add(hasher: &mut Xxh3, text: &str) {
    hasher.update(text.as_bytes());
    // No text has this byte, so texts cannot run together.
    hasher.update(&[0xff]);
}

fn add_node(node: NodeRef<'_>, edition: Edition, add: &mut impl FnMut(&str)) {
    [node.type_name(), node.name(), &node.children().len().to_string()].into_iter().for_each(&mut *add);
    let is_script =
        |name: &str| !edition.ignores(name) && node.scripts().any(|(attribute, _)| attribute == name);
    let is_note = |name: &str| {
        name.starts_with('_')
            && !is_script(name)
            && !name.ends_with("_autoremap")
            && name != "__shared_blackboard"
    };
    let mut attributes: Vec<_> = node.attributes().filter(|(name, _)| !is_note(name)).collect();
    if node.kind() == NodeKind::SubTree {
        let defaults = node
            .model()
            .into_iter()
            .flat_map(|model| &model.ports)
            .filter(|port| node.attribute(&port.name).is_none());
        attributes.extend(defaults.filter_map(|port| Some((port.name.as_str(), port.default.as_deref()?))));
    }
    attributes.sort_unstable();
    for (name, value) in attributes {
        add(name);
        match key_in(value, name) {
            Some(key) => [key, "{}"].into_iter().for_each(&mut *add),
            None if is_script(name) => tokens(value).for_each(&mut *add),
            None if node.kind() == NodeKind::SubTree && node.is_v3() => {
                [value, "3"].into_iter().for_each(&mut *add)
            }
            None => add(value),
        }
    }
    if node.is_replaced_call() {
        add("replaced");
    }
    // The mark is from the time when only version 3 wrapped, and a user's own `RoundRobin` got it too.
    let wraps = || node.default_wrapping().map_or(node.is_v3(), |wrapping| wrapping.wraps);
    if node.type_name() == "RoundRobin" && node.attribute("wrap_around").is_none() && wraps() {
        add("3");
    }
}

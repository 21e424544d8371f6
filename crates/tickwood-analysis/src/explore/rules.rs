//! What the world around one or two trees may do to each of their entries.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use tickwood::outline::{EntryId, NodeRef, Origin, Outline};
use tickwood::{Instance, Value};

use super::Explorer;
use super::classes::representatives;
use super::uses::{Analysis, Uses};
use super::world::World;
use crate::Error;
use crate::simulation::find_entry;

/// When the host writes an entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Host {
    Never,
    /// Before the first tick. The value is chosen when it is first read.
    Once,
    /// Before every tick. The value is chosen when it is first read in that tick.
    Always,
    /// Before any tick, or not.
    Maybe,
}

/// An entry, or the two that two trees have under one key.
pub(super) struct Variable {
    pub(super) key: String,
    /// In each tree.
    pub(super) entries: Vec<Option<EntryId>>,
    pub(super) last_read: Vec<usize>,
    /// One value of each class. There is none if the value must be known.
    pub(super) classes: Vec<Value>,
    pub(super) host: Host,
    pub(super) by_leaf: bool,
    pub(super) by_tree: bool,
    /// If not, it is left out of states, and any value will do.
    pub(super) matters: bool,
    /// Whether a read while it is unset means that the host gave it a value.
    pub(super) is_lazy: bool,
}

pub(super) struct Rules {
    pub(super) variables: Vec<Variable>,
    /// For each tree, each entry's index among the variables.
    indices: Vec<HashMap<EntryId, usize>>,
}

/// One tree's entry, on its way to being a variable.
struct Part {
    side: usize,
    entry: EntryId,
    uses: Uses,
    has_value: bool,
    is_main: bool,
    /// Whether the user says that the host writes it.
    is_named: bool,
}

impl Variable {
    /// `scratch` has an instance of each tree, on which to try values.
    fn new(key: String, parts: &[Part], scratch: &mut [Instance<World>]) -> Result<Self, Error> {
        let any = |has: fn(&Part) -> bool| parts.iter().any(has);
        let (by_tree, by_leaf, matters) =
            (any(|part| part.uses.by_tree), any(|part| part.uses.by_leaf), any(|part| part.uses.matters));
        let by_host = any(|Part { uses, has_value, is_named, .. }| {
            *is_named || uses.by_stand_in || !(uses.by_tree || uses.by_model || *has_value)
        });
        let keeps_value = any(|part| part.uses.by_tree || part.uses.may_be_unset || part.has_value)
            || scratch.len() > 1 && any(|part| part.uses.by_condition);
        let host = match by_host && matters {
            true if keeps_value => Host::Maybe,
            true => Host::Always,
            false if any(|part| part.is_main) || by_leaf || !matters => Host::Once,
            false => Host::Never,
        };
        let needs_all = parts.iter().find_map(|part| part.uses.needs_all.as_deref());
        if let Some(user) = needs_all.filter(|_| by_leaf || by_host) {
            return Err(too_many_values(&key, user, by_leaf, any(|part| part.uses.by_model)));
        }
        let tests: Vec<_> = parts.iter().flat_map(|part| part.uses.tests.clone()).collect();
        let admits = |value: &Value| {
            parts.iter().all(|part| scratch[part.side].set(part.entry, value.clone()).is_ok())
        };
        let is_text = any(|part| part.uses.is_text) && !any(|part| part.uses.is_number);
        let classes = match () {
            () if needs_all.is_some() => Vec::new(),
            () if tests.is_empty() => vec![if is_text { Value::new("1") } else { Value::Int(1) }],
            () => representatives(&tests, admits),
        };
        let is_lazy = host != Host::Never && !(matters && any(|part| part.uses.may_be_unset));
        let of_side = |side| parts.iter().find(|part| part.side == side);
        let entries = (0..scratch.len()).map(|side| of_side(side).map(|part| part.entry)).collect();
        let last_read =
            (0..scratch.len()).map(|side| of_side(side).map_or(0, |part| part.uses.last_read)).collect();
        Ok(Self { key, entries, last_read, classes, host, by_leaf, by_tree, matters, is_lazy })
    }
}

impl Rules {
    /// The instances hold their first values.
    pub(super) fn new(explorer: &Explorer, instances: &[Instance<World>]) -> Result<Self, Error> {
        let mut by_key: BTreeMap<_, Vec<Part>> = BTreeMap::new();
        for (side, instance) in instances.iter().enumerate() {
            let outline = instance.tree().outline();
            let named = explorer
                .host_writes
                .iter()
                .map(|path| find_entry(outline, path))
                .collect::<Result<Vec<_>, _>>()?;
            let mut uses = analyse(explorer, instance, &named, instances.len() > 1);
            // Subtree calls have entries of their own under one key, and the trees' are paired in order.
            let mut counts: HashMap<&str, usize> = HashMap::new();
            for found in outline.entries() {
                let (entry, count) =
                    (found.id(), counts.entry(found.key()).and_modify(|count| *count += 1).or_default());
                by_key.entry((found.key(), *count)).or_default().push(Part {
                    side,
                    entry,
                    uses: uses.remove(&entry).unwrap_or_default(),
                    has_value: instance.value(entry).is_some(),
                    is_main: found.scope().is_none(),
                    is_named: named.contains(&entry),
                });
            }
        }
        let mut rules = Self { variables: Vec::new(), indices: vec![HashMap::new(); instances.len()] };
        let mut scratch: Vec<_> = instances.iter().map(|instance| instance.tree().instance()).collect();
        for ((key, _), parts) in by_key {
            parts
                .iter()
                .for_each(|part| _ = rules.indices[part.side].insert(part.entry, rules.variables.len()));
            rules.variables.push(Variable::new(key.to_owned(), &parts, &mut scratch)?);
        }
        Ok(rules)
    }

    /// `None` for a node's own storage.
    pub(super) fn variable(&self, side: usize, entry: EntryId) -> Option<(usize, &Variable)> {
        self.indices[side].get(&entry).map(|&index| (index, &self.variables[index]))
    }

    /// The variables that a node's scripts and ports name.
    pub(super) fn named_by(&self, side: usize, node: NodeRef<'_>) -> impl Iterator<Item = &Variable> {
        let in_scripts = node.scripts().flat_map(|(_, script)| script.entries().iter().copied());
        let in_ports =
            node.ports().filter(move |_| node.origin() != Origin::Unknown).map(|port| port.entry.id());
        in_scripts.chain(in_ports).filter_map(move |entry| Some(self.variable(side, entry)?.1))
    }
}

/// The second pass knows which entries never change, and so count as constants.
fn analyse(
    explorer: &Explorer,
    instance: &Instance<World>,
    named: &[EntryId],
    is_pair: bool,
) -> HashMap<EntryId, Uses> {
    let outline: &Outline = instance.tree().outline();
    let is_stand_in = |node: NodeRef<'_>| explorer.stand_ins.contains_key(node.type_name());
    let first = Analysis::of(outline, &HashMap::new(), is_stand_in, is_pair).uses;
    let constants = outline.entries().filter_map(|entry| {
        let is_written =
            first.get(&entry.id()).is_some_and(|uses| uses.by_tree || uses.by_leaf || uses.by_stand_in);
        let value = instance.value(entry.id()).filter(|_| !is_written && !named.contains(&entry.id()))?;
        Some((entry.id(), value.plain().clone()))
    });
    Analysis::of(outline, &constants.collect(), is_stand_in, is_pair).uses
}

fn too_many_values(key: &str, user: &str, by_leaf: bool, by_model: bool) -> Error {
    let (writer, advice) = match (by_leaf, by_model) {
        (false, _) => ("the host", format!("; give it one value with `--set {key}=VALUE`")),
        (true, false) => ("a leaf", "; if the leaf only reads it, say so in a model".into()),
        (true, true) => ("a leaf", String::new()),
    };
    Error::Inconclusive(format!(
        "{writer} may write any value to the entry `{key}`, and {user} does more with it than compare it with \
         constants{advice}"
    ))
}

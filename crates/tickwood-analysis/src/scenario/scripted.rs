//! Leaves that answer from a script. Their place in it is instance state, so snapshots keep it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tickwood::outline::{NodeKind, NodeRef, Origin, Outline};
use tickwood::ports::Binder;
use tickwood::{Action, Answer, Call, InOut, Outcome, Output, Project, Registry, Tree, Value};

use super::{LeafScript, Scenario, add_stand_ins};
use crate::Error;
use crate::error::hint;
use crate::json::Json;
use crate::selection::{ambiguous, check_name_or_type, live_nodes};

type Scripts = BTreeMap<String, Arc<LeafScript>>;

/// The key of a leaf's script: its number, else its name, else its type.
pub(super) fn key_for<'a, T>(
    scripts: &'a BTreeMap<String, T>,
    number: usize,
    name: &str,
    type_name: &str,
) -> Option<&'a String> {
    let find = |key: &str| scripts.get_key_value(key).map(|(key, _)| key);
    let by_number = if scripts.is_empty() { None } else { find(&format!("#{number}")) };
    by_number.or_else(|| find(name)).or_else(|| find(type_name))
}

/// What a user may want to know about how a scenario met its tree.
pub(crate) struct Casting {
    pub(crate) unscripted_leaves: Vec<String>,
}

pub(crate) fn compile<C: 'static>(
    scenario: &Scenario,
    nodes: &Registry<C>,
    project: &Project,
    tree: Option<&str>,
) -> Result<(Tree<C>, Casting), Error> {
    let scripts: Arc<Scripts> =
        Arc::new(scenario.leaves.iter().map(|(key, leaf)| (key.clone(), Arc::new(leaf.clone()))).collect());
    let maker = || {
        let scripts = scripts.clone();
        move |binder: &mut Binder<'_, '_>| Scripted::new(&scripts, binder)
    };
    let mut nodes = nodes.clone();
    let replaced: BTreeSet<_> =
        scripts.keys().filter(|name| nodes.replace_leaf(name, maker())).map(String::as_str).collect();
    nodes.unknown_leaves(maker());
    crate::json::make_tables_storable(&mut nodes);
    add_stand_ins(&mut nodes, scenario.stand_ins.clone());
    let tree = tree.map_or_else(|| nodes.compile(project), |id| nodes.compile_tree(project, id))?;
    let casting = check_keys(&scripts, tree.outline(), &replaced)?;
    Ok((tree, casting))
}

fn check_keys(scripts: &Scripts, outline: &Outline, replaced: &BTreeSet<&str>) -> Result<Casting, Error> {
    let is_scripted = |node: &NodeRef<'_>| {
        node.kind().is_leaf() && (node.origin() == Origin::Unknown || replaced.contains(node.type_name()))
    };
    let key_of = |leaf: NodeRef<'_>| key_for(scripts, leaf.number(), leaf.name(), leaf.type_name());
    let mut by_word = hashbrown::HashMap::<_, Vec<_>>::new();
    let mut ports = hashbrown::HashSet::new();
    for leaf in outline.nodes().filter(is_scripted) {
        for word in [leaf.name(), leaf.type_name()] {
            by_word.entry(word).or_default().push(leaf);
        }
        if let Some(key) = key_of(leaf) {
            ports.extend(leaf.ports().map(|port| (key.as_str(), port.name)));
        }
    }
    for (key, script) in scripts {
        let numbered = key.strip_prefix('#').and_then(|number| outline.numbered(number.parse().ok()?));
        let numbered = numbered.filter(|node| *key == format!("#{}", node.number()));
        if !by_word.contains_key(key.as_str()) && !numbered.as_ref().is_some_and(is_scripted) {
            let other = numbered
                .or_else(|| outline.nodes().find(|node| node.name() == key || node.type_name() == key));
            return Err(Error::Input(match other {
                Some(node) => {
                    format!("the scenario has answers for `{key}`, but `{node}` has logic of its own")
                }
                None => format!("the tree has no leaf `{key}`{}", hint(key, by_word.keys().copied())),
            }));
        }
        check_unambiguous(key, by_word.get(key.as_str()).map_or(&[], Vec::as_slice))?;
        if let Some(port) =
            script.written_ports().find(|port| !ports.contains(&(key.as_str(), port.as_str())))
        {
            let hint = hint(port, ports.iter().map(|(_, port)| *port));
            return Err(Error::Input(format!(
                "the leaf `{key}` has no port `{port}` that names an entry{hint}"
            )));
        }
    }
    let mut listed = hashbrown::HashSet::new();
    let unscripted = live_nodes(outline).filter(|leaf| is_scripted(leaf) && key_of(*leaf).is_none());
    let names = unscripted.map(NodeRef::name).filter(|name| listed.insert(*name));
    Ok(Casting { unscripted_leaves: names.map(str::to_owned).collect() })
}

/// `scripted` are the leaves and the subtree calls that the key finds.
fn check_unambiguous(key: &str, scripted: &[NodeRef<'_>]) -> Result<(), Error> {
    check_name_or_type(key, scripted)?;
    let find = |is_call| scripted.iter().find(|node| node.is_replaced_call() == is_call);
    match find(true).zip(find(false)) {
        Some((call, leaf)) => Err(ambiguous(key, ("the subtree call", *call), ("the leaf", *leaf))),
        None => Ok(()),
    }
}

type Writes = Vec<(Target, Value)>;

enum Target {
    Bound(Output<Value>),
    /// A port that has no `{key}`. In version 3, a subtree call's port names an entry all the same.
    Named(String),
}

impl Target {
    fn new(port: &str, binder: &mut Binder<'_, '_>) -> Self {
        binder.output(port).map_or_else(|| Self::Named(port.to_owned()), Self::Bound)
    }

    fn set(&self, call: &mut Call<'_>, value: Value) {
        match self {
            Self::Bound(port) => port.set(call, value),
            Self::Named(name) => {
                let port = call.node().ports().find(|port| port.name == name);
                if let Some(entry) = port.map(|port| port.entry.id()) {
                    call.set_value(entry, Some(value));
                }
            }
        }
    }
}

struct Scripted(Option<Part>);

struct Part {
    script: Arc<LeafScript>,
    outputs: Writes,
    outputs_by_call: Vec<Writes>,
    /// The phase in the upper half, and the index of the next letter in the lower.
    place: InOut<i64>,
}

impl Scripted {
    fn new(scripts: &Scripts, binder: &mut Binder<'_, '_>) -> Outcome<Self> {
        let Some(key) = key_for(scripts, binder.number(), binder.name(), binder.type_name()) else {
            return Ok(Self(None));
        };
        let script = scripts[key].clone();
        if binder.kind() != NodeKind::Action && script.answers.can_run() {
            return Err(format!(
                "it cannot be RUNNING, being a condition or instant, but the answers for `{key}` are"
            )
            .into());
        }
        let mut bind = |values: &BTreeMap<String, Json>| {
            values.iter().map(|(port, value)| (Target::new(port, binder), value.0.clone())).collect()
        };
        let (outputs, outputs_by_call) =
            (bind(&script.outputs), script.outputs_by_call.iter().map(bind).collect());
        Ok(Self(Some(Part { outputs, outputs_by_call, script, place: binder.storage() })))
    }

    fn answer(&self, call: &mut Call<'_>) -> Outcome {
        let Some(Part { script, outputs, outputs_by_call, place }) = &self.0 else {
            return Ok(Answer::Success);
        };
        let phases = &script.answers.phases;
        let current = phases
            .iter()
            .rposition(|phase| call.tick_number() >= phase.from_tick && call.now() >= phase.from_time);
        let (current, phase) = (current.unwrap_or(0) as i64, &phases[current.unwrap_or(0)]);
        if let Some(length) = phase.after {
            if !call.timer_started() {
                call.start_timer(length);
            }
            if !call.timer_expired() {
                return Ok(Answer::Running);
            }
        }
        let next = place
            .try_get(call)?
            .filter(|place| place >> 32 == current)
            .map_or(0, |place| place as u32 as usize);
        let answer = phase.letters[next.min(phase.letters.len() - 1)];
        place
            .set(call, current << 32 | (next + 1).min(phase.letters.len().max(outputs_by_call.len())) as i64);
        let writes = answer.is_finished().then_some(outputs).into_iter().chain(outputs_by_call.get(next));
        writes.flatten().for_each(|(port, value)| port.set(call, value.clone()));
        Ok(answer)
    }
}

impl<C> Action<C> for Scripted {
    type Run = ();
    const TIMED: bool = true;

    fn start(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        self.answer(call)
    }

    fn issue(&self, _: &mut C, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        self.answer(call)
    }

    fn halt(&self, _: &mut C, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }
}

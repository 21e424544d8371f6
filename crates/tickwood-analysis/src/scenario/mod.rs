//! The scenario format.

mod answers;
mod scripted;
mod stand_ins;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use answers::Answers;
pub(crate) use scripted::compile;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub(crate) use stand_ins::{add_stand_ins, check_stand_ins};
use tickwood::outline::{NodeRef, Outline};
use tickwood::{Answer, Data, Project, Registry, Snapshot, Value};

use crate::json::Json;
use crate::testing::Expect;
use crate::{Error, Simulation};

/// What the world does during a simulated run. `docs/scenarios.md` describes the file format.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// The last tick. The tree starts again whenever it ends. Without this, the run ends with the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticks: Option<NonZeroU64>,
    /// Milliseconds between ticks; 10 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period_ms: Option<f64>,
    /// Entries that hold a value before the first tick.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub blackboard: BTreeMap<String, Json>,
    /// Scripts for leaves and whole subtree calls, by `#number`, else name, else type.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub leaves: BTreeMap<String, LeafScript>,
    /// For each unknown type of node with children, the known one that runs in its place.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub stand_ins: BTreeMap<String, String>,
    /// What happens between ticks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// For a [test](crate::testing), the tree's file, relative to the scenario's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<PathBuf>,
    /// For a test, the tree in that file, if not the main one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree_id: Option<String>,
    /// For a test, other files whose trees it calls, or folders of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<PathBuf>,
    /// For a test, files of models.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<PathBuf>,
    /// For a test, what must be true of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
    /// Scenarios that take this one's place, by the fingerprint of the tree. `compare` writes these.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub for_tree: BTreeMap<String, Scenario>,
}

/// Something that the host does between two ticks: it sets entries, then ends timers, then halts.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Event {
    /// The tick that it comes before.
    pub before_tick: NonZeroU64,
    /// Entries to write: keys of the main tree, or paths such as `Door::3/tries`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub set: BTreeMap<String, Json>,
    /// Nodes whose timers end now, by `#number`, name or type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expire: Vec<String>,
    /// Whether the tree is halted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halt: bool,
}

impl Event {
    /// An event that does nothing yet.
    pub fn before(tick: NonZeroU64) -> Self {
        Self { before_tick: tick, set: BTreeMap::new(), expire: Vec::new(), halt: false }
    }
}

/// What a scripted leaf does. In a file it is its answers alone, or a table of these fields.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LeafScript {
    /// What it answers.
    pub answers: Answers,
    /// Values for its ports, written each time that it finishes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "without_repeats")]
    pub outputs: BTreeMap<String, Json>,
    /// More values for its ports: the first table is written with the first letter, and so on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs_by_call: Vec<BTreeMap<String, Json>>,
}

impl LeafScript {
    fn written_ports(&self) -> impl Iterator<Item = &String> {
        self.outputs_by_call.iter().chain([&self.outputs]).flat_map(BTreeMap::keys)
    }
}

impl Scenario {
    /// A scenario in which every scripted leaf succeeds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a `.toml` or a `.json` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let in_file = |problem: &dyn fmt::Display| Error::Input(format!("{}: {problem}", path.display()));
        let (text, garbled) = tickwood::read_text(path).map_err(|error| in_file(&error))?;
        let scenario = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "json" => Self::from_json(&text),
            Some(extension) if extension == "toml" => Self::from_toml(&text),
            _ => return Err(in_file(&"a scenario's name must end in `.toml` or `.json`")),
        };
        let scenario = scenario.map_err(|error| in_file(&error))?;
        // Bad bytes in a comment do no harm.
        if garbled && scenario.to_json().contains('\u{fffd}') {
            return Err(in_file(&"some text is not UTF-8; save the file in that encoding"));
        }
        Ok(scenario)
    }

    /// Parses JSON.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text).map_err(|error| Error::Input(error.to_string()))
    }

    /// Parses TOML.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        toml::from_str(text).map_err(|error| Error::Input(error.to_string().trim_end().to_owned()))
    }

    /// The scenario as a JSON file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys are all text") + "\n"
    }

    /// The scenario as a TOML file.
    pub fn to_toml(&self) -> Result<String, Error> {
        toml::to_string(self).map_err(|error| Error::Input(error.to_string()))
    }

    /// Scripts the leaves or subtree calls with that `#number`, name or type; see [`Answers`].
    pub fn leaf(mut self, leaf: &str, answers: &str) -> Result<Self, Error> {
        let answers =
            answers.parse().map_err(|problem| Error::Input(format!("for the leaf `{leaf}`, {problem}")))?;
        self.leaves.entry(leaf.to_owned()).or_default().answers = answers;
        Ok(self)
    }

    /// The key in [`Self::leaves`] that counts for a leaf: its number, else its name, else its type.
    pub fn key_for(&self, leaf: NodeRef<'_>) -> Option<&str> {
        scripted::key_for(&self.leaves, leaf.number(), leaf.name(), leaf.type_name()).map(String::as_str)
    }

    /// What a scripted leaf does.
    pub fn script_for(&self, leaf: NodeRef<'_>) -> LeafScript {
        self.key_for(leaf).map(|key| self.leaves[key].clone()).unwrap_or_default()
    }

    pub(crate) fn writes_to(&self, leaf: NodeRef<'_>, port: &str) -> bool {
        self.key_for(leaf).is_some_and(|key| self.leaves[key].written_ports().any(|written| written == port))
    }

    /// Makes one leaf give this answer from that tick on, and leaves its earlier answers as they are.
    pub fn answer_from(&mut self, leaf: NodeRef<'_>, tick: u64, answer: Answer) -> Result<(), Error> {
        let (mut script, number) = (self.script_for(leaf), format!("#{}", leaf.number()));
        let time = self.period()?.saturating_mul(u32::try_from(tick.saturating_sub(1)).unwrap_or(u32::MAX));
        script.answers = script.answers.then(answer, tick, time).map_err(Error::Input)?;
        // A name survives an edit of the tree, and a number may not.
        let has_own_name = leaf.outline().select(leaf.name()) == [leaf] && !self.leaves.contains_key(&number);
        self.leaves.insert(if has_own_name { leaf.name().to_owned() } else { number }, script);
        Ok(())
    }

    /// Gives an entry a value before the first tick.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Data) -> Self {
        self.blackboard.insert(key.to_owned(), Json(Value::new(value)));
        self
    }

    /// Compiles a tree of the project for this scenario; `None` asks for the main one.
    ///
    /// Leaves that `nodes` lacks are scripted, and so are those whose type the scenario names.
    pub fn start<C: 'static>(
        &self,
        nodes: &Registry<C>,
        project: &Project,
        tree: Option<&str>,
    ) -> Result<Simulation<C>, Error> {
        let simulation = Simulation::new(self, nodes, project, tree)?;
        // A scenario for several trees has the stand-ins of them all.
        if !self.stand_ins.is_empty() && self.for_tree.is_empty() {
            check_stand_ins(self.stand_ins.keys(), &[self.outline(nodes, project, tree)?])?;
        }
        Ok(simulation)
    }

    /// Like [`Self::start`], but goes on from a snapshot, with the tick numbers, the virtual time and the
    /// scripted answers where they were. Events before its last tick are not played again.
    pub fn resume<C: 'static>(
        &self,
        nodes: &Registry<C>,
        project: &Project,
        tree: Option<&str>,
        snapshot: &Snapshot,
    ) -> Result<Simulation<C>, Error> {
        let mut project = project.clone();
        let main_entries =
            snapshot.state().entries.iter().filter(|entry| entry.owner == 0 && entry.private == 0);
        main_entries.for_each(|entry| _ = project.declare_entry(&entry.key));
        // Release 0.1.0 saved stand-ins for types that the tree lacks, and such a run must still go on.
        let (mut scenario, saved) = (self.clone(), Self::from_json(snapshot.note()).unwrap_or_default());
        if !saved.stand_ins.is_empty() {
            let outline = self.outline(nodes, &project, tree)?;
            let is_parent =
                |name: &str| outline.nodes().any(|node| node.type_name() == name && !node.kind().is_leaf());
            scenario.stand_ins.retain(|name, _| is_parent(name) || !saved.stand_ins.contains_key(name));
        }
        // With another tree, that is the cause of whatever else does not fit.
        let fits = || Ok(snapshot.check_tree(&*self.outline(nodes, &project, tree)?)?);
        scenario.start(nodes, &project, tree).or_else(|error| fits().and(Err(error)))?.going_on_from(snapshot)
    }

    /// The tree as this scenario has it, with the subtree calls that it scripts as actions. It needs no stand-ins.
    pub fn outline<C: 'static>(
        &self,
        nodes: &Registry<C>,
        project: &Project,
        tree: Option<&str>,
    ) -> Result<Arc<Outline>, Error> {
        Ok(nodes.outline(&self.adapt(project), tree)?)
    }

    /// Keys that name no subtree call change nothing.
    pub(crate) fn adapt(&self, project: &Project) -> Project {
        let mut project = project.clone();
        for key in self.leaves.keys() {
            project.replace_call(key);
        }
        project
    }

    pub(crate) fn tree_key(outline: &Outline) -> String {
        format!("{:016x}", outline.fingerprint())
    }

    /// The one of [`Self::for_tree`] that is for this tree, or itself if it has none.
    pub fn variant<C: 'static>(
        &self,
        nodes: &Registry<C>,
        project: &Project,
        tree: Option<&str>,
    ) -> Result<Cow<'_, Self>, Error> {
        if self.for_tree.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let variant = self.for_tree.get(&Self::tree_key(&*nodes.outline(project, tree)?));
        let variant = variant.ok_or_else(|| Error::Input("the scenario is for other trees".into()))?;
        if !(self.leaves.is_empty() && self.blackboard.is_empty() && self.events.is_empty()) {
            return Err(Error::Input(
                "a scenario with `for_tree` cannot have leaves, entries or events of its own".into(),
            ));
        }
        let mut variant = variant.clone();
        variant.stand_ins.extend(self.stand_ins.clone());
        (variant.ticks, variant.period_ms) =
            (self.ticks.or(variant.ticks), self.period_ms.or(variant.period_ms));
        Ok(Cow::Owned(variant))
    }

    pub(crate) fn period(&self) -> Result<Duration, Error> {
        milliseconds(self.period_ms.unwrap_or(10.0))
            .ok_or_else(|| Error::Input("`period_ms` must be 0 or more, and under 500 years".into()))
    }
}

fn milliseconds(count: f64) -> Option<Duration> {
    let nanoseconds = (count * 1e6).round();
    (0.0..1.6e19).contains(&nanoseconds).then(|| Duration::from_nanos(nanoseconds as u64))
}

impl Serialize for LeafScript {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.outputs.is_empty() && self.outputs_by_call.is_empty() {
            self.answers.serialize(serializer)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

impl<'de> Deserialize<'de> for LeafScript {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = LeafScript;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("answers such as \"RRS\", or a table with `answers` and `outputs`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<LeafScript, E> {
                Ok(LeafScript { answers: text.parse().map_err(E::custom)?, ..LeafScript::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<LeafScript, A::Error> {
                LeafScript::deserialize(MapAccessDeserializer::new(table))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

/// JSON allows a key twice, and the first value would be lost without a word.
fn without_repeats<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    struct Visitor<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
        type Value = BTreeMap<String, T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a table")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Self::Value, A::Error> {
            let mut read = BTreeMap::new();
            while let Some((key, value)) = table.next_entry::<String, T>()? {
                if read.insert(key.clone(), value).is_some() {
                    return Err(de::Error::custom(format!("`{key}` is given twice")));
                }
            }
            Ok(read)
        }
    }
    deserializer.deserialize_map(Visitor(PhantomData))
}

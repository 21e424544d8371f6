//! The arguments that say which tree to read, how, and what its leaves answer.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use tickwood::outline::Outline;
use tickwood::{Format, LoadError, Project, Registry, Snapshot, Value};
use tickwood_analysis::{Error, Scenario};

#[derive(Args)]
pub(crate) struct Source {
    /// An XML file, or a Groot2 project
    pub(crate) file: PathBuf,
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    pub(crate) tree: Option<String>,
    /// Another file whose trees it calls, or a folder of them
    #[arg(long, value_name = "PATH")]
    pub(crate) with: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Args)]
pub(crate) struct Reading {
    /// A file with a <TreeNodesModel>, which says which leaves are conditions
    #[arg(long, value_name = "FILE")]
    pub(crate) models: Vec<PathBuf>,
    /// The version of files that have no BTCPP_format [default: 3]
    #[arg(long, value_name = "VERSION")]
    btcpp_format: Option<Version>,
    /// What a RoundRobin without wrap_around does after its last child [default: as its model says]
    #[arg(long, value_name = "MEANING")]
    pub(crate) round_robin: Option<RoundRobin>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum RoundRobin {
    /// Go on with the first, as in Nav2's Humble, Jazzy and Kilted
    Wrap,
    /// Fail, as in later releases
    Stop,
}

#[derive(Clone, Copy, ValueEnum)]
enum Version {
    #[value(name = "3")]
    V3,
    #[value(name = "4")]
    V4,
}

impl Reading {
    pub(crate) fn is_given(&self) -> bool {
        let Self { models, btcpp_format, round_robin } = self;
        !models.is_empty() || btcpp_format.is_some() || round_robin.is_some()
    }

    /// A project with the models, and no trees yet.
    pub(crate) fn empty_project(&self) -> Result<Project, LoadError> {
        let mut project = Project::new();
        match self.btcpp_format {
            Some(Version::V3) => _ = project.assume_format(Format::V3),
            Some(Version::V4) => _ = project.assume_format(Format::V4),
            None => {}
        }
        if let Some(meaning) = self.round_robin {
            project.wrap_round_robins(meaning == RoundRobin::Wrap);
        }
        self.models.iter().try_for_each(|path| project.add_models(path).map(drop))?;
        Ok(project)
    }

    pub(crate) fn open(&self, file: &Path, libraries: &[PathBuf]) -> Result<Project, LoadError> {
        let mut project = self.empty_project()?;
        project.add_file(file)?;
        libraries.iter().try_for_each(|path| project.include(path).map(drop))?;
        Ok(project)
    }
}

impl Source {
    pub(crate) fn project(&self) -> Result<Project, LoadError> {
        self.reading.open(&self.file, &self.with)
    }

    /// The files that were read for `project`, includes too.
    pub(crate) fn inputs<'a>(&'a self, project: &'a Project) -> impl Iterator<Item = &'a Path> {
        project.files().chain(self.reading.models.iter().map(PathBuf::as_path))
    }

    pub(crate) fn outline(&self) -> Result<Arc<Outline>, LoadError> {
        Registry::<()>::new().outline(&self.project()?, self.tree.as_deref())
    }
}

/// Parses `NAME=VALUE`.
pub(crate) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Refuses a name that an option is given twice, as the first value would have no effect.
pub(crate) fn check_no_repeats(option: &str, pairs: &[(String, String)]) -> Result<(), Error> {
    let mut seen = HashSet::new();
    match pairs.iter().find(|(name, _)| !seen.insert(name)) {
        Some((name, _)) => Err(Error::Input(format!("`{option}` is given twice for `{name}`"))),
        None => Ok(()),
    }
}

#[derive(Args)]
pub(crate) struct Scripting {
    /// A .toml or .json file that says what the leaves answer
    #[arg(long, value_name = "FILE")]
    pub(crate) scenario: Option<PathBuf>,
    /// Answers for a leaf or a whole subtree, by #number, name or type: S, F or R for each call
    #[arg(long, value_name = "LEAF=ANSWERS", value_parser = pair)]
    leaf: Vec<(String, String)>,
    /// An entry's value before the first tick
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// The known node to run in place of an unknown one with children
    #[arg(long, value_name = "UNKNOWN=KNOWN", value_parser = pair)]
    stand_in: Vec<(String, String)>,
    /// Milliseconds between ticks [default: 10]
    #[arg(long, value_name = "MS")]
    period_ms: Option<f64>,
}

impl Scripting {
    /// A save has the scenario that it was made with, which counts unless another is given.
    pub(crate) fn scenario(&self, saved: Option<&Snapshot>) -> Result<Scenario, Error> {
        check_no_repeats("--leaf", &self.leaf)?;
        check_no_repeats("--set", &self.set)?;
        check_no_repeats("--stand-in", &self.stand_in)?;
        let noted = || saved.and_then(|saved| Scenario::from_json(saved.note()).ok()).unwrap_or_default();
        let mut scenario = self.scenario.as_ref().map_or_else(|| Ok(noted()), Scenario::open)?;
        scenario =
            self.leaf.iter().try_fold(scenario, |scenario, (leaf, answers)| scenario.leaf(leaf, answers))?;
        let before = scenario.blackboard.clone();
        scenario =
            self.set.iter().fold(scenario, |scenario, (key, text)| scenario.set(key, Value::typed(text)));
        if saved.is_some() && scenario.blackboard != before && scenario.blackboard != noted().blackboard {
            return Err(Error::Input(
                "`--set` gives a value before the first tick, which a resumed run is past; use an event"
                    .into(),
            ));
        }
        scenario.stand_ins.extend(self.stand_in.iter().cloned());
        scenario.period_ms = self.period_ms.or(scenario.period_ms);
        Ok(scenario)
    }

    /// Refuses a `--leaf` whose nodes all take their answers from a more exact key, or lie in a scripted subtree. In a
    /// file that is allowed, so that an option can override it.
    pub(crate) fn check_leaves_count(&self, scenario: &Scenario, tree: &Outline) -> Result<(), Error> {
        for (key, _) in &self.leaf {
            let leaves = tree.select(key).into_iter().filter(|node| node.kind().is_leaf());
            let used: Vec<_> = leaves
                .filter_map(|leaf| {
                    scenario.key_for(
                        leaf.ancestors().filter(|above| above.is_replaced_call()).last().unwrap_or(leaf),
                    )
                })
                .collect();
            if let Some(other) = used.first().filter(|_| !used.contains(&key.as_str())) {
                return Err(Error::Input(format!(
                    "`--leaf {key}` has no effect, as the answers for `{other}` come first"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn is_given(&self) -> bool {
        let Self { scenario, leaf, set, stand_in, period_ms } = self;
        scenario.is_some()
            || period_ms.is_some()
            || [leaf, set, stand_in].iter().any(|pairs| !pairs.is_empty())
    }
}

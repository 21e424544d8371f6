//! `tickwood verify` and `tickwood compare`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tickwood::outline::Outline;
use tickwood::{Printable, Registry, Value};
use tickwood_analysis::explore::{Explorer, Property, Subject, Survey, Verdict, Witness};
use tickwood_analysis::{Scenario, round_robin_note};

use crate::exit::tell;
use crate::output::{Content, Output};
use crate::source::{Reading, Source, check_no_repeats, pair};
use crate::{Exit, Out, Problem, counted};

/// Explores every behaviour of a tree, to prove properties or to say what it can never do
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood verify examples/delivery.xml
  tickwood verify examples/delivery.xml --exclusive Drive,Recharge
  tickwood verify tree.xml --guard Drive:BatteryOk --counterexample broken.json")]
pub(crate) struct Verify {
    #[command(flatten)]
    source: Source,
    /// These two are never both RUNNING at the end of a tick
    #[arg(long, value_name = "A,B", value_parser = Property::exclusive)]
    exclusive: Vec<Property>,
    /// The action is RUNNING only if the condition succeeded in that tick; or with =FAILURE, failed
    #[arg(long, value_name = "ACTION:CONDITION", value_parser = Property::guard)]
    guard: Vec<Property>,
    #[command(flatten)]
    search: Search,
}

/// Proves that two trees make the same action calls and give the same answers
#[derive(Args)]
#[command(after_help = "Example:\n  tickwood compare examples/detour.xml examples/detour_reactive.xml")]
pub(crate) struct Compare {
    #[command(flatten)]
    source: Source,
    /// The file to compare it with
    other: PathBuf,
    /// The tree to use in the other file, if not the same as --tree
    #[arg(long, value_name = "ID")]
    other_tree: Option<String>,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
struct Search {
    /// Write the run that was found as a scenario for `run`, in .json or .toml
    #[arg(long, value_name = "FILE")]
    counterexample: Option<PathBuf>,
    /// A scenario whose `blackboard` counts as --set, and whose `stand_ins` as --stand-in
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// An entry's first value, which the host then leaves alone
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// An entry that the host may write, although the tree writes it too
    #[arg(long, value_name = "KEY")]
    host_writes: Vec<String>,
    /// The known node that an unknown one with children behaves like
    #[arg(long, value_name = "UNKNOWN=KNOWN", value_parser = pair)]
    stand_in: Vec<(String, String)>,
    /// Give up after this many states
    #[arg(long, value_name = "N", default_value_t = Explorer::default().max_states)]
    max_states: usize,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Explorer::default().max_time.as_secs())]
    max_seconds: u64,
}

impl Search {
    /// Its progress shows on a terminal, until it is dropped.
    fn explorer(&self, setting: &Scenario) -> Explorer {
        let style = ProgressStyle::with_template("{spinner} {human_pos} states in {elapsed}")
            .expect("it is well formed");
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        let mut explorer = Explorer::default();
        explorer.stand_ins.clone_from(&setting.stand_ins);
        explorer.blackboard.clone_from(&setting.blackboard);
        explorer.host_writes.clone_from(&self.host_writes);
        (explorer.max_states, explorer.max_time) = (self.max_states, Duration::from_secs(self.max_seconds));
        explorer.progress = Box::new(move |states| {
            bar.set_position(states as u64);
            true
        });
        explorer
    }

    fn prepare(&self, source: &Source, trees: &[Subject<'_>]) -> Result<Prepared, Problem> {
        check_no_repeats("--set", &self.set)?;
        check_no_repeats("--stand-in", &self.stand_in)?;
        let mut setting = self.scenario.as_ref().map_or(Ok(Scenario::new()), Scenario::open)?;
        let has_effect = !(setting.blackboard.is_empty() && setting.stand_ins.is_empty());
        setting.stand_ins.extend(self.stand_in.iter().cloned());
        let setting =
            self.set.iter().fold(setting, |setting, (key, text)| setting.set(key, Value::typed(text)));
        let inputs = trees.iter().flat_map(|(project, _)| source.inputs(project));
        let inputs: Vec<_> = inputs.chain(self.scenario.as_deref()).collect();
        let claim = |path| Output::claim(path, Content::Counterexample, &inputs);
        let counterexample = self.counterexample.as_deref().map(claim).transpose()?;
        if self.scenario.is_some() && !has_effect {
            return Err(Problem::Other(
                "`--scenario` has no effect, as a search takes only its `blackboard` and `stand_ins`".into(),
            ));
        }
        let outlines = trees.iter().map(|(project, tree)| Registry::<()>::new().outline(project, *tree));
        let outlines = outlines.collect::<Result<Vec<_>, _>>()?;
        self.check_entries_are_used(&outlines)?;
        for note in outlines.iter().filter_map(|tree| round_robin_note(tree)).collect::<BTreeSet<_>>() {
            tell("note", &note);
        }
        Ok(Prepared { setting, counterexample })
    }

    /// With a misspelt `--set`, the search would answer another question than the one that was asked.
    fn check_entries_are_used(&self, trees: &[Arc<Outline>]) -> Result<(), Problem> {
        // The search itself refuses a wrong path into a subtree.
        let is_used =
            |key: &str| key.contains('/') || trees.iter().any(|tree| tree.main_entry(key).is_some());
        match self.set.iter().find(|(key, _)| !is_used(key)) {
            Some((key, _)) => {
                Err(Problem::Other(format!("`--set {key}` has no effect, as no node uses that entry")))
            }
            None => Ok(()),
        }
    }
}

/// What a search assumes, and where its run goes.
struct Prepared {
    setting: Scenario,
    counterexample: Option<Output>,
}

impl Prepared {
    /// Prints a result, and saves the run that it rests on.
    fn conclude(
        &self,
        (exit, mut text): (Exit, String),
        witness: Option<&Witness>,
        out: &mut Out,
    ) -> Result<Exit, Problem> {
        for (unknown, known) in &self.setting.stand_ins {
            text += &format!(
                "This assumes that {} behaves exactly like {}.\n",
                Printable(unknown),
                Printable(known)
            );
        }
        exit.unless_output_failed(write!(out, "{text}").and_then(|()| out.flush()))?;
        if let Some((output, witness)) = self.counterexample.as_ref().zip(witness) {
            let is_toml =
                output.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
            let scenario = if is_toml { witness.scenario().to_toml()? } else { witness.scenario().to_json() };
            output.write_bytes(scenario.as_bytes())?;
        }
        Ok(exit)
    }
}

impl Verify {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let (project, properties) = (self.source.project()?, [self.exclusive, self.guard].concat());
        let subject = (&project, self.source.tree.as_deref());
        let prepared = self.search.prepare(&self.source, &[subject])?;
        if properties.is_empty() {
            let survey = self.search.explorer(&prepared.setting).survey(subject)?;
            return prepared.conclude(
                describe(&survey),
                survey.stuck.as_ref().or(survey.error.as_ref()),
                out,
            );
        }
        let verdict = self.search.explorer(&prepared.setting).verify(subject, &properties)?;
        match verdict {
            Verdict::Holds { states, error } => {
                let line = |property: &Property| format!("holds: {}\n", Printable(&property.to_string()));
                let text =
                    properties.iter().map(line).collect::<String>() + &coverage(states, error.as_ref());
                prepared.conclude((Exit::Yes, text), None, out)
            }
            Verdict::Violated(property, witness) => {
                let text = format!("violated: {}\n{}", Printable(&property.to_string()), shortest(&witness));
                prepared.conclude((Exit::No, text + &host_events(&witness)), Some(&witness), out)
            }
        }
    }
}

impl Compare {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let Source { tree, with, reading, .. } = &self.source;
        let projects = [self.source.project()?, Reading::open(reading, &self.other, with)?];
        let other_tree = self.other_tree.as_deref().or(tree.as_deref());
        let (first, second) = ((&projects[0], tree.as_deref()), (&projects[1], other_tree));
        let prepared = self.search.prepare(&self.source, &[first, second])?;
        let verdict = self.search.explorer(&prepared.setting).compare(first, second)?;
        match verdict {
            Verdict::Holds { states, error } => {
                let text = "alike: the trees make the same action calls and give the same answers\n";
                prepared.conclude((Exit::Yes, text.to_owned() + &coverage(states, error.as_ref())), None, out)
            }
            Verdict::Violated((), witness) => {
                let text = format!("the trees differ\n{}{}", shortest(&witness), host_events(&witness));
                prepared.conclude((Exit::No, text), Some(&witness), out)
            }
        }
    }
}

fn shortest(witness: &Witness) -> String {
    format!("The shortest run that shows it has {}:\n\n{witness}", counted(witness.ticks() as usize, "tick"))
}

/// What the ticks themselves do not show.
fn host_events(witness: &Witness) -> String {
    let scenario = witness.scenario();
    let events = scenario.for_tree.values().chain([scenario]).flat_map(|scenario| &scenario.events);
    let ends = events.flat_map(|event| event.expire.iter().map(move |node| (event.before_tick, node)));
    ends.map(|(tick, node)| format!("The timer of {} ends before tick {tick}.\n", Printable(node))).collect()
}

fn coverage(states: usize, error: Option<&Witness>) -> String {
    let error = error.map(|witness| {
        format!("Some runs end in an error, and were not followed further. {}", shortest(witness))
    });
    format!("The search covered all {}.\n{}", counted(states, "state"), error.unwrap_or_default())
}

fn describe(survey: &Survey) -> (Exit, String) {
    let never = |node: tickwood::outline::NodeRef<'_>| {
        format!("never ticked: {node}, at {}:{}\n", Printable(node.file()), node.line())
    };
    let mut text: String = survey.never_ticked().map(never).collect();
    if text.is_empty() {
        text += "Every node can be ticked.\n";
    }
    text += match (survey.can_succeed, survey.can_finish) {
        (true, _) => "The tree can succeed.\n",
        (false, true) => "The tree can never succeed.\n",
        (false, false) => "The tree can never finish.\n",
    };
    match &survey.stuck {
        Some(witness) => text += &format!("It can get stuck, and then never finish. {}\n", shortest(witness)),
        None if survey.can_finish => text += "It can finish from every state.\n",
        None => {}
    }
    (
        if survey.is_clean() { Exit::Yes } else { Exit::No },
        text + &coverage(survey.states, survey.error.as_ref()),
    )
}

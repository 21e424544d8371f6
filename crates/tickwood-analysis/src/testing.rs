//! Scenario files that name a tree and say what it must do: `tickwood test`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tickwood::outline::NodeId;
use tickwood::{Answer, Instance, Printable, Project, Registry, Value};

use crate::json::Json;
use crate::selection::select;
use crate::trace::Happening;
use crate::{Error, Narrator, Scenario, Simulation};

/// What must be true of a whole run. Nodes go by `#number`, name or type.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// The last tick's answer, in capitals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// How many ticks there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticks: Option<u64>,
    /// Nodes that are ticked.
    pub ran: Vec<String>,
    /// Nodes that are not.
    pub not_ran: Vec<String>,
    /// Nodes that start in this order. Others may start in between.
    pub order: Vec<String>,
    /// Nodes that are halted.
    pub halted: Vec<String>,
    /// Nodes that are not.
    pub not_halted: Vec<String>,
    /// What entries hold at the end.
    pub blackboard: BTreeMap<String, Json>,
}

/// How one file fared.
#[non_exhaustive]
pub struct Outcome {
    /// The file.
    pub path: PathBuf,
    /// Each expectation that was not met, or else the error that cut the run short. None means that it passed.
    pub failures: Vec<String>,
    /// Whether the test could not be run to its end.
    pub is_error: bool,
    /// The end of the run, as `tickwood run` tells it, with terminal colours.
    pub story: String,
}

/// These files, and those in these folders that have an `expect`.
pub fn find_tests(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let is_test = |text: &str| {
        text.contains("\"expect\"")
            || text.lines().any(|line| line.trim_start_matches([' ', '[']).starts_with("expect"))
    };
    Ok(crate::files::find(paths, &["toml", "json"], is_test, "test")?
        .into_iter()
        .map(|(path, _)| path)
        .collect())
}

/// Runs one file. `base` has the models and settings for its tree.
pub fn run_test(path: &Path, base: &Project) -> Outcome {
    let mut story = Vec::new();
    let played = play(path, base, &mut story);
    let story = String::from_utf8_lossy(&story);
    let skipped = story.rmatch_indices('\n').nth(60).map_or(0, |(at, _)| at + 1);
    let (is_error, story) = (played.is_err(), story[skipped..].to_owned());
    Outcome {
        path: path.to_owned(),
        failures: played.unwrap_or_else(|error| vec![error.to_string()]),
        is_error,
        story,
    }
}

fn play(path: &Path, base: &Project, story: &mut Vec<u8>) -> Result<Vec<String>, Error> {
    let scenario = Scenario::open(path)?;
    let (Some(tree), Some(expect)) =
        (&scenario.tree, scenario.expect.as_ref().filter(|expect| **expect != Expect::default()))
    else {
        return Err(Error::Input("a test needs a `tree`, and something in `expect`".into()));
    };
    let (mut project, folder) = (base.clone(), path.parent().unwrap_or(Path::new("")));
    scenario.models.iter().try_for_each(|models| project.add_models(folder.join(models)).map(drop))?;
    project.add_file(folder.join(tree))?;
    scenario.with.iter().try_for_each(|library| project.include(folder.join(library)).map(drop))?;
    let mut simulation = scenario.start(&Registry::new(), &project, scenario.tree_id.as_deref())?;
    let mut narrator = Narrator::default();
    // Writing to memory cannot fail.
    let failures = expect.check(&mut simulation, &mut (), |tick| _ = narrator.tell(tick, story));
    _ = narrator.finish(story);
    failures.map_err(|error| match (&error, simulation.missing_entries_note()) {
        (Error::Tick(_), Some(note)) => Error::Input(format!("{error}\n{note}")),
        _ => error,
    })
}

impl Expect {
    /// Plays a simulation to its end, and gives a message for each expectation that it does not meet. A run that
    /// [the cap](Simulation::TICK_CAP) ends never passes.
    pub fn check<C: 'static>(
        &self,
        simulation: &mut Simulation<C>,
        world: &mut C,
        mut each_tick: impl FnMut(&crate::Tick<'_, C>),
    ) -> Result<Vec<String>, Error> {
        let outline = simulation.instance().tree().outline().clone();
        let order = self.order.iter().map(|key| select(&outline, key)).collect::<Result<Vec<_>, _>>()?;
        let (mut ran, mut halted, mut in_order) = (hashbrown::HashSet::new(), hashbrown::HashSet::new(), 0);
        while !simulation.is_over() {
            let tick = simulation.tick(world)?;
            for event in &tick.trace.events {
                match *event {
                    Happening::Started(node) => {
                        ran.insert(node);
                        in_order +=
                            usize::from(order.get(in_order).is_some_and(|nodes| nodes.contains(&node)));
                    }
                    Happening::Halted(node) => _ = halted.insert(node),
                    _ => {}
                }
            }
            each_tick(&tick);
        }
        let mut failures = self.check_end(simulation.instance())?;
        if simulation.is_capped() {
            // What the rest of the run would do is not known, so nothing can be said of the whole.
            let cap = Simulation::<C>::TICK_CAP;
            failures.insert(
                0,
                format!(
                    "the run was cut off at the cap of {cap} ticks; give `ticks`, or a longer `period_ms`"
                ),
            );
        }
        for (keys, did, wanted, complaint) in [
            (&self.ran, &ran, true, "did not run"),
            (&self.not_ran, &ran, false, "ran"),
            (&self.halted, &halted, true, "was not halted"),
            (&self.not_halted, &halted, false, "was halted"),
        ] {
            for key in keys {
                let has_done = select(&outline, key)?.iter().any(|node: &NodeId| did.contains(node));
                failures.extend((has_done != wanted).then(|| format!("`{key}` {complaint}")));
            }
        }
        if let Some(key) = self.order.get(in_order) {
            let after = in_order.checked_sub(1).map(|before| format!(" after `{}`", self.order[before]));
            failures.push(format!("`{key}` did not start{}", after.unwrap_or_default()));
        }
        Ok(failures)
    }

    fn check_end<C: 'static>(&self, instance: &Instance<C>) -> Result<Vec<String>, Error> {
        let mut failures = Vec::new();
        let status = self.status.as_deref().map(str::parse::<Answer>).transpose();
        let status = status.map_err(|expected| Error::Input(format!("in `expect.status`, {expected}")))?;
        if let Some((wanted, got)) = status.zip(instance.last_answer()).filter(|(wanted, got)| wanted != got)
        {
            failures.push(format!("the status is {got}, not {wanted}"));
        }
        if let Some(wanted) = self.ticks.filter(|wanted| *wanted != instance.ticks()) {
            failures.push(format!("the run has {} ticks, not {wanted}", instance.ticks()));
        }
        let outline = instance.tree().outline();
        for (entry, wanted) in crate::simulation::entries(&self.blackboard, outline)? {
            let got = instance.value(entry);
            if !got.is_some_and(|got| is_same(&wanted, got)) {
                let got = got.map_or("is unset".into(), |got| format!("holds {got:?}"));
                failures.push(format!("the entry `{}` {got}, not {wanted:?}", outline.entry(entry).path()));
            }
        }
        Ok(failures)
    }
}

/// As a script's `==` would have it, and for lists too.
fn is_same(wanted: &Value, got: &Value) -> bool {
    let number = got.as_text().map_or(got.clone(), |text| Value::guess(text));
    match (wanted.as_real(), number.as_real()) {
        _ if let (Value::Int(wanted), Value::Int(got)) = (wanted, &number) => wanted == got,
        (Some(wanted), Some(got)) => wanted == got || (wanted - got).abs() <= f64::from(f32::EPSILON),
        _ => serde_json::to_value(Json(wanted.clone())).ok() == serde_json::to_value(Json(got.clone())).ok(),
    }
}

/// Writes the outcomes as JUnit XML.
pub fn write_junit(outcomes: &[Outcome], out: &mut impl Write) -> io::Result<()> {
    let text = |text: &str| {
        let lines: Vec<_> = text.lines().map(|line| Printable(line).to_string()).collect();
        quick_xml::escape::escape(lines.join("\n")).into_owned()
    };
    let errors = outcomes.iter().filter(|outcome| outcome.is_error).count();
    let failures = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).count() - errors;
    let counts =
        format!(r#"name="tickwood" tests="{}" failures="{failures}" errors="{errors}""#, outcomes.len());
    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>"
    )?;
    for Outcome { path, failures, is_error, .. } in outcomes {
        write!(out, r#"    <testcase classname="tickwood" name="{}">"#, text(&path.to_string_lossy()))?;
        if let Some(first) = failures.first() {
            let (tag, message) =
                (if *is_error { "error" } else { "failure" }, text(first.lines().next().unwrap_or_default()));
            write!(out, r#"<{tag} message="{message}">{}</{tag}>"#, text(&failures.join("\n")))?;
        }
        writeln!(out, "</testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

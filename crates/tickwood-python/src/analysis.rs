//! `check`, `verify` and scenarios. Results cross as JSON, and `_analysis.py` gives them their classes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use serde_json::{Value as Json, json};
use tickwood_analysis::check::check_tree;
use tickwood_analysis::explore::{Explorer, Property, Verdict, Witness};
use tickwood_analysis::{Error, Scenario};

use crate::errors::analysis_error;
use crate::project::Project;
use crate::tree::Definitions;
use crate::values::{queues, seconds};

#[pyfunction]
pub(crate) fn check(project: &Project) -> PyResult<Vec<(String, String)>> {
    let line = |finding: &tickwood_analysis::check::Finding| {
        let mut json = Vec::new();
        finding.write_json(&mut json)?;
        Ok((String::from_utf8(json)?, finding.render(false)))
    };
    check_tree(&*project.outline()?).iter().map(line).collect()
}

/// `scenario` is a file, and else `json` is one. Gives each tick's line.
#[pyfunction]
pub(crate) fn simulate(
    py: Python<'_>,
    project: &Project,
    definitions: Definitions<'_>,
    world: Option<Py<PyAny>>,
    scenario: Option<PathBuf>,
    json: &str,
) -> PyResult<Vec<String>> {
    let failed = |error| analysis_error(py, error);
    let scenario = scenario.map_or_else(|| Scenario::from_json(json), Scenario::open).map_err(failed)?;
    let mut simulation = scenario
        .start(&definitions.registry()?, &project.project, project.tree.as_deref())
        .map_err(failed)?;
    let mut world = definitions.world(world, queues(simulation.instance().tree().outline()).into())?;
    let mut play = || {
        let mut lines = Vec::new();
        while !simulation.is_over() {
            py.check_signals()?;
            let mut line = Vec::new();
            simulation.tick(&mut world).map_err(failed)?.write_json(&mut line)?;
            lines.push(String::from_utf8(line)?);
        }
        Ok(lines)
    };
    let lines: PyResult<_> = play();
    let halted = simulation.shut_down(&mut world).map_err(failed);
    lines.and_then(|lines| halted.map(|()| lines))
}

/// `_analysis.Search`.
#[derive(FromPyObject)]
pub(crate) struct Search {
    exclusive: Vec<(String, String)>,
    guards: Vec<(String, String, bool)>,
    /// A scenario, of which the entries and the stand-ins count.
    setting: String,
    host_writes: Vec<String>,
    max_states: usize,
    max_seconds: f64,
}

/// Compares two trees, proves properties of one, or surveys one. Other threads run meanwhile, and Ctrl-C ends it.
#[pyfunction]
pub(crate) fn explore(
    py: Python<'_>,
    project: &Project,
    other: Option<&Project>,
    search: Search,
) -> PyResult<String> {
    let (mut explorer, interrupt) = (Explorer::default(), Arc::new(Mutex::new(None)));
    let setting = Scenario::from_json(&search.setting).map_err(|error| analysis_error(py, error))?;
    (explorer.blackboard, explorer.stand_ins, explorer.host_writes) =
        (setting.blackboard, setting.stand_ins, search.host_writes);
    (explorer.max_states, explorer.max_time) =
        (search.max_states, seconds("max_seconds", search.max_seconds)?);
    let for_progress = interrupt.clone();
    explorer.progress = Box::new(move |_| {
        let mut interrupt = for_progress.lock().unwrap_or_else(PoisonError::into_inner);
        *interrupt = Python::attach(|py| py.check_signals()).err();
        interrupt.is_none()
    });
    let guard = |(action, condition, answer): (String, String, bool)| Property::Guard {
        action,
        condition,
        answer: answer.into(),
    };
    let exclusive = search.exclusive.into_iter().map(|(a, b)| Property::Exclusive(a, b));
    let properties: Vec<_> = exclusive.chain(search.guards.into_iter().map(guard)).collect();
    let found = py.detach(|| run(&explorer, project, other, &properties));
    match interrupt.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(interrupt) => Err(interrupt),
        None => found.map(|found| found.to_string()).map_err(|error| analysis_error(py, error)),
    }
}

fn run(
    explorer: &Explorer,
    project: &Project,
    other: Option<&Project>,
    properties: &[Property],
) -> Result<Json, Error> {
    let subject = (&project.project, project.tree.as_deref());
    if let Some(other) = other {
        return Ok(verdict(explorer.compare(subject, (&other.project, other.tree.as_deref()))?, |()| {
            "the trees are alike".into()
        }));
    } else if !properties.is_empty() {
        return Ok(verdict(explorer.verify(subject, properties)?, |property| property.to_string()));
    }
    let survey = explorer.survey(subject)?;
    Ok(json!({
        "states": survey.states,
        "never_ticked": survey.never_ticked().map(|node| node.path()).collect::<Vec<_>>(),
        "can_succeed": survey.can_succeed,
        "can_finish": survey.can_finish,
        "stuck": survey.stuck.as_ref().map(witness),
        "error": survey.error.as_ref().map(witness),
    }))
}

fn verdict<T>(verdict: Verdict<T>, name: fn(T) -> String) -> Json {
    match verdict {
        Verdict::Holds { error, .. } => {
            json!({"violated": null, "counterexample": null, "error": error.as_ref().map(witness)})
        }
        Verdict::Violated(what, run) => {
            json!({"violated": name(what), "counterexample": witness(&run), "error": null})
        }
    }
}

fn witness(witness: &Witness) -> Json {
    let story = anstream::adapter::strip_str(&witness.to_string()).to_string();
    json!({"ticks": witness.ticks(), "scenario": witness.scenario(), "story": story})
}

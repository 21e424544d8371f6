//! Reads the conformance cases.

use serde::Deserialize;
use serde_json::{Map, Value};
use tickwood::{Project, Registry, Snapshot};
use tickwood_analysis::{Error, Scenario, Simulation, Tick};

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) xml: String,
    scenario: Value,
    /// `None` if the case must end in an error.
    pub(crate) expect: Option<Vec<Map<String, Value>>>,
}

pub(crate) fn all() -> Vec<Case> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/conformance")).unwrap();
    let text: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let cases: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(cases.len() > 700);
    cases
}

impl Case {
    pub(crate) fn start(&self) -> Result<Simulation<()>, Error> {
        let scenario = Scenario::from_json(&self.scenario.to_string())?;
        scenario.start(&Registry::new(), Project::new().add_xml("case.xml", &self.xml)?, None)
    }

    pub(crate) fn resume(&self, snapshot: &Snapshot) -> Result<Simulation<()>, Error> {
        let scenario = Scenario::from_json(&self.scenario.to_string())?;
        scenario.resume(&Registry::new(), &crate::project(&self.xml), None, snapshot)
    }
}

/// What `run --format json` prints, with the calls in short.
pub(crate) fn line<C: 'static>(tick: &Tick<'_, C>) -> Value {
    let mut bytes = Vec::new();
    tick.write_json(&mut bytes).unwrap();
    let mut line: Value = serde_json::from_slice(&bytes).unwrap();
    line["calls"] = tick.calls().into();
    line
}

pub(crate) fn rest_of(mut simulation: Simulation<()>) -> Result<Vec<Value>, Error> {
    let mut lines = Vec::new();
    while !simulation.is_over() {
        lines.push(line(&simulation.tick(&mut ())?));
    }
    Ok(lines)
}

//! Reads a scenario in either format, and plays it.
#![no_main]

use tickwood::{Project, Registry};
use tickwood_analysis::Scenario;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(scenario) = Scenario::from_json(text).or_else(|_| Scenario::from_toml(text)) else { return };
    _ = (scenario.to_json(), scenario.to_toml());
    let mut project = Project::new();
    project.add_xml("delivery.xml", tickwood_fuzz::DELIVERY).expect("the example loads");
    scenario.start(&Registry::new(), &project, None).into_iter().for_each(tickwood_fuzz::play);
});

//! One binary for all tests of the libraries, since each binary takes seconds to link.

mod brute_force;
mod cases;
mod check;
mod conformance;
mod crashes;
mod custom_nodes;
mod describing;
mod descriptions;
mod errors;
mod explore;
mod finally;
mod interruptions;
mod invariants;
mod load_errors;
mod nodes;
mod pharmacy;
mod ports;
mod preemption;
mod random_trees;
mod random_world;
mod recordings;
mod runner;
mod scenarios;
mod scripts;
mod servers;
mod signals;
mod sleeping;
mod snapshots;
mod twin_lints;
mod twin_proofs;
mod values;

use std::time::Duration;

use tickwood::Project;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn project(xml: &str) -> Project {
    let mut project = Project::new();
    project.add_xml("test.xml", xml).unwrap();
    project
}

/// The same cases on every run, so that a failure can be repeated.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(20),
        failure_persistence: None,
        max_global_rejects: 100_000,
        ..Default::default()
    }
}

#[rustversion::attr(not(stable(1.95)), ignore = "the wording of errors differs between compilers")]
#[test]
fn misuse_of_the_derives_gives_readable_errors() {
    trybuild::TestCases::new().compile_fail("misuse/*.rs");
}

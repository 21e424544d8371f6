//! Scripted leaves beyond plain letters, and wrong scenarios.

use tickwood::Registry;
use tickwood_analysis::{Error, Scenario};

use crate::{cases, project};

fn play(xml: &str, toml: &str) -> Result<Vec<serde_json::Value>, Error> {
    cases::rest_of(Scenario::from_toml(toml)?.start(&Registry::new(), &project(xml), None)?)
}

fn answers(script: &str) -> String {
    let lines = play("<A/>", &format!("ticks = 8\n[leaves]\nA = '{script}'")).unwrap();
    lines.iter().map(|line| &line["status"].as_str().unwrap()[..1]).collect()
}

#[test]
fn a_leaf_can_answer_by_call_by_tick_by_time_or_after_a_duration() {
    assert_eq!(answers("RFS"), "RFSSSSSS");
    assert_eq!(answers("F, S from tick 3"), "FFSSSSSS");
    assert_eq!(answers("S, RF from 50ms"), "SSSSSRFF");
    assert_eq!(answers("FS after 20ms"), "RRFRRSRR");
}

#[test]
fn a_leaf_writes_its_outputs_when_it_finishes() {
    let lines = play(r#"<A to="{x}"/>"#, "[leaves]\nA = { answers = 'RS', outputs = { to = 4 } }").unwrap();
    assert_eq!(
        lines.iter().map(|line| line["blackboard"].to_string()).collect::<Vec<_>>(),
        ["{}", r#"{"x":4}"#]
    );
}

#[test]
fn a_wrong_scenario_is_refused_with_its_cause() {
    let xml = r#"<Sequence><Condition ID="Clear"/><Drive/></Sequence>"#;
    for (toml, message) in [
        ("tick = 3", "unknown field `tick`"),
        ("ticks = 0", "nonzero"),
        ("period_ms = -1", "period_ms"),
        ("leaves.Driv = 'S'", "did you mean `Drive`?"),
        ("leaves.Drive = 'SX'", "'X' is not an answer"),
        ("leaves.Clear = 'R'", "cannot be RUNNING"),
        ("leaves.Sequence = 'S'", "has logic of its own"),
        ("leaves.Drive.outputs.to = 1", "no port `to`"),
        ("events = [{ before_tick = 1, expire = ['#9'] }]", "`#9`"),
    ] {
        let error = play(xml, toml).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_unknown_parent_needs_a_stand_in() {
    let xml = "<GoalUpdater><A/></GoalUpdater>";
    assert!(play(xml, "").unwrap_err().to_string().contains("--stand-in GoalUpdater=Sequence"));
    assert_eq!(play(xml, "stand_ins.GoalUpdater = 'Inverter'").unwrap()[0]["status"], "FAILURE");
}

//! A value is never taken for something that it is not.

use std::collections::VecDeque;

use tickwood::{Answer, Input, Instance, Ports, Registry, Value};
use tickwood_monitor::{Played, Recorder, Recording, Replay};

use crate::ms;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Dock,
    Mow,
}

fn start(xml: &str) -> Instance<()> {
    let mut nodes = Registry::new();
    nodes.enumeration([("DOCK", Mode::Dock), ("MOW", Mode::Mow)]);
    nodes
        .condition_with("Mows", |_, mode: &Input<Mode>, call| Ok(mode.get(call)? == Mode::Mow))
        .ports(["mode"]);
    nodes.parse(xml).unwrap().instance()
}

fn tick(instance: &mut Instance<()>) -> Result<Answer, String> {
    instance.tick(&mut (), ms(0)).map_err(|error| error.to_string())
}

fn replayed(path: impl AsRef<std::path::Path>) -> Vec<Answer> {
    let mut replay = Replay::new(Recording::open(path).unwrap(), &Registry::new()).unwrap();
    let mut answers = Vec::new();
    while let Some(Played::Tick(tick)) = replay.tick(&mut ()).unwrap() {
        answers.push(tick.answer());
    }
    answers
}

const SWITCH: &str = r#"<Switch2 variable="{mode}" case_1="DOCK" case_2="MOW"><AlwaysFailure/><AlwaysSuccess/><Sleep msec="9"/></Switch2>"#;

#[test]
fn a_member_goes_by_its_name_and_replays_without_its_type() {
    for xml in [
        SWITCH,
        r#"<Mows mode="{mode}"/>"#,
        r#"<ScriptCondition code="mode == MOW &amp;&amp; mode != DOCK"/>"#,
        r#"<ScriptCondition code="mode == 'MOW' &amp;&amp; 'to ' .. mode == 'to MOW'"/>"#,
        r#"<Script code="old := mode; mode := 'DOCK'; mode := old" _failureIf="mode == DOCK"/>"#,
    ] {
        let (folder, mut instance) = (tempfile::tempdir().unwrap(), start(xml));
        let path = folder.path().join("run.mcap");
        let mut recorder = Recorder::create(&path, &instance).unwrap().lossless();
        let answers = [Mode::Mow, Mode::Dock].map(|mode| {
            instance.set("mode", mode).unwrap();
            instance.tick_observed(&mut (), ms(0), &mut recorder).unwrap()
        });
        recorder.finish().unwrap();
        assert_eq!(answers, [Answer::Success, Answer::Failure], "{xml}");
        assert_eq!(replayed(path), answers, "{xml}");
    }
    assert_eq!(tick(&mut start(r#"<Mows mode="MOW"/>"#)), Ok(Answer::Success));
    let error = tick(&mut start(r#"<ScriptCondition code="MOW == 1"/>"#)).unwrap_err();
    assert!(error.contains("cannot compare a `Mode` with the number `1`"), "{error}");
}

#[test]
fn a_switch_refuses_what_it_cannot_compare() {
    let by_case = SWITCH.replace("{mode}", "1").replace("DOCK", "{mode}");
    for mut instance in [start(SWITCH), start(&by_case)] {
        assert_eq!(tick(&mut instance), Ok(Answer::Running));
        instance.set("mode", vec![1, 2]).unwrap();
        let error = tick(&mut instance).unwrap_err();
        assert!(error.contains("the entry `mode` holds [1, 2], but a `Switch` compares only"), "{error}");
    }
}

#[test]
fn popping_a_queue_is_a_write() {
    let mut instance = start(
        r#"<Sequence><WasEntryUpdated entry="jobs"/><LoopInt queue="{jobs}"><AlwaysSuccess/></LoopInt></Sequence>"#,
    );
    instance.set("jobs", VecDeque::from([1_i64])).unwrap();
    let answers = [(); 4].map(|()| tick(&mut instance).unwrap());
    assert_eq!(answers, [Answer::Running, Answer::Success, Answer::Success, Answer::Failure]);
}

#[test]
fn a_whole_entry_stays_whole_however_it_was_set() {
    for first in [Value::Int(3), Value::Real(3.0)] {
        let mut instance =
            start(r#"<Sequence><Script code="n += 0.5"/><Sleep msec="{n}" _skipIf="true"/></Sequence>"#);
        instance.set("n", first).unwrap();
        assert!(tick(&mut instance).unwrap_err().contains("a port needs the entry `n` to be whole"));
    }
}

#[test]
fn a_literal_is_joined_as_it_was_written() {
    for (literal, code, joined) in [
        ("007", "'dock_' .. id", "dock_007"),
        ("1.50", "id .. 'm' .. id", "1.50m1.50"),
        ("0x1F", "(true ? id : 0) .. 1", "0x1F1"),
        ("True", "id .. ''", "True"),
        ("007", "id + 1 .. ''", "8"),
    ] {
        let mut instance = start(&format!(
            r#"<root BTCPP_format="4" main_tree_to_execute="M">
                <BehaviorTree ID="M"><SubTree ID="S" id="{literal}"/></BehaviorTree>
                <BehaviorTree ID="S"><Script code="@name := {code}"/></BehaviorTree>
            </root>"#
        ));
        tick(&mut instance).unwrap();
        assert_eq!(instance.get::<String>("name").unwrap(), joined);
    }
}

#[test]
fn an_empty_port_of_any_value_takes_its_default() {
    #[derive(Ports)]
    struct Show {
        #[port(default = "usual")]
        with_default: Input<Value>,
        optional: Option<Input<Value>>,
        required: Input<Value>,
    }
    let mut nodes = Registry::new();
    nodes.condition_with("Show", |_, ports: &Show, call| {
        let texts = [&ports.with_default, &ports.required].map(|port| port.get(call).unwrap().to_string());
        Ok(texts == ["usual", ""] && ports.optional.is_none())
    });
    let tree = nodes.parse(r#"<Show with_default="" optional="" required=""/>"#).unwrap();
    assert_eq!(tick(&mut tree.instance()), Ok(Answer::Success));
}

#[test]
fn an_empty_value_of_a_subtree_call_takes_the_default_too() {
    let mut instance = start(
        r#"<root BTCPP_format="4" main_tree_to_execute="M">
            <BehaviorTree ID="M"><SubTree ID="S" skips=""/></BehaviorTree>
            <BehaviorTree ID="S"><RunOnce then_skip="{skips}"><AlwaysSuccess/></RunOnce></BehaviorTree>
        </root>"#,
    );
    assert_eq!([tick(&mut instance), tick(&mut instance)], [Ok(Answer::Success), Ok(Answer::Skipped)]);
}

/// Its `Switch` had a list, its whole entry became 3.5, and its `007` was joined as 7.
#[test]
fn a_recording_of_release_0_1_0_keeps_its_looser_values() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/values-0.1.0.mcap");
    assert_eq!(replayed(path), [Answer::Running, Answer::Success]);
}

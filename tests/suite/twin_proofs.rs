//! Searches and exports treat a user's nodes as they do the built-in ones with the same logic.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;
use tickwood::control::{Control, Node, Step};
use tickwood::description::{Behavior, Flow, Keep, Role, Walk};
use tickwood::{Answer, Input, Outcome, Ports, Registry, Status};
use tickwood_analysis::Error;
use tickwood_analysis::explore::{Explorer, Property, Verdict};
use tickwood_analysis::inspect::Inspection;
use tickwood_monitor::{Recorder, Recording};

use crate::{ms, project};

/// A `Sequence`.
struct Steps;

impl<C> Control<C> for Steps {
    type Memory = usize;

    fn behavior() -> Behavior {
        Behavior::new(Flow::Sequence).with_walk(Walk::Resume(Keep::WhileRunning))
    }

    fn enter(&self, step: &mut usize, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(*step))
    }

    fn answered(
        &self,
        step: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        if answer != Answer::Success || child + 1 == node.child_count() {
            return Ok(Step::answer(answer));
        }
        *step = child + 1;
        Ok(Step::tick(*step))
    }

    fn watches(&self) -> bool {
        false
    }
}

/// A `Timeout`.
#[derive(Ports)]
struct Watchdog {
    limit: Input<u64>,
}

impl<C> Control<C> for Watchdog {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = 1..=1;
    const TIMED: bool = true;

    fn behavior() -> Behavior {
        Behavior::new(Flow::Gate(Answer::Failure)).with_role("limit", Role::TimeLimit)
    }

    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        if node.status_before() != Status::Running
            && let limit @ 1.. = self.limit.get(node)?
        {
            node.start_timer(Duration::from_millis(limit));
        }
        Ok(if node.timer_expired() { Step::answer(Answer::Failure) } else { Step::tick(0) })
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }
}

fn register<C: 'static>(nodes: &mut Registry<C>) {
    nodes.control("Steps", |()| Ok(Steps)).memory(["step"]);
    nodes.control("Watchdog", Watchdog::setup);
}

fn explorer() -> Explorer {
    let mut explorer = Explorer::default();
    register(&mut explorer.nodes);
    explorer
}

fn with_twins(xml: &str) -> String {
    let xml = xml.replace("<Sequence", "<Steps").replace("</Sequence", "</Steps");
    xml.replace("Timeout msec", "Watchdog limit").replace("Timeout", "Watchdog")
}

const STALE: &str =
    r#"<Sequence> <Condition ID="Ok"/> <Timeout msec="{patience}"> <Drive/> </Timeout> <Dock/> </Sequence>"#;
const WATCHED: &str = r#"<ReactiveSequence> <Condition ID="Ok"/>
    <Sequence> <Timeout msec="{patience}"> <Drive/> </Timeout> <Dock/> </Sequence>
</ReactiveSequence>"#;

#[test]
fn twins_get_the_same_verdicts() {
    // The count of states if it holds, and else the count of ticks that it takes to break it.
    let verdict = |xml: &str| match explorer()
        .verify((&project(xml), None), &[Property::guard("Drive:Ok").unwrap()])
        .unwrap()
    {
        Verdict::Holds { states, .. } => Ok(states),
        Verdict::Violated(_, witness) => Err(witness.ticks()),
    };
    assert_eq!((verdict(STALE), verdict(&with_twins(STALE))), (Err(2), Err(2)));
    assert_eq!(verdict(&with_twins(WATCHED)), Ok(verdict(WATCHED).unwrap()));
}

#[test]
fn compare_runs_the_real_logic_of_a_users_node() {
    let are_same = |first: &str, second: &str| {
        let verdict = explorer().compare((&project(first), None), (&project(second), None)).unwrap();
        matches!(verdict, Verdict::Holds { .. })
    };
    let fixed = STALE.replace("{patience}", "20");
    assert!(are_same(&fixed, &with_twins(&fixed)));
    // `Steps` does not look at its condition again.
    assert!(!are_same(&fixed.replace("Sequence", "ReactiveSequence"), &with_twins(&fixed)));
}

#[test]
fn a_port_without_a_role_is_not_guessed_at() {
    let mut explorer = explorer();
    explorer.nodes.control("Watchdog", Watchdog::setup).behavior(Behavior::default());
    // A model of the node changes nothing, since its real logic runs.
    let xml = format!(
        r#"<root BTCPP_format="4"><BehaviorTree>{}</BehaviorTree><TreeNodesModel>
            <Decorator ID="Watchdog"><input_port name="limit"/></Decorator>
        </TreeNodesModel></root>"#,
        with_twins(STALE)
    );
    let Err(Error::Inconclusive(reason)) = explorer.survey((&project(&xml), None)) else { panic!() };
    assert!(reason.contains("`patience`"), "{reason}");
}

#[test]
fn a_search_refuses_a_users_leaf() {
    let mut explorer = explorer();
    explorer.nodes.action("Drive", |_| Answer::Running);
    let Err(Error::Input(reason)) = explorer.survey((&project(STALE), None)) else { panic!() };
    assert!(reason.starts_with("the leaf `Drive` cannot run in a search"), "{reason}");
}

const TIMED: &str =
    r#"<Sequence> <Sleep msec="10"/> <Timeout msec="20"> <Sleep msec="50"/> </Timeout> </Sequence>"#;

fn instance(xml: &str) -> tickwood::Instance<()> {
    let mut nodes = Registry::new();
    register(&mut nodes);
    nodes.parse(xml).unwrap().instance()
}

#[test]
fn twins_get_the_same_tracks_in_an_export() {
    let spans = |xml: &str| {
        let (folder, mut instance, mut trace) = (tempfile::tempdir().unwrap(), instance(xml), Vec::new());
        let path = folder.path().join("run.mcap");
        let mut recorder = Recorder::create(&path, &instance).unwrap();
        for tick in 0..4 {
            instance.tick_observed(&mut (), ms(10 * tick), &mut recorder).unwrap();
        }
        drop(recorder);
        Recording::open(&path).unwrap().write_chrome_trace(&mut trace).unwrap();
        let trace: Value = serde_json::from_slice(&trace).unwrap();
        let spans = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
        spans.map(|span| ["tid", "ts", "dur"].map(|key| span[key].clone())).collect::<Vec<_>>()
    };
    assert_eq!(spans(TIMED).len(), 4);
    assert_eq!(spans(&with_twins(TIMED)), spans(TIMED));
}

#[test]
fn inspect_names_the_memory_of_a_users_node() {
    let mut instance = instance(&with_twins(TIMED));
    instance.tick(&mut (), ms(0)).unwrap();
    instance.tick(&mut (), ms(10)).unwrap();
    let snapshot = instance.snapshot().unwrap().with_source(instance.tree().outline());
    let (inspection, mut text, mut json) = (Inspection::new(snapshot).unwrap(), Vec::new(), Vec::new());
    inspection.write_text(&mut text).unwrap();
    inspection.write_json(&mut json).unwrap();
    assert_eq!(String::from_utf8(text).unwrap().lines().nth(1), Some("  Steps: RUNNING [step 1]"));
    let json: Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(json["nodes"][0]["memory"], serde_json::json!({"step": 1}));
}

//! `verify` and `compare` on entries, timers, loops and large trees.

use tickwood::Value;
use tickwood_analysis::Error;
use tickwood_analysis::explore::{Explorer, Property, Survey, Verdict};
use tickwood_analysis::json::Json;

use crate::project;

fn survey(xml: &str) -> Result<Survey, Error> {
    Explorer::default().survey((&project(xml), None))
}

fn dead(xml: &str) -> Vec<String> {
    survey(xml).unwrap().never_ticked().map(|node| node.name().to_owned()).collect()
}

fn ticks<T>(verdict: Result<Verdict<T>, Error>) -> Option<u64> {
    let Verdict::Violated(_, witness) = verdict.unwrap() else { return None };
    Some(witness.ticks())
}

fn guard(xml: &str, property: &str) -> Option<u64> {
    ticks(Explorer::default().verify((&project(xml), None), &[Property::guard(property).unwrap()]))
}

fn compare(first: &str, second: &str) -> Option<u64> {
    ticks(Explorer::default().compare((&project(first), None), (&project(second), None)))
}

fn checklist(step: impl Fn(usize) -> String) -> String {
    format!("<Sequence>{}</Sequence>", (0..200).map(step).collect::<String>())
}

#[test]
fn only_a_reactive_node_keeps_a_guard() {
    for leaves in [r#"<Condition ID="BatteryOk"/><Drive/>"#, "<BatteryOk/><Drive/>"] {
        assert_eq!(guard(&format!("<Sequence>{leaves}</Sequence>"), "Drive:BatteryOk"), Some(2));
        assert_eq!(guard(&format!("<ReactiveSequence>{leaves}</ReactiveSequence>"), "Drive:BatteryOk"), None);
        assert_eq!(
            guard(&format!("<ReactiveFallback>{leaves}</ReactiveFallback>"), "Drive:BatteryOk"),
            Some(1)
        );
        assert_eq!(
            guard(&format!("<ReactiveFallback>{leaves}</ReactiveFallback>"), "Drive:BatteryOk=FAILURE"),
            None
        );
    }
}

#[test]
fn a_tick_that_spends_its_pass_budget_is_explored() {
    let xml = |cycles| format!(r#"<Repeat name="loop" num_cycles="{cycles}"><Condition ID="Ok"/></Repeat>"#);
    assert_eq!(guard(&xml(999), "loop:Ok=FAILURE"), None);
    assert_eq!(guard(&xml(-1), "loop:Ok=FAILURE"), Some(1));
}

#[test]
fn an_entry_takes_a_value_from_each_class() {
    let branch =
        |name, test| format!(r#"<Sequence><ScriptCondition code="{test}"/><Action ID="{name}"/></Sequence>"#);
    let branches = [
        ("A", "x <= 3"),
        ("B", "x > 3 && x < 4"),
        ("C", "x > 9 && x < 5"),
        ("D", "mode != 'a' && mode != 'b'"),
    ];
    assert_eq!(
        dead(&format!("<Fallback>{}</Fallback>", branches.map(|(name, test)| branch(name, test)).concat())),
        ["C"]
    );
    assert_eq!(
        dead(r#"<Switch3 variable="{m}" case_1="a" case_2="2" case_3="a"><A/><B/><C/><D/></Switch3>"#),
        ["C"]
    );
    assert_eq!(
        dead(r#"<Sequence><Script code="y := x"/><A _skipIf="y != 7" _post="n += 1"/></Sequence>"#),
        [""; 0]
    );
}

#[test]
fn a_leaf_can_write_in_the_middle_of_a_tick() {
    let xml = |look| {
        format!(r#"<Sequence><Script code="x := 0"/>{look}<ScriptCondition code="x == 1"/><Go/></Sequence>"#)
    };
    assert_eq!(dead(&xml(r#"<Condition ID="Look"/>"#)), ["Go"]);
    assert_eq!(guard(&xml(r#"<Condition ID="Look" out="{x}"/>"#), "Go:Look=FAILURE"), Some(1));
}

#[test]
fn a_value_holds_for_a_whole_tick_even_over_several_passes() {
    let xml = r#"<Sequence><Repeat num_cycles="2"><Sequence>
        <Script code="before := now; now := x ? 1 : 2"/><Condition ID="A"/>
    </Sequence></Repeat><ScriptCondition code="before == 1 && now == 2"/><Go/></Sequence>"#;
    assert_eq!(dead(xml), ["Go"]);
}

#[test]
fn an_entry_that_classes_cannot_stand_for_is_named() {
    for (xml, key) in [
        (r#"<ScriptCondition code="speed > limit"/>"#, "`limit`"),
        (r#"<Sequence><Script code="y := x * 2"/><ScriptCondition code="y > 1"/></Sequence>"#, "`x`"),
        (r#"<Repeat num_cycles="{n}"><A/></Repeat>"#, "`n`"),
        (r#"<A _skipIf="tries > 2" _post="tries += 1"/>"#, "`tries`"),
    ] {
        let Err(Error::Inconclusive(message)) = survey(xml) else { panic!("{xml} has a result") };
        assert!(message.contains(key), "{message}");
    }
    let mut explorer = Explorer::default();
    explorer.blackboard.insert("limit".into(), Json(Value::Int(3)));
    assert!(
        explorer.survey((&project(r#"<ScriptCondition code="speed > limit"/>"#), None)).unwrap().is_clean()
    );
}

#[test]
fn a_search_that_is_cut_short_proves_nothing() {
    let mut explorer = Explorer::default();
    explorer.max_states = 100;
    let xml = r#"<Repeat num_cycles="500"><A/></Repeat>"#;
    let verdict = explorer.verify((&project(xml), None), &[Property::exclusive("A,A").unwrap()]);
    assert!(matches!(verdict, Err(Error::Inconclusive(_))));
    assert!(matches!(survey("<Unknown><A/></Unknown>"), Err(Error::Load(_))));
}

#[test]
fn a_survey_finds_dead_ends_and_errors() {
    let stuck = survey(
        "<Fallback><A/><KeepRunningUntilFailure><AlwaysSuccess/></KeepRunningUntilFailure></Fallback>",
    )
    .unwrap();
    assert_eq!((stuck.can_succeed, stuck.stuck.unwrap().ticks()), (true, 1));
    assert!(!survey("<ForceFailure><A/></ForceFailure>").unwrap().can_succeed);
    let error =
        survey(r#"<Sequence><A/><Parallel success_count="2"><B/></Parallel></Sequence>"#).unwrap().error;
    assert!(error.unwrap().to_string().contains("only 1 children"));
}

#[test]
fn the_states_of_a_checklist_grow_with_its_length() {
    let steps: [&dyn Fn(usize) -> String; 2] =
        [&|step| format!(r#"<Fallback><Condition ID="C{step}"/><A{step}/></Fallback>"#), &|step| {
            format!(r#"<A{step} _skipIf="done{step}"/>"#)
        }];
    for xml in steps.map(checklist) {
        assert!(survey(&xml).unwrap().states < 1000);
        let verdict = Explorer::default().compare((&project(&xml), None), (&project(&xml), None)).unwrap();
        assert!(matches!(verdict, Verdict::Holds { states: ..10_000, .. }), "{verdict:?}");
    }
}

#[test]
fn compare_looks_at_ports_timers_and_answers() {
    assert_eq!(compare(r#"<Go to="a"/>"#, r#"<Go to="b"/>"#), Some(1));
    assert_eq!(compare(r#"<Go to="{a}"/>"#, r#"<Go to="{b}"/>"#), Some(1));
    let scripted = |value| format!(r#"<Sequence><Script code="a := {value}"/><Go to="{{a}}"/></Sequence>"#);
    assert_eq!(compare(&scripted(1), &scripted(2)), Some(1));
    let timeout = |msec| format!(r#"<Timeout msec="{msec}"><Go/></Timeout>"#);
    assert_eq!(compare(&timeout(100), &timeout(200)), Some(2));
    assert_eq!(compare(&timeout(100), &format!("<Sequence>{}</Sequence>", timeout(100))), None);
    assert_eq!(
        compare(r#"<Go _failureIf="x > 1"/>"#, r#"<Precondition if="x <= 1"><Go/></Precondition>"#),
        None
    );
    assert_eq!(
        compare(r#"<Go _failureIf="x > 1"/>"#, r#"<Precondition if="x < 1"><Go/></Precondition>"#),
        Some(1)
    );
    assert_eq!(compare("<Sequence><A/><B/></Sequence>", "<Sequence><A/><C/></Sequence>"), Some(1));
}

#[test]
fn moving_nodes_into_a_subtree_changes_nothing() {
    let moved = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
        <BehaviorTree ID="Main"><Sequence><SubTree ID="GoTo" place="dock"/><Charge/></Sequence></BehaviorTree>
        <BehaviorTree ID="GoTo"><Go to="{place}"/></BehaviorTree>
    </root>"#;
    assert_eq!(compare(r#"<Sequence><Go to="dock"/><Charge/></Sequence>"#, moved), None);
}

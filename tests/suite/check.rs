//! The lints.

use tickwood::{Registry, Severity};
use tickwood_analysis::check::{RULES, check_tree};

fn findings(xml: &str) -> Vec<(&'static str, Severity)> {
    let outline = Registry::<()>::new().outline(&crate::project(xml), None).unwrap();
    check_tree(&outline).iter().map(|found| (found.rule, found.severity)).collect()
}

#[test]
fn each_rule_flags_its_bad_example_and_not_its_good_one() {
    for rule in RULES {
        let (bad, good) = rule.explanation.split_once("Flagged:").unwrap().1.split_once("Better:").unwrap();
        let is_flagged = |xml| findings(xml).iter().any(|(name, _)| *name == rule.name);
        assert!(is_flagged(bad) && !is_flagged(good), "{}", rule.name);
        assert!(include_str!("../../docs/check.md").contains(&format!("`{}`", rule.name)));
    }
}

#[test]
fn sound_trees_get_no_finding() {
    for xml in [
        include_str!("../../examples/reset.xml"),
        include_str!("../../examples/detour_reactive.xml"),
        r#"<Sequence _allow="stale-guard"><Condition ID="Ok"/><Action ID="Go"/></Sequence>"#,
        r#"<ReactiveFallback><AlwaysSuccess _skipIf="a"/><Action ID="Go"/></ReactiveFallback>"#,
        r#"<Sequence><Script code="pose_1 := 1; goal := 1"/><ScriptCondition code="pose_2 > goals"/></Sequence>"#,
    ] {
        assert_eq!(findings(xml), [], "{xml}");
    }
}

#[test]
fn what_may_be_meant_or_rests_on_a_guess_is_a_hint() {
    for xml in [
        r#"<Sequence><Condition ID="Ok"/><Action ID="Go"/></Sequence>"#,
        "<Fallback><Sequence><IsLow/><Dock/></Sequence><Patrol/></Fallback>",
        r#"<ReactiveSequence><Fallback><Condition ID="Charged"/><Action ID="Charge"/></Fallback><Action ID="Go"/></ReactiveSequence>"#,
        "<ReactiveSequence><Dispense/><Wait/></ReactiveSequence>",
        r#"<Repeat num_cycles="-1"><IsOpen/></Repeat>"#,
    ] {
        let found = findings(xml);
        assert!(!found.is_empty() && found.iter().all(|(_, severity)| *severity == Severity::Hint), "{xml}");
    }
}

#[test]
fn a_missing_remap_is_found_once_however_often_the_subtree_is_called() {
    let xml = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
        <BehaviorTree ID="Main"><Sequence><Script code="goal := 1"/><Inner/><Inner/></Sequence></BehaviorTree>
        <BehaviorTree ID="Inner"><ScriptCondition code="goal > 0"/></BehaviorTree>
    </root>"#;
    assert_eq!(findings(xml), [("misspelt-entry", Severity::Warning)]);
}

#[test]
fn a_slip_among_entries_that_only_the_host_writes_is_a_hint() {
    let xml = r#"<ScriptCondition code="bat_temp > 0 && bat_temp != 9 && bat_tmp < 50"/>"#;
    assert_eq!(findings(xml), [("misspelt-entry", Severity::Hint)]);
}

//! The lints.

use std::time::Duration;

use tickwood::{Answer, Registry, Severity};
use tickwood_analysis::check::{RULES, check_tree};

fn findings(xml: &str) -> Vec<(&'static str, Severity)> {
    let outline = Registry::<()>::new().outline(&crate::project(xml), None).unwrap();
    check_tree(&outline).iter().map(|found| (found.rule, found.severity)).collect()
}

/// The severity of each finding of one rule.
fn severities(rule: &str, xml: &str) -> Vec<Severity> {
    findings(xml).into_iter().filter(|(name, _)| *name == rule).map(|(_, severity)| severity).collect()
}

/// Asserts that a rule has one finding of that severity in each tree, or none at all.
#[track_caller]
fn assert_each(rule: &str, expected: Option<Severity>, trees: &[&str]) {
    for xml in trees {
        assert_eq!(severities(rule, xml), expected.as_slice(), "{xml}");
    }
}

fn with_models(tree: &str) -> String {
    format!(
        r#"<root BTCPP_format="4"><BehaviorTree>{tree}</BehaviorTree><TreeNodesModel>
            <Action ID="Plan"><input_port name="goal"/><output_port name="route"/></Action>
            <Action ID="Follow"><input_port name="route"/></Action>
            <Action ID="ValidateRoute"><input_port name="route"/></Action>
            <Condition ID="Usable"><input_port name="route"/></Condition>
        </TreeNodesModel></root>"#
    )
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

#[test]
fn an_action_that_keeps_an_entry_fresh_for_a_later_sibling_may_repeat() {
    assert_each(
        "repeated-action",
        None,
        &[
            r#"<ReactiveSequence><Locate pose="{ball}"/><Steer towards="{ball}"/></ReactiveSequence>"#,
            &with_models(r#"<ReactiveSequence><Plan route="{r}"/><Follow route="{r}"/></ReactiveSequence>"#),
        ],
    );
    assert_each(
        "repeated-action",
        Some(Severity::Hint),
        &[
            r#"<ReactiveSequence><Approach target="{cup}"/><Grasp target="{cup}"/></ReactiveSequence>"#,
            r#"<Sequence><ReactiveSequence><Locate pose="{p}"/><Wait/></ReactiveSequence><Go to="{p}"/></Sequence>"#,
            &with_models(
                r#"<ReactiveSequence><Plan goal="{g}" route="{r}"/><Follow route="{g}"/></ReactiveSequence>"#,
            ),
        ],
    );
}

#[test]
fn an_inverted_leaf_is_taken_for_a_condition_unless_it_is_known_to_act() {
    assert_eq!(findings("<ReactiveSequence><Inverter><Bumped/></Inverter><Go/></ReactiveSequence>"), []);
    assert_each(
        "repeated-action",
        Some(Severity::Hint),
        &[r#"<ReactiveSequence><Inverter><Action ID="Push"/></Inverter><Go/></ReactiveSequence>"#],
    );
}

#[test]
fn a_question_that_opens_a_recovery_is_asked_once_on_purpose() {
    assert_each(
        "stale-guard",
        None,
        &[
            "<RecoveryNode><Go/><Sequence><IsStuck/><Reverse/></Sequence></RecoveryNode>",
            "<TryCatch><Go/><Park/><Sequence><IsStuck/><Reverse/></Sequence></TryCatch>",
        ],
    );
    assert_each(
        "stale-guard",
        Some(Severity::Hint),
        &[
            "<RecoveryNode><Sequence><IsClear/><Go/></Sequence><Reverse/></RecoveryNode>",
            "<RecoveryNode><Go/><Sequence><Honk/><IsClear/><Reverse/></Sequence></RecoveryNode>",
        ],
    );
}

#[test]
fn a_fallback_may_check_an_entry_once_and_else_write_it() {
    assert_each(
        "stale-guard",
        None,
        &[
            &with_models(r#"<Fallback><Usable route="{r}"/><Plan route="{r}"/></Fallback>"#),
            &with_models(
                r#"<Fallback><ReactiveSequence><Usable/><ValidateRoute route="{r}"/></ReactiveSequence><Plan route="{r}"/></Fallback>"#,
            ),
        ],
    );
    assert_each(
        "stale-guard",
        Some(Severity::Hint),
        &[
            &with_models(r#"<Fallback><Usable route="{r}"/><Plan goal="{r}"/></Fallback>"#),
            &with_models(r#"<Sequence><Usable route="{r}"/><Follow route="{r}"/></Sequence>"#),
            &with_models(
                r#"<Fallback><ReactiveSequence><Usable/><Follow route="{r}"/></ReactiveSequence><Plan route="{r}"/></Fallback>"#,
            ),
        ],
    );
}

/// Whether a tree of built-in nodes finishes within a second.
fn finishes(xml: &str) -> bool {
    let mut instance = Registry::<()>::new().parse(xml).unwrap().instance();
    (0..100).any(|tick| instance.tick(&mut (), Duration::from_millis(10 * tick)).unwrap() != Answer::Running)
}

#[test]
fn an_action_is_called_starved_just_when_it_never_finishes() {
    let (yes, no) = ("<AlwaysSuccess/>", "<AlwaysFailure/>");
    for (parent, sibling, is_starved) in [
        ("ReactiveSequence", format!(r#"<Repeat num_cycles="2">{yes}</Repeat>"#), true),
        ("ReactiveSequence", format!(r#"<Repeat num_cycles="1">{yes}</Repeat>"#), false),
        ("ReactiveSequence", format!(r#"<Repeat num_cycles="0">{yes}</Repeat>"#), false),
        (
            "ReactiveSequence",
            format!(r#"<RetryUntilSuccessful num_attempts="2">{yes}</RetryUntilSuccessful>"#),
            false,
        ),
        (
            "ReactiveFallback",
            format!(r#"<RetryUntilSuccessful num_attempts="2">{no}</RetryUntilSuccessful>"#),
            true,
        ),
        ("ReactiveSequence", format!("<AsyncSequence>{yes}{yes}</AsyncSequence>"), true),
        ("ReactiveSequence", format!("<AsyncSequence>{yes}</AsyncSequence>"), false),
        ("ReactiveSequence", format!("<AsyncFallback>{yes}{yes}</AsyncFallback>"), false),
        ("ReactiveSequence", format!("<AsyncFallback>{no}{yes}</AsyncFallback>"), true),
        ("ReactiveFallback", format!("<AsyncFallback>{no}{no}</AsyncFallback>"), true),
        ("ReactiveSequence", format!("<SequenceWithMemory>{yes}{yes}</SequenceWithMemory>"), true),
        ("ReactiveSequence", format!("<SequenceStar>{yes}{yes}</SequenceStar>"), false),
        ("ReactiveFallback", format!("<Inverter><AsyncSequence>{yes}{yes}</AsyncSequence></Inverter>"), true),
        ("ReactiveSequence", format!(r#"<Sequence>{yes}<Sleep msec="5"/></Sequence>"#), true),
        ("ReactiveSequence", format!(r#"<Fallback>{yes}<Sleep msec="5"/></Fallback>"#), false),
        ("Sequence", format!(r#"<Repeat num_cycles="2">{yes}</Repeat>"#), false),
    ] {
        let xml = format!(r#"<{parent}>{sibling}<Sleep msec="30"/></{parent}>"#);
        assert_eq!(finishes(&xml), !is_starved, "{xml}");
        assert_each("starved-action", is_starved.then_some(Severity::Warning), &[&xml]);
    }
}

#[test]
fn a_sibling_that_yields_only_at_times_is_a_hint() {
    assert_each(
        "starved-action",
        Some(Severity::Hint),
        &[
            r#"<ReactiveSequence><RetryUntilSuccessful num_attempts="3"><IsClear/></RetryUntilSuccessful><Sleep msec="30"/></ReactiveSequence>"#,
            r#"<ReactiveSequence><Repeat num_cycles="2" _skipIf="sure"><IsClear/></Repeat><Sleep msec="30"/></ReactiveSequence>"#,
            r#"<ReactiveSequence><Repeat num_cycles="{n}"><IsClear/></Repeat><Sleep msec="30"/></ReactiveSequence>"#,
        ],
    );
}

#[test]
fn numbers_that_are_compared_as_text_are_found() {
    let set = |key: &str, value: &str| format!(r#"<SetBlackboard output_key="{key}" value="{value}"/>"#);
    let (warning, hint) = (Some(Severity::Warning), Some(Severity::Hint));
    // `a` is the text `9`. Each test is true of the numbers, and fails if they are taken for text.
    for (steps, test, expected, passes) in [
        (set("b", "10"), "a < b", warning, false),
        (set("b", "10"), "0 < a < b", warning, false),
        (set("b", "10") + &set("c", "{b}"), "c > a", warning, false),
        (r#"<Script code="b := '10'; c := b"/>"#.into(), "c >= a", warning, false),
        (String::new(), "a < '10'", warning, false),
        (set("b", "9.0"), "a == b", warning, false),
        (set("b", "1"), "a + b == 10", hint, false),
        (set("b", "8"), "a > b", hint, true),
        (set("b", "10"), "a != b && a == '9'", None, true),
        (String::new(), "a < 10", None, true),
        (r#"<Script code="b := 10"/>"#.into(), "a < b", None, true),
        (r#"<Script code="b := 0"/>"#.to_owned() + &set("b", "10"), "a < b", None, true),
        (set("b", "10") + r#"<Sleep msec="{b}" _skipIf="true"/>"#, "a < b", None, true),
        (set("b", "north"), "a < b", None, true),
    ] {
        let xml = format!(r#"<Sequence>{}{steps}<ScriptCondition code="{test}"/></Sequence>"#, set("a", "9"));
        let mut instance = Registry::<()>::new().parse(&xml).unwrap().instance();
        assert_eq!(instance.tick(&mut (), Duration::ZERO).unwrap(), Answer::from(passes), "{xml}");
        assert_each("number-as-text", expected, &[&xml]);
    }
    let with_unknown_port =
        format!(r#"<Sequence>{}<Lift to="{{a}}" _skipIf="a > '10'"/></Sequence>"#, set("a", "9"));
    assert_each("number-as-text", hint, &[&with_unknown_port]);
}

#[test]
fn an_attribute_that_only_looks_like_a_guard_or_a_hook_is_found() {
    assert_each(
        "ignored-guard",
        Some(Severity::Warning),
        &[
            r#"<Go _failIf="true"/>"#,
            r#"<Go _fail_if="true"/>"#,
            r#"<Go _if="safe"/>"#,
            r#"<Go _onFail="failed := true"/>"#,
            r#"<Sequence _unless="done"><Go/></Sequence>"#,
            r#"<Go skipIf="done"/>"#,
            r#"<Go onSuccess="done := true"/>"#,
        ],
    );
    assert_each(
        "ignored-guard",
        Some(Severity::Hint),
        &[
            r#"<Go _retryIf="blocked"/>"#,
            r#"<Go _onTimeout="late := true"/>"#,
            r#"<Go _until="there"/>"#,
            r#"<Go while="safe"/>"#,
            r#"<Go on_failure="abort"/>"#,
        ],
    );
    assert_each(
        "ignored-guard",
        None,
        &[
            r#"<Go _description="fail if blocked" _uid="3" _fullpath="a/b" _collapsed="true" _pos="1;2"/>"#,
            r#"<Go _online="true" _motif="a" _created_on="Monday" _failIf=""/>"#,
            r#"<Go _skipIf="a" _while="b" _onHalted="c := 1" _post="d := 1"/>"#,
            r#"<Go skip="2" when="noon" post="north"/>"#,
            r#"<Gate if="open"><Go/></Gate>"#,
            r#"<root BTCPP_format="4"><BehaviorTree><Go skipIf="near"/></BehaviorTree>
            <TreeNodesModel><Action ID="Go"><input_port name="skipIf"/></Action></TreeNodesModel></root>"#,
        ],
    );
}

#[test]
fn a_guard_without_its_underscore_on_a_call_is_found_unless_the_subtree_reads_it() {
    let calling = |body: &str| {
        format!(
            r#"<root BTCPP_format="4" main_tree_to_execute="Main">
                <BehaviorTree ID="Main"><SubTree ID="Inner" skipIf="true"/></BehaviorTree>
                <BehaviorTree ID="Inner">{body}</BehaviorTree>
            </root>"#
        )
    };
    assert_each("ignored-guard", Some(Severity::Warning), &[&calling("<Go/>")]);
    assert_each("ignored-guard", None, &[&calling(r#"<Go _skipIf="skipIf"/>"#)]);
}

#[test]
fn a_catch_that_a_halt_would_cut_short_is_found() {
    let (warning, hint) = (Some(Severity::Warning), Some(Severity::Hint));
    for (flag, catch, expected) in [
        ("true", r#"<Sequence><Sleep msec="100"/><Lock/></Sequence>"#, warning),
        ("true", r#"<Sequence><Lower/><Delay delay_msec="100"><Lock/></Delay></Sequence>"#, warning),
        ("true", r#"<Repeat num_cycles="2"><Script code="n := 1"/></Repeat>"#, warning),
        ("true", r#"<ForceFailure><Sequence><Sleep msec="100"/><Lock/></Sequence></ForceFailure>"#, warning),
        ("true", "<Sequence><Lower/><Lock/></Sequence>", hint),
        ("{careful}", r#"<Sequence><Sleep msec="100"/><Lock/></Sequence>"#, hint),
        ("true", "<Lock/>", None),
        ("true", r#"<Sequence><Script code="n := 1"/><Lock/></Sequence>"#, None),
        ("true", "<Parallel><Lower/><Lock/></Parallel>", None),
        ("false", r#"<Sequence><Sleep msec="100"/><Lock/></Sequence>"#, None),
        ("", r#"<Sequence><Sleep msec="100"/><Lock/></Sequence>"#, None),
    ] {
        let xml = format!(r#"<TryCatch catch_on_halt="{flag}"><Work/>{catch}</TryCatch>"#);
        assert_each("cut-cleanup", expected, &[&xml]);
    }
    assert_each(
        "cut-cleanup",
        None,
        &[r#"<TryCatch catch_on_halt="true"><Condition ID="Ok"/><Sleep msec="100"/></TryCatch>"#],
    );
}

#[test]
fn the_rules_know_only_if_and_on_start() {
    for xml in [
        r#"<ReactiveFallback><AlwaysSuccess _onlyIf="a"/><Action ID="Go"/></ReactiveFallback>"#,
        r#"<ReactiveSequence><Action ID="Charge" _onlyIf="low"/><Action ID="Go"/></ReactiveSequence>"#,
        r#"<Action ID="Go" _onStart="tries := 0" _onFailure="tries += 1"/>"#,
    ] {
        assert_eq!(findings(xml), [], "{xml}");
    }
    let (warning, hint) = (Severity::Warning, Severity::Hint);
    for (xml, expected) in [
        (r#"<Go _onStart="busy == true"/>"#, ("idle-postcondition", warning)),
        (
            r#"<Sequence><Go _onStart="target := 1"/><Go _onlyIf="traget"/></Sequence>"#,
            ("misspelt-entry", warning),
        ),
        (r#"<Fallback><Dock _onlyIf="low"/><Patrol/></Fallback>"#, ("stale-guard", hint)),
        (
            r#"<Repeat num_cycles="-1"><ScriptCondition code="9 > n" _onStart="n += 1"/></Repeat>"#,
            ("endless-loop", hint),
        ),
    ] {
        assert_eq!(findings(xml), [expected], "{xml}");
    }
}

#[test]
fn the_rules_know_finally() {
    for xml in [
        r#"<Finally><Action ID="Go"/><Action ID="Park"/></Finally>"#,
        r#"<Finally><Condition ID="Ok"/><Action ID="Park"/></Finally>"#,
        r#"<Finally><Repeat num_cycles="-1"><Action ID="Go"/></Repeat><Action ID="Park"/></Finally>"#,
        r#"<Fallback><Finally><AlwaysSuccess/><Action ID="Park"/></Finally><Action ID="Call"/></Fallback>"#,
        "<Finally><Go/><Sequence><IsHolding/><PutDown/></Sequence></Finally>",
        // No halt reaches a clean-up, so it never goes on midway.
        r#"<ReactiveSequence><Condition ID="Ok"/>
            <Finally><Go/><SequenceWithMemory><Lower/><Lock/></SequenceWithMemory></Finally></ReactiveSequence>"#,
    ] {
        assert_eq!(findings(xml), [], "{xml}");
    }
    assert_each(
        "unreachable",
        Some(Severity::Warning),
        &[
            "<Sequence><Finally><Go/><AlwaysFailure/></Finally><Next/></Sequence>",
            "<Sequence><Finally><AlwaysFailure/><Park/></Finally><Next/></Sequence>",
            "<Fallback><Finally><AlwaysSuccess/><AlwaysSuccess/></Finally><Next/></Fallback>",
        ],
    );
    let ahead_of_a_wait =
        |sibling: &str| format!(r#"<ReactiveSequence>{sibling}<Sleep msec="30"/></ReactiveSequence>"#);
    let starved = ahead_of_a_wait(r#"<Finally><AlwaysSuccess/><Sleep msec="5"/></Finally>"#);
    assert!(!finishes(&starved));
    assert_each("starved-action", Some(Severity::Warning), &[&starved]);
    assert_each(
        "repeated-action",
        Some(Severity::Warning),
        &[&ahead_of_a_wait(r#"<Finally><Action ID="Pour"/><Action ID="Close"/></Finally>"#)],
    );
    // The guard above cannot stop the clean-up.
    assert_each(
        "stale-guard",
        Some(Severity::Hint),
        &[
            "<ReactiveSequence><IsClear/><Finally><Go/><Sequence><Honk/><IsClear/><Park/></Sequence></Finally></ReactiveSequence>",
        ],
    );
}

#[test]
fn a_cleanup_is_a_warning_just_when_it_overruns_the_default_limit() {
    let (warning, hint) = (Some(Severity::Warning), Some(Severity::Hint));
    let wait = |msec: u32| format!(r#"<Sleep msec="{msec}"/>"#);
    for (limit, cleanup, expected) in [
        ("", wait(5000), warning),
        ("10", wait(8000), warning),
        (
            "",
            format!(
                r#"<Sequence>{}<Delay delay_msec="3000"><AlwaysSuccess/></Delay></Sequence>"#,
                wait(3000)
            ),
            warning,
        ),
        ("", format!(r#"<Repeat num_cycles="3">{}</Repeat>"#, wait(2000)), warning),
        ("", format!(r#"<Repeat num_cycles="-1">{}</Repeat>"#, wait(100)), warning),
        ("1000", wait(2000), hint),
        ("9000", wait(8000), None),
        ("", wait(4000), None),
        ("", format!(r#"<Timeout msec="1000">{}</Timeout>"#, wait(8000)), None),
        (
            "",
            format!(r#"<Timeout msec="1000"><Repeat num_cycles="-1">{}</Repeat></Timeout>"#, wait(100)),
            None,
        ),
        ("", format!("<Parallel>{0}{0}</Parallel>", wait(3000)), None),
        ("", format!("<Fallback><AlwaysSuccess/>{}</Fallback>", wait(8000)), None),
    ] {
        let xml = format!(
            r#"<Timeout msec="100"><Finally halt_timeout_msec="{limit}">{}{cleanup}</Finally></Timeout>"#,
            wait(1000)
        );
        assert_each("slow-cleanup", expected, &[&xml]);
        let parked = format!("<Sequence><ForceSuccess>{xml}</ForceSuccess>{}</Sequence>", wait(20_000));
        let mut instance = Registry::<()>::new().parse(&parked).unwrap().instance();
        let overruns = (0..100).any(|tick| instance.tick(&mut (), crate::ms(100 * tick)).is_err());
        assert_eq!(overruns, expected == warning, "{xml}");
    }
}

//! `check`, `test`, `verify` and `compare`.

use serde_json::Value;

use crate::Folder;

fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn file(id: &str, body: &str) -> String {
    format!(r#"<root BTCPP_format="4"><BehaviorTree ID="{id}">{body}</BehaviorTree></root>"#)
}

#[test]
fn only_warnings_and_errors_fail_a_check() {
    let folder = Folder::new()
        .with("warning.xml", "<Fallback><AlwaysSuccess/><A/></Fallback>")
        .with("error.xml", "<Sleep/>");
    for (arguments, status, rules) in [
        ("examples/reset.xml", 0, vec![]),
        ("examples/patrol.xml", 0, vec!["stale-guard"]),
        ("examples/patrol.xml --no-hints", 0, vec![]),
        ("warning.xml", 1, vec!["unreachable"]),
        ("warning.xml --allow unreachable", 0, vec![]),
        ("error.xml warning.xml", 2, vec!["load-error", "unreachable"]),
    ] {
        let ran = folder.run(&format!("check --format json {arguments}"));
        assert_eq!(
            lines(&ran.out).iter().map(|found| &found["rule"]).collect::<Vec<_>>(),
            rules,
            "{arguments}"
        );
        assert_eq!(ran.status, status, "{arguments}");
    }
}

#[test]
fn a_check_of_a_folder_finds_subtrees_and_models_and_skips_other_xml() {
    let folder = Folder::new()
        .with("main.xml", file("Main", r#"<Sequence><Charged/><SubTree ID="Rest"/></Sequence>"#))
        .with("rest.xml", file("Rest", r#"<Sleep msec="5"/>"#))
        .with("models.xml", r#"<root><TreeNodesModel><Condition ID="Charged"/></TreeNodesModel></root>"#)
        .with("package.xml", "<package><name>a</name></package>");
    std::fs::remove_dir_all(folder.path("examples")).unwrap();
    let found = lines(&folder.run("check . --format json").out);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["message"], "`Charged` is not asked again while `Rest` runs");
    assert_eq!(folder.run("check main.xml").status, 2);
}

#[test]
fn a_failed_test_says_each_thing_that_was_not_so() {
    let test = r#"
        tree = "examples/detour_reactive.xml"
        leaves = { IsPrimaryPathClear = "FS", UseDetourPath = "R" }
        blackboard = { a = "<&>" }
        [expect]
        status = "FAILURE"
        ticks = 3
        not_ran = ["UseDetourPath"]
        not_halted = ["UseDetourPath"]
        order = ["UseDetourPath", "ReactiveFallback"]
        blackboard = { a = 1 }"#;
    let folder = Folder::new().with("wrong.toml", test).with("broken.toml", "[expect]\nstats = 1");
    let ran = folder.run("test --junit results.xml");
    assert!(ran.status == 1 && ran.out.ends_with("test result: FAILED. 2 passed; 2 failed\n"), "{}", ran.out);
    for message in [
        "the status is SUCCESS, not FAILURE",
        "the run has 2 ticks, not 3",
        "`UseDetourPath` ran",
        "`UseDetourPath` was halted",
        "`ReactiveFallback` did not start after `UseDetourPath`",
        "unknown field `stats`",
    ] {
        assert!(ran.out.contains(message), "{message} in {}", ran.out);
    }
    let junit = std::fs::read_to_string(folder.path("results.xml")).unwrap();
    assert!(
        junit.contains(r#"tests="4" failures="1" errors="1""#) && junit.contains("&lt;&amp;&gt;"),
        "{junit}"
    );
}

#[test]
fn a_counterexample_replays() {
    let folder = Folder::new();
    for name in ["broken.json", "broken.toml"] {
        assert_eq!(
            folder
                .run(&format!("verify examples/patrol.xml --guard Drive:BatteryOk --counterexample {name}"))
                .status,
            1
        );
        let ticks =
            lines(&folder.run(&format!("run examples/patrol.xml --scenario {name} --format json")).out);
        assert_eq!(
            (ticks.len(), ticks[1]["calls"].to_string()),
            (2, r#"[{"answer":"RUNNING","call":"resume","node":"Drive"}]"#.into())
        );
    }
    let ran =
        folder.run("verify examples/patrol.xml --guard Drive:BatteryOk --counterexample examples/patrol.xml");
    assert!(ran.status == 2 && ran.err.contains("this command reads it"));
}

#[test]
fn one_scenario_shows_two_trees_differ_even_if_their_leaves_do() {
    let folder = Folder::new()
        .with("a.xml", "<Sequence><A/><A/></Sequence>")
        .with("b.xml", r#"<Sequence><Condition ID="C"/><A/><A/></Sequence>"#);
    for files in [["examples/detour.xml", "examples/detour_reactive.xml"], ["a.xml", "b.xml"]] {
        assert_eq!(folder.run(&format!("compare {} --counterexample both.json", files.join(" "))).status, 1);
        let last = |file| {
            lines(&folder.run(&format!("run {file} --scenario both.json --format json")).out).pop().unwrap()
        };
        assert_ne!(last(files[0])["status"], last(files[1])["status"]);
    }
}

#[test]
fn a_search_that_is_cut_short_exits_3_and_prints_no_verdict() {
    let ran = Folder::new().run("verify examples/delivery.xml --exclusive Drive,Recharge --max-states 5");
    assert_eq!((ran.status, ran.out.as_str()), (3, ""));
}

#[test]
fn a_test_that_the_cap_cut_off_fails() {
    let test = "tree = 'a.xml'\nleaves.Drive = 'S after 120s'\nexpect.not_ran = ['Explode']";
    let folder = Folder::new()
        .with("a.xml", "<Sequence><Drive/><Explode/></Sequence>")
        .with("capped.toml", test)
        .with("bounded.toml", format!("ticks = 5\n{test}"));
    let ran = folder.run("test capped.toml");
    assert!(ran.status == 1 && ran.out.contains("cut off at the cap of 10000 ticks"), "{}", ran.out);
    assert_eq!(folder.run("test bounded.toml").status, 0);
}

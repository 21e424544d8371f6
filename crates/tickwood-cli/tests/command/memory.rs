//! `run --save`, `--resume` and `--record`, and the commands that read those files.

use crate::Folder;

const DELIVERY: &str = "run examples/delivery.xml --scenario examples/delivery.toml";

#[test]
fn a_resumed_run_prints_the_rest_with_or_without_the_scenario() {
    let folder = Folder::new();
    let whole = folder.run(&format!("{DELIVERY} --format json")).out;
    let first = folder.run(&format!("{DELIVERY} --format json --ticks 3 --save saved")).out;
    for command in [DELIVERY, "run examples/delivery.xml"] {
        assert_eq!(
            first.clone() + &folder.run(&format!("{command} --format json --resume saved")).out,
            whole
        );
    }
    let other = folder.run("run examples/detour.xml --leaf UseDetourPath=R --resume saved");
    assert!(other.status == 2 && other.err.contains("different tree"), "{}", other.err);
    assert!(
        folder.run("run examples/delivery.xml --resume saved --set delivered=9").err.contains("use an event")
    );
}

#[test]
fn a_replay_prints_what_the_run_printed() {
    let scenario = r#"{"blackboard": {"pose": {"x": [1, 2.5]}}, "leaves": {"A": "RF"}, "ticks": 5}"#;
    let folder =
        Folder::new().with("a.json", scenario).with("a.xml", r#"<A pose="{pose}" _onFailure="pose += 1"/>"#);
    for run in [
        DELIVERY,
        "run a.xml --scenario a.json",
        "run examples/detour.xml --leaf IsPrimaryPathClear=F --leaf UseDetourPath=F",
    ] {
        for format in ["text", "json"] {
            let ran = folder.run(&format!("{run} --format {format} --record run.mcap"));
            let replayed = folder.run(&format!("replay run.mcap --format {format}"));
            assert!(!ran.out.is_empty() && ran.err.ends_with(&replayed.err), "{}", replayed.err);
            assert_eq!((replayed.status, replayed.out), (ran.status, ran.out));
        }
    }
}

#[test]
fn a_replay_says_that_its_recording_is_cut_off() {
    let folder = Folder::new();
    let ran = folder.run(&format!("{DELIVERY} --record run.mcap"));
    let bytes = std::fs::read(folder.path("run.mcap")).unwrap();
    let replayed = folder.with("run.mcap", &bytes[..bytes.len() - 20]).run("replay run.mcap");
    assert!(replayed.out == ran.out && replayed.err.contains("cut off after tick"));
}

#[test]
fn no_other_kind_of_file_is_replaced_or_misread() {
    let folder = Folder::new().with("notes", "keep this");
    for option in ["--save", "--record", "--resume"] {
        assert_eq!(folder.run(&format!("{DELIVERY} {option} notes")).status, 2);
        assert_eq!(folder.run(&format!("{DELIVERY} {option} examples")).status, 2);
    }
    assert!(folder.run("replay notes").err.contains("not a Tickwood recording"));
    assert!(folder.run("inspect notes").err.contains("not a Tickwood snapshot"));
    assert_eq!(std::fs::read_to_string(folder.path("notes")).unwrap(), "keep this");
}

#[cfg(unix)]
#[test]
fn a_save_that_does_not_fit_on_the_disk_leaves_the_last_one_whole() {
    let folder = Folder::new();
    folder.run(&format!("{DELIVERY} --ticks 2 --save saved"));
    let script = format!("trap '' XFSZ; ulimit -f 1; \"$0\" {DELIVERY} --resume saved --save saved");
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_tickwood")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot save saved"));
    assert!(
        folder.run("inspect saved").out.starts_with("after tick 2 ") && !folder.path("saved.part").exists()
    );
}

#[test]
fn a_snapshot_is_no_tree_and_a_run_remembers_which_tree_it_was_of() {
    let tree = |id| {
        format!(r#"<BehaviorTree ID="{id}"><Sequence><Go/><Sleep msec="20"/></Sequence></BehaviorTree>"#)
    };
    let folder =
        Folder::new().with("two.xml", format!(r#"<root BTCPP_format="4">{}{}</root>"#, tree("A"), tree("B")));
    assert!(folder.run("run two.xml").err.contains("--tree"));
    folder.run("run two.xml --tree B --ticks 1 --save saved --record run.mcap");
    assert_eq!(folder.run("run two.xml --resume saved").status, 0);
    assert_eq!(folder.run("replay run.mcap --against two.xml").status, 0);
    assert!(folder.run("run saved").err.contains("it is a snapshot"));
    assert!(folder.run("show run.mcap").err.contains("it is a recording"));
}

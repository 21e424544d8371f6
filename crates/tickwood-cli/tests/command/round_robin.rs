//! The two meanings of a `RoundRobin` without `wrap_around`.

use crate::{Folder, repository};

const WRAPS: i32 = 0;
const STOPS: i32 = 1;

/// Its last child succeeds in the second tick, so the tree succeeds only if it wraps.
fn folder() -> Folder {
    let body = r#"<BehaviorTree><RoundRobin><AlwaysFailure/><Sleep msec="5"/></RoundRobin></BehaviorTree>"#;
    let model =
        |ports| format!(r#"<TreeNodesModel><Control ID="RoundRobin">{ports}</Control></TreeNodesModel>"#);
    Folder::new()
        .with("3.xml", format!("<root>{body}</root>"))
        .with("4.xml", body)
        .with("port.xml", body.replace("<RoundRobin", "<RoundRobin wrap_around='false'"))
        .with("jazzy.xml", model(""))
        .with("later.xml", model(r#"<input_port name="wrap_around" default="false"/>"#))
}

#[test]
fn the_port_comes_first_then_the_choice_then_the_model_then_the_version() {
    let folder = folder();
    for (arguments, status, is_assumed, is_flagged) in [
        ("4.xml", STOPS, true, true),
        ("3.xml", WRAPS, true, false),
        ("4.xml --models jazzy.xml", WRAPS, false, false),
        ("4.xml --models later.xml", STOPS, false, false),
        ("3.xml --models later.xml", WRAPS, true, true),
        ("4.xml --models later.xml --round-robin wrap", WRAPS, false, false),
        ("3.xml --models jazzy.xml --round-robin stop", STOPS, false, false),
        ("port.xml --round-robin wrap", STOPS, false, false),
        ("port.xml --models jazzy.xml", STOPS, false, true),
    ] {
        let ran = folder.run(&format!("run {arguments}"));
        assert_eq!((ran.status, ran.err.contains("is taken to")), (status, is_assumed), "{arguments}");
        assert_eq!(folder.run(&format!("verify {arguments}")).err.contains("is taken to"), is_assumed);
        assert_eq!(folder.run(&format!("check {arguments}")).out.contains("round-robin-wrap"), is_flagged);
    }
}

#[test]
fn a_snapshot_and_a_recording_keep_their_meaning() {
    for (before, after, status) in [
        ("--round-robin wrap", "", WRAPS),
        ("--models jazzy.xml", "", WRAPS),
        ("", "--models jazzy.xml", STOPS),
    ] {
        let folder = folder();
        folder.run(&format!("run 4.xml {before} --record run.mcap"));
        assert_eq!(folder.run("replay run.mcap").status, status);
        assert_eq!(folder.run("replay run.mcap --against 4.xml").status, 0);
        folder.run(&format!("run 4.xml {before} --ticks 1 --save saved"));
        let other = if status == WRAPS { "stop" } else { "wrap" };
        assert!(
            folder
                .run(&format!("run 4.xml --round-robin {other} --resume saved"))
                .err
                .contains("different tree")
        );
        assert_eq!(folder.run(&format!("run 4.xml {after} --resume saved --save saved")).status, status);
    }
}

/// That release ignored the model, took `_onlyIf` for a note, and saved a stand-in that the tree does not need.
#[test]
fn files_of_release_0_1_0_keep_their_meaning() {
    let tree = r#"<root BTCPP_format="4">
        <BehaviorTree ID="M"><RoundRobin _onlyIf="true"><A/><B/></RoundRobin></BehaviorTree>
        <TreeNodesModel><Control ID="RoundRobin"/></TreeNodesModel>
    </root>"#;
    let fixture =
        |kind| std::fs::read(repository().join(format!("tests/fixtures/round_robin-0.1.0.{kind}"))).unwrap();
    let folder = Folder::new()
        .with("a.xml", tree)
        .with("run.mcap", fixture("mcap"))
        .with("saved", fixture("snapshot"));
    assert_eq!(folder.run("run a.xml --leaf A=F --leaf B=RS").status, WRAPS);
    assert_eq!(folder.run("replay run.mcap").status, STOPS);
    assert_eq!(folder.run("run a.xml --resume saved --save saved").status, STOPS);
}

#[test]
fn check_asks_once_which_nav2_it_is() {
    let tree =
        r#"<root BTCPP_format="4"><BehaviorTree><RoundRobin><A/><B/></RoundRobin></BehaviorTree></root>"#;
    let ran = Folder::new()
        .with("a.xml", tree)
        .with("b.xml", tree)
        .with("c.xml", tree)
        .run("check a.xml b.xml c.xml");
    assert_eq!(ran.out.matches("round-robin-wrap").count(), 1);
    assert!(ran.out.contains("a.xml:1") && ran.out.contains("the same goes for 2 more"), "{}", ran.out);
}

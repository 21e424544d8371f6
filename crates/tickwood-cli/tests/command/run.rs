//! `run` and `show`.

use std::process::Stdio;

use crate::Folder;

#[test]
fn the_exit_status_is_the_last_answer_or_an_error() {
    let folder = Folder::new();
    for (arguments, status) in [
        ("run examples/detour.xml", 0),
        ("run examples/detour.xml --leaf IsPrimaryPathClear=F --leaf UseDetourPath=RF", 1),
        ("run examples/detour.xml --leaf Nothing=S", 2),
        ("run examples", 2),
        ("run missing.xml", 2),
        ("run examples/detour.xml --scenario examples/detour.xml", 2),
    ] {
        let ran = folder.run(arguments);
        assert_eq!((ran.status, ran.out.is_empty()), (status, status == 2), "{arguments}: {}", ran.err);
    }
}

#[test]
fn a_tick_that_ends_in_an_error_prints_no_line() {
    let folder = Folder::new().with("a.xml", r#"<Sequence><A/><Script code="a := b"/></Sequence>"#);
    let ran = folder.run("run a.xml --leaf A=RS --format json");
    assert_eq!((ran.status, ran.out.lines().count()), (2, 1));
    assert!(ran.err.contains("in tick 2, Script::3 (a.xml:1): the entry `b` has no value"), "{}", ran.err);
}

#[test]
fn an_endless_run_stops_at_the_cap_and_its_ticks_are_folded() {
    let ran = Folder::new().with("a.xml", "<A/>").run("run a.xml --leaf A=R");
    assert!(ran.out.contains("ticks 2-10000") && ran.err.contains("cap of 10000"), "{}", ran.out);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    let mut command = folder
        .command("run examples/detour.xml --scenario examples/detour.toml --ticks 999999999 --format json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn names_stay_text() {
    let folder = Folder::new().with("a.xml", r#"<A name="&quot;]&lt;b&gt;&#27;[2J"/>"#);
    assert_eq!(folder.run("show a.xml").out, "\"]<b>\\u{1b}[2J (A)\n");
    assert!(!folder.run("show a.xml --format mermaid").out.contains(['<', ']', '\x1b']));
    let shown: serde_json::Value = serde_json::from_str(&folder.run("show a.xml --format json").out).unwrap();
    assert_eq!(shown["nodes"][0]["name"], "\"]<b>\x1b[2J");
}

#[test]
fn an_entry_that_a_port_cannot_read_is_named_with_the_port() {
    let folder = Folder::new().with("a.xml", r#"<Sleep msec="{wait}"/>"#);
    assert!(folder.run("run a.xml").err.contains("for the port `msec`, the entry `wait` has no value"));
    assert!(folder.run("run a.xml --set wait=long").err.contains("`wait`"));
}

#[test]
fn all_the_entries_that_the_host_must_set_are_listed_at_once() {
    let tree = r#"<Sequence _onSuccess="total := own + path">
        <Sleep msec="{wait}" _skipIf="done"/> <Script code="count += given; own := 1; done := true"/>
        <Plan to="{path}" from="{pose}"/> <Switch2 variable="{mode}" case_1="a" case_2="b"><A/><A/><A/></Switch2>
    </Sequence>"#;
    let folder = Folder::new().with("a.xml", tree).with("a.toml", "leaves.Plan.outputs.to = 1");
    let ran = folder.run("run a.xml --scenario a.toml --set given=1");
    assert!(ran.status == 2 && ran.err.contains("`blackboard`: `done`, `wait`, `count`\n"), "{}", ran.err);
    let ran =
        folder.run("run a.xml --scenario a.toml --set given=1 --set done=false --set wait=0 --set count=0");
    assert_eq!(ran.status, 0, "{}", ran.err);
}

//! Each command waits for, shows and proves the clean-ups that outlive a halt.

use crate::Folder;

const GUARDED: &str = "<ReactiveSequence><Safe/><Finally><Work/><Park/></Finally></ReactiveSequence>";

/// The status and the calls of each line.
fn ticks(json: &str) -> Vec<String> {
    let short = |line: &str| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let call = |call: &serde_json::Value| format!(" {}:{}", call["node"], call["call"]);
        let calls: String = line["calls"].as_array().unwrap().iter().map(call).collect();
        format!("{}{calls}", line["status"]).replace('"', "")
    };
    json.lines().map(short).collect()
}

#[test]
fn a_run_goes_on_until_its_clean_up_has_ended_and_replays_so() {
    let folder = Folder::new().with("a.xml", GUARDED);
    let ran =
        folder.run("run a.xml --leaf Safe=SF --leaf Work=R --leaf Park=RRS --record a.mcap --format json");
    assert_eq!(
        ticks(&ran.out)[1..],
        ["FAILURE Safe:start Work:halt Park:start", "FAILURE Park:resume", "FAILURE Park:resume"]
    );
    let replayed = folder.run("replay a.mcap --format json");
    assert_eq!((ran.status, replayed.status, replayed.out), (1, 1, ran.out));
    let told = folder.run("replay a.mcap").out;
    let last = "tick 4 at 30 ms: cleaning up
  ReactiveSequence  not ticked
  └─ Finally        cleaning up after its halt
     └─ Park        SUCCESS
";
    assert!(told.ends_with(last), "{told}");
}

#[test]
fn a_clean_up_runs_to_its_end_after_an_error() {
    let tree = r#"<Finally><Sequence><Work/><Script code="a := b"/></Sequence><Park/></Finally>"#;
    let folder = Folder::new().with("a.xml", tree);
    let ran = folder
        .run("run a.xml --leaf Work=RS --leaf Park=RRS --record a.mcap --save a.snapshot --format json");
    assert_eq!(ticks(&ran.out), ["RUNNING Work:start", "IDLE Park:resume", "IDLE Park:resume"]);
    let replayed = folder.run("replay a.mcap --format json");
    assert_eq!((ran.status, replayed.status, replayed.out), (2, 2, ran.out));
    assert!(folder.run("inspect a.snapshot").out.starts_with("after tick 1 "));
}

#[test]
fn a_snapshot_shows_a_clean_up_and_goes_on_with_it() {
    let folder = Folder::new().with("a.xml", GUARDED);
    folder.run("run a.xml --leaf Safe=SF --leaf Work=R --leaf Park=RRS --ticks 3 --save a.snapshot");
    let shown = folder.run("inspect a.snapshot").out;
    assert!(shown.contains("Finally [cleaning up after its halt, 4.99 s left]"), "{shown}");
    assert_eq!(
        ticks(&folder.run("run a.xml --resume a.snapshot --format json").out),
        ["FAILURE Park:resume"]
    );
}

#[test]
fn a_search_follows_a_clean_up_past_the_halt_and_to_its_limit() {
    let tree = |limit| {
        let finally = format!(r#"<Finally halt_timeout_msec="{limit}"><Work/><Park/></Finally>"#);
        format!(r#"<ReactiveSequence><Condition ID="Safe"/>{finally}</ReactiveSequence>"#)
    };
    let folder = Folder::new().with("a.xml", tree(0)).with("b.xml", tree(500));
    assert_eq!(folder.run("verify a.xml --guard Park:Safe --counterexample a.json").status, 1);
    assert!(folder.run("run a.xml --scenario a.json").out.contains("Finally"));
    for (file, may_overrun) in [("a.xml", true), ("b.xml", false)] {
        let ran = folder.run(&format!("verify {file} --guard Work:Safe --exclusive Work,Park"));
        let said = ran.out + &ran.err;
        assert_eq!((ran.status, said.contains("its clean-up did not end")), (0, may_overrun), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_halts_a_run_which_cleans_up_and_ends_by_it() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let folder = Folder::new().with("a.xml", GUARDED);
    let arguments = "run a.xml --leaf Work=R --leaf Park=RRS --record a.mcap --realtime --format json";
    let mut child = folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(|line| line.unwrap() + "\n");
    let first = lines.next().unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    let out: String = [first].into_iter().chain(lines).collect();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert!(
        ticks(&out).ends_with(&["IDLE Work:halt Park:start Park:resume".into(), "IDLE Park:resume".into()]),
        "{out}"
    );
    let replayed = folder.run("replay a.mcap --format json");
    assert_eq!((replayed.out, replayed.err), (out, String::new()));
}

//! Signals that are sent to a real process, which is this test's own program.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tickwood::{Answer, Registry, Runner};
use tickwood_monitor::{Played, Recorder, Recording, Replay};

fn runner(first_words: &'static str) -> Runner<()> {
    let mut nodes = Registry::new();
    nodes.command("Drive", move |_| println!("\n{first_words}"), |_| Answer::Running, |_| println!("stop"));
    nodes.command("Park", |_| println!("park"), |_| true, |_| println!("park halted"));
    nodes.action("Forever", |_| Answer::Running);
    let xml = r#"<Finally halt_timeout_msec="600000"> <Drive/> <Sequence> <Park/> <Forever _skipIf="is_brief"/> </Sequence> </Finally>"#;
    let mut instance = nodes.parse(xml).unwrap().instance();
    instance.set("is_brief", std::env::var("HOST").unwrap() != "stuck").unwrap();
    Runner::new(instance, ()).every(Duration::from_millis(1))
}

#[test]
#[ignore = "this is the process that the other tests start"]
fn host() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    match std::env::var("HOST").as_deref() {
        Ok("plain" | "stuck") => {
            let runner = runner("ready");
            let recorder = Recorder::create("run.mcap", runner.instance()).unwrap();
            _ = runner.observe(recorder).run();
        }
        Ok("two") => {
            let (mut first, mut second) = (runner("first"), runner("ready"));
            first.advance();
            runtime().block_on(async {
                _ = tokio::join!(first.run_async(tokio::time::sleep), second.run_async(tokio::time::sleep));
            });
        }
        Ok("own handler") => runtime().block_on(async {
            let mut runner = runner("go");
            let handle = runner.handle();
            let handler = async {
                let mut signals =
                    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).unwrap();
                println!("ready");
                signals.recv().await;
                handle.stop();
            };
            // The run comes first, so the host sets its handler while that is going on.
            _ = tokio::join!(biased; runner.run_async(tokio::time::sleep), handler);
        }),
        _ => return,
    }
    println!("went on");
}

/// Sends each signal when the host prints the line that goes with it. Gives the lines after the first of those.
fn signal(host: &str, folder: &tempfile::TempDir, signals: &[(&str, &str)]) -> (Vec<String>, ExitStatus) {
    // A test that runs in the background, or under `nohup`, would hand ignored signals on.
    let mut command = Command::new("env");
    command
        .args(cfg!(target_os = "linux").then_some("--default-signal"))
        .arg(std::env::current_exe().unwrap());
    command.args(["signals::host", "--exact", "--ignored", "--nocapture"]).stdout(Stdio::piped());
    let mut child = command.env("HOST", host).current_dir(folder).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut heard = Vec::new();
    for line in lines.skip_while(|line| line != signals[0].0) {
        if let Some((_, name)) = signals.iter().find(|(cue, _)| *cue == line) {
            let kill = format!("kill -s {name} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        }
        heard.push(line);
    }
    (heard.split_off(1), child.wait().unwrap())
}

#[test]
fn a_signal_halts_the_tree_and_completes_the_recording_before_it_ends_the_process() {
    for (name, number) in [("TERM", 15), ("HUP", 1), ("INT", 2)] {
        let folder = tempfile::tempdir().unwrap();
        let (lines, status) = signal("plain", &folder, &[("ready", name)]);
        assert_eq!((lines, status.signal()), (vec!["stop".into(), "park".into()], Some(number)));
        let recording = Recording::open(folder.path().join("run.mcap")).unwrap();
        let (mut replay, mut last) = (Replay::new(recording, &Registry::new()).unwrap(), String::new());
        while let Some(Played::Tick(tick)) = replay.tick(&mut ()).unwrap() {
            last = tick.calls();
        }
        assert!(
            last.ends_with("Park:resume:S") && replay.ending() == tickwood_monitor::Ending::Whole,
            "{last}"
        );
    }
}

#[test]
fn the_process_ends_only_when_every_runner_is_at_rest() {
    let (mut lines, status) = signal("two", &tempfile::tempdir().unwrap(), &[("ready", "TERM")]);
    lines.sort();
    assert_eq!((lines.join(" "), status.signal()), ("park park stop stop".into(), Some(15)));
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let (lines, status) =
        signal("stuck", &tempfile::tempdir().unwrap(), &[("ready", "INT"), ("park", "INT")]);
    assert_eq!((lines.join(" "), status.signal()), ("stop park".into(), Some(2)));
}

#[test]
fn a_host_keeps_a_handler_that_it_sets_during_the_run() {
    let (lines, status) = signal("own handler", &tempfile::tempdir().unwrap(), &[("ready", "TERM")]);
    assert!(lines[..3] == ["stop", "park", "went on"] && status.success(), "{lines:?}");
}

//! A displaced action's "stop" never lands after the new one's "go".

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use tickwood::runner::{Ending, VirtualClock};
use tickwood::{Action, Answer, Call, Cancel, Instance, Outcome, Registry, Runner, blocking};

use crate::ms;

const TREE: &str = r#"
<ReactiveFallback>
  <ReactiveSequence> <BatteryLow/> <Dock/> </ReactiveSequence>
  <Navigate/>
</ReactiveFallback>"#;

#[derive(Clone, Default)]
struct Robot {
    battery_low: bool,
    commands: Arc<Mutex<Vec<&'static str>>>,
    is_braking: Arc<AtomicBool>,
}

impl Robot {
    fn send(&self, command: &'static str) {
        self.commands.lock().unwrap().push(command);
    }

    fn commands(&self) -> Vec<&'static str> {
        self.commands.lock().unwrap().clone()
    }

    fn is_braking(&self) -> bool {
        self.is_braking.load(Ordering::SeqCst)
    }
}

struct Drive(&'static str);

impl Action<Robot> for Drive {
    type Run = ();

    fn issue(&self, robot: &mut Robot, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        robot.send(self.0);
        Ok(())
    }

    fn resume(&self, _: &mut Robot, (): &mut (), _: &mut Call<'_>) -> Outcome {
        Ok(Answer::Running)
    }

    fn halt(&self, robot: &mut Robot, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        robot.send("stop");
        Ok(())
    }

    fn has_stopped(&self, robot: &mut Robot, (): &mut (), _: &mut Call<'_>) -> Outcome<bool> {
        Ok(!robot.is_braking())
    }
}

fn with_traits() -> Registry<Robot> {
    let mut nodes = Registry::new();
    nodes.condition("BatteryLow", |robot: &mut Robot| robot.battery_low);
    nodes.stateful("Navigate", |()| Ok(Drive("navigate"))).stop_within(ms(500));
    nodes.stateful("Dock", |()| Ok(Drive("go")));
    nodes
}

fn with_futures() -> Registry<Robot> {
    async fn drive(robot: Robot, command: &'static str, cancel: Cancel) {
        robot.send(command);
        cancel.cancelled().await;
        std::future::poll_fn(|_| if robot.is_braking() { Poll::Pending } else { Poll::Ready(()) }).await;
        robot.send("stop");
    }
    let mut nodes = with_traits();
    nodes.future("Navigate", |robot, cancel| drive(robot.clone(), "navigate", cancel)).stop_within(ms(500));
    nodes.future("Dock", |robot, cancel| drive(robot.clone(), "go", cancel));
    nodes
}

fn with_closures() -> Registry<Robot> {
    let mut nodes = with_traits();
    for (name, command) in [("Navigate", "navigate"), ("Dock", "go")] {
        nodes.command(
            name,
            move |robot| robot.send(command),
            |_| Answer::Running,
            |robot| robot.send("stop"),
        );
    }
    nodes
}

/// An instance in which `Dock` has just displaced `Navigate`.
fn preempted(nodes: &Registry<Robot>, brakes_slowly: bool) -> (Instance<Robot>, Robot) {
    let (mut instance, mut robot) = (nodes.parse(TREE).unwrap().instance(), Robot::default());
    robot.is_braking.store(brakes_slowly, Ordering::SeqCst);
    instance.tick(&mut robot, ms(0)).unwrap();
    robot.battery_low = true;
    instance.tick(&mut robot, ms(10)).unwrap();
    (instance, robot)
}

#[test]
fn the_motor_ends_on_go_in_the_same_tick() {
    for nodes in [with_traits(), with_futures(), with_closures()] {
        assert_eq!(preempted(&nodes, false).1.commands(), ["navigate", "stop", "go"]);
    }
}

#[test]
fn the_new_action_waits_for_a_slow_cancel_and_the_tick_does_not() {
    for nodes in [with_traits(), with_futures()] {
        let (mut instance, mut robot) = preempted(&nodes, true);
        assert_eq!(instance.tick(&mut robot, ms(20)).unwrap(), Answer::Running);
        assert!(instance.is_stopping() && !robot.commands().contains(&"go"));
        robot.is_braking.store(false, Ordering::SeqCst);
        instance.tick(&mut robot, ms(30)).unwrap();
        assert_eq!(robot.commands(), ["navigate", "stop", "go"]);
    }
}

#[test]
fn a_stop_that_overruns_is_an_error_and_what_waited_never_issues() {
    for nodes in [with_traits(), with_futures()] {
        let (mut instance, mut robot) = preempted(&nodes, true);
        instance.tick(&mut robot, ms(509)).unwrap();
        let error = instance.tick(&mut robot, ms(510)).unwrap_err().to_string();
        assert_eq!(error, "Navigate::5 (<xml>:4): it did not stop within 500ms of its halt");
        assert!(!robot.commands().contains(&"go") && instance.running().count() == 0);
    }
}

#[test]
fn an_action_that_may_be_abandoned_holds_others_back_only_until_its_deadline() {
    let mut nodes = with_traits();
    nodes.stateful("Navigate", |()| Ok(Drive("navigate"))).abandon_after(ms(500));
    let (mut instance, mut robot) = preempted(&nodes, true);
    instance.tick(&mut robot, ms(509)).unwrap();
    assert!(!robot.commands().contains(&"go"));
    instance.tick(&mut robot, ms(510)).unwrap();
    assert_eq!(robot.commands().last(), Some(&"go"));
}

#[test]
fn an_action_waits_only_for_what_shares_a_resource_or_names_none() {
    let cases: [(&[&str], &[&str], bool); 4] = [
        (&["arm"], &["base"], false),
        (&["arm", "base"], &["base"], true),
        (&[], &["base"], true),
        (&["arm"], &[], true),
    ];
    for (old, new, waits) in cases {
        let mut nodes = with_traits();
        nodes.stateful("Navigate", |()| Ok(Drive("navigate"))).uses(old.iter().copied());
        nodes.stateful("Dock", |()| Ok(Drive("go"))).uses(new.iter().copied());
        assert_eq!(!preempted(&nodes, true).1.commands().contains(&"go"), waits, "{old:?} and {new:?}");
    }
}

#[test]
fn the_catch_of_a_halt_sends_its_command_once_the_older_stop_has_landed() {
    let tree =
        with_futures().parse(r#"<TryCatch catch_on_halt="true"> <Navigate/> <Dock/> </TryCatch>"#).unwrap();
    for brakes_slowly in [false, true] {
        let (mut instance, mut robot) = (tree.instance(), Robot::default());
        robot.is_braking.store(brakes_slowly, Ordering::SeqCst);
        instance.tick(&mut robot, ms(0)).unwrap();
        instance.halt(&mut robot).unwrap();
        assert_eq!(robot.commands().len(), if brakes_slowly { 1 } else { 4 });
        robot.is_braking.store(false, Ordering::SeqCst);
        assert!(instance.poll_stopping(&mut robot, ms(10), &mut ()).unwrap());
        assert_eq!(robot.commands(), ["navigate", "stop", "go", "stop"]);
    }
}

/// A runner whose checkpoint is from a process that crashed while it navigated, and whose battery is low by now.
fn after_a_crash(nodes: &Registry<Robot>, path: &std::path::Path) -> Runner<Robot> {
    let tree = nodes.parse(r#"<ReactiveFallback> <BatteryLow/> <Navigate/> </ReactiveFallback>"#).unwrap();
    if !path.exists() {
        let mut crashed = tree.instance();
        crashed.tick(&mut Robot::default(), ms(0)).unwrap();
        crashed.save(path).unwrap();
    }
    let robot = Robot { battery_low: true, ..Robot::default() };
    Runner::new(tree.instance(), robot).clock(VirtualClock::default()).checkpoint(path).unwrap()
}

#[test]
fn a_future_that_a_crash_left_going_is_stopped_by_its_hook() {
    let (mut nodes, folder) = (with_futures(), tempfile::tempdir().unwrap());
    nodes.future("Navigate", |_, _| std::future::pending::<()>()).after_crash(|robot| {
        let robot = robot.clone();
        async move { robot.send("stop") }
    });
    let mut runner = after_a_crash(&nodes, &folder.path().join("saved"));
    assert_eq!(runner.run().unwrap(), Ending::Finished(Answer::Success));
    assert_eq!(runner.world().commands(), ["stop"]);
}

#[test]
fn without_a_hook_that_is_an_error_once() {
    let folder = tempfile::tempdir().unwrap();
    let run = || after_a_crash(&with_futures(), &folder.path().join("saved")).run();
    let error = run().unwrap_err().to_string();
    assert!(error.starts_with("Navigate::3") && error.contains("after_crash"), "{error}");
    assert_eq!(run().unwrap(), Ending::Finished(Answer::Success));
}

#[test]
fn a_future_that_a_stop_has_halted_is_not_taken_for_one_that_a_crash_left() {
    let (nodes, folder) = (with_futures(), tempfile::tempdir().unwrap());
    let mut first = after_a_crash(&nodes, &folder.path().join("saved"));
    first.world_mut().battery_low = false;
    first.advance();
    assert_eq!(first.into_world().commands(), ["navigate", "stop"]);
    assert_eq!(
        after_a_crash(&nodes, &folder.path().join("saved")).run().unwrap(),
        Ending::Finished(Answer::Success)
    );
}

#[test]
fn a_runner_that_starts_paused_stops_what_the_crash_left_going() {
    let folder = tempfile::tempdir().unwrap();
    let mut runner = after_a_crash(&with_traits(), &folder.path().join("saved"));
    runner.world_mut().battery_low = false;
    runner.handle().pause();
    runner.advance();
    assert_eq!(runner.world().commands(), ["stop"]);
    runner.handle().resume();
    runner.advance();
    assert_eq!(runner.world().commands(), ["stop", "navigate"]);
}

#[test]
fn a_thread_that_cancels_slowly_stops_before_the_next_one_goes() {
    let mut nodes = with_traits();
    for (name, command) in [("Navigate", "navigate"), ("Dock", "go")] {
        nodes.future(name, move |robot: &mut Robot, cancel| {
            let robot = robot.clone();
            blocking(cancel, move |cancel| {
                robot.send(command);
                if command == "navigate" {
                    cancel.wait(Duration::MAX);
                    while robot.is_braking() {
                        std::thread::yield_now();
                    }
                    robot.send("stop");
                }
            })
        });
    }
    let (mut instance, mut robot) = preempted(&nodes, true);
    (0..100).for_each(|_| _ = instance.tick(&mut robot, ms(20)).unwrap());
    assert!(instance.is_stopping() && !robot.commands().contains(&"go"));
    robot.is_braking.store(false, Ordering::SeqCst);
    while instance.tick(&mut robot, ms(20)).unwrap() == Answer::Running {
        std::thread::yield_now();
    }
    assert_eq!(robot.commands(), ["navigate", "stop", "go"]);
}

#[test]
fn an_action_that_is_halted_before_it_issues_sends_nothing() {
    for nodes in [with_traits(), with_futures()] {
        let tree = nodes.parse("<Parallel> <Dock/> <AlwaysFailure/> </Parallel>").unwrap();
        let mut robot = Robot::default();
        assert_eq!(tree.instance().tick(&mut robot, ms(0)).unwrap(), Answer::Failure);
        assert_eq!(robot.commands(), [""; 0]);
    }
}

#[test]
fn shutdown_waits_for_a_slow_cancel_until_its_deadline() {
    let tree = with_traits().parse(r#"<Timeout msec="100"> <Navigate/> </Timeout>"#).unwrap();
    let (robot, clock) = (Robot::default(), VirtualClock::default());
    robot.is_braking.store(true, Ordering::SeqCst);
    let error = Runner::new(tree.instance(), robot).clock(clock.clone()).run().unwrap_err();
    assert!(error.to_string().contains("did not stop") && clock.time() == ms(600), "{error}");
}

#[test]
fn dropping_a_runner_halts_what_is_running() {
    let (instance, robot) = preempted(&with_futures(), false);
    drop(Runner::new(instance, robot.clone()));
    assert_eq!(robot.commands(), ["navigate", "stop", "go", "stop"]);
}

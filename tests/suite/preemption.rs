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
    for nodes in [with_traits(), with_futures()] {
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
fn the_wait_ends_at_the_deadline() {
    for nodes in [with_traits(), with_futures()] {
        let (mut instance, mut robot) = preempted(&nodes, true);
        instance.tick(&mut robot, ms(509)).unwrap();
        assert!(!robot.commands().contains(&"go"));
        instance.tick(&mut robot, ms(510)).unwrap();
        assert_eq!(robot.commands().last(), Some(&"go"));
    }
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
    let ending = Runner::new(tree.instance(), robot).clock(clock.clone()).run().unwrap();
    assert_eq!((ending, clock.time()), (Ending::Finished(Answer::Failure), ms(600)));
}

#[test]
fn dropping_a_runner_halts_what_is_running() {
    let (instance, robot) = preempted(&with_futures(), false);
    drop(Runner::new(instance, robot.clone()));
    assert_eq!(robot.commands(), ["navigate", "stop", "go", "stop"]);
}

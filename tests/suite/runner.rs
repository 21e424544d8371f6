//! The runner, on supplied clocks.

use std::sync::{Arc, OnceLock};

use tickwood::runner::{Ending, Handle, RunError, VirtualClock};
use tickwood::{Answer, Crowd, Registry, Runner};

use crate::ms;

const SUCCEEDED: Ending = Ending::Finished(Answer::Success);

#[test]
fn a_sleep_of_a_minute_takes_two_ticks() {
    let tree = Registry::new().parse(r#"<Sequence><Sleep msec="60000"/></Sequence>"#).unwrap();
    let clock = VirtualClock::default();
    let mut runner = Runner::new(tree.instance(), ()).sleep_when_idle().clock(clock.clone());
    assert_eq!(runner.run().unwrap(), SUCCEEDED);
    assert_eq!((runner.statistics().ticks, clock.time()), (2, ms(60_000)));
}

#[test]
fn a_reactive_guard_is_still_polled_by_a_runner_that_sleeps() {
    let mut nodes = Registry::new();
    nodes.condition("Ok", |_: &mut ()| true);
    let tree = nodes.parse(r#"<ReactiveSequence><Ok/><Sleep msec="100"/></ReactiveSequence>"#).unwrap();
    let mut runner = Runner::new(tree.instance(), ()).sleep_when_idle().clock(VirtualClock::default());
    assert_eq!((runner.run().unwrap(), runner.statistics().ticks), (SUCCEEDED, 11));
}

#[test]
fn an_overrun_is_counted_and_the_missed_ticks_are_skipped() {
    let mut nodes = Registry::new();
    nodes.action_with("Work", |(clock, times): &mut (VirtualClock, Vec<u128>), (): &(), call| {
        times.push(call.now().as_millis());
        clock.advance(ms(if times.len() == 2 { 25 } else { 1 }));
        Ok(if times.len() < 4 { Answer::Running } else { Answer::Success })
    });
    let clock = VirtualClock::default();
    let mut runner =
        Runner::new(nodes.parse("<Work/>").unwrap().instance(), (clock.clone(), Vec::new())).clock(clock);
    runner.run().unwrap();
    let statistics = runner.statistics();
    assert_eq!(runner.world().1, [0, 10, 40, 50]);
    assert_eq!((statistics.overruns, statistics.skipped, statistics.longest_tick), (1, 2, ms(25)));
}

#[test]
fn a_write_from_another_thread_wakes_a_sleeping_runner() {
    let xml = r#"<WaitValueUpdate entry="order"><Script code="served := order"/></WaitValueUpdate>"#;
    let tree = Registry::new().parse(xml).unwrap();
    let mut runner = Runner::new(tree.instance(), ()).sleep_when_idle().clock(VirtualClock::default());
    let handle = runner.handle();
    assert!(handle.set("ordr", 7).unwrap_err().to_string().contains("did you mean `order`"));
    std::thread::scope(|scope| {
        scope.spawn(|| handle.set("order", 7).unwrap());
        assert_eq!(runner.run().unwrap(), SUCCEEDED);
    });
    assert_eq!(runner.instance().get("served"), Ok(7));
}

#[test]
fn a_stop_halts_the_tree() {
    let handle = Arc::new(OnceLock::<Handle>::new());
    let mut nodes = Registry::new();
    nodes.action("Work", |handle: &mut Arc<OnceLock<Handle>>| {
        handle.wait().stop();
        Answer::Running
    });
    let tree = nodes.parse(r#"<Work _onHalted="halted := true"/>"#).unwrap();
    let mut runner = Runner::new(tree.instance(), handle.clone()).clock(VirtualClock::default());
    handle.get_or_init(|| runner.handle());
    assert_eq!(runner.run().unwrap(), Ending::Stopped);
    assert_eq!(runner.instance().get("halted"), Ok(true));
}

#[test]
fn a_runner_can_run_again_after_an_error() {
    let tree = Registry::new().parse(r#"<ScriptCondition code="ready"/>"#).unwrap();
    let mut runner = Runner::new(tree.instance(), ()).clock(VirtualClock::default());
    assert!(matches!(runner.run(), Err(RunError::Tick(_))));
    runner.instance_mut().set("ready", true).unwrap();
    assert_eq!(runner.run().unwrap(), SUCCEEDED);
}

#[test]
fn the_async_runner_sleeps_until_a_future_wakes_it() {
    let mut nodes = Registry::new();
    nodes.future("Wait", |_: &mut (), _| tokio::time::sleep(ms(3_600_000)));
    let tree = nodes.parse("<Wait/>").unwrap();
    let mut runner = Runner::new(tree.instance(), ()).sleep_when_idle().clock(VirtualClock::default());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let ending = runtime.unwrap().block_on(runner.run_async(tokio::time::sleep)).unwrap();
    assert_eq!((ending, runner.statistics().ticks), (SUCCEEDED, 2));
}

#[test]
fn a_crowd_ticks_alike_on_one_core_and_on_all_and_reports_each_error() {
    let mut nodes = Registry::new();
    nodes.instant("Halve", |number: &mut u32| {
        *number = number.checked_sub(1).ok_or("nothing is left")? / 2;
        Ok::<_, &str>(())
    });
    let mut crowds = [(); 2].map(|()| Crowd::new(nodes.parse("<Halve/>").unwrap()));
    crowds.iter_mut().for_each(|crowd| crowd.extend((0..2000).map(|index| index % 1000)));
    for result in [crowds[0].tick(ms(0)), crowds[1].par_tick(ms(0))] {
        assert_eq!(result.unwrap_err().0.iter().map(|(index, _)| *index).collect::<Vec<_>>(), [0, 1000]);
    }
    assert!(crowds.iter().all(|crowd| crowd[1999].1 == 499));
}

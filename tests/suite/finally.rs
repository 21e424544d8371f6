//! `Finally` with real actions. The conformance cases have the order of its calls.

use std::path::Path;

use tickwood::runner::{Ending, Next, VirtualClock};
use tickwood::{Action, Answer, Call, Outcome, Ports, Registry, Runner, Setting, Tree};

use crate::ms;

type Log = Vec<String>;

/// Takes `ticks` to finish, fails if `works` is false, and takes `stop_ms` to stop.
#[derive(Ports)]
struct Motor {
    #[port(default = 1000)]
    ticks: Setting<u32>,
    #[port(default = true)]
    works: Setting<bool>,
    #[port(default = 0)]
    stop_ms: Setting<u64>,
}

impl Action<Log> for Motor {
    type Run = u32;
    const TIMED: bool = true;

    fn issue(&self, log: &mut Log, _: &mut u32, call: &mut Call<'_>) -> Outcome<()> {
        log.push(format!("{} go", call.node().name()));
        Ok(())
    }

    fn resume(&self, log: &mut Log, ticks: &mut u32, call: &mut Call<'_>) -> Outcome {
        *ticks += 1;
        if *ticks < *self.ticks {
            return Ok(Answer::Running);
        }
        log.push(format!("{} done", call.node().name()));
        Ok((*self.works).into())
    }

    fn halt(&self, _: &mut Log, _: &mut u32, call: &mut Call<'_>) -> Outcome<()> {
        call.start_timer(ms(*self.stop_ms));
        Ok(())
    }

    fn has_stopped(&self, log: &mut Log, _: &mut u32, call: &mut Call<'_>) -> Outcome<bool> {
        log.extend(call.timer_expired().then(|| format!("{} stop", call.node().name())));
        Ok(call.timer_expired())
    }
}

fn tree(xml: &str) -> Tree<Log> {
    let mut nodes = Registry::new();
    for name in ["Work", "Park", "Lock", "Dock"] {
        nodes.stateful(name, Motor::setup).stop_within(ms(100)).uses(["arm"]);
    }
    nodes.stateful("Brake", Motor::setup).uses(["base"]);
    nodes.instant("Explode", |_| Err::<(), _>("boom"));
    nodes.parse(xml).unwrap()
}

fn runner(xml: &str) -> Runner<Log> {
    Runner::new(tree(xml).instance(), Log::new()).clock(VirtualClock::default())
}

fn run(xml: &str) -> (Result<Ending, String>, String) {
    let mut runner = runner(xml);
    (runner.run().map_err(|error| error.to_string()), runner.world().join(", "))
}

#[test]
fn a_run_is_not_over_until_its_clean_up_is() {
    let ran =
        run(r#"<Timeout msec="30"> <Finally> <Work stop_ms="20"/> <Park ticks="3"/> </Finally> </Timeout>"#);
    assert_eq!(ran, (Ok(Ending::Finished(Answer::Failure)), "Work go, Work stop, Park go, Park done".into()));
}

#[test]
fn what_displaces_a_clean_up_waits_for_it_unless_their_resources_differ() {
    let (_, log) = run(r#"
        <Fallback>
          <Timeout msec="10"> <Finally> <Work/> <Sequence> <Sleep msec="20"/> <Park ticks="2"/> </Sequence> </Finally> </Timeout>
          <Parallel> <Dock ticks="1"/> <Brake ticks="1"/> </Parallel>
        </Fallback>"#);
    assert_eq!(log, "Work go, Work stop, Brake go, Brake done, Park go, Park done, Dock go, Dock done");
}

#[test]
fn an_inner_clean_up_comes_before_the_outer_one_and_leaves_it_its_time() {
    let inner = r#"<Finally halt_timeout_msec="9000"> <Work/> <Park ticks="600"/> </Finally>"#;
    let ran =
        run(&format!(r#"<Timeout msec="30"> <Finally> {inner} <Lock ticks="2"/> </Finally> </Timeout>"#));
    let log = "Work go, Work stop, Park go, Park done, Lock go, Lock done";
    assert_eq!(ran, (Ok(Ending::Finished(Answer::Failure)), log.into()));
}

#[test]
fn a_clean_up_runs_to_its_end_after_an_error() {
    let (ending, log) =
        run(r#"<Finally> <Explode/> <Sequence> <Park ticks="2"/> <Lock ticks="1"/> </Sequence> </Finally>"#);
    assert!(ending.unwrap_err().ends_with("boom"));
    assert_eq!(log, "Park go, Park done, Lock go, Lock done");
}

#[test]
fn an_error_in_a_clean_up_halts_that_one_and_no_other() {
    let (ending, log) = run(r#"
        <Timeout msec="10"> <Parallel>
          <Finally> <Sleep msec="99"/> <Parallel> <Park/> <Delay delay_msec="20"> <Explode/> </Delay> </Parallel> </Finally>
          <Finally> <Sleep msec="99"/> <Lock ticks="5"/> </Finally>
        </Parallel> </Timeout>"#);
    assert!(ending.unwrap_err().ends_with("boom"));
    assert_eq!(log, "Park go, Lock go, Park stop, Lock done");
}

#[test]
fn a_clean_up_never_sends_what_waited_for_a_stop_that_overran_but_can_fall_back() {
    let (ending, log) = run(r#"
        <Timeout msec="10">
          <Finally> <Work stop_ms="500"/> <Fallback> <Park/> <Brake ticks="1"/> </Fallback> </Finally>
        </Timeout>"#);
    assert!(ending.unwrap_err().starts_with("Work::3"));
    assert_eq!(log, "Work go, Brake go, Brake done");
}

#[test]
fn a_failure_of_main_keeps_its_cause() {
    let mut runner = runner(
        r#"<Finally> <Work ticks="1" works="false"/> <Inverter> <Park ticks="1" works="false"/> </Inverter> </Finally>"#,
    );
    runner.run().unwrap();
    assert_eq!(runner.instance().failure().unwrap().node.name(), "Work");
}

/// One life of a process: it stops after that many turns, unless the mission ends first.
fn life(xml: &str, path: &Path, turns: usize) -> (Ending, String) {
    let mut runner = runner(xml).checkpoint(path).unwrap();
    for turn in 0.. {
        if turn == turns {
            runner.handle().stop();
        }
        if let Next::End(ending) = runner.advance() {
            return (ending.unwrap(), runner.world().join(", "));
        }
    }
    unreachable!()
}

#[test]
fn after_a_stop_has_cleaned_up_main_starts_over_and_earlier_steps_do_not() {
    let xml = r#"
        <Sequence>
          <Dock ticks="1" _onSuccess="holds := false"/>
          <Finally>
            <Sequence> <Lock ticks="1" _failureIf="holds" _onSuccess="holds = true"/> <Work ticks="3"/> </Sequence>
            <Park ticks="1" _onSuccess="holds = false"/>
          </Finally>
        </Sequence>"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    assert!(life(xml, &path, 3).1.ends_with("Lock done, Work go, Work stop, Park go, Park done"));
    let rest = "Lock go, Lock done, Work go, Work done, Park go, Park done";
    assert_eq!(life(xml, &path, 99), (Ending::Finished(Answer::Success), rest.into()));
}

#[test]
fn a_clean_up_that_a_stop_saw_to_its_end_keeps_its_answer_and_does_not_run_again() {
    for (works, answer) in [(true, Answer::Success), (false, Answer::Failure)] {
        let xml = format!(r#"<Finally> <Work ticks="1"/> <Park ticks="3" works="{works}"/> </Finally>"#);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("saved");
        assert_eq!(life(&xml, &path, 2), (Ending::Stopped, "Work go, Work done, Park go, Park done".into()));
        assert_eq!(life(&xml, &path, 99), (Ending::Finished(answer), String::new()));
    }
}

//! Saving an instance, and going on from there.

use tickwood::runner::{Ending, RunError, VirtualClock};
use tickwood::{Answer, Instance, Runner, Snapshot};
use tickwood_analysis::inspect::Inspection;

use crate::pharmacy::{self, Bed, Log, XML};
use crate::{cases, ms};

/// In the first dose, with `Count` at 1.
fn midway(tree: &tickwood::Tree<Log>) -> Instance<Log> {
    let mut instance = tree.instance();
    (0..2).for_each(|tick| _ = instance.tick(&mut Log::new(), ms(100 * tick)).unwrap());
    instance
}

fn finish(mut instance: Instance<Log>) -> String {
    let mut log = Log::new();
    while instance.tick(&mut log, ms(0)).unwrap() == Answer::Running {}
    assert_eq!((instance.get("doses"), instance.get("bed")), (Ok(2), Ok(Bed { row: 4 })));
    assert_eq!((instance.get("ratio"), instance.get("ward")), (Ok(0.1), Ok("내과".to_owned())));
    log.join(", ")
}

const REST: &str = "2, dispense 7 again, 3, count, dispense 8, 1, 2, 3";

#[test]
fn every_case_goes_on_unchanged_from_every_tick() {
    for case in cases::all().iter().filter(|case| case.expect.is_some()) {
        let whole = cases::rest_of(case.start().unwrap()).unwrap();
        let mut simulation = case.start().unwrap();
        for done in 0..=whole.len() {
            let bytes = simulation.instance().snapshot().unwrap().to_bytes();
            let rest = cases::rest_of(case.resume(&Snapshot::from_bytes(&bytes).unwrap()).unwrap()).unwrap();
            assert_eq!(rest, whole[done..], "{} after tick {done}", case.name);
            _ = simulation.tick(&mut ());
        }
    }
}

#[test]
fn a_resumable_action_goes_on_and_any_other_is_started_again() {
    let tree = pharmacy::tree();
    assert_eq!(finish(tree.restore(&midway(&tree).snapshot().unwrap(), ms(0)).unwrap()), REST);
}

#[test]
fn a_snapshot_of_format_1_opens_whole() {
    let (tree, snapshot) = (pharmacy::tree(), Snapshot::open(pharmacy::fixture("format1.snapshot")).unwrap());
    let instance = tree.restore(&snapshot, ms(0)).unwrap();
    assert_eq!((instance.ticks(), instance.next_deadline()), (2, Some(ms(900))));
    assert_eq!(finish(instance), REST);

    let mut shown = Vec::new();
    Inspection::new(snapshot).unwrap().write_text(&mut shown).unwrap();
    let shown = String::from_utf8(shown).unwrap();
    for line in [
        "Sequence: RUNNING [index 3]",
        "Timeout: RUNNING [900 ms left]",
        "Dispense: RUNNING [starts again]",
        r#"bed = {"row":4}"#,
    ] {
        assert!(shown.contains(line), "{shown}");
    }
}

#[test]
fn an_action_that_a_crash_left_going_is_halted_even_if_it_never_starts_again() {
    let (tree, mut log) = (pharmacy::tree(), Log::new());
    tree.restore(&midway(&tree).snapshot().unwrap(), ms(0)).unwrap().halt(&mut log).unwrap();
    assert_eq!(log, ["stop"]);
}

#[test]
fn an_entry_that_cannot_be_stored_is_named_unless_it_is_transient() {
    let error = midway(&pharmacy::leaves().parse(XML).unwrap()).snapshot().unwrap_err().to_string();
    assert!(error.contains("`bed`") && error.contains("`Bed`"), "{error}");

    let tree = pharmacy::leaves().transient("bed").parse(XML).unwrap();
    let restored = tree.restore(&midway(&tree).snapshot().unwrap(), ms(0)).unwrap();
    assert!(restored.get::<Bed>("bed").is_err() && restored.get("doses") == Ok(0));
}

#[test]
fn every_truncation_and_every_change_of_one_byte_is_refused() {
    let mut bytes = std::fs::read(pharmacy::fixture("format1.snapshot")).unwrap();
    for at in 0..bytes.len() {
        assert!(Snapshot::from_bytes(&bytes[..at]).is_err());
        for flip in 1..=u8::MAX {
            bytes[at] ^= flip;
            assert!(Snapshot::from_bytes(&bytes).is_err());
            bytes[at] ^= flip;
        }
    }
    bytes[16] = 2;
    assert!(Snapshot::from_bytes(&bytes).unwrap_err().to_string().contains("format 2, which is newer"));
}

#[test]
fn comments_and_layout_do_not_make_another_tree_but_an_edit_does() {
    let snapshot = midway(&pharmacy::tree()).snapshot().unwrap();
    let restore =
        |xml: &str| pharmacy::leaves().storable::<Bed>("Bed").parse(xml).unwrap().restore(&snapshot, ms(0));
    assert!(restore(&XML.replace('\n', "\r\n\t<!-- note -->").replace("doses += 1", "doses+=1")).is_ok());
    for (old, new) in
        [("1000", "1001"), ("Fallback", "ReactiveFallback"), ("+= 1", "+= 2"), ("<Unlock/>", "")]
    {
        assert!(restore(&XML.replace(old, new)).unwrap_err().to_string().contains("different tree"));
    }
}

#[test]
fn no_action_issues_unless_its_checkpoint_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let runner = Runner::new(pharmacy::tree().instance(), Log::new()).clock(VirtualClock::default());
    let mut runner = runner.checkpoint(folder.path().join("missing/mission.snapshot")).unwrap();
    assert!(matches!(runner.run(), Err(RunError::Checkpoint(_))));
    assert_eq!(runner.into_world(), Log::new());
}

#[test]
fn a_mission_that_has_finished_is_not_done_again() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let runner = Runner::new(pharmacy::tree().instance(), Log::new()).clock(VirtualClock::default());
        let mut runner = runner.checkpoint(folder.path().join("mission.snapshot")).unwrap();
        assert_eq!(runner.run().unwrap(), Ending::Finished(Answer::Success));
        runner.into_world().len()
    };
    assert_eq!((run(), run()), (10, 0));
}

#[test]
fn a_suspended_action_is_stopped_and_then_started_again_in_its_place() {
    let (mut instance, mut log) = (midway(&pharmacy::tree()), Log::new());
    instance.suspend(&mut log, &mut ()).unwrap();
    assert_eq!(log, ["stop"]);
    assert!(finish(instance).starts_with("count, dispense 7 again, 1"));
}

/// Stops its runner in the tick with that number.
struct StopAt(tickwood::runner::Handle, u64);

impl tickwood::Observer for StopAt {
    fn tick_started(&mut self, _: &tickwood::outline::Outline, number: u64, _: std::time::Duration) {
        if number == self.1 {
            self.0.stop();
        }
    }
}

#[test]
fn a_run_after_a_stop_goes_on_from_the_checkpoint_and_halted_actions_issue_again() {
    for is_same_runner in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let start = || {
            let mut instance = pharmacy::leaves().transient("bed").parse(XML).unwrap().instance();
            instance.set("bed", Bed { row: 4 }).unwrap();
            Runner::new(instance, Log::new())
                .clock(VirtualClock::default())
                .checkpoint(folder.path().join("saved"))
                .unwrap()
        };
        let runner = start();
        let handle = runner.handle();
        let mut runner = runner.observe(StopAt(handle, 6));
        assert_eq!(runner.run().unwrap(), Ending::Stopped);
        assert_eq!(
            std::mem::take(runner.world_mut()).join(", "),
            "count, dispense 7, 1, 2, 3, count, dispense 8, 1, stop"
        );
        runner = if is_same_runner { runner } else { start() };
        runner.instance_mut().set("ratio", 0.5).unwrap();
        assert_eq!(runner.run().unwrap(), Ending::Finished(Answer::Success));
        assert_eq!(runner.world().join(", "), "count, dispense 8 again, 1, 2, 3");
        assert_eq!(
            (runner.instance().get("ratio"), runner.instance().get("bed")),
            (Ok(0.5), Ok(Bed { row: 4 }))
        );
    }
}

#[test]
fn a_pause_does_not_repeat_an_action_that_had_just_finished() {
    let mut nodes = tickwood::Registry::new();
    nodes.future("Dose", |doses: &mut u32, _| {
        *doses += 1;
        std::future::ready(())
    });
    let instance = nodes.parse("<Sequence><Dose/><Dose/></Sequence>").unwrap().instance();
    let mut runner = Runner::new(instance, 0).clock(VirtualClock::default());
    runner.advance();
    runner.handle().pause();
    runner.advance();
    assert_eq!(*runner.world(), 1);
    runner.handle().resume();
    assert_eq!((runner.run().unwrap(), *runner.world()), (Ending::Finished(Answer::Success), 2));
}

//! Recording a run, and playing it again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use serde_json::Value;
use tickwood::runner::VirtualClock;
use tickwood::{Answer, Instance, Registry, Runner};
use tickwood_analysis::{Scenario, Trace};
use tickwood_monitor::{Difference, Ending, Monitor, Played, Recorder, Recording, Replay};

use crate::pharmacy::{self, Log};
use crate::random_trees;
use crate::random_world::{World, dice};
use crate::{cases, custom_nodes, ms, project, seeded};

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.mcap");
    (folder, path)
}

/// A line for each tick, or the text of its error.
fn try_replay(path: &Path) -> Result<(Vec<Value>, Ending), tickwood_monitor::Error> {
    let (mut replay, mut lines) = (Replay::new(Recording::open(path)?, &Registry::new())?, Vec::new());
    while let Some(played) = replay.tick(&mut ())? {
        lines.push(match played {
            Played::Tick(tick) => cases::line(&tick),
            Played::Error(_, error) => error.into(),
        });
    }
    Ok((lines, replay.ending()))
}

/// Ticks, and gives what a replay should.
fn tick<C: 'static>(
    instance: &mut Instance<C>,
    world: &mut C,
    recorder: &mut Recorder,
    trace: &mut Trace,
) -> Value {
    let ticked = instance.tick_observed(world, ms(10 * instance.ticks()), &mut (recorder, &mut *trace));
    let line = ticked.map_or_else(|error| error.to_string().into(), |_| cases::line(&trace.of(instance)));
    trace.clear();
    line
}

fn record_pharmacy(tree: &tickwood::Tree<Log>, path: &Path) -> Vec<Value> {
    let (mut instance, mut trace) = (tree.instance(), Trace::default());
    let mut recorder = Recorder::create(path, &instance).unwrap();
    let lines = (0..9).map(|number| {
        match number {
            1 => instance.set("ratio", f64::NAN).unwrap(),
            2 => instance.set("ward", vec![1.5, 2.0]).unwrap(),
            3 => instance.halt_observed(&mut Log::new(), &mut (&mut recorder, &mut trace)).unwrap(),
            _ => {}
        }
        let line = tick(&mut instance, &mut Log::new(), &mut recorder, &mut trace);
        recorder.progress().flush();
        line
    });
    lines.collect()
}

#[test]
fn every_case_replays_unchanged() {
    let (_folder, path) = scratch();
    for case in cases::all() {
        let Ok(mut simulation) = case.start() else { continue };
        let file = std::fs::File::create(&path).unwrap();
        let (mut recorder, mut lines) = (Recorder::new(file, simulation.instance()).unwrap(), Vec::new());
        while !simulation.is_over() && !lines.last().is_some_and(Value::is_string) {
            match simulation.tick_observed(&mut (), &mut recorder) {
                Ok(tick) => lines.push(cases::line(&tick)),
                Err(tickwood_analysis::Error::Tick(error)) => lines.push(error.to_string().into()),
                Err(_) => break,
            }
        }
        recorder.finish().unwrap();
        assert_eq!(try_replay(&path).unwrap(), (lines, Ending::Whole), "{}", case.name);
        let mut replay = Replay::new(Recording::open(&path).unwrap(), &Registry::new()).unwrap();
        assert!(replay.against(&project(&case.xml), None, &mut ()).unwrap().is_none(), "{}", case.name);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_run_with_errors_and_pauses_replays_unchanged_from_any_tick(
        root in random_trees::tree(4, 20),
        dice in dice(),
        faults in prop::collection::vec((0..80usize, any::<bool>()), 0..5),
        (begin, pause) in (0..3, 0..12),
    ) {
        let ((_folder, path), mut trace) = (scratch(), Trace::default());
        let (mut instance, mut world) = (random_trees::start(root), World { faults, ..World::new(dice) });
        (0..begin).for_each(|number| _ = instance.tick(&mut world, ms(10 * number as u64)));
        let (mut recorder, mut lines) = (Recorder::create(&path, &instance).unwrap(), Vec::new());
        for number in 0..12 {
            if number == pause && world.faults.is_empty() {
                instance.suspend(&mut world, &mut recorder).unwrap();
            }
            lines.push(tick(&mut instance, &mut world, &mut recorder, &mut trace));
        }
        drop(recorder);
        prop_assert_eq!(try_replay(&path).unwrap(), (lines, Ending::Whole));
    }
}

#[test]
fn types_that_the_replay_lacks_keep_their_text() {
    let (_folder, path) = scratch();
    let lines = record_pharmacy(&pharmacy::leaves().parse(pharmacy::XML).unwrap(), &path);
    assert_eq!(lines[0]["blackboard"]["bed"], "Bed { row: 4 }");
    assert_eq!(try_replay(&path).unwrap(), (lines, Ending::Whole));
}

#[test]
fn a_recording_of_format_1_opens_whole() {
    let (_folder, path) = scratch();
    let lines = record_pharmacy(&pharmacy::tree(), &path);
    assert_eq!(try_replay(pharmacy::fixture("format1.mcap").as_ref()).unwrap(), (lines, Ending::Whole));
}

#[test]
fn a_recording_that_is_cut_off_replays_up_to_there_and_says_so() {
    let (whole, (_folder, path)) = (std::fs::read(pharmacy::fixture("format1.mcap")).unwrap(), scratch());
    let (all, _) = try_replay(pharmacy::fixture("format1.mcap").as_ref()).unwrap();
    let mut most = None;
    for length in (0..whole.len()).step_by(61) {
        std::fs::write(&path, &whole[..length]).unwrap();
        let Ok((lines, ending)) = try_replay(&path) else {
            assert_eq!(most, None);
            continue;
        };
        assert_eq!((&lines[..], ending), (&all[..lines.len()], Ending::CutOff(lines.len() as u64)));
        most = Some(lines.len());
    }
    assert_eq!(most, Some(all.len()));
}

#[test]
fn a_changed_byte_never_gives_a_wrong_tick() {
    let (whole, (_folder, path)) = (std::fs::read(pharmacy::fixture("format1.mcap")).unwrap(), scratch());
    let (all, _) = try_replay(pharmacy::fixture("format1.mcap").as_ref()).unwrap();
    for at in (0..whole.len()).step_by(37) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        std::fs::write(&path, bytes).unwrap();
        if let Ok((lines, ending)) = try_replay(&path) {
            assert!(all.starts_with(&lines) && (lines == all || ending != Ending::Whole), "byte {at}");
        }
    }
}

/// A disk that stalls while its gate is locked, and is full after `room` bytes.
struct Disk {
    file: std::fs::File,
    gate: Arc<Mutex<()>>,
    room: usize,
}

impl std::io::Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        drop(self.gate.lock());
        self.room = self.room.checked_sub(bytes.len()).ok_or(std::io::ErrorKind::StorageFull)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn on_disk(path: &Path, room: usize) -> (Instance<()>, Recorder, Arc<Mutex<()>>) {
    let mut instance =
        Registry::new().parse(r#"<SetBlackboard output_key="list" value="{source}"/>"#).unwrap().instance();
    instance.set("source", vec![1]).unwrap();
    let (file, gate) = (std::fs::File::create(path).unwrap(), Arc::default());
    let recorder = Recorder::new(Disk { file, gate: Arc::clone(&gate), room }, &instance).unwrap();
    (instance, recorder, gate)
}

#[test]
fn a_stalled_disk_blocks_no_tick_and_the_file_says_what_was_dropped() {
    let (_folder, path) = scratch();
    let (mut instance, mut recorder, gate) = on_disk(&path, usize::MAX);
    let stall = gate.lock();
    while recorder.progress().dropped() == 0 {
        instance.tick_observed(&mut (), ms(0), &mut recorder).unwrap();
    }
    drop(stall);
    recorder.progress().flush();
    instance.tick_observed(&mut (), ms(0), &mut recorder).unwrap();
    recorder.finish().unwrap();
    let (lines, ending) = try_replay(&path).unwrap();
    assert_eq!((lines.len() as u64, ending), (instance.ticks() - 2, Ending::Dropped(instance.ticks() - 2)));
}

#[test]
fn a_full_disk_is_reported_and_leaves_a_recording_that_is_cut_off() {
    let (_folder, path) = scratch();
    let (mut instance, mut recorder, _) = on_disk(&path, 10_000);
    while recorder.progress().error().is_none() {
        instance.tick_observed(&mut (), ms(0), &mut recorder).unwrap();
        recorder.progress().flush();
    }
    instance.tick_observed(&mut (), ms(0), &mut recorder).unwrap();
    assert!(recorder.finish().unwrap_err().to_string().contains("no storage space"));
    assert_eq!(try_replay(&path).unwrap().1, Ending::CutOff(instance.ticks() - 2));
}

#[test]
fn a_tick_that_the_recorder_missed_is_an_error_and_an_old_file_is_kept() {
    let (_folder, path) = scratch();
    let mut instance = pharmacy::tree().instance();
    let mut recorder = Recorder::create(&path, &instance).unwrap();
    instance.tick(&mut Log::new(), ms(0)).unwrap();
    instance.tick_observed(&mut Log::new(), ms(0), &mut recorder).unwrap();
    drop(recorder);
    (0..2).for_each(|_| drop(Recorder::create(&path, &instance).unwrap()));
    assert!(path.with_extension("2.mcap").exists());
    std::fs::write(&path, "notes").unwrap();
    assert!(Recorder::create(&path, &instance).is_err());
    assert!(
        try_replay(&path.with_extension("1.mcap")).unwrap_err().to_string().contains("observe every tick")
    );
}

#[test]
fn a_runner_that_resumes_is_recorded_from_there_in_either_order() {
    for records_first in [true, false] {
        let (folder, path) = scratch();
        let saved = folder.path().join("saved");
        std::fs::copy(pharmacy::fixture("format1.snapshot"), &saved).unwrap();
        let runner = Runner::new(pharmacy::tree().instance(), Log::new()).clock(VirtualClock::default());
        match records_first {
            true => runner.record(&path).unwrap().checkpoint(saved).unwrap().run().unwrap(),
            false => runner.checkpoint(saved).unwrap().record(&path).unwrap().run().unwrap(),
        };
        let (lines, _) = try_replay(&path).unwrap();
        assert_eq!(
            (&lines[0]["tick"], &lines.last().unwrap()["blackboard"]["doses"]),
            (&3.into(), &2.into())
        );
    }
}

#[test]
fn a_custom_node_replays_only_with_a_registry_that_has_it() {
    let ((_folder, path), mut instance) = (scratch(), custom_nodes::backwards());
    let mut recorder = Recorder::create(&path, &instance).unwrap();
    (0..2).for_each(|tick| _ = instance.tick_observed(&mut 2, ms(10 * tick), &mut recorder).unwrap());
    drop(recorder);
    assert!(try_replay(&path).unwrap_err().to_string().contains("custom node `Backwards`"));
    let mut replay = Replay::new(Recording::open(&path).unwrap(), &custom_nodes::nodes()).unwrap();
    while replay.tick(&mut 2).unwrap().is_some() {}
    assert_eq!(
        (replay.instance().last_answer(), replay.instance().get("log")),
        (Some(Answer::Success), Ok("ca".to_owned()))
    );
}

const ERRAND: &str = r#"<ReactiveSequence>
    <Condition ID="Charged"/> <Condition ID="Clear"/>
    <Sequence> <Plan out="{goal}"/> <Timeout msec="500"><Drive to="{goal}"/></Timeout> </Sequence>
</ReactiveSequence>"#;

fn record_errand(path: &Path) {
    let scenario =
        r#"leaves = { Clear = "S, F from tick 6", Drive = "R", Plan = { outputs = { out = 4 } } }"#;
    let mut simulation =
        Scenario::from_toml(scenario).unwrap().start(&Registry::new(), &project(ERRAND), None).unwrap();
    let mut recorder = Recorder::create(path, simulation.instance()).unwrap();
    while !simulation.is_over() {
        simulation.tick_observed(&mut (), &mut recorder).unwrap();
    }
}

#[test]
fn an_edited_tree_differs_where_it_first_acts_otherwise() {
    let (_folder, path) = scratch();
    record_errand(&path);
    let against = |old: &str, new: &str| {
        let mut replay = Replay::new(Recording::open(&path).unwrap(), &Registry::new()).unwrap();
        let found = replay.against(&project(&ERRAND.replace(old, new)), None, &mut ()).unwrap();
        found.map(|Difference { tick, recorded, edited, .. }| format!("{tick}: {recorded} | {edited}"))
    };
    assert_eq!(against(r#"<Condition ID="Charged"/>"#, ""), None);
    assert_eq!(against("500", "400"), None);
    assert_eq!(
        against(r#"<Condition ID="Clear"/>"#, "").unwrap(),
        r#"6: halt Drive(to="4") | resume Drive(to="4")"#
    );
    assert_eq!(against("500", "20").unwrap(), r#"3: resume Drive(to="4"): RUNNING | halt Drive(to="4")"#);
    assert_eq!(
        against(r#"to="{goal}""#, r#"to="5""#).unwrap(),
        r#"1: start Drive(to="4"): RUNNING | start Drive(to="5")"#
    );
    assert_eq!(against("goal", "place"), None);
    assert!(
        against("Charged", "Docked").unwrap().ends_with("check Docked, whose answer then is not recorded")
    );
}

#[test]
fn exports_have_each_run_with_its_times() {
    let ((_folder, path), mut trace, mut btlog) = (scratch(), Vec::new(), Vec::new());
    record_errand(&path);
    Recording::open(&path).unwrap().write_chrome_trace(&mut trace).unwrap();
    let trace: Value = serde_json::from_slice(&trace).unwrap();
    let named = |name: &'static str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["name"] == name)
    };
    let drive = named("Drive").next().unwrap();
    assert_eq!(
        (&drive["ts"], &drive["dur"], &drive["args"]["result"]),
        (&0.0.into(), &50_000.0.into(), &"halted".into())
    );
    assert_eq!((named("Clear").count(), &named("goal").next().unwrap()["args"]["value"]), (2, &4.0.into()));

    Recording::open(&path).unwrap().write_btlog(&mut btlog).unwrap();
    let xml_end = 23 + u32::from_le_bytes(btlog[19..23].try_into().unwrap()) as usize;
    assert!(btlog.starts_with(b"BTCPP4-FileLogger2\x01") && btlog[..xml_end].ends_with(b"</root>\n"));
    // The root is back to IDLE after 50,000 microseconds.
    assert_eq!(btlog[xml_end + 8..].chunks(9).last().unwrap(), [0x50, 0xc3, 0, 0, 0, 0, 1, 0, 0]);
}

#[test]
fn entries_from_before_the_recorder_are_there_and_count_as_written_once() {
    let xml = r#"<Sequence><SkipUnlessUpdated entry="x"><Script code="y := x"/></SkipUnlessUpdated><Sleep msec="0"/></Sequence>"#;
    let tree = Registry::new().parse(xml).unwrap();
    for (ticks, is_restored) in [(0, false), (0, true), (1, false)] {
        let ((_folder, path), mut instance) = (scratch(), tree.instance());
        instance.set("x", 1).unwrap();
        (0..ticks).for_each(|_| _ = instance.tick(&mut (), ms(0)));
        instance =
            if is_restored { tree.restore(&instance.snapshot().unwrap(), ms(0)).unwrap() } else { instance };
        let mut recorder = Recorder::create(&path, &instance).unwrap();
        let line = tick(&mut instance, &mut (), &mut recorder, &mut Trace::default());
        drop(recorder);
        assert_eq!(try_replay(&path).unwrap().0, [line]);
        let mut replay = Replay::new(Recording::open(&path).unwrap(), &Registry::new()).unwrap();
        let against = replay.against(&project(&xml.replace("y :=", "z :=")), None, &mut ());
        assert_eq!(against.ok().map(|found| found.is_none()), (ticks == 0).then_some(true));
    }
}

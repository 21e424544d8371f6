//! Random trees under a real runner, with stops, errors, pauses and crashes at random moments.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use tickwood::builder::Node;
use tickwood::runner::{Next, VirtualClock};
use tickwood::{Registry, Runner};
use tickwood_monitor::{Ending, Recorder, Recording, Replay};

use crate::random_trees::{start, tree};
use crate::random_world::{World, dice};
use crate::seeded;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Nothing,
    Stop,
    Pause,
    Resume,
    Crash,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let rare = select(vec![Event::Stop, Event::Pause, Event::Resume, Event::Resume, Event::Crash]);
    prop::collection::vec(prop_oneof![2 => Just(Event::Nothing), 1 => rare], 1..25)
}

fn faults() -> impl Strategy<Value = Vec<(usize, bool)>> {
    prop::collection::vec((0..60_usize, any::<bool>()), 0..4)
}

fn new_runner(root: &Node, world: World, checkpoint: Option<&Path>) -> Runner<World> {
    let runner = Runner::new(start(root.clone()), world).clock(VirtualClock::default());
    match checkpoint {
        Some(path) => runner.checkpoint(path).unwrap(),
        None => runner,
    }
}

/// Plays the events, one before each of the runner's turns, and then stops it. Without a checkpoint there is no crash.
fn play(mut runner: Runner<World>, root: &Node, events: &[Event], checkpoint: Option<&Path>) -> World {
    for event in events {
        match event {
            Event::Stop => runner.handle().stop(),
            Event::Pause => runner.handle().pause(),
            Event::Resume => runner.handle().resume(),
            Event::Crash if checkpoint.is_some() => {
                let (_, mut world) = runner.into_parts();
                world.orphans.append(&mut world.active);
                world.orphans.extend(std::mem::take(&mut world.stopping).into_keys());
                runner = new_runner(root, world, checkpoint);
            }
            Event::Nothing | Event::Crash => {}
        }
        runner.advance();
        let world = runner.world_mut();
        world.has_repeated_a_tick =
            checkpoint.is_some() && world.faults.iter().any(|(call, _)| *call < world.log.len());
    }
    runner.handle().stop();
    while !matches!(runner.advance(), Next::End(_)) {}
    runner.into_parts().1
}

fn assert_is_at_rest(world: &World, root: &Node) -> Result<(), TestCaseError> {
    let left = (&world.active, &world.orphans, &world.open, &world.stopping);
    let is_at_rest = left.0.is_empty() && left.1.is_empty() && left.2.is_empty() && left.3.is_empty();
    prop_assert!(
        is_at_rest && world.misdeeds.is_empty(),
        "{left:?} {:?}\n{:?}\n{}",
        world.misdeeds,
        world.log,
        root.to_xml("")
    );
    Ok(())
}

/// Memory, where there is such a folder, since each checkpoint is synced.
fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn all_that_began_ends_once_and_the_run_replays(root in tree(4, 24), dice in dice(), events in events(), faults in faults()) {
        let (folder, world) = (scratch(), World { faults, stops_slowly: true, ..World::new(dice) });
        let (runner, path) = (new_runner(&root, world, None), folder.path().join("run.mcap"));
        let recorder = Recorder::create(&path, runner.instance()).unwrap().lossless();
        assert_is_at_rest(&play(runner.observe(recorder), &root, &events, None), &root)?;

        let mut replay = Replay::new(Recording::open(&path).unwrap(), &Registry::<()>::new()).unwrap();
        while replay.tick(&mut ()).map_err(|error| TestCaseError::fail(format!("{error}\n{}", root.to_xml(""))))?.is_some() {}
        prop_assert_eq!(replay.ending(), Ending::Whole);
    }

    #[test]
    fn all_that_began_ends_once_through_crashes_too(root in tree(4, 24), dice in dice(), events in events(), faults in faults()) {
        let (folder, world) = (scratch(), World { faults, stops_slowly: true, ..World::new(dice) });
        let path = folder.path().join("mission.snapshot");
        assert_is_at_rest(&play(new_runner(&root, world, Some(&path)), &root, &events, Some(&path)), &root)?;
    }
}

//! `sleep_when_idle` never changes a result.

use proptest::prelude::*;
use tickwood::builder::{Node, leaf, node, timeout};
use tickwood::runner::VirtualClock;
use tickwood::{Runner, Value};

use crate::random_trees::{start, tree, tree_of_timers};
use crate::random_world::{World, dice};
use crate::seeded;

/// How a run ended and when, every call on a leaf with its time, and the entries. Then the count of ticks.
fn run(root: &Node, dice: &[u8], sleeps: bool) -> (impl PartialEq + std::fmt::Debug + use<>, u64) {
    let world = World { stops_slowly: true, ..World::new(dice.to_vec()) };
    let mut runner = Runner::new(start(timeout(400, root.clone())), world).clock(VirtualClock::default());
    if sleeps {
        runner = runner.sleep_when_idle();
    }
    let ending = runner.run().map_err(|error| error.to_string());
    let instance = runner.instance();
    let entries: Vec<Option<Value>> =
        instance.tree().outline().entries().map(|entry| instance.value(entry.id()).cloned()).collect();
    ((ending, instance.now(), runner.world().log.clone(), entries), runner.statistics().ticks)
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_runner_that_sleeps_makes_the_same_calls_at_the_same_times(root in prop_oneof![tree(4, 16), tree_of_timers(4, 16)], dice in dice()) {
        prop_assert_eq!(run(&root, &dice, true).0, run(&root, &dice, false).0, "{}", root.to_xml("Main"));
    }
}

#[test]
fn timers_that_end_between_two_ticks_are_seen_in_the_same_order() {
    let root = node("Timeout", [leaf("Sleep").port("msec", 21)]).port("msec", 25);
    let (asleep, awake) = (run(&root, &[0], true), run(&root, &[0], false));
    assert_eq!((asleep.0, asleep.1, awake.1), (awake.0, 2, 4));
}

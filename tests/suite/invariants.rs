//! What holds on any tree, whatever its leaves answer.

use std::collections::BTreeSet;

use proptest::prelude::*;
use tickwood::builder::{force_success, leaf};
use tickwood::observer::LeafCall;
use tickwood::outline::NodeRef;
use tickwood::{Answer, Instance, Observer, Status};

use crate::random_trees::{start, tree, wide};
use crate::random_world::{World, dice};
use crate::{ms, seeded};

fn statuses(instance: &Instance<World>) -> Vec<Status> {
    instance.tree().outline().nodes().map(|node| instance.status(node.id())).collect()
}

/// The actions that have started and not ended, as the engine reports them.
#[derive(Default)]
struct OpenRuns(BTreeSet<usize>);

impl Observer for OpenRuns {
    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        let is_in_order = match call {
            // The catch of a halted `TryCatch` issues after its halt has been reported.
            LeafCall::Error | LeafCall::Issue => true,
            LeafCall::Start(Answer::Running) => self.0.insert(leaf.number()),
            LeafCall::Start(_) | LeafCall::Check(_) => !self.0.contains(&leaf.number()),
            LeafCall::Resume(Answer::Running) => self.0.contains(&leaf.number()),
            LeafCall::Resume(_) | LeafCall::Halt | LeafCall::Abandon => self.0.remove(&leaf.number()),
        };
        assert!(is_in_order, "{leaf:?} got {call:?}");
    }
}

/// The statuses in pre-order, as an observer can know them.
struct Mirror(Vec<Status>);

impl Observer for Mirror {
    fn status_changed(&mut self, node: NodeRef<'_>, from: Status, to: Status) {
        assert!(std::mem::replace(&mut self.0[node.number() - 1], to) == from && from != to, "{node:?}");
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_started_action_ends_exactly_once(root in prop_oneof![tree(5, 40), wide()], dice in dice(), halt_at in 0..20_u64) {
        let (mut instance, mut world, mut open) = (start(root), World::new(dice), OpenRuns::default());
        for tick in 0..20 {
            instance.tick_observed(&mut world, ms(10 * tick), &mut open).unwrap();
            let running = instance.running().filter(|node| node.kind().is_leaf()).map(NodeRef::number);
            prop_assert_eq!(&running.collect::<BTreeSet<_>>(), &open.0);
            if tick == halt_at || tick == 19 {
                instance.halt_observed(&mut world, &mut open).unwrap();
                prop_assert!(instance.is_cleaning_up() || open.0.is_empty() && world.active.is_empty());
            }
        }
        prop_assert_eq!(world.misdeeds, [""; 0]);
    }

    #[test]
    fn only_a_clean_up_runs_beneath_a_node_that_is_not_running(root in tree(5, 40), dice in dice()) {
        let (mut instance, mut world) = (start(root), World::new(dice));
        for tick in 0..20 {
            instance.tick(&mut world, ms(10 * tick)).unwrap();
            let is_running = |node: &NodeRef<'_>| instance.status(node.id()) == Status::Running;
            for node in instance.tree().outline().nodes().filter(is_running) {
                let is_clean_up = |parent: NodeRef<'_>| parent.type_name() == "Finally" && node.position() == 1;
                prop_assert!(node.parent().is_none_or(|parent| is_running(&parent) || is_clean_up(parent)), "{node:?} in\n{instance}");
            }
        }
    }

    #[test]
    fn an_observer_hears_each_change_of_status_once(root in prop_oneof![tree(5, 40), wide()], dice in dice()) {
        let (mut instance, mut world) = (start(root), World::new(dice));
        let mut mirror = Mirror(statuses(&instance));
        for tick in 0..20 {
            instance.tick_observed(&mut world, ms(10 * tick), &mut mirror).unwrap();
            prop_assert_eq!(&mirror.0, &statuses(&instance));
        }
    }

    /// A `_while` must be asked on every tick, so one on the root makes each pass start there.
    #[test]
    fn the_resume_point_gives_the_same_trace_as_the_root(root in tree(5, 40), dice in dice()) {
        let root = force_success(root);
        let mut runs = [root.clone(), root.only_while("true")].map(|root| (start(root), World::new(dice.clone())));
        for tick in 0..20 {
            let [resumed, walked] = runs.each_mut().map(|(instance, world)| {
                (instance.tick(world, ms(10 * tick)).unwrap(), statuses(instance), world.log.clone())
            });
            prop_assert_eq!(resumed, walked);
        }
    }

    /// Control nodes have one form for no observer and another for any. A mark has no inner resume points.
    #[test]
    fn neither_an_observer_nor_the_inner_resume_points_change_a_run(root in tree(5, 40), dice in dice()) {
        let [mut plain, mut observed, mut walked] = [(); 3].map(|()| (start(root.clone()), World::new(dice.clone())));
        let mut mirror = Mirror(statuses(&observed.0));
        for tick in 0..20 {
            let answer = plain.0.tick(&mut plain.1, ms(10 * tick)).unwrap();
            prop_assert_eq!(answer, observed.0.tick_observed(&mut observed.1, ms(10 * tick), &mut mirror).unwrap());
            prop_assert_eq!(plain.0.sketch().state().clone(), observed.0.sketch().state().clone());
            prop_assert_eq!(&plain.1.log, &observed.1.log);

            prop_assert_eq!(answer, walked.0.tick(&mut walked.1, ms(10 * tick)).unwrap());
            prop_assert_eq!(&plain.1.log, &walked.1.log);
            walked.0.return_to(&walked.0.mark(|_| true));
        }
    }

    #[test]
    fn errors_and_panics_leave_nothing_running(
        root in tree(5, 40),
        dice in dice(),
        faults in prop::collection::vec((0..40_usize, any::<bool>()), 1..12),
    ) {
        let (mut instance, mut world) = (start(root), World { faults, ..World::new(dice) });
        for tick in 0..20 {
            let first_call = world.log.len();
            let result = match tick % 7 {
                6 => instance.halt(&mut world),
                _ => instance.tick(&mut world, ms(10 * tick)).map(drop),
            };
            let hit = world.faults.iter().any(|(call, _)| (first_call..world.log.len()).contains(call));
            prop_assert_eq!(result.is_err(), hit);
            if hit && !instance.is_cleaning_up() {
                prop_assert!(world.active.is_empty(), "{:?} after {result:?}", world.active);
                prop_assert!(statuses(&instance).iter().all(|status| *status == Status::Idle));
            }
        }
        prop_assert_eq!(world.misdeeds, [""; 0]);
    }
}

#[test]
fn a_tick_under_nodes_with_memory_visits_only_the_running_action() {
    struct Answers(usize);
    impl Observer for Answers {
        fn answered(&mut self, _: NodeRef<'_>, _: Answer) {
            self.0 += 1;
        }
    }
    let mut instance = start((0..200).fold(leaf("Act"), |child, _| tickwood::builder::sequence([child])));
    let (mut world, mut answers) = (World::new(vec![0]), Answers(0));
    instance.tick(&mut world, ms(0)).unwrap();
    instance.tick_observed(&mut world, ms(0), &mut answers).unwrap();
    assert_eq!(answers.0, 1);
}

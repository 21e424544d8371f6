//! Holds `verify` and `compare` against plain ticks through every world, which know nothing of states.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::prelude::*;
use tickwood::builder::{Node, parallel};
use tickwood::observer::LeafCall;
use tickwood::outline::{NodeKind, NodeRef};
use tickwood::{Action, Answer, Call, Instance, Observer, Outcome, Project, Registry, Tree};
use tickwood_analysis::explore::{Explorer, Property, Verdict, Witness};

use crate::random_trees::tree_over_a_flag as tree;
use crate::seeded;

const TICKS: u64 = 3;

/// One world. Its choices are those of the last one, counted up.
#[derive(Default)]
struct World {
    choices: Vec<(usize, usize)>,
    next: usize,
    /// For two trees: this tick's answer of the conditions, and of each action call in turn.
    shared: Option<BTreeMap<usize, Answer>>,
    calls: Vec<&'static str>,
}

impl World {
    fn choose(&mut self, count: usize) -> usize {
        if self.next == self.choices.len() {
            self.choices.push((0, count));
        }
        self.next += 1;
        self.choices[self.next - 1].0
    }

    /// Gives up, with `false`, if there are too many worlds.
    fn each(mut play: impl FnMut(&mut Self)) -> bool {
        let mut choices = Vec::new();
        for _ in 0..20_000 {
            let mut world = Self { choices, ..Self::default() };
            play(&mut world);
            choices = world.choices;
            while choices.pop_if(|(choice, count)| *choice + 1 == *count).is_some() {}
            let Some((last, _)) = choices.last_mut() else { return true };
            *last += 1;
        }
        false
    }

    fn answer(&mut self, call: &Call<'_>, verb: &'static str) -> Answer {
        let is_action = call.node().kind() == NodeKind::Action;
        self.calls.extend(is_action.then_some(verb));
        let key = if is_action { self.calls.len() } else { 0 };
        let known = self.shared.as_ref().and_then(|shared| shared.get(&key)).copied();
        let answer = known.unwrap_or_else(|| {
            [Answer::Success, Answer::Failure, Answer::Running][self.choose(2 + usize::from(is_action))]
        });
        self.shared.iter_mut().for_each(|shared| _ = shared.insert(key, answer));
        answer
    }
}

struct Free;

impl Action<World> for Free {
    type Run = ();

    fn start(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Ok(world.answer(call, "start"))
    }

    fn issue(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Ok(world.answer(call, "resume"))
    }

    fn halt(&self, world: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        world.calls.push("halt");
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }
}

#[derive(Default)]
struct Seen {
    has_passed: bool,
    ticked: BTreeSet<usize>,
}

impl Observer for Seen {
    fn called(&mut self, _: NodeRef<'_>, call: LeafCall) {
        self.has_passed |= call == LeafCall::Check(Answer::Success);
    }

    fn answered(&mut self, node: NodeRef<'_>, _: Answer) {
        self.ticked.insert(node.number());
    }
}

fn compile(root: Node) -> (Project, Tree<World>) {
    let mut project = Project::new();
    project.add_tree("Main", root).declare_entry("flag");
    let tree = Registry::new().unknown_leaves(|_| Ok(Free)).compile(&project).unwrap();
    (project, tree)
}

fn running_actions<C: 'static>(instance: &Instance<C>) -> usize {
    instance.running().filter(|node| node.name() == "Act").count()
}

fn is_violated<C: 'static>(property: &Property, instance: &Instance<C>, seen: &Seen) -> bool {
    match property {
        Property::Exclusive(..) => running_actions(instance) > 1,
        _ => running_actions(instance) > 0 && !seen.has_passed,
    }
}

/// The first tick at which each property is broken in some world, and the nodes that some world ticks.
fn brute_force(
    tree: &Tree<World>,
    xml: &str,
    properties: &[Property; 2],
) -> Option<([Option<u64>; 2], BTreeSet<usize>)> {
    let (mut shortest, mut seen) = ([None; 2], Seen::default());
    let is_whole = World::each(|world| {
        let mut instance = tree.instance();
        for tick in 1..=TICKS {
            if xml.contains("flag") && (tick == 1 || !xml.contains(":=")) {
                instance.set("flag", world.choose(2) == 1).unwrap();
            }
            let timers: Vec<_> = instance.timers().filter(|_| world.choose(2) == 1).collect();
            timers.into_iter().for_each(|(node, _)| _ = instance.set_deadline(node, Duration::ZERO, &mut ()));
            seen.has_passed = false;
            // A clean-up that reaches its limit is an error, and runs are not followed past one.
            if instance.tick_observed(world, Duration::ZERO, &mut seen).is_err() {
                break;
            }
            for (property, shortest) in properties.iter().zip(&mut shortest) {
                if is_violated(property, &instance, &seen) {
                    *shortest = Some(shortest.unwrap_or(tick).min(tick));
                }
            }
        }
    });
    is_whole.then_some((shortest, seen.ticked))
}

fn ticks_of<T>(verdict: &Verdict<T>) -> Option<u64> {
    let Verdict::Violated(_, witness) = verdict else { return None };
    Some(witness.ticks()).filter(|ticks| *ticks <= TICKS)
}

fn start(witness: &Witness, project: &Project) -> tickwood_analysis::Simulation<()> {
    let scenario = tickwood_analysis::Scenario::from_json(&witness.scenario().to_json()).unwrap();
    scenario.start(&Registry::new(), project, None).unwrap()
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn verify_agrees_with_brute_force_and_its_counterexamples_replay(root in tree(3, 5)) {
        let xml = root.to_xml("Main");
        prop_assume!(xml.contains("Act\"") && xml.contains("Check"));
        let ((project, tree), explorer) = (compile(root), Explorer::default());
        let properties = [Property::exclusive("Act,Act").unwrap(), Property::guard("Act:Check").unwrap()];
        let truth = brute_force(&tree, &xml, &properties);
        for (index, property) in properties.iter().enumerate() {
            let verdict = explorer.verify((&project, None), std::slice::from_ref(property)).unwrap();
            if let Some((shortest, _)) = &truth {
                prop_assert_eq!(ticks_of(&verdict), shortest[index], "{} in {}", property, xml);
            }
            if let Verdict::Violated(_, witness) = verdict {
                let (mut simulation, mut seen) = (start(&witness, &project), Seen::default());
                while !simulation.is_over() {
                    seen.has_passed = false;
                    simulation.tick_observed(&mut (), &mut seen).unwrap();
                }
                prop_assert!(is_violated(property, simulation.instance(), &seen));
            }
        }
        let survey = explorer.survey((&project, None)).unwrap();
        let ticked = truth.map(|(_, ticked)| ticked).unwrap_or_default();
        prop_assert!(survey.never_ticked().all(|node| !ticked.contains(&node.number())), "{}", xml);
    }

    #[test]
    fn a_tree_is_like_itself(root in tree(3, 6)) {
        let (project, _) = compile(root);
        let verdict = Explorer::default().compare((&project, None), (&project, None)).unwrap();
        prop_assert!(matches!(verdict, Verdict::Holds { .. }), "{verdict:?}");
    }

    #[test]
    fn compare_agrees_with_brute_force_and_its_counterexamples_replay(
        root in tree(2, 4),
        edit in prop::sample::select(vec![
            ("Sequence>", "Fallback>"), ("Reactive", ""), ("Async", ""), ("ParallelAll", "Parallel"),
            ("WithMemory", "Star"), ("IfThenElse", "WhileDoElse"), ("Pipeline", "Reactive"), ("Nonblocking", "Pipeline"),
        ]),
    ) {
        let xml = parallel([root]).to_xml("Main");
        let edited = xml.replace(edit.0, edit.1);
        prop_assume!(!["msec", "hz", "flag", "Finally"].iter().any(|word| xml.contains(word)));
        let projects = [&xml, &edited].map(|xml| crate::project(xml));
        let trees = projects.each_ref().map(|project| Registry::new().unknown_leaves(|_| Ok(Free)).compile(project));
        let [Ok(first), Ok(second)] = trees else { return Ok(()) };
        let mut shortest: Option<u64> = None;
        let is_whole = World::each(|world| {
            let mut instances = [first.instance(), second.instance()];
            let differs = (1..=TICKS).find(|_| {
                world.shared = Some(BTreeMap::new());
                let [a, b] = instances.each_mut().map(|instance| (instance.tick(world, Duration::ZERO).unwrap(), std::mem::take(&mut world.calls)));
                a != b
            });
            shortest = differs.into_iter().chain(shortest).min();
        });
        let verdict = Explorer::default().compare((&projects[0], None), (&projects[1], None)).unwrap();
        prop_assert!(!is_whole || ticks_of(&verdict) == shortest, "{shortest:?} and {verdict:?} for {xml}{edited}");
        if let Verdict::Violated((), witness) = verdict {
            let [a, b] = projects.each_ref().map(|project| {
                let lines = crate::cases::rest_of(start(&witness, project)).unwrap();
                let last = lines.last().unwrap();
                let calls = last["calls"].as_str().unwrap().split(' ').filter(|call| call.starts_with("Act"));
                (last["status"].clone(), calls.collect::<String>())
            });
            prop_assert_ne!(a, b);
        }
    }
}

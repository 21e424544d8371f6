//! Random trees over every built-in node, and a world whose leaves answer at random and keep a log.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use tickwood::builder::{Node, leaf, node};
use tickwood::{Action, Answer, Call, Outcome, Registry};

pub(crate) const CONTROLS: &[&str] = &[
    "Sequence",
    "Fallback",
    "ReactiveSequence",
    "ReactiveFallback",
    "SequenceWithMemory",
    "SequenceStar",
    "AsyncSequence",
    "AsyncFallback",
    "Parallel",
    "ParallelAll",
    "IfThenElse",
    "WhileDoElse",
    "TryCatch",
    "PipelineSequence",
    "NonblockingSequence",
    "RoundRobin",
];

fn decorator(child: BoxedStrategy<Node>) -> impl Strategy<Value = Node> {
    let tags = select(vec![
        ("Inverter", None),
        ("ForceSuccess", None),
        ("ForceFailure", None),
        ("KeepRunningUntilFailure", None),
        ("RunOnce", None),
        ("SingleTrigger", None),
        ("Repeat", Some(("num_cycles", "2"))),
        ("RetryUntilSuccessful", Some(("num_attempts", "2"))),
        ("Timeout", Some(("msec", "25"))),
        ("Delay", Some(("delay_msec", "15"))),
        ("RateController", Some(("hz", "40"))),
        ("Precondition", Some(("if", "flag"))),
    ]);
    (tags, child).prop_map(|((tag, port), child)| {
        port.into_iter().fold(node(tag, [child]), |node, (name, value)| node.port(name, value))
    })
}

/// Its leaves are `Check`, `Act` and `Sleep`, and its scripts use the entry `flag`.
pub(crate) fn tree(levels: u32, size: u32) -> impl Strategy<Value = Node> {
    let leaves = prop_oneof![
        3 => Just(leaf("Condition").port("ID", "Check")),
        5 => Just(leaf("Action").port("ID", "Act")),
        1 => Just(leaf("Sleep").port("msec", 15)),
    ];
    leaves.prop_recursive(levels, size, 3, |child| {
        let children = |count| prop::collection::vec(child.clone(), count);
        let plain = prop_oneof![
            8 => (select(CONTROLS), children(2..4)).prop_map(|(tag, children)| node(tag, children)),
            1 => children(2..3).prop_map(|children| node("RecoveryNode", children)),
            1 => children(2..4).prop_map(|children| node("TryCatch", children).port("catch_on_halt", true)),
            5 => decorator(child.clone()),
        ];
        (plain, 0..20).prop_map(|(node, script)| match script {
            0 => node.skip_if("flag"),
            1 => node.only_while("!flag"),
            2 => node.post("flag := !flag"),
            3 => node.on_halted("flag := !flag"),
            _ => node,
        })
    })
}

/// A node of many children, which the engine clears in other ways than a few.
pub(crate) fn wide() -> impl Strategy<Value = Node> {
    let tags = select(CONTROLS).prop_filter("it takes any number", |tag| !tag.ends_with("Else"));
    (tags, prop::collection::vec(tree(1, 3), 4..14))
        .prop_map(|(tag, children)| node("Sequence", [node("ForceSuccess", [node(tag, children)])]))
}

/// Leaves take their answers from `dice`, in turn.
#[derive(Default)]
pub(crate) struct World {
    pub(crate) dice: Vec<u8>,
    pub(crate) log: Vec<(usize, &'static str)>,
    /// The actions that have issued and not ended.
    pub(crate) active: BTreeSet<usize>,
    pub(crate) misdeeds: Vec<String>,
    /// The calls, by their place in the log, that end in an error or else a panic.
    pub(crate) faults: Vec<(usize, bool)>,
}

impl World {
    pub(crate) fn new(dice: Vec<u8>) -> Self {
        Self { dice, ..Self::default() }
    }

    fn roll(&mut self, call: &Call<'_>, what: &'static str) -> Outcome<u8> {
        let at = self.log.len();
        self.log.push((call.node().number(), what));
        match self.faults.iter().find(|(call, _)| *call == at) {
            Some((_, true)) => Err("an error on purpose".into()),
            // Unlike `panic!`, this prints nothing.
            Some((_, false)) => std::panic::resume_unwind(Box::new("a panic on purpose")),
            None => Ok(self.dice[at % self.dice.len()]),
        }
    }

    fn expect(&mut self, holds: bool, call: &Call<'_>, what: &str) {
        self.misdeeds.extend((!holds).then(|| format!("{:?} {what}", call.node())));
    }
}

pub(crate) fn dice() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 1..60)
}

struct Act;

fn answer(roll: u8) -> Answer {
    [Answer::Running, Answer::Running, Answer::Success, Answer::Failure][usize::from(roll % 4)]
}

impl Action<World> for Act {
    type Run = ();

    fn start(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        world.expect(!world.active.contains(&call.node().number()), call, "started twice");
        world.roll(call, "start").map(answer)
    }

    fn issue(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        let is_new = world.active.insert(call.node().number());
        world.expect(is_new, call, "issued twice");
        world.roll(call, "issue").map(drop)
    }

    fn resume(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        world.expect(world.active.contains(&call.node().number()), call, "resumed without a run");
        let answer = world.roll(call, "resume").map(answer)?;
        if answer.is_finished() {
            world.active.remove(&call.node().number());
        }
        Ok(answer)
    }

    fn halt(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        let was_active = world.active.remove(&call.node().number());
        // An action whose own `start` failed gets a halt too.
        world.expect(was_active || !world.faults.is_empty(), call, "was halted without a run");
        world.roll(call, "halt").map(drop)
    }
}

pub(crate) fn registry() -> Registry<World> {
    let mut nodes = Registry::new();
    nodes.condition_with("Check", |world: &mut World, (): &(), call| Ok(world.roll(call, "check")? % 2 == 0));
    nodes.stateful("Act", |()| Ok(Act));
    nodes
}

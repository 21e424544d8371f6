//! Random trees over every built-in node.

use std::collections::VecDeque;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tickwood::builder::{Node, leaf, node};
use tickwood::{Instance, Project, Registry};

use crate::random_world::{World, registry};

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

/// Each tag with its ports.
type Tags = &'static [(&'static str, &'static [(&'static str, &'static str)])];

const DECORATORS: Tags = &[
    ("Inverter", &[]),
    ("ForceSuccess", &[]),
    ("ForceFailure", &[]),
    ("KeepRunningUntilFailure", &[]),
    ("RunOnce", &[]),
    ("SingleTrigger", &[]),
    ("Repeat", &[("num_cycles", "2")]),
    ("RetryUntilSuccessful", &[("num_attempts", "2")]),
    ("Timeout", &[("msec", "25")]),
    ("Delay", &[("delay_msec", "15")]),
    ("RateController", &[("hz", "40")]),
    ("Precondition", &[("if", "flag")]),
];

const DECORATORS_OVER_ENTRIES: Tags = &[
    ("Precondition", &[("if", "flag"), ("else", "RUNNING")]),
    ("Repeat", &[("num_cycles", "{mode}")]),
    ("LoopInt", &[("queue", "2;0"), ("value", "{mode}")]),
    ("LoopInt", &[("queue", "{queue}"), ("if_empty", "RUNNING")]),
    ("LoopDouble", &[("queue", "0.5;1.5"), ("if_empty", "SKIPPED")]),
    ("LoopBool", &[("queue", "true;false"), ("value", "{flag}")]),
    ("LoopString", &[("queue", "a;b"), ("if_empty", "FAILURE")]),
    ("SkipUnlessUpdated", &[("entry", "mode")]),
    ("WaitValueUpdate", &[("entry", "flag")]),
    ("WaitValueUpdate", &[("entry", "queue")]),
    ("BlackboardCheckInt", &[("value_A", "{mode}"), ("value_B", "1"), ("return_on_mismatch", "RUNNING")]),
    ("BlackboardCheckDouble", &[("value_A", "{mode}"), ("value_B", "1")]),
    ("BlackboardCheckString", &[("value_A", "{word}"), ("value_B", "a")]),
    ("BlackboardCheckBool", &[("value_A", "{flag}"), ("value_B", "false")]),
];

const LEAVES_OVER_ENTRIES: Tags = &[
    ("AlwaysSuccess", &[]),
    ("AlwaysFailure", &[]),
    ("Sleep", &[("msec", "21")]),
    ("Sleep", &[("msec", "60")]),
    ("Script", &[("code", "mode := mode == 2 ? 0 : mode + 1")]),
    ("ScriptCondition", &[("code", "mode > 0")]),
    ("SetBlackboard", &[("output_key", "word"), ("value", "a")]),
    ("UnsetBlackboard", &[("key", "word")]),
    ("WasEntryUpdated", &[("entry", "mode")]),
    ("Action", &[("ID", "Arm")]),
    ("Action", &[("ID", "Base")]),
];

const PAIRS: Tags = &[
    ("RecoveryNode", &[]),
    ("Finally", &[]),
    ("Finally", &[("halt_timeout_msec", "25")]),
    ("TryCatch", &[("catch_on_halt", "true")]),
];

fn one_of(tags: Tags, children: impl Strategy<Value = Vec<Node>>) -> impl Strategy<Value = Node> {
    (select(tags), children).prop_map(|((tag, ports), children)| {
        ports.iter().fold(node(tag, children), |node, (name, value)| node.port(name, value))
    })
}

fn switch(children: Vec<Node>) -> Node {
    let cases = children.len() - 1;
    let switch = node(&format!("Switch{cases}"), children).port("variable", "{mode}");
    (0..cases).fold(switch, |switch, case| switch.port(&format!("case_{}", case + 1), case + 1))
}

/// A `Finally` that tells the world when it begins, and when its clean-up does.
fn bracket(children: Vec<Node>) -> Node {
    let marks = [leaf("Open"), leaf("Close")];
    node("Finally", marks.into_iter().zip(children).map(|(mark, child)| node("Sequence", [mark, child])))
}

fn trees(levels: u32, size: u32, uses_all: bool, actions: u32) -> impl Strategy<Value = Node> {
    let more = u32::from(uses_all);
    let leaves = prop_oneof![
        3 => Just(leaf("Condition").port("ID", "Check")),
        actions => Just(leaf("Action").port("ID", "Act")),
        1 => Just(leaf("Sleep").port("msec", 15)),
        8 * more => one_of(LEAVES_OVER_ENTRIES, Just(Vec::new())),
    ];
    leaves.prop_recursive(levels, size, 3, move |child| {
        let children = |count| prop::collection::vec(child.clone(), count);
        let persistent = |children| node("PersistentSequence", children).port("current_child_idx", "{place}");
        let plain = prop_oneof![
            16 => (select(CONTROLS), children(2..4)).prop_map(|(tag, children)| node(tag, children)),
            6 => one_of(PAIRS, children(2..3)),
            10 => one_of(DECORATORS, children(1..2)),
            6 * more => one_of(DECORATORS_OVER_ENTRIES, children(1..2)),
            more => children(3..8).prop_map(switch),
            more => children(2..4).prop_map(persistent),
            4 * more => children(2..3).prop_map(bracket),
        ];
        (plain, 0..24).prop_map(|(node, script)| match script {
            0 => node.skip_if("flag"),
            1 => node.only_while("!flag"),
            2 => node.post("flag := !flag"),
            3 => node.on_halted("flag := !flag"),
            4 => node.only_if("flag"),
            5 => node.on_start("flag := !flag"),
            _ => node,
        })
    })
}

/// It can have any built-in node. [`start`] makes an instance of it.
pub(crate) fn tree(levels: u32, size: u32) -> impl Strategy<Value = Node> {
    trees(levels, size, true, 5)
}

/// The same with few actions. It mostly waits for timers and entries, so a runner can sleep.
pub(crate) fn tree_of_timers(levels: u32, size: u32) -> impl Strategy<Value = Node> {
    trees(levels, size, true, 0)
}

/// Its leaves are `Check`, `Act` and `Sleep`, and its only entry is `flag`, so all its worlds can be counted.
pub(crate) fn tree_over_a_flag(levels: u32, size: u32) -> impl Strategy<Value = Node> {
    trees(levels, size, false, 5)
}

pub(crate) fn start(root: Node) -> Instance<World> {
    let mut project = Project::new();
    project.add_tree("Main", root).declare_entry("flag").declare_entry("mode").declare_entry("queue");
    let mut instance = registry().compile(&project).unwrap().instance();
    instance.set("flag", false).unwrap();
    instance.set("mode", 1).unwrap();
    instance.set("queue", VecDeque::from([1_i64, 2, 3])).unwrap();
    instance
}

#[test]
fn the_trees_have_every_built_in_node() {
    let mut runner = TestRunner::deterministic();
    let xml: String =
        (0..2000).map(|_| tree(3, 20).new_tree(&mut runner).unwrap().current().to_xml("")).collect();
    let old_tags = ["FallbackWithMemory", "StatefulFallback", "FallbackStar", "RetryUntilSuccesful"];
    let nodes = Registry::<()>::new();
    let missing = nodes.names().filter(|tag| !old_tags.contains(tag) && !xml.contains(&format!("<{tag}")));
    assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
}

/// A node of many children, which the engine clears in other ways than a few.
pub(crate) fn wide() -> impl Strategy<Value = Node> {
    let tags = select(CONTROLS).prop_filter("it takes any number", |tag| !tag.ends_with("Else"));
    (tags, prop::collection::vec(tree(1, 3), 4..14))
        .prop_map(|(tag, children)| node("Sequence", [node("ForceSuccess", [node(tag, children)])]))
}

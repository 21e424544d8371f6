//! What the built-in nodes are like. The rules ask here, so that they need not know any tag.

use tickwood::outline::{NodeKind, NodeRef};
use tickwood::{Answer, Value};

fn is(node: NodeRef<'_>, tags: &[&str]) -> bool {
    node.built_in().is_some_and(|tag| tags.contains(&tag))
}

/// A port that is a literal whole number, or a boolean as 1 or 0.
pub(super) fn count(node: NodeRef<'_>, port: &str) -> Option<i64> {
    Value::guess(node.attribute(port)?).as_whole()
}

pub(super) fn has_precondition(node: NodeRef<'_>) -> bool {
    can_be_skipped_by_guard(node)
        || ["_successIf", "_failureIf"].iter().any(|guard| node.attribute(guard).is_some())
}

pub(super) fn can_be_skipped_by_guard(node: NodeRef<'_>) -> bool {
    ["_skipIf", "_onlyIf", "_while"].iter().any(|guard| node.attribute(guard).is_some())
}

/// Whether nothing uses the value of the script in that attribute.
pub(super) fn is_run_for_effect(node: NodeRef<'_>, attribute: &str) -> bool {
    matches!(attribute, "_onStart" | "_onSuccess" | "_onFailure" | "_onHalted" | "_post")
        || attribute == "code" && is_script(node)
}

pub(super) fn is_script(node: NodeRef<'_>) -> bool {
    is(node, &["Script"])
}

pub(super) fn is_call(node: NodeRef<'_>) -> bool {
    is(node, &["SubTree"])
}

pub(super) fn inverts(node: NodeRef<'_>) -> bool {
    is(node, &["Inverter"])
}

/// Whether its parent runs it to deal with the failure of an earlier child.
pub(super) fn handles_failure(node: NodeRef<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        is(parent, &["RecoveryNode", "TryCatch"]) && node.position() + 1 == parent.children().len()
    })
}

/// Whether it ticks its child only if a script is true.
pub(super) fn is_script_gate(node: NodeRef<'_>) -> bool {
    is(node, &["Precondition"])
}

/// Whether it moves on to its next child after a SUCCESS, and stops at a FAILURE.
pub(super) fn is_sequence(node: NodeRef<'_>) -> bool {
    node.built_in().is_some_and(|tag| tag.contains("Sequence"))
}

/// A sequence or a fallback that runs one child at a time, and whose place nothing else can set.
pub(super) fn is_chain(node: NodeRef<'_>) -> bool {
    resumes_only_while_running(node) || is_reactive_chain(node) || keeps_place_after_failure(node)
}

/// A chain that resumes at its running child, and otherwise starts over.
pub(super) fn resumes_only_while_running(node: NodeRef<'_>) -> bool {
    is(node, &["Sequence", "AsyncSequence", "Fallback", "AsyncFallback"])
}

/// A chain that starts at its first child on every tick.
pub(super) fn is_reactive_chain(node: NodeRef<'_>) -> bool {
    is(node, &["ReactiveSequence", "ReactiveFallback"])
}

pub(super) fn keeps_place_after_failure(node: NodeRef<'_>) -> bool {
    is(node, &["SequenceWithMemory", "SequenceStar"])
}

pub(super) fn keeps_place_after_halt(node: NodeRef<'_>) -> bool {
    is(node, &["SequenceWithMemory"])
}

/// Whether it answers RUNNING, and asks for another pass, before it moves on to its next child.
pub(super) fn yields_between_children(node: NodeRef<'_>) -> bool {
    is(node, &["AsyncSequence", "AsyncFallback", "SequenceWithMemory"])
}

/// Whether the answer of an earlier child can halt a later one.
pub(super) fn can_preempt(node: NodeRef<'_>) -> bool {
    is_reactive_chain(node) || is(node, &["WhileDoElse"])
}

/// Whether each run of it begins with a tick of its first child, whatever happened before.
pub(super) fn always_starts_first_child(node: NodeRef<'_>) -> bool {
    is_call(node)
        || is_reactive_chain(node)
        || repetition(node).is_some()
        || is(
            node,
            &["Inverter", "ForceSuccess", "ForceFailure", "Timeout", "Sequence", "Fallback", "Finally"],
        )
}

/// Whether it ticks a finished child again without clearing it. A user's control node may.
pub(super) fn may_keep_finished_children(node: NodeRef<'_>) -> bool {
    is(node, &["PipelineSequence", "NonblockingSequence"])
        || node.built_in().is_none() && node.kind() == NodeKind::Control
}

/// Whether its parent ticks it again after it has succeeded.
pub(super) fn is_ticked_again(node: NodeRef<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        is(parent, &["KeepRunningUntilFailure", "Repeat", "PipelineSequence", "NonblockingSequence"])
            || is_reactive_chain(parent) && node.position() + 1 < parent.children().len()
    })
}

pub(super) fn limits_rate(node: NodeRef<'_>) -> bool {
    is(node, &["RateController"])
}

pub(super) fn has_max_failures(node: NodeRef<'_>) -> bool {
    is(node, &["ParallelAll"])
}

/// For a node that ticks its child a number of times: the port with that number, and the answer after which it
/// goes round.
pub(super) fn repetition(node: NodeRef<'_>) -> Option<(&'static str, Answer)> {
    match node.built_in()? {
        "Repeat" => Some(("num_cycles", Answer::Success)),
        "RetryUntilSuccessful" => Some(("num_attempts", Answer::Failure)),
        _ => None,
    }
}

/// Whether that port of a built-in node takes a count, a time or a rate.
pub(super) fn takes_number(node: NodeRef<'_>, port: &str) -> bool {
    node.built_in().is_some()
        && matches!(port, "msec" | "delay_msec" | "halt_timeout_msec" | "num_cycles" | "num_attempts" | "hz")
}

/// For a node that stores a literal as text, or copies an entry: its port for the target, and that for the value.
pub(super) fn storing_ports(node: NodeRef<'_>) -> Option<(&'static str, &'static str)> {
    is(node, &["SetBlackboard"]).then_some(("output_key", "value"))
}

/// Whether a built-in node's ports leave the type of their entries open.
pub(super) fn has_untyped_ports(node: NodeRef<'_>) -> bool {
    is(node, &["SetBlackboard", "UnsetBlackboard", "WasEntryUpdated", "SkipUnlessUpdated", "WaitValueUpdate"])
        || node.built_in().is_some_and(|tag| tag.starts_with("Switch"))
}

/// The port that says whether a halt gives its last child a single tick.
pub(super) fn catch_on_halt_port(node: NodeRef<'_>) -> Option<&'static str> {
    is(node, &["TryCatch"]).then_some("catch_on_halt")
}

/// Whether it starts its later children without waiting for the earlier ones.
pub(super) fn starts_children_together(node: NodeRef<'_>) -> bool {
    is(node, &["Parallel", "ParallelAll", "NonblockingSequence"])
}

/// Whether it is a clean-up, which the halts of the nodes above it do not reach.
pub(super) fn outlives_halts(node: NodeRef<'_>) -> bool {
    node.position() == 1 && node.parent().is_some_and(|parent| is(parent, &["Finally"]))
}

/// The node and its ancestors, for as long as a halt by the parent of each would reach the node.
pub(super) fn halted_with_parent(node: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    [node].into_iter().chain(node.ancestors()).take_while(|inner| !outlives_halts(*inner))
}

/// How long a clean-up may go on after a halt.
pub(super) struct CleanupLimit {
    pub(super) msec: i64,
    /// Whether the tree left it to the default, which it is an error to reach.
    pub(super) is_default: bool,
}

/// `None` if the node is not a clean-up, or an entry holds its limit.
pub(super) fn cleanup_limit(cleanup: NodeRef<'_>) -> Option<CleanupLimit> {
    const PORT: &str = "halt_timeout_msec";
    let owner = cleanup.parent().filter(|_| outlives_halts(cleanup))?;
    let given = if owner.attribute(PORT).is_some() { count(owner, PORT)? } else { 0 };
    let is_default = given <= 10;
    Some(CleanupLimit { msec: if is_default { 5000 } else { given }, is_default })
}

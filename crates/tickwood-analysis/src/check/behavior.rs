//! The questions that rules ask about a node. Each is answered from the description of its type.

use tickwood::description::{Flow, Keep, Role, Walk};
use tickwood::limits::{CLEAN_UP_MSEC, IGNORED_CLEAN_UP_MSEC};
use tickwood::outline::{NodeKind, NodeRef};
use tickwood::{Answer, Value};

use crate::described::{flow, given, port_with, role, walk};

/// A port that is a literal whole number, or a boolean as 1 or 0.
pub(super) fn count(node: NodeRef<'_>, port: &str) -> Option<i64> {
    Value::guess(given(node, port)?).as_whole()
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
        || role(node, attribute) == Some(Role::Effect)
}

pub(super) fn is_script(node: NodeRef<'_>) -> bool {
    port_with(node, Role::Effect).is_some()
}

pub(super) fn is_call(node: NodeRef<'_>) -> bool {
    node.kind() == NodeKind::SubTree
}

/// Whether it is an action that does more than wait.
pub(super) fn does_work(node: NodeRef<'_>) -> bool {
    node.kind() == NodeKind::Action && wait_port(node).is_none()
}

/// For a leaf that only waits, the port that says how long.
pub(super) fn wait_port(leaf: NodeRef<'_>) -> Option<&str> {
    port_with(leaf, Role::Delay).filter(|_| matches!(flow(leaf), Flow::Always(_)))
}

pub(super) fn inverts(node: NodeRef<'_>) -> bool {
    matches!(flow(node), Flow::Map { success: Answer::Failure, failure: Answer::Success, .. })
}

/// Whether its parent runs it to deal with the failure of an earlier child.
pub(super) fn handles_failure(node: NodeRef<'_>) -> bool {
    node.parent()
        .is_some_and(|parent| flow(parent) == Flow::Recover && node.position() + 1 == parent.children().len())
}

/// Whether it ticks its child only if a script is true.
pub(super) fn is_script_gate(node: NodeRef<'_>) -> bool {
    matches!(flow(node), Flow::Gate(_)) && port_with(node, Role::Test).is_some()
}

/// Whether it moves on to its next child after a SUCCESS, and stops at a FAILURE.
pub(super) fn is_sequence(node: NodeRef<'_>) -> bool {
    flow(node) == Flow::Sequence
}

/// The walk of a sequence or a fallback that runs one child at a time, and whose place nothing else can set.
fn chain_walk(node: NodeRef<'_>) -> Option<Walk> {
    if !matches!(flow(node), Flow::Sequence | Flow::Fallback) || port_with(node, Role::Place).is_some() {
        return None;
    }
    walk(node).filter(|walk| matches!(walk, Walk::Resume(_) | Walk::Reactive))
}

pub(super) fn is_chain(node: NodeRef<'_>) -> bool {
    chain_walk(node).is_some()
}

/// A chain that resumes at its running child, and otherwise starts over.
pub(super) fn resumes_only_while_running(node: NodeRef<'_>) -> bool {
    chain_walk(node) == Some(Walk::Resume(Keep::WhileRunning))
}

/// A chain that starts at its first child on every tick.
pub(super) fn is_reactive_chain(node: NodeRef<'_>) -> bool {
    chain_walk(node) == Some(Walk::Reactive)
}

/// Whether a chain can begin a run at the child that ended its last one.
pub(super) fn keeps_place_between_runs(node: NodeRef<'_>) -> bool {
    matches!(chain_walk(node), Some(Walk::Resume(Keep::UntilHalt | Keep::UntilReset)))
}

pub(super) fn keeps_place_after_failure(node: NodeRef<'_>) -> bool {
    is_sequence(node) && keeps_place_between_runs(node)
}

pub(super) fn keeps_place_after_halt(node: NodeRef<'_>) -> bool {
    chain_walk(node) == Some(Walk::Resume(Keep::UntilReset))
}

/// Whether it answers RUNNING, and asks for another pass, before it moves on from a child.
pub(super) fn yields(node: NodeRef<'_>) -> bool {
    node.description().behavior.yields
}

/// Whether the answer of an earlier child can halt a later one.
pub(super) fn can_preempt(node: NodeRef<'_>) -> bool {
    walk(node) == Some(Walk::Reactive)
}

/// Whether each run of it begins with a tick of its first child, whatever happened before, and can end with that
/// child's.
pub(super) fn always_starts_first_child(node: NodeRef<'_>) -> bool {
    match flow(node) {
        Flow::Map { success, .. } => success.is_finished(),
        Flow::Gate(_) => port_with(node, Role::TimeLimit).is_some(),
        Flow::Repeat(_) | Flow::CleanUp => true,
        _ => is_reactive_chain(node) || resumes_only_while_running(node) && !yields(node),
    }
}

fn ticks_finished_children(node: NodeRef<'_>) -> bool {
    matches!(walk(node), Some(Walk::Pipeline | Walk::All))
}

/// Whether it ticks a finished child again without clearing it. A control node that says nothing may.
pub(super) fn may_keep_finished_children(node: NodeRef<'_>) -> bool {
    let says_nothing = flow(node) == Flow::Unknown && walk(node).is_none();
    ticks_finished_children(node) || says_nothing && node.kind() == NodeKind::Control
}

/// Whether its parent ticks it again after it has succeeded.
pub(super) fn is_ticked_again(node: NodeRef<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        matches!(flow(parent), Flow::Map { success: Answer::Running, .. } | Flow::Repeat(Answer::Success))
            || ticks_finished_children(parent)
            || is_reactive_chain(parent) && node.position() + 1 < parent.children().len()
    })
}

/// For a node that ticks its child a number of times: the port with that number, and the answer after which it
/// goes round.
pub(super) fn repetition(node: NodeRef<'_>) -> Option<(&str, Answer)> {
    let Flow::Repeat(again_after) = flow(node) else { return None };
    Some((port_with(node, Role::Count)?, again_after))
}

/// Whether that port takes a count of rounds, a time or a rate.
pub(super) fn takes_number(node: NodeRef<'_>, port: &str) -> bool {
    matches!(
        role(node, port),
        Some(Role::Delay | Role::TimeLimit | Role::CleanUpLimit | Role::Duration | Role::Count | Role::Rate)
    )
}

/// For a node that stores a literal as text, or copies an entry: its port for the target, and that for the value.
pub(super) fn storing_ports(node: NodeRef<'_>) -> Option<(&str, &str)> {
    Some((port_with(node, Role::Target)?, port_with(node, Role::Source)?))
}

/// Whether that port leaves the type of its entry open.
pub(super) fn is_untyped(node: NodeRef<'_>, port: &str) -> bool {
    matches!(
        role(node, port),
        Some(Role::Target | Role::Source | Role::Cleared | Role::Watched | Role::Variable | Role::Case)
    )
}

/// Whether it starts its later children without waiting for the earlier ones.
pub(super) fn starts_children_together(node: NodeRef<'_>) -> bool {
    matches!(walk(node), Some(Walk::AllUnfinished | Walk::All))
}

/// Whether it is a clean-up, which the halts of the nodes above it do not reach.
pub(super) fn outlives_halts(node: NodeRef<'_>) -> bool {
    node.position() == 1 && node.parent().is_some_and(|parent| flow(parent) == Flow::CleanUp)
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
    let owner = cleanup.parent().filter(|_| outlives_halts(cleanup))?;
    let given = count(owner, port_with(owner, Role::CleanUpLimit)?)?;
    let is_default = given <= IGNORED_CLEAN_UP_MSEC.cast_signed();
    Some(CleanupLimit { msec: if is_default { CLEAN_UP_MSEC.cast_signed() } else { given }, is_default })
}

use tickwood::Severity;
use tickwood::outline::NodeRef;

use crate::check::access::{Access, between};
use crate::check::behavior::{
    halted_with_parent, handles_failure, has_precondition, is_call, is_reactive_chain, is_script_gate,
    is_sequence, outlives_halts, resumes_only_while_running,
};
use crate::check::{Lint, Rule, name};

pub(super) const RULE: Rule = Rule {
    name: "stale-guard",
    explanation: r#"A condition is not watched while a later action runs.

A Sequence or a Fallback resumes at its running child, so it asks a condition once and never again.
A Fallback of guarded branches looks like a list of priorities, but cannot preempt. This is a hint, since
asking once is often what is meant. `tickwood verify --guard ACTION:CONDITION` settles it.

Two idioms are not flagged: a question that opens a recovery, a catch or a clean-up, which is about what has
happened; and a Fallback that checks an entry and else writes it anew.

Flagged:
    <Sequence> <Condition ID="BatteryOk"/> <Action ID="Drive"/> </Sequence>
Better:
    <ReactiveSequence> <Condition ID="BatteryOk"/> <Action ID="Drive"/> </ReactiveSequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(resumes_only_while_running) {
        let children: Vec<_> = node.children().collect();
        let Some(last) = children.iter().rposition(|child| lint.facts(*child).can_run) else { continue };
        let (tag, reactive) = (
            node.type_name(),
            if is_sequence(node) { "a `ReactiveSequence`" } else { "a `ReactiveFallback`" },
        );
        let mut action = children[last];
        for &child in children[..last].iter().rev() {
            let facts = lint.facts(child);
            let is_meant = if is_sequence(node) {
                child.position() == 0 && is_recovery(node)
            } else {
                facts.only_looks && checks_output_of(lint, child, action)
            };
            if !is_meant && facts.is_question && !is_watched_above(node, child) {
                let message = format!("{} is not asked again while {} runs", name(child), name(action));
                let help = format!("a `{tag}` resumes at its running child; {reactive} would watch it");
                lint.report(Severity::Hint, (child, None), message, help);
            } else if !is_meant && !is_sequence(node) && is_guarded(lint, child) {
                let message = format!("this branch cannot take over while {} runs", name(action));
                lint.report(
                    Severity::Hint,
                    (child, None),
                    message,
                    "for a list of priorities, use a `ReactiveFallback`",
                );
            }
            action = if facts.can_run { child } else { action };
        }
    }
}

/// Whether it handles a failure or cleans up, itself or as the whole of a subtree that does.
fn is_recovery(node: NodeRef<'_>) -> bool {
    handles_failure(node)
        || outlives_halts(node)
        || node.parent().is_some_and(|parent| is_call(parent) && is_recovery(parent))
}

/// Whether `check` looks at an entry that `action` writes, so that its answer waits for that action.
fn checks_output_of(lint: &Lint<'_>, check: NodeRef<'_>, action: NodeRef<'_>) -> bool {
    // A check is small, and the limit keeps nested fallbacks from being walked once for each level.
    let mut ports = check.branch().take(16).flat_map(NodeRef::ports);
    ports.any(|port| between(lint.accesses, port.entry.id(), action, action).any(Access::may_write))
}

fn is_guarded(lint: &Lint<'_>, branch: NodeRef<'_>) -> bool {
    if has_precondition(branch) || is_script_gate(branch) {
        return true;
    }
    let Some(first) = branch.children().next() else { return false };
    if is_call(branch) {
        return is_guarded(lint, first);
    }
    is_sequence(branch) && lint.facts(first).is_question && !lint.facts(branch).is_question
}

/// Whether a reactive node above asks the same question first.
fn is_watched_above(node: NodeRef<'_>, question: NodeRef<'_>) -> bool {
    let is_same = |other: NodeRef<'_>| {
        other.kind().is_leaf()
            && other.type_name() == question.type_name()
            && other.attributes().eq(question.attributes())
    };
    let mut reactive =
        halted_with_parent(node).filter_map(NodeRef::parent).filter(|above| is_reactive_chain(*above));
    reactive
        .any(|above| above.children().take(8).take_while(|child| child.number() < node.number()).any(is_same))
}

use tickwood::outline::NodeRef;

use super::repeated_action::unguarded_action;
use crate::check::behavior::{is_reactive_chain, is_sequence};
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "starved-action",
    explanation: r#"An action in a reactive node is halted on every tick by an earlier sibling.

When the sibling finishes, the action starts. On the next tick the sibling starts again and answers RUNNING,
which halts the action, so it never gets more than one tick. A sibling need not take time for that: Repeat,
RetryUntilSuccessful, SequenceWithMemory and the Async nodes yield, which is to answer RUNNING between their
steps. XML does not say whether an action takes time, so this is a hint unless the sibling is sure to answer
RUNNING, as a Sleep is.

Flagged:
    <ReactiveSequence> <Sleep msec="500"/> <Action ID="Drive"/> </ReactiveSequence>
Better:
    <Sequence> <Sleep msec="500"/> <Action ID="Drive"/> </Sequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(is_reactive_chain) {
        let Some(last) = node.children().rfind(|child| lint.facts(*child).can_run) else { continue };
        let earlier = node
            .children()
            .take(last.position())
            .filter(|child| lint.facts(*child).can_pass(is_sequence(node)));
        let sure = earlier.clone().find(|child| !lint.facts(*child).can_pass_at_once(is_sequence(node)));
        let Some(first) = sure.or_else(|| earlier.clone().find(|child| may_starve(lint, *child))) else {
            continue;
        };
        let halted = format!("{} is halted each time that {}", name(last), name(first));
        let (message, help) = if lint.facts(first).can_run {
            let when = if sure.is_some() { "" } else { ", if that takes more than a tick" };
            (format!("{halted} starts again{when}"), "steps that take time belong under a node with memory")
        } else {
            let when = if sure.is_some() { ", which is on every tick" } else { "" };
            (
                format!("{halted} yields{when}"),
                "it answers RUNNING between its steps; a plain `Sequence` or `Fallback` of them does not",
            )
        };
        lint.report(warning_if(sure.is_some() && !lint.facts(last).is_guessed), (last, None), message, help);
    }
}

/// Whether it may answer RUNNING each time that it starts. An action behind a condition is meant to take over.
fn may_starve(lint: &Lint<'_>, sibling: NodeRef<'_>) -> bool {
    let facts = lint.facts(sibling);
    if !facts.can_run {
        return facts.can_yield;
    }
    unguarded_action(lint, sibling).is_some_and(|action| !lint.facts(action).only_looks)
}

use tickwood::outline::NodeRef;
use tickwood::script::{Assignment, Expr};

use crate::check::access::between;
use crate::check::behavior::{
    always_starts_first_child, does_work, has_precondition, is_reactive_chain, is_script, is_sequence,
};
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "repeated-action",
    explanation: r#"An action is started again on every tick while a later sibling runs.

A reactive node starts at its first child on every tick, so an action that has finished does its work
again. It is a hint if the leaf's kind is a guess, or if its name or its output ports suggest that it only
looks at the world. An action whose output a later sibling reads is not flagged: it keeps that fresh.

Flagged:
    <ReactiveSequence> <Action ID="Dispense"/> <Action ID="Wait"/> </ReactiveSequence>
Better:
    <Sequence> <Action ID="Dispense"/> <Action ID="Wait"/> </Sequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(is_reactive_chain) {
        let Some(runner) = node.children().rfind(|child| lint.facts(*child).can_run) else { continue };
        for (child, next) in node.children().zip(node.children().skip(1)).take(runner.position()) {
            let Some(action) =
                unguarded_action(lint, child).filter(|_| lint.facts(child).can_pass(is_sequence(node)))
            else {
                continue;
            };
            if feeds(lint, action, next, runner) {
                continue;
            }
            let is_sure =
                !action.is_kind_guessed() && !lint.facts(runner).is_guessed && !lint.facts(action).only_looks;
            let message = format!("{} runs again on every tick while {} runs", name(action), name(runner));
            let help = "put it under a node with memory, or behind a condition that it makes true";
            lint.report(warning_if(is_sure), (action, None), message, help);
        }
    }
}

/// An action that is ticked whenever `node` is, unless a condition ahead of it gives the answer.
pub(super) fn unguarded_action<'a>(lint: &Lint<'_>, node: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let counts = |(_, script): (&str, &tickwood::script::Script)| {
        script
            .statements()
            .iter()
            .any(|statement| matches!(statement, Expr::Assign(_, Assignment::Update(_), _)))
    };
    if has_precondition(node) || lint.facts(node).is_question {
        return None;
    }
    if always_starts_first_child(node) {
        return unguarded_action(lint, node.children().next()?);
    }
    (does_work(node) || is_script(node) && node.scripts().any(counts)).then_some(node)
}

/// Whether an action writes an entry that one of the siblings from `next` to `last` reads.
fn feeds(lint: &Lint<'_>, action: NodeRef<'_>, next: NodeRef<'_>, last: NodeRef<'_>) -> bool {
    action.ports().any(|port| {
        let mut readers =
            between(lint.accesses, port.entry.id(), next, last).filter(|later| later.may_read());
        match port.direction {
            Some(direction) => direction.writes() && readers.next().is_some(),
            // Two ports of one name, such as `goal`, are more likely to be two inputs.
            None => readers.any(|reader| reader.attribute != port.name),
        }
    })
}

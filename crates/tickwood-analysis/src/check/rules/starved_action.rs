use super::repeated_action::unguarded_action;
use crate::check::tags::{is_reactive_chain, is_sequence};
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "starved-action",
    explanation: r#"Two long actions in a reactive node keep restarting each other.

When the first finishes, the second starts. On the next tick the first starts again, and the second is
halted, so it never gets more than one tick. XML does not say whether an action takes time, so this is a
hint unless the first is sure to, as a Sleep is.

Flagged:
    <ReactiveSequence> <Sleep msec="500"/> <Action ID="Drive"/> </ReactiveSequence>
Better:
    <Sequence> <Sleep msec="500"/> <Action ID="Drive"/> </Sequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(is_reactive_chain) {
        let Some(last) = node.children().rfind(|child| lint.facts(*child).can_run) else { continue };
        let first = node.children().take(last.position()).find(|child| {
            let facts = lint.facts(*child);
            facts.can_run
                && facts.can_pass(is_sequence(node))
                && (facts.must_run
                    || unguarded_action(lint, *child).is_some_and(|action| !lint.facts(action).only_looks))
        });
        if let Some(first) = first {
            let is_long = lint.facts(first).must_run;
            let when = if is_long { "" } else { ", if that takes more than a tick" };
            let message =
                format!("{} is halted each time that {} starts again{when}", name(last), name(first));
            let severity = warning_if(is_long && !lint.facts(last).is_guessed);
            lint.report(
                severity,
                (last, None),
                message,
                "steps that take time belong under a node with memory",
            );
        }
    }
}

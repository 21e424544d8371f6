use tickwood::Severity;

use crate::check::behavior::{is_chain, is_sequence};
use crate::check::{Lint, Rule, name};

pub(super) const RULE: Rule = Rule {
    name: "unreachable",
    explanation: r#"A node can never be ticked.

A fallback moves on only when a child fails, and a sequence only when one succeeds. `tickwood verify` finds
the cases that depend on entries and counts too.

Flagged:
    <Fallback> <ForceSuccess> <Action ID="Dock"/> </ForceSuccess> <Action ID="CallForHelp"/> </Fallback>
Better:
    <ForceSuccess> <Fallback> <Action ID="Dock"/> <Action ID="CallForHelp"/> </Fallback> </ForceSuccess>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(is_chain) {
        let mut pairs = node.children().zip(node.children().skip(1));
        if let Some((stopper, next)) =
            pairs.find(|(child, _)| !lint.facts(*child).can_pass(is_sequence(node)))
        {
            let verb = if is_sequence(node) { "succeed" } else { "fail" };
            let help = format!("{} on line {} cannot {verb}", name(stopper), stopper.line());
            lint.report(Severity::Warning, (next, None), format!("{} is never ticked", name(next)), help);
        }
    }
}

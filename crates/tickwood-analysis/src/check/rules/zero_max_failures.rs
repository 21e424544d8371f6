use tickwood::Severity;
use tickwood::description::Role;

use crate::check::behavior::count;
use crate::check::{Lint, Rule};
use crate::described::port_with;

pub(super) const RULE: Rule = Rule {
    name: "zero-max-failures",
    explanation: r#"A ParallelAll with max_failures="0" always fails.

Despite its name, the port is the number of failures at which the node fails.

Flagged:
    <ParallelAll max_failures="0"> <Action ID="Lift"/> <Action ID="Turn"/> </ParallelAll>
Better:
    <ParallelAll max_failures="1"> <Action ID="Lift"/> <Action ID="Turn"/> </ParallelAll>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes() {
        let Some(port) = port_with(node, Role::FailureLimit).filter(|port| count(node, port) == Some(0))
        else {
            continue;
        };
        let message = "this fails even when every child succeeds".into();
        lint.report(Severity::Warning, (node, Some(port)), message, "to allow no failure, write 1");
    }
}

use tickwood::Severity;

use crate::check::tags::{count, has_max_failures};
use crate::check::{Lint, Rule};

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
    for node in lint.nodes_that(has_max_failures).filter(|node| count(*node, "max_failures") == Some(0)) {
        let message = "this fails even when every child succeeds".into();
        lint.report(Severity::Warning, (node, Some("max_failures")), message, "to allow no failure, write 1");
    }
}

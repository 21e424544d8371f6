use tickwood::Severity;

use crate::check::{Lint, Rule};

pub(super) const RULE: Rule = Rule {
    name: "round-robin-wrap",
    explanation: r#"A RoundRobin does not say whether it wraps around.

Until December 2025 Nav2's always did. Now it fails on passing its last child, even if that one succeeded.
Tickwood wraps in version 3 files, and not in version 4 files.

Flagged:
    <RoundRobin> <Action ID="Spin"/> <Action ID="BackUp"/> </RoundRobin>
Better:
    <RoundRobin wrap_around="true"> <Action ID="Spin"/> <Action ID="BackUp"/> </RoundRobin>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.each(&["RoundRobin"]).filter(|node| node.attribute("wrap_around").is_none()) {
        let message = match node.is_v3() {
            true => "this wraps around, but in today's Nav2 it would fail after its last child",
            false => "this fails after its last child, but in Nav2 before December 2025 it would wrap around",
        };
        lint.report(Severity::Hint, (node, None), message.into(), "say which you mean with `wrap_around`");
    }
}

use tickwood::Severity;

use crate::check::{Lint, Rule};

pub(super) const RULE: Rule = Rule {
    name: "continued-line",
    explanation: r#"A line of a script starts with an operator, and so continues the line before it.

A line break does not end a statement. The example sets `a` to -1 and nothing else. This is a hint, since
long conditions are often broken this way on purpose.

Flagged:
    <Script code="a := 1
                  -2"/>
Better:
    <Script code="a := 1 -
                  2"/>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes() {
        for (attribute, _) in node.scripts().filter(|(_, script)| script.has_continued_line()) {
            let message =
                "a line of this script starts with an operator, and continues the line before it".into();
            let help = "end the earlier line with `;`, or move the operator to its end";
            lint.report(Severity::Hint, (node, Some(attribute)), message, help);
        }
    }
}

use tickwood::Severity;
use tickwood::description::Role;
use tickwood::script::Expr;

use crate::check::behavior::is_run_for_effect;
use crate::check::{Lint, Rule};
use crate::described::role;

pub(super) const RULE: Rule = Rule {
    name: "idle-postcondition",
    explanation: r#"A postcondition, an _onStart or a Script compares where it meant to assign.

Nothing uses the value of such a statement, so it has no effect.

Flagged:
    <Action ID="Dock" _onSuccess="docked == true"/>
Better:
    <Action ID="Dock" _onSuccess="docked := true"/>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes() {
        for (attribute, script) in node.scripts() {
            if is_run_for_effect(node, attribute)
                && script.statements().iter().any(|statement| !assigns(statement))
            {
                let message = "this script has a statement that changes nothing".into();
                let help = if role(node, attribute) == Some(Role::Effect) {
                    "assign with `:=`, or test with a `ScriptCondition`"
                } else {
                    "assign with `:=`"
                };
                lint.report(Severity::Warning, (node, Some(attribute)), message, help);
            }
        }
    }
}

fn assigns(expr: &Expr) -> bool {
    let mut found = matches!(expr, Expr::Assign(..));
    expr.for_each_operand(|operand| found = found || assigns(operand));
    found
}

use tickwood::{Severity, nearest, quote};

use crate::check::{Lint, RULES, Rule, allowed};

pub(super) const RULE: Rule = Rule {
    name: "unknown-rule",
    explanation: r#"An _allow attribute names no rule.

Flagged:
    <Sequence _allow="stale-gaurd"> <Action ID="Drive"/> </Sequence>
Better:
    <Sequence _allow="stale-guard"> <Action ID="Drive"/> </Sequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    let names = || RULES.iter().map(|rule| rule.name);
    for node in lint.outline.nodes() {
        if let Some(unknown) = allowed(node).find(|name| names().all(|known| known != *name)) {
            let help = nearest(unknown, names())
                .map_or("`tickwood explain` lists the rules".into(), |meant| {
                    format!("did you mean `{meant}`?")
                });
            lint.report(
                Severity::Warning,
                (node, Some("_allow")),
                format!("there is no rule {}", quote(unknown)),
                help,
            );
        }
    }
}

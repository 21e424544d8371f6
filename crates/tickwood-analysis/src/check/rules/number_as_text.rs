use tickwood::script::{Assignment, Comparison, Expr, Operator, Script};
use tickwood::{Severity, quote};

use crate::check::access::for_each_expr;
use crate::check::texts::{NumberText, NumberTexts};
use crate::check::{Lint, Rule, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "number-as-text",
    explanation: r#"A script compares or adds two numbers that are both held as text.

SetBlackboard stores a literal as text, unless a typed port names the entry. Two texts compare letter by
letter, so '9' comes after '10' and '1.0' is not '1', and `+` joins them. Text that meets a number is read as
a number, and is not flagged. This is a hint unless the values in the tree are sure to compare wrongly.

Flagged:
    <Sequence>
      <SetBlackboard output_key="load" value="9"/> <SetBlackboard output_key="limit" value="10"/>
      <ScriptCondition code="load < limit"/>
    </Sequence>
Better:
    <Sequence> <Script code="load := 9; limit := 10"/> <ScriptCondition code="load < limit"/> </Sequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    const HELP: &str =
        "`SetBlackboard` and quotes make text; set a number with a script, as in `limit := 10`";
    let texts = NumberTexts::of(lint.outline);
    for node in lint.outline.nodes() {
        for (attribute, script) in node.scripts() {
            let mut found = Vec::new();
            for_each_expr(script, |expr| found.extend(misuse(&texts, script, expr)));
            if let Some((severity, message)) = found.into_iter().max_by_key(|(severity, _)| *severity) {
                lint.report(severity, (node, Some(attribute)), message, HELP);
            }
        }
    }
}

fn misuse<'a>(texts: &NumberTexts<'a>, script: &Script, expr: &'a Expr) -> Option<(Severity, String)> {
    let text = |operand: &'a Expr| texts.in_expr(script, operand);
    match expr {
        Expr::Compare(first, rest) => {
            let lefts = [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
            lefts.zip(rest).find_map(|(left, (how, right))| compared(text(left)?, *how, text(right)?))
        }
        Expr::Chain(first, rest) if let Some((Operator::Add, second)) = rest.first() => {
            Some(added(text(first)?, text(second)?))
        }
        Expr::Assign(key, Assignment::Update(Operator::Add), value) => {
            Some(added(texts.in_entry(script.entry(*key))?, text(value)?))
        }
        _ => None,
    }
}

fn compared(left: NumberText<'_>, how: Comparison, right: NumberText<'_>) -> Option<(Severity, String)> {
    let (as_text, as_numbers) = (left.text.cmp(right.text), left.number.partial_cmp(&right.number)?);
    let is_wrong = as_text != as_numbers;
    // Whole numbers in text are fine as names of states, as long as each has one spelling.
    if matches!(how, Comparison::Equal | Comparison::NotEqual) && !(is_wrong && as_numbers.is_eq()) {
        return None;
    }
    let example = if is_wrong {
        let order = if as_text.is_lt() { "before" } else { "after" };
        format!("{} comes {order} {}", quote(left.text), quote(right.text))
    } else {
        "`9` would come after `10`".to_owned()
    };
    let message = format!("this compares two numbers as text, so {example}");
    Some((warning_if(is_wrong && left.is_sure && right.is_sure), message))
}

fn added(left: NumberText<'_>, right: NumberText<'_>) -> (Severity, String) {
    let (left, right) = (quote(left.text), quote(right.text));
    (Severity::Hint, format!("{left} and {right} are both text, so this joins them and does not add them"))
}

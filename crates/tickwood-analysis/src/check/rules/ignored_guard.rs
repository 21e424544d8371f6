use hashbrown::HashSet;
use tickwood::outline::{NodeRef, Origin};
use tickwood::{Severity, quote};

use crate::check::behavior::is_call;
use crate::check::names::words;
use crate::check::{Lint, Rule, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "ignored-guard",
    explanation: r#"An attribute looks like a guard or a hook, but is neither.

An unknown attribute that starts with `_` is taken for an editor's note, and one without the `_` for a port.
So the node runs unguarded, or the script never runs. This is a hint where the name only has the shape of a
guard or a hook, or is one that a port may well have.

Flagged:
    <Action ID="Drive" _failIf="battery < 10"/>
Better:
    <Action ID="Drive" _failureIf="battery < 10"/>"#,
    check,
};

/// Each guard and hook, with what people write for it, in lower case and without underscores.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("_failureIf", &["failif", "failsif", "failedif", "failwhen", "failurewhen", "abortif", "errorif"]),
    ("_successIf", &["succeedif", "succeedsif", "succeedwhen", "successwhen", "passif", "doneif"]),
    ("_skipIf", &["skip", "skipwhen", "skippedif", "unless", "ifnot", "ignoreif", "disableif"]),
    ("_onlyIf", &["if", "when", "onlywhen", "runif", "doif", "startif", "enableif", "guard", "precondition"]),
    ("_while", &["onlywhile", "runwhile", "dowhile", "aslongas"]),
    ("_onStart", &["onenter", "onentry", "onbegin", "oninit", "onrun", "pre"]),
    ("_onSuccess", &["onsucceed", "onsucceeded", "onok", "ifsuccess"]),
    ("_onFailure", &["onfail", "onfailed", "iffailure", "iffailed"]),
    ("_onHalted", &["onhalt", "onabort", "oncancel", "onstop", "oninterrupt", "onpreempt"]),
    ("_post", &["onexit", "onend", "ondone", "onfinish", "onfinished", "oncomplete", "postcondition"]),
];

fn check(lint: &mut Lint<'_>) {
    let entries = lint.accesses.keys().map(|&entry| lint.outline.entry(entry));
    let used_in_calls: HashSet<_> =
        entries.filter_map(|entry| Some((entry.scope()?.id(), entry.key()))).collect();
    for node in lint.outline.nodes() {
        // A report searches the attributes, so a limit keeps this linear.
        for (attribute, value) in node.attributes().take(200).filter(|(_, value)| !value.trim().is_empty()) {
            // Any other node refuses a port that it lacks when the tree is loaded.
            let takes_any_port = node.origin() == Origin::Unknown || is_call(node);
            let is_used_by_subtree = || {
                is_call(node) && (value.starts_with('{') || used_in_calls.contains(&(node.id(), attribute)))
            };
            if attribute.starts_with('_') {
                check_note(lint, node, attribute);
            } else if takes_any_port && !is_used_by_subtree() {
                check_port(lint, node, attribute, value);
            }
        }
    }
}

fn check_note(lint: &mut Lint<'_>, node: NodeRef<'_>, attribute: &str) {
    if node.scripts().any(|(holder, _)| holder == attribute) {
        return;
    }
    let (severity, help) = match meant_by(attribute) {
        Some(meant) => (Severity::Warning, format!("did you mean `{meant}`?")),
        None if has_shape_of_guard_or_hook(attribute) => {
            let known: Vec<_> = SPELLINGS.iter().map(|(name, _)| quote(name)).collect();
            (Severity::Hint, format!("the guards and hooks are {}", known.join(", ")))
        }
        None => return,
    };
    let message = format!("{} is not a guard or a hook, and has no effect", quote(attribute));
    lint.report(severity, (node, Some(attribute)), message, help);
}

fn check_port(lint: &mut Lint<'_>, node: NodeRef<'_>, port: &str, value: &str) {
    let Some(meant) = meant_by(port) else { return };
    // `skip` and `when` are ordinary names for a port, and a decorator's `if` is its whole purpose.
    let is_one_word = words(port).len() == 1 && !port.ends_with("if") || port == "if";
    let is_plausible_port = is_one_word && !(matches!(port, "if" | "while") && node.kind().is_leaf());
    if is_plausible_port || node.model().is_some_and(|model| model.port(port).is_some()) {
        return;
    }
    let message = format!("{} is taken for a port, not for a guard or a hook", quote(port));
    let is_sure = !is_one_word && meant[1..] == *port && !value.starts_with('{');
    lint.report(warning_if(is_sure), (node, Some(port)), message, format!("did you mean `{meant}`?"));
}

fn meant_by(attribute: &str) -> Option<&'static str> {
    let folded = attribute.to_lowercase().replace(['_', '-'], "");
    let is_meant =
        |name: &str, others: &[&str]| name[1..].eq_ignore_ascii_case(&folded) || others.contains(&&*folded);
    SPELLINGS.iter().find(|(name, others)| is_meant(name, others)).map(|(name, _)| *name)
}

/// `_retryIf`, `_until`, `_onTimeout`.
fn has_shape_of_guard_or_hook(attribute: &str) -> bool {
    let words = words(attribute.trim_matches('_'));
    let (first, last) = (words[0].as_str(), words[words.len() - 1].as_str());
    words.len() > 1 && matches!(first, "on" | "if" | "when")
        || matches!(
            last,
            "if" | "unless" | "when" | "while" | "until" | "condition" | "before" | "after" | "finally"
        )
}

use tickwood::{Severity, Value, quote};

use crate::check::access::Access;
use crate::check::behavior::takes_number;
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "type-clash",
    explanation: r#"By the models, an entry is written as one type and read as another.

On a port that takes a real, `1,5`, `5s` and a key without braces are flagged too. Text suits any port, and
any number a number port. Two types that are not numbers may be one type under two names, so that is a hint.

Flagged:
    <root BTCPP_format="4">
      <BehaviorTree> <Sequence> <Locate pose="{a}"/> <Lift height="{a}"/> </Sequence> </BehaviorTree>
      <TreeNodesModel>
        <Action ID="Locate"> <output_port name="pose" type="Pose"/> </Action>
        <Action ID="Lift"> <input_port name="height" type="double"/> </Action>
      </TreeNodesModel>
    </root>
Better:
    <Sequence> <Locate pose="{pose}"/> <Lift height="{height}"/> </Sequence>"#,
    check,
};

#[derive(PartialEq)]
enum Class {
    Number,
    Text,
    /// The words of its name, without namespaces.
    Other(String),
}

fn class(type_name: &str) -> Option<Class> {
    let words = type_name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':' | '/'));
    let words: Vec<_> = words
        .filter_map(|word| word.rsplit([':', '/']).next())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    let first =
        words.first()?.trim_end_matches("_t").trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    match first {
        "any" | "anytypeallowed" | "void" => None,
        "int" | "uint" | "unsigned" | "long" | "short" | "size" | "float" | "double" | "bool" => {
            Some(Class::Number)
        }
        "string" | "basic_string" => Some(Class::Text),
        // A container's allocator is spelt out in some models and not in others.
        _ => Some(Class::Other(
            words
                .iter()
                .take(2)
                .map(|word| word.trim_end_matches('_'))
                .filter(|word| *word != "allocator")
                .collect(),
        )),
    }
}

fn type_of<'a>(access: &Access<'a>) -> Option<(&'a str, Class)> {
    let (node, port) = (access.node, access.attribute);
    if takes_number(node, port) {
        return Some(("double", Class::Number));
    }
    let written = node.model().filter(|_| node.built_in().is_none())?.port(port)?.type_name.as_deref()?;
    Some((written, class(written)?))
}

fn check(lint: &mut Lint<'_>) {
    for (&entry, accesses) in lint.accesses {
        let typed = || accesses.iter().filter_map(|access| Some((access, type_of(access)?)));
        let Some((writer, (written, given))) =
            typed().find(|(access, (_, class))| access.writes && *class != Class::Text)
        else {
            continue;
        };
        for (reader, (read, wanted)) in
            typed().filter(|(access, (_, class))| access.reads && *class != given && *class != Class::Text)
        {
            let message =
                format!("the entry {} is read as {}", quote(lint.outline.entry(entry).key()), quote(read));
            let help = format!(
                "{} on line {} writes it as {}",
                name(writer.node),
                writer.node.line(),
                quote(written)
            );
            lint.report(
                warning_if(wanted == Class::Number || given == Class::Number),
                (reader.node, Some(reader.attribute)),
                message,
                help,
            );
        }
    }
    for node in lint.outline.nodes().filter(|node| node.built_in().is_none()) {
        for (port, text) in
            node.attributes().filter(|(_, text)| !text.contains(['{', '$', ';']) && !text.trim().is_empty())
        {
            let takes_real = node
                .model()
                .and_then(|model| model.port(port)?.type_name.as_deref())
                .is_some_and(|name| matches!(name, "double" | "float"));
            // Models are often wrong about types, so other words are let be.
            let is_key = || lint.outline.main_entry(text).is_some();
            if takes_real
                && (text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains('_') || is_key())
                && Value::guess(text).as_real().is_none()
                && text.trim().parse::<f64>().is_err()
            {
                let message = format!("the port {} takes a number, not {}", quote(port), quote(text));
                lint.report(
                    Severity::Warning,
                    (node, Some(port)),
                    message,
                    if is_key() { "an entry's key needs braces" } else { "write it like `1.5`" },
                );
            }
        }
    }
}

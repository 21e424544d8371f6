//! A call on a leaf, in terms that two different trees can share.

use std::collections::BTreeMap;
use std::fmt;

use tickwood::outline::NodeKind;
use tickwood::{Call, Printable, Value};

use super::stage::Method;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Question {
    name: String,
    type_name: String,
    verb: &'static str,
    /// What its ports would read, as text. `None` is unset.
    inputs: BTreeMap<String, Option<String>>,
}

impl Question {
    pub(super) fn of(method: Method, call: &Call<'_>) -> Self {
        let node = call.node();
        let literals = node.attributes().filter(|(name, _)| !name.starts_with('_'));
        let mut inputs: BTreeMap<_, _> =
            literals.map(|(name, text)| (name.to_owned(), Some(text.to_owned()))).collect();
        for port in node.ports() {
            match port.direction.is_none_or(|direction| direction.reads()) {
                true => {
                    inputs.insert(port.name.to_owned(), call.value(port.entry.id()).map(Value::to_string))
                }
                false => inputs.remove(port.name),
            };
        }
        let verb = match method {
            _ if node.kind() == NodeKind::Condition => "check",
            Method::Start => "start",
            Method::Resume => "resume",
            Method::Halt => "halt",
        };
        Self { name: node.name().to_owned(), type_name: node.type_name().to_owned(), verb, inputs }
    }

    pub(super) fn is_condition(&self) -> bool {
        self.verb == "check"
    }
}

/// As in `start Drive(goal="depot")`.
impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, Printable(&self.name))?;
        let input = |(port, value): (&String, &Option<String>)| match value {
            Some(text) => format!("{}={:?}", Printable(port), &text[..text.floor_char_boundary(80)]),
            None => format!("{} unset", Printable(port)),
        };
        let inputs: Vec<_> = self.inputs.iter().map(input).collect();
        if inputs.is_empty() { Ok(()) } else { write!(f, "({})", inputs.join(", ")) }
    }
}

//! Which entries hold text that spells a number.

use hashbrown::HashMap;
use tickwood::Value;
use tickwood::outline::{EntryId, NodeRef, Origin, Outline, PortRef};
use tickwood::script::{Assignment, Expr, Script};

use super::access::for_each_expr;
use super::behavior::{is_call, is_untyped, storing_ports};

#[derive(Clone, Copy)]
pub(super) struct NumberText<'a> {
    /// As it was written. For an entry, one of the texts that it is given.
    pub(super) text: &'a str,
    pub(super) number: f64,
    /// False if a port of unknown type names the entry, and may make it a number.
    pub(super) is_sure: bool,
}

impl<'a> NumberText<'a> {
    fn new(text: &'a str) -> Option<Self> {
        let value = Value::guess(text);
        let number = value.as_real().filter(|_| !matches!(value, Value::Bool(_)))?;
        Some(Self { text, number, is_sure: true })
    }
}

/// Where a value comes from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Text(NumberText<'a>),
    CopyOf(EntryId),
    /// A port that may have a type, to which the entry's text would be converted.
    UnknownPort,
    Other,
}

/// The entries to which the tree gives nothing but text that spells a number.
pub(super) struct NumberTexts<'a>(HashMap<EntryId, NumberText<'a>>);

impl<'a> NumberTexts<'a> {
    pub(super) fn of(outline: &'a Outline) -> Self {
        /// Each round follows copies one step further.
        const ROUNDS: usize = 4;
        let (sources, mut known) = (sources_by_entry(outline), Self(HashMap::new()));
        for _ in 0..ROUNDS {
            let found = sources.iter().filter_map(|(&entry, sources)| Some((entry, known.given(sources)?)));
            known = Self(found.collect());
        }
        known
    }

    pub(super) fn in_entry(&self, entry: EntryId) -> Option<NumberText<'a>> {
        self.0.get(&entry).copied()
    }

    pub(super) fn in_expr(&self, script: &Script, expr: &'a Expr) -> Option<NumberText<'a>> {
        self.given(&[source_of_expr(script, expr)])
    }

    fn given(&self, sources: &[Source<'a>]) -> Option<NumberText<'a>> {
        let (mut first, mut is_sure) = (None, true);
        for source in sources {
            let text = match *source {
                Source::Text(text) => text,
                Source::CopyOf(entry) => self.in_entry(entry)?,
                Source::UnknownPort => {
                    is_sure = false;
                    continue;
                }
                Source::Other => return None,
            };
            is_sure &= text.is_sure;
            first.get_or_insert(text);
        }
        first.map(|text| NumberText { is_sure, ..text })
    }
}

fn sources_by_entry(outline: &Outline) -> HashMap<EntryId, Vec<Source<'_>>> {
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    let mut add = |entry, source| all.entry(entry).or_default().push(source);
    // A script sees the number that a subtree's literal spells.
    for entry in outline.entries().filter(|entry| entry.initial_value().is_some()) {
        add(entry.id(), Source::Other);
    }
    for node in outline.nodes() {
        for port in node.ports().filter(|_| !is_call(node)) {
            if let Some(source) = source_of_port(node, port) {
                add(port.entry.id(), source);
            }
        }
        for (_, script) in node.scripts() {
            for_each_expr(script, |expr| {
                // An update keeps the type that the entry has.
                if let Expr::Assign(key, Assignment::Create | Assignment::Set, value) = expr {
                    add(script.entry(*key), source_of_expr(script, value));
                }
            });
        }
    }
    all
}

fn source_of_expr<'a>(script: &Script, expr: &'a Expr) -> Source<'a> {
    match expr {
        Expr::Constant(Value::Text(text)) => NumberText::new(text).map_or(Source::Other, Source::Text),
        Expr::Read(key) => Source::CopyOf(script.entry(*key)),
        _ => Source::Other,
    }
}

/// `None` for a port that changes neither the entry nor its type.
fn source_of_port<'a>(node: NodeRef<'a>, port: PortRef<'a>) -> Option<Source<'a>> {
    if let Some((_, value)) = storing_ports(node).filter(|(target, _)| *target == port.name) {
        if let Some(copied) = node.ports().find(|other| other.name == value) {
            return Some(Source::CopyOf(copied.entry.id()));
        }
        return Some(node.attribute(value).and_then(NumberText::new).map_or(Source::Other, Source::Text));
    }
    if is_untyped(node, port.name) {
        return None;
    }
    if node.origin() != Origin::Unknown || port.direction.is_some_and(|direction| direction.writes()) {
        return Some(Source::Other);
    }
    match node.model().and_then(|model| model.port(port.name)?.type_name.as_deref()) {
        Some(type_name) if type_name.to_lowercase().ends_with("string") => None,
        Some(_) => Some(Source::Other),
        None => Some(Source::UnknownPort),
    }
}

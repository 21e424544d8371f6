//! Resolves keys to entries, so that remapping costs nothing in a tick.

use crate::describe::{Element, Span};
use crate::diagnostic::Problems;
use crate::edition::Edition;
use crate::evaluate::{Compiled, Effect, Test};
use crate::outline::{Binding, EntryId, EntryInfo, NodeId, NodeScript, PortPlace};
use crate::ports::{Direction, PortInfo};
use crate::prelude::*;
use crate::script::{self, Script, Syntax};
use crate::suggest::quote;
use crate::value::{Class, DataType, Vocabulary};
use crate::{Value, limits};

/// The node that is being compiled.
#[derive(Clone, Copy)]
pub(crate) struct Site<'p> {
    pub(crate) element: Element<'p>,
    pub(crate) id: NodeId,
    pub(crate) number: u32,
}

/// The key in a port value that is wholly `{key}`, or version 3's `${key}`.
pub(crate) fn key_in<'a>(value: &'a str, port: &'a str) -> Option<&'a str> {
    let value = value.trim();
    let key = value.strip_prefix('$').unwrap_or(value).strip_prefix('{')?.strip_suffix('}')?.trim();
    match key {
        "=" => Some(port),
        _ if key.is_empty() || key.contains(['{', '}', '"']) => None,
        _ => Some(key),
    }
}

/// Which of its other keys a subtree call shares with its caller.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Sharing {
    #[default]
    None,
    Public,
    All,
}

/// The keys of the main tree, or of one subtree call.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) call: Option<NodeId>,
    pub(super) keys: HashMap<Box<str>, EntryId>,
    pub(super) sharing: Sharing,
}

struct TypedUse<'p> {
    data_type: DataType,
    direction: Direction,
    element: Element<'p>,
}

/// An error that stands or falls with whether any node writes an entry.
struct Doubt<'p> {
    entry: EntryId,
    if_written: bool,
    site: Site<'p>,
    span: Span,
    message: String,
}

pub(crate) struct Linker<'p> {
    pub(crate) vocabulary: &'p Vocabulary,
    pub(crate) edition: Edition,
    pub(crate) problems: Problems,
    pub(crate) entries: Vec<EntryInfo>,
    /// Each watched entry, with the private entry of its watcher.
    pub(crate) watches: Vec<(EntryId, EntryId)>,
    pub(super) scopes: Vec<Scope>,
    pub(super) bindings: Vec<Binding>,
    pub(super) scripts: Vec<NodeScript>,
    syntaxes: HashMap<Box<str>, Arc<Syntax>>,
    /// By the address of their syntax.
    effects: HashMap<usize, Compiled<()>>,
    tests: HashMap<usize, Compiled<bool>>,
    typed_uses: HashMap<EntryId, Vec<TypedUse<'p>>>,
    doubts: Vec<Doubt<'p>>,
}

impl<'p> Linker<'p> {
    pub(super) fn new(vocabulary: &'p Vocabulary, edition: Edition) -> Self {
        Self {
            vocabulary,
            edition,
            problems: Problems::default(),
            entries: Vec::new(),
            watches: Vec::new(),
            scopes: vec![Scope::default()],
            bindings: Vec::new(),
            scripts: Vec::new(),
            syntaxes: HashMap::new(),
            effects: HashMap::new(),
            tests: HashMap::new(),
            typed_uses: HashMap::new(),
            doubts: Vec::new(),
        }
    }

    /// The entry that `key` names in the innermost scope. It is made if this is the first mention.
    pub(crate) fn resolve(&mut self, key: &str, site: Site<'p>) -> EntryId {
        let (key, mut level) = key.strip_prefix('@').map_or((key, self.scopes.len() - 1), |key| (key, 0));
        loop {
            let scope = &self.scopes[level];
            match (scope.keys.get(key), scope.sharing) {
                (Some(&entry), _) => return entry,
                (None, Sharing::All) => level -= 1,
                (None, Sharing::Public) if !key.starts_with('_') => level -= 1,
                (None, _) => break,
            }
        }
        let entry = self.new_entry(key, self.scopes[level].call, None, site);
        if self.entries.len() < limits::ENTRIES {
            self.scopes[level].keys.insert(key.into(), entry);
        }
        entry
    }

    pub(super) fn new_entry(
        &mut self,
        key: &str,
        scope: Option<NodeId>,
        initial: Option<Value>,
        site: Site<'p>,
    ) -> EntryId {
        if self.entries.len() == limits::ENTRIES {
            let root = site.element.document.element(0);
            let message =
                format!("a tree can have at most {} entries, with those of its subtrees", limits::ENTRIES);
            self.problems.report(root.document, root.span(), |here| here.error(message));
            return EntryId(0);
        }
        let (data_type, named_by_port, is_written, is_private) = (None, false, false, false);
        self.entries.push(EntryInfo {
            key: key.into(),
            scope,
            initial,
            data_type,
            named_by_port,
            is_written,
            is_used: true,
            is_private,
        });
        EntryId(self.entries.len() as u32 - 1)
    }

    pub(crate) fn private_entry(&mut self, site: Site<'p>) -> EntryId {
        let entry = self.new_entry("", Some(site.id), None, site);
        self.entries[entry.index()].is_private = true;
        entry
    }

    pub(crate) fn bind(
        &mut self,
        site: Site<'p>,
        port: PortPlace,
        entry: EntryId,
        direction: Option<Direction>,
    ) {
        let info = &mut self.entries[entry.index()];
        info.named_by_port = true;
        info.is_written |= direction.is_some_and(Direction::writes);
        self.bindings.push(Binding { number: site.number, entry, port, direction });
    }

    /// Reports a clash between this port and an earlier one on the same entry.
    pub(crate) fn check_type(&mut self, site: Site<'p>, span: Span, entry: EntryId, port: &PortInfo) {
        let new = TypedUse { data_type: port.data_type, direction: port.direction, element: site.element };
        if new.data_type.class == Class::Any {
            return;
        }
        let uses = self.typed_uses.entry(entry).or_default();
        let misreads = |reader: &TypedUse<'_>, writer: &TypedUse<'_>| {
            reader.direction.reads()
                && writer.direction.writes()
                && !reader.data_type.reads(&writer.data_type)
        };
        if let Some(old) = uses.iter().find(|old| misreads(old, &new) || misreads(&new, old)) {
            let (new_verb, old_verb) =
                if misreads(old, &new) { ("writes", "reads") } else { ("reads", "writes") };
            let (key, document) = (quote(&self.entries[entry.index()].key), old.element.document);
            self.problems.report(site.element.document, span, |here| {
                let (other, line) =
                    (quote(old.element.type_name().0), document.line_at(old.element.span().start).0);
                here.error(format!(
                    "the port {} {new_verb} {key} as `{}`",
                    quote(&port.name),
                    new.data_type.name()
                ))
                .with_help(format!(
                    "but {other} {old_verb} it as `{}`, at {}:{line}",
                    old.data_type.name(),
                    document.name
                ))
            });
        } else if !uses
            .iter()
            .any(|old| old.data_type.id == new.data_type.id && old.direction == new.direction)
        {
            uses.push(new);
        }
    }

    pub(crate) fn report_if_written(
        &mut self,
        entry: EntryId,
        if_written: bool,
        site: Site<'p>,
        span: Span,
        message: String,
    ) {
        self.doubts.push(Doubt { entry, if_written, site, span, message });
    }

    pub(crate) fn script(
        &mut self,
        site: Site<'p>,
        port: PortPlace,
        span: Span,
        code: &str,
    ) -> Option<Script> {
        let syntax = match self.syntaxes.get(code) {
            Some(syntax) => syntax.clone(),
            None => self.parse_script(site, span, code)?,
        };
        let entries = syntax.keys.iter().map(|key| {
            let entry = self.resolve(&key.name, site);
            self.entries[entry.index()].is_written |= key.writes;
            entry
        });
        let script = Script { entries: entries.collect(), syntax };
        self.scripts.push(NodeScript { number: site.number, port, script: script.clone() });
        Some(script)
    }

    pub(crate) fn effect(&mut self, script: &Script) -> Effect {
        let compiled = self.effects.entry(Arc::as_ptr(&script.syntax).addr());
        Effect::new(compiled.or_insert_with(|| Compiled::effect(script.statements())).clone(), script)
    }

    pub(crate) fn test(&mut self, script: &Script) -> Test {
        let compiled = self.tests.entry(Arc::as_ptr(&script.syntax).addr());
        Test::new(compiled.or_insert_with(|| Compiled::test(script.statements())).clone(), script)
    }

    fn parse_script(&mut self, site: Site<'p>, span: Span, code: &str) -> Option<Arc<Syntax>> {
        let document = site.element.document;
        match script::parse(code, &self.vocabulary.constants) {
            Ok(syntax) => Some(self.syntaxes.entry(code.into()).or_insert(Arc::new(syntax)).clone()),
            Err(error) => {
                let written = &document.text[span.range()];
                let offset = |at| span.start as usize + written_offset(written, code, at);
                let at = Span::new(offset(error.at.start)..offset(error.at.end));
                self.problems
                    .report(document, at, |here| here.error(format!("in this script, {}", error.message)));
                None
            }
        }
    }

    /// Settles what could not be known until every node was seen.
    pub(super) fn finish(&mut self) {
        for Doubt { entry, if_written, site, span, message } in self.doubts.drain(..) {
            if self.entries[entry.index()].is_written == if_written {
                self.problems.report(site.element.document, span, |here| here.error(message));
            }
        }
        for (entry, uses) in self.typed_uses.drain() {
            let strictness = |used: &&TypedUse<'_>| {
                let class = used.data_type.class;
                (class != Class::Text, used.direction.reads(), class == Class::Whole)
            };
            self.entries[entry.index()].data_type =
                uses.iter().max_by_key(strictness).map(|used| Box::new(used.data_type));
        }
    }
}

/// Where the byte `at` of an attribute's value lies in its text as written, with `&amp;` and CRLF.
fn written_offset(written: &str, value: &str, at: usize) -> usize {
    let mut rest = written;
    for (index, c) in value[..at].char_indices() {
        let reference =
            rest.strip_prefix('&').and_then(|after| after.bytes().take(12).position(|byte| byte == b';'));
        rest = match reference.map(|length| rest.split_at(length + 2)) {
            Some((reference, after)) if !value[index..].starts_with(reference) => after,
            _ => match rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(c)) {
                Some(after) => after,
                // The script came through a subtree's port, and is not written here.
                None => return 0,
            },
        };
    }
    written.len() - rest.len()
}

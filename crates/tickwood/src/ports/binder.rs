//! Connects the ports of one node to what its attributes give them.

use alloc::borrow::Cow;

use super::{InOut, Output, PortInfo};
use crate::compile::{Linker, Site, key_in};
use crate::describe::{Attribute, Span};
use crate::outline::{EntryId, NodeKind, NodeType, PortPlace};
use crate::prelude::*;
use crate::script::Script;
use crate::suggest::quote;
use crate::{Data, Value};

/// One node, while its tree is being compiled.
pub struct Binder<'a, 'p> {
    pub(crate) linker: &'a mut Linker<'p>,
    pub(crate) site: Site<'p>,
    pub(crate) node_type: &'a NodeType,
    /// For each of the type's ports.
    pub(crate) given: &'a [Given<'p>],
}

#[derive(Clone, Copy)]
pub(crate) enum Given<'p> {
    Nothing,
    /// A misspelt attribute has been reported, so the missing port need not be.
    Misspelt,
    Attribute(Attribute<'p>),
}

pub(crate) enum Source<'a> {
    Literal(&'a str),
    Entry(EntryId),
}

impl<'a> Binder<'a, '_> {
    /// The node's type, as written.
    pub fn type_name(&self) -> &str {
        self.site.element.type_name().0
    }

    /// Its `name` attribute, else its type.
    pub fn name(&self) -> &str {
        self.site.element.value("name").unwrap_or_else(|| self.type_name())
    }

    /// Its place in pre-order, from 1.
    pub fn number(&self) -> usize {
        self.site.number as usize
    }

    /// The part that it plays.
    pub fn kind(&self) -> NodeKind {
        self.node_type.description.kind
    }

    /// Writes to the entry that an attribute of an unknown node names.
    pub fn output(&mut self, port: &str) -> Option<Output<Value>> {
        let attribute = self.site.element.get(port)?;
        let entry = self.linker.resolve(key_in(attribute.value, port)?, self.site);
        self.linker.entries[entry.index()].is_written = true;
        Some(Output::new(Some(entry)))
    }

    /// Storage of this node's own in each instance. It starts unset, outlasts halts, and is in snapshots.
    pub fn storage<T: Data>(&mut self) -> InOut<T> {
        InOut::private(self.private_entry())
    }

    pub(crate) fn private_entry(&mut self) -> EntryId {
        self.linker.private_entry(self.site)
    }

    fn port(&self, index: usize) -> &'a PortInfo {
        &self.node_type.description.ports[index]
    }

    fn text(&self, index: usize) -> Option<&'a str> {
        match self.given[index] {
            Given::Attribute(attribute) => Some(attribute.value),
            _ => self.port(index).default.as_deref(),
        }
    }

    fn place(&self, index: usize) -> (PortPlace, Span) {
        match self.given[index] {
            Given::Attribute(attribute) => (PortPlace::Attribute(attribute.index), attribute.value_span),
            _ => (PortPlace::Declared(index as u32), self.site.element.type_name().1),
        }
    }

    pub(crate) fn is_absent(&self, index: usize) -> bool {
        self.text(index).is_none()
    }

    pub(crate) fn report(&mut self, index: usize, message: impl FnOnce(String) -> String) {
        let (name, span) = (&self.port(index).name, self.place(index).1);
        self.linker
            .problems
            .report(self.site.element.document, span, |here| here.error(message(quote(name))));
    }

    fn required_text(&mut self, index: usize) -> Option<&'a str> {
        let text = self.text(index);
        if text.is_none() && !matches!(self.given[index], Given::Misspelt) {
            let ((type_name, span), port) = (self.site.element.type_name(), &self.port(index).name);
            self.linker.problems.report_nth(self.site.element.document, span, index + 1, |here| {
                here.error(format!("{} needs the port {}", quote(type_name), quote(port)))
            });
        }
        text
    }

    pub(crate) fn source(&mut self, index: usize) -> Option<Source<'a>> {
        let text = self.required_text(index)?;
        Some(match key_in(text, &self.port(index).name) {
            Some(key) => Source::Entry(self.connect(index, key)),
            None => Source::Literal(text),
        })
    }

    /// Gives each port that names an entry its entry, without keeping a handle.
    pub(crate) fn connect_all(&mut self) {
        for index in 0..self.given.len() {
            if !self.is_absent(index) {
                self.source(index);
            }
        }
    }

    /// The entry of a port that is written, and so cannot be a literal.
    pub(crate) fn entry(&mut self, index: usize) -> Option<EntryId> {
        match self.source(index)? {
            Source::Entry(entry) => Some(entry),
            // Version 3 wrote to the key that such a literal spells.
            Source::Literal(key) if self.site.element.document.is_v3() => Some(self.connect(index, key)),
            Source::Literal(key) => {
                let braced = quote(&format!("{{{key}}}"));
                self.report(index, |port| {
                    format!("the port {port} is written, so it needs an entry, such as {braced}")
                });
                None
            }
        }
    }

    /// The entry of a port that names a key, with or without braces.
    pub(crate) fn key(&mut self, index: usize) -> Option<EntryId> {
        match self.source(index)? {
            Source::Entry(entry) => Some(entry),
            Source::Literal(key) if key.trim().is_empty() => {
                self.report(index, |port| format!("the port {port} needs a key"));
                None
            }
            Source::Literal(key) => Some(self.connect(index, key.trim())),
        }
    }

    fn connect(&mut self, index: usize, key: &str) -> EntryId {
        let (port, (place, span)) = (self.port(index), self.place(index));
        let entry = self.linker.resolve(key, self.site);
        self.linker.bind(self.site, place, entry, Some(port.direction));
        self.linker.check_type(self.site, span, entry, port);
        entry
    }

    pub(crate) fn parse<T: Data>(&mut self, index: usize, text: &str) -> Option<T> {
        match self.linker.vocabulary.read::<T>(&Value::new(text.to_owned())) {
            Ok(data) => Some(data.into_owned()),
            Err(expected) => {
                self.report(index, |port| format!("the port {port} cannot be {}: {expected}", quote(text)));
                None
            }
        }
    }

    /// Parses the literal that a subtree call put in `entry`, so that ticks need not.
    pub(crate) fn parse_initial<T: Data>(&mut self, index: usize, entry: EntryId) -> Option<(Value, T)> {
        let literal = self.linker.entries[entry.index()].initial.clone()?;
        let (port, is_blank) = (self.port(index), literal.as_text().is_some_and(String::is_empty));
        // An empty value is an absent one, whether it stands on the port or on a subtree call.
        let default = port.default.as_deref().filter(|_| is_blank && !port.takes_empty_text());
        let default = default.filter(|_| !self.linker.edition.has_loose_values()).map(Value::literal);
        match self.linker.vocabulary.read::<T>(default.as_ref().unwrap_or(&literal)).map(Cow::into_owned) {
            Ok(data) => Some((literal, data)),
            Err(_) if is_blank => None,
            Err(expected) => {
                let (port, text) = (quote(&self.port(index).name), quote(&literal.to_string()));
                let message = format!("a subtree call gives the port {port} the value {text}: {expected}");
                self.linker.report_if_written(entry, false, self.site, self.place(index).1, message);
                None
            }
        }
    }

    /// The text of a port that must be known at load.
    pub(crate) fn fixed_text(&mut self, index: usize) -> Option<Cow<'a, str>> {
        let entry = match self.source(index)? {
            Source::Literal(text) => return Some(text.into()),
            Source::Entry(entry) => entry,
        };
        let complaint = |port| format!("the port {port} is read once, at load, so it needs a literal");
        let Some(text) = self.linker.entries[entry.index()].initial.as_ref().map(Value::to_string) else {
            self.report(index, complaint);
            return None;
        };
        let message = format!("{}, but this entry is written", complaint(quote(&self.port(index).name)));
        self.linker.report_if_written(entry, true, self.site, self.place(index).1, message);
        Some(text.into())
    }

    pub(crate) fn script(&mut self, index: usize) -> Option<Script> {
        let (text, (place, span)) = (self.fixed_text(index)?, self.place(index));
        self.linker.script(self.site, place, span, &text)
    }
}

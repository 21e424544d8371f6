//! One file as a flat list of elements that point into its text.

use alloc::borrow::Cow;
use core::ops::Range;

use super::Format;
use crate::prelude::*;

/// A range of bytes in a document's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Default)]
pub(crate) struct Document {
    pub(crate) name: String,
    pub(crate) text: String,
    /// `None` if nothing says which it is; then it is read as v3.
    pub(crate) format: Option<Format>,
    /// What the user has [chosen](super::Project::wrap_round_robins), if anything.
    pub(crate) round_robins_wrap: Option<bool>,
    /// Whether the file had bytes that are not text.
    pub(crate) garbled: bool,
    elements: Vec<ElementData>,
    attributes: Vec<AttributeData>,
    /// The values that differ from how they are written.
    unescaped: Vec<Box<str>>,
    line_breaks: Vec<u32>,
}

#[derive(Clone)]
struct ElementData {
    tag: Span,
    first_attribute: u32,
    /// The index of the first element that is not inside this one.
    end: u32,
}

#[derive(Clone)]
struct AttributeData {
    name: Span,
    value: Span,
    unescaped: Option<u32>,
}

impl Document {
    /// Starts an element, and returns the index to close it with.
    pub(crate) fn open(&mut self, tag: Span) -> u32 {
        let index = self.elements.len() as u32;
        self.elements.push(ElementData {
            tag,
            first_attribute: self.attributes.len() as u32,
            end: index + 1,
        });
        index
    }

    /// Adds an attribute to the element that was opened last.
    pub(crate) fn add_attribute(&mut self, name: Span, value: Span, unescaped: Option<String>) {
        let unescaped = unescaped.map(|text| {
            self.unescaped.push(text.into());
            self.unescaped.len() as u32 - 1
        });
        self.attributes.push(AttributeData { name, value, unescaped });
    }

    pub(crate) fn close(&mut self, index: u32) {
        self.elements[index as usize].end = self.elements.len() as u32;
    }

    /// Sets the text that the spans point into.
    pub(crate) fn set_text(&mut self, text: String) {
        self.line_breaks = text.match_indices('\n').map(|(at, _)| at as u32).collect();
        self.text = text;
    }

    /// The line, from 1, that holds a byte, and where that line starts.
    pub(crate) fn line_at(&self, offset: u32) -> (usize, usize) {
        let before = self.line_breaks.partition_point(|&at| at < offset);
        (before + 1, before.checked_sub(1).map_or(0, |last| self.line_breaks[last] as usize + 1))
    }

    pub(crate) fn element(&self, index: u32) -> Element<'_> {
        Element { document: self, index }
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        (0..self.elements.len() as u32).map(|index| self.element(index))
    }

    pub(crate) fn attribute(&self, index: u32) -> Attribute<'_> {
        let data = &self.attributes[index as usize];
        let value =
            data.unescaped.map_or_else(|| &self.text[data.value.range()], |at| &self.unescaped[at as usize]);
        Attribute {
            name: &self.text[data.name.range()],
            value,
            name_span: data.name,
            value_span: data.value,
            index,
        }
    }

    pub(crate) fn is_v3(&self) -> bool {
        self.format != Some(Format::V4)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub(crate) document: &'a Document,
    pub(crate) index: u32,
}

impl<'a> Element<'a> {
    fn data(self) -> &'a ElementData {
        &self.document.elements[self.index as usize]
    }

    pub(crate) fn span(self) -> Span {
        self.data().tag
    }

    pub(crate) fn tag(self) -> &'a str {
        &self.document.text[self.span().range()]
    }

    pub(crate) fn attributes(self) -> impl ExactSizeIterator<Item = Attribute<'a>> + Clone {
        let Document { elements, attributes, .. } = self.document;
        let end = elements
            .get(self.index as usize + 1)
            .map_or(attributes.len() as u32, |next| next.first_attribute);
        (self.data().first_attribute..end).map(|index| self.document.attribute(index))
    }

    /// An attribute that is there and not empty.
    pub(crate) fn get(self, name: &str) -> Option<Attribute<'a>> {
        self.attributes().find(|attribute| attribute.name == name && !attribute.value.is_empty())
    }

    pub(crate) fn value(self, name: &str) -> Option<&'a str> {
        self.get(name).map(|attribute| attribute.value)
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> + Clone {
        let end = self.data().end;
        let inside = move |index: u32| (index < end).then(|| self.document.element(index));
        core::iter::successors(inside(self.index + 1), move |child| inside(child.data().end))
    }

    /// This element and all inside it.
    pub(crate) fn branch(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().end).map(|index| self.document.element(index))
    }

    /// What the element stands for, and where that is written: `X` for `<X/>` and for `<Action ID="X"/>`.
    pub(crate) fn type_name(self) -> (&'a str, Span) {
        let id = if self.is_long_form() { self.get("ID") } else { None };
        id.map_or((self.tag(), self.span()), |id| (id.value, id.value_span))
    }

    pub(crate) fn is_subtree_tag(self) -> bool {
        matches!(self.tag(), "SubTree" | "SubTreePlus")
    }

    pub(crate) fn is_long_form(self) -> bool {
        matches!(self.tag(), "Action" | "Condition" | "Control" | "Decorator" | "SubTree" | "SubTreePlus")
    }

    /// Whether the elements inside both are alike, apart from layout and the order of attributes.
    pub(crate) fn has_same_content(self, other: Self) -> bool {
        let content = |outer: Self| {
            (outer.index + 1..outer.data().end).map(move |index| {
                let element = outer.document.element(index);
                let mut attributes: Vec<_> =
                    element.attributes().map(|found| (found.name, found.value)).collect();
                attributes.sort_unstable();
                (element.tag(), element.data().end - index, attributes)
            })
        };
        self.document.is_v3() == other.document.is_v3() && content(self).eq(content(other))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: &'a str,
    pub(crate) name_span: Span,
    pub(crate) value_span: Span,
    pub(crate) index: u32,
}

/// `text` as it must be written in XML, between double quotes or between tags.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| matches!(c, '&' | '<' | '>' | '"') || c.is_ascii_control();
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            _ if needs_escape(c) => escaped.push_str(&format!("&#{};", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped.into()
}

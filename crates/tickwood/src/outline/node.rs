//! One node of an outline.

use core::fmt;

use super::{EntryRef, NodeInfo, NodeKind, NodeType, Origin, Outline, PortPlace};
use crate::control::Cause;
use crate::describe::{Element, Model, Wrapping};
use crate::description::{Description, Direction, FieldKind};
use crate::prelude::*;
use crate::script::Script;
use crate::{Diagnostic, Value};

/// Identifies a node within its tree.
///
/// Siblings have consecutive IDs, which makes ticking and clearing them fast. For the order of a file,
/// see [`NodeRef::number`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    pub(crate) const ROOT: Self = Self(0);

    /// A number below the count of nodes, for use as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A node, with the tree that it is in.
#[derive(Clone, Copy)]
pub struct NodeRef<'a> {
    pub(super) outline: &'a Outline,
    pub(super) id: NodeId,
}

/// A port that names an entry.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct PortRef<'a> {
    /// The port's name.
    pub name: &'a str,
    /// The entry, after any remapping.
    pub entry: EntryRef<'a>,
    /// `None` for a subtree's remap, and for an unknown node that has no model.
    pub direction: Option<Direction>,
}

impl<'a> NodeRef<'a> {
    fn info(self) -> &'a NodeInfo {
        &self.outline.nodes[self.id.index()]
    }

    pub(crate) fn node_type(self) -> &'a NodeType {
        &self.outline.types[self.info().node_type as usize]
    }

    pub(crate) fn element(self) -> Element<'a> {
        self.outline.documents[self.info().document as usize].element(self.info().element)
    }

    /// The node's ID.
    #[inline]
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The tree that it is in.
    #[inline]
    pub fn outline(self) -> &'a Outline {
        self.outline
    }

    /// Its place in pre-order, from 1. This is Groot2's uid.
    pub fn number(self) -> usize {
        self.info().number as usize
    }

    /// Its `name` attribute, else its [type](Self::type_name).
    pub fn name(self) -> &'a str {
        self.element().value("name").unwrap_or_else(|| self.type_name())
    }

    /// Its type as written; for a subtree call, the ID of the tree.
    pub fn type_name(self) -> &'a str {
        self.element().type_name().0
    }

    /// The built-in node whose logic it has, such as `Fallback` for the old tag `FallbackStar`.
    pub fn built_in(self) -> Option<&'a str> {
        (self.origin() == Origin::BuiltIn).then_some(&self.node_type().name)
    }

    /// What its type is like. A node that another stands in for has that one's description.
    pub fn description(self) -> &'a Description {
        &self.node_type().description
    }

    /// Reads the words of its memory, as a snapshot has them, by their fields. A cause is given as the
    /// [number](Self::number) of its node, or 0 if there is none.
    pub fn read_memory(self, words: &[u64]) -> impl Iterator<Item = (&'a str, Value)> {
        self.description().memory.iter().zip(words).map(move |(field, &word)| {
            let value = match field.kind {
                FieldKind::Flag => Value::Bool(word != 0),
                FieldKind::Unsigned => Value::new(word),
                FieldKind::Signed => Value::Int(word.cast_signed()),
                FieldKind::Real => Value::Real(f64::from_bits(word)),
                FieldKind::Cause => {
                    let node = self.outline.nodes.get(Cause(word as u32).node().index());
                    Value::Int(node.filter(|_| word != 0).map_or(0, |node| node.number.into()))
                }
            };
            (&*field.name, value)
        })
    }

    /// The part that it plays.
    pub fn kind(self) -> NodeKind {
        self.description().kind
    }

    /// Where its logic comes from.
    pub fn origin(self) -> Origin {
        self.node_type().origin
    }

    /// What a `<TreeNodesModel>` says of its type.
    pub fn model(self) -> Option<&'a Model> {
        self.outline.models.get(self.type_name())
    }

    /// Whether it is an unknown leaf that is taken for an action only because nothing says otherwise.
    pub fn is_kind_guessed(self) -> bool {
        self.origin() == Origin::Unknown && !self.element().is_long_form() && self.model().is_none()
    }

    /// Whether it is a subtree call that was [compiled as an action](crate::Project::replace_call).
    pub fn is_replaced_call(self) -> bool {
        self.kind().is_leaf() && (self.info().child_count > 0 || self.element().is_subtree_tag())
    }

    /// Its parent, unless it is the root.
    pub fn parent(self) -> Option<Self> {
        (self.id != NodeId::ROOT).then(|| self.outline.node(self.info().parent))
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        core::iter::successors(self.parent(), |node| node.parent())
    }

    /// Its children, in order.
    pub fn children(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        let &NodeInfo { first_child, child_count, .. } = self.info();
        (first_child..first_child + child_count).map(|id| self.outline.node(NodeId(id)))
    }

    /// Its place among its parent's children, from 0.
    pub fn position(self) -> usize {
        self.parent().map_or(0, |parent| self.id.index() - parent.info().first_child as usize)
    }

    /// This node and all beneath it, in pre-order.
    pub fn branch(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.outline.preorder[self.number() - 1..self.info().last_number as usize]
            .iter()
            .map(|&id| self.outline.node(id))
    }

    /// Names it within the whole tree, as BehaviorTree.CPP does: `Door::3/Inverter::4`.
    pub fn path(self) -> String {
        let own_name = |node: Self| match node.name() {
            name if name == node.type_name() => format!("{name}::{}", node.number()),
            name => name.to_owned(),
        };
        let calls =
            self.ancestors().filter(|node| node.kind() == NodeKind::SubTree || node.is_replaced_call());
        calls.fold(own_name(self), |path, call| format!("{}/{path}", own_name(call)))
    }

    /// The file that it is written in.
    pub fn file(self) -> &'a str {
        &self.element().document.name
    }

    /// Its line in that file, from 1.
    pub fn line(self) -> usize {
        let element = self.element();
        element.document.line_at(element.span().start).0
    }

    /// Its opening tag as written, up to 1,000 bytes of that.
    pub fn opening_tag(self) -> &'a str {
        let (text, start) = (&self.element().document.text, self.element().span().start as usize);
        let rest = &text[text[..text.ceil_char_boundary(start + 1)].rfind('<').unwrap_or(0)..];
        let (rest, mut quote) = (&rest[..rest.floor_char_boundary(1000)], None);
        let is_end = |c: char| {
            if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
                quote = quote.xor(Some(c));
            }
            c == '>' && quote.is_none()
        };
        rest.split_inclusive(is_end).next().unwrap_or_default()
    }

    /// Whether its file is read as version 3.
    pub fn is_v3(self) -> bool {
        self.element().document.is_v3()
    }

    /// For a `RoundRobin` of which no port, model or [choice](crate::Project::wrap_round_robins) says whether it wraps
    /// around, what was assumed from its file's version.
    pub fn assumed_wrap_around(self) -> Option<bool> {
        let wrapping = self.default_wrapping()?;
        wrapping.is_assumed.then_some(wrapping.wraps)
    }

    /// `None` unless it has the logic of `RoundRobin`, and leaves out `wrap_around`.
    pub(crate) fn default_wrapping(self) -> Option<Wrapping> {
        let port = self.description().ports.iter().find(|port| port.default_follows_nav2)?;
        if self.attribute(&port.name).is_some() {
            return None;
        }
        let model = self.outline.models.get(&self.node_type().name);
        Some(Wrapping::of(self.element().document, model, self.outline.edition))
    }

    /// Its attributes as written, apart from `name` and `ID`.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let attributes = self.element().attributes().map(|attribute| (attribute.name, attribute.value));
        attributes.filter(|(name, _)| !matches!(*name, "name" | "ID"))
    }

    /// An attribute that is there and not empty.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.element().value(name)
    }

    /// Its ports that name entries.
    pub fn ports(self) -> impl Iterator<Item = PortRef<'a>> {
        self.own(&self.outline.bindings, |binding| binding.number).map(move |binding| PortRef {
            name: self.port_name(binding.port),
            entry: self.outline.entry(binding.entry),
            direction: binding.direction,
        })
    }

    /// Its scripts, each with the attribute that holds it.
    pub fn scripts(self) -> impl Iterator<Item = (&'a str, &'a Script)> {
        self.own(&self.outline.scripts, |held| held.number)
            .map(move |held| (self.port_name(held.port), &held.script))
    }

    /// A message about this node, or about one of its attributes.
    pub fn diagnostic(self, attribute: Option<&str>, message: impl Into<String>) -> Diagnostic {
        let element = self.element();
        let attribute = element.attributes().find(|found| Some(found.name) == attribute);
        Diagnostic::at(
            element.document,
            attribute.map_or(element.type_name().1, |found| found.name_span),
            message,
        )
    }

    /// Equal for the nodes that one element gives in several calls of a subtree.
    pub fn source_key(self) -> (u32, u32) {
        (self.info().document, self.info().element)
    }

    fn own<T>(self, table: &'a [T], number: fn(&T) -> u32) -> impl Iterator<Item = &'a T> {
        let own = self.info().number;
        table[table.partition_point(|row| number(row) < own)..]
            .iter()
            .take_while(move |row| number(row) == own)
    }

    fn port_name(self, port: PortPlace) -> &'a str {
        match port {
            PortPlace::Attribute(index) => self.element().document.attribute(index).name,
            PortPlace::Declared(index) => &self.description().ports[index as usize].name,
        }
    }
}

impl PartialEq for NodeRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && core::ptr::eq(self.outline, other.outline)
    }
}

/// The name, and the type in parentheses if that differs.
impl fmt::Display for NodeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, type_name) = (crate::Printable(self.name()), crate::Printable(self.type_name()));
        match self.kind() {
            NodeKind::SubTree if name.0 == type_name.0 => write!(f, "{name} (SubTree)"),
            NodeKind::SubTree => write!(f, "{name} (SubTree {type_name})"),
            _ if name.0 == type_name.0 => write!(f, "{name}"),
            _ => write!(f, "{name} ({type_name})"),
        }
    }
}

impl fmt::Debug for NodeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path())
    }
}

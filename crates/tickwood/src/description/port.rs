//! One port of a type of node: its name, its type, and what it means.

use alloc::borrow::Cow;

use crate::value::{Class, Data, DataType};

/// Which way data passes through a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The node reads it.
    In,
    /// The node writes it.
    Out,
    /// Both.
    InOut,
}

impl Direction {
    /// Whether the node reads it.
    pub fn reads(self) -> bool {
        self != Self::Out
    }

    /// Whether the node writes it.
    pub fn writes(self) -> bool {
        self != Self::In
    }
}

/// Describes one port.
#[derive(Clone, Debug)]
pub struct PortInfo {
    pub(crate) name: Cow<'static, str>,
    pub(crate) direction: Direction,
    pub(crate) data_type: DataType,
    pub(crate) default: Option<Cow<'static, str>>,
    pub(crate) doc: Cow<'static, str>,
    pub(crate) is_optional: bool,
    /// Names that it had in earlier versions, which load in either format.
    pub(crate) old_names: &'static [&'static str],
    /// Whether its default differs between the releases of Nav2, so that the loader must work it out.
    pub(crate) default_follows_nav2: bool,
}

impl PortInfo {
    /// A port that carries a `T`.
    pub fn new<T: Data>(name: impl Into<Cow<'static, str>>, direction: Direction) -> Self {
        let data_type = DataType::of::<T>();
        Self {
            name: name.into(),
            direction,
            data_type,
            default: None,
            doc: "".into(),
            is_optional: false,
            old_names: &[],
            default_follows_nav2: false,
        }
    }

    /// Says that the XML may leave it out, though it has no default that text could spell.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Sets the text that counts when the XML leaves the port out.
    #[must_use]
    pub fn with_default(self, text: impl Into<Cow<'static, str>>) -> Self {
        Self { default: Some(text.into()), ..self }
    }

    /// Sets the description that editors show.
    #[must_use]
    pub fn with_doc(self, doc: impl Into<Cow<'static, str>>) -> Self {
        Self { doc: doc.into(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Which way it points.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// The text that counts when the XML leaves it out.
    pub fn default(&self) -> Option<&str> {
        self.default.as_deref()
    }

    /// Whether it carries text, so that a literal is never read as a number.
    pub fn is_text(&self) -> bool {
        self.data_type.class == Class::Text
    }

    /// Whether an empty value is a value, and not an absent attribute.
    pub(crate) fn takes_empty_text(&self) -> bool {
        let is_required = self.default.is_none() && !self.is_optional;
        self.direction == Direction::In
            && (self.data_type.class == Class::Text || self.data_type.class == Class::Any && is_required)
    }
}

/// What a port means to its node. Of a port without a role, tools assume that any change of its value may matter.
///
/// Snapshots and recordings hold the names of the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Role {
    /// Milliseconds that it waits before it goes on.
    Delay,
    /// Milliseconds after which it halts its child, and fails. 0 is never.
    TimeLimit,
    /// Milliseconds that its clean-up may take after a halt.
    CleanUpLimit,
    /// Milliseconds of a timer that serves some other end.
    Duration,
    /// How often a second it starts its child. It starts it at once whenever it was IDLE.
    Rate,
    /// How many rounds it makes. -1 is endless.
    Count,
    /// The number of failed children at which it fails, so that with 0 it always does.
    FailureLimit,
    /// A choice between two ways to go on.
    Flag,
    /// Whether a halt ticks its last child once.
    TickOnHalt,
    /// The answer that it gives when it does not tick its child.
    Answer,
    /// A value that it only tests for being equal to each [`Self::Case`]. It may be unset.
    Variable,
    /// A value that the [`Self::Variable`] may equal.
    Case,
    /// One of two values that it only tests for being equal. It may be unset.
    Compared,
    /// An entry of which it only asks whether it was written.
    Watched,
    /// The items that it goes over. It uses a queue up.
    Queue,
    /// An entry that holds the index of its current child, so that others can move it. It may be unset.
    Place,
    /// A script whose truth decides.
    Test,
    /// A script that it runs for what that assigns.
    Effect,
    /// An entry that it sets to its [`Self::Source`].
    Target,
    /// A literal that it stores as text, or an entry that it copies.
    Source,
    /// An entry that it empties.
    Cleared,
}

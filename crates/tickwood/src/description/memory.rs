//! The names and types of the words that a node remembers.

use alloc::borrow::Cow;

use crate::prelude::*;

/// One word of a node's [`Memory`](crate::control::Memory).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct MemoryField {
    /// Such as `index`, or `tally.failures` for a field of a field.
    pub name: Cow<'static, str>,
    /// How to read the word.
    pub kind: FieldKind,
}

/// What a word of memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FieldKind {
    /// A `bool`.
    Flag,
    /// A `u64`, or bits of which nothing is known.
    Unsigned,
    /// An `i64`.
    Signed,
    /// An `f64`.
    Real,
    /// A [`Cause`](crate::control::Cause).
    Cause,
}

impl MemoryField {
    /// A field. A bare number's has an empty name, and gets one from whatever holds the number.
    pub fn new(name: impl Into<Cow<'static, str>>, kind: FieldKind) -> Self {
        Self { name: name.into(), kind }
    }

    /// The same field, as a part of the field `outer`.
    #[must_use]
    pub fn within(self, outer: &'static str) -> Self {
        let name = if self.name.is_empty() { outer.into() } else { format!("{outer}.{}", self.name).into() };
        Self { name, ..self }
    }
}

//! Which release's meaning a tree has.

/// A recording replays call for call, so the tree in it keeps the meaning that it had when it was recorded. Only
/// such stored trees have an earlier edition. `docs/recordings.md` lists what differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Edition {
    /// Release 0.1.0.
    First,
    #[default]
    Second,
}

impl Edition {
    /// Whether a `Switch` took what it could not compare for no match, `..` joined a subtree's literal as a number, a
    /// pop from a queue was no write, and a script could make a whole entry fractional.
    pub(crate) fn has_loose_values(self) -> bool {
        self == Self::First
    }

    /// Whether this reserved attribute was still an editor's note.
    pub(crate) fn ignores(self, attribute: &str) -> bool {
        self == Self::First && matches!(attribute, "_onlyIf" | "_onStart")
    }
}

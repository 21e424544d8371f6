//! What sort of thing went wrong, for programs that must act on an error and not only show it.

/// The kind of a [`TickError`](crate::TickError), an [`EntryError`](crate::EntryError) or a `SnapshotError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A node's own code returned it.
    Node,
    /// A node's own code, or an observer, panicked.
    Panic,
    /// A node broke the rules of its kind, as a condition does that answers RUNNING.
    Misuse,
    /// The host named an entry that the tree lacks.
    NoSuchEntry,
    /// An entry that had to hold a value held none.
    UnsetEntry,
    /// A value did not suit the port, the operator or the entry that it was for.
    BadValue,
    /// A halted action did not stop in time, or a clean-up did not end in time.
    Overrun,
    /// A crash may have left an action going, and nothing can stop it.
    LeftByCrash,
    /// A file could not be read or written, or must not be replaced.
    File,
    /// A file is no snapshot, or a damaged one.
    Damaged,
    /// A snapshot is from a later release.
    NewerFormat,
    /// A snapshot is of another tree, or does not fit this one.
    OtherTree,
    /// A value or the state of an action could not be stored or restored.
    NotStorable,
}

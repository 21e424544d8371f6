//! Whatever keeps a simulation or an analysis from its result.

use std::fmt;

use tickwood::{EntryError, LoadError, SnapshotError, TickError};

/// Why there is no result.
#[non_exhaustive]
pub enum Error {
    /// The tree did not load.
    Load(LoadError),
    /// A tick ended in an error.
    Tick(TickError),
    /// A scenario or a request is wrong.
    Input(String),
    /// A search ran out of its budget, or cannot stand for all values of an entry. Nothing is proved.
    Inconclusive(String),
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::Load(error)
    }
}

impl From<TickError> for Error {
    fn from(error: TickError) -> Self {
        Self::Tick(error)
    }
}

impl From<EntryError> for Error {
    fn from(error: EntryError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<SnapshotError> for Error {
    fn from(error: SnapshotError) -> Self {
        Self::Input(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(error) => error.fmt(f),
            Self::Tick(error) => error.fmt(f),
            Self::Input(message) | Self::Inconclusive(message) => f.write_str(message),
        }
    }
}

/// `main` prints this form, so it is written for people too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// "; did you mean ...?", or nothing.
pub(crate) fn hint<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    tickwood::nearest(word, candidates).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}

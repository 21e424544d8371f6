//! Whatever keeps a recording, a replay or a server from its work.

use std::fmt;
use std::path::Path;

use tickwood::LoadError;

/// Why there is no result.
#[non_exhaustive]
pub enum Error {
    /// A tree did not load.
    Load(LoadError),
    /// Anything else: a file that is damaged or cannot be written, or a port that is in use.
    Other(String),
}

impl Error {
    pub(crate) fn in_file(path: &Path, problem: impl fmt::Display) -> Self {
        Self::Other(format!("{}: {problem}", path.display()))
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::Load(error)
    }
}

impl From<tickwood_analysis::Error> for Error {
    fn from(error: tickwood_analysis::Error) -> Self {
        match error {
            tickwood_analysis::Error::Load(error) => Self::Load(error),
            other => Self::Other(other.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(error) => error.fmt(f),
            Self::Other(message) => f.write_str(message),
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

//! How the command ends.

use std::io::{self, Write};

use tickwood::{LoadError, Printable, SnapshotError};
use tickwood_analysis::Error;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Yes = 0,
    No = 1,
    Error = 2,
    Inconclusive = 3,
}

impl Exit {
    /// A verdict stands even if the reader has gone away, as with `| head`.
    pub(crate) fn unless_output_failed(self, written: io::Result<()>) -> Result<Self, Problem> {
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(self),
        }
    }
}

pub(crate) enum Problem {
    Load(LoadError),
    Output(io::Error),
    Inconclusive(String),
    Other(String),
}

impl Problem {
    pub(crate) fn report(self) -> Exit {
        match self {
            // The reader has all that it wants, as with `| head`.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return Exit::Yes,
            Self::Output(error) => tell("error", &format!("cannot write the output: {error}")),
            Self::Load(error) => _ = writeln!(anstream::stderr(), "{}", error.render(true)),
            Self::Other(message) => tell("error", &message),
            Self::Inconclusive(message) => {
                tell("inconclusive", &message);
                return Exit::Inconclusive;
            }
        }
        Exit::Error
    }
}

/// Says something on standard error, which may be closed.
pub(crate) fn tell(label: &str, message: &str) {
    const LONGEST: usize = 4000;
    let cut = &message[..message.floor_char_boundary(LONGEST)];
    let lines: Vec<_> = cut.lines().map(|line| Printable(line).to_string()).collect();
    let more = if cut.len() < message.len() { "..." } else { "" };
    _ = writeln!(anstream::stderr(), "\x1b[1m{label}\x1b[0m: {}{more}", lines.join("\n"));
}

impl From<LoadError> for Problem {
    fn from(error: LoadError) -> Self {
        Self::Load(error)
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Load(error) => Self::Load(error),
            Error::Inconclusive(message) => Self::Inconclusive(message),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<SnapshotError> for Problem {
    fn from(error: SnapshotError) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<tickwood_monitor::Error> for Problem {
    fn from(error: tickwood_monitor::Error) -> Self {
        match error {
            tickwood_monitor::Error::Load(error) => Self::Load(error),
            other => Self::Other(other.to_string()),
        }
    }
}

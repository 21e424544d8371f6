//! Saving an instance, and going on from there after a crash. `docs/snapshots.md` has the guarantees and
//! the file format.
//!
//! ```
//! use std::time::Duration;
//! use tickwood::{Answer, Registry, Snapshot};
//!
//! let tree = Registry::new().parse(r#"<Sleep msec="1000"/>"#)?;
//! let mut instance = tree.instance();
//! instance.tick(&mut (), Duration::ZERO)?;
//! instance.tick(&mut (), Duration::from_millis(900))?;
//! let bytes = instance.snapshot()?.to_bytes();
//!
//! // The new process's clock starts at zero again, and 100 ms are left.
//! let mut instance = tree.restore(&Snapshot::from_bytes(&bytes)?, Duration::ZERO)?;
//! assert_eq!(instance.tick(&mut (), Duration::from_millis(100))?, Answer::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codec;
mod file;
mod fingerprint;
pub mod format;
mod interrupted;
mod restore;
mod source;
mod take;

use std::fmt;
use std::time::Duration;

pub(crate) use codec::{Codecs, RunCodec};
pub use source::Source;

use crate::Answer;
use crate::outline::Outline;

/// All of an instance at one moment: statuses, memory, the time left on timers, and entries.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Snapshot {
    pub(crate) state: format::State,
    /// Only a file has the tree.
    source: Option<Source>,
    note: String,
}

impl Snapshot {
    /// The state, as it is stored.
    pub fn state(&self) -> &format::State {
        &self.state
    }

    /// The time of the last tick.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.state.time_ns)
    }

    /// The answer of the last tick.
    pub fn last_answer(&self) -> Option<Answer> {
        self.state.last_answer.map(Answer::from)
    }

    /// The tree that it is of, if it has that.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    /// Adds the tree, so that tools can show the snapshot by itself.
    #[must_use]
    pub fn with_source(self, outline: &Outline) -> Self {
        Self { source: Some(Source::of(outline)), ..self }
    }

    /// The text given to [`Self::with_note`].
    pub fn note(&self) -> &str {
        &self.note
    }

    /// Adds text of the host's own.
    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }
}

/// Why a snapshot could not be made, written, read or restored.
pub struct SnapshotError(crate::ErrorKind, String);

impl SnapshotError {
    pub(crate) fn new(kind: crate::ErrorKind, message: String) -> Self {
        Self(kind, message)
    }

    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        Self(self.0, format!("{}: {}", path.display(), self.1))
    }

    /// What sort of error it is.
    pub fn kind(&self) -> crate::ErrorKind {
        self.0
    }
}

impl From<std::io::Error> for SnapshotError {
    fn from(error: std::io::Error) -> Self {
        Self(crate::ErrorKind::File, error.to_string())
    }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for SnapshotError {}

debug_as_display!(SnapshotError);

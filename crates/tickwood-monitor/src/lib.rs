//! Watches Tickwood's trees from outside: recordings, replays, and exports for other tools.
//!
//! ```no_run
//! use tickwood::{Registry, Runner};
//! use tickwood_monitor::Monitor;
//!
//! let tree = Registry::new().load("mission.xml")?;
//! Runner::new(tree.instance(), ()).record("run.mcap")?.run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod export;
mod groot2;
mod recording;
mod replay;

use std::path::Path;

pub use error::Error;
pub use recording::{Ending, Progress, Recorder, Recording};
pub use replay::{Difference, Played, Replay};
use tickwood::Runner;

/// Adds this package's observers to a [`Runner`] in one line.
pub trait Monitor: Sized {
    /// Adds a [`Recorder`], which closes its file when the runner is dropped.
    fn record(self, path: impl AsRef<Path>) -> Result<Self, Error>;
}

impl<C: 'static> Monitor for Runner<C> {
    fn record(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        Recorder::create(path, self.instance()).map(|recorder| self.observe(recorder))
    }
}

//! Watches Tickwood's trees from outside: recordings and replays, the Groot2 protocol, pictures and the viewer.
//!
//! ```no_run
//! use tickwood::{Registry, Runner};
//! use tickwood_monitor::Monitor;
//!
//! let tree = Registry::new().load("mission.xml")?;
//! Runner::new(tree.instance(), ()).record("run.mcap")?.publish(1667)?.run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod diagram;
mod error;
mod export;
mod groot2;
mod recording;
mod replay;
#[cfg(feature = "viewer")]
mod viewer;

use std::net::{SocketAddr, TcpListener};
use std::path::Path;

pub use diagram::{Direction, write_svg};
pub use error::Error;
pub use groot2::Publisher;
pub use recording::{Ending, Progress, Recorder, Recording};
pub use replay::{Difference, Played, Replay};
use tickwood::Runner;
#[cfg(feature = "viewer")]
pub use viewer::Viewer;

/// Adds this package's observers to a [`Runner`] in one line.
pub trait Monitor: Sized {
    /// Adds a [`Recorder`], which closes its file when the runner is dropped.
    fn record(self, path: impl AsRef<Path>) -> Result<Self, Error>;

    /// Adds a [`Publisher`] on this machine's loopback address. Groot2 tries port 1667 first.
    fn publish(self, port: u16) -> Result<Self, Error>;
}

impl<C: 'static> Monitor for Runner<C> {
    fn record(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        Recorder::create(path, self.instance()).map(|recorder| self.observe(recorder))
    }

    fn publish(self, port: u16) -> Result<Self, Error> {
        Publisher::bind(port, self.instance()).map(|publisher| self.observe(publisher))
    }
}

/// Opens a port, or says why that cannot be.
pub fn listen(address: SocketAddr) -> Result<TcpListener, Error> {
    TcpListener::bind(address).map_err(|error| {
        Error::Other(match error.kind() {
            std::io::ErrorKind::AddrInUse => {
                format!("cannot listen on {address}: the port is in use; choose another")
            }
            _ => format!("cannot listen on {address}: {error}"),
        })
    })
}

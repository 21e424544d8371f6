//! The protocol and the log format of Groot2, as BehaviorTree.CPP 4.10 has them.

pub(crate) mod btlog;
#[cfg(feature = "viewer")]
pub(crate) mod client;
mod publisher;
mod requests;
mod server;
mod zmtp;

pub use publisher::Publisher;
use tickwood::outline::Outline;

use crate::Error;

/// The first byte of every request and reply.
const PROTOCOL: u8 = 2;
/// In a list of statuses, a node that is IDLE again has this plus the status that it had.
pub(crate) const WAS: u8 = 10;

/// A node's number has 16 bits.
pub(crate) fn check_size(outline: &Outline) -> Result<(), Error> {
    match outline.nodes().len() {
        0..=0xffff => Ok(()),
        nodes => Err(Error::Other(format!(
            "Groot2's formats hold at most 65,535 nodes, and this tree has {nodes}"
        ))),
    }
}

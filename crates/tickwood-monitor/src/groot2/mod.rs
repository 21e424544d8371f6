//! The protocol and the log format of Groot2, as BehaviorTree.CPP 4.10 has them.

pub(crate) mod btlog;

use tickwood::outline::Outline;

use crate::Error;

/// A node's number has 16 bits.
pub(crate) fn check_size(outline: &Outline) -> Result<(), Error> {
    match outline.nodes().len() {
        0..=0xffff => Ok(()),
        nodes => Err(Error::Other(format!(
            "Groot2's formats hold at most 65,535 nodes, and this tree has {nodes}"
        ))),
    }
}

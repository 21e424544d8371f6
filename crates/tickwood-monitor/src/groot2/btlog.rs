//! The `.btlog` file.

use std::io::{self, Write};
use std::time::Duration;

use tickwood::Status;
use tickwood::outline::{NodeRef, Outline};

/// With the format's number.
const MAGIC: &[u8; 19] = b"BTCPP4-FileLogger2\x01";

/// `start` is the time since 1970.
pub(crate) fn write_head(outline: &Outline, start: Duration, out: &mut impl Write) -> io::Result<()> {
    let xml = outline.expanded_xml();
    let length =
        i32::try_from(xml.len()).map_err(|_| io::Error::other("the tree is too large for a .btlog"))?;
    let parts: [&[u8]; 4] =
        [MAGIC, &length.to_le_bytes(), xml.as_bytes(), &(start.as_micros() as u64).to_le_bytes()];
    parts.into_iter().try_for_each(|part| out.write_all(part))
}

/// Six bytes of microseconds, two of the node's number, and its status.
pub(crate) fn record(time: Duration, node: NodeRef<'_>, status: Status) -> [u8; 9] {
    let mut record = [status as u8; 9];
    let microseconds = time.as_micros().min((1 << 48) - 1) as u64;
    record[..8].copy_from_slice(&(microseconds | (node.number() as u64) << 48).to_le_bytes());
    record
}

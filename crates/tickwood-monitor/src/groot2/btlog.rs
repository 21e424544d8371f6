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

/// A time, a node's number and a status.
#[cfg(feature = "viewer")]
type Change = (Duration, u16, u8);

/// The tree's XML, and each change. A last one that is cut off is left out.
#[cfg(feature = "viewer")]
pub(crate) fn read(bytes: &[u8]) -> Result<(&[u8], impl Iterator<Item = Change>), &'static str> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        let has_name = bytes.starts_with(&MAGIC[..MAGIC.len() - 1]);
        return Err(if has_name {
            "only format 1 of .btlog is known"
        } else {
            "this is not a .btlog of BehaviorTree.CPP 4"
        });
    };
    let parts = rest
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
    let (xml, rest) = parts.ok_or("the log is cut off before the end of its tree")?;
    let change = |&[time_and_node @ .., status]: &[u8; 9]| {
        let bits = u64::from_le_bytes(time_and_node);
        (Duration::from_micros(bits & ((1 << 48) - 1)), (bits >> 48) as u16, status)
    };
    Ok((xml, rest.get(8..).unwrap_or_default().as_chunks().0.iter().map(change)))
}

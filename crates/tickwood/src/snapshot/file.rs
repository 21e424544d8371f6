//! A snapshot as bytes, and as a file that is replaced atomically.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::codec::{decode, encode};
use super::{Snapshot, SnapshotError};
use crate::ErrorKind;
use crate::Registry;
use crate::outline::Outline;

const MAGIC: &[u8; 16] = b"TICKWOOD-STATE\r\n";
const VERSION: u32 = 1;
/// The magic number, the version and the body's length.
const HEADER: usize = 16 + 4 + 8;
const CHECKSUM: usize = 8;

impl Snapshot {
    /// The bytes of a snapshot file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = encode(self).expect("its types are all plain data");
        let mut bytes =
            [MAGIC.as_slice(), &VERSION.to_le_bytes(), &(body.len() as u64).to_le_bytes(), &body].concat();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// Reads the bytes of a snapshot file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let length = body_length(bytes)?;
        let Some((checked, checksum)) = bytes
            .split_last_chunk()
            .filter(|(checked, _)| checked.len().checked_sub(HEADER) == usize::try_from(length).ok())
        else {
            return Err(damaged("it is cut short, or too long"));
        };
        if xxh3_64(checked) != u64::from_le_bytes(*checksum) || checked.len() < HEADER {
            return Err(damaged("its checksum is wrong"));
        }
        decode(&checked[HEADER..]).map_err(|problem| damaged(&problem))
    }

    /// Reads a snapshot file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SnapshotError> {
        let read = || -> Result<Self, SnapshotError> {
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            // The header comes first, so that something endless is refused before it is read.
            (&mut file).take(HEADER as u64).read_to_end(&mut bytes)?;
            let length = body_length(&bytes)?.saturating_add(CHECKSUM as u64 + 1);
            file.take(length).read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        };
        read().map_err(|error| error.in_file(path.as_ref()))
    }

    /// Writes the snapshot to a file, and returns once that is on the disk.
    ///
    /// Whatever happens, the file is either the old snapshot or the new one. A file that is no snapshot, or
    /// is one of another tree, is not replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SnapshotError> {
        let path = path.as_ref();
        self.check_may_replace(path).and_then(|()| replace(path, &self.to_bytes())).map_err(|error| {
            SnapshotError::new(ErrorKind::File, format!("cannot save {}: {error}", path.display()))
        })
    }

    fn check_may_replace(&self, path: &Path) -> io::Result<()> {
        let refuse = |what| Err(io::Error::other(format!("it is there already, and is {what}")));
        if !path.exists() {
            return Ok(());
        }
        if !path.is_file() {
            return refuse("not a snapshot");
        }
        let start = read_start(path)?;
        if start.is_empty() {
            return Ok(());
        }
        if !start.starts_with(MAGIC) {
            return refuse("not a snapshot");
        }
        // A checkpoint replaces its own file again and again. The fingerprint is the first field, so that case needs
        // no more of the file.
        let fingerprint = encode(&self.state.fingerprint).map_err(io::Error::other)?;
        if start.windows(fingerprint.len()).any(|bytes| bytes == fingerprint) {
            return Ok(());
        }
        // An earlier release may have given this same tree another fingerprint.
        let outline = self.source().and_then(|source| source.outline(Registry::<()>::new()).ok());
        let is_same_tree = |(old, outline): (Self, Arc<Outline>)| old.check_tree(&outline).is_ok();
        if Self::open(path).ok().zip(outline).is_some_and(is_same_tree) {
            return Ok(());
        }
        refuse("not a snapshot of this tree; give another name, or delete it")
    }
}

fn damaged(how: &str) -> SnapshotError {
    SnapshotError::new(ErrorKind::Damaged, format!("the snapshot is damaged: {how}"))
}

fn body_length(bytes: &[u8]) -> Result<u64, SnapshotError> {
    if !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) || bytes.is_empty() {
        return Err(SnapshotError::new(ErrorKind::Damaged, "this is not a Tickwood snapshot".into()));
    }
    let fields = bytes
        .get(MAGIC.len()..)
        .and_then(|rest| rest.split_first_chunk())
        .and_then(|(version, rest)| Some((version, rest.first_chunk()?)));
    match fields.map(|(version, length)| (u32::from_le_bytes(*version), u64::from_le_bytes(*length))) {
        Some((VERSION, length)) => Ok(length),
        Some((newer @ 1.., _)) => Err(SnapshotError::new(
            ErrorKind::NewerFormat,
            format!("the snapshot has format {newer}, which is newer than this Tickwood's {VERSION}"),
        )),
        _ => Err(damaged("its header is cut short or wrong")),
    }
}

/// Enough of a file for a snapshot's header and fingerprint.
fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(HEADER as u64 + 48).read_to_end(&mut start)?;
    Ok(start)
}

/// A crash leaves the start of a snapshot, or zeros where the disk had not got it yet. Anything else is the user's.
fn remove_old_draft(draft: &Path) -> io::Result<()> {
    if draft.is_file() {
        let start = read_start(draft)?;
        if !start.iter().zip(MAGIC).all(|(byte, magic)| byte == magic || *byte == 0) {
            return Err(io::Error::other(format!(
                "{} is in the way, and is not a snapshot",
                draft.display()
            )));
        }
    }
    _ = fs::remove_file(draft);
    Ok(())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link keeps pointing where it did.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    // One fixed name, so that crashes do not leave more and more of them.
    let draft = path.with_added_extension("part");
    remove_old_draft(&draft)?;
    let written = File::create_new(&draft).and_then(|mut file| {
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.write_all(bytes)?;
        file.sync_all()
    });
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))?;
    // Only Unix can open a folder, and there a rename is not durable until the folder is synced.
    path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

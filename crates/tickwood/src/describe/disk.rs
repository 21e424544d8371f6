//! Reads text files, and finds them in folders.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::{Project, xml};
use crate::limits;
use crate::suggest::quote;

/// Reads a file of up to [`limits::FILE_BYTES`], in the encoding that its byte order mark or its XML declaration
/// names, and else in UTF-8.
///
/// The flag is set if some bytes were not text, and were replaced.
pub fn read_text(path: &Path) -> io::Result<(String, bool)> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limits::FILE_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    // A device or a pipe has no size, and may have no end.
    if file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > limits::FILE_BYTES {
        return Err(too_large());
    }
    let (text, _, garbled) = encoding_of(&bytes)?.decode(&bytes);
    Ok((text.into_owned(), garbled))
}

fn encoding_of(bytes: &[u8]) -> io::Result<&'static Encoding> {
    let Some(label) = xml::declared_encoding(bytes) else { return Ok(UTF_8) };
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        // A declaration that could be read byte by byte is not in UTF-16, whatever it says. This maps that to UTF-8.
        Some(encoding) => Ok(encoding.output_encoding()),
        None if bytes.is_ascii() => Ok(UTF_8),
        None => {
            Err(io::Error::other(format!("its encoding, {}, is not known; save it as UTF-8", quote(&label))))
        }
    }
}

pub(super) fn too_large() -> io::Error {
    io::Error::other(format!("a file can be at most {} MiB", limits::FILE_BYTES >> 20))
}

impl Project {
    /// The files at any depth of a folder that have one of the extensions and the right kind of text, sorted. Hidden
    /// files and folders are left out, and links to folders are not followed.
    #[doc(hidden)]
    pub fn find_files(
        folder: &Path,
        extensions: &[&str],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> io::Result<Vec<PathBuf>> {
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut found = Vec::new();
        for entry in entries {
            let path = entry.path();
            let has_extension = path
                .extension()
                .is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)));
            // A file that cannot be read is kept, so that its error is reported.
            let has_text = || read_text(&path).map_or(true, |(text, _)| is_wanted(&text));
            if entry.file_type()?.is_dir() {
                found.extend(Self::find_files(&path, extensions, is_wanted)?);
            } else if has_extension && path.is_file() && has_text() {
                found.push(path);
            }
        }
        Ok(found)
    }
}

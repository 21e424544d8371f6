//! Finds the files that a command is to read.

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::Error;

/// The named files, each with `true`, and those in the named folders that have one of the extensions and the
/// right kind of text. Hidden files and folders are left out.
pub(crate) fn find(
    paths: &[PathBuf],
    extensions: &[&str],
    is_wanted: impl Fn(&str) -> bool,
    what: &str,
) -> Result<Vec<(PathBuf, bool)>, Error> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push((path.clone(), true));
            continue;
        }
        let (before, walk) = (found.len(), WalkDir::new(path).sort_by_file_name().into_iter());
        for entry in walk
            .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'))
        {
            let path = entry.map_err(|error| Error::Input(error.to_string()))?.into_path();
            let has_extension = path
                .extension()
                .is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)));
            // One that cannot be read is kept, so that its error is reported.
            if has_extension
                && path.is_file()
                && tickwood::read_text(&path).map_or(true, |(text, _)| is_wanted(&text))
            {
                found.push((path, false));
            }
        }
        if found.len() == before {
            return Err(Error::Input(format!("there is no {what} in the folder {}", path.display())));
        }
    }
    Ok(found)
}

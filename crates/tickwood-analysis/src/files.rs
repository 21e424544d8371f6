//! Finds the files that a command is to read.

use std::path::PathBuf;

use tickwood::Project;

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
        let files = Project::find_files(path, extensions, &is_wanted)
            .map_err(|error| Error::Input(format!("cannot search the folder {}: {error}", path.display())))?;
        if files.is_empty() {
            return Err(Error::Input(format!("there is no {what} in the folder {}", path.display())));
        }
        found.extend(files.into_iter().map(|file| (file, false)));
    }
    Ok(found)
}

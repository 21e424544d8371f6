//! Files that commands write.

use std::io::Write;
use std::path::Path;

use crate::Problem;

/// Replaces a file whole or not at all. A tree is never replaced, since that can only be a slip.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    let write = || {
        let Ok(old) = std::fs::metadata(path) else { return std::fs::write(path, bytes) };
        if !old.is_file() {
            return std::fs::write(path, bytes);
        } else if tickwood::read_text(path)
            .is_ok_and(|(text, _)| text.contains("</BehaviorTree>") && text.trim_start().starts_with('<'))
        {
            return Err(std::io::Error::other("it holds a tree"));
        }
        let path = path.canonicalize()?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.as_file().set_permissions(old.permissions())?;
        draft.write_all(bytes)?;
        Ok(_ = draft.persist(path)?)
    };
    write().map_err(|error| Problem::Other(format!("cannot write {}: {error}", path.display())))
}

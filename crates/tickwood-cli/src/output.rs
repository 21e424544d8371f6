//! Files that commands write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tickwood::Instance;
use tickwood_monitor::{Recorder, Recording};

use crate::Problem;
use crate::interrupt::{Interrupt, Interruptible};

fn unwritable(path: &Path, error: impl std::fmt::Display) -> Problem {
    Problem::Other(format!("cannot write {}: {error}", path.display()))
}

pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    replace_file(path, |out| out.write_all(bytes).map_err(|error| unwritable(path, error)))
}

/// Writes a file whole or not at all. A tree is never replaced, since that can only be a slip.
pub(crate) fn replace_file<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<Interruptible<'_, &File>>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let (failed, interrupt) = (|error: io::Error| unwritable(path, error), Interrupt::catch());
    let fill = |file: &File| {
        let mut out = BufWriter::new(Interruptible(file, &interrupt));
        let written = write(&mut out).and_then(|result| out.flush().map(|()| result).map_err(failed));
        if interrupt.has_come() { Err(Problem::Interrupted) } else { written }
    };
    let old = match fs::metadata(path) {
        Err(_) => {
            return fill(&File::create(path).map_err(failed)?).inspect_err(|_| _ = fs::remove_file(path));
        }
        Ok(old) if !old.is_file() => return fill(&File::create(path).map_err(failed)?),
        Ok(old) => old,
    };
    let is_tree =
        |(text, _): (String, bool)| text.contains("</BehaviorTree>") && text.trim_start().starts_with('<');
    if tickwood::read_text(path).is_ok_and(is_tree) {
        return Err(unwritable(path, "it holds a tree"));
    }
    let target = path.canonicalize().map_err(failed)?;
    let draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(failed)?;
    draft.as_file().set_permissions(old.permissions()).map_err(failed)?;
    let result = fill(draft.as_file())?;
    draft.persist(target).map(|_| result).map_err(|error| failed(error.error))
}

/// Begins a recording. Nothing but an earlier recording is replaced.
pub(crate) fn create_recording(path: &Path, instance: &Instance<()>) -> Result<Recorder, Problem> {
    if fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() > 0) && Recording::open(path).is_err() {
        return Err(unwritable(path, "it is there already, and is not a Tickwood recording"));
    }
    let file = File::create(path).map_err(|error| unwritable(path, error))?;
    Recorder::new(file, instance).map_err(|error| unwritable(path, error))
}

//! Files that commands write, and the one rule for what they may replace.
//!
//! An output takes the place of nothing but an empty file, or what the same option wrote earlier. Anything else
//! can only be a slip, as in `test --junit *.toml`.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tickwood::outline::Outline;
use tickwood::{Instance, Snapshot};
use tickwood_analysis::Scenario;
use tickwood_monitor::{Recorder, Recording};

use crate::Problem;
use crate::interrupt::{Interruptible, hold_signals};

/// What an output will hold.
#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    TestResults,
    Counterexample,
    ChromeTrace,
    Btlog,
    Recording,
    SnapshotOf(&'a Outline),
}

impl Content<'_> {
    fn description(self) -> &'static str {
        match self {
            Self::TestResults => "a report of `tickwood test`",
            Self::Counterexample => "a counterexample",
            Self::ChromeTrace => "a trace from `tickwood export`",
            Self::Btlog => "a log from `tickwood export`",
            Self::Recording => "a Tickwood recording",
            Self::SnapshotOf(_) => "a snapshot of this tree",
        }
    }

    fn is_in(self, path: &Path) -> bool {
        match self {
            Self::TestResults => begins_with(path, "<?xml", "<testsuites name=\"tickwood\""),
            Self::Counterexample => is_counterexample(path),
            Self::ChromeTrace => begins_with(path, "{\"traceEvents\": [\n", "\"process_name\""),
            // A log that BehaviorTree.CPP wrote is the only record of its run. It indents its tree by four spaces.
            Self::Btlog => begins_with(path, "BTCPP4-FileLogger", ">\n  <BehaviorTree "),
            Self::Recording => Recording::open(path).is_ok(),
            Self::SnapshotOf(tree) => Snapshot::open(path).and_then(|old| old.check_tree(tree)).is_ok(),
        }
    }
}

/// Whether a file starts with `start`, and has `mark` soon after.
fn begins_with(path: &Path, start: &str, mark: &str) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    read.is_ok()
        && head.starts_with(start)
        && head.lines().take(3).collect::<Vec<_>>().join("\n").contains(mark)
}

/// Time stands still in a counterexample, which sets it apart from a scenario that someone wrote. One that has been
/// made into a test is theirs too.
fn is_counterexample(path: &Path) -> bool {
    let Ok((text, _)) = tickwood::read_text(path) else { return false };
    let Ok(scenario) = Scenario::from_json(&text).or_else(|_| Scenario::from_toml(&text)) else {
        return false;
    };
    let played = scenario.for_tree.values().next().unwrap_or(&scenario);
    played.period_ms == Some(0.0) && played.ticks.is_some() && scenario.expect.is_none()
}

/// A path that a command may write to.
pub(crate) struct Output(PathBuf);

impl Output {
    /// Applies the rule. Commands do this before their work, so that a refusal wastes none.
    pub(crate) fn claim(path: &Path, content: Content<'_>, inputs: &[&Path]) -> Result<Self, Problem> {
        let output = Self(path.to_owned());
        if path.is_dir() {
            return Err(output.unwritable("it is a folder"));
        }
        if !output.place().parent().is_some_and(Path::is_dir) {
            return Err(output.unwritable("its folder does not exist"));
        }
        // Comparing files opens them, and opening a pipe would wait for its other end.
        let is_same =
            |input: &&Path| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
        if path.is_file() && inputs.iter().any(is_same) {
            return Err(output.unwritable("this command reads it; give another name"));
        }
        if output.has_content() && !content.is_in(path) {
            let wanted = content.description();
            return Err(output.unwritable(format!(
                "it is there already, and is not {wanted}; give another name, or delete it"
            )));
        }
        Ok(output)
    }

    /// Refuses to let two outputs of one command overwrite each other.
    pub(crate) fn check_apart_from(&self, other: &Self) -> Result<(), Problem> {
        if self.place() == other.place() {
            Err(self.unwritable("it is named for two outputs"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write_bytes(&self, bytes: &[u8]) -> Result<(), Problem> {
        self.write(|out| out.write_all(bytes).map_err(|error| self.unwritable(error)))
    }

    /// Writes the file whole or not at all.
    pub(crate) fn write<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<Interruptible<&File>>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (path, _watch) = (self.path(), hold_signals());
        let failed = |error: io::Error| self.unwritable(error);
        let fill = |file: &File| {
            let mut out = BufWriter::new(Interruptible(file));
            write(&mut out).and_then(|result| out.flush().map(|()| result).map_err(failed))
        };
        let old = match fs::metadata(path) {
            Err(_) => {
                return fill(&File::create(path).map_err(failed)?).inspect_err(|_| _ = fs::remove_file(path));
            }
            Ok(old) if !old.is_file() => return fill(&File::create(path).map_err(failed)?),
            Ok(old) => old,
        };
        let target = path.canonicalize().map_err(failed)?;
        let draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(failed)?;
        draft.as_file().set_permissions(old.permissions()).map_err(failed)?;
        let result = fill(draft.as_file())?;
        draft.persist(target).map(|_| result).map_err(|error| failed(error.error))
    }

    /// Begins a recording. An earlier one is set aside.
    pub(crate) fn record(&self, instance: &Instance<()>) -> Result<Recorder, Problem> {
        if self.has_content() {
            return Ok(Recorder::create(self.path(), instance)?);
        }
        let file = File::create(self.path()).map_err(|error| self.unwritable(error))?;
        Recorder::new(file, instance).map_err(|error| self.unwritable(error))
    }

    /// A device or a pipe has nothing to lose.
    fn has_content(&self) -> bool {
        fs::metadata(self.path()).is_ok_and(|old| old.is_file() && old.len() > 0)
    }

    /// The same for every way of naming the file, even before it exists.
    fn place(&self) -> PathBuf {
        let path = std::path::absolute(self.path()).unwrap_or_else(|_| self.0.clone());
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
    }

    fn unwritable(&self, error: impl Display) -> Problem {
        Problem::Other(format!("cannot write {}: {error}", self.0.display()))
    }
}

//! `tickwood replay`, `export` and `inspect`: the commands that read what a run left behind.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tickwood::{Answer, Registry, Snapshot};
use tickwood_analysis::inspect::Inspection;
use tickwood_monitor::{Ending, Played, Recording};

use crate::exit::tell;
use crate::output::{Content, Output};
use crate::run::{Format, Printer};
use crate::source::Reading;
use crate::{Exit, Out, Problem};

/// Runs a recording again on the real engine, and prints what `run` printed
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood replay run.mcap
  tickwood replay run.mcap --against edited.xml")]
pub(crate) struct Replay {
    /// A file from `run --record`, or from a program's recorder
    recording: PathBuf,
    /// Show only the first tick at which this tree would have done something else
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// The tree of that file to use, if not its main one
    #[arg(long, value_name = "ID", requires = "against")]
    tree: Option<String>,
    /// Another file whose trees it calls, or a folder of them
    #[arg(long, value_name = "PATH", requires = "against")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// How to print the ticks
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Replay {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        if self.against.is_none() && self.reading.is_given() {
            return Err(Problem::Other(
                "a recording holds its own tree, so options for reading one have no effect without `--against`".into(),
            ));
        }
        let mut replay = tickwood_monitor::Replay::new(Recording::open(&self.recording)?, &Registry::new())?;
        let exit = match &self.against {
            Some(file) => {
                let found =
                    replay.against(&self.reading.open(file, &self.with)?, self.tree.as_deref(), &mut ())?;
                let ticks = replay.instance().ticks();
                let written = match (&found, self.format) {
                    (Some(difference), Format::Text) => writeln!(out, "{difference}"),
                    (None, Format::Text) => {
                        writeln!(out, "the edited tree does the same, up to the last tick, {ticks}")
                    }
                    (Some(at), Format::Json) => {
                        let (recorded, edited) = (&at.recorded, &at.edited);
                        let line = serde_json::json!({"same": false, "tick": at.tick, "recorded": recorded, "edited": edited});
                        writeln!(out, "{line}")
                    }
                    (None, Format::Json) => {
                        writeln!(out, "{}", serde_json::json!({"same": true, "ticks": ticks}))
                    }
                };
                if found.is_some() { Exit::No } else { Exit::Yes }.unless_output_failed(written)?
            }
            None => {
                let mut printer = Printer::new(self.format, out);
                let exit = play(&mut replay, &mut printer);
                printer.finish()?;
                exit?
            }
        };
        out.flush()?;
        mention(replay.ending());
        Ok(exit)
    }
}

/// The last tick gives the exit status, as in `run`.
fn play(replay: &mut tickwood_monitor::Replay<()>, printer: &mut Printer<'_>) -> Result<Exit, Problem> {
    let mut exit = Exit::Yes;
    while let Some(played) = replay.tick(&mut ())? {
        exit = match played {
            Played::Tick(tick) => {
                printer.print(&tick)?;
                match tick.answer() {
                    _ if tick.is_for_clean_ups() => exit,
                    Answer::Failure => Exit::No,
                    _ => Exit::Yes,
                }
            }
            Played::Error(number, error) => {
                printer.print_error(number, &error)?;
                Exit::Error
            }
        };
    }
    Ok(exit)
}

fn mention(ending: Ending) {
    if ending != Ending::Whole {
        tell("note", &ending.to_string());
    }
}

/// Converts a recording for Perfetto or Groot2
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood export run.mcap trace.json
  tickwood export run.mcap run.btlog")]
pub(crate) struct Export {
    /// A file from `run --record`, or from a program's recorder
    recording: PathBuf,
    /// A .json file for a Chrome trace, or a .btlog file
    output: PathBuf,
}

impl Export {
    pub(crate) fn execute(self) -> Result<Exit, Problem> {
        let is = |wanted: &str| {
            self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
        };
        if !is("json") && !is("btlog") {
            return Err(Problem::Other("the output's name must end in `.json` or `.btlog`".into()));
        }
        let recording = Recording::open(&self.recording)?;
        let content = if is("json") { Content::ChromeTrace } else { Content::Btlog };
        mention(Output::claim(&self.output, content, &[&self.recording])?.write(|out| {
            Ok(if is("json") { recording.write_chrome_trace(out) } else { recording.write_btlog(out) }?)
        })?);
        Ok(Exit::Yes)
    }
}

/// Shows a snapshot: the tree with its statuses, memory and timers, and the entries
#[derive(Args)]
#[command(after_help = "Example:
  tickwood inspect mission.snapshot")]
pub(crate) struct Inspect {
    /// A file from `run --save`, or a program's checkpoint
    snapshot: PathBuf,
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Inspect {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let inspection = Inspection::new(Snapshot::open(&self.snapshot)?)?;
        match self.format {
            Format::Text => inspection.write_text(out),
            Format::Json => inspection.write_json(out),
        }?;
        Ok(Exit::Yes)
    }
}

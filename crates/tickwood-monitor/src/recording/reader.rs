//! Reads a recording from its start, a step at a time. Nothing in it is trusted.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mcap::records::Record;
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use mcap::{McapError, McapResult};
use tickwood::Registry;
use tickwood::outline::Outline;
use tickwood::snapshot::Source;

use super::Step;
use super::format::{Names, STEPS, StepMessage, TREE, TreeMessage, VERSION, Versioned};
use super::writer::cause;
use crate::Error;

/// A file that a [`Recorder`](crate::Recorder) wrote, open at its start.
pub struct Recording {
    pub(crate) path: PathBuf,
    pub(crate) source: Source,
    /// When it began, since 1970.
    pub(crate) start: Duration,
    names: Names,
    messages: Messages,
    last_tick: u64,
    is_cut_off: bool,
}

/// How much of a run its recording has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// All of it.
    Whole,
    /// The file was not closed, as after a crash. This is its last tick.
    CutOff(u64),
    /// The recorder had to drop steps after this tick.
    Dropped(u64),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => write!(f, "the recording is whole"),
            Self::CutOff(tick) => write!(f, "the recording is cut off after tick {tick}, as by a crash"),
            Self::Dropped(tick) => {
                write!(f, "the recorder dropped events after tick {tick}, as the disk was too slow")
            }
        }
    }
}

impl Recording {
    /// Opens a file, and reads its tree.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let in_file = |problem: &str| Error::in_file(path, problem);
        let mut messages = Messages::open(path).map_err(|error| Error::in_file(path, error))?;
        let (start, json) = match messages.next(TREE.topic) {
            Ok(Some(message)) => message,
            Ok(None) => return Err(in_file("this is an MCAP file, but not a Tickwood recording")),
            Err(McapError::BadMagic) => return Err(in_file("this is not a Tickwood recording")),
            Err(McapError::UnsupportedCompression(_)) => {
                return Err(in_file("it is compressed, as Tickwood's recordings never are"));
            }
            Err(error) if is_cut_off(&error) => {
                return Err(in_file("it is no recording, or is cut off before its tree"));
            }
            Err(error) => return Err(damaged(path, cause(&error))),
        };
        let Versioned { format } = serde_json::from_slice(&json).map_err(|error| damaged(path, error))?;
        if format != VERSION {
            return Err(in_file(&format!(
                "the recording has format {format}, and this Tickwood reads only {VERSION}"
            )));
        }
        let TreeMessage { source, .. } =
            serde_json::from_slice(&json).map_err(|error| damaged(path, error))?;
        let mut nodes = Registry::<()>::new();
        tickwood_analysis::json::make_tables_storable(&mut nodes);
        let names = Names::new(source.outline(nodes)?);
        Ok(Self { path: path.to_owned(), source, start, names, messages, last_tick: 0, is_cut_off: false })
    }

    /// The tree that was recorded.
    pub fn outline(&self) -> &Arc<Outline> {
        &self.names.outline
    }

    /// Makes steps name the entries, and load the types, of another compilation of the same tree.
    pub(crate) fn read_for(&mut self, outline: Arc<Outline>) {
        self.names = Names::new(outline);
    }

    /// `None` at the end, even if that is cut off.
    pub(crate) fn next_step(&mut self) -> Result<Option<Step>, Error> {
        let json = match self.messages.next(STEPS.topic) {
            Ok(Some((_, json))) => json,
            Ok(None) => return Ok(None),
            Err(error) if is_cut_off(&error) => {
                self.is_cut_off = true;
                return Ok(None);
            }
            Err(error) => return Err(self.damaged_here(cause(&error))),
        };
        let message: StepMessage<'_> =
            serde_json::from_slice(&json).map_err(|error| self.damaged_here(error))?;
        let step = message.read(&self.names).map_err(|problem| self.damaged_here(problem))?;
        self.last_tick = step.tick;
        Ok(Some(step))
    }

    /// Once there are no more steps.
    pub(crate) fn ending(&self) -> Ending {
        if self.is_cut_off { Ending::CutOff(self.last_tick) } else { Ending::Whole }
    }

    fn damaged_here(&self, problem: impl fmt::Display) -> Error {
        Error::in_file(
            &self.path,
            format!("the recording is damaged after tick {}: {problem}", self.last_tick),
        )
    }
}

fn damaged(path: &Path, problem: impl fmt::Display) -> Error {
    Error::in_file(path, format!("the recording is damaged: {problem}"))
}

/// The limit on a record is the size of the file.
fn is_cut_off(error: &McapError) -> bool {
    matches!(error, McapError::UnexpectedEof | McapError::RecordTooLarge { .. } | McapError::ChunkTooLarge(_))
}

struct Messages {
    file: BufReader<File>,
    reader: LinearReader,
    /// Those of Tickwood's channels that have been declared.
    channels: Vec<(&'static str, u16)>,
}

impl Messages {
    fn open(path: &Path) -> std::io::Result<Self> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(std::io::Error::other("this is not a file"));
        }
        let options = LinearReaderOptions::default()
            .with_prevalidate_chunk_crcs(true)
            .with_validate_data_section_crc(true)
            .with_record_length_limit(usize::try_from(metadata.len()).unwrap_or(usize::MAX));
        let (file, reader) = (BufReader::new(File::open(path)?), LinearReader::new_with_options(options));
        Ok(Self { file, reader, channels: Vec::new() })
    }

    /// The time and the content of the next message on that topic.
    fn next(&mut self, topic: &str) -> McapResult<Option<(Duration, Vec<u8>)>> {
        const MOST_AT_ONCE: usize = 1 << 20;
        while let Some(event) = self.reader.next_event() {
            match event? {
                LinearReadEvent::ReadRequest(wanted) => {
                    let read = self.file.read(self.reader.insert(wanted.min(MOST_AT_ONCE)))?;
                    self.reader.notify_read(read);
                }
                LinearReadEvent::Record { opcode, data } => match mcap::parse_record(opcode, data)? {
                    Record::Channel(channel) => {
                        let known =
                            [TREE.topic, STEPS.topic].into_iter().find(|known| *known == channel.topic);
                        self.channels.retain(|(topic, _)| Some(*topic) != known);
                        self.channels.extend(known.map(|topic| (topic, channel.id)));
                    }
                    Record::Message { header, data }
                        if self.channels.contains(&(topic, header.channel_id)) =>
                    {
                        return Ok(Some((Duration::from_nanos(header.log_time), data.into_owned())));
                    }
                    _ => {}
                },
            }
        }
        Ok(None)
    }
}

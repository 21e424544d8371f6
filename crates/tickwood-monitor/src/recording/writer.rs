//! Writes steps as MCAP.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use mcap::records::MessageHeader;
use mcap::write::NoSeek;
use mcap::{McapError, McapResult, WriteOptions};
use serde::Serialize;
use tickwood::outline::Outline;

use super::format::{Channel, LIBRARY, STEPS, StepMessage, TREE, TreeMessage, nanoseconds};
use super::{Act, Step};
use crate::Error;

/// The index is in memory until the file is closed, and each flush adds to it. Past this many, it is given up.
const MOST_FLUSHES_INDEXED: u32 = 200_000;

/// What the operating system said, if it was that.
pub(super) fn cause(error: &McapError) -> String {
    match error {
        McapError::Io(error) => error.to_string(),
        other => std::error::Error::source(other).map_or_else(|| other.to_string(), ToString::to_string),
    }
}

pub(super) struct McapWriter<W: Write> {
    file: Arc<Mutex<BufWriter<W>>>,
    mcap: mcap::Writer<NoSeek<Sink<W>>>,
    outline: Arc<Outline>,
    steps: u16,
    sequence: u32,
    has_unflushed: bool,
    flushes: u32,
    /// When recording began, in nanoseconds since 1970, and the tree's time in the first step that has one.
    origin: (u64, Option<Duration>),
    json: Vec<u8>,
}

/// Without seeking, a chunk reaches the file whole or not at all.
fn options() -> WriteOptions {
    WriteOptions::new().library(LIBRARY).disable_seeking(true)
}

impl<W: Write> McapWriter<W> {
    /// Writes the tree.
    pub(super) fn begin(out: W, outline: Arc<Outline>) -> Result<Self, Error> {
        let begin = || {
            let file = Arc::new(Mutex::new(BufWriter::new(out)));
            let mut mcap = options().create(NoSeek::new(Sink { file: file.clone(), to_skip: 0 }))?;
            let (tree, steps) = (add_channel(&mut mcap, &TREE)?, add_channel(&mut mcap, &STEPS)?);
            let now = nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
            let (origin, json) = ((now, None), Vec::new());
            let mut writer = Self {
                file,
                mcap,
                outline,
                steps,
                sequence: 0,
                has_unflushed: false,
                flushes: 0,
                origin,
                json,
            };
            writer.write_message(tree, now, &TreeMessage::of(&writer.outline))?;
            writer.flush().map(|()| writer)
        };
        begin().map_err(|error| Error::Other(cause(&error)))
    }

    pub(super) fn write(&mut self, step: &Step) -> McapResult<()> {
        let first = match step.act {
            Act::Between => self.origin.1.unwrap_or(step.time),
            _ => *self.origin.1.get_or_insert(step.time),
        };
        let time = self.origin.0.saturating_add(nanoseconds(step.time.saturating_sub(first)));
        let outline = self.outline.clone();
        self.write_message(self.steps, time, &StepMessage::of(step, &outline))
    }

    pub(super) fn flush(&mut self) -> McapResult<()> {
        self.mcap.flush()?;
        self.flushes += u32::from(std::mem::take(&mut self.has_unflushed));
        if self.flushes < MOST_FLUSHES_INDEXED { Ok(()) } else { self.forget_index() }
    }

    pub(super) fn finish(&mut self) -> McapResult<()> {
        self.mcap.finish().map(drop)
    }

    /// Leaves out the footer, which would tell readers that the recording is whole.
    pub(super) fn abandon(self) {
        drop(self.mcap.into_inner());
    }

    /// The library's writer cannot drop its index, so a new one goes on in the same file. That one knows nothing of
    /// the earlier bytes, so it writes no summary and no checksum over all of them. Each chunk still has its own.
    fn forget_index(&mut self) -> McapResult<()> {
        let options = options().emit_summary_records(false).emit_summary_offsets(false);
        let options = options.calculate_data_section_crc(false);
        let header = options.clone().create(io::Cursor::new(Vec::new()))?.into_inner().into_inner();
        let next = options.create(NoSeek::new(Sink { file: self.file.clone(), to_skip: header.len() }))?;
        drop(std::mem::replace(&mut self.mcap, next).into_inner());
        self.flushes = 0;
        // In the same order, they get the same IDs.
        [&TREE, &STEPS].into_iter().try_for_each(|channel| add_channel(&mut self.mcap, channel).map(drop))
    }

    fn write_message(&mut self, channel_id: u16, time: u64, message: &impl Serialize) -> McapResult<()> {
        self.json.clear();
        serde_json::to_writer(&mut self.json, message).map_err(io::Error::from)?;
        let header =
            MessageHeader { channel_id, sequence: self.sequence, log_time: time, publish_time: time };
        (self.sequence, self.has_unflushed) = (self.sequence.wrapping_add(1), true);
        self.mcap.write_to_known_channel(&header, &self.json)
    }
}

fn add_channel<W: Write>(mcap: &mut mcap::Writer<NoSeek<W>>, channel: &Channel) -> McapResult<u16> {
    let schema = mcap.add_schema(channel.schema_name, "jsonschema", channel.schema.as_bytes())?;
    mcap.add_channel(schema, channel.topic, "json", &BTreeMap::new())
}

/// A way into the file that leaves out its first bytes.
struct Sink<W: Write> {
    file: Arc<Mutex<BufWriter<W>>>,
    to_skip: usize,
}

impl<W: Write> Write for Sink<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let skipped = self.to_skip.min(bytes.len());
        self.to_skip -= skipped;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if skipped > 0 { Ok(skipped) } else { file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).flush()
    }
}

#[cfg(test)]
mod tests {
    use tickwood::{Answer, Registry};

    use super::*;
    use crate::{Ending, Recording};

    #[test]
    fn a_recording_that_outgrows_its_index_is_still_whole() {
        let (file, tree) =
            (tempfile::NamedTempFile::new().unwrap(), Registry::<()>::new().parse("<AlwaysSuccess/>"));
        let mut writer = McapWriter::begin(file.reopen().unwrap(), tree.unwrap().outline().clone()).unwrap();
        for tick in 1..=7 {
            let act = Act::Tick(Ok(Answer::Success));
            writer.write(&Step { act, tick, time: Duration::ZERO, events: Vec::new() }).unwrap();
            writer.flushes += if tick % 3 == 0 { MOST_FLUSHES_INDEXED } else { 0 };
            writer.flush().unwrap();
        }
        assert_eq!(writer.mcap.finish().unwrap().chunk_indexes.len(), 1);

        let mut recording = Recording::open(&file).unwrap();
        let ticks: Vec<_> =
            std::iter::from_fn(|| recording.next_step().unwrap()).map(|step| step.tick).collect();
        assert_eq!((ticks, recording.ending()), ((1..=7).collect(), Ending::Whole));
        let bytes = std::fs::read(&file).unwrap();
        assert_eq!(mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap).count(), 8);
        assert!(mcap::Summary::read(&bytes).unwrap().is_none());
    }
}

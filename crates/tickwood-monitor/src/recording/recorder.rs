//! The observer that records.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use tickwood::observer::{LeafCall, Writer};
use tickwood::outline::{EntryId, EntryRef, NodeRef, Outline};
use tickwood::{Answer, Instance, Observer, Snapshot, Status, TickError, Value};

use super::capture::{self, Assembler, Detail};
use super::notebook::{Notebook, notebook};
use super::queue::Queue;
use super::writer::McapWriter;
use super::{Act, Author, Event, StepError};
use crate::Error;

/// An observer that writes an MCAP file, from which a [`Replay`](crate::Replay) runs the tree again.
///
/// A thread does the writing, so no tick waits for the disk. If that falls too far behind, whole ticks are
/// dropped, and the file says so. It must observe every tick and halt of its instance.
///
/// ```
/// use std::time::Duration;
/// use tickwood::Registry;
/// use tickwood_monitor::Recorder;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.mcap");
///
/// let mut instance = Registry::new().parse(r#"<Sleep msec="5"/>"#)?.instance();
/// let mut recorder = Recorder::create(path, &instance)?;
/// instance.tick_observed(&mut (), Duration::ZERO, &mut recorder)?;
/// recorder.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recorder {
    notebook: Notebook,
    queue: Arc<Queue>,
    thread: Option<JoinHandle<()>>,
}

/// Says how a [`Recorder`] is doing, even once a runner has that.
#[derive(Clone)]
pub struct Progress(Arc<Queue>);

impl Progress {
    /// How many ticks and halts are missing from the file, because the disk was too slow or has failed.
    pub fn dropped(&self) -> u64 {
        self.0.dropped()
    }

    /// Why nothing more is being written, if that is so.
    pub fn error(&self) -> Option<Error> {
        self.0.error().map(Error::Other)
    }

    /// Waits until all that has been recorded so far is written, or has failed to be.
    pub fn flush(&self) {
        self.0.flush();
    }
}

impl Recorder {
    /// Makes a new file, and begins where `instance` stands.
    ///
    /// No file is ever replaced. An earlier `run.mcap` becomes `run.1.mcap`, or takes the next free number, so a robot
    /// that restarts after a crash keeps the recording of that.
    pub fn create<C: 'static>(path: impl AsRef<Path>, instance: &Instance<C>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = set_aside(path)
            .and_then(|()| File::create_new(path))
            .map_err(|error| Error::in_file(path, error))?;
        Self::new(file, instance).map_err(|error| Error::in_file(path, error))
    }

    /// The same for any writer.
    pub fn new<C: 'static>(out: impl Write + Send + 'static, instance: &Instance<C>) -> Result<Self, Error> {
        let outline = instance.tree().outline();
        let (queue, writer) = (Arc::<Queue>::default(), McapWriter::begin(out, outline.clone())?);
        let ((notebook, reader), assembler, for_thread) =
            (notebook(&queue), Assembler::new(outline), queue.clone());
        let thread = std::thread::Builder::new().name("tickwood recorder".into());
        let thread = thread
            .spawn(move || for_thread.serve(reader, assembler, writer))
            .map_err(|error| Error::Other(error.to_string()))?;
        queue.writer.get_or_init(|| thread.thread().clone());
        let mut recorder = Self { notebook, queue, thread: Some(thread) };
        let sketch = instance.sketch();
        if instance.ticks() > 0 || !sketch.state().entries.is_empty() {
            recorder.restored(outline, &sketch);
        }
        Ok(recorder)
    }

    /// Makes ticks wait for the disk rather than be dropped. This is for runs on virtual time.
    #[must_use]
    pub fn lossless(mut self) -> Self {
        self.notebook.is_lossless = true;
        self
    }

    /// A handle for other threads, and for after a runner has taken the recorder.
    pub fn progress(&self) -> Progress {
        Progress(self.queue.clone())
    }

    /// Writes the rest and the index. Dropping the recorder does that too, and prints any error.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close()
    }

    fn close(&mut self) -> Result<(), Error> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        self.notebook.close();
        self.queue.close();
        _ = thread.join();
        self.progress().error().map_or(Ok(()), Err)
    }

    #[cold]
    fn end_step(&mut self, act: Act, tick: Option<u64>, time: Option<Duration>) {
        self.notebook.add_detail(Detail::End(Box::new(act), tick, time));
        self.notebook.end_step();
    }

    #[inline(never)]
    fn add_write(&mut self, author: Author, entry: EntryId, value: Option<&Value>) {
        self.notebook.add_detail(Detail::Event(Event::Write(author, entry, value.cloned())));
    }
}

/// A crash can leave an empty file.
fn set_aside(path: &Path) -> std::io::Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)?.take(mcap::MAGIC.len() as u64).read_to_end(&mut start)?;
    if !mcap::MAGIC.starts_with(&start) {
        return Err(std::io::Error::other("it is there already, and is not a recording"));
    }
    let numbered = |number: u64| {
        path.with_extension(number.to_string()).with_added_extension(path.extension().unwrap_or_default())
    };
    (1..)
        .map(numbered)
        .find(|name| name.symlink_metadata().is_err())
        .map_or(Ok(()), |free| std::fs::rename(path, free))
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            // There is no caller to give it to, and a recording must not go missing without a word.
            _ = writeln!(std::io::stderr(), "tickwood: {error}");
        }
    }
}

impl Observer for Recorder {
    #[inline]
    fn tick_started(&mut self, _: &Outline, number: u64, now: Duration) {
        self.notebook.add(capture::began_note(number, now));
    }

    #[inline]
    fn tick_ended(&mut self, _: &Outline, result: Result<Answer, &TickError>) {
        match result {
            Ok(answer) => {
                self.notebook.add(capture::answered_note(answer));
                self.notebook.end_step();
            }
            Err(error) => self.end_step(Act::Tick(Err(StepError::of(error))), None, None),
        }
    }

    fn tree_halted(&mut self, _: &Outline, reset: bool, now: Duration) {
        self.end_step(Act::Halt { reset }, None, Some(now));
    }

    fn clean_ups_ticked(&mut self, _: &Outline, number: u64, now: Duration, error: Option<&TickError>) {
        self.end_step(Act::CleanUp(error.map(StepError::of)), Some(number), Some(now));
    }

    fn restored(&mut self, _: &Outline, sketch: &Snapshot) {
        self.end_step(
            Act::Restore(Box::new(sketch.clone())),
            Some(sketch.state().ticks),
            Some(sketch.time()),
        );
    }

    fn timer_moved(&mut self, node: NodeRef<'_>, deadline: Duration) {
        self.notebook.add_detail(Detail::Event(Event::Timer(node.id(), deadline)));
    }

    #[inline(always)]
    fn status_changed(&mut self, node: NodeRef<'_>, _: Status, to: Status) {
        self.notebook.add(capture::status_note(node.id(), to));
    }

    #[inline(always)]
    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        self.notebook.add(capture::call_note(leaf.id(), call));
    }

    fn failed_because(&mut self, leaf: NodeRef<'_>, reason: &str) {
        self.notebook.add_detail(Detail::Event(Event::Reason(leaf.id(), reason.to_owned())));
    }

    #[inline]
    fn entry_written(&mut self, writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        let author = match writer {
            Writer::Node(node) => Author::Node(node.id()),
            Writer::Condition(node) => Author::Condition(node.id()),
            Writer::Host => Author::Host,
        };
        match value.and_then(|value| capture::write_note(author, entry.id(), value)) {
            Some(note) => self.notebook.add(note),
            None => self.add_write(author, entry.id(), value),
        }
    }
}

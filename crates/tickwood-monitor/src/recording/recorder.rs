//! The observer that records.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use tickwood::observer::{LeafCall, Writer};
use tickwood::outline::{EntryRef, NodeRef, Outline};
use tickwood::{Answer, Instance, Observer, Snapshot, Status, TickError, Value};

use super::capture::{Batch, Detail, Note, Rare};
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
    step: Batch,
    queue: Arc<Queue>,
    is_lossless: bool,
    thread: Option<JoinHandle<()>>,
}

/// Says how a [`Recorder`] is doing, even once a runner has that.
#[derive(Clone)]
pub struct Progress(Arc<Queue>);

impl Progress {
    /// How many ticks and halts are missing from the file, because the disk was too slow or has failed.
    pub fn dropped(&self) -> u64 {
        self.0.lock().dropped
    }

    /// Why nothing more is being written, if that is so.
    pub fn error(&self) -> Option<Error> {
        self.0.lock().error.clone().map(Error::Other)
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
        let for_thread = queue.clone();
        let thread = std::thread::Builder::new().name("tickwood recorder".into());
        let thread = thread
            .spawn(move || for_thread.serve(writer))
            .map_err(|error| Error::Other(error.to_string()))?;
        let mut recorder = Self { step: Batch::default(), queue, is_lossless: false, thread: Some(thread) };
        let sketch = instance.sketch();
        if instance.ticks() > 0 || !sketch.state().entries.is_empty() {
            recorder.restored(outline, &sketch);
        }
        Ok(recorder)
    }

    /// Makes ticks wait for the disk rather than be dropped. This is for runs on virtual time.
    #[must_use]
    pub fn lossless(mut self) -> Self {
        self.is_lossless = true;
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
        self.queue.close(&mut self.step);
        _ = thread.join();
        self.progress().error().map_or(Ok(()), Err)
    }

    #[cold]
    fn add_rare(&mut self, rare: Rare) {
        self.step.add(Detail::Rare(Box::new(rare)));
    }

    #[inline]
    fn hand_over(&mut self) {
        self.queue.push(&mut self.step, self.is_lossless);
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
        self.step.notes.push(Note::Began);
        self.step.moments.push((number, now));
    }

    #[inline]
    fn tick_ended(&mut self, _: &Outline, result: Result<Answer, &TickError>) {
        match result {
            Ok(answer) => self.step.notes.push(Note::Answered(answer)),
            Err(error) => self.add_rare(Rare::End(Act::Tick(Err(StepError::of(error))), None, None)),
        }
        self.hand_over();
    }

    fn tree_halted(&mut self, _: &Outline, reset: bool, now: Duration) {
        self.add_rare(Rare::End(Act::Halt { reset }, None, Some(now)));
        self.hand_over();
    }

    fn clean_ups_ticked(&mut self, _: &Outline, number: u64, now: Duration, error: Option<&TickError>) {
        self.add_rare(Rare::End(Act::CleanUp(error.map(StepError::of)), Some(number), Some(now)));
        self.hand_over();
    }

    fn restored(&mut self, _: &Outline, sketch: &Snapshot) {
        let act = Act::Restore(Box::new(sketch.clone()));
        self.add_rare(Rare::End(act, Some(sketch.state().ticks), Some(sketch.time())));
        self.hand_over();
    }

    fn timer_moved(&mut self, node: NodeRef<'_>, deadline: Duration) {
        self.add_rare(Rare::Event(Event::Timer(node.id(), deadline)));
    }

    #[inline]
    fn status_changed(&mut self, node: NodeRef<'_>, _: Status, to: Status) {
        self.step.notes.push(Note::Status(node.id(), to));
    }

    #[inline]
    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        self.step.notes.push(Note::Call(leaf.id(), call));
    }

    fn failed_because(&mut self, leaf: NodeRef<'_>, reason: &str) {
        self.step.extra_weight += reason.len();
        self.add_rare(Rare::Event(Event::Reason(leaf.id(), reason.to_owned())));
    }

    #[inline]
    fn entry_written(&mut self, writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        /// The size of an object is not known, and it may be an image.
        const OBJECT_WEIGHT: usize = 16 << 10;
        let author = match writer {
            Writer::Node(node) => Author::Node(node.id()),
            Writer::Condition(node) => Author::Condition(node.id()),
            Writer::Host => Author::Host,
        };
        match value {
            Some(Value::Text(text)) => self.step.extra_weight += text.len(),
            Some(Value::Object(_)) => self.step.extra_weight += OBJECT_WEIGHT,
            _ => {}
        }
        self.step.add(Detail::Write(author, entry.id(), value.cloned()));
    }
}

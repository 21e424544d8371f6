//! An instance's recorder and publisher. Their threads never see a Python object, so they never need the interpreter.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use tickwood::observer::{LeafCall, Writer};
use tickwood::outline::{EntryRef, NodeRef, Outline};
use tickwood::snapshot::format::Stored;
use tickwood::{Answer, Instance, Observer, Snapshot, Status, TickError, Value};

use crate::interpreter::generation;
use crate::ports::World;
use crate::values::PythonObject;

type Pair = (Option<tickwood_monitor::Recorder>, Option<tickwood_monitor::Publisher>);

/// No Python code runs while it is locked.
#[derive(Clone)]
pub(crate) struct Watchers {
    pair: Arc<Mutex<Pair>>,
    /// The count of forks when it was made.
    generation: usize,
}

/// A forked child has its parent's watchers but not their threads, so it must not wait for those, nor write their files.
impl Drop for Watchers {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.pair.clone());
        }
    }
}

fn os_error(error: tickwood_monitor::Error) -> PyErr {
    PyOSError::new_err(error.to_string())
}

impl Watchers {
    pub(crate) fn new() -> Self {
        Self { pair: Arc::default(), generation: generation() }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.generation != generation()
    }

    fn lock(&self) -> MutexGuard<'_, Pair> {
        static NONE: Mutex<Pair> = Mutex::new((None, None));
        let pair = if self.is_inherited() { &NONE } else { &*self.pair };
        pair.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn finish_recording(&self) -> PyResult<()> {
        let recorder = self.lock().0.take();
        recorder.map_or(Ok(()), tickwood_monitor::Recorder::finish).map_err(os_error)
    }

    pub(crate) fn record(&self, path: &Path, engine: &Instance<World>) -> PyResult<Recorder> {
        if self.lock().0.is_some() {
            return Err(PyValueError::new_err("the instance is being recorded already"));
        }
        let recorder = tickwood_monitor::Recorder::create(path, engine).map_err(os_error)?;
        let progress = recorder.progress();
        self.lock().0 = Some(recorder);
        Ok(Recorder { watchers: Mutex::new(Some(self.clone())), progress })
    }

    pub(crate) fn publish(&self, address: SocketAddr, engine: &Instance<World>) -> PyResult<Publisher> {
        if self.lock().1.is_some() {
            return Err(PyValueError::new_err("the instance is being published already"));
        }
        let (outline, mut publisher) = (
            engine.tree().outline(),
            tickwood_monitor::Publisher::bind_to(address, engine).map_err(os_error)?,
        );
        for entry in outline.entries() {
            publisher.entry_written(
                Writer::Host,
                entry,
                engine.value(entry.id()).map(|value| frozen(value, outline)).as_ref(),
            );
        }
        let port = publisher.address().port();
        self.lock().1 = Some(publisher);
        Ok(Publisher { watchers: Mutex::new(Some(self.clone())), port })
    }
}

/// A Python object as it reads now, since it may be changed in place before another thread gets to it.
fn frozen(value: &Value, outline: &Outline) -> Value {
    let described = || outline.load(&Stored::Described(value.abridged(), None)).ok();
    let frozen =
        PythonObject::of(value).and_then(|object| object.member.clone().map(Value::new).or_else(described));
    frozen.unwrap_or_else(|| value.clone())
}

macro_rules! forward {
    ($(fn $event:ident($($name:ident: $ty:ty),*);)*) => {$(
        fn $event(&mut self, $($name: $ty),*) {
            self.lock().$event($($name),*);
        }
    )*};
}

impl Observer for Watchers {
    forward! {
        fn tick_started(tree: &Outline, number: u64, now: Duration);
        fn tick_ended(tree: &Outline, result: Result<Answer, &TickError>);
        fn tree_halted(tree: &Outline, reset: bool, now: Duration);
        fn clean_ups_ticked(tree: &Outline, number: u64, now: Duration, error: Option<&TickError>);
        fn restored(tree: &Outline, sketch: &Snapshot);
        fn status_changed(node: NodeRef<'_>, from: Status, to: Status);
        fn called(leaf: NodeRef<'_>, call: LeafCall);
        fn failed_because(leaf: NodeRef<'_>, reason: &str);
    }

    fn entry_written(&mut self, writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        let value = value.map(|value| frozen(value, entry.outline()));
        self.lock().entry_written(writer, entry, value.as_ref());
    }
}

fn take(watchers: &Mutex<Option<Watchers>>) -> Option<Watchers> {
    watchers.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// A recording that is under way; see `Instance.record`. Close it, or leave its `with` block, to finish the file.
#[pyclass(module = "tickwood", frozen)]
pub(crate) struct Recorder {
    watchers: Mutex<Option<Watchers>>,
    progress: tickwood_monitor::Progress,
}

#[pymethods]
impl Recorder {
    /// How many ticks are missing from the file, because the disk was too slow or has failed.
    #[getter]
    fn dropped(&self) -> u64 {
        self.progress.dropped()
    }

    /// Writes the rest of the file. It raises `OSError` if some of that could not be written.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| take(&self.watchers).map_or(Ok(()), |watchers| watchers.finish_recording()))
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyAny>) -> PyResult<()> {
        self.close(py)
    }
}

/// A Groot2 publisher; see `Instance.publish`. It serves until it is closed, or its instance is gone.
#[pyclass(module = "tickwood", frozen)]
pub(crate) struct Publisher {
    watchers: Mutex<Option<Watchers>>,
    /// The port that it listens on.
    #[pyo3(get)]
    port: u16,
}

#[pymethods]
impl Publisher {
    /// Frees the port.
    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(take(&self.watchers).and_then(|watchers| watchers.lock().1.take())));
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyAny>) {
        self.close(py);
    }
}

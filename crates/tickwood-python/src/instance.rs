//! One running copy of a tree, as Python sees it.

use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Instant;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use tickwood::outline::{EntryId, Outline};
use tickwood::{KeyFor, Snapshot, TickError, Value};

use crate::errors::{entry_error, find_node, snapshot_error, tick_error};
use crate::leaves::Run;
use crate::ports::World;
use crate::state::{Engine, Holder, Shared, gone};
use crate::tree::Tree;
use crate::values::{PythonObject, to_python, to_queue, to_status, to_value};
use crate::watchers::{Publisher, Recorder, Watchers};

/// The state of one run of a `Tree`: statuses, memory, timers, entries and running actions.
///
/// `instance[key]` reads and writes the main tree's entries. Leaving a `with` or `async with` block halts it;
/// dropping it does not.
#[pyclass(module = "tickwood", frozen, weakref, mapping)]
pub(crate) struct Instance {
    /// The tree that this is an instance of.
    #[pyo3(get)]
    pub(crate) tree: Py<Tree>,
    pub(crate) state: Shared,
}

impl Instance {
    pub(crate) fn new(tree: &Bound<'_, Tree>, engine: Engine, world: World) -> Self {
        Self { tree: tree.clone().unbind(), state: Shared::new(engine, world) }
    }

    fn outline(&self) -> &std::sync::Arc<Outline> {
        self.tree.get().tree.outline()
    }

    fn entry(&self, key: &str) -> PyResult<EntryId> {
        KeyFor::<Value>::find(&key, self.outline()).map_err(entry_error)
    }

    fn write(&self, entry: EntryId, value: Option<Value>) -> PyResult<()> {
        let store = |engine: &mut Engine| match value.clone() {
            Some(value) => engine.set(entry, value).map_err(entry_error),
            None => engine.unset(entry).map_err(entry_error),
        };
        match self.state.try_lock(false) {
            Some(mut state) => store(state.engine()?),
            // A spare instance says at once whether the entry can take it.
            None => store(&mut self.tree.get().tree.instance())
                .map(|()| self.state.write_later(entry, value.clone())),
        }
    }

    fn interrupt(
        &self,
        py: Python<'_>,
        act: fn(&mut Engine, &mut World, &mut Option<Watchers>) -> Result<(), TickError>,
    ) -> PyResult<()> {
        let mut state = self.state.lock_to_tick()?;
        let now = if state.is_on_real_time { Some(state.time(None)?) } else { None };
        let (engine, world, watchers) = state.parts()?;
        now.into_iter().for_each(|now| engine.set_time(now));
        act(engine, world, watchers).map_err(|error| tick_error(py, &error))
    }

    /// Watchers are added only while no runner has a copy of them that could be missing.
    fn watchers<T>(&self, add: impl FnOnce(&Watchers, &Engine) -> PyResult<T>) -> PyResult<T> {
        let mut state = self.state.lock()?;
        let (engine, _, watchers) = state.parts()?;
        watchers.take_if(|watchers| watchers.is_inherited());
        add(watchers.get_or_insert_with(Watchers::new), engine)
    }
}

#[pymethods]
impl Instance {
    /// Ticks the tree once. After any answer but RUNNING, the next tick starts it again.
    ///
    /// `now` is in seconds since any fixed moment; by default it is real time. An exception in a leaf halts what is
    /// running, and is raised here with the node's path.
    #[pyo3(signature = (now=None))]
    fn tick(&self, py: Python<'_>, now: Option<f64>) -> PyResult<Py<PyAny>> {
        let mut state = self.state.lock_to_tick()?;
        let now = state.time(now)?;
        let ticked = match state.parts()? {
            (engine, world, None) => engine.tick(world, now),
            (engine, world, watchers) => engine.tick_observed(world, now, watchers),
        };
        to_status(py, Some(ticked.map_err(|error| tick_error(py, &error))?))
    }

    /// Halts everything that is running. The next tick starts the tree again.
    ///
    /// Slow stops and the clean-ups of `Finally` go on in later ticks, or in `poll_stopping`.
    fn halt(&self, py: Python<'_>) -> PyResult<()> {
        self.interrupt(py, Engine::halt_observed)
    }

    /// Halts the tree, and makes its nodes forget even what outlasts a halt. Entries keep their values.
    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        self.interrupt(py, Engine::reset_observed)
    }

    /// Gives halted actions and clean-ups a turn, without ticking the tree. Says whether all are at rest.
    #[pyo3(signature = (now=None))]
    fn poll_stopping(&self, py: Python<'_>, now: Option<f64>) -> PyResult<bool> {
        let mut state = self.state.lock_to_tick()?;
        let now = state.time(now)?;
        let (engine, world, watchers) = state.parts()?;
        engine.poll_stopping(world, now, watchers).map_err(|error| tick_error(py, &error))
    }

    /// What its leaves get as their first argument.
    #[getter]
    fn world<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.state.lock()?.holder {
            Holder::Itself(_, world) => world.arguments.bind(py).get_item(0),
            Holder::Runner(runner) => runner.world().arguments.bind(py).get_item(0),
            Holder::Nothing => Err(gone()),
        }
    }

    /// How many ticks it has had.
    #[getter]
    fn ticks(&self) -> PyResult<u64> {
        Ok(self.state.lock()?.engine()?.ticks())
    }

    /// The time of the last tick, in seconds.
    #[getter]
    fn now(&self) -> PyResult<f64> {
        Ok(self.state.lock()?.engine()?.now().as_secs_f64())
    }

    /// Each node's status, in pre-order.
    #[getter]
    fn statuses(&self, py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
        let mut state = self.state.lock()?;
        let engine = state.engine()?;
        self.outline().nodes().map(|node| to_status(py, engine.status(node.id()).answer())).collect()
    }

    /// The names of the RUNNING nodes, from the root to each running action.
    #[getter]
    fn running(&self) -> PyResult<Vec<String>> {
        Ok(self.state.lock()?.engine()?.running().map(|node| node.name().to_owned()).collect())
    }

    /// If the last tick answered FAILURE, the path of the node that caused that, and its reason if it gave one.
    #[getter]
    fn failure(&self) -> PyResult<Option<(String, Option<String>)>> {
        Ok(self
            .state
            .lock()?
            .engine()?
            .failure()
            .map(|failure| (failure.node.path(), failure.reason.map(str::to_owned))))
    }

    /// The child, from 0, at which the node with that name, type or `#number` resumes; `None` if it has no memory.
    fn memory_index(&self, node: &str) -> PyResult<Option<usize>> {
        Ok(self.state.lock()?.engine()?.memory_index(find_node(self.outline(), node)?))
    }

    /// The main tree's entries that hold a value, as a new dict.
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (mut state, entries) = (self.state.lock()?, PyDict::new(py));
        for entry in self.outline().main_entries() {
            state
                .engine()?
                .value(entry.id())
                .map_or(Ok(()), |value| entries.set_item(entry.key(), to_python(py, value)?))?;
        }
        Ok(entries)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Bound<'py, PyAny>> {
        let value = self.state.lock()?.engine()?.get::<Value>(key).map_err(entry_error)?;
        to_python(py, &value)
    }

    pub(crate) fn __setitem__(&self, key: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let entry = self.entry(key)?;
        let is_queue = self.tree.get().queues.binary_search(&entry).is_ok();
        if is_queue {
            return self.write(entry, if value.is_none() { None } else { Some(to_queue(value)?) });
        }
        // For a typed port, `None` is no value.
        self.write(entry, Some(to_value(value)))
            .or_else(|error| if value.is_none() { self.write(entry, None) } else { Err(error) })
    }

    fn __delitem__(&self, key: &str) -> PyResult<()> {
        self.write(self.entry(key)?, None)
    }

    fn __contains__(&self, key: &str) -> PyResult<bool> {
        let mut state = self.state.lock()?;
        let engine = state.engine()?;
        Ok(self.outline().main_entry(key).is_some_and(|entry| engine.value(entry.id()).is_some()))
    }

    /// All of the instance but its world, for `Tree.restore`. It fails if an entry cannot be stored, and names that.
    fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.state.lock()?.engine()?.snapshot().map_err(snapshot_error)?.to_bytes()))
    }

    /// Writes a snapshot with the tree in it, and returns once that is on the disk. The file is never half written.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let snapshot =
            self.state.lock()?.engine()?.snapshot().map_err(snapshot_error)?.with_source(self.outline());
        py.detach(|| snapshot.save(path)).map_err(snapshot_error)
    }

    /// Records from now on to a new MCAP file, for `tickwood replay` and `tickwood view`. An earlier `run.mcap`
    /// becomes `run.1.mcap`.
    fn record(&self, path: PathBuf) -> PyResult<Recorder> {
        self.watchers(|watchers, engine| watchers.record(&path, engine))
    }

    /// Serves the instance to Groot2 and `tickwood view --connect`. Whoever can connect can read every entry.
    #[pyo3(signature = (port=1667, host="127.0.0.1"))]
    fn publish(&self, port: u16, host: &str) -> PyResult<Publisher> {
        let host: IpAddr = host.parse().map_err(|_| PyValueError::new_err("`host` must be an IP address"))?;
        self.watchers(|watchers, engine| watchers.publish((host, port).into(), engine))
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    /// Halts the tree, and waits until its actions and clean-ups have come to rest.
    #[pyo3(signature = (*exception))]
    fn __exit__(slf: &Bound<'_, Self>, exception: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.py().import("tickwood._halting")?.call_method1("shut_down", (slf, exception)).map(drop)
    }

    fn __aenter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.py().import("asyncio")?.call_method1("sleep", (0, slf))
    }

    /// The same inside an event loop, where a plain `with` cannot wait for tasks.
    #[pyo3(signature = (*_exception))]
    fn __aexit__<'py>(slf: &Bound<'py, Self>, _exception: &Bound<'_, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        slf.py().import("tickwood._halting")?.call_method1("shut_down_async", (slf,))
    }

    /// The tree as text, with each node's status and memory index.
    fn __str__(&self) -> PyResult<String> {
        Ok(self.state.lock()?.engine()?.to_string())
    }

    /// The tree as an SVG picture.
    fn _repr_svg_(&self) -> PyResult<String> {
        crate::project::svg(self.outline())
    }

    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let py = slf.py();
        let state = py.import("tickwood._storage")?.call_method1("state_for_pickle", (slf,))?;
        (py.import("tickwood._core")?.getattr("unpickle_instance")?, (&slf.get().tree,), state)
            .into_pyobject(py)
    }

    fn __setstate__(slf: &Bound<'_, Self>, state: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.py().import("tickwood._storage")?.call_method1("restore_from_pickle", (slf, state)).map(drop)
    }

    fn _is_cleaning_up(&self) -> PyResult<bool> {
        Ok(self.state.lock()?.engine()?.is_cleaning_up())
    }

    /// What snapshots leave out, by its place among the entries.
    fn _transient_entries<'py>(&self, py: Python<'py>) -> PyResult<Vec<(usize, Bound<'py, PyAny>)>> {
        let mut state = self.state.lock()?;
        let engine = state.engine()?;
        let entries = self.outline().entries().enumerate().filter(|(_, entry)| entry.is_transient());
        entries
            .filter_map(|(at, entry)| Some(to_python(py, engine.value(entry.id())?).map(|value| (at, value))))
            .collect()
    }

    fn _become(
        &self,
        py: Python<'_>,
        snapshot: &[u8],
        world: Option<Py<PyAny>>,
        transient: Vec<(usize, Bound<'_, PyAny>)>,
    ) -> PyResult<()> {
        let mut engine =
            self.tree.get().restored(&Snapshot::from_bytes(snapshot).map_err(snapshot_error)?)?;
        for (at, value) in transient {
            self.outline()
                .entries()
                .nth(at)
                .into_iter()
                .for_each(|entry| engine.set_value(entry.id(), Some(to_value(&value))));
        }
        let mut state = self.state.lock()?;
        state.origin = (Instant::now(), engine.now());
        state.holder = Holder::Itself(engine, self.tree.get().world(py, world)?);
        Ok(())
    }

    /// An instance that is being ticked is alive anyway.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.tree)?;
        let Some(state) = self.state.peek() else { return Ok(()) };
        let (engine, world) = match &state.holder {
            Holder::Itself(engine, world) => (engine, world),
            Holder::Runner(runner) => (runner.instance(), runner.world()),
            Holder::Nothing => return Ok(()),
        };
        visit.call(&world.table)?;
        visit.call(&world.arguments)?;
        engine.runs().filter_map(|run| run.downcast_ref::<Run>()).try_for_each(|run| run.traverse(&visit))?;
        // Entries can share one reference, which must be counted once.
        let mut seen = HashSet::new();
        let objects =
            engine.tree().outline().entries().filter_map(|entry| PythonObject::of(engine.value(entry.id())?));
        objects
            .filter(|object| seen.insert(std::ptr::from_ref(*object)))
            .try_for_each(|object| visit.call(&object.object))
    }

    fn __clear__(&self) {
        let holder = self.state.peek().map(|mut state| std::mem::replace(&mut state.holder, Holder::Nothing));
        // A runner would call leaves as it is dropped, and those may have been cleared.
        if let Some(Holder::Runner(runner)) = holder {
            runner.into_parts();
        }
    }
}

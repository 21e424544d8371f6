//! Lends an instance to the engine's runner. `_runner.py` does the waiting.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tickwood::runner::{Ending, Handle, Next, RunError, VirtualClock};
use tickwood::{Runner, Snapshot};
use tickwood_signals::Watch;

use crate::errors::{snapshot_error, tick_error};
use crate::instance::Instance;
use crate::state::Holder;
use crate::values::{seconds, to_status};

/// One run of a `Runner`.
#[pyclass(module = "tickwood._core", frozen)]
pub(crate) struct Run {
    instance: Py<Instance>,
    handle: Handle,
    watch: Mutex<Option<Watch>>,
    has_ended: AtomicBool,
}

#[pymethods]
impl Run {
    #[new]
    fn new(
        instance: Py<Instance>,
        period: f64,
        sleep_when_idle: bool,
        virtual_time: bool,
        checkpoint: Option<PathBuf>,
    ) -> PyResult<Self> {
        let (period, mut state) = (seconds("period", period)?, instance.get().state.lock_to_tick()?);
        state.parts()?;
        // The runner would take the instance with it if it refused the file.
        if let Some(path) = checkpoint.as_ref().filter(|path| !matches!(path.try_exists(), Ok(false))) {
            let snapshot = Snapshot::open(path).map_err(snapshot_error)?;
            let restored = instance.get().tree.get().tree.restore(&snapshot, snapshot.time());
            restored.map_err(|error| snapshot_error(format!("{}: {error}", path.display())))?;
        }
        let Holder::Itself(engine, world) = std::mem::replace(&mut state.holder, Holder::Nothing) else {
            unreachable!("`parts` has checked that")
        };
        let mut runner = Runner::new(engine, world).every(period);
        runner = if sleep_when_idle { runner.sleep_when_idle() } else { runner };
        runner = if virtual_time { runner.clock(VirtualClock::default()) } else { runner };
        runner = state.watchers.clone().into_iter().fold(runner, Runner::observe);
        runner = checkpoint.into_iter().try_fold(runner, Runner::checkpoint).map_err(snapshot_error)?;
        let handle = runner.handle();
        state.holder = Holder::Runner(Box::new(runner));
        drop(state);
        Ok(Self { instance, handle, watch: Mutex::default(), has_ended: AtomicBool::new(false) })
    }

    /// Holds back the signals that would end the process. Another thread calls `on_signal` when one comes.
    fn watch_signals(&self, on_signal: Py<PyAny>) {
        let watch = Watch::begin(move || _ = Python::try_attach(|py| on_signal.call0(py)));
        *self.watch.lock().unwrap_or_else(PoisonError::into_inner) = Some(watch);
    }

    /// If a signal has come, this finishes the recording, calls `tidy` and lets the signal end the process. The result
    /// is true if that must wait for other runs.
    fn end_watch(&self, tidy: &Bound<'_, PyAny>) -> bool {
        let watch = self.watch.lock().unwrap_or_else(PoisonError::into_inner).take();
        watch.is_some_and(|watch| {
            watch.end(|| {
                let watchers = self.instance.get().state.lock().ok().and_then(|state| state.watchers.clone());
                let finished = watchers.map_or(Ok(()), |watchers| watchers.finish_recording());
                if let Err(error) = finished.and(tidy.call0()) {
                    error.display(tidy.py());
                }
            })
        })
    }

    /// Gives how the run ended, if it has, and else how long to wait.
    fn advance(&self, py: Python<'_>) -> PyResult<(Option<Py<PyAny>>, Option<f64>)> {
        let Holder::Runner(runner) = &mut self.instance.get().state.lock_to_tick()?.holder else {
            return Err(PyValueError::new_err("the run is over"));
        };
        let next = runner.advance();
        self.has_ended.store(matches!(next, Next::End(_)), Ordering::Relaxed);
        match next {
            Next::Wait(wait) => Ok((None, wait.map(|wait| wait.as_secs_f64()))),
            Next::End(Ok(Ending::Finished(answer))) => Ok((Some(to_status(py, Some(answer))?), None)),
            Next::End(Ok(Ending::Stopped)) => Ok((Some(to_status(py, None)?), None)),
            Next::End(Err(RunError::Tick(error))) => Err(tick_error(py, &error)),
            Next::End(Err(other)) => Err(snapshot_error(other)),
        }
    }

    /// Gives the instance back, with the counts of ticks, overruns and skipped ticks, and the longest tick and delay.
    fn close(&self) -> PyResult<(u64, u64, u64, f64, f64)> {
        let mut state = self.instance.get().state.lock_to_tick()?;
        let (holder, counts) = match std::mem::replace(&mut state.holder, Holder::Nothing) {
            Holder::Runner(runner) => {
                let (counts, (engine, world)) = (runner.statistics(), runner.into_parts());
                state.origin = (Instant::now(), engine.now());
                state.is_on_real_time = false;
                (Holder::Itself(engine, world), counts)
            }
            other => (other, Default::default()),
        };
        state.holder = holder;
        Ok((
            counts.ticks,
            counts.overruns,
            counts.skipped,
            counts.longest_tick.as_secs_f64(),
            counts.longest_delay.as_secs_f64(),
        ))
    }

    /// After that, `advance` would begin another run.
    fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    fn stop(&self) {
        self.handle.stop();
    }

    fn pause(&self) {
        self.handle.pause();
    }

    fn resume(&self) {
        self.handle.resume();
    }

    fn wake(&self) {
        self.handle.wake();
    }

    fn __traverse__(&self, visit: pyo3::PyVisit<'_>) -> Result<(), pyo3::PyTraverseError> {
        visit.call(&self.instance)
    }
}

/// Blocks until a signal that is being held back ends the process.
#[pyfunction]
pub(crate) fn wait_for_the_end(py: Python<'_>) {
    py.detach(tickwood_signals::wait_for_the_end);
}

//! Ctrl-C, a fork and the end of the process, any of which can come in the middle of a tick.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCFunction;

/// Holds Ctrl-C back while `code` runs, so that a halt is not cut short. A second one gets through.
pub(crate) fn uninterrupted<T>(code: impl FnOnce(Python<'_>) -> T) -> T {
    Python::attach(|py| {
        let held = Arc::new(AtomicUsize::new(0));
        // Only the main thread can set a handler, and only that thread is interrupted.
        let usual = hold_interrupts(py, &held).ok().flatten();
        let result = code(py);
        let was_interrupted =
            usual.is_some_and(|usual| set_handler(&usual).is_ok_and(|was_pending| was_pending));
        if was_interrupted || held.load(Ordering::Relaxed) > 0 {
            _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
        }
        result
    })
}

const SIGINT: u8 = 2;

/// `signal` wraps these in Python code, which a pending interrupt would end.
fn signals(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("_signal").map(Bound::unbind))?.bind(py))
}

/// Gives the handler to put back. One of the user's own is left alone.
fn hold_interrupts<'py>(py: Python<'py>, held: &Arc<AtomicUsize>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let usual = signals(py)?.getattr(intern!(py, "default_int_handler"))?;
    if !signals(py)?.call_method1(intern!(py, "getsignal"), (SIGINT,))?.is(&usual) {
        return Ok(None);
    }
    let count = held.clone();
    let holder =
        PyCFunction::new_closure(py, None, None, move |_, _| match count.fetch_add(1, Ordering::Relaxed) {
            0 => Ok(()),
            _ => Err(PyKeyboardInterrupt::new_err(())),
        })?;
    held.fetch_add(set_handler(&holder)?.into(), Ordering::Relaxed);
    Ok(Some(usual))
}

/// Setting one first runs the handlers of pending signals. Says whether that raised an interrupt.
fn set_handler(handler: &Bound<'_, PyAny>) -> PyResult<bool> {
    let (py, mut was_pending) = (handler.py(), false);
    loop {
        match signals(py)?.call_method1(intern!(py, "signal"), (SIGINT, handler)) {
            Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => was_pending = true,
            result => return result.map(|_| was_pending),
        }
    }
}

/// How many calls are inside an instance. Only the thread that has the interpreter changes it.
static PRESENT: AtomicUsize = AtomicUsize::new(0);
/// The thread that is ending the process, or 0.
static EXITING: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(crate) fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// A call that is inside an instance. Python ends a daemon thread by unwinding it, and in a tick that would abort
/// the process. So the exit waits for those inside, and no other thread gets in after that.
pub(crate) struct Presence(());

impl Presence {
    #[inline]
    pub(crate) fn enter() -> Self {
        let exiting = EXITING.load(Ordering::Relaxed);
        while exiting != 0 && exiting != this_thread() {
            Python::attach(|py| py.detach(|| std::thread::sleep(Duration::MAX)));
        }
        PRESENT.store(PRESENT.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Presence {
    #[inline]
    fn drop(&mut self) {
        PRESENT.store(PRESENT.load(Ordering::Relaxed).saturating_sub(1), Ordering::Relaxed);
    }
}

#[pyfunction]
pub(crate) fn prepare_for_exit(py: Python<'_>) {
    EXITING.store(this_thread(), Ordering::Relaxed);
    let start = Instant::now();
    while PRESENT.load(Ordering::Relaxed) > 0 && start.elapsed() < Duration::from_secs(2) {
        py.detach(|| std::thread::sleep(Duration::from_millis(1)));
    }
}

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between the process that imported the module and this one.
#[inline]
pub(crate) fn generation() -> usize {
    FORKS.load(Ordering::Relaxed)
}

/// A child has none of its parent's other threads.
#[pyfunction]
pub(crate) fn note_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
    PRESENT.store(0, Ordering::Relaxed);
}

//! What is inside a Python instance, and who may use that when.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tickwood::outline::EntryId;
use tickwood::{Runner, Value};

use crate::errors::BusyError;
use crate::interpreter::{Presence, this_thread};
use crate::ports::World;
use crate::values::seconds;
use crate::watchers::Watchers;

pub(crate) type Engine = tickwood::Instance<World>;

pub(crate) enum Holder {
    Itself(Engine, World),
    Runner(Box<Runner<World>>),
    /// The garbage collector has cleared it.
    Nothing,
}

pub(crate) struct State {
    pub(crate) holder: Holder,
    pub(crate) watchers: Option<Watchers>,
    /// One moment on the real clock, and in the tree's time.
    pub(crate) origin: (Instant, Duration),
    /// Whether the last tick left its time to the real clock.
    pub(crate) is_on_real_time: bool,
}

pub(crate) fn gone() -> PyErr {
    PyValueError::new_err("the instance has been collected")
}

impl State {
    pub(crate) fn engine(&mut self) -> PyResult<&mut Engine> {
        match &mut self.holder {
            Holder::Itself(engine, _) => Ok(engine),
            Holder::Runner(runner) => Ok(runner.instance_mut()),
            Holder::Nothing => Err(gone()),
        }
    }

    #[inline]
    pub(crate) fn parts(&mut self) -> PyResult<(&mut Engine, &mut World, &mut Option<Watchers>)> {
        match &mut self.holder {
            Holder::Itself(engine, world) => Ok((engine, world, &mut self.watchers)),
            Holder::Runner(_) => {
                Err(BusyError::new_err("a runner is ticking this instance; stop that first"))
            }
            Holder::Nothing => Err(gone()),
        }
    }

    #[inline]
    pub(crate) fn time(&mut self, now: Option<f64>) -> PyResult<Duration> {
        self.is_on_real_time = now.is_none();
        now.map_or_else(
            || Ok(self.origin.1.saturating_add(self.origin.0.elapsed())),
            |now| seconds("now", now),
        )
    }
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// The thread that has the lock, and whether that runs leaves.
    user: (AtomicUsize, AtomicBool),
    /// Writes that came while it was locked.
    waiting: Mutex<Vec<(EntryId, Option<Value>)>>,
    has_waiting: AtomicBool,
}

pub(crate) struct Locked<'a> {
    state: MutexGuard<'a, State>,
    _presence: Presence,
}

impl Shared {
    pub(crate) fn new(engine: Engine, world: World) -> Self {
        let state = State {
            origin: (Instant::now(), engine.now()),
            holder: Holder::Itself(engine, world),
            watchers: None,
            is_on_real_time: false,
        };
        Self {
            state: Mutex::new(state),
            user: Default::default(),
            waiting: Mutex::default(),
            has_waiting: AtomicBool::new(false),
        }
    }

    /// For the garbage collector, which must neither wait nor run Python code.
    #[inline]
    pub(crate) fn peek(&self) -> Option<MutexGuard<'_, State>> {
        match self.state.try_lock() {
            Ok(state) => Some(state),
            Err(TryLockError::Poisoned(state)) => Some(state.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// To look at it. This waits for another thread's tick.
    pub(crate) fn lock(&self) -> PyResult<Locked<'_>> {
        self.try_lock(false).map_or_else(|| self.wait(false), Ok)
    }

    /// To run its leaves. This waits only for a thread that is looking.
    #[inline]
    pub(crate) fn lock_to_tick(&self) -> PyResult<Locked<'_>> {
        self.try_lock(true).map_or_else(|| self.wait(true), Ok)
    }

    #[inline]
    pub(crate) fn try_lock(&self, ticks: bool) -> Option<Locked<'_>> {
        let presence = Presence::enter();
        let mut state = self.peek()?;
        self.user.0.store(this_thread(), Ordering::Relaxed);
        self.user.1.store(ticks, Ordering::Relaxed);
        if self.has_waiting.load(Ordering::Acquire) && self.has_waiting.swap(false, Ordering::AcqRel) {
            let writes = std::mem::take(&mut *self.waiting.lock().unwrap_or_else(PoisonError::into_inner));
            state.engine().into_iter().for_each(|engine| {
                writes.iter().for_each(|(entry, value)| engine.set_value(*entry, value.clone()))
            });
        }
        Some(Locked { state, _presence: presence })
    }

    #[cold]
    fn wait(&self, ticks: bool) -> PyResult<Locked<'_>> {
        /// The other thread may be waiting for this one.
        const PATIENCE: Duration = Duration::from_secs(5);
        let start = Instant::now();
        let problem = loop {
            if self.user.0.load(Ordering::Relaxed) == this_thread() {
                break "the instance is in the middle of a tick; its own leaves must use their ports";
            } else if ticks && self.user.1.load(Ordering::Relaxed) {
                break "another thread is ticking the instance";
            } else if start.elapsed() > PATIENCE {
                break "another thread has been using the instance for 5 seconds";
            }
            Python::attach(|py| py.detach(|| std::thread::sleep(Duration::from_micros(50))));
            if let Some(locked) = self.try_lock(ticks) {
                return Ok(locked);
            }
        };
        Err(BusyError::new_err(problem))
    }

    /// Leaves a write for whoever locks it next. Only an entry's last one is kept.
    pub(crate) fn write_later(&self, entry: EntryId, value: Option<Value>) {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let older = waiting.iter().position(|(other, _)| *other == entry).map(|at| waiting.swap_remove(at));
        waiting.push((entry, value));
        self.has_waiting.store(true, Ordering::Release);
        // Dropping a value can run Python code, so the lock goes first.
        drop((waiting, older));
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

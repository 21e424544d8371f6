//! Reaches a runner from other threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Wake;

use event_listener::Event;

use crate::instance::admit;
use crate::outline::{EntryId, Outline};
use crate::{Data, EntryError, KeyFor, Value};

/// Stops, pauses and wakes a [`Runner`](super::Runner), and writes its entries, from any thread.
#[derive(Clone)]
pub struct Handle(pub(super) Arc<Mailbox>);

pub(super) struct Mailbox {
    pub(super) outline: Arc<Outline>,
    pub(super) requests: Mutex<Requests>,
    /// Whether `requests` has changed since the runner last took it, so that a tick need not lock it to find out.
    pub(super) has_news: AtomicBool,
    pub(super) event: Event,
}

#[derive(Default)]
pub(super) struct Requests {
    pub(super) stop: bool,
    pub(super) paused: bool,
    /// Only the last value of each entry, so that a fast writer cannot fill the memory.
    pub(super) writes: crate::prelude::HashMap<EntryId, Value>,
}

impl Mailbox {
    pub(super) fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(super) fn has_news(&self) -> bool {
        self.has_news.load(Ordering::SeqCst)
    }

    fn post(&self, change: impl FnOnce(&mut Requests)) {
        let mut requests = self.requests();
        change(&mut requests);
        self.has_news.store(true, Ordering::SeqCst);
        drop(requests);
        self.event.notify(1);
    }
}

impl Wake for Mailbox {
    fn wake(self: Arc<Self>) {
        self.post(|_| {});
    }
}

impl Handle {
    /// Halts the tree and ends the run. If no run is going on, the next one ends at once.
    pub fn stop(&self) {
        self.0.post(|requests| requests.stop = true);
    }

    /// Stops ticking after one more tick, in which no action issues, and stops the tree's time. Actions that have
    /// sent commands are halted, since no guard watches them any more, but the tree keeps its place.
    pub fn pause(&self) {
        self.0.post(|requests| requests.paused = true);
    }

    /// Ends a pause. The actions that it halted are started again.
    pub fn resume(&self) {
        self.0.post(|requests| requests.paused = false);
    }

    /// Makes a runner that [sleeps when idle](super::Runner::sleep_when_idle) tick on its next beat.
    pub fn wake(&self) {
        self.0.post(|_| {});
    }

    /// Writes an entry of the main tree before the next tick, and wakes the runner.
    pub fn set<T: Data>(&self, key: impl KeyFor<T>, data: T) -> Result<(), EntryError> {
        let entry = self.0.outline.entry(key.find(&self.0.outline)?);
        let value = admit(entry, Value::new(data))?;
        self.0.post(|requests| _ = requests.writes.insert(entry.id(), value));
        Ok(())
    }
}

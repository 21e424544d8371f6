//! Holds SIGINT, SIGTERM and SIGHUP back while some work comes to rest, and then lets them end the process.
//!
//! Only a signal that would have ended the process is held back. One that the program handles or ignores is left
//! alone, whether it set that up before a [`Watch`] began or does so later. Outside Unix nothing is held back.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod system;

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

struct Listener {
    thread: ThreadId,
    on_signal: Box<dyn Fn() + Send + Sync>,
}

struct Listeners {
    /// A forked child has a copy of its parent's listeners, but none of their threads.
    process: u32,
    all: Vec<Arc<Listener>>,
}

fn listeners() -> MutexGuard<'static, Listeners> {
    static LISTENERS: Mutex<Listeners> = Mutex::new(Listeners { process: 0, all: Vec::new() });
    let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    if listeners.process != std::process::id() {
        listeners.process = std::process::id();
        std::mem::forget(std::mem::take(&mut listeners.all));
        system::begin_in_this_process(tell_listeners);
    }
    listeners
}

/// Runs on a thread of its own, since a signal handler may do next to nothing.
fn tell_listeners() {
    let all = listeners().all.clone();
    if all.is_empty() {
        end_process();
    }
    for listener in all {
        (listener.on_signal)();
    }
}

fn end_process() {
    _ = std::io::stdout().flush();
    system::deliver_held_signal();
}

/// Holds signals back for as long as it lives. If one has come, the last watch to go ends the process by it.
///
/// A second SIGINT ends the process at once. The other two are often sent twice for one cause, so they do not.
pub struct Watch(Option<Arc<Listener>>);

impl Watch {
    /// `on_signal` is called from another thread when a signal comes, or at once if one is being held back.
    pub fn begin(on_signal: impl Fn() + Send + Sync + 'static) -> Self {
        let listener =
            Arc::new(Listener { thread: std::thread::current().id(), on_signal: Box::new(on_signal) });
        let mut listeners = listeners();
        listeners.all.push(listener.clone());
        system::hold_signals();
        drop(listeners);
        if has_signal() {
            (listener.on_signal)();
        }
        Self(Some(listener))
    }

    /// Ends the watch. If a signal has come, `tidy` is called and the process ends.
    ///
    /// The result is `true` if that must first wait for other watches. The caller should then start nothing new; see
    /// [`wait_for_the_end`].
    #[must_use]
    pub fn end(mut self, tidy: impl FnOnce()) -> bool {
        // A signal that comes just as the watch ends is noticed by `leave`.
        let is_ending = has_signal();
        if is_ending {
            tidy();
        }
        self.leave();
        is_ending
    }

    fn leave(&mut self) {
        let Some(own) = self.0.take() else { return };
        let mut listeners = listeners();
        listeners.all.retain(|listener| !Arc::ptr_eq(listener, &own));
        if listeners.all.is_empty() {
            system::release_signals();
            if has_signal() {
                end_process();
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Whether a signal is being held back.
pub fn has_signal() -> bool {
    system::has_held_signal()
}

/// Blocks until the last watch ends the process, lest this thread end it sooner by returning from `main`. It
/// returns at once if one of those watches is this thread's own.
pub fn wait_for_the_end() {
    let this_thread = std::thread::current().id();
    while listeners().all.iter().all(|listener| listener.thread != this_thread) {
        std::thread::park();
    }
}

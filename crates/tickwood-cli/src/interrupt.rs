//! Lets a run end between two ticks on Ctrl-C, so that its output and its recording are whole.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::Exit;

static HAS_COME: AtomicBool = AtomicBool::new(false);

pub(crate) struct Interrupt(());

impl Interrupt {
    /// A second Ctrl-C ends the process at once.
    pub(crate) fn catch() -> Self {
        let sleeper = std::thread::current();
        // Without the handler, the first one does.
        _ = ctrlc::set_handler(move || match HAS_COME.swap(true, Ordering::SeqCst) {
            true => std::process::exit(Exit::Interrupted as i32),
            false => sleeper.unpark(),
        });
        Self(())
    }

    pub(crate) fn has_come(&self) -> bool {
        HAS_COME.load(Ordering::SeqCst)
    }

    pub(crate) fn sleep_until(&self, time: Instant) {
        while let Some(left) = time.checked_duration_since(Instant::now()).filter(|_| !self.has_come()) {
            std::thread::park_timeout(left);
        }
    }
}

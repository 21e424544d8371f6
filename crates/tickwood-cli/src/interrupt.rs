//! Lets a command end at a good moment on Ctrl-C, so that it leaves no file half written.

use std::io::{self, Write};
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

/// A writer that fails once Ctrl-C has come.
pub(crate) struct Interruptible<'a, W>(pub(crate) W, pub(crate) &'a Interrupt);

impl<W: Write> Write for Interruptible<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `ErrorKind::Interrupted` would be tried again.
        if self.1.has_come() { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

//! Lets a command end at a good moment on Ctrl-C, SIGTERM or SIGHUP, so that it leaves no file half written.

use std::io::{self, Write};
use std::time::Instant;

use tickwood_signals::{Watch, has_signal};

/// Holds signals back. If one has come, the process ends by it when this is dropped.
pub(crate) fn hold_signals() -> Watch {
    let sleeper = std::thread::current();
    Watch::begin(move || sleeper.unpark())
}

/// Ends early if a signal comes meanwhile.
pub(crate) fn sleep_until(time: Instant) {
    let had_signal = has_signal();
    while let Some(left) = time.checked_duration_since(Instant::now()).filter(|_| has_signal() == had_signal)
    {
        std::thread::park_timeout(left);
    }
}

/// A writer that fails once a signal has come.
pub(crate) struct Interruptible<W>(pub(crate) W);

impl<W: Write> Write for Interruptible<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `ErrorKind::Interrupted` would be tried again.
        if has_signal() { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

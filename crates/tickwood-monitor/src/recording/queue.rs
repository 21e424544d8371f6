//! The recorder's thread, and what it shares with the others. A tick touches only the atomic counts.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::Duration;

use mcap::McapResult;

use super::capture::Assembler;
use super::notebook::Reader;
use super::writer::{McapWriter, cause};

/// The most that a crash of the process loses.
const BETWEEN_WRITES: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Queue {
    pub(super) writer: OnceLock<Thread>,
    bytes_read: AtomicUsize,
    dropped: AtomicU64,
    has_failed: AtomicBool,
    rounds: Mutex<Rounds>,
    round_ended: Condvar,
}

/// In a round, the thread writes all that it finds.
#[derive(Default)]
struct Rounds {
    begun: u64,
    ended: u64,
    error: Option<String>,
    is_closed: bool,
}

impl Queue {
    /// Nobody holds this lock while the disk is at work.
    fn rounds(&self) -> MutexGuard<'_, Rounds> {
        self.rounds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    pub(super) fn error(&self) -> Option<String> {
        self.rounds().error.clone()
    }

    pub(super) fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    pub(super) fn count_dropped(&self) {
        self.dropped.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn count_read(&self, bytes: usize) {
        self.bytes_read.fetch_add(bytes, Ordering::Relaxed);
    }

    /// How many of the bytes that were sent have not been read.
    pub(super) fn waiting(&self, bytes_sent: usize) -> usize {
        bytes_sent.wrapping_sub(self.bytes_read.load(Ordering::Relaxed))
    }

    pub(super) fn wake_writer(&self) {
        if let Some(writer) = self.writer.get() {
            writer.unpark();
        }
    }

    pub(super) fn wait_until_below(&self, bytes: usize, bytes_sent: usize) {
        self.wait_while(|_| self.waiting(bytes_sent) >= bytes);
    }

    pub(super) fn flush(&self) {
        let round = self.rounds().begun + 1;
        self.wake_writer();
        self.wait_while(|rounds| rounds.ended < round && !rounds.is_closed);
    }

    pub(super) fn close(&self) {
        self.rounds().is_closed = true;
        self.round_ended.notify_all();
        self.wake_writer();
    }

    /// An error ends any wait.
    fn wait_while(&self, goes_on: impl Fn(&Rounds) -> bool) {
        drop(self.round_ended.wait_while(self.rounds(), |rounds| rounds.error.is_none() && goes_on(rounds)));
    }

    pub(super) fn serve<W: Write>(&self, reader: Reader, assembler: Assembler, mut writer: McapWriter<W>) {
        // The `Debug` and `Serialize` of the user's types run here.
        let problem = match catch_unwind(AssertUnwindSafe(|| self.write_all(reader, assembler, &mut writer)))
        {
            Ok(Ok(())) => return,
            Ok(Err(error)) => cause(&error),
            Err(_) => "a value panicked while it was being written".into(),
        };
        writer.abandon();
        self.has_failed.store(true, Ordering::Relaxed);
        self.rounds().error = Some(format!("the recording is cut short: {problem}"));
        self.round_ended.notify_all();
    }

    fn write_all<W: Write>(
        &self,
        mut reader: Reader,
        mut assembler: Assembler,
        writer: &mut McapWriter<W>,
    ) -> McapResult<()> {
        loop {
            std::thread::park_timeout(BETWEEN_WRITES);
            let mut rounds = self.rounds();
            rounds.begun += 1;
            let is_last = rounds.is_closed;
            drop(rounds);

            reader.read(&mut assembler, self, |step| writer.write(&step))?;
            if is_last {
                assembler.leftovers().map_or(Ok(()), |step| writer.write(&step))?;
                return writer.finish();
            }
            writer.flush()?;
            self.rounds().ended += 1;
            self.round_ended.notify_all();
        }
    }
}

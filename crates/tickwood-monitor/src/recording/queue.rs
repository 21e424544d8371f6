//! The recorder's thread, and how it takes batches from the ticking one.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mcap::McapResult;

use super::Act;
use super::capture::{Assembler, Batch};
use super::writer::{McapWriter, cause};

/// Steps are dropped while this many bytes wait to be written.
const MOST_WAITING: usize = 32 << 20;
/// The thread is woken early once this many do.
const WORTH_WAKING: usize = 1 << 20;
/// The most that a crash of the process loses.
const BETWEEN_WRITES: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<Waiting>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct Waiting {
    batch: Batch,
    /// Steps that came after `batch`.
    gap: u64,
    pub(super) dropped: u64,
    pub(super) error: Option<String>,
    is_urgent: bool,
    is_closed: bool,
    /// How many batches the thread has taken, and how many it has written.
    rounds: (u64, u64),
}

impl Queue {
    /// Nobody holds this lock while the disk is at work.
    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(super) fn push(&self, step: &mut Batch, is_lossless: bool) {
        let mut waiting = self.lock();
        if waiting.batch.weight() < WORTH_WAKING && waiting.error.is_none() {
            waiting.batch.append(step);
        } else {
            self.push_when_behind(waiting, step, is_lossless);
        }
    }

    #[cold]
    fn push_when_behind(&self, mut waiting: MutexGuard<'_, Waiting>, step: &mut Batch, is_lossless: bool) {
        if !std::mem::replace(&mut waiting.is_urgent, true) {
            self.changed.notify_all();
        }
        if is_lossless {
            waiting = self.wait_while(waiting, |waiting| waiting.batch.weight() >= WORTH_WAKING);
        }
        if waiting.batch.weight() < MOST_WAITING && waiting.error.is_none() {
            return waiting.batch.append(step);
        }
        waiting.gap += 1;
        waiting.dropped += 1;
        drop(waiting);
        step.clear();
    }

    pub(super) fn flush(&self) {
        let mut waiting = self.lock();
        let round = waiting.rounds.0 + 1;
        waiting.is_urgent = true;
        self.changed.notify_all();
        drop(self.wait_while(waiting, |waiting| waiting.rounds.1 < round && !waiting.is_closed));
    }

    pub(super) fn close(&self, rest: &mut Batch) {
        let mut waiting = self.lock();
        if waiting.gap == 0 {
            waiting.batch.append(rest);
        }
        (waiting.is_closed, waiting.is_urgent) = (true, true);
        self.changed.notify_all();
    }

    /// An error ends any wait.
    fn wait_while<'a>(
        &self,
        waiting: MutexGuard<'a, Waiting>,
        goes_on: impl Fn(&Waiting) -> bool,
    ) -> MutexGuard<'a, Waiting> {
        let waited = self.changed.wait_while(waiting, |waiting| waiting.error.is_none() && goes_on(waiting));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn serve<W: Write>(&self, mut writer: McapWriter<W>) {
        // The `Debug` and `Serialize` of the user's types run here.
        let problem = match catch_unwind(AssertUnwindSafe(|| self.write_all(&mut writer))) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => cause(&error),
            Err(_) => "a value panicked while it was being written".into(),
        };
        writer.abandon();
        self.lock().error = Some(format!("the recording is cut short: {problem}"));
        self.changed.notify_all();
    }

    fn write_all<W: Write>(&self, writer: &mut McapWriter<W>) -> McapResult<()> {
        let (mut batch, mut assembler) = (Batch::default(), Assembler::default());
        loop {
            let waited =
                self.changed.wait_timeout_while(self.lock(), BETWEEN_WRITES, |waiting| !waiting.is_urgent);
            let (mut waiting, _) = waited.unwrap_or_else(PoisonError::into_inner);
            std::mem::swap(&mut waiting.batch, &mut batch);
            let (dropped, is_last) = (std::mem::take(&mut waiting.gap), waiting.is_closed);
            (waiting.is_urgent, waiting.rounds.0) = (false, waiting.rounds.0 + 1);
            drop(waiting);
            self.changed.notify_all();

            assembler.take(&mut batch, |step| writer.write(&step))?;
            if dropped > 0 {
                writer.write(&assembler.step(Act::Gap(dropped)))?;
            }
            if is_last {
                assembler.leftovers().map_or(Ok(()), |step| writer.write(&step))?;
                return writer.finish();
            }
            writer.flush()?;
            self.lock().rounds.1 += 1;
            self.changed.notify_all();
        }
    }
}

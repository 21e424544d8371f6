//! What a runner does next, and when. The blocking and the async runner differ only in how they wait.

use std::time::Duration;

use super::{Clock, Ending, RunError, Runner};
use crate::{Answer, Instance};

/// How a runner's ticks have kept time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// How many ticks it has made.
    pub ticks: u64,
    /// How many of them ended after the next was due.
    pub overruns: u64,
    /// How many ticks were skipped to catch up.
    pub skipped: u64,
    /// The longest tick, with its checkpoint.
    pub longest_tick: Duration,
    /// The longest that a tick began after it was due.
    pub longest_delay: Duration,
}

/// What comes after [`Runner::advance`].
#[derive(Debug)]
pub enum Next {
    /// This much real time, or without a limit, unless something wakes the runner.
    Wait(Option<Duration>),
    /// The run is over.
    End(Result<Ending, RunError>),
}

pub(super) struct Schedule {
    pub(super) clock: Box<dyn Clock>,
    pub(super) period: Duration,
    pub(super) sleeps: bool,
    pub(super) statistics: Statistics,
    /// One moment on the clock and in the tree's time. It is `None` while the tree's time stands still.
    origin: Option<(Duration, Duration)>,
    /// When the next tick is due, in the tree's time. `None` is never, unless something wakes the runner.
    due: Option<Duration>,
    is_suspended: bool,
}

impl Schedule {
    pub(super) fn new(clock: Box<dyn Clock>) -> Self {
        let (period, statistics) = (Duration::from_millis(10), Statistics::default());
        Self { clock, period, sleeps: false, statistics, origin: None, due: None, is_suspended: false }
    }

    /// The tree's time, which goes on from `last` after a pause, a restore or an earlier run.
    fn now(&mut self, last: Duration) -> Duration {
        let reading = self.clock.now();
        if self.origin.is_none() {
            self.due = Some(last);
        }
        let (on_clock, in_tree) = *self.origin.get_or_insert((reading, last));
        in_tree.saturating_add(reading.saturating_sub(on_clock))
    }

    fn wait_until(&mut self, time: Option<Duration>) -> Next {
        let on_clock = |(time, (on_clock, in_tree)): (Duration, (Duration, Duration))| {
            time.saturating_sub(in_tree).checked_add(on_clock)
        };
        Next::Wait(time.zip(self.origin).and_then(on_clock).map(|deadline| self.clock.wait_for(deadline)))
    }

    /// Counts a tick that began at `start`, and gives the next time on the beat.
    fn count_tick(&mut self, start: Duration) -> Option<Duration> {
        let (end, due) = (self.now(start), self.due.map_or(start, |due| due.min(start)));
        let statistics = &mut self.statistics;
        statistics.ticks += 1;
        statistics.longest_tick = statistics.longest_tick.max(end.saturating_sub(start));
        statistics.longest_delay = statistics.longest_delay.max(start - due);
        let next = due.checked_add(self.period)?;
        if end <= next || self.period.is_zero() {
            return Some(next.max(end));
        }
        let missed = (end - next).as_nanos().div_ceil(self.period.as_nanos());
        statistics.overruns += 1;
        statistics.skipped += missed as u64;
        next.checked_add(Duration::from_nanos_u128(missed * self.period.as_nanos()))
    }
}

impl<C: 'static> Runner<C> {
    /// Does what is due, and does not wait. This is for a host with an event loop of its own, which must also call
    /// it after it uses the [handle](Self::handle).
    pub fn advance(&mut self) -> Next {
        if let Err(error) = self.take_up_checkpoint() {
            self.end_with(Err(RunError::Checkpoint(error)));
        }
        let mut requests = self.mailbox.requests();
        let (stop, woken, paused) =
            (std::mem::take(&mut requests.stop), std::mem::take(&mut requests.woken), requests.paused);
        requests
            .writes
            .drain()
            .for_each(|(entry, value)| *self.instance.written_by_host(entry) = Some(value));
        drop(requests);

        let is_frozen = paused && self.schedule.origin.is_none() && self.schedule.is_suspended;
        let now =
            if is_frozen && !stop { self.instance.now() } else { self.schedule.now(self.instance.now()) };
        let done = match () {
            () if stop => self.halt(now, Ok(Ending::Stopped)),
            () if self.ending.is_some() => Ok(()),
            () if paused => self.suspend(now),
            () if self.schedule.due.is_some_and(|due| now >= due) || woken && self.schedule.sleeps => {
                self.tick(now, true)
            }
            () => Ok(()),
        };
        if let Err(error) = done {
            self.end_with(Err(error));
        }
        if self.ending.is_none() && !paused {
            return self.schedule.wait_until(self.schedule.due);
        }
        self.come_to_rest(now)
    }

    fn tick(&mut self, now: Duration, may_issue: bool) -> Result<(), RunError> {
        self.schedule.is_suspended = false;
        let writes_before = self.schedule.sleeps.then(|| count_writes(&self.instance));
        let mut checkpoints = self.checkpoints.take();
        let (instance, world, observer) = self.parts();
        let mut saved = Ok(());
        let ticked = instance.tick_then(world, now, observer, |instance| {
            saved = checkpoints.as_mut().map_or(Ok(()), |checkpoints| checkpoints.save_if_changed(instance));
            may_issue && saved.is_ok()
        });
        self.checkpoints = checkpoints;
        let on_the_beat = self.schedule.count_tick(now);
        self.schedule.due = match writes_before {
            None => on_the_beat,
            Some(before) => {
                // What one node wrote, an earlier one may be waiting for.
                let polls = self.instance.needs_polling() || count_writes(&self.instance) != before;
                let refresh = self
                    .checkpoints
                    .as_ref()
                    .and_then(|checkpoints| checkpoints.next_refresh(&self.instance));
                [on_the_beat.filter(|_| polls), self.instance.next_deadline(), refresh]
                    .into_iter()
                    .flatten()
                    .min()
            }
        };
        match (ticked?, saved) {
            (_, Err(error)) => self.halt(now, Err(RunError::Checkpoint(error)))?,
            (Answer::Running, Ok(())) => {}
            (answer, Ok(())) => self.end_with(Ok(Ending::Finished(answer))),
        }
        Ok(())
    }

    fn halt(&mut self, now: Duration, ending: Result<Ending, RunError>) -> Result<(), RunError> {
        self.end_with(ending);
        if !self.is_active() {
            return Ok(());
        }
        let (instance, world, observer) = self.parts();
        instance.state.now = now;
        Ok(instance.halt_observed(world, observer)?)
    }

    fn suspend(&mut self, now: Duration) -> Result<(), RunError> {
        if self.schedule.is_suspended {
            return Ok(());
        }
        // An action that has finished since the last tick must not be started again.
        if self.is_active() {
            self.tick(now, false)?;
        }
        self.schedule.is_suspended = true;
        let (instance, world, observer) = self.parts();
        instance.state.now = now;
        Ok(instance.suspend(world, observer)?)
    }

    /// The first ending stands, unless an error follows a good one.
    fn end_with(&mut self, ending: Result<Ending, RunError>) {
        if self.ending.is_none() || matches!((&self.ending, &ending), (Some(Ok(_)), Err(_))) {
            self.ending = Some(ending);
        }
    }

    /// Waits for halted actions to stop. Then the run ends, or the pause begins.
    fn come_to_rest(&mut self, now: Duration) -> Next {
        if let Err(error) = self.note_halt() {
            self.end_with(Err(RunError::Checkpoint(error)));
        }
        if self.instance.is_stopping() {
            let (instance, world, observer) = self.parts();
            if let Err(error) = instance.poll_stopping(world, now, observer) {
                self.end_with(Err(error.into()));
            }
        }
        if self.instance.is_stopping() {
            let poll = now.checked_add(self.schedule.period).filter(|_| self.instance.needs_polling());
            return self
                .schedule
                .wait_until([poll, self.instance.next_deadline()].into_iter().flatten().min());
        }
        self.schedule.origin = None;
        if matches!(self.ending, Some(Err(_) | Ok(Ending::Stopped))) {
            self.note_cut_short();
        }
        self.ending.take().map_or(Next::Wait(None), Next::End)
    }
}

fn count_writes<C: 'static>(instance: &Instance<C>) -> i64 {
    let entries = instance.state.entries.iter().zip(&instance.tree().outline().entries);
    entries.filter(|(_, info)| !info.is_private).fold(0, |sum, (entry, _)| sum.wrapping_add(entry.writes))
}

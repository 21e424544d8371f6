//! When a runner's ticks are due.
//!
//! Ticks come on a beat, a period apart. A runner that sleeps leaves out those that would do nothing, and never
//! ticks off the beat, so that sleeping changes no result.

use std::time::Duration;

use super::{Clock, Next};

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

pub(super) struct Schedule {
    pub(super) clock: Box<dyn Clock>,
    pub(super) period: Duration,
    pub(super) sleeps: bool,
    pub(super) statistics: Statistics,
    /// One moment on the clock and in the tree's time. It is `None` while the tree's time stands still.
    origin: Option<(Duration, Duration)>,
    /// The first beat after the last tick, in the tree's time. `None` is never.
    beat: Option<Duration>,
    /// The beat that the next tick is due on. `None` is never, unless something wakes the runner.
    due: Option<Duration>,
}

impl Schedule {
    pub(super) fn new(clock: Box<dyn Clock>) -> Self {
        let (period, statistics) = (Duration::from_millis(10), Statistics::default());
        Self { clock, period, sleeps: false, statistics, origin: None, beat: None, due: None }
    }

    /// The tree's time, which goes on from `last` after a pause, a restore or an earlier run.
    pub(super) fn now(&mut self, last: Duration) -> Duration {
        let reading = self.clock.now();
        if self.origin.is_none() {
            (self.beat, self.due) = (Some(last), Some(last));
        }
        let (on_clock, in_tree) = *self.origin.get_or_insert((reading, last));
        in_tree.saturating_add(reading.saturating_sub(on_clock))
    }

    /// Makes the tree's time stand still until it is next asked for.
    pub(super) fn freeze(&mut self) {
        self.origin = None;
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.origin.is_none()
    }

    pub(super) fn is_due(&self, now: Duration) -> bool {
        self.due.is_some_and(|due| now >= due)
    }

    /// Makes a tick due on the first beat at or after `time`, unless one is due sooner.
    pub(super) fn tick_by(&mut self, time: Duration) {
        let beat = self.beat.and_then(|beat| self.first_beat(beat, time));
        self.due = [self.due, beat].into_iter().flatten().min();
    }

    /// Makes no tick due.
    pub(super) fn sleep(&mut self) {
        self.due = None;
    }

    fn first_beat(&self, beat: Duration, time: Duration) -> Option<Duration> {
        if time <= beat || self.period.is_zero() {
            return Some(time.max(beat));
        }
        let wait = (time - beat).as_nanos().next_multiple_of(self.period.as_nanos());
        beat.checked_add(
            Some(wait).filter(|wait| *wait <= Duration::MAX.as_nanos()).map(Duration::from_nanos_u128)?,
        )
    }

    pub(super) fn wait_for_tick(&mut self) -> Next {
        self.wait_until(self.due)
    }

    pub(super) fn wait_until(&mut self, time: Option<Duration>) -> Next {
        let on_clock = |(time, (on_clock, in_tree)): (Duration, (Duration, Duration))| {
            time.saturating_sub(in_tree).checked_add(on_clock)
        };
        Next::Wait(time.zip(self.origin).and_then(on_clock).map(|deadline| self.clock.wait_for(deadline)))
    }

    /// Counts a tick that began at `start`, and makes the next one due on the next beat.
    pub(super) fn count_tick(&mut self, start: Duration) {
        let (end, due) = (self.now(start), self.due.map_or(start, |due| due.min(start)));
        let next = due.checked_add(self.period);
        self.beat = next.and_then(|next| self.first_beat(next, end));
        self.due = self.beat;
        let statistics = &mut self.statistics;
        statistics.ticks += 1;
        statistics.longest_tick = statistics.longest_tick.max(end.saturating_sub(start));
        statistics.longest_delay = statistics.longest_delay.max(start - due);
        if let Some(next) = next.filter(|next| end > *next && !self.period.is_zero()) {
            statistics.overruns += 1;
            statistics.skipped += (end - next).as_nanos().div_ceil(self.period.as_nanos()) as u64;
        }
    }
}

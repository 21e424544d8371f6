//! When a runner's ticks are due.
//!
//! Ticks come on a beat, a period apart. A runner that sleeps leaves out those that would do nothing, and never
//! ticks off the beat, so that sleeping changes no result.

use std::time::Duration;

use super::Next;
use super::clock::{AnyClock, Nanoseconds, nanoseconds};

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
    /// The longest tick, with its checkpoint. With a period of zero, a tick lasts until the next one begins.
    pub longest_tick: Duration,
    /// The longest that a tick began after it was due.
    pub longest_delay: Duration,
}

/// A time that no clock reaches.
const NEVER: Nanoseconds = Nanoseconds::MAX;

/// Its times are the tree's, which go on from where they were after a pause, a restore or an earlier run.
pub(super) struct Schedule {
    pub(super) clock: AnyClock,
    period: Nanoseconds,
    pub(super) sleeps: bool,
    /// The tree's time less the clock's, wrapping. It is `None` while the tree's time stands still.
    offset: Option<u64>,
    /// The first beat after the last tick.
    beat: Nanoseconds,
    /// The beat that the next tick is due on, unless something wakes the runner.
    due: Nanoseconds,
    /// When the last tick began, if the clock has not been read since.
    untimed_tick: Nanoseconds,
    counts: Statistics,
    longest_tick: Nanoseconds,
    longest_delay: Nanoseconds,
}

impl Schedule {
    pub(super) fn new() -> Self {
        Self {
            clock: AnyClock::new(std::time::Instant::now()),
            period: 10_000_000,
            sleeps: false,
            offset: None,
            beat: NEVER,
            due: NEVER,
            untimed_tick: NEVER,
            counts: Statistics::default(),
            longest_tick: 0,
            longest_delay: 0,
        }
    }

    pub(super) fn period(&self) -> Duration {
        Duration::from_nanos(self.period)
    }

    pub(super) fn set_period(&mut self, period: Duration) {
        self.period = nanoseconds(period);
    }

    pub(super) fn statistics(&self) -> Statistics {
        let [longest_tick, longest_delay] = [self.longest_tick, self.longest_delay].map(Duration::from_nanos);
        Statistics { longest_tick, longest_delay, ..self.counts }
    }

    /// The tree's time. If that stood still, it goes on from `last`, and a tick is due.
    pub(super) fn now(&mut self, last: Duration) -> Nanoseconds {
        if self.offset.is_none() {
            let last = nanoseconds(last).min(NEVER - 1);
            (self.offset, self.beat, self.due) = (Some(last.wrapping_sub(self.clock.now())), last, last);
            return last;
        }
        self.read_clock()
    }

    /// The tree's time, which must not stand still.
    #[inline(always)]
    pub(super) fn read_clock(&mut self) -> Nanoseconds {
        let now = self.clock.now().wrapping_add(self.offset.unwrap_or_default());
        if self.untimed_tick != NEVER {
            let start = std::mem::replace(&mut self.untimed_tick, NEVER);
            self.longest_tick = self.longest_tick.max(now.saturating_sub(start));
            (self.beat, self.due) = (now, now);
        }
        now
    }

    /// Makes the tree's time stand still until it is next asked for.
    pub(super) fn freeze(&mut self) {
        self.offset = None;
    }

    #[inline]
    pub(super) fn is_frozen(&self) -> bool {
        self.offset.is_none()
    }

    #[inline]
    pub(super) fn is_due(&self, now: Nanoseconds) -> bool {
        now >= self.due && self.due != NEVER
    }

    /// Makes a tick due on the first beat at or after `time`, unless one is due sooner.
    pub(super) fn tick_by(&mut self, time: Nanoseconds) {
        self.due = self.due.min(self.first_beat(self.beat, time));
    }

    /// Makes no tick due.
    pub(super) fn sleep(&mut self) {
        self.due = NEVER;
    }

    fn first_beat(&self, beat: Nanoseconds, time: Nanoseconds) -> Nanoseconds {
        if time <= beat || self.period == 0 {
            return time.max(beat);
        }
        (time - beat).checked_next_multiple_of(self.period).map_or(NEVER, |wait| beat.saturating_add(wait))
    }

    #[inline(always)]
    pub(super) fn wait_for_tick(&mut self) -> Next {
        if self.untimed_tick != NEVER { Next::Wait(Some(Duration::ZERO)) } else { self.wait_until(self.due) }
    }

    #[inline(always)]
    pub(super) fn wait_until(&mut self, time: Nanoseconds) -> Next {
        match self.offset {
            Some(offset) if time != NEVER => Next::Wait(Some(self.clock.wait_for(time.wrapping_sub(offset)))),
            _ => Next::Wait(None),
        }
    }

    /// Counts a tick that began at `start`, and makes the next one due on the next beat.
    ///
    /// Reading the real clock takes longer than a short tick. If the next tick `follows_at_once`, and there is no beat
    /// to keep, the reading at its start ends this one too.
    #[inline(always)]
    pub(super) fn count_tick(&mut self, start: Nanoseconds, follows_at_once: bool) {
        let due = self.due.min(start);
        self.counts.ticks += 1;
        self.longest_delay = self.longest_delay.max(start - due);
        if self.period == 0 && follows_at_once {
            self.untimed_tick = start;
            return;
        }
        let (end, next) = (self.read_clock(), due.saturating_add(self.period));
        self.longest_tick = self.longest_tick.max(end.saturating_sub(start));
        self.beat = if end > next { self.skip_beats(next, end) } else { next };
        self.due = self.beat;
    }

    /// Counts the overrun of a tick that ended after the beat `next`, and gives the first beat after its end.
    #[cold]
    fn skip_beats(&mut self, next: Nanoseconds, end: Nanoseconds) -> Nanoseconds {
        if self.period > 0 {
            self.counts.overruns += 1;
            self.counts.skipped += (end - next).div_ceil(self.period);
        }
        self.first_beat(next, end)
    }
}

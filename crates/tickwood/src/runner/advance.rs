//! What a runner does next. The blocking and the async runner differ only in how they wait.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::clock::{Nanoseconds, nanoseconds};
use super::{Ending, RunError, Runner};
use crate::{Answer, TickError};

/// What comes after [`Runner::advance`].
#[derive(Debug)]
pub enum Next {
    /// This much real time, or without a limit, unless something wakes the runner.
    Wait(Option<Duration>),
    /// The run is over.
    End(Result<Ending, RunError>),
}

impl<C: 'static> Runner<C> {
    /// Does what is due, and does not wait. This is for a host with an event loop of its own, which must also call
    /// it after it uses the [handle](Self::handle). Such a host deals with signals itself.
    #[inline]
    pub fn advance(&mut self) -> Next {
        if !self.is_cruising || self.mailbox.has_news() {
            return self.attend();
        }
        let now = self.schedule.read_clock();
        if self.schedule.is_due(now) {
            self.tick(now, true);
        }
        if self.is_cruising { self.schedule.wait_for_tick() } else { self.come_to_rest(now) }
    }

    /// The same at the start of a run, at its end, in a pause, and after a request.
    #[inline(never)]
    fn attend(&mut self) -> Next {
        self.is_cruising = false;
        if self.is_abandoned {
            // The future of the last run was dropped, and what that halted must come to rest first.
            let now = self.schedule.now(self.instance.now());
            let next = self.come_to_rest(now);
            self.is_abandoned = matches!(next, Next::Wait(_));
            if !matches!(next, Next::End(Ok(_))) {
                return next;
            }
        }
        if let Err(error) = self.take_up_checkpoint() {
            self.end_with(Err(RunError::Checkpoint(error)));
        }
        let mut requests = self.mailbox.requests();
        let (stop, paused) = (std::mem::take(&mut requests.stop), requests.paused);
        let woken = self.mailbox.has_news.swap(false, Ordering::SeqCst);
        for (entry, value) in requests.writes.drain() {
            *self.instance.written_by_host(entry) = Some(value);
        }
        drop(requests);

        let is_frozen = paused && self.schedule.is_frozen() && self.is_suspended;
        let now = if is_frozen && !stop {
            nanoseconds(self.instance.now())
        } else {
            self.schedule.now(self.instance.now())
        };
        if woken {
            self.schedule.tick_by(now);
        }
        if stop {
            self.halt(now, Ok(Ending::Stopped));
        } else if self.ending.is_none() && paused {
            self.suspend(now);
        } else if self.ending.is_none() && self.schedule.is_due(now) {
            self.tick(now, true);
        }
        self.is_cruising = self.ending.is_none() && !paused;
        if self.is_cruising { self.schedule.wait_for_tick() } else { self.come_to_rest(now) }
    }

    #[inline(always)]
    fn tick(&mut self, now: Nanoseconds, may_issue: bool) {
        let time = Duration::from_nanos(now);
        self.is_suspended = false;
        self.instance.state.has_written = false;
        let ticked = match (&mut self.world, &self.observer, &self.checkpoints) {
            (Some(world), None, None) if may_issue => self.instance.tick(world, time),
            _ => self.tick_in_full(time, may_issue),
        };
        if matches!(ticked, Ok(Answer::Running)) && self.ending.is_none() && !self.schedule.sleeps {
            self.schedule.count_tick(now, may_issue);
        } else {
            self.end_or_sleep(now, ticked);
        }
    }

    #[inline(never)]
    fn tick_in_full(&mut self, time: Duration, may_issue: bool) -> Result<Answer, TickError> {
        self.with_checkpoint(|instance, world, observer, checkpoint| {
            instance.tick_then(world, time, observer, |instance| checkpoint(instance) && may_issue)
        })
    }

    #[inline(never)]
    fn end_or_sleep(&mut self, now: Nanoseconds, ticked: Result<Answer, TickError>) {
        self.schedule.count_tick(now, false);
        match ticked {
            Err(error) => self.end_with(Err(error.into())),
            // The checkpoint could not be saved.
            Ok(_) if self.ending.is_some() => self.halt(now, Ok(Ending::Stopped)),
            Ok(Answer::Running) => self.sleep_if_idle(),
            Ok(answer) => self.end_with(Ok(Ending::Finished(answer))),
        }
    }

    fn sleep_if_idle(&mut self) {
        // What one node wrote, an earlier one may be waiting for.
        if self.instance.state.has_written || self.instance.needs_polling() {
            return;
        }
        self.schedule.sleep();
        let refresh =
            self.checkpoints.as_ref().and_then(|checkpoints| checkpoints.next_refresh(&self.instance));
        for time in [self.instance.next_deadline(), refresh].into_iter().flatten() {
            self.schedule.tick_by(nanoseconds(time));
        }
    }

    pub(super) fn halt(&mut self, now: Nanoseconds, ending: Result<Ending, RunError>) {
        self.end_with(ending);
        if self.is_active() {
            self.instance.set_time(Duration::from_nanos(now));
            let halted = self.with_checkpoint(|instance, world, observer, checkpoint| {
                instance.halt_then(world, observer, checkpoint)
            });
            self.end_on_error(halted);
            self.schedule.tick_by(now);
        }
    }

    fn suspend(&mut self, now: Nanoseconds) {
        if self.is_suspended {
            return;
        }
        // An action that has finished since the last tick must not be started again.
        if self.is_active() {
            self.tick(now, false);
        }
        self.is_suspended = true;
        self.instance.set_time(Duration::from_nanos(now));
        let suspended = self.with_checkpoint(|instance, world, observer, checkpoint| {
            instance.suspend_then(world, observer, checkpoint)
        });
        self.end_on_error(suspended);
        self.save_what_is_at_rest(now);
    }

    /// After a crash, an action that is known to have stopped needs no halt.
    fn save_what_is_at_rest(&mut self, now: Nanoseconds) {
        if !self.with_checkpoint(|instance, _, _, checkpoint| checkpoint(instance)) {
            self.halt(now, Ok(Ending::Stopped));
        }
    }

    fn end_on_error(&mut self, result: Result<(), TickError>) {
        if let Err(error) = result {
            self.end_with(Err(error.into()));
        }
    }

    /// The first ending stands, unless an error follows a good one. Later errors of nodes are kept with the first.
    pub(super) fn end_with(&mut self, ending: Result<Ending, RunError>) {
        self.is_cruising = false;
        match (&mut self.ending, ending) {
            (None, ending) | (Some(Ok(_)), ending @ Err(_)) => self.ending = Some(ending),
            (Some(Err(RunError::Tick(first))), Err(RunError::Tick(later))) => first.add(later),
            (Some(_), _) => {}
        }
    }

    /// Waits for halted actions to stop and for clean-ups to end. Then the run ends, or the pause begins.
    fn come_to_rest(&mut self, now: Nanoseconds) -> Next {
        // Clean-ups are ticked on the beat, as they were while the tree ran.
        let is_tick = self.instance.is_cleaning_up();
        if self.instance.is_stopping() && (!is_tick || self.schedule.is_due(now)) {
            let polled = self.with_checkpoint(|instance, world, observer, checkpoint| {
                instance.poll_stopping_then(world, Duration::from_nanos(now), observer, checkpoint)
            });
            self.end_on_error(polled);
            self.save_what_is_at_rest(now);
            if is_tick {
                self.schedule.count_tick(now, false);
            }
        }
        if self.instance.is_cleaning_up() {
            self.schedule.tick_by(now);
            return self.schedule.wait_for_tick();
        } else if self.instance.is_stopping() {
            let next_beat = Duration::from_nanos(now).saturating_add(self.schedule.period());
            let poll = self.instance.needs_polling().then_some(next_beat);
            let next = [poll, self.instance.next_deadline()].into_iter().flatten().min();
            return self.schedule.wait_until(nanoseconds(next.unwrap_or(Duration::MAX)));
        }
        self.schedule.freeze();
        if matches!(self.ending, Some(Err(_) | Ok(Ending::Stopped))) {
            self.note_cut_short();
        }
        self.ending.take().map_or(Next::Wait(None), Next::End)
    }
}

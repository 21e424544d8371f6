//! What a runner does next. The blocking and the async runner differ only in how they wait.

use std::time::Duration;

use super::{Ending, RunError, Runner};
use crate::{Answer, Instance, TickError};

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
    pub fn advance(&mut self) -> Next {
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
        let (stop, woken, paused) =
            (std::mem::take(&mut requests.stop), std::mem::take(&mut requests.woken), requests.paused);
        for (entry, value) in requests.writes.drain() {
            *self.instance.written_by_host(entry) = Some(value);
        }
        drop(requests);

        let is_frozen = paused && self.schedule.is_frozen() && self.is_suspended;
        let now =
            if is_frozen && !stop { self.instance.now() } else { self.schedule.now(self.instance.now()) };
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
        if self.ending.is_none() && !paused { self.schedule.wait_for_tick() } else { self.come_to_rest(now) }
    }

    fn tick(&mut self, now: Duration, may_issue: bool) {
        self.is_suspended = false;
        let writes_before = self.schedule.sleeps.then(|| count_writes(&self.instance));
        let ticked = self.with_checkpoint(|instance, world, observer, checkpoint| {
            instance.tick_then(world, now, observer, |instance| checkpoint(instance) && may_issue)
        });
        self.schedule.count_tick(now);
        match ticked {
            Err(error) => self.end_with(Err(error.into())),
            // The checkpoint could not be saved.
            Ok(_) if self.ending.is_some() => self.halt(now, Ok(Ending::Stopped)),
            Ok(Answer::Running) => self.sleep_if_idle(writes_before),
            Ok(answer) => self.end_with(Ok(Ending::Finished(answer))),
        }
    }

    fn sleep_if_idle(&mut self, writes_before: Option<i64>) {
        // What one node wrote, an earlier one may be waiting for.
        if writes_before.is_none_or(|before| count_writes(&self.instance) != before)
            || self.instance.needs_polling()
        {
            return;
        }
        self.schedule.sleep();
        let refresh =
            self.checkpoints.as_ref().and_then(|checkpoints| checkpoints.next_refresh(&self.instance));
        for time in [self.instance.next_deadline(), refresh].into_iter().flatten() {
            self.schedule.tick_by(time);
        }
    }

    pub(super) fn halt(&mut self, now: Duration, ending: Result<Ending, RunError>) {
        self.end_with(ending);
        if self.is_active() {
            self.instance.set_time(now);
            let halted = self.with_checkpoint(|instance, world, observer, checkpoint| {
                instance.halt_then(world, observer, checkpoint)
            });
            self.end_on_error(halted);
            self.schedule.tick_by(now);
        }
    }

    fn suspend(&mut self, now: Duration) {
        if self.is_suspended {
            return;
        }
        // An action that has finished since the last tick must not be started again.
        if self.is_active() {
            self.tick(now, false);
        }
        self.is_suspended = true;
        self.instance.set_time(now);
        let suspended = self.with_checkpoint(|instance, world, observer, checkpoint| {
            instance.suspend_then(world, observer, checkpoint)
        });
        self.end_on_error(suspended);
        self.save_what_is_at_rest(now);
    }

    /// After a crash, an action that is known to have stopped needs no halt.
    fn save_what_is_at_rest(&mut self, now: Duration) {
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
        match (&mut self.ending, ending) {
            (None, ending) | (Some(Ok(_)), ending @ Err(_)) => self.ending = Some(ending),
            (Some(Err(RunError::Tick(first))), Err(RunError::Tick(later))) => first.add(later),
            (Some(_), _) => {}
        }
    }

    /// Waits for halted actions to stop and for clean-ups to end. Then the run ends, or the pause begins.
    fn come_to_rest(&mut self, now: Duration) -> Next {
        // Clean-ups are ticked on the beat, as they were while the tree ran.
        let is_tick = self.instance.is_cleaning_up();
        if self.instance.is_stopping() && (!is_tick || self.schedule.is_due(now)) {
            let polled = self.with_checkpoint(|instance, world, observer, checkpoint| {
                instance.poll_stopping_then(world, now, observer, checkpoint)
            });
            self.end_on_error(polled);
            self.save_what_is_at_rest(now);
            if is_tick {
                self.schedule.count_tick(now);
            }
        }
        if self.instance.is_cleaning_up() {
            self.schedule.tick_by(now);
            return self.schedule.wait_for_tick();
        } else if self.instance.is_stopping() {
            let poll = now.checked_add(self.schedule.period).filter(|_| self.instance.needs_polling());
            return self
                .schedule
                .wait_until([poll, self.instance.next_deadline()].into_iter().flatten().min());
        }
        self.schedule.freeze();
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

//! Saves an instance whenever its state has changed, and goes on from there.

use std::path::PathBuf;
use std::time::Duration;

use super::{Ending, Observers, RunError, Runner};
use crate::snapshot::format::State;
use crate::{Answer, Instance, Observer, Snapshot, SnapshotError};

pub(super) struct Checkpoints {
    path: PathBuf,
    /// What was saved last, without what changes by itself, and when.
    saved: Option<(State, Duration)>,
    /// What the file holds.
    last: Option<Snapshot>,
    /// After a run that did not finish, how often each entry had been written by then.
    cut_short: Option<Vec<i64>>,
}

impl Checkpoints {
    /// A timer runs down without a change of state, and a crash must not wind it back further than this.
    const TIMER_SLACK: Duration = Duration::from_secs(1);

    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, saved: None, last: None, cut_short: None }
    }

    /// Once the tree has been halted, the file keeps the mission's place from before that.
    pub(super) fn save_if_changed<C: 'static>(
        &mut self,
        instance: &Instance<C>,
    ) -> Result<(), SnapshotError> {
        let snapshot = match (&self.last, instance.last_answer()) {
            (Some(last), None) => return self.save_halted(last.clone(), instance),
            (None, None) if !instance.is_cleaning_up() => return Ok(()),
            _ => instance.snapshot()?,
        };
        let mut state = State { ticks: 0, time_ns: 0, ..snapshot.state.clone() };
        // As deadlines, timers are the same from tick to tick.
        let timers = state.nodes.iter_mut().filter_map(|node| node.timer_ns.as_mut());
        for left in timers.chain(state.clean_ups.iter_mut().map(|clean_up| &mut clean_up.timer_ns)) {
            if *left > 0 {
                *left = left.saturating_add(snapshot.state.time_ns);
            }
        }
        let is_stale = self.next_refresh(instance).is_some_and(|refresh| instance.now() >= refresh);
        if is_stale || self.saved.as_ref().is_none_or(|(saved, _)| *saved != state) {
            let snapshot = snapshot.with_source(instance.tree().outline());
            snapshot.save(&self.path)?;
            (self.saved, self.last) = (Some((state, instance.now())), Some(snapshot));
        }
        Ok(())
    }

    fn save_halted<C: 'static>(
        &mut self,
        mut last: Snapshot,
        instance: &Instance<C>,
    ) -> Result<(), SnapshotError> {
        let state = instance.after_halt(&last.state)?;
        let is_same = without_timers(&state) == without_timers(&last.state);
        last.state = state;
        let last = self.last.insert(last);
        self.saved = None;
        if is_same { Ok(()) } else { last.save(&self.path) }
    }

    pub(super) fn next_refresh<C: 'static>(&self, instance: &Instance<C>) -> Option<Duration> {
        instance.timers().next()?;
        self.saved.as_ref().map(|(_, time)| time.saturating_add(Self::TIMER_SLACK))
    }
}

/// A clean-up's timers run down in every tick, which is not worth a save.
fn without_timers(state: &State) -> State {
    let mut state = state.clone();
    state.nodes.iter_mut().for_each(|node| node.timer_ns = None);
    state.clean_ups.iter_mut().for_each(|clean_up| clean_up.timer_ns = 0);
    state
}

impl<C: 'static> Runner<C> {
    /// Saves to this file whenever the state has changed, before any action that just started issues.
    ///
    /// If the file is there, the runner goes on from it, and of the instance that it was given keeps only the
    /// [transient](crate::Registry::transient) entries. If it holds a mission that has finished, the first run gives
    /// that answer without a tick; delete the file to do the mission again.
    ///
    /// After a stop or an error, the next run goes on from the checkpoint too, with what the host has written since.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>) -> Result<Self, SnapshotError> {
        let mut checkpoints = Checkpoints::new(path.into());
        let path = &checkpoints.path;
        if path.try_exists().map_err(|error| SnapshotError::from(error).in_file(path))? {
            let snapshot = Snapshot::open(path)?;
            self.go_on_from(&snapshot, snapshot.time(), &[]).map_err(|error| error.in_file(path))?;
            let answer = snapshot.last_answer().filter(|answer| *answer != Answer::Running);
            self.ending = answer.map(|answer| Ok(Ending::Finished(answer)));
            checkpoints.last = Some(snapshot);
        }
        self.checkpoints = Some(checkpoints);
        Ok(self)
    }

    /// Does `work`, and gives it a checkpoint to call before commands go out. That says whether it could save, and
    /// if it could not, the run ends in that error.
    pub(super) fn with_checkpoint<T>(
        &mut self,
        work: impl FnOnce(&mut Instance<C>, &mut C, &mut Observers, &mut dyn FnMut(&Instance<C>) -> bool) -> T,
    ) -> T {
        let (mut checkpoints, mut unsaved) = (self.checkpoints.take(), None);
        let (instance, world, observer) = self.parts();
        let result = work(instance, world, observer, &mut |instance| {
            let saved =
                checkpoints.as_mut().map_or(Ok(()), |checkpoints| checkpoints.save_if_changed(instance));
            saved.map_err(|error| _ = unsaved.get_or_insert(error)).is_ok()
        });
        self.checkpoints = checkpoints;
        if let Some(error) = unsaved {
            self.end_with(Err(RunError::Checkpoint(error)));
        }
        result
    }

    pub(super) fn note_cut_short(&mut self) {
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.cut_short =
                Some(self.instance.state.entries.iter().map(|entry| entry.writes).collect());
        }
    }

    /// The halted tree would start at its first step, and save that over the mission's place.
    pub(super) fn take_up_checkpoint(&mut self) -> Result<(), SnapshotError> {
        let due = self
            .checkpoints
            .as_mut()
            .and_then(|checkpoints| Some((checkpoints.cut_short.take()?, checkpoints.last.clone()?)));
        due.map_or(Ok(()), |(writes, last)| self.go_on_from(&last, self.instance.now(), &writes))
    }

    /// Entries keep their values if they are transient, or if their counts of writes are past `writes`.
    fn go_on_from(
        &mut self,
        snapshot: &Snapshot,
        now: Duration,
        writes: &[i64],
    ) -> Result<(), SnapshotError> {
        let restored = self.instance.tree().restore(snapshot, now)?;
        let mut old = std::mem::replace(&mut self.instance, restored);
        for entry in old.tree.0.outline.entries() {
            let (index, held) = (entry.id().index(), &old.state.entries[entry.id().index()]);
            if entry.is_transient() && held.value.is_some()
                || writes.get(index).is_some_and(|count| *count != held.writes)
            {
                self.instance.set_value(entry.id(), held.value.clone());
            }
        }
        self.instance.state.activity().stopping.append(&mut old.state.activity().stopping);
        self.instance.set_waker(self.mailbox.clone().into());
        if self.observer.is_some() {
            self.observer.restored(self.instance.tree().outline(), &self.instance.sketch());
        }
        Ok(())
    }
}

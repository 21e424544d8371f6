//! Saves an instance whenever its state has changed.

use std::path::PathBuf;
use std::time::Duration;

use crate::snapshot::format::State;
use crate::{Instance, SnapshotError};

pub(super) struct Checkpoints {
    path: PathBuf,
    /// What was saved last, without what changes by itself, and when.
    saved: Option<(State, Duration)>,
}

impl Checkpoints {
    /// A timer runs down without a change of state, and a crash must not wind it back further than this.
    const TIMER_SLACK: Duration = Duration::from_secs(1);

    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, saved: None }
    }

    pub(super) fn save_if_changed<C: 'static>(
        &mut self,
        instance: &Instance<C>,
    ) -> Result<(), SnapshotError> {
        let snapshot = instance.snapshot()?;
        let mut state = State { ticks: 0, time_ns: 0, ..snapshot.state.clone() };
        // As deadlines, timers are the same from tick to tick.
        for left in state.nodes.iter_mut().filter_map(|node| node.timer_ns.as_mut()).filter(|left| **left > 0)
        {
            *left = left.saturating_add(snapshot.state.time_ns);
        }
        let is_stale = self.next_refresh(instance).is_some_and(|refresh| instance.now() >= refresh);
        if is_stale || self.saved.as_ref().is_none_or(|(saved, _)| *saved != state) {
            snapshot.with_source(instance.tree().outline()).save(&self.path)?;
            self.saved = Some((state, instance.now()));
        }
        Ok(())
    }

    pub(super) fn next_refresh<C: 'static>(&self, instance: &Instance<C>) -> Option<Duration> {
        instance.timers().next()?;
        self.saved.as_ref().map(|(_, time)| time.saturating_add(Self::TIMER_SLACK))
    }
}

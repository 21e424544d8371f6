//! Halting an instance, and bringing it to rest without ticking its tree.

use core::time::Duration;

use super::Instance;
use crate::engine::{Engine, Issuers, Stop, Ticked};
use crate::outline::NodeId;
use crate::prelude::*;
use crate::{Observer, TickError};

/// Sees the instance before commands go out. A clean-up must run, so what it returns does not count here.
type Checkpoint<'a, C> = &'a mut dyn FnMut(&Instance<C>) -> bool;

impl<C: 'static> Instance<C> {
    /// Halts everything that is running. The next tick starts the tree again.
    ///
    /// What is meant to outlast a halt stays: the place of a `SequenceWithMemory`, the result of a `RunOnce`,
    /// and the entries. If halt handlers fail, the others still run, and the first error is returned.
    ///
    /// This does not wait. Slow stops and the clean-ups of `Finally` go on in later ticks, or in
    /// [`poll_stopping`](Self::poll_stopping).
    pub fn halt(&mut self, world: &mut C) -> Result<(), TickError> {
        self.halt_observed(world, &mut ())
    }

    /// Halts the tree, and tells `observer` what happens.
    pub fn halt_observed<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        self.halt_then(world, observer, &mut |_| true)
    }

    pub(crate) fn halt_then<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        checkpoint: Checkpoint<'_, C>,
    ) -> Result<(), TickError> {
        let result = self.halt_all(world, observer, false, checkpoint);
        observer.tree_halted(&self.tree.0.outline, false, self.now());
        result
    }

    /// Halts the tree, and makes its nodes forget even what outlasts a halt. Entries keep their values.
    pub fn reset(&mut self, world: &mut C) -> Result<(), TickError> {
        self.reset_observed(world, &mut ())
    }

    /// Resets the tree, and tells `observer` what happens.
    pub fn reset_observed<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        let result = self.halt_all(world, observer, true, &mut |_| true);
        let outline = &self.tree.0.outline;
        for (entry, info) in self.state.entries.iter_mut().zip(&outline.entries) {
            // What is still RUNNING now is part of a clean-up, and needs its storage.
            let is_in_use =
                info.scope.is_some_and(|node| self.statuses[node.index()] == crate::Status::Running);
            if info.is_private && !is_in_use {
                entry.value = None;
            }
        }
        observer.tree_halted(outline, true, self.now());
        result
    }

    /// Halts the actions that have sent commands, but keeps the tree's place and every status. The next tick
    /// starts them again, and [`Call::is_restart`](crate::Call::is_restart) tells them so.
    pub fn suspend<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
    ) -> Result<(), TickError> {
        self.suspend_then(world, observer, &mut |_| true)
    }

    pub(crate) fn suspend_then<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        checkpoint: Checkpoint<'_, C>,
    ) -> Result<(), TickError> {
        let running: Vec<_> = self.running().map(|node| node.id()).collect();
        let suspended = self.between_ticks(world, observer, |engine| engine.suspend(&running));
        suspended.or_else(|Stop| self.halt_then(world, observer, checkpoint))
    }

    /// Gives halted actions that are still stopping a turn, and the clean-ups that outlive a halt a tick, without
    /// ticking the tree. Says whether all are at rest.
    ///
    /// Ticks do this too. It is for the end of a run, and for shutting down after [`halt`](Self::halt).
    pub fn poll_stopping<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
    ) -> Result<bool, TickError> {
        self.poll_stopping_then(world, now, observer, &mut |_| true).map(|()| !self.is_stopping())
    }

    pub(crate) fn poll_stopping_then<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        now: Duration,
        observer: &mut O,
        checkpoint: Checkpoint<'_, C>,
    ) -> Result<(), TickError> {
        self.state.now = now;
        if !self.is_cleaning_up() {
            let polled = self.between_ticks(world, observer, |engine| engine.poll_stopping());
            return polled.or_else(|Stop| self.halt_then(world, observer, checkpoint));
        }
        self.state.ticks += 1;
        let mut ticked = self.guard(world, observer, |engine| {
            engine.report_host_writes(true);
            engine.tick_clean_ups()
        });
        if ticked.is_ok() {
            checkpoint(self);
            ticked = self.guard(world, observer, |engine| {
                engine.poll_stopping()?;
                engine.issue(Issuers::CleanUps)
            });
        }
        let result = ticked.map_err(|Stop| self.halt_for_error(world, observer, checkpoint));
        observer.clean_ups_ticked(&self.tree.0.outline, self.ticks(), now, result.as_ref().err());
        result
    }

    /// Moves the instance's time on without a tick, as before a halt that comes long after the last one. The timers
    /// of clean-ups, and the limits on stopping, then count from the halt.
    pub fn set_time(&mut self, now: Duration) {
        self.state.now = now;
    }

    /// Tells `observer` what the host has written, and halts the tree if `failed` names any nodes, as after errors of
    /// theirs. This is for tools that play a run again, whose stand-ins have no issue step to fail in.
    #[doc(hidden)]
    pub fn catch_up<O: Observer + ?Sized>(&mut self, world: &mut C, failed: &[NodeId], observer: &mut O) {
        _ = self.between_ticks(world, observer, |_| Ok(()));
        for &node in failed {
            let error =
                TickError::new(self.tree.0.outline.node(node), crate::Fault::from("it ended in an error"));
            TickError::keep(&mut self.state.activity().error, error);
        }
        if self.state.has_error() {
            self.halt_for_error(world, observer, &mut |_| true);
        }
    }

    fn between_ticks<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        work: impl FnOnce(&mut Engine<'_, '_, C, O>) -> Ticked<()>,
    ) -> Ticked<()> {
        self.guard(world, observer, |engine| {
            engine.report_host_writes(false);
            work(engine)
        })
    }

    #[cold]
    pub(super) fn halt_for_error<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        checkpoint: Checkpoint<'_, C>,
    ) -> TickError {
        self.halt_all(world, observer, false, checkpoint)
            .expect_err("the engine stops only after keeping an error")
    }

    /// Halts the tree, lets clean-ups and catches issue, and returns the errors that have been kept.
    #[cold]
    fn halt_all<O: Observer + ?Sized>(
        &mut self,
        world: &mut C,
        observer: &mut O,
        forgets_all: bool,
        checkpoint: Checkpoint<'_, C>,
    ) -> Result<(), TickError> {
        let (tree, mut errors) = (self.tree.clone(), None);
        loop {
            let halted = self.between_ticks(world, observer, |engine| {
                engine.halt_tree(&tree.0.layout, forgets_all);
                Ok(())
            });
            if halted.is_err() {
                // Leaves' panics are caught closer by, so the observer is at fault. The robot must still stop.
                _ = self.guard(world, &mut (), |engine| {
                    engine.halt_tree(&tree.0.layout, forgets_all);
                    Ok(())
                });
            }
            if let Some(error) = self.state.take_error() {
                TickError::keep(&mut errors, error);
            }
            checkpoint(self);
            // An error here ends a clean-up or a catch, which may let another begin. There are only so many.
            if self.issue_after_halt(world, observer).is_ok() {
                return errors.map_or(Ok(()), Err);
            }
        }
    }

    fn issue_after_halt<O: Observer + ?Sized>(&mut self, world: &mut C, observer: &mut O) -> Ticked<()> {
        if !self.state.has_unissued_or_stopping() {
            return Ok(());
        }
        self.guard(world, observer, |engine| {
            engine.issue_catches()?;
            engine.issue(Issuers::CleanUps)
        })
    }
}

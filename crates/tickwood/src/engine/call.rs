//! What a node's own code can reach while it runs.

use core::cell::Cell;
use core::num::NonZeroU32;
use core::sync::atomic::Ordering;
use core::task::Waker;
use core::time::Duration;

use super::state::timer;
use super::{Shape, State, Stop, Ticked};
use crate::control::Cause;
use crate::fault::FaultKind;
use crate::outline::{EntryId, NodeRef, Outline};
use crate::{Answer, Fault, Outcome, Status, TickError, Value};

/// One call of a node. Ports are read and written through it, and it knows the time.
pub struct Call<'a> {
    pub(crate) outline: &'a Outline,
    pub(crate) shape: &'a Shape,
    pub(crate) statuses: &'a [Cell<Status>],
    pub(crate) state: &'a mut State,
    pub(crate) logs_writes: bool,
    pub(crate) is_starting: bool,
}

impl<'a> Call<'a> {
    /// The time that the caller gave this tick.
    #[inline]
    pub fn now(&self) -> Duration {
        self.state.now
    }

    /// The number of this tick, from 1.
    #[inline]
    pub fn tick_number(&self) -> u64 {
        self.state.ticks
    }

    /// The node that is being called.
    #[inline]
    pub fn node(&self) -> NodeRef<'a> {
        self.outline.node(self.shape.id)
    }

    /// For an action, whether this is the first call of a run.
    #[inline]
    pub fn is_starting(&self) -> bool {
        self.is_starting
    }

    /// For an action, whether this run takes the place of one that a crash or a pause cut short. That one may
    /// have done some or all of the work.
    pub fn is_restart(&self) -> bool {
        self.state.restart(self.shape.id).is_some()
    }

    /// Wakes the [runner](crate::Runner), so that it ticks soon.
    pub fn waker(&self) -> &Waker {
        self.state.activity.as_ref().and_then(|activity| activity.waker.as_ref()).unwrap_or(Waker::noop())
    }

    /// Starts the node's timer, or starts it again. A runner that is asleep wakes when it ends.
    ///
    /// # Panics
    /// If the node has not asked for a timer, with [`Action::TIMED`](crate::Action::TIMED) or
    /// [`Control::TIMED`](crate::control::Control::TIMED).
    #[inline]
    pub fn start_timer(&mut self, length: Duration) {
        assert!(self.shape.needs.timed, "a node that starts a timer must set `TIMED` to true");
        self.state.words[self.shape.memory as usize] = timer::ending_at(self.now().saturating_add(length));
    }

    /// Whether the node's timer was started.
    pub fn timer_started(&self) -> bool {
        self.shape.needs.timed && self.state.words[self.shape.memory as usize] != 0
    }

    /// Whether the node's timer was started and has ended.
    #[inline]
    pub fn timer_expired(&self) -> bool {
        let now = timer::ending_at(self.now());
        self.shape.needs.timed
            && (timer::EXPIRED..=now).contains(&self.state.words[self.shape.memory as usize])
    }

    /// When an action that is halted now must have stopped.
    pub(crate) fn stop_deadline(&self) -> Duration {
        self.now().saturating_add(self.node().node_type().stop_within)
    }

    /// What any entry holds. This is for stand-ins in tools; a node of your own has ports.
    #[inline(always)]
    pub fn value(&self, entry: EntryId) -> Option<&Value> {
        self.state.entries[entry.index()].value.as_ref()
    }

    /// Writes or unsets any entry, without a check of its type. This too is for stand-ins.
    pub fn set_value(&mut self, entry: EntryId, value: Option<Value>) {
        *self.write(entry) = value;
    }

    #[inline(always)]
    pub(crate) fn for_node<'b>(&'b mut self, shape: &'b Shape) -> Call<'b> {
        // Copying `is_starting` with its neighbour, just after a store to it, stalls the processor.
        Call { shape, state: self.state, is_starting: false, ..*self }
    }

    #[inline(always)]
    pub(crate) fn entry(&self, entry: EntryId) -> Option<&Value> {
        match &self.state.entries[entry.index()].value {
            Some(value) => Some(value),
            None => {
                self.note_unset_read(entry);
                None
            }
        }
    }

    #[cold]
    fn note_unset_read(&self, entry: EntryId) {
        if let Some(activity) = &self.state.activity
            && activity.first_unset_read.load(Ordering::Relaxed) == 0
            && activity.tracked.binary_search(&entry).is_ok()
        {
            activity.first_unset_read.store(entry.0 + 1, Ordering::Relaxed);
        }
    }

    /// The entry itself. A change that counts as a write needs [`Self::note_write`] too.
    #[inline(always)]
    pub(crate) fn entry_slot(&mut self, entry: EntryId) -> &mut Option<Value> {
        &mut self.state.entries[entry.index()].value
    }

    #[inline(always)]
    pub(crate) fn note_write(&mut self, entry: EntryId) {
        self.state.entries[entry.index()].writes += 1;
        self.state.has_written = true;
        if self.logs_writes {
            match self.state.first_written {
                None => self.state.first_written = NonZeroU32::new(entry.0.wrapping_add(1)),
                Some(_) => self.log_another_write(entry),
            }
        }
    }

    #[inline(never)]
    fn log_another_write(&mut self, entry: EntryId) {
        self.state.has_unreported = true;
        self.state.activity().more_written.push(entry);
    }

    #[inline(always)]
    pub(crate) fn write(&mut self, entry: EntryId) -> &mut Option<Value> {
        self.note_write(entry);
        self.entry_slot(entry)
    }

    /// Turns what a leaf returned into its answer, keeping the cause of a failure, or the error.
    #[inline(always)]
    pub(crate) fn settle(&mut self, outcome: Outcome) -> Ticked {
        match outcome {
            Ok(Answer::Failure) => {
                self.state.cause = Cause::new(self.shape.id, false);
                Ok(Answer::Failure)
            }
            Ok(answer) => Ok(answer),
            Err(fault) => self.settle_fault(fault),
        }
    }

    #[cold]
    fn settle_fault(&mut self, fault: Fault) -> Ticked {
        self.state.cause = self.fail_with(fault).map_err(|error| self.stop(error))?;
        Ok(Answer::Failure)
    }

    /// Keeps the reason of a failure, and passes an error on.
    #[cold]
    pub(crate) fn fail_with(&mut self, fault: Fault) -> Outcome<Cause> {
        let FaultKind::Failure(reason) = fault.0 else { return Err(fault) };
        self.state.activity().reasons.insert(self.shape.id, reason);
        Ok(Cause::new(self.shape.id, true))
    }

    /// Keeps an error of this node, to be returned once the tree is halted.
    #[cold]
    pub(crate) fn stop(&mut self, fault: Fault) -> Stop {
        let error = TickError::new(self.node(), fault);
        TickError::keep(&mut self.state.activity().error, error);
        Stop
    }
}

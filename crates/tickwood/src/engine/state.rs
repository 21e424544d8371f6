//! The data of one instance, apart from its statuses and the state of its running actions.

use alloc::borrow::Cow;
use core::any::Any;
use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::task::Waker;
use core::time::Duration;

use crate::control::Cause;
use crate::outline::{EntryId, NodeId};
use crate::prelude::*;
use crate::{Answer, Fault, TickError, Value};

pub(crate) struct State {
    /// The nodes' memory and timers.
    pub(crate) words: Box<[u64]>,
    pub(crate) entries: Box<[Entry]>,
    /// Many instances never need this, and stay small.
    pub(crate) activity: Option<Box<Activity>>,
    pub(crate) now: Duration,
    pub(crate) ticks: u64,
    /// The highest node that has anything to decide. The next pass starts there.
    pub(crate) resume: NodeId,
    pub(crate) cause: Cause,
    pub(crate) last_answer: Option<Answer>,
    /// Whether some node has asked for another pass.
    pub(crate) yielded: bool,
    /// Whether a node has written an entry since a runner last cleared this.
    pub(crate) has_written: bool,
    /// Whether some entry is marked `unreported`, or is in `more_written`.
    pub(crate) has_unreported: bool,
    /// One more than the index of the first entry that nodes wrote since the observer last heard.
    pub(crate) first_written: Option<NonZeroU32>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) value: Option<Value>,
    pub(crate) writes: i64,
    /// If the host wrote it and no observer has heard, the number of the tick that this came before; else 0.
    pub(crate) unreported: u64,
}

/// The state of each action that has one, kept between runs so that only the first allocates.
pub(crate) type Runs = Box<[Option<Box<dyn Any + Send>>]>;

#[derive(Default)]
pub(crate) struct Activity {
    pub(crate) error: Option<TickError>,
    /// The fault of a script, on its way out of the evaluator.
    pub(crate) script_fault: Option<Fault>,
    /// Actions that started and have not had their issue step. Some may have been halted since.
    pub(crate) unissued: Vec<NodeId>,
    /// Oldest first, as are `clean_ups`.
    pub(crate) stopping: Vec<Stopping>,
    pub(crate) clean_ups: Vec<CleanUp>,
    /// By its root, the answer of each clean-up that has run to its end since its parent was last halted.
    pub(crate) clean_up_answers: HashMap<NodeId, Answer>,
    /// What nodes wrote after `first_written`. Most write only one entry.
    pub(crate) more_written: Vec<EntryId>,
    pub(crate) reasons: HashMap<NodeId, Cow<'static, str>>,
    pub(crate) restarts: HashMap<NodeId, super::Restart>,
    pub(crate) waker: Option<Waker>,
    /// Sorted.
    pub(crate) tracked: Vec<EntryId>,
    /// One more than the index of the first of `tracked` that was read while unset, or 0.
    pub(crate) first_unset_read: AtomicU32,
}

/// A halted action that has not come to rest.
pub(crate) struct Stopping {
    pub(crate) node: NodeId,
    pub(crate) run: Box<dyn Any + Send>,
    /// Its timer word, since its own words may be another node's by now.
    pub(crate) timer: u64,
    /// `None` while it waits to send its commands, as the catch of a halted `TryCatch` does before its halt.
    pub(crate) deadline: Option<Duration>,
    /// Whether it was stopping in a process that crashed, and has yet to be halted in this one.
    pub(crate) is_orphan: bool,
}

/// A clean-up that is still RUNNING, although its parent was halted.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) struct CleanUp {
    /// The parent. The deadline counts as its timer.
    pub(crate) owner: NodeId,
    pub(crate) root: NodeId,
    pub(crate) deadline: Duration,
    /// Whether the tree set the limit, so that reaching it is no error.
    pub(crate) may_be_cut_short: bool,
}

impl State {
    #[inline]
    pub(crate) fn activity(&mut self) -> &mut Activity {
        self.activity.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn has_error(&self) -> bool {
        self.activity.as_ref().is_some_and(|activity| activity.error.is_some())
    }

    pub(crate) fn take_error(&mut self) -> Option<TickError> {
        self.activity.as_mut()?.error.take()
    }

    #[inline]
    pub(crate) fn stopping(&self) -> &[Stopping] {
        self.activity.as_ref().map_or(&[], |activity| &activity.stopping)
    }

    #[inline(always)]
    pub(crate) fn clean_ups(&self) -> &[CleanUp] {
        self.activity.as_ref().map_or(&[], |activity| &activity.clean_ups)
    }

    /// Whether this node is the root of a clean-up that outlives a halt.
    pub(crate) fn outlives(&self, node: NodeId) -> bool {
        self.clean_ups().iter().any(|clean_up| clean_up.root == node)
    }

    pub(crate) fn restart(&self, action: NodeId) -> Option<super::Restart> {
        self.activity.as_ref()?.restarts.get(&action).copied()
    }

    /// The last reason that the node gave for a FAILURE.
    pub(crate) fn failure_reason(&self, node: NodeId) -> Option<&str> {
        self.activity.as_ref()?.reasons.get(&node).map(|reason| &**reason)
    }

    /// Whether the issue step has anything to do.
    #[inline(always)]
    pub(crate) fn has_unissued_or_stopping(&self) -> bool {
        self.activity
            .as_ref()
            .is_some_and(|activity| !activity.unissued.is_empty() || !activity.stopping.is_empty())
    }
}

/// A timer is one word: 0 if it is not set, else one more than its deadline in nanoseconds.
pub(crate) mod timer {
    use core::time::Duration;

    pub(crate) const EXPIRED: u64 = 1;

    #[inline]
    pub(crate) fn ending_at(deadline: Duration) -> u64 {
        deadline
            .as_secs()
            .saturating_mul(1_000_000_000)
            .saturating_add(u64::from(deadline.subsec_nanos()) + 1)
    }

    pub(crate) fn deadline(word: u64) -> Option<Duration> {
        word.checked_sub(1).map(Duration::from_nanos)
    }
}

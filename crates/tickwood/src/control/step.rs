//! What a control node asks the engine to do next.

use core::ops::Range;

use super::Cause;
use crate::Answer;

/// What a control node does next: clear some children, then tick one or answer.
///
/// To clear a child is to halt it if it is RUNNING, and to make it IDLE. Ticking a child that is not past
/// the one that just answered draws on the tick's budget; when that is spent, the node answers RUNNING
/// instead and is entered again on the next tick.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step(pub(crate) Then);

/// The common steps are variants of their own, so that the driver's code for them is short.
#[derive(Clone, Debug)]
#[repr(u64)]
pub(crate) enum Then {
    Tick(usize),
    TickAlone(usize),
    Running,
    WaitFor(usize),
    Yield,
    /// Any answer but RUNNING.
    Finish {
        /// It comes first, to lie where the others have words. A word that is stored in parts stalls its reader.
        clear: Range<usize>,
        answer: Answer,
        may_halt: bool,
        cause: Option<Cause>,
    },
}

impl Step {
    /// Ticks a child.
    #[inline(always)]
    pub fn tick(child: usize) -> Self {
        Self(Then::Tick(child))
    }

    /// Clears every other child, then ticks this one.
    #[inline(always)]
    pub fn tick_alone(child: usize) -> Self {
        Self(Then::TickAlone(child))
    }

    /// Answers. Anything but RUNNING clears the children first.
    #[inline(always)]
    pub fn answer(answer: Answer) -> Self {
        if answer == Answer::Running {
            Self(Then::Running)
        } else {
            Self::finish(answer, 0..usize::MAX, true)
        }
    }

    /// Clears every other child, then answers RUNNING.
    #[inline(always)]
    pub fn wait_for(child: usize) -> Self {
        Self(Then::WaitFor(child))
    }

    /// Answers RUNNING and asks for another pass in this tick, so that reactive nodes above get a look.
    #[inline(always)]
    pub fn yield_now() -> Self {
        Self(Then::Yield)
    }

    /// Answers FAILURE because of an earlier one; see [`Node::cause`](super::Node::cause).
    ///
    /// A plain FAILURE has the cause of the child that just failed, or else is put down to this node.
    #[inline(always)]
    pub fn blaming(cause: Cause) -> Self {
        Self(Then::Finish {
            answer: Answer::Failure,
            clear: 0..usize::MAX,
            may_halt: true,
            cause: Some(cause),
        })
    }

    /// Clears only some children. It is for built-in nodes, which know that no other is RUNNING, and
    /// whether one of these may be.
    #[inline(always)]
    pub(crate) fn finish(answer: Answer, clear: Range<usize>, may_halt: bool) -> Self {
        Self(Then::Finish { answer, clear, may_halt, cause: None })
    }
}

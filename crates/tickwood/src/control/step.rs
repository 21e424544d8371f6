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
pub struct Step {
    pub(crate) clear: Range<usize>,
    pub(crate) spare: Option<usize>,
    pub(crate) then: Then,
    pub(crate) cause: Option<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Then {
    Tick(usize),
    Answer(Answer),
    Yield,
}

impl Step {
    const NONE: Range<usize> = 0..0;
    const ALL: Range<usize> = 0..usize::MAX;

    #[inline(always)]
    fn new(clear: Range<usize>, spare: Option<usize>, then: Then) -> Self {
        Self { clear, spare, then, cause: None }
    }

    /// Ticks a child.
    #[inline(always)]
    pub fn tick(child: usize) -> Self {
        Self::new(Self::NONE, None, Then::Tick(child))
    }

    /// Clears every other child, then ticks this one.
    #[inline(always)]
    pub fn tick_alone(child: usize) -> Self {
        Self::new(Self::ALL, Some(child), Then::Tick(child))
    }

    /// Answers. Anything but RUNNING clears the children first.
    #[inline(always)]
    pub fn answer(answer: Answer) -> Self {
        Self::new(if answer == Answer::Running { Self::NONE } else { Self::ALL }, None, Then::Answer(answer))
    }

    /// Clears every other child, then answers RUNNING.
    #[inline(always)]
    pub fn wait_for(child: usize) -> Self {
        Self::new(Self::ALL, Some(child), Then::Answer(Answer::Running))
    }

    /// Answers RUNNING and asks for another pass in this tick, so that reactive nodes above get a look.
    #[inline(always)]
    pub fn yield_now() -> Self {
        Self::new(Self::NONE, None, Then::Yield)
    }

    /// Answers FAILURE because of an earlier one; see [`Node::cause`](super::Node::cause).
    ///
    /// A plain FAILURE has the cause of the child that just failed, or else is put down to this node.
    #[inline(always)]
    pub fn blaming(cause: Cause) -> Self {
        Self { cause: Some(cause), ..Self::answer(Answer::Failure) }
    }

    /// Clears only these children. A built-in node knows that no other is RUNNING.
    #[inline(always)]
    pub(crate) fn clearing(self, children: Range<usize>) -> Self {
        Self { clear: children, ..self }
    }
}

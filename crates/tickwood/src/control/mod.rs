//! Custom control nodes and decorators. The built-in ones are written on this same interface.
//!
//! A node never calls its children. It returns a [`Step`], the engine carries that out, and the node hears
//! the child's answer. Guards, halting, observers, snapshots and the model checker then work on it as on
//! any other node.
//!
//! ```
//! use tickwood::control::{Control, Node, Step};
//! use tickwood::{Answer, Outcome, Registry};
//!
//! /// Succeeds once its child has succeeded twice, one try a tick.
//! struct Twice;
//!
//! impl<C> Control<C> for Twice {
//!     type Memory = usize;
//!     const CHILDREN: std::ops::RangeInclusive<usize> = 1..=1;
//!
//!     fn enter(&self, _: &mut usize, _: &mut Node<C>) -> Outcome<Step> {
//!         Ok(Step::tick(0))
//!     }
//!
//!     fn answered(&self, successes: &mut usize, _: &mut Node<C>, _: usize, answer: Answer) -> Outcome<Step> {
//!         *successes += usize::from(answer == Answer::Success);
//!         Ok(Step::answer(if *successes == 2 { Answer::Success } else { Answer::Running }))
//!     }
//! }
//!
//! let mut nodes = Registry::new();
//! nodes.control("Twice", |()| Ok(Twice));
//! let mut instance = nodes.parse("<Twice><AlwaysSuccess/></Twice>")?.instance();
//! assert_eq!(instance.tick(&mut (), Default::default())?, Answer::Running);
//! assert_eq!(instance.tick(&mut (), Default::default())?, Answer::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod memory;
mod step;

use core::ops::{Deref, DerefMut, RangeInclusive};

pub use memory::{Cause, Memory};
pub use step::Step;
pub(crate) use step::Then;
/// Lets a struct of numbers and flags be the memory of a control node.
pub use tickwood_macros::Memory;

use crate::description::Behavior;
pub use crate::description::Keep;
use crate::{Answer, Call, Outcome, Status};

/// The logic of a node with children, in a world of type `C`.
///
/// One value serves all instances of a tree. What a run must remember goes in [`Self::Memory`].
pub trait Control<C>: Send + Sync + 'static {
    /// What the node remembers. It starts as all zeros.
    type Memory: Memory;

    /// How many children it takes. With `1..=1` it is a decorator, whose child is cleared when it finishes.
    const CHILDREN: RangeInclusive<usize> = 1..=usize::MAX;

    /// How long its memory and its timer last.
    const KEEP: Keep = Keep::WhileRunning;

    /// Whether it uses [`Call::start_timer`].
    const TIMED: bool = false;

    /// Whether, when a child answers RUNNING, it always answers that too and changes nothing. Unless it
    /// [watches](Self::watches), the engine then need not tell it.
    const IGNORES_RUNNING: bool = false;

    /// Whether its last child is a clean-up that outlives a halt.
    #[doc(hidden)]
    const HAS_CLEAN_UP: bool = false;

    /// What lints, proofs and pictures may take the node to do. By default they assume nothing.
    fn behavior() -> Behavior {
        Behavior::default()
    }

    /// The node has been ticked.
    fn enter(&self, memory: &mut Self::Memory, node: &mut Node<'_, C>) -> Outcome<Step>;

    /// The child that the last step ticked has answered.
    fn answered(
        &self,
        memory: &mut Self::Memory,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step>;

    /// Whether it has anything to decide while a child is RUNNING.
    ///
    /// Returning `false` promises that until that child answers something else, each tick would tick only
    /// that child and answer RUNNING. The engine then starts ticks beneath this node.
    fn watches(&self) -> bool {
        true
    }

    /// Whether, while RUNNING, it needs ticks even though no timer has ended and no entry was written.
    fn needs_polling(&self, child_is_running: bool) -> bool {
        self.watches() || !child_is_running
    }

    /// The node is being halted. It may name a child to tick once, after the others are cleared. An action that
    /// this starts sends its commands, and is then halted.
    fn halt(&self, _memory: &Self::Memory, _node: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        Ok(None)
    }

    /// How long its clean-up may take after a halt, as the port of `Finally` gives it.
    #[doc(hidden)]
    fn clean_up_limit_msec(&self, _call: &Call<'_>) -> Outcome<u64> {
        Ok(0)
    }

    /// The child that it will resume at, if it is a node with memory. Tools show this.
    fn index(&self, _memory: &Self::Memory) -> Option<usize> {
        None
    }
}

/// A control node's view of itself during a tick. It is also a [`Call`], for ports, time and the timer.
pub struct Node<'a, C> {
    pub(crate) call: Call<'a>,
    pub(crate) world: &'a mut C,
    pub(crate) status_before: Status,
}

impl<C> Node<'_, C> {
    /// The user's world.
    pub fn world(&mut self) -> &mut C {
        self.world
    }

    /// How many children it has.
    #[inline(always)]
    pub fn child_count(&self) -> usize {
        self.call.shape.child_count as usize
    }

    /// The status of each child.
    #[inline(always)]
    pub fn children(&self) -> impl ExactSizeIterator<Item = Status> {
        self.call.statuses[self.call.shape.children()].iter().map(core::cell::Cell::get)
    }

    /// The status of one child.
    ///
    /// # Panics
    /// If there is no such child.
    #[inline(always)]
    pub fn child(&self, index: usize) -> Status {
        assert!(index < self.child_count(), "it has no such child");
        self.call.statuses[self.call.shape.first_child as usize + index].get()
    }

    /// In [`Control::enter`], the status that the node had before this tick of it.
    #[inline(always)]
    pub fn status_before(&self) -> Status {
        self.status_before
    }

    /// What caused the latest FAILURE beneath it. Keep this to fail with it later; see [`Step::blaming`].
    #[inline]
    pub fn cause(&self) -> Cause {
        self.call.state.cause
    }
}

impl<'a, C> Deref for Node<'a, C> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

impl<C> DerefMut for Node<'_, C> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.call
    }
}

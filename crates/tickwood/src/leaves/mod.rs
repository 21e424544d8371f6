//! The kinds of leaf that users write, and the one interface through which the engine calls them all.

mod action;
mod cancel;
mod closure;
mod command;
mod future;
mod reply;
#[cfg(feature = "std")]
mod thread;

use core::any::Any;

pub use action::Action;
pub(crate) use action::{fail_to_issue, is_unissued, stateful};
#[cfg(feature = "std")]
pub(crate) use action::{is_under_way, resumable};
pub use cancel::Cancel;
pub(crate) use closure::leaf_of;
pub(crate) use command::Command;
pub(crate) use future::FutureAction;
pub use future::{CrashHook, no_crash_hook};
pub use reply::{Reply, Verdict};
#[cfg(feature = "std")]
pub use thread::blocking;

use crate::Outcome;
use crate::engine::{Context, Ticked};
use crate::prelude::*;

/// How an action comes to be halted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Halt {
    /// A run that has not issued is just dropped.
    Plain,
    /// A run that has not issued is to do so first, in a later issue step.
    AfterIssuing,
    /// It has not issued in this process, but one that crashed may have left it going.
    AfterCrash,
}

pub(crate) trait Leaf<C>: Send + Sync {
    /// Catches its own panics, so that the engine's state is whole when they become errors.
    fn tick(&self, context: &mut Context<'_, C>) -> Ticked;

    fn issue(&self, _: &mut Context<'_, C>) -> Outcome<()> {
        Ok(())
    }

    fn halt(&self, _: &mut Context<'_, C>, _: Halt) -> Outcome<()> {
        Ok(())
    }

    #[cfg(feature = "std")]
    fn codec(&self) -> Option<crate::snapshot::RunCodec> {
        None
    }

    fn has_stopped(&self, _: &mut Context<'_, C>, _run: &mut dyn Any) -> Outcome<bool> {
        Ok(true)
    }

    /// Halts a run that was stopping in a process that crashed, and gives its new state.
    fn halt_orphan(&self, _: &mut Context<'_, C>) -> Outcome<Box<dyn Any + Send>> {
        Ok(Box::new(()))
    }

    /// For a run that was halted [before it issued](Halt::AfterIssuing). Says whether it has stopped.
    fn issue_and_halt(&self, _: &mut Context<'_, C>, _run: &mut dyn Any) -> Outcome<bool> {
        Ok(true)
    }
}

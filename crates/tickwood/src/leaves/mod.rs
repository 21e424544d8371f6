//! The kinds of leaf that users write, and the one interface through which the engine calls them all.

mod action;
mod cancel;
mod closure;
mod future;
mod reply;
#[cfg(feature = "std")]
mod thread;

use core::any::Any;

pub use action::Action;
#[cfg(feature = "std")]
pub(crate) use action::{is_under_way, resumable};
pub(crate) use action::{is_unissued, mark_under_way, stateful};
pub use cancel::Cancel;
pub(crate) use closure::leaf_of;
pub(crate) use future::FutureAction;
pub use reply::{Reply, Verdict};
#[cfg(feature = "std")]
pub use thread::blocking;

use crate::Outcome;
use crate::engine::{Context, Ticked};

pub(crate) trait Leaf<C>: Send + Sync {
    /// Catches its own panics, so that the engine's state is whole when they become errors.
    fn tick(&self, context: &mut Context<'_, C>) -> Ticked;

    fn issue(&self, _: &mut Context<'_, C>) -> Outcome<()> {
        Ok(())
    }

    fn halt(&self, _: &mut Context<'_, C>) -> Outcome<()> {
        Ok(())
    }

    #[cfg(feature = "std")]
    fn codec(&self) -> Option<crate::snapshot::RunCodec> {
        None
    }

    fn has_stopped(&self, _: &mut Context<'_, C>, _run: &mut dyn Any) -> Outcome<bool> {
        Ok(true)
    }
}

//! The hook that stops what a generator or a coroutine of a crashed process left going.

use tickwood::{Action, Call, Outcome};

use super::{Generator, Run};
use crate::interpreter::uninterrupted;
use crate::ports::World;

/// An action whose `finally` dies with its process.
pub(super) struct WithHook<A> {
    pub(super) action: A,
    /// `_halting.run_hook` makes a generator of any kind of hook.
    pub(super) hook: Option<Generator>,
    pub(super) polls: bool,
}

impl<A: Action<World, Run = Run>> Action<World> for WithHook<A> {
    type Run = Run;

    fn start(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        self.action.start(world, run, call)
    }

    fn issue(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        self.action.issue(world, run, call)
    }

    #[inline]
    fn resume(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        self.action.resume(world, run, call)
    }

    fn halt(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        self.action.halt(world, run, call)
    }

    fn halt_after_crash(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        let Generator(hook) = self.hook.as_ref().ok_or_else(tickwood::no_crash_hook)?;
        run.is_after_crash = true;
        uninterrupted(|py| hook.begin(py, world, run, call))
    }

    fn has_stopped(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        match &self.hook {
            Some(hook) if run.is_after_crash => hook.has_stopped(world, run, call),
            _ => self.action.has_stopped(world, run, call),
        }
    }

    fn needs_polling(&self) -> bool {
        self.polls
    }
}

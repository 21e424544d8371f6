//! An action that is three closures: one sends a command, one says how it is going, and one stops it.

use super::{Action, Reply};
use crate::prelude::*;
use crate::{Answer, Call, Outcome, fail};

/// The closures are shared by all nodes of the type.
pub(crate) struct Command<P, I, R, H> {
    pub(crate) ports: P,
    pub(crate) steps: Arc<(I, R, H)>,
}

impl<C, P, I, R, H, Issued, Resumed, Halted> Action<C> for Command<P, I, R, H>
where
    P: Send + Sync + 'static,
    I: Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Issued> + Send + Sync + 'static,
    R: Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Resumed> + Send + Sync + 'static,
    H: Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Halted> + Send + Sync + 'static,
    Issued: Reply,
    Resumed: Reply,
    Halted: Reply,
{
    type Run = ();

    fn issue(&self, world: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        match self.steps.0(world, &self.ports, call)?.deliver(call)? {
            Answer::Failure => fail("its command could not be sent"),
            _ => Ok(()),
        }
    }

    fn resume(&self, world: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        self.steps.1(world, &self.ports, call)?.deliver(call)
    }

    fn halt(&self, world: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        match self.steps.2(world, &self.ports, call)?.deliver(call)? {
            Answer::Failure => Err("it could not be stopped".into()),
            _ => Ok(()),
        }
    }
}

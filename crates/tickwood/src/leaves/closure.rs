//! Leaves that are one function, with no state and no halt.

use super::Leaf;
use crate::engine::{Kind, Logic, Needs, Runs, Ticked};
use crate::fault::catch_panic;
use crate::prelude::*;
use crate::{Answer, Call, Outcome};

struct Function<F, const CAN_RUN: bool>(F);

pub(crate) fn instant<C>(
    function: impl Fn(&mut C, &mut Call<'_>) -> Outcome + Send + Sync + 'static,
) -> Logic<C> {
    (Kind::Instant(Box::new(Function::<_, false>(function))), Needs::default())
}

pub(crate) fn simple_action<C>(
    function: impl Fn(&mut C, &mut Call<'_>) -> Outcome + Send + Sync + 'static,
) -> Logic<C> {
    (Kind::Action(Box::new(Function::<_, true>(function))), Needs { polls_alone: true, ..Needs::default() })
}

impl<C, F, const CAN_RUN: bool> Leaf<C> for Function<F, CAN_RUN>
where
    F: Fn(&mut C, &mut Call<'_>) -> Outcome + Send + Sync,
{
    fn tick(&self, world: &mut C, call: &mut Call<'_>, _: &mut Runs) -> Ticked {
        match catch_panic(|| self.0(world, call)).flatten() {
            Ok(Answer::Running) if !CAN_RUN => {
                Err(call.stop("it answered RUNNING, which only an action can".into()))
            }
            outcome => call.settle(outcome),
        }
    }
}

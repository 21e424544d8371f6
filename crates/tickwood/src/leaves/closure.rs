//! Leaves that are one function, with no state and no halt.

use super::Leaf;
use crate::control::Node;
use crate::engine::{Context, Kind, Logic, Needs, Ticked};
use crate::fault::catch_panic;
use crate::outline::NodeKind;
use crate::prelude::*;
use crate::{Answer, Call, ErrorKind, Fault, Outcome};

struct Function<F, const CAN_RUN: bool>(F);

pub(crate) fn leaf_of<C, F>(kind: NodeKind, function: F) -> Logic<C>
where
    F: Fn(&mut C, &mut Call<'_>) -> Outcome + Send + Sync + 'static,
{
    if kind == NodeKind::Action {
        (
            Kind::Action(Box::new(Function::<_, true>(function))),
            Needs { polls_alone: true, ..Needs::default() },
        )
    } else {
        (Kind::Instant(Box::new(Function::<_, false>(function))), Needs::default())
    }
}

impl<C, F, const CAN_RUN: bool> Leaf<C> for Function<F, CAN_RUN>
where
    F: Fn(&mut C, &mut Call<'_>) -> Outcome + Send + Sync,
{
    fn tick(&self, Context { node: Node { world, call, .. }, .. }: &mut Context<'_, C>) -> Ticked {
        match catch_panic(
            #[inline(always)]
            || self.0(world, call),
        )
        .flatten()
        {
            Ok(Answer::Running) if !CAN_RUN => {
                Err(call.stop(Fault::new(ErrorKind::Misuse, "it answered RUNNING, which only an action can")))
            }
            outcome => call.settle(outcome),
        }
    }
}

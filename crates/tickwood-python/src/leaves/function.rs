//! A leaf that is a plain function.

use pyo3::prelude::*;
use tickwood::{Action, Answer, Call, Outcome};

use super::Callee;
use crate::ports::World;
use crate::values::to_answer;

/// It is called on every tick, and has no halt.
pub(super) struct Function {
    pub(super) callee: Callee,
    pub(super) if_none: Option<Answer>,
}

impl Action<World> for Function {
    type Run = ();

    #[inline]
    fn start(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| Ok(to_answer(&self.callee.call(py, world, call)?.0, self.if_none)?))
    }

    fn issue(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    #[inline]
    fn resume(&self, world: &mut World, run: &mut (), call: &mut Call<'_>) -> Outcome {
        self.start(world, run, call)
    }

    fn halt(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }
}

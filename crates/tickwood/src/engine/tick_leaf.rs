//! Ticks one leaf. This is inlined into the loop of each parent, which then makes one virtual call for it.

use core::hint::cold_path;

use super::{Engine, Op, Place, Stop, Ticked};
use crate::leaves::Leaf;
use crate::observer::{LeafCall, Writer};
use crate::{Answer, Observer, Status};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    #[inline(always)]
    pub(super) fn tick_instant(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        let answer = self.call_leaf(leaf, at.op)?;
        self.report_answer(at.id, LeafCall::Check(answer), answer);
        Ok(self.conclude(at, answer))
    }

    #[inline(always)]
    pub(super) fn tick_action(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        let status = at.status.get();
        if status.is_finished() {
            cold_path();
            return Ok(self.conclude(at, (status == Status::Success).into()));
        }
        self.context.node.call.is_starting = status == Status::Idle;
        let ticked = if self.context.has_restarts {
            cold_path();
            self.lend().call_restarting(leaf, at)
        } else {
            self.call_leaf(leaf, at.op)
        };
        let Ok(answer) = ticked else {
            cold_path();
            // It may have set something going before it failed, so it gets a halt too.
            self.set_status(at, Status::Running);
            return Err(Stop);
        };
        if answer == Answer::Running {
            self.state().resume = at.id;
        }
        let call = if status == Status::Idle { LeafCall::Start(answer) } else { LeafCall::Resume(answer) };
        self.report_answer(at.id, call, answer);
        Ok(self.conclude(at, answer))
    }

    #[inline(always)]
    pub(super) fn call_leaf(&mut self, leaf: &dyn Leaf<C>, op: &'a Op<C>) -> Ticked {
        self.context.node.call.shape = &op.shape;
        let ticked = leaf.tick(self.context);
        self.report_writes(Writer::Node, op.shape.id);
        if ticked.is_err() {
            cold_path();
            self.observer.called(self.node(op.shape.id), LeafCall::Error);
        }
        ticked
    }
}

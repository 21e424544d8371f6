//! The scripts that any node can have before and after its own logic.

use super::{Conditions, Engine, Kind, Op, Place, Ticked};
use crate::control::Cause;
use crate::observer::Writer;
use crate::script::Script;
use crate::{Answer, Observer, Outcome, Status};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    #[inline(never)]
    pub(super) fn guarded(
        &mut self,
        at: Place<'a, C>,
        (conditions, kind): &'a (Conditions, Kind<C>),
    ) -> Ticked {
        let answer = match self.preconditions(conditions, at)? {
            Some(answer) => self.conclude(at, answer),
            None => self.run(at, kind)?,
        };
        self.postconditions(conditions, at.op, answer).map(|()| answer)
    }

    /// The answer that takes the place of the node's own, if any does.
    #[inline(always)]
    fn preconditions(&mut self, conditions: &Conditions, at: Place<'a, C>) -> Ticked<Option<Answer>> {
        let (op, status) = (at.op, at.status.get());
        if status == Status::Idle {
            if self.test(&conditions.failure_if, op)? == Some(true) {
                self.context.call.state.cause = Cause::new(op.shape.id, false);
                return Ok(Some(Answer::Failure));
            } else if self.test(&conditions.success_if, op)? == Some(true) {
                return Ok(Some(Answer::Success));
            } else if self.test(&conditions.skip_if, op)? == Some(true) {
                return Ok(Some(Answer::Skipped));
            }
        }
        if !status.is_finished() && self.test(&conditions.only_while, op)? == Some(false) {
            if status == Status::Running {
                self.halt(at);
                self.check_halts()?;
            }
            return Ok(Some(Answer::Skipped));
        }
        if status == Status::Idle {
            if self.test(&conditions.only_if, op)? == Some(false) {
                return Ok(Some(Answer::Skipped));
            }
            self.run_script(&conditions.on_start, op)?;
        }
        Ok(None)
    }

    #[inline(always)]
    pub(super) fn postconditions(
        &mut self,
        conditions: &Conditions,
        op: &'a Op<C>,
        answer: Answer,
    ) -> Ticked<()> {
        match answer {
            Answer::Success => self.run_script(&conditions.on_success, op)?,
            Answer::Failure => self.run_script(&conditions.on_failure, op)?,
            Answer::Running | Answer::Skipped => return Ok(()),
        }
        self.run_script(&conditions.post, op)
    }

    #[inline(always)]
    fn test(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<Option<bool>> {
        let Some(script) = script else { return Ok(None) };
        self.context.call.shape = &op.shape;
        let truth = script.test(&mut self.context.call);
        self.after_script(truth, op).map(Some)
    }

    #[inline(always)]
    pub(super) fn run_script(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<()> {
        let Some(script) = script else { return Ok(()) };
        self.context.call.shape = &op.shape;
        let ran = script.run(&mut self.context.call);
        self.after_script(ran, op)
    }

    #[inline(always)]
    fn after_script<T>(&mut self, outcome: Outcome<T>, op: &Op<C>) -> Ticked<T> {
        self.report_writes(Writer::Condition, op.shape.id);
        outcome.map_err(|fault| self.context.call.stop(fault))
    }
}

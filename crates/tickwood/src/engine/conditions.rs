//! The scripts that any node can have before and after its own logic.

use super::{Conditions, Engine, Kind, Op, Ticked};
use crate::control::Cause;
use crate::observer::Writer;
use crate::script::Script;
use crate::{Answer, Call, Observer, Outcome, Status};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    #[inline(never)]
    pub(super) fn guarded(&mut self, conditions: &'a Conditions, kind: &'a Kind<C>, op: &'a Op<C>) -> Ticked {
        let answer = match self.preconditions(conditions, op)? {
            Some(answer) => self.conclude(op.shape.id, answer)?,
            None => self.run_apart(kind, op)?,
        };
        self.postconditions(conditions, op, answer)
    }

    /// The answer that takes the place of the node's own, if any does.
    #[inline(always)]
    fn preconditions(&mut self, conditions: &Conditions, op: &'a Op<C>) -> Ticked<Option<Answer>> {
        let status = self.status(op.shape.id);
        if status == Status::Idle {
            if self.test(&conditions.failure_if, op)? == Some(true) {
                self.call.state.cause = Cause::new(op.shape.id, false);
                return Ok(Some(Answer::Failure));
            } else if self.test(&conditions.success_if, op)? == Some(true) {
                return Ok(Some(Answer::Success));
            } else if self.test(&conditions.skip_if, op)? == Some(true) {
                return Ok(Some(Answer::Skipped));
            }
        }
        if status.is_finished() || self.test(&conditions.only_while, op)? != Some(false) {
            return Ok(None);
        }
        if status == Status::Running {
            self.halt(op);
            self.check_halts()?;
        }
        Ok(Some(Answer::Skipped))
    }

    #[inline(always)]
    pub(super) fn postconditions(
        &mut self,
        conditions: &Conditions,
        op: &'a Op<C>,
        answer: Answer,
    ) -> Ticked {
        match answer {
            Answer::Success => self.run_script(&conditions.on_success, op)?,
            Answer::Failure => self.run_script(&conditions.on_failure, op)?,
            Answer::Running | Answer::Skipped => return Ok(answer),
        }
        self.run_script(&conditions.post, op).map(|()| answer)
    }

    #[inline(always)]
    fn test(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<Option<bool>> {
        script.as_ref().map(|script| self.script(op, |call| script.test(call))).transpose()
    }

    #[inline(always)]
    pub(super) fn run_script(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<()> {
        script.as_ref().map_or(Ok(()), |script| self.script(op, |call| script.run(call)))
    }

    #[inline(always)]
    fn script<T>(&mut self, op: &'a Op<C>, run: impl FnOnce(&mut Call<'a>) -> Outcome<T>) -> Ticked<T> {
        self.call.shape = &op.shape;
        let result = run(&mut self.call).map_err(|fault| self.call.stop(fault));
        self.report_writes(Writer::Condition, op.shape.id);
        result
    }
}

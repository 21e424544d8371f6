//! The scripts that any node can have before and after its own logic.

use core::cell::Cell;

use super::walk::{Heard, Next};
use super::{Conditions, Context, Engine, Kind, Op, Place, Program, Stop, Ticked};
use crate::control::Cause;
use crate::observer::Writer;
use crate::outline::NodeId;
use crate::script::Script;
use crate::{Answer, Observer, Outcome, Status};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    #[inline(never)]
    pub(super) fn enter_guarded(
        program: &'a Program<C>,
        context: &mut Context<'a, C>,
        observer: &mut O,
        op: &'a Op<C>,
        status: &'a Cell<Status>,
    ) -> Next {
        let (mut engine, at) = (Engine { program, context, observer }, Place::new(op, status));
        let Kind::Guarded(guarded) = &op.kind else { unreachable!("the walk enters the other kinds") };
        let next = match (engine.preconditions(&guarded.0, at), &guarded.1) {
            (Err(Stop), _) => Next::STOPPED,
            (Ok(Some(answer)), _) => Next::answered(engine.conclude(at, answer)),
            (Ok(None), Kind::Instant(leaf)) => engine.tick_instant(&**leaf, at).into(),
            (Ok(None), Kind::Action(leaf)) => engine.tick_action(&**leaf, at).into(),
            (Ok(None), Kind::Other(control)) => engine.visit_boxed(control, at, Heard::NOTHING),
            (Ok(None), Kind::Basic(rule)) => {
                let child = NodeId(engine.enter_basic(rule, at) as u32);
                return engine.check_pause(child).map_or(Next::STOPPED, |()| Next::enter(child));
            }
            (Ok(None), Kind::Guarded(_)) => unreachable!("a node has one set of conditions"),
        };
        engine.postconditions(&guarded.0, op, next)
    }

    #[inline(never)]
    pub(super) fn hear_guarded(&mut self, at: Place<'a, C>, (child, answer): (usize, Answer)) -> Next {
        let Kind::Guarded(guarded) = &at.op.kind else { unreachable!("the walk tells the other kinds") };
        let (statuses, id) = (self.context.node.call.statuses, at.op.shape.first_child as usize + child);
        let next = match &guarded.1 {
            Kind::Other(control) => self.visit_boxed(control, at, Heard::new(child, answer)),
            Kind::Basic(rule) if answer == Answer::Running => {
                self.wait_in_basic(rule, at, statuses, id).map(|()| answer).into()
            }
            Kind::Basic(rule) => self.finish_basic(rule, at, statuses, id, answer).into(),
            _ => unreachable!("no other kind ticks a child"),
        };
        self.postconditions(&guarded.0, at.op, next)
    }

    /// The answer that takes the place of the node's own, if any does.
    #[inline(always)]
    fn preconditions(&mut self, conditions: &Conditions, at: Place<'a, C>) -> Ticked<Option<Answer>> {
        let (op, status) = (at.op, at.status.get());
        if status == Status::Idle {
            if self.test(&conditions.failure_if, op)? == Some(true) {
                self.context.node.call.state.cause = Cause::new(op.shape.id, false);
                return Ok(Some(Answer::Failure));
            } else if self.test(&conditions.success_if, op)? == Some(true) {
                return Ok(Some(Answer::Success));
            } else if self.test(&conditions.skip_if, op)? == Some(true) {
                return Ok(Some(Answer::Skipped));
            }
        }
        if !status.is_finished() && self.test(&conditions.only_while, op)? == Some(false) {
            if status == Status::Running {
                self.lend().halt(at);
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
    fn postconditions(&mut self, conditions: &Conditions, op: &'a Op<C>, next: Next) -> Next {
        let first = match next.ticked() {
            Ok(Answer::Success) => &conditions.on_success,
            Ok(Answer::Failure) => &conditions.on_failure,
            _ => return next,
        };
        let ran = self.run_script(first, op).and_then(|()| self.run_script(&conditions.post, op));
        ran.map_or(Next::STOPPED, |()| next)
    }

    #[inline(always)]
    fn test(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<Option<bool>> {
        let Some(script) = script else { return Ok(None) };
        self.context.node.call.shape = &op.shape;
        let truth = script.test(&mut self.context.node.call);
        self.after_script(truth, op).map(Some)
    }

    #[inline(always)]
    pub(super) fn run_script(&mut self, script: &Option<Script>, op: &'a Op<C>) -> Ticked<()> {
        let Some(script) = script else { return Ok(()) };
        self.context.node.call.shape = &op.shape;
        let ran = script.run(&mut self.context.node.call);
        self.after_script(ran, op)
    }

    #[inline(always)]
    fn after_script<T>(&mut self, outcome: Outcome<T>, op: &Op<C>) -> Ticked<T> {
        self.report_writes(Writer::Condition, op.shape.id);
        outcome.map_err(|fault| self.context.node.call.stop(fault))
    }
}

//! The scripts that any node can have before and after its own logic.

use core::cell::Cell;

use super::walk::{Heard, Next};
use super::{Conditions, Context, Engine, Kind, Op, Place, Program, Stop, Ticked};
use crate::control::Cause;
use crate::evaluate::{Code, Effect};
use crate::observer::Writer;
use crate::{Answer, Observer, Status};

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
                let child = engine.enter_basic(rule, at);
                return engine.check_pause(child).map_or(Next::STOPPED, |_| Next::enter(child));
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
        match (at.status.get(), conditions.only_while) {
            (Status::Idle, _) => {
                for guard in &conditions.guards {
                    if self.run_code(&guard.test, at.op)? == guard.refuses_if {
                        if guard.answer == Answer::Failure {
                            self.state().cause = Cause::new(at.id, false);
                        }
                        return Ok(Some(guard.answer));
                    }
                }
                self.run_script(&conditions.on_start, at.op)?;
            }
            (Status::Running, Some(index)) if !self.run_code(&conditions.guards[index].test, at.op)? => {
                self.lend().halt(at);
                self.check_halts()?;
                return Ok(Some(Answer::Skipped));
            }
            _ => {}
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
    pub(super) fn run_script(&mut self, script: &Option<Effect>, op: &'a Op<C>) -> Ticked<()> {
        script.as_ref().map_or(Ok(()), |script| self.run_code(script, op))
    }

    #[inline(always)]
    fn run_code<T>(&mut self, code: &Code<T>, op: &'a Op<C>) -> Ticked<T> {
        let call = &mut self.context.node.call;
        let ran = code.run(call).map_err(|fault| call.for_node(&op.shape).stop(fault));
        self.report_writes(Writer::Condition, op.shape.id);
        ran
    }
}

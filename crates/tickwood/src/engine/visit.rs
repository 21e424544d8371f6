//! The one driver that carries out the steps of control nodes.
//!
//! It is compiled for each type of node, so that a step is carried out right where it is made, and is never built in
//! memory. It ticks children that are leaves itself, and leaves the others to [the walk](super::walk).

use core::cell::Cell;
use core::hint::cold_path;
use core::ops::ControlFlow::{self, Break, Continue};

use super::walk::{Heard, Next};
use super::{Engine, Kind, Op, Place, Stop};
use crate::control::{Cause, Control, Keep, Memory, Node, Step, Then};
use crate::observer::Writer;
use crate::outline::NodeId;
use crate::prelude::*;
use crate::{Answer, ErrorKind, Fault, Observer, Outcome, Status};

/// The memory of a node that is not running.
const BLANK: &[u64] = &[0; u8::MAX as usize];

/// A control node, from when it is entered or hears an answer until it answers or descends.
struct Visit<'a, C, M> {
    at: Place<'a, C>,
    /// Whether its child is made IDLE as soon as it finishes.
    decorates: bool,
    /// It stays in registers until the visit ends.
    memory: M,
    /// Whether the node's words may hold anything. Words that nodes share are zero while none of those runs.
    is_stored: bool,
}

/// Asks a node for its next step. A [`fail`](crate::fail) becomes the step that answers FAILURE.
#[inline(always)]
pub(super) fn decide<C, K: Control<C>>(
    control: &K,
    memory: &mut K::Memory,
    node: &mut Node<'_, C>,
    heard: Option<(usize, Answer)>,
) -> Outcome<Step> {
    let step = match heard {
        None => control.enter(memory, node),
        Some((child, answer)) => control.answered(memory, node, child, answer),
    };
    match step {
        Ok(step) => Ok(step),
        Err(fault) => node.fail_with(fault).map(Step::blaming),
    }
}

/// Whether a node loses its memory and its timer when it gives this answer, which is not RUNNING.
#[inline(always)]
pub(super) fn forgets(keep: Keep, answer: Answer) -> bool {
    keep == Keep::WhileRunning || keep == Keep::UntilHalt && answer == Answer::Skipped
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Enters a node, or tells it a child's answer, and carries out its steps.
    #[inline(always)]
    pub(super) fn visit<K: Control<C>>(
        &mut self,
        control: &K,
        decorates: bool,
        at: Place<'a, C>,
        heard: Heard,
    ) -> Next {
        let heard = heard.get();
        let before = if heard.is_some() { Status::Running } else { at.status.get() };
        if heard.is_none() {
            self.set_status(at, Status::Running);
        }
        let is_stored = before == Status::Running || K::KEEP != Keep::WhileRunning;
        let memory = K::Memory::load(if is_stored { self.memory_words::<K>(at.op) } else { BLANK });
        let mut visit = Visit { at, decorates, memory, is_stored };
        let mut heard = match heard {
            Some(heard) => heard,
            None => match self.step(control, &mut visit, before, None) {
                Continue(heard) => heard,
                Break(next) => return next,
            },
        };
        loop {
            heard = match self.step(control, &mut visit, Status::Running, Some(heard)) {
                Continue(heard) => heard,
                Break(next) => return next,
            };
        }
    }

    /// Carries out one step. If that ticks a leaf, it goes on with that child and its answer.
    #[inline(always)]
    fn step<K: Control<C>>(
        &mut self,
        control: &K,
        visit: &mut Visit<'a, C, K::Memory>,
        before: Status,
        heard: Option<(usize, Answer)>,
    ) -> ControlFlow<Next, (usize, Answer)> {
        let op = visit.at.op;
        let step = decide(control, &mut visit.memory, self.view(op, before), heard);
        let first = op.shape.first_child as usize;
        if visit.decorates && heard.is_some_and(|(_, answer)| answer.is_finished()) {
            self.make_idle(&self.context.node.call.statuses[first], first);
        }
        self.report_writes(Writer::Node, op.shape.id);
        let index = match step {
            Ok(Step(Then::Tick(index))) => index,
            Ok(Step(Then::TickAlone(index))) => {
                if self.clear_others(op, self.statuses_of(visit), index).is_err() {
                    return Break(self.leave::<K>(visit, Next::STOPPED));
                }
                index
            }
            Ok(Step(then)) => return Break(self.answer::<K>(visit, then, heard)),
            Err(fault) => {
                cold_path();
                self.context.node.call.for_node(&op.shape).stop(fault);
                return Break(self.leave::<K>(visit, Next::STOPPED));
            }
        };
        // Going back to an earlier child is a loop, and draws on the budget.
        if heard.is_some_and(|(last, _)| index <= last) && !self.draw_on_budget() {
            cold_path();
            return Break(self.answer::<K>(visit, Then::Yield, heard));
        }
        if index >= if visit.decorates { 1 } else { op.shape.child_count as usize } {
            self.lend().no_such_child(op, index);
            return Break(self.leave::<K>(visit, Next::STOPPED));
        }
        let child = self.place(NodeId((first + index) as u32));
        let ticked = match &child.op.kind {
            _ if self.check_pause(child.id).is_err() => Err(Stop),
            Kind::Instant(leaf) => self.tick_instant(&**leaf, child),
            Kind::Action(leaf) => self.tick_action(&**leaf, child),
            _ => return Break(self.leave::<K>(visit, Next::enter(child.id))),
        };
        match ticked {
            Ok(answer) => Continue((index, answer)),
            Err(Stop) => Break(self.leave::<K>(visit, Next::STOPPED)),
        }
    }

    /// Carries out a step that ticks no child. Memory is settled first, since a child's halt may end in an error.
    #[inline(always)]
    fn answer<K: Control<C>>(
        &mut self,
        visit: &Visit<'a, C, K::Memory>,
        then: Then,
        heard: Option<(usize, Answer)>,
    ) -> Next {
        let (op, id, children) = (visit.at.op, visit.at.id, self.statuses_of(visit));
        let heard = heard.map(|(_, answer)| answer);
        if let Then::Finish { answer, clear, may_halt, cause } = then {
            if !forgets(K::KEEP, answer) {
                visit.memory.store(self.memory_words::<K>(op));
            } else if visit.is_stored || K::TIMED {
                self.all_words::<K>(op).fill(0);
            }
            if !may_halt {
                self.make_all_idle(&children[clear.clone()], op.shape.first_child as usize + clear.start);
            } else if self.clear_children(op, children, clear.start..clear.end.min(children.len())).is_err() {
                return Next::STOPPED;
            }
            match (answer, cause) {
                (Answer::Failure, Some(cause)) => self.state().cause = cause,
                (Answer::Failure, None) if heard != Some(Answer::Failure) => {
                    self.state().cause = Cause::new(id, false)
                }
                _ => {}
            }
            return Next::answered(self.conclude(visit.at, answer));
        }
        visit.memory.store(self.memory_words::<K>(op));
        if let Then::WaitFor(child) = then
            && self.clear_others(op, children, child).is_err()
        {
            return Next::STOPPED;
        }
        if matches!(then, Then::Yield) {
            self.state().yielded = true;
        }
        if !(matches!(then, Then::Running)
            && op.shape.needs.passes_through()
            && heard == Some(Answer::Running))
        {
            self.state().resume = id;
        }
        self.observer.answered(self.node(id), Answer::Running);
        Next::answered(Answer::Running)
    }

    /// Ends a visit of a node that stays RUNNING without having answered.
    #[inline(always)]
    fn leave<K: Control<C>>(&mut self, visit: &Visit<'a, C, K::Memory>, next: Next) -> Next {
        visit.memory.store(self.memory_words::<K>(visit.at.op));
        next
    }

    #[inline(always)]
    pub(super) fn view(&mut self, op: &'a Op<C>, status_before: Status) -> &mut Node<'a, C> {
        (self.context.node.call.shape, self.context.node.status_before) = (&op.shape, status_before);
        &mut self.context.node
    }

    /// For a decorator the length is a constant, so that loops over them fold away.
    #[inline(always)]
    fn statuses_of<M>(&self, visit: &Visit<'a, C, M>) -> &'a [Cell<Status>] {
        let (first, statuses) = (visit.at.op.shape.first_child as usize, self.context.node.call.statuses);
        if visit.decorates { &statuses[first..first + 1] } else { self.child_statuses(visit.at.op) }
    }

    /// The timer, if there is one, is the node's first word.
    #[inline(always)]
    fn all_words<K: Control<C>>(&mut self, op: &Op<C>) -> &mut [u64] {
        let start = op.shape.memory as usize;
        match usize::from(K::TIMED) + K::Memory::WORDS {
            0 => &mut [],
            count => &mut self.state().words[start..start + count],
        }
    }

    #[inline(always)]
    fn memory_words<K: Control<C>>(&mut self, op: &Op<C>) -> &mut [u64] {
        if K::Memory::WORDS == 0 { &mut [] } else { &mut self.all_words::<K>(op)[usize::from(K::TIMED)..] }
    }

    #[cold]
    pub(super) fn no_such_child(&mut self, op: &Op<C>, index: usize) {
        let message =
            format!("it asked for the child at index {index}, but has {} children", op.shape.child_count);
        self.context.node.call.for_node(&op.shape).stop(Fault::new(ErrorKind::Misuse, message));
    }
}

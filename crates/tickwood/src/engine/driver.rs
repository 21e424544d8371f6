//! The one driver that ticks leaves and carries out the steps of control nodes.

use core::ops::ControlFlow::{self, Break, Continue};

use super::{Children, Engine, Kind, Op, Place, Stop, Ticked};
use crate::control::{Cause, Control, Dynamic, Memory, Node, Step, Then};
use crate::leaves::Leaf;
use crate::nodes::{
    Chain, FALLBACK, Map, Parallel, REACTIVE_FALLBACK, REACTIVE_SEQUENCE, Reactive, SEQUENCE,
};
use crate::observer::{LeafCall, Writer};
use crate::prelude::*;
use crate::{Answer, Observer, Outcome, Status};

/// The memory of a node that is not running.
const BLANK: &[u64] = &[0; u8::MAX as usize];

/// A node that gets its own copy of the driver. It has no timer, and keeps its memory only while it runs.
trait Driven<C>: Control<C> {
    /// Whether it is known to write no entry and to be no decorator.
    const IS_LIST: bool = false;
}

impl<C, const IS_SEQUENCE: bool> Driven<C> for Chain<IS_SEQUENCE> {
    const IS_LIST: bool = true;
}

impl<C, const IS_SEQUENCE: bool> Driven<C> for Reactive<IS_SEQUENCE> {
    const IS_LIST: bool = true;
}

impl<C> Driven<C> for Parallel {
    const IS_LIST: bool = true;
}

impl<C> Driven<C> for Map {}

impl<C: 'static> Driven<C> for Dynamic<C> {}

/// A control node, from when it is entered or hears an answer until it answers.
struct Visit<'a, C, M> {
    at: Place<'a, C>,
    children: Children<'a, C>,
    /// It stays in registers until the visit ends.
    memory: M,
    is_stored: bool,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    #[inline(always)]
    pub(super) fn tick(&mut self, at: Place<'a, C>) -> Ticked {
        if self.can_pause && self.observer.pauses_before(self.node(at.id())) {
            self.paused_at = Some(at.id());
            return Err(Stop);
        }
        self.run(at, &at.op.kind)
    }

    /// Leaves are called right here, in their parent's loop.
    #[inline(always)]
    pub(super) fn run(&mut self, at: Place<'a, C>, kind: &'a Kind<C>) -> Ticked {
        match kind {
            Kind::Instant(leaf) => self.instant(&**leaf, at),
            Kind::Action(leaf) => self.action(&**leaf, at),
            _ => self.run_parent(at, kind),
        }
    }

    #[inline(never)]
    fn run_parent(&mut self, at: Place<'a, C>, kind: &'a Kind<C>) -> Ticked {
        match kind {
            Kind::Sequence => self.enter(at, &SEQUENCE),
            Kind::Fallback => self.enter(at, &FALLBACK),
            Kind::ReactiveSequence => self.enter(at, &REACTIVE_SEQUENCE),
            Kind::ReactiveFallback => self.enter(at, &REACTIVE_FALLBACK),
            Kind::Parallel(parallel) => self.enter(at, &**parallel),
            Kind::Map(map) => self.enter(at, map),
            Kind::Other(control) => self.enter(at, control),
            Kind::Guarded(guarded) => self.guarded(at, guarded),
            Kind::Instant(_) | Kind::Action(_) => self.run_apart(at, kind),
        }
    }

    #[inline(never)]
    pub(super) fn run_apart(&mut self, at: Place<'a, C>, kind: &'a Kind<C>) -> Ticked {
        self.run(at, kind)
    }

    /// Gives a node the answer of a child that was ticked without it.
    #[inline(always)]
    pub(super) fn hear(&mut self, at: Place<'a, C>, kind: &'a Kind<C>, heard: (usize, Answer)) -> Ticked {
        match kind {
            Kind::Sequence => self.go_on(at, &SEQUENCE, heard),
            Kind::Fallback => self.go_on(at, &FALLBACK, heard),
            _ => self.hear_apart(at, kind, heard),
        }
    }

    #[inline(never)]
    fn hear_apart(&mut self, at: Place<'a, C>, kind: &'a Kind<C>, heard: (usize, Answer)) -> Ticked {
        match kind {
            Kind::ReactiveSequence => self.go_on(at, &REACTIVE_SEQUENCE, heard),
            Kind::ReactiveFallback => self.go_on(at, &REACTIVE_FALLBACK, heard),
            Kind::Parallel(parallel) => self.go_on(at, &**parallel, heard),
            Kind::Map(map) => self.go_on(at, map, heard),
            Kind::Other(control) => self.go_on(at, control, heard),
            Kind::Guarded(guarded) => {
                let answer = self.hear(at, &guarded.1, heard)?;
                self.postconditions(&guarded.0, at.op, answer).map(|()| answer)
            }
            _ => unreachable!("`hear` has the other nodes with children"),
        }
    }

    #[inline(always)]
    fn instant(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        let answer = self.call_leaf(leaf, at.op)?;
        self.report_answer(at.id(), LeafCall::Check(answer), answer);
        Ok(self.conclude(at, answer))
    }

    #[inline(always)]
    fn action(&mut self, leaf: &dyn Leaf<C>, at: Place<'a, C>) -> Ticked {
        let status = at.status.get();
        if status.is_finished() {
            return Ok(self.conclude(at, (status == Status::Success).into()));
        }
        self.context.call.is_starting = status == Status::Idle;
        let ticked =
            if self.has_restarts { self.call_restarting(leaf, at) } else { self.call_leaf(leaf, at.op) };
        let Ok(answer) = ticked else {
            // It may have set something going before it failed, so it gets a halt too.
            self.set_status(at, Status::Running);
            return Err(Stop);
        };
        if answer == Answer::Running {
            self.state().resume = at.id();
        }
        let call = if status == Status::Idle { LeafCall::Start(answer) } else { LeafCall::Resume(answer) };
        self.report_answer(at.id(), call, answer);
        Ok(self.conclude(at, answer))
    }

    #[inline(always)]
    pub(super) fn call_leaf(&mut self, leaf: &dyn Leaf<C>, op: &'a Op<C>) -> Ticked {
        self.context.call.shape = &op.shape;
        let ticked = leaf.tick(&mut self.context);
        self.report_writes(Writer::Node, op.shape.id);
        ticked.inspect_err(|_| self.observer.called(self.node(op.shape.id), LeafCall::Error))
    }

    #[inline(never)]
    fn enter<K: Driven<C>>(&mut self, at: Place<'a, C>, control: &K) -> Ticked {
        let (before, children) = (at.status.get(), self.children(at.op));
        self.set_status(at, Status::Running);
        // Words are shared, so they are this node's only while it runs.
        let is_stored = before == Status::Running;
        let memory =
            if is_stored { K::Memory::load(self.words_of::<K>(at.op)) } else { K::Memory::load(BLANK) };
        let mut visit = Visit { at, children, memory, is_stored };
        let step = control.enter(&mut visit.memory, &mut self.view(at.op, before));
        match self.carry_out::<K>(&visit, step, None) {
            Continue(index) => self.drive(control, visit, index),
            Break(ticked) => ticked,
        }
    }

    #[inline(always)]
    fn go_on<K: Driven<C>>(
        &mut self,
        at: Place<'a, C>,
        control: &K,
        (child, answer): (usize, Answer),
    ) -> Ticked {
        // Unlike an index, this folds away for a node that does not look at its memory.
        let start = at.op.shape.memory as usize;
        let memory =
            K::Memory::load(self.state().words.get(start..start + K::Memory::WORDS).unwrap_or(BLANK));
        let children = self.children(at.op);
        let mut visit = Visit { at, children, memory, is_stored: true };
        let step = control.answered(&mut visit.memory, &mut self.view(at.op, Status::Running), child, answer);
        match self.carry_out::<K>(&visit, step, Some((child, answer))) {
            Continue(index) => self.drive(control, visit, index),
            Break(ticked) => ticked,
        }
    }

    /// Ticks children until the node answers.
    ///
    /// Each step is carried out right where it is made, so that the compiler can fold the two together.
    #[inline(always)]
    fn drive<K: Driven<C>>(
        &mut self,
        control: &K,
        mut visit: Visit<'a, C, K::Memory>,
        mut index: usize,
    ) -> Ticked {
        let op = visit.at.op;
        loop {
            let Some(child) = visit.children.get(index) else { return Err(self.no_such_child(op, index)) };
            let Ok(answer) = self.tick(child) else {
                visit.memory.store(self.words_of::<K>(op));
                return Err(Stop);
            };
            let step =
                control.answered(&mut visit.memory, &mut self.view(op, Status::Running), index, answer);
            index = match self.carry_out::<K>(&visit, step, Some((index, answer))) {
                Continue(index) => index,
                Break(ticked) => return ticked,
            };
        }
    }

    /// Goes on with the child to tick, or breaks with the node's answer.
    #[inline(always)]
    fn carry_out<K: Driven<C>>(
        &mut self,
        visit: &Visit<'a, C, K::Memory>,
        step: Outcome<Step>,
        heard: Option<(usize, Answer)>,
    ) -> ControlFlow<Ticked, usize> {
        let (op, id, children) = (visit.at.op, visit.at.id(), visit.children.statuses);
        if !K::IS_LIST {
            if let (true, Some((_, Answer::Success | Answer::Failure)), [child]) =
                (op.shape.needs.decorates, heard, children)
            {
                self.make_idle(child, op.shape.first_child as usize);
            }
            self.report_writes(Writer::Node, id);
        }
        // By far the commonest step is spared the jump table.
        if let Ok(Step(Then::Tick(index))) = step
            && self.may_tick(index, heard)
        {
            return Continue(index);
        }
        match step {
            Ok(Step(Then::TickAlone(index))) => {
                self.clear_others(op, children, index)?;
                if self.may_tick(index, heard) {
                    return Continue(index);
                }
                (self.state().yielded, self.state().resume) = (true, id);
            }
            Ok(Step(Then::Tick(_) | Then::Yield)) => (self.state().yielded, self.state().resume) = (true, id),
            Ok(Step(Then::Running)) => {
                if !(op.shape.needs.passes_through && matches!(heard, Some((_, Answer::Running)))) {
                    self.state().resume = id;
                }
            }
            Ok(Step(Then::WaitFor { child, end })) => {
                self.clear_others(op, &children[..end.min(children.len())], child)?;
                self.state().resume = id;
            }
            Ok(Step(Then::Finish { answer, clear, may_halt, cause })) => {
                if may_halt {
                    self.clear_children(op, children, clear.start..clear.end.min(children.len()))?;
                } else {
                    self.make_all_idle(&children[clear.clone()], op.shape.first_child as usize + clear.start);
                }
                if visit.is_stored {
                    self.words_of::<K>(op).fill(0);
                }
                match (answer, cause, heard) {
                    (Answer::Failure, Some(cause), _) => self.state().cause = cause,
                    (Answer::Failure, None, Some((_, Answer::Failure))) => {}
                    (Answer::Failure, None, _) => self.state().cause = Cause::new(id, false),
                    _ => {}
                }
                return Break(Ok(self.conclude(visit.at, answer)));
            }
            Err(fault) => return Break(Err(self.context.call.for_node(&op.shape).stop(fault))),
        }
        visit.memory.store(self.words_of::<K>(op));
        self.observer.answered(self.node(id), Answer::Running);
        Break(Ok(Answer::Running))
    }

    /// Going back to an earlier child is a loop, and draws on the budget.
    #[inline(always)]
    fn may_tick(&mut self, index: usize, heard: Option<(usize, Answer)>) -> bool {
        heard.is_none_or(|(last, _)| index > last) || self.draw_on_budget()
    }

    #[inline(always)]
    pub(super) fn view(&mut self, op: &'a Op<C>, status_before: Status) -> Node<'_, C> {
        Node { call: self.context.call.for_node(&op.shape), world: self.context.world, status_before }
    }

    #[inline(always)]
    fn words_of<K: Driven<C>>(&mut self, op: &Op<C>) -> &mut [u64] {
        let start = op.shape.memory as usize;
        match K::Memory::WORDS {
            0 => &mut [],
            _ => &mut self.state().words[start..start + K::Memory::WORDS],
        }
    }

    #[cold]
    pub(super) fn no_such_child(&mut self, op: &Op<C>, index: usize) -> Stop {
        let message =
            format!("it asked for the child at index {index}, but has {} children", op.shape.child_count);
        self.context.call.for_node(&op.shape).stop(message.into())
    }
}

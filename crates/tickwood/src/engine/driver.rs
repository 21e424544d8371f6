//! The one driver that ticks leaves and carries out the steps of control nodes.

use super::{Engine, Kind, Op, Stop, Ticked};
use crate::control::{Cause, Control, Memory, Node, Step, Then};
use crate::leaves::Leaf;
use crate::nodes::{FALLBACK, REACTIVE_FALLBACK, REACTIVE_SEQUENCE, SEQUENCE};
use crate::observer::{LeafCall, Writer};
use crate::outline::NodeId;
use crate::prelude::*;
use crate::{Answer, Observer, Outcome, Status};

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'a, C, O> {
    #[inline(always)]
    pub(super) fn tick(&mut self, op: &'a Op<C>) -> Ticked {
        if self.can_pause && self.observer.pauses_before(self.node(op.shape.id)) {
            self.paused_at = Some(op.shape.id);
            return Err(Stop);
        }
        self.run(&op.kind, op)
    }

    /// Leaves are called right here, in the parent's loop; everything else is one call away.
    #[inline(always)]
    fn run(&mut self, kind: &'a Kind<C>, op: &'a Op<C>) -> Ticked {
        match kind {
            Kind::Instant(leaf) => self.instant(&**leaf, op),
            Kind::Action(leaf) => self.action(&**leaf, op),
            Kind::Sequence => self.enter(&SEQUENCE, op),
            Kind::Fallback => self.enter(&FALLBACK, op),
            Kind::ReactiveSequence => self.enter(&REACTIVE_SEQUENCE, op),
            Kind::ReactiveFallback => self.enter(&REACTIVE_FALLBACK, op),
            Kind::Map(map) => self.enter(map, op),
            Kind::Other(control) => self.enter(control, op),
            Kind::Guarded(guarded) => self.guarded(&guarded.0, &guarded.1, op),
        }
    }

    #[inline(never)]
    pub(super) fn run_apart(&mut self, kind: &'a Kind<C>, op: &'a Op<C>) -> Ticked {
        self.run(kind, op)
    }

    /// Gives a node the answer of a child that was ticked without it.
    #[inline(always)]
    pub(super) fn hear(&mut self, kind: &'a Kind<C>, op: &'a Op<C>, child: usize, answer: Answer) -> Ticked {
        match kind {
            Kind::Sequence => self.go_on(&SEQUENCE, op, child, answer),
            Kind::Fallback => self.go_on(&FALLBACK, op, child, answer),
            _ => self.hear_apart(kind, op, child, answer),
        }
    }

    #[inline(never)]
    fn hear_apart(&mut self, kind: &'a Kind<C>, op: &'a Op<C>, child: usize, answer: Answer) -> Ticked {
        match kind {
            Kind::ReactiveSequence => self.go_on(&REACTIVE_SEQUENCE, op, child, answer),
            Kind::ReactiveFallback => self.go_on(&REACTIVE_FALLBACK, op, child, answer),
            Kind::Map(map) => self.go_on(map, op, child, answer),
            Kind::Other(control) => self.go_on(control, op, child, answer),
            Kind::Guarded(guarded) => {
                let answer = self.hear(&guarded.1, op, child, answer)?;
                self.postconditions(&guarded.0, op, answer)
            }
            Kind::Sequence | Kind::Fallback | Kind::Instant(_) | Kind::Action(_) => {
                unreachable!("`hear` has the rest")
            }
        }
    }

    #[inline(always)]
    fn instant(&mut self, leaf: &dyn Leaf<C>, op: &'a Op<C>) -> Ticked {
        let answer = self.call_leaf(leaf, op)?;
        self.observer.called(self.node(op.shape.id), LeafCall::Check(answer));
        self.conclude(op.shape.id, answer)
    }

    #[inline(always)]
    fn action(&mut self, leaf: &dyn Leaf<C>, op: &'a Op<C>) -> Ticked {
        let (id, status) = (op.shape.id, self.status(op.shape.id));
        if let Some(held) = status.answer().filter(|held| held.is_finished()) {
            return self.conclude(id, held);
        }
        let Ok(answer) = self.call_leaf(leaf, op) else {
            // It may have set something going before it failed, so it gets a halt too.
            self.set_status(id, Status::Running);
            return Err(Stop);
        };
        if answer == Answer::Running {
            self.call.state.resume = id;
        }
        let call = if status == Status::Idle { LeafCall::Start(answer) } else { LeafCall::Resume(answer) };
        self.observer.called(self.node(id), call);
        self.conclude(id, answer)
    }

    #[inline(always)]
    fn call_leaf(&mut self, leaf: &dyn Leaf<C>, op: &'a Op<C>) -> Ticked {
        self.call.shape = &op.shape;
        let ticked = leaf.tick(self.world, &mut self.call, self.runs);
        self.report_writes(Writer::Node, op.shape.id);
        ticked
    }

    #[inline(never)]
    fn enter<K: Control<C>>(&mut self, control: &K, op: &'a Op<C>) -> Ticked {
        let before = self.status(op.shape.id);
        self.set_status(op.shape.id, Status::Running);
        let was_running = before == Status::Running;
        // Words are shared, so they are this node's only while it runs.
        let mut memory = K::Memory::load(if was_running { self.words_of::<K>(op) } else { &[0; 1] });
        let step = control.enter(&mut memory, &mut self.view(op, before));
        self.drive(control, op, (memory, was_running), step, None)
    }

    #[inline(never)]
    fn go_on<K: Control<C>>(&mut self, control: &K, op: &'a Op<C>, child: usize, answer: Answer) -> Ticked {
        let mut memory = K::Memory::load(self.words_of::<K>(op));
        let step = control.answered(&mut memory, &mut self.view(op, Status::Running), child, answer);
        self.drive(control, op, (memory, true), step, Some((child, answer)))
    }

    /// Carries out a node's steps until it answers. Its memory stays in registers until then.
    #[inline(always)]
    fn drive<K: Control<C>>(
        &mut self,
        control: &K,
        op: &'a Op<C>,
        (mut memory, was_stored): (K::Memory, bool),
        mut next: Outcome<Step>,
        mut heard: Option<(usize, Answer)>,
    ) -> Ticked {
        let (id, children) = (op.shape.id, &self.ops[op.shape.children()]);
        loop {
            if K::Memory::WORDS == 0 {
                self.report_writes(Writer::Node, id);
            }
            let step = next.map_err(|fault| self.call.for_node(&op.shape).stop(fault))?;
            self.clear_children(op, step.clear, step.spare)?;
            match step.then {
                Then::Tick(index) if heard.is_none_or(|(last, _)| index > last) || self.draw_on_budget() => {
                    let Some(child) = children.get(index) else { return Err(self.no_such_child(op, index)) };
                    let Ok(answer) = self.tick(child) else {
                        memory.store(self.words_of::<K>(op));
                        return Err(Stop);
                    };
                    heard = Some((index, answer));
                    next = control.answered(&mut memory, &mut self.view(op, Status::Running), index, answer);
                }
                Then::Answer(Answer::Running) => {
                    if !(op.shape.needs.passes_through && matches!(heard, Some((_, Answer::Running)))) {
                        self.call.state.resume = id;
                    }
                    break;
                }
                Then::Answer(answer) => {
                    if was_stored {
                        self.words_of::<K>(op).fill(0);
                    }
                    if answer == Answer::Failure {
                        self.blame(id, step.cause, heard);
                    }
                    return self.conclude(id, answer);
                }
                Then::Yield | Then::Tick(_) => {
                    (self.call.state.yielded, self.call.state.resume) = (true, id);
                    break;
                }
            }
        }
        memory.store(self.words_of::<K>(op));
        self.observer.answered(self.node(id), Answer::Running);
        Ok(Answer::Running)
    }

    #[inline(always)]
    fn blame(&mut self, id: NodeId, given: Option<Cause>, heard: Option<(usize, Answer)>) {
        match (given, heard) {
            (Some(cause), _) => self.call.state.cause = cause,
            (None, Some((_, Answer::Failure))) => {}
            (None, _) => self.call.state.cause = Cause::new(id, false),
        }
    }

    #[inline(always)]
    pub(super) fn view(&mut self, op: &'a Op<C>, status_before: Status) -> Node<'_, C> {
        Node { call: self.call.for_node(&op.shape), world: self.world, status_before }
    }

    #[inline(always)]
    fn words_of<K: Control<C>>(&mut self, op: &Op<C>) -> &mut [u64] {
        const { assert!(K::Memory::WORDS <= 1, "nodes with more memory go through `Dynamic`") };
        match K::Memory::WORDS {
            0 => &mut [],
            _ => core::slice::from_mut(&mut self.call.state.words[op.shape.memory as usize]),
        }
    }

    #[cold]
    pub(super) fn no_such_child(&mut self, op: &Op<C>, index: usize) -> Stop {
        let message =
            format!("it asked for the child at index {index}, but has {} children", op.shape.child_count);
        self.call.for_node(&op.shape).stop(message.into())
    }
}

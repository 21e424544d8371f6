//! Any [`Control`] behind one pointer type.
//!
//! A virtual function cannot be generic over the observer. So with none, a whole visit is one virtual call, into the
//! driver as compiled for that node. With one, the driver stays outside, and each step is a virtual call.

use core::cell::Cell;

use super::visit::{decide, forgets};
use super::walk::{Heard, Next};
use super::{Context, Engine, Kind, Logic, Needs, Op, Place, Program, Waiting};
use crate::control::{Control, Memory, Node, Step, Then};
use crate::prelude::*;
use crate::{Answer, Call, Observer, Outcome, Status};

fn needs_of<C, K: Control<C>>(control: &K) -> Needs {
    const { assert!(K::Memory::WORDS < 255, "a node's memory can be at most 254 words") };
    Needs {
        words: K::Memory::WORDS as u8 + u8::from(K::TIMED),
        keep: K::KEEP,
        timed: K::TIMED,
        decorates: K::CHILDREN == (1..=1),
        waiting: match (control.watches(), K::IGNORES_RUNNING) {
            (true, _) => Waiting::Watches,
            (false, false) => Waiting::HearsOnce,
            (false, true) => Waiting::Ignores,
        },
        polls_alone: control.needs_polling(false),
        polls_with_child: control.needs_polling(true),
        has_clean_up: K::HAS_CLEAN_UP,
        ..Needs::default()
    }
}

pub(crate) fn boxed<C: 'static, K: Control<C>>(control: K) -> Logic<C> {
    let needs = needs_of(&control);
    (Kind::Other(BoxedControl(Box::new(control))), needs)
}

pub(crate) trait AnyControl<C>: Send + Sync {
    fn visit_unobserved<'a>(
        &self,
        program: &'a Program<C>,
        context: &mut Context<'a, C>,
        op: &'a Op<C>,
        status: &'a Cell<Status>,
        heard: Heard,
    ) -> Next;

    /// One step, with the node's memory loaded before it and stored afterwards.
    fn step(&self, node: &mut Node<'_, C>, heard: Option<(usize, Answer)>) -> Outcome<Step>;

    fn halt(&self, node: &mut Node<'_, C>) -> Outcome<Option<usize>>;

    fn clean_up_limit_msec(&self, call: &Call<'_>) -> Outcome<u64>;

    /// `words` start with the node's own.
    fn index(&self, words: &[u64]) -> Option<usize>;
}

#[inline(always)]
fn own_words<'a, C, K: Control<C>>(node: &'a mut Node<'_, C>) -> &'a mut [u64] {
    let start = node.call.shape.memory as usize;
    &mut node.call.state.words[start..start + usize::from(K::TIMED) + K::Memory::WORDS]
}

impl<C: 'static, K: Control<C>> AnyControl<C> for K {
    fn visit_unobserved<'a>(
        &self,
        program: &'a Program<C>,
        context: &mut Context<'a, C>,
        op: &'a Op<C>,
        status: &'a Cell<Status>,
        heard: Heard,
    ) -> Next {
        Engine { program, context, observer: &mut () }.visit(
            self,
            K::CHILDREN == (1..=1),
            Place::new(op, status),
            heard,
        )
    }

    fn step(&self, node: &mut Node<'_, C>, heard: Option<(usize, Answer)>) -> Outcome<Step> {
        let mut memory = K::Memory::load(&own_words::<C, K>(node)[usize::from(K::TIMED)..]);
        let step = decide(self, &mut memory, node, heard);
        match step {
            Ok(Step(Then::Finish { answer, .. })) if forgets(K::KEEP, answer) => {
                own_words::<C, K>(node).fill(0)
            }
            _ => memory.store(&mut own_words::<C, K>(node)[usize::from(K::TIMED)..]),
        }
        step
    }

    fn halt(&self, node: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        let memory = K::Memory::load(&own_words::<C, K>(node)[usize::from(K::TIMED)..]);
        self.halt(&memory, node)
    }

    fn clean_up_limit_msec(&self, call: &Call<'_>) -> Outcome<u64> {
        self.clean_up_limit_msec(call)
    }

    fn index(&self, words: &[u64]) -> Option<usize> {
        self.index(&K::Memory::load(&words[usize::from(K::TIMED)..]))
    }
}

/// As a [`Control`], its memory lies behind its virtual calls, so that the driver sees none.
pub(crate) struct BoxedControl<C>(pub(crate) Box<dyn AnyControl<C>>);

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    #[inline(always)]
    pub(super) fn visit_boxed(&mut self, control: &BoxedControl<C>, at: Place<'a, C>, heard: Heard) -> Next {
        if self.observer.hears_nothing() {
            control.0.visit_unobserved(self.program, self.context, at.op, at.status, heard)
        } else {
            self.lend().visit_observed(control, at, heard)
        }
    }

    #[inline(never)]
    fn visit_observed(&mut self, control: &BoxedControl<C>, at: Place<'a, C>, heard: Heard) -> Next {
        self.lend().visit(control, at.op.shape.needs.decorates, at, heard)
    }
}

impl<C: 'static> Control<C> for BoxedControl<C> {
    type Memory = ();

    #[inline(always)]
    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        self.0.step(node, None)
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        self.0.step(node, Some((child, answer)))
    }
}

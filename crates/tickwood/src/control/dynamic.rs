//! Any [`Control`] behind one pointer type, which loads and stores the node's memory around each call.

use super::{Control, Keep, Memory, Node, Step, Then};
use crate::engine::{Kind, Logic, Needs};
use crate::fault::catch_panic;
use crate::prelude::*;
use crate::{Answer, Input, Outcome};

pub(crate) fn needs_of<C, K: Control<C>>(control: &K) -> Needs {
    const { assert!(K::Memory::WORDS < 255, "a node's memory can be at most 254 words") };
    Needs {
        words: K::Memory::WORDS as u8 + u8::from(K::TIMED),
        keep: K::KEEP,
        timed: K::TIMED,
        decorates: K::CHILDREN == (1..=1),
        runs_one_child: !control.watches(),
        passes_through: !control.watches(),
        polls_alone: control.needs_polling(false),
        polls_with_child: control.needs_polling(true),
        has_clean_up: control.clean_up_limit().is_some(),
        ..Needs::default()
    }
}

pub(crate) fn boxed<C, K: Control<C>>(control: K) -> Logic<C> {
    let needs = needs_of(&control);
    (Kind::Other(Dynamic(Box::new(control))), needs)
}

pub(crate) struct Dynamic<C>(pub(crate) Box<dyn AnyControl<C>>);

pub(crate) trait AnyControl<C>: Send + Sync {
    fn enter(&self, node: &mut Node<'_, C>) -> Outcome<Step>;
    fn answered(&self, node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step>;
    fn halt(&self, node: &mut Node<'_, C>) -> Outcome<Option<usize>>;
    fn clean_up_limit(&self) -> Option<&Input<u64>>;
    /// `words` start with the node's own.
    fn index(&self, words: &[u64]) -> Option<usize>;
}

/// The timer, if there is one, is the node's first word.
#[inline(always)]
fn own_words<'a, C, K: Control<C>>(node: &'a mut Node<'_, C>) -> &'a mut [u64] {
    let start = node.call.shape.memory as usize;
    &mut node.call.state.words[start..start + usize::from(K::TIMED) + K::Memory::WORDS]
}

/// Only the step crosses the edge of `catch_panic`, since what does is copied through the stack.
#[inline(always)]
fn with_memory<C, K: Control<C>>(
    node: &mut Node<'_, C>,
    decide: impl FnOnce(&mut K::Memory, &mut Node<'_, C>) -> Outcome<Step>,
) -> Outcome<Step> {
    let mut step = Step::yield_now();
    catch_panic(
        #[inline(always)]
        || {
            let mut memory = K::Memory::load(&own_words::<C, K>(node)[usize::from(K::TIMED)..]);
            step = match decide(&mut memory, node) {
                Ok(step) => step,
                Err(fault) => Step::blaming(node.fail_with(fault)?),
            };
            let forgets = match step.0 {
                Then::Finish { answer: Answer::Skipped, .. } => K::KEEP != Keep::UntilReset,
                Then::Finish { .. } => K::KEEP == Keep::WhileRunning,
                _ => false,
            };
            let words = own_words::<C, K>(node);
            if forgets {
                words.fill(0);
            } else {
                memory.store(&mut words[usize::from(K::TIMED)..]);
            }
            Ok(())
        },
    )
    .flatten()
    .map(|()| step)
}

impl<C, K: Control<C>> AnyControl<C> for K {
    fn enter(&self, node: &mut Node<'_, C>) -> Outcome<Step> {
        with_memory::<C, K>(
            node,
            #[inline(always)]
            |memory, node| self.enter(memory, node),
        )
    }

    fn answered(&self, node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        with_memory::<C, K>(
            node,
            #[inline(always)]
            |memory, node| self.answered(memory, node, child, answer),
        )
    }

    fn halt(&self, node: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        let memory = K::Memory::load(&own_words::<C, K>(node)[usize::from(K::TIMED)..]);
        self.halt(&memory, node)
    }

    fn clean_up_limit(&self) -> Option<&Input<u64>> {
        self.clean_up_limit()
    }

    fn index(&self, words: &[u64]) -> Option<usize> {
        self.index(&K::Memory::load(&words[usize::from(K::TIMED)..]))
    }
}

impl<C: 'static> Control<C> for Dynamic<C> {
    type Memory = ();

    #[inline(always)]
    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        self.0.enter(node)
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        self.0.answered(node, child, answer)
    }
}

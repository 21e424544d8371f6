//! The memory family: nodes that resume at their running child, and their reactive twins.

use crate::control::{Control, Keep, Memory, Node, Step, Then, needs_of};
use crate::description::{Behavior, Flow, NodeKind, Walk};
use crate::engine::Kind;
use crate::{Answer, Outcome, Registered, Registry, Status};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let resuming = |flow, keep| Behavior::new(flow).with_walk(Walk::Resume(keep));
    let reactive = |flow| Behavior::new(flow).with_walk(Walk::Reactive);
    inlined(nodes, "Sequence", || (Kind::Sequence, SEQUENCE))
        .behavior(resuming(Flow::Sequence, Keep::WhileRunning))
        .memory(["index"]);
    inlined(nodes, "Fallback", || (Kind::Fallback, FALLBACK))
        .behavior(resuming(Flow::Fallback, Keep::WhileRunning))
        .memory(["index"]);
    inlined(nodes, "ReactiveSequence", || (Kind::ReactiveSequence, REACTIVE_SEQUENCE))
        .behavior(reactive(Flow::Sequence))
        .memory(["running_child"]);
    inlined(nodes, "ReactiveFallback", || (Kind::ReactiveFallback, REACTIVE_FALLBACK))
        .behavior(reactive(Flow::Fallback))
        .memory(["running_child"]);
    nodes
        .control("AsyncSequence", |()| Ok(Yielding(SEQUENCE)))
        .behavior(resuming(Flow::Sequence, Keep::WhileRunning).yielding())
        .memory(["index", "child_was_running"]);
    nodes
        .control("AsyncFallback", |()| Ok(Yielding(FALLBACK)))
        .behavior(resuming(Flow::Fallback, Keep::WhileRunning).yielding())
        .memory(["index", "child_was_running"]);
    nodes
        .control("SequenceWithMemory", |()| Ok(Yielding(Sticky::<true>)))
        .behavior(resuming(Flow::Sequence, Keep::UntilReset).yielding())
        .memory(["index", "skipped", "child_was_running"]);
    nodes
        .control("SequenceStar", |()| Ok(Sticky::<false>))
        .behavior(resuming(Flow::Sequence, Keep::UntilHalt));
    for old in ["FallbackWithMemory", "StatefulFallback", "FallbackStar"] {
        nodes.alias(old, "Fallback");
    }
}

/// Registers a node for which the driver has a copy of its own.
fn inlined<'a, C: 'static, K: Control<C>>(
    nodes: &'a mut Registry<C>,
    tag: &str,
    make: fn() -> (Kind<C>, K),
) -> Registered<'a> {
    let logic = move |()| {
        let (kind, control) = make();
        Ok((kind, needs_of::<C, K>(&control)))
    };
    nodes.define(tag, NodeKind::Control, logic).memory_of::<K::Memory>()
}

pub(crate) const SEQUENCE: Chain<true> = Chain;
pub(crate) const FALLBACK: Chain<false> = Chain;
pub(crate) const REACTIVE_SEQUENCE: Reactive<true> = Reactive;
pub(crate) const REACTIVE_FALLBACK: Reactive<false> = Reactive;

/// The result of a sequence (or a fallback) of `count` children, if this answer of a child ends it.
#[inline(always)]
pub(super) fn ending<C>(
    is_sequence: bool,
    node: &Node<'_, C>,
    count: usize,
    child: usize,
    answer: Answer,
) -> Option<Answer> {
    match answer {
        _ if answer == Answer::from(!is_sequence) => Some(answer),
        _ if child + 1 < count => None,
        // Finished children keep their status, so only skipped ones are IDLE.
        Answer::Skipped if node.children().all(|status| status == Status::Idle) => Some(Answer::Skipped),
        _ => Some(is_sequence.into()),
    }
}

/// `Sequence` or `Fallback`. Its memory is the index of its running child.
pub(crate) struct Chain<const IS_SEQUENCE: bool>;

impl<C, const IS_SEQUENCE: bool> Control<C> for Chain<IS_SEQUENCE> {
    type Memory = usize;

    #[inline(always)]
    fn enter(&self, index: &mut usize, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(*index))
    }

    #[inline(always)]
    fn answered(
        &self,
        index: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        if answer == Answer::Running {
            return Ok(Step::answer(answer));
        }
        *index = child + 1;
        Ok(match ending(IS_SEQUENCE, node, node.child_count(), child, answer) {
            Some(result) => Step::finish(result, 0..child + 1, false),
            None => Step::tick(child + 1),
        })
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, index: &usize) -> Option<usize> {
        Some(*index)
    }
}

/// `ReactiveSequence` or `ReactiveFallback`. It remembers its running child only to know how far to clear.
pub(crate) struct Reactive<const IS_SEQUENCE: bool>;

impl<C, const IS_SEQUENCE: bool> Control<C> for Reactive<IS_SEQUENCE> {
    type Memory = usize;

    #[inline(always)]
    fn enter(&self, _: &mut usize, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(
        &self,
        running: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        if answer == Answer::Running {
            let end = core::mem::replace(running, child).max(child) + 1;
            return Ok(Step(Then::WaitFor { child, end }));
        }
        Ok(match ending(IS_SEQUENCE, node, node.child_count(), child, answer) {
            Some(result) if *running > child => Step::finish(result, 0..*running + 1, true),
            Some(result) => Step::finish(result, 0..child + 1, false),
            None => Step::tick(child + 1),
        })
    }
}

/// A sequence that keeps its index after a failure: `SequenceStar`, or inside `SequenceWithMemory`.
pub(super) struct Sticky<const OUTLASTS_HALT: bool>;

#[derive(Clone, Copy, Default, Memory)]
pub(super) struct Progress {
    index: usize,
    /// Counted, because children from an earlier run may have been made IDLE since.
    skipped: usize,
}

impl<C, const OUTLASTS_HALT: bool> Control<C> for Sticky<OUTLASTS_HALT> {
    type Memory = Progress;
    const KEEP: Keep = if OUTLASTS_HALT { Keep::UntilReset } else { Keep::UntilHalt };

    fn enter(&self, progress: &mut Progress, node: &mut Node<'_, C>) -> Outcome<Step> {
        if node.status_before() == Status::Idle {
            progress.skipped = 0;
        }
        Ok(Step::tick(progress.index))
    }

    fn answered(
        &self,
        progress: &mut Progress,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        match answer {
            Answer::Running => return Ok(Step::answer(answer)),
            Answer::Failure => return Ok(Step::finish(answer, child..child + 1, false)),
            Answer::Skipped => progress.skipped += 1,
            Answer::Success => {}
        }
        progress.index = child + 1;
        if progress.index < node.child_count() {
            return Ok(Step::tick(progress.index));
        }
        let all_skipped = core::mem::take(progress).skipped == node.child_count();
        Ok(Step::answer(if all_skipped { Answer::Skipped } else { Answer::Success }))
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, progress: &Progress) -> Option<usize> {
        Some(progress.index)
    }
}

/// Makes a node yield before it moves on from a child that finished in a single tick of it.
pub(super) struct Yielding<K>(pub(super) K);

impl<C, K: Control<C>> Control<C> for Yielding<K> {
    /// With whether the current child was RUNNING before this tick of it.
    type Memory = (K::Memory, bool);
    const CHILDREN: core::ops::RangeInclusive<usize> = K::CHILDREN;
    const KEEP: Keep = K::KEEP;

    fn enter(&self, (inner, child_was_running): &mut Self::Memory, node: &mut Node<'_, C>) -> Outcome<Step> {
        *child_was_running &= node.status_before() == Status::Running;
        self.0.enter(inner, node)
    }

    fn answered(
        &self,
        memory: &mut Self::Memory,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        let was_running = core::mem::replace(&mut memory.1, answer == Answer::Running);
        let step = self.0.answered(&mut memory.0, node, child, answer)?;
        let yields = matches!(step.0, Then::Tick(_)) && answer.is_finished() && !was_running;
        Ok(if yields { Step::yield_now() } else { step })
    }

    fn watches(&self) -> bool {
        self.0.watches()
    }

    fn needs_polling(&self, child_is_running: bool) -> bool {
        !child_is_running
    }

    fn index(&self, memory: &Self::Memory) -> Option<usize> {
        self.0.index(&memory.0)
    }
}

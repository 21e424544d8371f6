//! The sequences and fallbacks. The four plain ones are rules for `engine/basic.rs`.

use crate::control::{Control, Keep, Memory, Node, Step, Then};
use crate::description::{Behavior, Flow, NodeKind, Walk};
use crate::engine::Rule;
use crate::{Answer, Outcome, Registry, Status};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let resuming = |flow, keep| Behavior::new(flow).with_walk(Walk::Resume(keep));
    let reactive = |flow| Behavior::new(flow).with_walk(Walk::Reactive);
    for (tag, moves_on, behavior) in [
        ("Sequence", Answer::Success, resuming(Flow::Sequence, Keep::WhileRunning)),
        ("Fallback", Answer::Failure, resuming(Flow::Fallback, Keep::WhileRunning)),
        ("ReactiveSequence", Answer::Success, reactive(Flow::Sequence)),
        ("ReactiveFallback", Answer::Failure, reactive(Flow::Fallback)),
    ] {
        let is_reactive = behavior.walk == Some(Walk::Reactive);
        nodes
            .define(tag, NodeKind::Control, move |()| Ok(Rule::list(moves_on, is_reactive).logic()))
            .behavior(behavior)
            .memory_of::<usize>()
            .memory([if is_reactive { "running_child" } else { "index" }]);
    }
    nodes
        .control("AsyncSequence", |()| Ok(Yielding(Chain::<true>)))
        .behavior(resuming(Flow::Sequence, Keep::WhileRunning).yielding())
        .memory(["index", "child_was_running"]);
    nodes
        .control("AsyncFallback", |()| Ok(Yielding(Chain::<false>)))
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

/// What `AsyncSequence` or `AsyncFallback` does between its yields. Its memory is the index of its running child.
struct Chain<const IS_SEQUENCE: bool>;

impl<C, const IS_SEQUENCE: bool> Control<C> for Chain<IS_SEQUENCE> {
    type Memory = usize;
    const IGNORES_RUNNING: bool = true;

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
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, progress: &mut Progress, node: &mut Node<'_, C>) -> Outcome<Step> {
        if node.status_before() == Status::Idle {
            progress.skipped = 0;
        }
        Ok(Step::tick(progress.index))
    }

    #[inline(always)]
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

    #[inline(always)]
    fn enter(&self, (inner, child_was_running): &mut Self::Memory, node: &mut Node<'_, C>) -> Outcome<Step> {
        *child_was_running &= node.status_before() == Status::Running;
        self.0.enter(inner, node)
    }

    #[inline(always)]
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

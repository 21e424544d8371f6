//! Nav2's generic nodes. Their logic uses only what is public, as that of a user's own nodes would.

use core::ops::RangeInclusive;
use core::time::Duration;

use crate::control::{Control, Keep, Memory, Node, Step};
use crate::description::{Behavior, Flow, Role, Walk};
use crate::{Answer, InOut, Input, Outcome, Ports, Registry, Status};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let sequence = |walk| Behavior::new(Flow::Sequence).with_walk(walk);
    let until_halt = |flow| Behavior::new(flow).with_walk(Walk::Resume(Keep::UntilHalt));
    nodes
        .control("PipelineSequence", |()| Ok(PipelineSequence))
        .behavior(sequence(Walk::Pipeline))
        .memory(["furthest_child"]);
    nodes.control("NonblockingSequence", |()| Ok(NonblockingSequence)).behavior(sequence(Walk::All));
    nodes
        .control("RecoveryNode", RecoveryNode::setup)
        .behavior(until_halt(Flow::Recover))
        .memory(["index", "retries", "allowed"]);
    nodes
        .control("RoundRobin", RoundRobin::setup)
        .behavior(until_halt(Flow::Rotate).with_role("wrap_around", Role::Flag))
        .default_follows_nav2("wrap_around");
    nodes
        .control("PersistentSequence", PersistentSequence::setup)
        .behavior(sequence(Walk::Resume(Keep::UntilReset)).with_role("current_child_idx", Role::Place))
        .memory(["index"]);
    nodes
        .control("RateController", RateController::setup)
        .behavior(Behavior::new(Flow::Gate(Answer::Running)).with_role("hz", Role::Rate))
        .memory(["period_ns"]);
    nodes
        .control("SingleTrigger", |()| Ok(SingleTrigger))
        .behavior(Behavior::new(Flow::Gate(Answer::Failure)))
        .memory(["is_spent"]);
}

struct PipelineSequence;

impl<C> Control<C> for PipelineSequence {
    /// The furthest child that has been RUNNING.
    type Memory = usize;

    #[inline(always)]
    fn enter(&self, _: &mut usize, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(
        &self,
        furthest: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        Ok(match answer {
            Answer::Failure => Step::answer(answer),
            Answer::Running if child >= *furthest => {
                *furthest = child;
                Step::answer(answer)
            }
            _ if child + 1 < node.child_count() => Step::tick(child + 1),
            _ if node.children().all(|status| status == Status::Idle) => Step::answer(Answer::Skipped),
            _ => Step::answer(Answer::Success),
        })
    }
}

struct NonblockingSequence;

impl<C> Control<C> for NonblockingSequence {
    type Memory = ();

    #[inline(always)]
    fn enter(&self, (): &mut (), _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        Ok(match answer {
            Answer::Failure => Step::answer(answer),
            _ if child + 1 < node.child_count() => Step::tick(child + 1),
            _ if node.children().any(|status| status == Status::Running) => Step::answer(Answer::Running),
            _ => Step::answer(Answer::Success),
        })
    }
}

#[derive(Ports)]
struct RecoveryNode {
    /// How often the task is tried again.
    #[port(default = 1)]
    number_of_retries: Input<i64>,
}

#[derive(Clone, Copy, Default, Memory)]
struct Recovery {
    child: usize,
    retries: i64,
    /// As it was when the node was ticked.
    allowed: i64,
}

impl Recovery {
    #[inline(always)]
    fn tick(&mut self, child: usize) -> Step {
        self.child = child;
        if self.retries <= self.allowed { Step::tick_alone(child) } else { self.finish(Answer::Failure) }
    }

    #[inline(always)]
    fn finish(&mut self, answer: Answer) -> Step {
        *self = Self::default();
        Step::answer(answer)
    }
}

impl<C> Control<C> for RecoveryNode {
    type Memory = Recovery;
    const CHILDREN: RangeInclusive<usize> = 2..=2;
    const KEEP: Keep = Keep::UntilHalt;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, memory: &mut Recovery, node: &mut Node<'_, C>) -> Outcome<Step> {
        memory.allowed = self.number_of_retries.get(node)?;
        Ok(memory.tick(memory.child))
    }

    #[inline(always)]
    fn answered(
        &self,
        memory: &mut Recovery,
        _: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        const TASK: usize = 0;
        const RECOVERY: usize = 1;
        Ok(match (child, answer) {
            (_, Answer::Running) => Step::answer(answer),
            (TASK, Answer::Failure) if memory.retries < memory.allowed => memory.tick(RECOVERY),
            (RECOVERY, Answer::Success) => {
                memory.retries += 1;
                memory.tick(TASK)
            }
            (RECOVERY, Answer::Skipped) => {
                memory.child = TASK;
                Step::answer(Answer::Failure)
            }
            _ => memory.finish(answer),
        })
    }

    fn watches(&self) -> bool {
        self.number_of_retries.literal().is_none()
    }

    fn needs_polling(&self, child_is_running: bool) -> bool {
        !child_is_running
    }

    fn index(&self, memory: &Recovery) -> Option<usize> {
        Some(memory.child)
    }
}

#[derive(Ports)]
struct RoundRobin {
    /// Whether the first child follows the last.
    #[port(default = false)]
    wrap_around: Input<bool>,
}

#[derive(Clone, Copy, Default, Memory)]
struct Turn {
    index: usize,
    failures: usize,
    /// In this pass.
    skipped: usize,
}

impl<C> Control<C> for RoundRobin {
    type Memory = Turn;
    const KEEP: Keep = Keep::UntilHalt;

    #[inline(always)]
    fn enter(&self, turn: &mut Turn, _: &mut Node<'_, C>) -> Outcome<Step> {
        turn.skipped = 0;
        Ok(Step::tick(turn.index))
    }

    #[inline(always)]
    fn answered(
        &self,
        turn: &mut Turn,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        if answer == Answer::Running {
            turn.skipped = 0;
            return Ok(Step::answer(answer));
        }
        let count = node.child_count();
        let ran_out = child + 1 == count && !self.wrap_around.get(node)?;
        turn.index = if child + 1 == count { 0 } else { child + 1 };
        turn.failures += usize::from(answer == Answer::Failure);
        turn.skipped += usize::from(answer == Answer::Skipped);
        Ok(if answer == Answer::Success && !ran_out {
            *turn = Turn { index: turn.index, ..Turn::default() };
            Step::answer(answer)
        } else if ran_out || turn.failures + turn.skipped >= count {
            Step::answer(if core::mem::take(turn).skipped == count {
                Answer::Skipped
            } else {
                Answer::Failure
            })
        } else {
            Step::tick(turn.index)
        })
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, turn: &Turn) -> Option<usize> {
        Some(turn.index)
    }
}

#[derive(Ports)]
struct PersistentSequence {
    /// The entry that holds the index of the current child.
    current_child_idx: InOut<i64>,
}

impl PersistentSequence {
    #[inline(always)]
    fn go_to<C>(
        &self,
        shown: &mut usize,
        node: &mut Node<'_, C>,
        index: usize,
        past_the_end: Answer,
    ) -> Step {
        if index < node.child_count() {
            *shown = index;
            return Step::tick(index);
        }
        *shown = 0;
        self.current_child_idx.set(node, 0);
        Step::answer(past_the_end)
    }
}

impl<C> Control<C> for PersistentSequence {
    /// The index as last seen, only for tools to show.
    type Memory = usize;
    const KEEP: Keep = Keep::UntilReset;

    #[inline(always)]
    fn enter(&self, shown: &mut usize, node: &mut Node<'_, C>) -> Outcome<Step> {
        let index = usize::try_from(self.current_child_idx.try_get(node)?.unwrap_or(0));
        Ok(self.go_to(shown, node, index.map_err(|_| "`current_child_idx` is negative")?, Answer::Success))
    }

    #[inline(always)]
    fn answered(
        &self,
        shown: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        Ok(match answer {
            Answer::Running => Step::answer(answer),
            Answer::Failure => self.go_to(shown, node, usize::MAX, answer),
            Answer::Success | Answer::Skipped => {
                self.current_child_idx.set(node, child as i64 + 1);
                self.go_to(shown, node, child + 1, Answer::Success)
            }
        })
    }

    fn needs_polling(&self, _: bool) -> bool {
        false
    }

    fn index(&self, shown: &usize) -> Option<usize> {
        Some(*shown)
    }
}

#[derive(Ports)]
struct RateController {
    /// How often a second the child is started.
    #[port(default = 10)]
    hz: Input<f64>,
}

impl<C> Control<C> for RateController {
    /// The period in nanoseconds.
    type Memory = u64;
    const CHILDREN: RangeInclusive<usize> = 1..=1;
    const KEEP: Keep = Keep::UntilHalt;
    const TIMED: bool = true;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, period: &mut u64, node: &mut Node<'_, C>) -> Outcome<Step> {
        // A guard can give this node a status before its logic has ever run.
        if node.status_before() == Status::Idle || *period == 0 {
            let hz =
                Some(self.hz.get(node)?).filter(|hz| *hz >= 0.0).ok_or("`hz` cannot be negative or NaN")?;
            *period = ((1e9 / hz + 0.5) as u64).max(1);
            node.start_timer(Duration::from_nanos(*period));
        } else if node.child(0) != Status::Running && !node.timer_expired() {
            return Ok(Step::answer(Answer::Running));
        }
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(&self, period: &mut u64, node: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        if answer == Answer::Success {
            node.start_timer(Duration::from_nanos(*period));
        }
        Ok(Step::answer(answer))
    }

    fn watches(&self) -> bool {
        false
    }

    fn needs_polling(&self, _: bool) -> bool {
        false
    }
}

struct SingleTrigger;

impl<C> Control<C> for SingleTrigger {
    /// Whether the child has finished.
    type Memory = bool;
    const CHILDREN: RangeInclusive<usize> = 1..=1;
    const KEEP: Keep = Keep::UntilHalt;

    #[inline(always)]
    fn enter(&self, spent: &mut bool, node: &mut Node<'_, C>) -> Outcome<Step> {
        *spent &= node.status_before() != Status::Idle;
        Ok(if *spent { Step::answer(Answer::Failure) } else { Step::tick(0) })
    }

    #[inline(always)]
    fn answered(&self, spent: &mut bool, _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        *spent = answer.is_finished();
        Ok(Step::answer(answer))
    }

    fn watches(&self) -> bool {
        false
    }
}

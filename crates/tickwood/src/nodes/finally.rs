//! `Finally`. What becomes of its clean-up after a halt is in `engine/clean_up.rs`.

use core::ops::RangeInclusive;

use crate::control::{Cause, Control, Memory, Node, Step};
use crate::description::{Behavior, Flow, Keep, Role, Walk};
use crate::{Answer, Call, Input, Outcome, Ports, Registry, Status};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let behavior = Behavior::new(Flow::CleanUp)
        .with_walk(Walk::Resume(Keep::WhileRunning))
        .with_role("halt_timeout_msec", Role::CleanUpLimit);
    nodes.control("Finally", Finally::setup).behavior(behavior).after_first_edition();
}

const MAIN: usize = 0;
const CLEAN_UP: usize = 1;

#[derive(Ports)]
struct Finally {
    /// Milliseconds that the clean-up may take after a halt. With 10 or less it has 5 seconds, and more is an error.
    #[port(default = 0)]
    halt_timeout_msec: Input<u64>,
}

#[derive(Clone, Copy, Memory)]
struct Progress {
    index: usize,
    /// False while it waits for the clean-up of an earlier run, when there is nothing new to clean up.
    has_begun: bool,
    main_was_running: bool,
    /// Why main failed, if it did. Its answer is its status, which stays until this node finishes.
    cause: Cause,
}

impl<C> Control<C> for Finally {
    type Memory = Progress;
    const CHILDREN: RangeInclusive<usize> = 2..=2;
    const HAS_CLEAN_UP: bool = true;

    #[inline(always)]
    fn enter(&self, progress: &mut Progress, node: &mut Node<'_, C>) -> Outcome<Step> {
        if !progress.has_begun && node.child(CLEAN_UP) == Status::Running {
            return Ok(Step::answer(Answer::Running));
        }
        progress.has_begun = true;
        match node.child(CLEAN_UP).answer() {
            // A runner that was stopped saw the clean-up to its end, and left the answer in its checkpoint.
            Some(answer) if answer.is_finished() => self.answered(progress, node, CLEAN_UP, answer),
            _ => Ok(Step::tick(progress.index)),
        }
    }

    #[inline(always)]
    fn answered(
        &self,
        progress: &mut Progress,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        Ok(match (child, answer) {
            (MAIN, Answer::Running) => {
                progress.main_was_running = true;
                Step::answer(answer)
            }
            (MAIN, Answer::Skipped) if !progress.main_was_running => Step::answer(answer),
            (MAIN, _) => {
                *progress = Progress { index: CLEAN_UP, main_was_running: false, ..*progress };
                if answer == Answer::Failure {
                    progress.cause = node.cause();
                }
                Step::tick(CLEAN_UP)
            }
            (_, Answer::Running | Answer::Failure) => Step::answer(answer),
            (_, Answer::Success | Answer::Skipped) => match node.child(MAIN) {
                Status::Failure => Step::blaming(progress.cause),
                status => Step::answer(status.answer().unwrap_or(Answer::Skipped)),
            },
        })
    }

    fn halt(&self, progress: &Progress, _: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        Ok((progress.has_begun && progress.index == MAIN).then_some(CLEAN_UP))
    }

    fn clean_up_limit_msec(&self, call: &Call<'_>) -> Outcome<u64> {
        self.halt_timeout_msec.get(call)
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, progress: &Progress) -> Option<usize> {
        Some(progress.index)
    }
}

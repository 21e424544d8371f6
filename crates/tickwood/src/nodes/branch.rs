//! Nodes that choose among their children.

use core::ops::RangeInclusive;

use super::chain::ending;
use crate::control::{Cause, Control, Node, Step};
use crate::description::{Behavior, Flow, Keep, Role, Walk};
use crate::{Answer, Input, Outcome, Ports, Registry};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let resumes = Walk::Resume(Keep::WhileRunning);
    nodes
        .control("IfThenElse", |()| Ok(IfThenElse))
        .behavior(Behavior::new(Flow::Branch).with_walk(resumes))
        .memory(["index"]);
    nodes
        .control("WhileDoElse", |()| Ok(WhileDoElse))
        .behavior(Behavior::new(Flow::Branch).with_walk(Walk::Reactive));
    nodes
        .control("TryCatch", TryCatch::setup)
        .behavior(
            Behavior::new(Flow::Recover).with_walk(resumes).with_role("catch_on_halt", Role::TickOnHalt),
        )
        .memory(["index", "caught"]);
}

/// The branch for the answer of a first child that is a condition.
fn branch<C>(node: &Node<'_, C>, answer: Answer) -> Option<usize> {
    match answer {
        Answer::Success => Some(1),
        Answer::Failure if node.child_count() == 3 => Some(2),
        _ => None,
    }
}

struct IfThenElse;

impl<C> Control<C> for IfThenElse {
    type Memory = usize;
    const CHILDREN: RangeInclusive<usize> = 2..=3;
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
        let Some(chosen) = branch(node, answer).filter(|_| child == 0) else {
            return Ok(Step::answer(answer));
        };
        *index = chosen;
        Ok(Step::tick(chosen))
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, index: &usize) -> Option<usize> {
        Some(*index)
    }
}

struct WhileDoElse;

impl<C> Control<C> for WhileDoElse {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = 2..=3;

    #[inline(always)]
    fn enter(&self, (): &mut (), _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        Ok(branch(node, answer).filter(|_| child == 0).map_or(Step::answer(answer), Step::tick_alone))
    }
}

#[derive(Ports)]
struct TryCatch {
    /// Whether a halt ticks the last child once.
    #[port(default = false)]
    catch_on_halt: Input<bool>,
}

impl<C> Control<C> for TryCatch {
    /// The current child, and the failure that was caught.
    type Memory = (usize, Cause);
    const CHILDREN: RangeInclusive<usize> = 2..=usize::MAX;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, (index, _): &mut Self::Memory, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(*index))
    }

    #[inline(always)]
    fn answered(
        &self,
        (index, caught): &mut Self::Memory,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        let catch = node.child_count() - 1;
        Ok(match ending(true, node, catch, child, answer) {
            _ if answer == Answer::Running => Step::answer(answer),
            _ if child == catch => Step::blaming(*caught),
            Some(Answer::Failure) => {
                (*index, *caught) = (catch, node.cause());
                Step::tick_alone(catch)
            }
            Some(result) => Step::answer(result),
            None => {
                *index = child + 1;
                Step::tick(*index)
            }
        })
    }

    fn halt(&self, (index, _): &Self::Memory, node: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        let catch = node.child_count() - 1;
        Ok((*index < catch && self.catch_on_halt.get(node)?).then_some(catch))
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, (index, _): &Self::Memory) -> Option<usize> {
        Some(*index)
    }
}

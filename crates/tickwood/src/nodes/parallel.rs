//! Nodes whose children run side by side. A child has finished in this run if it holds its result.

use crate::control::{Cause, Control, Memory, Node, Step};
use crate::description::{Behavior, Flow, Role, Walk};
use crate::prelude::*;
use crate::{Answer, ErrorKind, Fault, Input, Outcome, Ports, Registry};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let behavior = Behavior::new(Flow::Parallel).with_walk(Walk::AllUnfinished);
    nodes
        .control("Parallel", Parallel::setup)
        .behavior(behavior.clone())
        .memory(["successes", "failures", "skipped", "success_count", "failure_count", "skips_count"])
        .old_port_names("success_count", &["success_threshold", "threshold"])
        .old_port_names("failure_count", &["failure_threshold"]);
    nodes
        .control("ParallelAll", ParallelAll::setup)
        .behavior(behavior.with_role("max_failures", Role::FailureLimit))
        .memory(["successes", "failures", "skipped", "max_failures", "first_failure"]);
}

/// A negative count is counted back from the number of children, so -1 is all of them.
fn count<C>(port: &str, given: i64, node: &Node<'_, C>) -> Outcome<usize> {
    let children = node.child_count() as i64;
    if given > children {
        return Err(Fault::new(
            ErrorKind::BadValue,
            format!("`{port}` is {given}, but there are only {children} children"),
        ));
    }
    Ok(if given < 0 { (children + 1 + given).max(0) } else { given } as usize)
}

#[inline(always)]
fn next_unfinished<C>(node: &Node<'_, C>, from: usize) -> Option<usize> {
    let mut child = from;
    while child < node.child_count() {
        if !node.child(child).is_finished() {
            return Some(child);
        }
        child += 1;
    }
    None
}

#[derive(Clone, Copy, Memory)]
struct Tally {
    successes: usize,
    failures: usize,
    /// In this pass.
    skipped: usize,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, answer: Answer) {
        self.successes += usize::from(answer == Answer::Success);
        self.failures += usize::from(answer == Answer::Failure);
        self.skipped += usize::from(answer == Answer::Skipped);
    }
}

#[derive(Ports)]
struct Parallel {
    /// How many children must succeed; -1 is all.
    #[port(default = -1)]
    success_count: Input<i64>,
    /// How many failures end it; -1 is all.
    #[port(default = 1)]
    failure_count: Input<i64>,
}

/// The counts, as they were when the node was ticked.
#[derive(Clone, Copy, Memory)]
struct Goal {
    successes: usize,
    failures: usize,
    skips_count: bool,
}

impl Parallel {
    #[inline(always)]
    fn verdict(tally: &Tally, goal: &Goal, children: usize) -> Option<Step> {
        if tally.successes + if goal.skips_count { tally.skipped } else { 0 } >= goal.successes {
            return Some(Step::answer(Answer::Success));
        }
        let is_lost = tally.failures == goal.failures || children - tally.failures < goal.successes;
        is_lost.then(|| Step::answer(Answer::Failure))
    }

    #[inline(always)]
    fn go_on<C>(tally: &mut Tally, node: &Node<'_, C>, from: usize) -> Step {
        match next_unfinished(node, from) {
            Some(child) => Step::tick(child),
            None if core::mem::take(&mut tally.skipped) == node.child_count() => {
                Step::answer(Answer::Skipped)
            }
            None => Step::answer(Answer::Running),
        }
    }
}

impl<C> Control<C> for Parallel {
    type Memory = (Tally, Goal);

    #[inline(always)]
    fn enter(&self, (tally, goal): &mut Self::Memory, node: &mut Node<'_, C>) -> Outcome<Step> {
        let successes = self.success_count.get(node)?;
        *goal = Goal {
            successes: count("success_count", successes, node)?,
            failures: count("failure_count", self.failure_count.get(node)?, node)?,
            skips_count: successes < 0,
        };
        let verdict = Self::verdict(tally, goal, node.child_count()).filter(|_| node.child(0).is_finished());
        Ok(if let Some(step) = verdict { step } else { Self::go_on(tally, node, 0) })
    }

    #[inline(always)]
    fn answered(
        &self,
        (tally, goal): &mut Self::Memory,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        // RUNNING changes no count, so the verdict is what it was for the child before.
        if answer == Answer::Running && child > 0 {
            return Ok(Self::go_on(tally, node, child + 1));
        }
        tally.add(answer);
        let verdict = Self::verdict(tally, goal, node.child_count());
        Ok(if let Some(step) = verdict { step } else { Self::go_on(tally, node, child + 1) })
    }

    fn needs_polling(&self, child_is_running: bool) -> bool {
        !child_is_running
    }
}

#[derive(Ports)]
struct ParallelAll {
    /// How many failures make it fail; -1 is all.
    #[port(default = 1)]
    max_failures: Input<i64>,
}

#[derive(Clone, Copy, Memory)]
struct Account {
    tally: Tally,
    max_failures: usize,
    first_failure: Cause,
}

impl ParallelAll {
    #[inline(always)]
    fn go_on<C>(account: &mut Account, node: &Node<'_, C>, from: usize) -> Step {
        if let Some(child) = next_unfinished(node, from) {
            return Step::tick(child);
        }
        let (skipped, tally) = (core::mem::take(&mut account.tally.skipped), account.tally);
        match () {
            () if skipped == node.child_count() => Step::answer(Answer::Skipped),
            () if skipped + tally.successes + tally.failures < node.child_count() => {
                Step::answer(Answer::Running)
            }
            () if tally.failures >= account.max_failures && tally.failures > 0 => {
                Step::blaming(account.first_failure)
            }
            () => Step::answer((tally.failures < account.max_failures).into()),
        }
    }
}

impl<C> Control<C> for ParallelAll {
    type Memory = Account;

    #[inline(always)]
    fn enter(&self, account: &mut Account, node: &mut Node<'_, C>) -> Outcome<Step> {
        account.max_failures = count("max_failures", self.max_failures.get(node)?, node)?;
        Ok(Self::go_on(account, node, 0))
    }

    #[inline(always)]
    fn answered(
        &self,
        account: &mut Account,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        if answer == Answer::Failure && account.tally.failures == 0 {
            account.first_failure = node.cause();
        }
        account.tally.add(answer);
        Ok(Self::go_on(account, node, child + 1))
    }

    fn needs_polling(&self, child_is_running: bool) -> bool {
        !child_is_running
    }
}

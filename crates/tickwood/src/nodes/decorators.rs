//! Decorators that change their child's answer, or decide whether it runs.

use core::ops::RangeInclusive;
use core::time::Duration;

use crate::control::{Control, Keep, Node, Step};
use crate::description::{Behavior, Flow, NodeKind, Role};
use crate::engine::{Logic, Rule};
use crate::evaluate::Test;
use crate::ports::Watch;
use crate::prelude::*;
use crate::{Answer, Call, Data, Input, Outcome, Ports, Registry, Status};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let maps = |success, failure, skipped| Behavior::new(Flow::Map { success, failure, skipped });
    for (tag, success, failure) in [
        ("Inverter", Answer::Failure, Answer::Success),
        ("ForceSuccess", Answer::Success, Answer::Success),
        ("ForceFailure", Answer::Failure, Answer::Failure),
    ] {
        nodes
            .define(tag, NodeKind::Decorator, move |()| Ok(Rule::map(success, failure).logic()))
            .behavior(maps(success, failure, Answer::Skipped));
    }
    nodes.control("KeepRunningUntilFailure", |()| Ok(KeepRunning)).behavior(maps(
        Answer::Running,
        Answer::Failure,
        Answer::Running,
    ));

    let gate = |refusal| Behavior::new(Flow::Gate(refusal));
    nodes
        .control("Timeout", gated::<Timeout>)
        .behavior(gate(Answer::Failure).with_role("msec", Role::TimeLimit));
    nodes
        .control("Delay", gated::<Delay>)
        .behavior(gate(Answer::Running).with_role("delay_msec", Role::Delay));
    nodes
        .control("RunOnce", RunOnce::setup)
        .behavior(gate(Answer::Skipped).with_role("then_skip", Role::Flag))
        .memory(["has_finished", "has_succeeded"]);
    nodes
        .control("Precondition", gated::<Precondition>)
        .behavior(gate(Answer::Failure).with_role("if", Role::Test).with_role("else", Role::Answer));
    nodes
        .control("SkipUnlessUpdated", gated::<Updated<false>>)
        .behavior(gate(Answer::Skipped).with_role("entry", Role::Watched));
    nodes
        .control("WaitValueUpdate", gated::<Updated<true>>)
        .behavior(gate(Answer::Running).with_role("entry", Role::Watched));

    let check = gate(Answer::Failure)
        .with_role("value_A", Role::Compared)
        .with_role("value_B", Role::Compared)
        .with_role("return_on_mismatch", Role::Answer);
    nodes.control("BlackboardCheckInt", gated::<BlackboardCheck<i64>>).behavior(check.clone());
    nodes.control("BlackboardCheckDouble", gated::<BlackboardCheck<f64>>).behavior(check.clone());
    nodes.control("BlackboardCheckString", gated::<BlackboardCheck<String>>).behavior(check.clone());
    nodes.control("BlackboardCheckBool", gated::<BlackboardCheck<bool>>).behavior(check);
}

/// The logic of a subtree call.
pub(crate) fn subtree<C>() -> Logic<C> {
    Rule::map(Answer::Success, Answer::Failure).logic()
}

fn gated<G: Gate>(gate: G) -> Outcome<Gated<G>> {
    Ok(Gated(gate))
}

pub(super) const ONE_CHILD: RangeInclusive<usize> = 1..=1;

struct KeepRunning;

impl<C> Control<C> for KeepRunning {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = ONE_CHILD;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, (): &mut (), _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(if answer == Answer::Failure { answer } else { Answer::Running }))
    }

    fn watches(&self) -> bool {
        false
    }
}

/// A decorator that only decides whether its child is ticked, and passes the child's answer on.
trait Gate: Send + Sync + 'static {
    /// Whether it also decides while the child is RUNNING.
    const WATCHES: bool = false;
    const TIMED: bool = false;

    /// The answer to give in place of ticking the child. `is_new` is true at the start of a run.
    fn refusal(&self, call: &mut Call<'_>, is_new: bool) -> Outcome<Option<Answer>>;
}

struct Gated<G>(G);

impl<C, G: Gate> Control<C> for Gated<G> {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = ONE_CHILD;
    const TIMED: bool = G::TIMED;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        if !G::WATCHES && node.child(0) == Status::Running {
            return Ok(Step::tick(0));
        }
        let is_new = node.status_before() != Status::Running;
        Ok(match self.0.refusal(node, is_new)? {
            None => Step::tick(0),
            // It has no second child, so this clears the first.
            Some(Answer::Running) => Step::wait_for(1),
            Some(answer) => Step::answer(answer),
        })
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }

    fn watches(&self) -> bool {
        G::WATCHES
    }

    /// Gates look only at entries and timers.
    fn needs_polling(&self, _: bool) -> bool {
        false
    }
}

#[derive(Ports)]
struct Timeout {
    /// Milliseconds until the child is halted; 0 is never.
    msec: Input<u64>,
}

impl Gate for Timeout {
    const WATCHES: bool = true;
    const TIMED: bool = true;

    #[inline(always)]
    fn refusal(&self, call: &mut Call<'_>, is_new: bool) -> Outcome<Option<Answer>> {
        if is_new && let msec @ 1.. = self.msec.get(call)? {
            call.start_timer(Duration::from_millis(msec));
        }
        if call.timer_expired() { crate::fail("its child did not finish in time") } else { Ok(None) }
    }
}

#[derive(Ports)]
struct Delay {
    /// Milliseconds until the child starts.
    delay_msec: Input<u64>,
}

impl Gate for Delay {
    const TIMED: bool = true;

    #[inline(always)]
    fn refusal(&self, call: &mut Call<'_>, is_new: bool) -> Outcome<Option<Answer>> {
        if is_new {
            call.start_timer(Duration::from_millis(self.delay_msec.get(call)?));
        }
        Ok((!call.timer_expired()).then_some(Answer::Running))
    }
}

#[derive(Ports)]
struct Precondition {
    /// The script that must be true for the child to start.
    r#if: Test,
    /// The answer when it is not.
    #[port(default = "FAILURE")]
    r#else: Input<Answer>,
}

impl Gate for Precondition {
    #[inline(always)]
    fn refusal(&self, call: &mut Call<'_>, _: bool) -> Outcome<Option<Answer>> {
        if self.r#if.run(call)? { Ok(None) } else { self.r#else.get(call).map(Some) }
    }
}

/// `WaitValueUpdate` or `SkipUnlessUpdated`.
#[derive(Ports)]
pub(super) struct Updated<const WAITS: bool> {
    /// The entry to watch.
    pub(super) entry: Watch,
}

impl<const WAITS: bool> Gate for Updated<WAITS> {
    #[inline(always)]
    fn refusal(&self, call: &mut Call<'_>, _: bool) -> Outcome<Option<Answer>> {
        Ok((!self.entry.look(call)).then_some(if WAITS { Answer::Running } else { Answer::Skipped }))
    }
}

#[derive(Ports)]
struct BlackboardCheck<T: Data> {
    #[port(name = "value_A")]
    a: Input<T>,
    #[port(name = "value_B")]
    b: Input<T>,
    /// The answer when the values differ.
    #[port(default = "FAILURE")]
    return_on_mismatch: Input<Answer>,
}

impl<T: Data + PartialEq> Gate for BlackboardCheck<T> {
    const WATCHES: bool = true;

    #[inline(always)]
    fn refusal(&self, call: &mut Call<'_>, _: bool) -> Outcome<Option<Answer>> {
        let are_set = self.a.is_set(call) && self.b.is_set(call);
        if are_set && matches!((self.a.borrow(call), self.b.borrow(call)), (Ok(a), Ok(b)) if a == b) {
            return Ok(None);
        }
        self.return_on_mismatch.get(call).map(Some)
    }
}

#[derive(Ports)]
struct RunOnce {
    /// Whether to answer SKIPPED afterwards, and not the child's result.
    #[port(default = true)]
    then_skip: Input<bool>,
}

impl<C> Control<C> for RunOnce {
    /// Whether the child has finished, and whether it succeeded.
    type Memory = (bool, bool);
    const CHILDREN: RangeInclusive<usize> = ONE_CHILD;
    const KEEP: Keep = Keep::UntilReset;

    #[inline(always)]
    fn enter(&self, memory: &mut (bool, bool), node: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(match *memory {
            (false, _) => Step::tick(0),
            (true, _) if self.then_skip.get(node)? => Step::answer(Answer::Skipped),
            (true, succeeded) => Step::answer(succeeded.into()),
        })
    }

    #[inline(always)]
    fn answered(
        &self,
        memory: &mut (bool, bool),
        _: &mut Node<'_, C>,
        _: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        *memory = (answer.is_finished(), answer == Answer::Success);
        Ok(Step::answer(answer))
    }

    fn watches(&self) -> bool {
        false
    }
}

//! The built-in nodes, under their XML tags. `docs/nodes.md` says what each does.

mod branch;
mod chain;
mod decorators;
mod finally;
mod leaves;
mod loops;
mod nav2;
mod parallel;
mod switch;

use branch::{IfThenElse, TryCatch, WhileDoElse};
pub(crate) use chain::{Chain, FALLBACK, REACTIVE_FALLBACK, REACTIVE_SEQUENCE, Reactive, SEQUENCE};
use chain::{Sticky, Yielding};
pub(crate) use decorators::Map;
use decorators::{BlackboardCheck, Delay, Gate, Gated, Precondition, RunOnce, Timeout, Updated};
use finally::Finally;
use leaves::{Code, SetBlackboard, Sleep, UnsetBlackboard};
use loops::{Again, Loop, RepeatPorts, RetryPorts};
pub(crate) use parallel::Parallel;
use parallel::ParallelAll;
use switch::Switch;

use crate::Answer::{Failure, Success};
use crate::control::needs_of;
use crate::engine::{Kind, Logic};
use crate::outline::NodeKind;
use crate::prelude::*;
use crate::{Outcome, Ports, Registry};

/// Old tags, each with the node that it loads as.
const OLD_TAGS: [(&str, &str); 4] = [
    ("FallbackWithMemory", "Fallback"),
    ("StatefulFallback", "Fallback"),
    ("FallbackStar", "Fallback"),
    ("RetryUntilSuccesful", "RetryUntilSuccessful"),
];

pub(crate) fn subtree<C>() -> Logic<C> {
    map(Map::RELAY)
}

fn map<C>(map: Map) -> Logic<C> {
    (Kind::Map(map), needs_of::<C, _>(&map))
}

fn gated<G: Gate>(gate: G) -> Outcome<Gated<G>> {
    Ok(Gated(gate))
}

pub(crate) fn register<C: 'static>(nodes: &mut Registry<C>) {
    register_controls(nodes);
    register_decorators(nodes);
    register_leaves(nodes);
    register_nav2(nodes);
    for (old, current) in OLD_TAGS {
        nodes.names.insert(old.to_owned(), nodes.names[current]);
    }
}

fn register_controls<C: 'static>(nodes: &mut Registry<C>) {
    let kind = NodeKind::Control;
    nodes.define("Sequence", kind, |()| Ok((Kind::Sequence, needs_of::<C, _>(&SEQUENCE))));
    nodes.define("Fallback", kind, |()| Ok((Kind::Fallback, needs_of::<C, _>(&FALLBACK))));
    nodes.define("ReactiveSequence", kind, |()| {
        Ok((Kind::ReactiveSequence, needs_of::<C, _>(&REACTIVE_SEQUENCE)))
    });
    nodes.define("ReactiveFallback", kind, |()| {
        Ok((Kind::ReactiveFallback, needs_of::<C, _>(&REACTIVE_FALLBACK)))
    });
    nodes.control("AsyncSequence", |()| Ok(Yielding(SEQUENCE)));
    nodes.control("AsyncFallback", |()| Ok(Yielding(FALLBACK)));
    nodes.control("SequenceWithMemory", |()| Ok(Yielding(Sticky::<true>)));
    nodes.control("SequenceStar", |()| Ok(Sticky::<false>));
    nodes.define("Parallel", kind, |parallel: Parallel| {
        let needs = needs_of::<C, _>(&parallel);
        Ok((Kind::Parallel(Box::new(parallel)), needs))
    });
    nodes.control("ParallelAll", ParallelAll::setup);
    nodes.control("IfThenElse", |()| Ok(IfThenElse));
    nodes.control("WhileDoElse", |()| Ok(WhileDoElse));
    nodes.control("Switch2", Switch::<2>::setup);
    nodes.control("Switch3", Switch::<3>::setup);
    nodes.control("Switch4", Switch::<4>::setup);
    nodes.control("Switch5", Switch::<5>::setup);
    nodes.control("Switch6", Switch::<6>::setup);
    nodes.control("TryCatch", TryCatch::setup);
    nodes.control("Finally", Finally::setup);
}

fn register_decorators<C: 'static>(nodes: &mut Registry<C>) {
    for (tag, table) in [
        ("Inverter", Map::new(Failure, Success)),
        ("ForceSuccess", Map::new(Success, Success)),
        ("ForceFailure", Map::new(Failure, Failure)),
        ("KeepRunningUntilFailure", Map::KEEP_RUNNING),
    ] {
        nodes.define(tag, NodeKind::Decorator, move |()| Ok(map(table)));
    }
    nodes.control("Repeat", |ports: RepeatPorts| {
        Ok(Yielding(Again { after: Success, times: ports.num_cycles }))
    });
    nodes.control("RetryUntilSuccessful", |ports: RetryPorts| {
        Ok(Yielding(Again { after: Failure, times: ports.num_attempts }))
    });
    nodes.control("Timeout", gated::<Timeout>);
    nodes.control("Delay", gated::<Delay>);
    nodes.control("RunOnce", RunOnce::setup);
    nodes.control("Precondition", gated::<Precondition>);
    nodes.control("LoopInt", Loop::<i64>::setup);
    nodes.control("LoopDouble", Loop::<f64>::setup);
    nodes.control("LoopBool", Loop::<bool>::setup);
    nodes.control("LoopString", Loop::<String>::setup);
    nodes.control("SkipUnlessUpdated", gated::<Updated<false>>);
    nodes.control("WaitValueUpdate", gated::<Updated<true>>);
    nodes.control("BlackboardCheckInt", gated::<BlackboardCheck<i64>>);
    nodes.control("BlackboardCheckDouble", gated::<BlackboardCheck<f64>>);
    nodes.control("BlackboardCheckString", gated::<BlackboardCheck<String>>);
    nodes.control("BlackboardCheckBool", gated::<BlackboardCheck<bool>>);
}

fn register_leaves<C: 'static>(nodes: &mut Registry<C>) {
    nodes.instant("AlwaysSuccess", |_| true);
    nodes.instant("AlwaysFailure", |_| false);
    nodes.instant_with(
        "Script",
        #[inline(always)]
        |_, ports: &Code, call| ports.code.run(call),
    );
    nodes.condition_with(
        "ScriptCondition",
        #[inline(always)]
        |_, ports: &Code, call| ports.code.test(call),
    );
    nodes.instant_with("SetBlackboard", |_, ports: &SetBlackboard, call| ports.run(call));
    nodes.instant_with("UnsetBlackboard", |_, ports: &UnsetBlackboard, call| {
        Ok(_ = call.write(ports.key.0).take())
    });
    nodes.condition_with("WasEntryUpdated", |_, ports: &Updated<false>, call| Ok(ports.entry.look(call)));
    nodes.stateful("Sleep", Sleep::setup);
}

fn register_nav2<C: 'static>(nodes: &mut Registry<C>) {
    nodes.control("PipelineSequence", |()| Ok(nav2::PipelineSequence));
    nodes.control("NonblockingSequence", |()| Ok(nav2::NonblockingSequence));
    nodes.control("RecoveryNode", nav2::RecoveryNode::setup);
    nodes.control("RoundRobin", nav2::RoundRobin::setup);
    nodes.control("PersistentSequence", nav2::PersistentSequence::setup);
    nodes.control("RateController", nav2::RateController::setup);
    nodes.control("SingleTrigger", |()| Ok(nav2::SingleTrigger));
}

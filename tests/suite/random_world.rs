//! A world whose leaves answer at random, keep a log, and note each call that the engine must never make.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::prelude::*;
use tickwood::{Action, Answer, Call, Outcome, Registry};

/// Leaves take their answers from `dice`, in turn.
#[derive(Default)]
pub(crate) struct World {
    pub(crate) dice: Vec<u8>,
    /// Each call: the leaf's number, the method, and the time.
    pub(crate) log: Vec<(usize, &'static str, Duration)>,
    /// The actions that have issued and not ended.
    pub(crate) active: BTreeSet<usize>,
    /// The halted actions whose "stop" has yet to land, each with its resource and how many turns that takes.
    pub(crate) stopping: BTreeMap<usize, (Option<&'static str>, u8)>,
    /// Each `Finally` that has begun, and whose clean-up has not.
    pub(crate) open: BTreeSet<usize>,
    pub(crate) misdeeds: Vec<String>,
    /// The calls, by their place in the log, that end in an error or else a panic.
    pub(crate) faults: Vec<(usize, bool)>,
    pub(crate) stops_slowly: bool,
    /// Whether a run has gone on from a checkpoint after an error, so that the tick with the error ran twice.
    pub(crate) has_repeated_a_tick: bool,
    /// The actions that were active or stopping when the process last crashed, and have been neither started nor halted since.
    pub(crate) orphans: BTreeSet<usize>,
}

impl World {
    pub(crate) fn new(dice: Vec<u8>) -> Self {
        Self { dice, ..Self::default() }
    }

    fn roll(&mut self, call: &Call<'_>, what: &'static str) -> Outcome<u8> {
        let at = self.log.len();
        self.log.push((call.node().number(), what, call.now()));
        match self.faults.iter().find(|(call, _)| *call == at) {
            Some((_, true)) => Err("an error on purpose".into()),
            // Unlike `panic!`, this prints nothing.
            Some((_, false)) => std::panic::resume_unwind(Box::new("a panic on purpose")),
            None => Ok(self.dice[at % self.dice.len()]),
        }
    }

    fn expect(&mut self, holds: bool, call: &Call<'_>, what: &str) {
        self.misdeeds.extend((!holds).then(|| format!("{:?} {what}", call.node())));
    }
}

pub(crate) fn dice() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 1..60)
}

/// It has the resource that it uses, if it names one.
struct Act(Option<&'static str>);

/// Whether this run's `start` ended in an error, which a halt follows too.
type HasFailedToStart = bool;

fn answer(roll: u8) -> Answer {
    [Answer::Running, Answer::Running, Answer::Success, Answer::Failure][usize::from(roll % 4)]
}

impl Action<World> for Act {
    type Run = HasFailedToStart;

    fn start(&self, world: &mut World, has_failed: &mut bool, call: &mut Call<'_>) -> Outcome {
        let own = call.node().number();
        world.expect(!world.active.contains(&own), call, "started twice");
        *has_failed = true;
        let answer = world.roll(call, "start").map(answer)?;
        *has_failed = false;
        if answer.is_finished() {
            world.orphans.remove(&own);
        }
        Ok(answer)
    }

    fn issue(&self, world: &mut World, _: &mut bool, call: &mut Call<'_>) -> Outcome<()> {
        let is_new = world.active.insert(call.node().number());
        world.expect(is_new, call, "issued twice");
        world.orphans.remove(&call.node().number());
        let mut resources = world.stopping.values().map(|(resource, _)| resource.zip(self.0));
        let is_clear = resources.all(|both| both.is_some_and(|(other, own)| other != own));
        world.expect(is_clear, call, "sent its go before an older stop had landed");
        world.roll(call, "issue").map(drop)
    }

    fn resume(&self, world: &mut World, _: &mut bool, call: &mut Call<'_>) -> Outcome {
        world.expect(world.active.contains(&call.node().number()), call, "resumed without a run");
        let answer = world.roll(call, "resume").map(answer)?;
        if answer.is_finished() {
            world.active.remove(&call.node().number());
        }
        Ok(answer)
    }

    fn halt(&self, world: &mut World, has_failed: &mut bool, call: &mut Call<'_>) -> Outcome<()> {
        let was_active = world.active.remove(&call.node().number());
        world.expect(was_active || *has_failed, call, "was halted without a run");
        let turns = world.roll(call, "halt")? % 4;
        if world.stops_slowly && was_active {
            world.stopping.insert(call.node().number(), (self.0, turns));
        }
        Ok(())
    }

    /// A checkpoint comes before the issue step, so this may also reach an action that never issued.
    fn halt_after_crash(&self, world: &mut World, _: &mut bool, call: &mut Call<'_>) -> Outcome<()> {
        world.orphans.remove(&call.node().number());
        world.roll(call, "halt").map(drop)
    }

    fn has_stopped(&self, world: &mut World, _: &mut bool, call: &mut Call<'_>) -> Outcome<bool> {
        let own = call.node().number();
        match world.stopping.get_mut(&own) {
            Some((_, turns @ 1..)) => *turns -= 1,
            _ => _ = world.stopping.remove(&own),
        }
        Ok(!world.stopping.contains_key(&own))
    }
}

fn owner(call: &Call<'_>) -> usize {
    call.node().ancestors().nth(1).unwrap().number()
}

pub(crate) fn registry() -> Registry<World> {
    let mut nodes = Registry::new();
    nodes.condition_with("Check", |world: &mut World, (): &(), call| Ok(world.roll(call, "check")? % 2 == 0));
    nodes.stateful("Act", |()| Ok(Act(None)));
    nodes.stateful("Arm", |()| Ok(Act(Some("arm")))).uses(["arm"]);
    nodes.stateful("Base", |()| Ok(Act(Some("base")))).uses(["base"]);
    nodes.instant_with("Open", |world, (): &(), call| {
        let is_new = world.open.insert(owner(call));
        world.expect(is_new, call, "began again without a clean-up");
        Ok(())
    });
    nodes.instant_with("Close", |world, (): &(), call| {
        let was_open = world.open.remove(&owner(call));
        world.expect(was_open || world.has_repeated_a_tick, call, "cleaned up twice");
        Ok(())
    });
    nodes
}

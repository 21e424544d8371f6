//! The leaves of a search. They answer by dice, and for two trees, keep both in one world.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tickwood::outline::{EntryId, NodeId, NodeKind, NodeRef, PortRef};
use tickwood::{Action, Answer, Call, Outcome, Value};

use super::rules::Rules;

/// The choices of one move. Those past the ones given come out as 0.
#[derive(Default)]
pub(super) struct Dice {
    /// Each with its number of sides.
    pub(super) rolls: Vec<(usize, usize)>,
    pub(super) next: usize,
}

impl Dice {
    pub(super) fn roll(&mut self, sides: usize) -> usize {
        if self.next == self.rolls.len() {
            self.rolls.push((0, sides));
        }
        self.next += 1;
        self.rolls[self.next - 1].0
    }
}

/// What a leaf does in one call: its answer, and the class that it writes to each of some ports.
#[derive(Clone, Hash, PartialEq)]
pub(super) struct Reply {
    answer: Answer,
    writes: Vec<(String, usize)>,
}

/// What keeps two trees in one world.
#[derive(Clone, Default, Hash)]
pub(super) struct Joint {
    /// This tick's replies of conditions, by their identity and their inputs.
    pub(super) conditions: BTreeMap<(u64, u64), Reply>,
    /// The class that the host gave each variable.
    pub(super) values: BTreeMap<usize, usize>,
    /// The action calls that one tree has made, and the other has yet to.
    pub(super) pending: VecDeque<(u64, Reply)>,
    pub(super) ahead: usize,
    pub(super) differs: bool,
}

/// What the world did, for a scenario to do again.
#[derive(Clone)]
pub(super) enum Deed {
    Answered {
        side: usize,
        leaf: NodeId,
        answer: Answer,
        writes: Vec<(String, Value)>,
        condition: Option<(u64, u64)>,
    },
    Set {
        side: usize,
        entry: EntryId,
        value: Value,
        at_start: bool,
    },
    Expired {
        side: usize,
        node: NodeId,
    },
}

/// The world of a search. A node can do nothing with it, so any node that is written for every world suits it.
pub struct World {
    pub(super) rules: Arc<Rules>,
    pub(super) side: usize,
    pub(super) dice: Dice,
    /// Only for two trees.
    pub(super) joint: Option<Joint>,
    /// Only while a witness is being made.
    pub(super) deeds: Option<Vec<Deed>>,
}

/// Equal for the leaves that stand for one thing in the world, as far as their names tell.
pub(super) fn identity(leaf: NodeRef<'_>) -> u64 {
    hash((leaf.name(), leaf.type_name()))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl World {
    pub(super) fn note(&mut self, deed: impl FnOnce() -> Deed) {
        self.deeds.iter_mut().zip(Some(deed)).for_each(|(deeds, deed)| deeds.push(deed()));
    }

    fn answer(&mut self, call: &mut Call<'_>, verb: &str) -> Answer {
        let (leaf, side) = (call.node(), self.side);
        let key = self.joint.as_ref().map(|_| (identity(leaf), self.inputs(call)));
        let condition = key.filter(|_| leaf.kind() == NodeKind::Condition);
        let reply = match (key, condition) {
            (_, Some(key)) => self.ask(key, leaf),
            (Some(key), None) => self.act(hash((key, verb)), |world| world.choose(leaf)),
            (None, None) => self.choose(leaf),
        };
        let mut writes = Vec::new();
        for (name, class) in reply.writes {
            if let Some(port) = leaf.ports().find(|port| port.name == name)
                && let Some(value) = self.classes(port).get(class)
            {
                call.set_value(port.entry.id(), Some(value.clone()));
                writes.push((name, value.clone()));
            }
        }
        self.note(|| Deed::Answered { side, leaf: leaf.id(), answer: reply.answer, writes, condition });
        reply.answer
    }

    /// The values that a leaf may write to a port, as far as the tree can tell them apart.
    fn classes(&self, port: PortRef<'_>) -> &[Value] {
        match self.rules.variable(self.side, port.entry.id()) {
            Some((_, variable))
                if variable.matters && port.direction.is_none_or(|direction| direction.writes()) =>
            {
                &variable.classes
            }
            _ => &[],
        }
    }

    fn choose(&mut self, leaf: NodeRef<'_>) -> Reply {
        // The first run that is found is the one shown, and one whose actions take time is the clearest.
        let answers = &[Answer::Running, Answer::Success, Answer::Failure]
            [usize::from(leaf.kind() == NodeKind::Condition)..];
        let answer = answers[self.dice.roll(answers.len())];
        let mut writes = Vec::new();
        for port in leaf.ports() {
            if let count @ 1.. = self.classes(port).len() {
                writes.extend(
                    self.dice.roll(count + 1).checked_sub(1).map(|class| (port.name.to_owned(), class)),
                );
            }
        }
        Reply { answer, writes }
    }

    /// Tells calls with different ports apart. A value counts if the tree chose it; otherwise its entry does.
    fn inputs(&self, call: &Call<'_>) -> u64 {
        let leaf = call.node();
        let given = |(name, text): (&str, &str)| {
            let port = leaf.ports().find(|port| port.name == name);
            let Some((port, (index, variable))) =
                port.and_then(|port| Some((port, self.rules.variable(self.side, port.entry.id())?)))
            else {
                return hash((name, text));
            };
            let is_read = port.direction.is_none_or(|direction| direction.reads());
            let chosen = call.value(port.entry.id()).filter(|_| variable.by_tree && variable.matters);
            match chosen.or(port.entry.initial_value()).filter(|_| is_read) {
                Some(value) => hash((name, value.to_string().as_str())),
                None => hash((name, index)),
            }
        };
        leaf.attributes().filter(|(name, _)| !name.starts_with('_')).map(given).fold(0, u64::wrapping_add)
    }

    fn ask(&mut self, key: (u64, u64), leaf: NodeRef<'_>) -> Reply {
        let known = self.joint.as_ref().and_then(|joint| joint.conditions.get(&key)).cloned();
        let reply = known.unwrap_or_else(|| self.choose(leaf));
        self.joint.get_or_insert_default().conditions.insert(key, reply.clone());
        reply
    }

    /// Matches an action call with the other tree's, which then gets the same reply.
    fn act(&mut self, call: u64, choose: impl FnOnce(&mut Self) -> Reply) -> Reply {
        let joint = self.joint.get_or_insert_default();
        if joint.ahead != self.side
            && let Some((expected, reply)) = joint.pending.pop_front()
        {
            if expected == call {
                return reply;
            }
            joint.differs = true;
        }
        let reply = choose(self);
        let joint = self.joint.get_or_insert_default();
        if !joint.differs {
            joint.ahead = self.side;
            joint.pending.push_back((call, reply.clone()));
        }
        reply
    }
}

pub(super) struct Free;

impl Action<World> for Free {
    type Run = ();

    fn start(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Ok(world.answer(call, "start"))
    }

    fn issue(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Ok(world.answer(call, "resume"))
    }

    fn halt(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        if world.joint.is_some() {
            let key = (identity(call.node()), world.inputs(call));
            world.act(hash((key, "halt")), |_| Reply { answer: Answer::Skipped, writes: Vec::new() });
        }
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }
}

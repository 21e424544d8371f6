//! The states of one or two trees, and the moves between them. A move is one step of the real engine.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId, NodeRef, Origin, Outline};
use tickwood::stepping::{Mark, Pause, Stepped};
use tickwood::{Answer, Instance, Observer, TickError};

use super::property::Monitor;
use super::rules::{Host, Rules};
use super::uses::reach;
use super::world::{Deed, Dice, Free, Joint, World, identity};
use super::{Explorer, Property, Subject};
use crate::Error;
use crate::scenario::add_stand_ins;
use crate::simulation::entries;

#[derive(Clone, Copy, Hash, PartialEq)]
enum Position {
    Ready,
    Paused(Pause),
    /// `None` is an error.
    Ended(Option<Answer>),
}

#[derive(Clone, Hash)]
pub(super) struct State {
    sides: Vec<(Mark, Position)>,
    joint: Option<Joint>,
    /// A bit for each guard whose condition has given its answer in this tick.
    satisfied: u64,
}

impl State {
    pub(super) fn bytes(&self) -> usize {
        let joint = self.joint.as_ref().map_or(0, |joint| joint.conditions.len() + joint.pending.len() + 8);
        self.sides.iter().map(|(mark, _)| mark.bytes() + 100).sum::<usize>() + joint * 64
    }
}

pub(super) enum End {
    Tick(Answer),
    Violation(usize),
    Error,
}

pub(super) struct Move {
    pub(super) to: State,
    /// How many passes and loops it took from the tick's budget.
    pub(super) drawn: u32,
    pub(super) end: Option<End>,
}

/// What states leave out. A search starts with both shortcuts, and gives up one if it could matter.
#[derive(Clone, Copy)]
pub(super) struct Shortcuts {
    /// The host's values and the answers of conditions, once the pass is beyond every node that reads them.
    pub(super) forgets: bool,
    /// How much of the pass budget is spent.
    pub(super) ignores_budget: bool,
}

pub(super) struct Machine<'a> {
    pub(super) explorer: &'a Explorer,
    pub(super) subjects: Vec<Subject<'a>>,
    pub(super) instances: Vec<Instance<World>>,
    pub(super) world: World,
    pub(super) shortcuts: Shortcuts,
    pub(super) start: State,
    pub(super) has_forgotten: bool,
    pub(super) watcher: Watcher,
    /// For each tree, how far into a pass each condition can be asked.
    last_asked: Vec<HashMap<u64, usize>>,
}

/// Hears one step.
#[derive(Default)]
pub(super) struct Watcher {
    monitors: Vec<Monitor>,
    satisfied: u64,
    /// For each tree, the nodes at which the world has a choice. A step ends before its second one.
    choices: Vec<Vec<bool>>,
    side: usize,
    has_choice: bool,
    pub(super) ticked: Vec<NodeId>,
    pub(super) calls: Vec<(NodeId, LeafCall)>,
}

impl Watcher {
    fn hear(&mut self, node: NodeId, answer: Answer) {
        for (index, monitor) in self.monitors.iter().enumerate() {
            self.satisfied |= u64::from(monitor.is_satisfied_by(node, answer)) << index;
        }
    }
}

impl Observer for Watcher {
    fn pauses_before(&mut self, node: NodeRef<'_>) -> bool {
        self.ticked.push(node.id());
        self.choices[self.side][node.id().index()] && std::mem::replace(&mut self.has_choice, true)
    }

    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        self.calls.push((leaf.id(), call));
        if let LeafCall::Check(answer) | LeafCall::Start(answer) | LeafCall::Resume(answer) = call {
            self.hear(leaf.id(), answer);
        }
    }

    fn answered(&mut self, node: NodeRef<'_>, answer: Answer) {
        // A halt can tick a node too, and does not pause.
        self.ticked.push(node.id());
        // A leaf that repeats an old answer has not been asked.
        if !self.monitors.is_empty() && !node.kind().is_leaf() {
            self.hear(node.id(), answer);
        }
    }

    fn wants_writes(&self) -> bool {
        false
    }
}

/// Time stands still, so a running timer's deadline is free to hold the number of its group.
const FIRST_GROUP: Duration = Duration::from_nanos(1 << 63);

impl<'a> Machine<'a> {
    pub(super) fn new(
        explorer: &'a Explorer,
        subjects: &[Subject<'a>],
        properties: &[Property],
    ) -> Result<Self, Error> {
        if properties.len() > 64 {
            return Err(Error::Input("one search can check at most 64 properties".into()));
        }
        let mut instances =
            subjects.iter().map(|subject| start(explorer, *subject)).collect::<Result<Vec<_>, _>>()?;
        let rules = Rules::new(explorer, &instances)?;
        let monitors =
            properties.iter().map(|property| Monitor::new(property, instances[0].tree().outline()));
        let mut watcher = Watcher { monitors: monitors.collect::<Result<_, _>>()?, ..Watcher::default() };
        let mut last_asked = vec![HashMap::new(); instances.len()];
        for (side, instance) in instances.iter_mut().enumerate() {
            let lazy = rules.variables.iter().filter(|variable| variable.is_lazy);
            instance.track_unset_reads(lazy.filter_map(|variable| variable.entries[side]).collect());
            let outline = instance.tree().outline();
            let choices = watcher.choices.push_mut(vec![false; outline.nodes().len()]);
            for node in outline.nodes() {
                let is_free = node.origin() == Origin::Unknown;
                choices[node.id().index()] =
                    is_free || rules.named_by(side, node).any(|variable| variable.host == Host::Always);
                if is_free {
                    let last: &mut usize = last_asked[side].entry(identity(node)).or_default();
                    *last = reach(node).max(*last);
                }
            }
        }
        let sides = instances.iter().map(|instance| (instance.mark(|_| true), Position::Ready)).collect();
        let mut machine = Self {
            explorer,
            subjects: subjects.to_vec(),
            start: State { sides, joint: (instances.len() > 1).then(Joint::default), satisfied: 0 },
            instances,
            world: World { rules: Arc::new(rules), side: 0, dice: Dice::default(), joint: None, deeds: None },
            shortcuts: Shortcuts { forgets: true, ignores_budget: true },
            has_forgotten: false,
            watcher,
            last_asked,
        };
        machine.world.joint = machine.start.joint.clone();
        machine.start = machine.capture(vec![Position::Ready; subjects.len()]);
        Ok(machine)
    }

    pub(super) fn outline(&self, side: usize) -> &Arc<Outline> {
        self.instances[side].tree().outline()
    }

    /// Makes every move from a state, always in the same order. `visit` sees the machine as each one left it.
    pub(super) fn moves<T>(
        &mut self,
        from: &State,
        mut visit: impl FnMut(&mut Self, Move) -> ControlFlow<T>,
    ) -> Result<Option<T>, Error> {
        // Each attempt has the host's values that have proved to be needed, and the first few rolls.
        let mut attempts = vec![(Vec::new(), Vec::new())];
        while let Some((values, rolls)) = attempts.pop() {
            let given = rolls.len();
            self.world.dice = Dice { rolls, next: 0 };
            let (side, stepped) = self.step(from, &values);
            let rolls = std::mem::take(&mut self.world.dice.rolls);
            if let Some(entry) = self.instances[side].first_unset_read() {
                for value in self.values_for(entry, &values)?.into_iter().rev() {
                    attempts.push(([values.as_slice(), &[value]].concat(), rolls[..given].to_vec()));
                }
                continue;
            }
            for (at, &(_, sides)) in rolls.iter().enumerate().skip(given) {
                attempts.extend(
                    (1..sides).rev().map(|roll| (values.clone(), [&rolls[..at], &[(roll, sides)]].concat())),
                );
            }
            let made = self.finish(from, side, stepped)?;
            if let ControlFlow::Break(result) = visit(self, made) {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Each variable and class that an entry may turn out to have.
    fn values_for(&self, entry: EntryId, tried: &[(usize, usize)]) -> Result<Vec<(usize, usize)>, Error> {
        let (index, variable) =
            self.world.rules.variable(self.world.side, entry).expect("only variables are tracked");
        if variable.classes.is_empty() || tried.iter().any(|(other, _)| *other == index) {
            let key = &variable.key;
            return Err(Error::Inconclusive(format!(
                "the entry `{key}` is read before it is written; give its first value with `--set {key}=VALUE`"
            )));
        }
        Ok(match self.world.joint.as_ref().and_then(|joint| joint.values.get(&index)) {
            Some(&class) => vec![(index, class)],
            None => (0..variable.classes.len()).map(|class| (index, class)).collect(),
        })
    }

    /// The tree that owes calls goes next, or else the one that has come less far.
    fn next_side(&self, from: &State) -> usize {
        let progress = |side: &usize| match from.sides[*side].1 {
            Position::Ready => 0,
            Position::Paused(pause) => {
                (self.outline(*side).node(pause.node).number() << 24) / self.outline(*side).nodes().len()
            }
            Position::Ended(_) => usize::MAX,
        };
        let owing =
            from.joint.as_ref().filter(|joint| !joint.pending.is_empty()).map(|joint| 1 - joint.ahead);
        owing.or_else(|| (0..from.sides.len()).min_by_key(progress)).unwrap_or(0)
    }

    fn step(&mut self, from: &State, values: &[(usize, usize)]) -> (usize, Result<Stepped, TickError>) {
        let side = self.next_side(from);
        self.instances.iter_mut().zip(&from.sides).for_each(|(instance, (mark, _))| instance.return_to(mark));
        (self.world.side, self.world.joint) = (side, from.joint.clone());
        self.world.deeds.iter_mut().for_each(Vec::clear);
        if from.sides.iter().all(|(_, position)| *position == Position::Ready) {
            self.between_ticks();
        }
        for &(index, class) in values {
            let variable = &self.world.rules.variables[index];
            let (at_start, matters) = (variable.host != Host::Always, variable.matters);
            self.set(side, index, class, at_start);
            self.world
                .joint
                .iter_mut()
                .filter(|_| matters)
                .for_each(|joint| _ = joint.values.insert(index, class));
        }
        let pause = if let Position::Paused(pause) = from.sides[side].1 { Some(pause) } else { None };
        let watcher = &mut self.watcher;
        (watcher.side, watcher.satisfied, watcher.has_choice) = (side, from.satisfied, pause.is_some());
        watcher.ticked.clear();
        watcher.calls.clear();
        (side, self.instances[side].step(&mut self.world, pause, watcher))
    }

    fn set(&mut self, side: usize, index: usize, class: usize, at_start: bool) {
        let variable = &self.world.rules.variables[index];
        let (Some(entry), value) = (variable.entries[side], variable.classes[class].clone()) else { return };
        // An entry that does not matter may have a type that no stand-in value fits. The step then says so.
        _ = self.instances[side].set(entry, value.clone());
        self.world.note(|| Deed::Set { side, entry, value, at_start });
    }

    /// The host writes what it likes, and any timers end.
    fn between_ticks(&mut self) {
        let rules = self.world.rules.clone();
        for (index, variable) in
            rules.variables.iter().enumerate().filter(|(_, variable)| variable.host == Host::Maybe)
        {
            if let Some(class) = self.world.dice.roll(variable.classes.len() + 1).checked_sub(1) {
                (0..self.instances.len()).for_each(|side| self.set(side, index, class, false));
            }
        }
        let mut ends = HashMap::new();
        for (side, node, group) in self.timers() {
            if *ends.entry(group).or_insert_with(|| self.world.dice.roll(2) == 1) {
                self.instances[side].set_deadline(node, Duration::ZERO, &mut ());
                self.world.note(|| Deed::Expired { side, node });
            }
        }
    }

    fn timers(&self) -> Vec<(usize, NodeId, Duration)> {
        let sides = self.instances.iter().enumerate();
        sides
            .flat_map(|(side, instance)| instance.timers().map(move |(node, end)| (side, node, end)))
            .collect()
    }

    /// Each timer of one tree is free. In two trees, those of one length that start in one tick end together.
    fn group_timers(&mut self) {
        let mut groups = HashMap::new();
        for (count, (side, node, end)) in (0..).zip(self.timers()) {
            let group = if self.instances.len() > 1 { *groups.entry(end).or_insert(count) } else { count };
            self.instances[side].set_deadline(node, FIRST_GROUP + Duration::from_nanos(group), &mut ());
        }
    }

    fn finish(
        &mut self,
        from: &State,
        side: usize,
        stepped: Result<Stepped, TickError>,
    ) -> Result<Move, Error> {
        let whole_budget = self.outline(side).pass_budget() - 1;
        let mut positions: Vec<_> = from.sides.iter().map(|(_, position)| *position).collect();
        let before = if let Position::Paused(pause) = positions[side] { pause.budget } else { whole_budget };
        let left;
        (positions[side], left) = match stepped {
            Ok(Stepped::Paused(pause)) if self.shortcuts.ignores_budget => {
                (Position::Paused(Pause { budget: whole_budget, ..pause }), pause.budget)
            }
            Ok(Stepped::Paused(pause)) => (Position::Paused(pause), pause.budget),
            Ok(Stepped::Ended(answer, left)) => (Position::Ended(Some(answer)), left),
            Err(error) => (Position::Ended(None), self.check_is_real(side, &error).map(|()| before)?),
        };
        let is_over = positions.iter().all(|position| matches!(position, Position::Ended(_)));
        if let Some(joint) = &mut self.world.joint {
            joint.differs |= !joint.pending.is_empty()
                && matches!(positions[1 - joint.ahead], Position::Ended(_))
                || is_over && positions[0] != positions[1];
            if joint.differs || joint.pending.is_empty() {
                (joint.pending, joint.ahead) = Default::default();
            }
        }
        let end = is_over.then(|| self.judge(positions[0]));
        if is_over {
            self.group_timers();
            self.watcher.satisfied = 0;
            positions.fill(Position::Ready);
        }
        Ok(Move { to: self.capture(positions), drawn: before - left, end })
    }

    /// An error could be the fault of a value that the search made up.
    fn check_is_real(&self, side: usize, error: &TickError) -> Result<(), Error> {
        let mut named = self.world.rules.named_by(side, self.outline(side).node(error.node()));
        let is_made_up = |variable: &&super::rules::Variable| {
            !variable.matters || variable.by_leaf || matches!(variable.host, Host::Always | Host::Maybe)
        };
        match named.find(is_made_up).filter(|_| error.kind() != tickwood::ErrorKind::UnsetEntry) {
            Some(variable) => Err(Error::Inconclusive(format!(
                "no value that was tried suits the entry `{}`: {error}",
                variable.key
            ))),
            None => Ok(()),
        }
    }

    fn judge(&self, ending: Position) -> End {
        let Watcher { monitors, satisfied, .. } = &self.watcher;
        let is_violated =
            |index: &usize| monitors[*index].is_violated(&self.instances[0], satisfied >> index & 1 == 1);
        match (ending, (0..monitors.len()).find(is_violated)) {
            _ if self.world.joint.as_ref().is_some_and(|joint| joint.differs) => End::Violation(0),
            (_, Some(index)) => End::Violation(index),
            (Position::Ended(Some(answer)), None) => End::Tick(answer),
            (_, None) => End::Error,
        }
    }

    fn capture(&mut self, positions: Vec<Position>) -> State {
        let is_between_ticks = positions.iter().all(|position| *position == Position::Ready);
        let forgets = self.shortcuts.forgets;
        let next: Vec<_> = (positions.iter().enumerate())
            .map(|(side, position)| match position {
                Position::Paused(pause) if forgets => self.outline(side).node(pause.node).number(),
                Position::Ended(_) if forgets => usize::MAX,
                _ => 0,
            })
            .collect();
        let (rules, is_pair) = (&self.world.rules, next.len() > 1);
        let is_spent = |index: usize| {
            let variable = &rules.variables[index];
            let is_behind = || variable.last_read.iter().zip(&next).all(|(last, next)| last < next);
            variable.host == Host::Always
                && (is_between_ticks || !(is_pair && variable.by_leaf) && is_behind())
        };
        let has_forgotten = std::cell::Cell::new(false);
        let marks = self.instances.iter().enumerate().map(|(side, instance)| {
            instance.mark(|entry| {
                rules.variable(side, entry).is_none_or(|(index, variable)| {
                    has_forgotten.update(|before| before || !is_between_ticks && is_spent(index));
                    variable.matters && !is_spent(index)
                })
            })
        });
        let sides = marks.zip(positions).collect();
        self.has_forgotten |= has_forgotten.get();
        let mut joint = self.world.joint.take();
        if let Some(joint) = &mut joint {
            joint.values.retain(|index, _| !is_spent(*index));
            joint.conditions.retain(|(identity, _), _| {
                let is_ahead = |(last, next): (&HashMap<u64, usize>, &usize)| {
                    last.get(identity).is_some_and(|last| last >= next)
                };
                !is_between_ticks && self.last_asked.iter().zip(&next).any(is_ahead)
            });
        }
        State { sides, joint, satisfied: self.watcher.satisfied }
    }
}

fn start(explorer: &Explorer, (project, tree): Subject<'_>) -> Result<Instance<World>, Error> {
    let (mut nodes, mut project) = (explorer.nodes.clone(), project.clone());
    add_stand_ins(nodes.unknown_leaves(|_| Ok(Free)), explorer.stand_ins.clone());
    let keys = explorer.blackboard.keys().filter(|key| !key.contains('/'));
    keys.for_each(|key| _ = project.declare_entry(key));
    let tree = tree.map_or_else(|| nodes.compile(&project), |id| nodes.compile_tree(&project, id))?;
    // The state of a user's action is not in a mark, so a search would merge states that differ.
    let is_users_leaf = |node: &NodeRef<'_>| node.kind().is_leaf() && node.origin() == Origin::Registered;
    if let Some(leaf) = tree.outline().nodes().find(is_users_leaf) {
        let name = tickwood::quote(leaf.type_name());
        return Err(Error::Input(format!(
            "the leaf {name} cannot run in a search; leave it out of the explorer's nodes, and it gives every answer"
        )));
    }
    let mut instance = tree.instance();
    for (entry, value) in entries(&explorer.blackboard, tree.outline())? {
        instance.set(entry, value)?;
    }
    Ok(instance)
}

//! Turns a path through the states into a scenario, and checks that `run` plays it the same way.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU64;
use std::ops::ControlFlow::{Break, Continue};

use hashbrown::HashMap;
use tickwood::observer::LeafCall;
use tickwood::outline::{NodeId, NodeRef, Outline};
use tickwood::{Answer, Printable};
use unicode_width::UnicodeWidthStr;

use super::machine::Machine;
use super::world::Deed;
use crate::json::Json;
use crate::trace::Happening;
use crate::{Event, LeafScript, Narrator, Scenario};

/// A run that shows something. It has been played through [`Simulation`](crate::Simulation).
///
/// `Display` tells it as `tickwood run` would, with terminal colours, or for two trees, side by side.
#[derive(Clone, Debug)]
pub struct Witness {
    scenario: Scenario,
    story: String,
}

/// What one tree did on a path.
#[derive(Default)]
struct Part {
    /// Each with its tick.
    deeds: Vec<(NonZeroU64, Deed)>,
    calls: Vec<(NodeId, LeafCall)>,
}

/// What one tree did in a simulation.
#[derive(Default)]
struct Replay {
    story: String,
    /// For each tick, a line for each call and for the answer.
    lines: Vec<Vec<String>>,
}

impl Witness {
    /// A scenario that plays the run. After a comparison it suits both trees.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// How many ticks the run has.
    pub fn ticks(&self) -> u64 {
        self.scenario.ticks.map_or(0, u64::from)
    }

    /// `None` if a shortcut of the search made a path that no world gives.
    pub(super) fn along(path: &[u32], machine: &mut Machine<'_>) -> Option<Self> {
        machine.world.deeds = Some(Vec::new());
        let followed = follow(path, machine);
        machine.world.deeds = None;
        let (ticks, parts) = followed?;

        let mut base = Scenario { ticks: Some(ticks), ..Scenario::new() };
        base.stand_ins.clone_from(&machine.explorer.stand_ins);
        let own: Vec<_> = (parts.iter().enumerate())
            .map(|(side, part)| {
                let base = Scenario { blackboard: machine.explorer.blackboard.clone(), ..base.clone() };
                scenario_of(part, machine.outline(side), base)
            })
            .collect::<Option<_>>()?;
        let keys = (0..own.len()).map(|side| Scenario::tree_key(machine.outline(side)));
        let apart = Scenario { for_tree: keys.zip(own.clone()).collect(), ..base };
        [own.into_iter().reduce(merge)?, apart].into_iter().find_map(|scenario| {
            let replays = parts.iter().enumerate().map(|(side, part)| replay(&scenario, machine, side, part));
            let story = match &replays.collect::<Option<Vec<_>>>()?[..] {
                [first, second] => {
                    side_by_side([0, 1].map(|side| machine.outline(side).root().file()), first, second)
                }
                one => one.first()?.story.clone(),
            };
            Some(Self { scenario, story })
        })
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.story)
    }
}

fn follow(path: &[u32], machine: &mut Machine<'_>) -> Option<(NonZeroU64, Vec<Part>)> {
    let mut parts: Vec<_> = machine.instances.iter().map(|_| Part::default()).collect();
    let (mut state, mut ended, mut conditions) = (machine.start.clone(), 0, HashMap::new());
    for &ordinal in path {
        let mut ordinals = 0..;
        let made =
            machine.moves(
                &state,
                |_, made| if ordinals.next() == Some(ordinal) { Break(made) } else { Continue(()) },
            );
        let (made, tick) = (made.ok()??, NonZeroU64::new(ended + 1)?);
        parts[machine.world.side].calls.extend(&machine.watcher.calls);
        for deed in machine.world.deeds.iter().flatten() {
            if let Deed::Answered { answer, condition: Some(key), .. } = deed
                && conditions.entry((tick, *key)).or_insert(*answer) != answer
            {
                return None;
            }
            let (Deed::Answered { side, .. } | Deed::Set { side, .. } | Deed::Expired { side, .. }) = deed;
            parts[*side].deeds.push((tick, deed.clone()));
        }
        (state, ended) = (made.to, ended + u64::from(made.end.is_some()));
    }
    Some((NonZeroU64::new(ended)?, parts))
}

fn scenario_of(part: &Part, outline: &Outline, mut scenario: Scenario) -> Option<Scenario> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for node in outline.nodes() {
        *counts.entry(node.name()).or_default() += 1;
        *counts.entry(node.type_name()).or_default() += usize::from(node.name() != node.type_name());
    }
    let key = |node: NodeRef<'_>| match node.name() {
        name if counts[name] == 1 && !name.starts_with('#') => name.to_owned(),
        _ => format!("#{}", node.number()),
    };
    let mut leaves: BTreeMap<NodeId, (String, Vec<BTreeMap<String, Json>>)> = BTreeMap::new();
    let mut events = BTreeMap::new();
    for (tick, deed) in &part.deeds {
        match deed {
            Deed::Answered { leaf, answer, writes, .. } => {
                let (letters, outputs) = leaves.entry(*leaf).or_default();
                letters.push_str(&answer.name()[..1]);
                outputs
                    .push(writes.iter().map(|(port, value)| (port.clone(), Json(value.clone()))).collect());
            }
            Deed::Set { entry, value, at_start: true, .. } => {
                scenario.blackboard.entry(outline.entry(*entry).path()).or_insert(Json(value.clone()));
            }
            Deed::Set { entry, value, .. } => {
                let event = events.entry(*tick).or_insert(Event::before(*tick));
                event.set.insert(outline.entry(*entry).path(), Json(value.clone()));
            }
            Deed::Expired { node, .. } => {
                events.entry(*tick).or_insert(Event::before(*tick)).expire.push(key(outline.node(*node)));
            }
        }
    }
    for (leaf, (letters, mut outputs_by_call)) in leaves {
        while outputs_by_call.pop_if(|outputs| outputs.is_empty()).is_some() {}
        let script = LeafScript { answers: letters.parse().ok()?, outputs_by_call, ..LeafScript::default() };
        // A leaf with no script succeeds, and the other tree may not have this one.
        if letters.contains(['F', 'R']) || !script.outputs_by_call.is_empty() {
            scenario.leaves.insert(key(outline.node(leaf)), script);
        }
    }
    scenario.events = events.into_values().collect();
    // Timers must end only when an event says so.
    scenario.period_ms = Some(0.0);
    Some(scenario)
}

/// One scenario for both trees. Only playing it shows whether it is right.
fn merge(mut first: Scenario, second: Scenario) -> Scenario {
    let length = |script: &LeafScript| String::from(script.answers.clone()).len();
    for (key, script) in second.leaves {
        if first.leaves.get(&key).is_none_or(|own| length(own) < length(&script)) {
            first.leaves.insert(key, script);
        }
    }
    first.blackboard.extend(second.blackboard);
    let is_new = |event: &Event| !first.events.contains(event);
    first.events.extend(second.events.into_iter().filter(is_new).collect::<Vec<_>>());
    first
}

/// `None` unless the scenario makes the calls that the search saw.
fn replay(scenario: &Scenario, machine: &mut Machine<'_>, side: usize, part: &Part) -> Option<Replay> {
    let (project, tree) = machine.subjects[side];
    let mut simulation = scenario.start(&machine.explorer.nodes, project, tree).ok()?;
    let (mut narrator, mut story, mut lines, mut calls) =
        (Narrator::untimed(), Vec::new(), Vec::new(), Vec::new());
    let mut ending = String::new();
    while !simulation.is_over() {
        let ticked = simulation.tick(&mut machine.world).map(|tick| tick.answer());
        let tick = simulation.last_tick();
        calls.extend(tick.trace.events.iter().filter_map(|event| match *event {
            Happening::Called(leaf, call) => Some((leaf, call)),
            _ => None,
        }));
        let line = |(leaf, call, answer): (NodeRef<'_>, &str, Option<Answer>)| {
            let ports = leaf.attributes().filter(|(name, _)| !name.starts_with('_'));
            let ports: String = ports.map(|(name, value)| format!(" {name}={value:?}")).collect();
            let answer = answer.map(|answer| format!(": {answer}")).unwrap_or_default();
            Printable(&format!("{call} {}{ports}{answer}", leaf.name())).to_string()
        };
        let told = lines.push_mut(tick.leaf_calls().map(line).collect::<Vec<_>>());
        match ticked {
            Ok(answer) => {
                told.push(format!("the tree: {answer}"));
                narrator.tell(&tick, &mut story).ok()?;
            }
            Err(error) => {
                told.push(format!("error: {}", Printable(&error.to_string())));
                ending = format!("tick {}: {}\n", tick.instance.ticks(), told.join("\n  "));
                break;
            }
        }
    }
    narrator.finish(&mut story).ok()?;
    let is_whole = Some(simulation.instance().ticks()) == scenario.ticks.map(u64::from);
    (is_whole && calls == part.calls)
        .then_some(Replay { story: String::from_utf8(story).ok()? + &ending, lines })
}

fn side_by_side(files: [&str; 2], first: &Replay, second: &Replay) -> String {
    let mut rows = vec![(String::new(), Printable(files[0]).to_string(), Printable(files[1]).to_string())];
    for (tick, (left, right)) in (1..).zip(first.lines.iter().zip(&second.lines)) {
        let height = left.len().max(right.len());
        // The answers stand in one row.
        let cell = |lines: &[String], row: usize| match row + 1 == height {
            true => lines.last().cloned(),
            false => lines[..lines.len() - 1].get(row).cloned(),
        };
        rows.extend((0..height).map(|row| {
            let label = if row == 0 { format!("tick {tick}") } else { String::new() };
            (label, cell(left, row).unwrap_or_default(), cell(right, row).unwrap_or_default())
        }));
    }
    let width = rows.iter().map(|(_, left, _)| left.width()).max().unwrap_or(0);
    let line = |(label, left, right): &(String, String, String)| {
        let gap = " ".repeat(width - left.width());
        format!("{label:<9}{left}{gap}  |  {right}").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

//! Visits every state, tick by tick, so that the first violation is on a shortest run.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::ControlFlow::{Break, Continue};
use std::time::Instant;

use hashbrown::HashMap;
use tickwood::Answer;

use super::machine::{End, Machine, Move, State};
use super::{Explorer, Witness};
use crate::Error;

/// States that wait for their turn are kept whole. The others are only a hash.
const WAITING_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// Extra runs do no harm, as long as no violation is reported from one.
    Proof,
    /// There must be no extra runs.
    Survey,
}

/// A state, and one of its moves by its place in their order.
pub(super) type Turn = (u32, u32);

pub(super) struct Edge {
    pub(super) from: u32,
    pub(super) to: u32,
    drawn: u32,
    pub(super) ends_tick: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    /// How each state was first reached. State 0 is the start.
    pub(super) origins: Vec<Turn>,
    /// Those of one state are together.
    pub(super) edges: Vec<Edge>,
    /// The states with a move that ends the run.
    pub(super) finishers: Vec<u32>,
    pub(super) ticked: Vec<bool>,
    pub(super) can_succeed: bool,
    pub(super) first_error: Option<Turn>,
}

impl Graph {
    pub(super) fn len(&self) -> usize {
        self.origins.len()
    }

    /// The moves from the start up to and with this one.
    pub(super) fn path(&self, last: Turn) -> Vec<u32> {
        let earlier = |&(state, _): &Turn| (state > 0).then(|| self.origins[state as usize]);
        let mut path: Vec<_> =
            std::iter::successors(Some(last), earlier).map(|(_, ordinal)| ordinal).collect();
        path.reverse();
        path
    }

    /// Whether some tick can draw this much from its budget. One that can go round in a circle can.
    fn can_draw(&self, budget: u32) -> bool {
        let (mut unseen, mut first_edge) = (vec![0_u32; self.len()], vec![self.edges.len(); self.len()]);
        for (index, edge) in self.edges.iter().enumerate().rev() {
            unseen[edge.to as usize] += u32::from(!edge.ends_tick);
            first_edge[edge.from as usize] = index;
        }
        let mut ready: Vec<_> = (0..self.len()).filter(|&state| unseen[state] == 0).collect();
        let mut most = vec![0; self.len()];
        while let Some(state) = ready.pop() {
            for edge in self.edges[first_edge[state]..].iter().take_while(|edge| edge.from as usize == state)
            {
                let (to, drawn) = (edge.to as usize, most[state] + edge.drawn);
                if drawn >= budget {
                    return true;
                } else if !edge.ends_tick {
                    (most[to], unseen[to]) = (most[to].max(drawn), unseen[to] - 1);
                    ready.extend((unseen[to] == 0).then_some(to));
                }
            }
        }
        unseen.iter().any(|count| *count > 0)
    }
}

/// Searches until no shortcut can have changed the result.
pub(super) fn explore(
    explorer: &Explorer,
    machine: &mut Machine<'_>,
    goal: Goal,
) -> Result<(Graph, Option<(usize, Witness)>), Error> {
    let started = Instant::now();
    loop {
        let (graph, violation) = search(explorer, machine, started)?;
        let shortcuts = machine.shortcuts;
        if let Some((property, turn)) = violation {
            match Witness::along(&graph.path(turn), machine) {
                Some(witness) => return Ok((graph, Some((property, witness)))),
                None if shortcuts.forgets => machine.shortcuts.forgets = false,
                None if shortcuts.ignores_budget => machine.shortcuts.ignores_budget = false,
                None => {
                    return Err(Error::Inconclusive(
                        "a violation was found, but no scenario repeats it".into(),
                    ));
                }
            }
        } else if goal == Goal::Survey
            && shortcuts.forgets
            && machine.has_forgotten
            && graph.edges.iter().any(|edge| edge.drawn > 0)
        {
            // A second pass can read again what the first one forgot.
            machine.shortcuts.forgets = false;
        } else if shortcuts.ignores_budget && graph.can_draw(machine.outline(0).pass_budget() - 1) {
            machine.shortcuts.ignores_budget = false;
        } else {
            return Ok((graph, None));
        }
    }
}

/// Collects the bytes of a state, to be hashed at once.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

impl Bytes {
    fn key(&mut self, state: &State) -> [u64; 2] {
        self.0.clear();
        state.hash(self);
        let hash = xxhash_rust::xxh3::xxh3_128(&self.0);
        [hash as u64, (hash >> 64) as u64]
    }
}

fn search(
    explorer: &Explorer,
    machine: &mut Machine<'_>,
    started: Instant,
) -> Result<(Graph, Option<(usize, Turn)>), Error> {
    let ticked = vec![false; machine.outline(0).nodes().len()];
    let mut graph = Graph { origins: vec![(0, 0)], ticked, ..Graph::default() };
    let mut bytes = Bytes::default();
    let mut known: HashMap<_, u32> = HashMap::from([(bytes.key(&machine.start), 0)]);
    let (mut this_tick, mut next_tick) = (VecDeque::from([(0, machine.start.clone())]), VecDeque::new());
    let (mut waiting_bytes, mut moves) = (machine.start.bytes(), 0_u64);
    while let Some((from, state)) = this_tick.pop_front() {
        waiting_bytes -= state.bytes();
        let mut ordinals = 0..;
        let stopped = machine.moves(&state, |machine, Move { to, drawn, end }| {
            let turn = (from, ordinals.next().unwrap_or_default());
            if machine.instances.len() == 1 {
                machine.watcher.ticked.iter().for_each(|node| graph.ticked[node.index()] = true);
            }
            match end {
                Some(End::Violation(property)) => return Break(Ok((property, turn))),
                Some(End::Error) => _ = graph.first_error.get_or_insert(turn),
                Some(End::Tick(answer)) => graph.can_succeed |= answer == Answer::Success,
                None => {}
            }
            if !matches!(end, None | Some(End::Tick(Answer::Running))) {
                graph.finishers.push(from);
            }
            if !matches!(end, Some(End::Error)) {
                let to = *known.entry(bytes.key(&to)).or_insert_with(|| {
                    let id = graph.len() as u32;
                    graph.origins.push(turn);
                    waiting_bytes += to.bytes();
                    if end.is_some() { &mut next_tick } else { &mut this_tick }.push_back((id, to));
                    id
                });
                graph.edges.push(Edge { from, to, drawn, ends_tick: end.is_some() });
            }
            moves += 1;
            let is_time_to_look = moves.is_multiple_of(256);
            Break(Err(match () {
                () if graph.len() > explorer.max_states.min(u32::MAX as usize - 1) => "its budget of states",
                () if waiting_bytes > WAITING_BYTES || graph.edges.len() / 8 > explorer.max_states => {
                    "memory"
                }
                () if is_time_to_look && started.elapsed() > explorer.max_time => "its budget of time",
                () if is_time_to_look && !(explorer.progress)(graph.len()) => "patience",
                () => return Continue(()),
            }))
        })?;
        match stopped {
            Some(Ok(violation)) => return Ok((graph, Some(violation))),
            Some(Err(what)) => {
                return Err(Error::Inconclusive(format!(
                    "the search ran out of {what} after {} states",
                    graph.len()
                )));
            }
            None if this_tick.is_empty() => std::mem::swap(&mut this_tick, &mut next_tick),
            None => {}
        }
    }
    Ok((graph, None))
}

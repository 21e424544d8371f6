//! What a tree can and cannot do.

use std::sync::Arc;

use tickwood::outline::{NodeId, NodeRef, Outline};

use super::Witness;
use super::machine::Machine;
use super::search::Graph;
use crate::Error;

/// What a whole search found.
#[non_exhaustive]
pub struct Survey {
    /// How many states the tree has.
    pub states: usize,
    /// Whether any run ends in SUCCESS.
    pub can_succeed: bool,
    /// Whether any run ends at all.
    pub can_finish: bool,
    /// The shortest run after which the tree can never finish, if it could at first.
    pub stuck: Option<Witness>,
    /// The shortest run that ends in an error.
    pub error: Option<Witness>,
    outline: Arc<Outline>,
    never_ticked: Vec<NodeId>,
}

impl Survey {
    pub(super) fn of(graph: &Graph, machine: &mut Machine<'_>) -> Result<Self, Error> {
        let outline = machine.outline(0).clone();
        let is_ticked = |node: NodeRef<'_>| graph.ticked[node.id().index()];
        let highest = outline.nodes().filter(|node| !is_ticked(*node) && node.parent().is_none_or(is_ticked));
        let never_ticked = highest.map(NodeRef::id).collect();

        let can_finish = can_finish(graph);
        // States between ticks are numbered in the order of their ticks.
        let between_ticks = graph.edges.iter().filter(|edge| edge.ends_tick).map(|edge| edge.to as usize);
        let stuck = between_ticks.filter(|&state| can_finish[0] && !can_finish[state]).min();
        let [stuck, error] = [stuck.map(|state| graph.origins[state]), graph.first_error].map(|turn| {
            let unrepeatable = || Error::Inconclusive("a fault was found, but no scenario repeats it".into());
            turn.map(|turn| Witness::along(&graph.path(turn), machine).ok_or_else(unrepeatable)).transpose()
        });
        let (states, can_succeed) = (graph.len(), graph.can_succeed);
        Ok(Self {
            states,
            can_succeed,
            can_finish: can_finish[0],
            stuck: stuck?,
            error: error?,
            outline,
            never_ticked,
        })
    }

    /// The nodes that no run ticks, without those beneath them.
    pub fn never_ticked(&self) -> impl Iterator<Item = NodeRef<'_>> {
        self.never_ticked.iter().map(|&node| self.outline.node(node))
    }

    /// Whether every node can be ticked, the tree can succeed, and no run gets stuck or ends in an error.
    pub fn is_clean(&self) -> bool {
        self.never_ticked.is_empty() && self.can_succeed && self.stuck.is_none() && self.error.is_none()
    }
}

/// For each state, whether some run from it ends.
fn can_finish(graph: &Graph) -> Vec<bool> {
    let mut backwards: Vec<_> = graph.edges.iter().map(|edge| (edge.to, edge.from)).collect();
    backwards.sort_unstable();
    let (mut can_finish, mut found) = (vec![false; graph.len()], graph.finishers.clone());
    while let Some(state) = found.pop() {
        if !std::mem::replace(&mut can_finish[state as usize], true) {
            let into = backwards[backwards.partition_point(|(to, _)| *to < state)..].iter();
            found.extend(into.take_while(|(to, _)| *to == state).map(|(_, from)| from));
        }
    }
    can_finish
}

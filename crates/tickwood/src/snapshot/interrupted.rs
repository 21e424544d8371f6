//! Brings the last checkpoint of a run up to date after a stop or an error has halted the tree.
//!
//! The checkpoint keeps the mission's place, which the halted instance has forgotten. But it must not promise what
//! the halt has undone: an action that is going, or the first child of a `Finally` that has since cleaned up.

use std::ops::Range;

use super::SnapshotError;
use super::format::{Node, Reply, Run, State};
use super::take::named_entries;
use crate::outline::{EntryId, NodeId, NodeRef};
use crate::prelude::HashMap;
use crate::{Answer, Instance, Status};

/// The numbers of a node and all beneath it.
fn numbers(node: NodeRef<'_>) -> Range<u32> {
    node.number() as u32..(node.number() + node.branch().len()) as u32
}

fn position(state: &State, node: NodeRef<'_>) -> Result<usize, usize> {
    state.nodes.binary_search_by_key(&node.number(), |stored| stored.number as usize)
}

impl<C: 'static> Instance<C> {
    /// `saved` as it must be now that this instance, which it was taken from, has been halted.
    pub(crate) fn after_halt(&self, saved: &State) -> Result<State, SnapshotError> {
        let (outline, mut state) = (self.tree.outline(), saved.clone());
        for node in state.nodes.iter_mut().filter(|node| node.run.is_some()) {
            if let Some(Run::Saved(_)) = node.run {
                (node.run, node.timer_ns) = (Some(Run::Restart), None);
            }
            let is_this = |id: NodeId| outline.node(id).number() == node.number as usize;
            node.is_at_rest = !self.state.stopping().iter().any(|stopping| is_this(stopping.node));
        }
        let running =
            saved.nodes.iter().filter(|node| node.status == Some(Reply::Running)).map(|node| node.number);
        let outliving = saved.clean_ups.iter().map(|clean_up| clean_up.owner);
        let numbered = running.chain(outliving).filter_map(|number| outline.numbered(number as usize));
        let mut owners: Vec<_> = numbered
            .chain(self.state.clean_ups().iter().map(|clean_up| outline.node(clean_up.owner)))
            .filter(|node| self.tree.0.ops[node.id().index()].shape.needs.has_clean_up)
            .collect();
        if !owners.is_empty() {
            owners.sort_unstable_by_key(|owner| owner.number());
            owners.dedup();
            self.merge_branches(&mut state, &owners, self.salvage()?.state);
        }
        state.stopping = self.stored_stopping(&state.nodes);
        Ok(state)
    }

    /// Takes what lies beneath each `Finally` from the `present` state. `owners` are in pre-order.
    fn merge_branches(&self, state: &mut State, owners: &[NodeRef<'_>], mut present: State) {
        let outline = self.tree.outline();
        let mut is_taken = vec![false; outline.nodes().len() + 1];
        for &owner in owners {
            let Some(clean_up) = owner.children().next_back().filter(|_| !is_taken[owner.number()]) else {
                continue;
            };
            let had_ended = position(state, clean_up)
                .is_ok_and(|at| matches!(state.nodes[at].status, Some(Reply::Success | Reply::Failure)));
            if had_ended && self.status(clean_up.id()) == Status::Idle {
                continue;
            }
            let own = position(state, owner).ok().map(|at| &mut state.nodes[at]);
            let taken = match own.filter(|own| own.status == Some(Reply::Running)) {
                // Its first child had finished, and must not run again. So it goes on waiting for its clean-up.
                Some(own) if own.index != Some(0) => {
                    present.clean_ups.retain(|stored| stored.owner != own.number);
                    self.note_answer(clean_up, &mut present);
                    numbers(clean_up)
                }
                own => {
                    if let Some(own) = own {
                        own.memory.clear();
                    }
                    numbers(owner).start + 1..numbers(owner).end
                }
            };
            taken.for_each(|number| is_taken[number as usize] = true);
        }
        state.nodes.retain(|node| !is_taken[node.number as usize]);
        state.nodes.extend(present.nodes.into_iter().filter(|node| is_taken[node.number as usize]));
        state.nodes.sort_unstable_by_key(|node| node.number);
        state.clean_ups = present.clean_ups;

        let taken_nodes = outline.nodes().filter(|node| is_taken[node.number()]);
        let named: hashbrown::HashSet<EntryId> = taken_nodes.flat_map(entries_named_by).collect();
        let entries: HashMap<_, _> = named_entries(outline)
            .map(|(id, info, owner, private)| {
                (
                    (owner, &*info.key, private),
                    named.contains(&id) || info.is_private && is_taken[owner as usize],
                )
            })
            .collect();
        let is_taken = |entry: &super::format::Entry| {
            entries.get(&(entry.owner, &*entry.key, entry.private)) == Some(&true)
        };
        state.entries.retain(|entry| !is_taken(entry));
        state.entries.extend(present.entries.into_iter().filter(is_taken));
    }

    /// Gives a clean-up that has run to its end the status that it left. One that was cut short stays IDLE.
    fn note_answer(&self, clean_up: NodeRef<'_>, present: &mut State) {
        let answers = self.state.activity.as_ref().map(|activity| &activity.clean_up_answers);
        let Some(&answer) = answers.and_then(|answers| answers.get(&clean_up.id())) else { return };
        if self.status(clean_up.id()) != Status::Idle {
            return;
        }
        let status = Some(if answer == Answer::Failure { Reply::Failure } else { Reply::Success });
        match position(present, clean_up) {
            Ok(at) => present.nodes[at].status = status,
            Err(at) => present.nodes.insert(at, Node { status, ..Node::idle(clean_up.number() as u32) }),
        }
    }
}

fn entries_named_by(node: NodeRef<'_>) -> impl Iterator<Item = EntryId> {
    let in_scripts = node.scripts().flat_map(|(_, script)| script.entries().iter().copied());
    node.ports().map(|port| port.entry.id()).chain(in_scripts)
}

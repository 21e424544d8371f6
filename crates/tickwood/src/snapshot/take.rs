//! Makes a snapshot of an instance.

use std::path::Path;

use super::format::{CleanUp, Entry, Node, Run, State, Stored};
use super::{Snapshot, SnapshotError};
use crate::ErrorKind;
use crate::control::Keep;
use crate::engine::Kind;
use crate::leaves::is_under_way;
use crate::outline::{EntryId, EntryInfo, NodeId, Outline};
use crate::suggest::quote;
use crate::{Instance, Status, Value};

/// Each entry with what names it in a snapshot: its owner's number, and its count among private ones.
pub(super) fn named_entries(outline: &Outline) -> impl Iterator<Item = (EntryId, &EntryInfo, u32, u32)> {
    // A node's private entries are made one after the other.
    let mut last_private = (0, 0);
    (0..).zip(&outline.entries).map(move |(index, info)| {
        let owner = info.scope.map_or(0, |node| outline.node(node).number() as u32);
        if info.is_private {
            last_private = (owner, if last_private.0 == owner { last_private.1 + 1 } else { 1 });
        }
        (EntryId(index), info, owner, if info.is_private { last_private.1 } else { 0 })
    })
}

pub(super) fn nanoseconds(time: std::time::Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Resume,
    /// The same, but an entry that cannot be stored is left out.
    Salvage,
    Sketch,
}

impl<C: 'static> Instance<C> {
    /// All of the instance, for [`Tree::restore`](crate::Tree::restore).
    ///
    /// It fails, naming the entry, if one holds a type that is neither [storable](crate::Registry::storable)
    /// nor under a [transient](crate::Registry::transient) key.
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        self.take(Purpose::Resume)
    }

    /// A snapshot for tools that have none of the user's code. It leaves out the state inside actions, has
    /// transient entries too, and [describes](Stored::Described) what it cannot store.
    pub fn sketch(&self) -> Snapshot {
        self.take(Purpose::Sketch).expect("a sketch stores nothing that can fail")
    }

    /// What a checkpoint can still learn of an instance whose entries it may have failed to store.
    pub(super) fn salvage(&self) -> Result<Snapshot, SnapshotError> {
        self.take(Purpose::Salvage)
    }

    fn take(&self, purpose: Purpose) -> Result<Snapshot, SnapshotError> {
        let outline = self.tree.outline();
        let mut nodes = Vec::new();
        for &id in &outline.preorder {
            if self.status(id) != Status::Idle
                || self.tree.0.ops[id.index()].shape.needs.keep != Keep::WhileRunning
            {
                nodes.extend(self.stored_node(id, purpose)?);
            }
        }
        let stopping = if purpose == Purpose::Sketch { Vec::new() } else { self.stored_stopping(&nodes) };
        let state = State {
            fingerprint: outline.fingerprint(),
            ticks: self.ticks(),
            time_ns: nanoseconds(self.now()),
            last_answer: self.last_answer().map(Into::into),
            failure: self
                .failure()
                .map(|failure| (failure.node.number() as u32, failure.reason.map(str::to_owned))),
            nodes,
            entries: self.stored_entries(purpose)?,
            clean_ups: self.stored_clean_ups(),
            stopping,
        };
        Ok(Snapshot { state, source: None, note: String::new() })
    }

    /// Writes a snapshot with the tree in it; see [`Snapshot::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SnapshotError> {
        self.snapshot()?.with_source(self.tree.outline()).save(path)
    }

    fn stored_node(&self, id: NodeId, purpose: Purpose) -> Result<Option<Node>, SnapshotError> {
        let (op, status) = (&self.tree.0.ops[id.index()], self.status(id));
        let mut node = Node {
            status: status.answer().map(Into::into),
            timer_ns: self.own_deadline(id).map(|deadline| nanoseconds(deadline.saturating_sub(self.now()))),
            ..Node::idle(self.tree.outline().node(id).number() as u32)
        };
        match (op.parts().0, self.own_words(id)) {
            (Kind::Action(leaf), _) if status == Status::Running => {
                let restart = self.state.restart(id).filter(|restart| restart.is_due);
                node.is_at_rest = restart.is_some_and(|restart| !restart.is_orphan)
                    && self.state.stopping().iter().all(|stopping| stopping.node != id);
                let run =
                    self.runs.get(op.shape.run as usize).and_then(|run| run.as_deref().map(|run| run as _));
                node.run = Some(match leaf.codec().filter(|_| purpose != Purpose::Sketch) {
                    _ if restart.is_some() || !is_under_way(&self.state.words, &op.shape) => Run::Restart,
                    Some(codec) => Run::Saved((codec.encode)(run).map_err(|problem| {
                        SnapshotError::new(
                            ErrorKind::NotStorable,
                            format!(
                                "cannot store the state of {:?}: {problem}",
                                self.tree.outline().node(id)
                            ),
                        )
                    })?),
                    None if op.shape.needs.is_stateless() => Run::Stateless,
                    None => Run::Restart,
                });
                node.timer_ns = node.timer_ns.filter(|_| node.run != Some(Run::Restart));
            }
            (_, Some(words)) => {
                let memory = &words[usize::from(op.shape.needs.timed)..];
                if memory.iter().any(|word| *word != 0) {
                    node.memory = memory.to_vec();
                }
                node.index = self.memory_index(id).map(|index| index as u32);
            }
            (_, None) => {}
        }
        Ok((status != Status::Idle || !node.memory.is_empty() || node.timer_ns.is_some()).then_some(node))
    }

    /// An action that `nodes` have as RUNNING gets its halt after a restore from there.
    pub(super) fn stored_stopping(&self, nodes: &[Node]) -> Vec<u32> {
        let has_issued = self.state.stopping().iter().filter(|stopping| stopping.deadline.is_some());
        let is_running = |number: &u32| {
            nodes.binary_search_by_key(number, |node| node.number).is_ok_and(|at| nodes[at].run.is_some())
        };
        let numbers = has_issued.map(|stopping| self.tree.outline().node(stopping.node).number() as u32);
        numbers.filter(|number| !is_running(number)).collect()
    }

    fn stored_clean_ups(&self) -> Vec<CleanUp> {
        let stored = self.state.clean_ups().iter().map(|clean_up| CleanUp {
            owner: self.tree.outline().node(clean_up.owner).number() as u32,
            timer_ns: nanoseconds(clean_up.deadline.saturating_sub(self.now())),
            may_be_cut_short: clean_up.may_be_cut_short,
        });
        stored.collect()
    }

    fn stored_entries(&self, purpose: Purpose) -> Result<Vec<Entry>, SnapshotError> {
        let outline = self.tree.outline();
        let codecs = &outline.vocabulary.codecs;
        let mut entries = Vec::new();
        for (id, info, owner, private) in named_entries(outline) {
            let value = self.value(id);
            if value == info.initial.as_ref() || purpose != Purpose::Sketch && codecs.is_transient(&info.key)
            {
                continue;
            }
            let stored = match self.tree.0.watched_by(id) {
                // A watcher needs to know only whether it has seen the latest write.
                Some(watched) if value != Some(&Value::Int(self.state.entries[watched.index()].writes)) => {
                    continue;
                }
                Some(_) => Some(Stored::Int(0)),
                None if purpose == Purpose::Sketch => value.map(|value| outline.sketch(value)),
                None if purpose == Purpose::Salvage => value.and_then(|value| codecs.store(value, 0).ok()),
                None => value.map(|value| codecs.store(value, 0)).transpose().map_err(|problem| {
                    let path = quote(&outline.entry(id).path());
                    SnapshotError::new(
                        ErrorKind::NotStorable,
                        format!("cannot store the entry {path}: {problem}, and its key is not `transient`"),
                    )
                })?,
            };
            entries.push(Entry { owner, key: info.key.to_string(), private, value: stored });
        }
        Ok(entries)
    }
}

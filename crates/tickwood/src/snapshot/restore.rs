//! Makes an instance from a snapshot. Nothing in a snapshot is trusted.

use std::time::Duration;

use super::format::{self, Node, Run, Stored};
use super::take::named_entries;
use super::{Snapshot, SnapshotError};
use crate::ErrorKind;
use crate::control::{Cause, Keep};
use crate::edition::Edition;
use crate::engine::{CleanUp, Kind, Restart, Stopping, timer};
use crate::outline::{EntryId, NodeId, Outline};
use crate::prelude::HashMap;
use crate::suggest::quote;
use crate::{Answer, Instance, Status, Tree};

impl<C: 'static> Tree<C> {
    /// An instance that goes on from a snapshot of this tree.
    ///
    /// `now` is the present on the clock that its ticks will get; timers have as long left from then as they
    /// had. A running action goes on if it is [resumable](crate::Registry::resumable). Any other is started
    /// again, and [`Call::is_restart`](crate::Call::is_restart) tells it so.
    pub fn restore(&self, snapshot: &Snapshot, now: Duration) -> Result<Instance<C>, SnapshotError> {
        let state = &snapshot.state;
        snapshot.check_tree(self.outline())?;
        let mut instance = self.instance();
        (instance.state.now, instance.state.ticks) = (now, state.ticks.min(u64::MAX / 2));
        instance.state.last_answer = snapshot.last_answer();
        let unfit = |problem| {
            SnapshotError::new(ErrorKind::OtherTree, format!("the snapshot does not fit the tree: {problem}"))
        };
        if !state.nodes.is_sorted_by(|a, b| a.number < b.number) {
            return Err(unfit("its nodes are out of order".into()));
        }
        for clean_up in &state.clean_ups {
            instance
                .restore_clean_up(clean_up)
                .ok_or_else(|| unfit(format!("node {} has no such clean-up", clean_up.owner)))?;
        }
        for node in &state.nodes {
            let id = self
                .outline()
                .numbered(node.number as usize)
                .ok_or_else(|| unfit(format!("there is no node {}", node.number)))?
                .id();
            instance
                .restore_node(id, node)
                .map_err(|problem| unfit(format!("{:?} {problem}", self.outline().node(id))))?;
        }
        if instance.state.clean_ups().iter().any(|clean_up| instance.status(clean_up.root) != Status::Running)
        {
            return Err(unfit("a clean-up that outlives a halt is not RUNNING".into()));
        }
        for &number in &state.stopping {
            let node = self.outline().numbered(number as usize);
            let node = node.ok_or_else(|| unfit(format!("there is no node {number}")))?.id();
            let stopping =
                Stopping { node, run: Box::new(()), timer: 0, deadline: Some(now), is_orphan: true };
            instance.state.activity().stopping.push(stopping);
        }
        for (id, stored) in snapshot.entries(self.outline())? {
            let value = stored.map(|stored| self.outline().load(stored)).transpose();
            instance.state.entries[id.index()].value = value.map_err(|problem| {
                let path = quote(&self.outline().entry(id).path());
                SnapshotError::new(
                    ErrorKind::NotStorable,
                    format!("cannot restore the entry {path}: {problem}"),
                )
            })?;
        }
        if let Some((number, reason)) = &state.failure
            && let Some(node) = self.outline().numbered(*number as usize)
        {
            instance.state.cause = Cause::new(node.id(), reason.is_some());
            instance.state.activity().reasons.extend(reason.clone().map(|reason| (node.id(), reason.into())));
        }
        Ok(instance)
    }
}

impl<C: 'static> Instance<C> {
    fn restore_clean_up(&mut self, stored: &format::CleanUp) -> Option<()> {
        let owner = self.tree.outline().numbered(stored.owner as usize)?.id();
        let root =
            self.tree.0.ops[owner.index()].shape.clean_up().filter(|root| !self.state.outlives(*root))?;
        let deadline = self.now().saturating_add(Duration::from_nanos(stored.timer_ns));
        let clean_up = CleanUp { owner, root, deadline, may_be_cut_short: stored.may_be_cut_short };
        self.state.activity().clean_ups.push(clean_up);
        Some(())
    }

    /// Its parent and its earlier siblings have been restored.
    fn restore_node(&mut self, id: NodeId, node: &Node) -> Result<(), String> {
        let tree = self.tree.clone();
        let (op, status) =
            (&tree.0.ops[id.index()], node.status.map_or(Status::Idle, |reply| Answer::from(reply).into()));
        let (shape, kind) = (&op.shape, op.parts().0);
        if status == Status::Running && id != NodeId::ROOT && !self.may_run(id) && !self.state.outlives(id) {
            return Err("is RUNNING, but its parent is not waiting for it".into());
        }
        self.statuses[id.index()] = status;
        let owns_words = status == Status::Running || shape.needs.keep != Keep::WhileRunning;
        let words = if owns_words { &mut self.state.words[shape.words()] } else { &mut [] };
        let (timer_word, memory) = words.split_at_mut(usize::from(shape.needs.timed && owns_words));
        if let ([word], Some(left)) = (timer_word, node.timer_ns) {
            *word = timer::ending_at(self.state.now.saturating_add(Duration::from_nanos(left)));
        }
        match (kind, &node.run) {
            (Kind::Instant(_), _) if status == Status::Running => {
                return Err("is RUNNING, but is no action".into());
            }
            (Kind::Action(_), _) if status != Status::Running => {}
            (Kind::Action(_), Some(Run::Stateless)) if shape.needs.is_stateless() => {}
            (Kind::Action(leaf), Some(Run::Saved(bytes))) => {
                let codec = leaf.codec().ok_or("has a stored state, but is not registered as `resumable`")?;
                let run =
                    (codec.decode)(bytes).map_err(|problem| format!("cannot read its state: {problem}"))?;
                if shape.needs.has_run {
                    self.runs[shape.run as usize] = Some(run);
                }
            }
            (Kind::Action(_), _) => {
                self.state.words[shape.words()].fill(0);
                self.state
                    .activity()
                    .restarts
                    .insert(id, Restart { is_due: true, is_orphan: !node.is_at_rest });
            }
            _ if node.memory.is_empty() => {}
            _ if node.memory.len() == memory.len() => memory.copy_from_slice(&node.memory),
            _ => return Err("has a memory of another size".into()),
        }
        Ok(())
    }

    fn may_run(&self, id: NodeId) -> bool {
        let parent = &self.tree.0.ops[self.tree.0.ops[id.index()].shape.parent.index()].shape;
        let earlier = &self.statuses[parent.first_child as usize..id.index()];
        let is_awaited = || {
            self.memory_index(parent.id).is_none_or(|index| index == earlier.len())
                && !earlier.contains(&Status::Running)
        };
        self.status(parent.id) == Status::Running && (!parent.needs.runs_one_child() || is_awaited())
    }
}

impl Snapshot {
    /// Fails unless it is of this tree.
    pub fn check_tree(&self, outline: &Outline) -> Result<(), SnapshotError> {
        let own = self.state.fingerprint;
        let is_same = own == outline.fingerprint() || own == outline.fingerprint_in(Edition::First);
        if is_same {
            Ok(())
        } else {
            Err(SnapshotError::new(ErrorKind::OtherTree, "the snapshot is of a different tree".into()))
        }
    }

    /// The nodes that are not IDLE, in the tree that it is of.
    pub fn statuses(&self, outline: &Outline) -> impl Iterator<Item = (NodeId, Status)> {
        let status = |node: &Node| {
            Some((outline.numbered(node.number as usize)?.id(), Answer::from(node.status?).into()))
        };
        self.state.nodes.iter().filter_map(status)
    }

    /// Its entries, each with its place in the tree that it is of. `None` is unset.
    pub fn entries(&self, outline: &Outline) -> Result<Vec<(EntryId, Option<&Stored>)>, SnapshotError> {
        let ids: HashMap<_, _> = named_entries(outline)
            .map(|(id, info, owner, private)| ((owner, &*info.key, private), id))
            .collect();
        let mut entries = Vec::new();
        for entry in &self.state.entries {
            match ids.get(&(entry.owner, entry.key.as_str(), entry.private)) {
                Some(id) => entries.push((*id, entry.value.as_ref())),
                // A scripted leaf has given way to a real one.
                None if entry.private > 0 => {}
                None => {
                    return Err(SnapshotError::new(
                        ErrorKind::OtherTree,
                        format!(
                            "the snapshot has the entry {}, which the tree lacks; declare it with `Project::declare_entry`",
                            quote(&entry.key)
                        ),
                    ));
                }
            }
        }
        Ok(entries)
    }
}

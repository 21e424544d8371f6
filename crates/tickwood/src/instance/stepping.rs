//! Ticking a little at a time, and going back. This is what the model checker drives.

use core::sync::atomic::Ordering;

use super::Instance;
use crate::engine::{CleanUp, Rule, Stop};
use crate::outline::{EntryId, NodeId};
use crate::prelude::*;
use crate::{Answer, Observer, Status, TickError, Value};

/// A place in the middle of a tick, just before a node is ticked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pause {
    /// The node that is next.
    pub node: NodeId,
    /// How many more passes and loops the tick may make.
    pub budget: u32,
}

/// How a [step](Instance::step) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stepped {
    /// The observer asked to pause.
    Paused(Pause),
    /// The tick is over, with this answer and this much of its budget left.
    Ended(Answer, u32),
}

/// All that an instance's future depends on, apart from time and the state inside its actions.
///
/// It is in a normal form: two instances that differ only in how often an entry was written, or in
/// statuses that nothing will read, have equal marks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    statuses: Vec<(u32, Status)>,
    words: Vec<(u32, u64)>,
    entries: Vec<(u32, Value)>,
    clean_ups: Vec<CleanUp>,
    resume: NodeId,
    yielded: bool,
}

impl core::hash::Hash for Mark {
    fn hash<H: core::hash::Hasher>(&self, hasher: &mut H) {
        (&self.statuses, &self.words, &self.entries, &self.clean_ups, self.yielded).hash(hasher);
    }
}

impl Mark {
    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.statuses)
            + size_of_val(&*self.words)
            + size_of_val(&*self.entries)
    }
}

impl<C: 'static> Instance<C> {
    /// Begins a tick, or goes on `from` a pause, until the tick ends or [`Observer::pauses_before`] says so.
    ///
    /// Time does not move, and there is no issue step. A halt is never paused.
    pub fn step<O: Observer>(
        &mut self,
        world: &mut C,
        from: Option<Pause>,
        observer: &mut O,
    ) -> Result<Stepped, TickError> {
        *self.state.activity().first_unset_read.get_mut() = 0;
        let stepped = self.guard(world, observer, |engine| {
            engine.context.can_pause = true;
            let ticked = match from {
                Some(Pause { node, budget }) => {
                    engine.context.budget = budget;
                    engine.continue_tick(node)
                }
                None => engine.begin_tick(),
            };
            match (ticked, engine.context.paused_at) {
                (Ok(answer), _) => Ok(Stepped::Ended(answer, engine.context.budget)),
                (Err(Stop), Some(node)) => Ok(Stepped::Paused(Pause { node, budget: engine.context.budget })),
                (Err(Stop), None) => Err(Stop),
            }
        });
        stepped.map_err(|Stop| self.halt_for_error(world, observer, &mut |_| true))
    }

    /// Chooses the entries that [`Self::first_unset_read`] looks at.
    pub fn track_unset_reads(&mut self, mut entries: Vec<EntryId>) {
        entries.sort_unstable();
        self.state.activity().tracked = entries;
    }

    /// The first tracked entry that the last [step](Self::step) read while it was unset.
    pub fn first_unset_read(&self) -> Option<EntryId> {
        self.state.activity.as_ref()?.first_unset_read.load(Ordering::Relaxed).checked_sub(1).map(EntryId)
    }

    /// The instance's state. Entries for which `keeps` is false count as unset.
    pub fn mark(&self, keeps: impl Fn(EntryId) -> bool) -> Mark {
        let (program, state) = (&*self.tree.0, &self.state);
        let mut mark = Mark { resume: state.resume, yielded: state.yielded, ..Mark::default() };
        mark.clean_ups = state.clean_ups().to_vec();
        // A node's status matters only while its parent is RUNNING.
        let mut running: Vec<_> = self.running_roots().map(NodeId::index).collect();
        while let Some(parent) = running.pop() {
            mark.statuses.push((parent as u32, Status::Running));
            let op = &program.ops[parent];
            // These ask only whether any child has finished, so the first child can stand for all that have.
            let merges = op.rule().is_some_and(Rule::is_list);
            let mut has_finished = false;
            for (id, &status) in op.shape.children().zip(&self.statuses[op.shape.children()]) {
                match status {
                    Status::Idle => {}
                    Status::Running => running.push(id),
                    _ if merges => has_finished = true,
                    _ => mark.statuses.push((id as u32, status)),
                }
            }
            mark.statuses.extend(has_finished.then_some((op.shape.first_child, Status::Success)));
        }
        mark.words.extend(
            (0..).zip(state.words[..program.layout.words()].iter().copied()).filter(|(_, word)| *word != 0),
        );

        for (at, entry) in (0..).zip(&state.entries) {
            let Some(value) = entry.value.as_ref().filter(|_| keeps(EntryId(at))) else { continue };
            match program.watched_by(EntryId(at)) {
                Some(watched) if *value == Value::Int(state.entries[watched.index()].writes) => {
                    mark.entries.push((at, Value::Int(0)))
                }
                Some(_) => {}
                None => mark.entries.push((at, value.clone())),
            }
        }
        mark
    }

    /// Goes back to a [mark](Self::mark) of this tree, without halting anything.
    pub fn return_to(&mut self, mark: &Mark) {
        let state = &mut self.state;
        self.statuses.fill(Status::Idle);
        mark.statuses.iter().for_each(|&(at, status)| self.statuses[at as usize] = status);
        state.words.fill(0);
        mark.words.iter().for_each(|&(at, word)| state.words[at as usize] = word);
        state.entries.iter_mut().for_each(|entry| (entry.value, entry.writes) = (None, 0));
        mark.entries.iter().for_each(|(at, value)| state.entries[*at as usize].value = Some(value.clone()));
        state.activity().clean_ups.clone_from(&mark.clean_ups);
        (state.resume, state.yielded, state.cause) = (mark.resume, mark.yielded, Default::default());
    }
}

//! A run as frames that can be looked at in any order. It keeps only changes, so a long quiet run stays small.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use serde::Serialize;
use tickwood::{Answer, Status};

use crate::diagram::Diagram;

pub(super) struct Timeline {
    pub(super) diagram: Arc<Diagram>,
    /// The number of the first of `frames`. Frame 0 is before anything has happened.
    pub(super) first: usize,
    pub(super) frames: VecDeque<Frame>,
    pub(super) nodes: Vec<Log<NodeState>>,
    pub(super) entries: Vec<(String, Log<Option<String>>)>,
    entry_places: HashMap<String, usize>,
    /// The frame that is being made.
    next: Vec<NodeState>,
    touched: Vec<usize>,
    touched_before: Vec<usize>,
    is_eventful: bool,
    /// Roughly the bytes that it takes.
    pub(super) weight: usize,
}

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Logs and publishers of Groot2's kind know no ticks.
    pub(super) tick: Option<u64>,
    pub(super) time: Duration,
    pub(super) answer: Option<Answer>,
    /// An error, a halt or a gap.
    pub(super) remark: Option<Box<str>>,
    /// Whether it is more than the frame before, once again.
    pub(super) is_eventful: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct NodeState {
    pub(super) status: Status,
    /// How it last ended.
    pub(super) ending: Option<Ending>,
    /// In this frame it was ticked, or something beneath it was.
    pub(super) is_ticked: bool,
    pub(super) is_started: bool,
    pub(super) is_halted: bool,
    pub(super) index: Option<u32>,
    pub(super) reason: Option<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ending {
    Success,
    Failure,
    Halted,
    Skipped,
}

/// Each value, with the frame from which it holds.
#[derive(Clone, Default)]
pub(super) struct Log<T>(Vec<(usize, T)>);

impl<T: PartialEq> Log<T> {
    /// The changes up to that frame, oldest first.
    pub(super) fn until(&self, frame: usize) -> &[(usize, T)] {
        &self.0[..self.0.partition_point(|(from, _)| *from <= frame)]
    }

    /// Says whether it is a change.
    fn set(&mut self, frame: usize, value: T) -> bool {
        self.0.pop_if(|(from, _)| *from == frame);
        let is_change = self.0.last().is_none_or(|(_, last)| *last != value);
        self.0.extend(is_change.then_some((frame, value)));
        is_change
    }

    fn forget_before(&mut self, frame: usize) {
        self.0.drain(..self.until(frame).len().saturating_sub(1));
    }
}

impl Timeline {
    pub(super) fn new(diagram: Arc<Diagram>) -> Self {
        let count = diagram.nodes.len();
        Self {
            diagram,
            first: 0,
            frames: VecDeque::from([Frame::default()]),
            nodes: vec![Log::default(); count],
            entries: Vec::new(),
            entry_places: HashMap::new(),
            next: vec![NodeState::default(); count],
            touched: Vec::new(),
            touched_before: Vec::new(),
            is_eventful: false,
            weight: 0,
        }
    }

    pub(super) fn last(&self) -> usize {
        self.first + self.frames.len() - 1
    }

    pub(super) fn frame(&self, number: usize) -> &Frame {
        &self.frames[number - self.first]
    }

    /// The place of the entry with this path, for [`Self::write`].
    pub(super) fn entry(&mut self, path: &str) -> usize {
        *self.entry_places.entry_ref(path).or_insert_with(|| {
            self.entries.push((path.to_owned(), Log::default()));
            self.entries.len() - 1
        })
    }

    pub(super) fn write(&mut self, entry: usize, value: Option<String>) {
        let weight = size_of::<(usize, String)>() + value.as_ref().map_or(0, String::len);
        let frame = self.last() + 1;
        if self.entries[entry].1.set(frame, value) {
            (self.is_eventful, self.weight) = (true, self.weight + weight);
        }
    }

    /// Makes what has been written so far hold from the start.
    pub(super) fn backdate_entries(&mut self) {
        self.entries.iter_mut().flat_map(|(_, log)| &mut log.0).for_each(|(from, _)| *from = 0);
    }

    pub(super) fn tick(&mut self, node: usize) {
        let mut on_path = Some(node);
        while let Some(node) = on_path.filter(|&node| !self.next[node].is_ticked) {
            self.touch(node).is_ticked = true;
            on_path = self.diagram.nodes[node].parent;
        }
    }

    pub(super) fn set_status(&mut self, node: usize, to: Status) {
        let from = std::mem::replace(&mut self.touch(node).status, to);
        if to != Status::Idle {
            self.tick(node);
        }
        // A parent that starts and is IDLE again, with no child halted, was skipped.
        let children = &self.diagram.nodes[node].children;
        let is_halt = || {
            children.is_empty()
                || !self.next[node].is_started
                || children.iter().any(|&child| self.next[child].is_halted)
        };
        let ending = match (from, to) {
            (_, Status::Success) => Some(Ending::Success),
            (_, Status::Failure) => Some(Ending::Failure),
            (_, Status::Running) => None,
            (Status::Running, Status::Idle) => Some(if is_halt() { Ending::Halted } else { Ending::Skipped }),
            (_, Status::Idle) => return,
        };
        let state = &mut self.next[node];
        state.is_started |= from == Status::Idle;
        state.is_halted |= ending == Some(Ending::Halted);
        state.reason.take_if(|_| to != Status::Failure);
        state.ending = ending;
    }

    /// Makes a node IDLE when it is known whether that is a halt.
    pub(super) fn clear(&mut self, node: usize, is_halt: bool) {
        let state = self.touch(node);
        state.status = Status::Idle;
        if is_halt {
            (state.is_halted, state.ending) = (true, Some(Ending::Halted));
        }
    }

    /// As when the robot starts again.
    pub(super) fn clear_all(&mut self) {
        (0..self.next.len()).for_each(|node| *self.touch(node) = NodeState::default());
        (0..self.entries.len()).for_each(|entry| self.write(entry, None));
    }

    pub(super) fn status(&self, node: usize) -> Status {
        self.next[node].status
    }

    pub(super) fn skip(&mut self, node: usize) {
        self.tick(node);
        self.next[node].ending = Some(Ending::Skipped);
    }

    /// `None` for a FAILURE that has no reason, lest the last one's be shown.
    pub(super) fn set_reason(&mut self, node: usize, reason: Option<&str>) {
        self.touch(node).reason = reason.map(|reason| reason[..reason.floor_char_boundary(1000)].into());
    }

    /// `index` gives a node's memory index, where that is known.
    pub(super) fn end_frame(&mut self, frame: Frame, index: impl Fn(usize) -> Option<usize>) {
        let number = self.last() + 1;
        let touched = std::mem::take(&mut self.touched);
        let mut changed = [&touched[..], &self.touched_before].concat();
        changed.sort_unstable();
        changed.dedup();
        for node in changed {
            let (state, log) = (&mut self.next[node], &mut self.nodes[node]);
            state.index = index(node).map(|index| index as u32);
            let gist = |state: &NodeState| (state.status, state.ending, state.index.unwrap_or(0));
            self.is_eventful |= state.is_halted
                || gist(state) != log.0.last().map(|(_, last)| gist(last)).unwrap_or_default();
            self.weight += usize::from(log.set(number, state.clone())) * size_of::<(usize, NodeState)>();
            (state.is_ticked, state.is_started, state.is_halted) = (false, false, false);
        }
        self.touched_before = touched;
        let is_eventful = std::mem::take(&mut self.is_eventful) || frame.remark.is_some();
        self.frames.push_back(Frame { is_eventful, ..frame });
        self.weight += size_of::<Frame>();
    }

    /// Whether the frame that is being made would look other than the last, whose marks do not carry over.
    pub(super) fn has_news(&self) -> bool {
        self.is_eventful || !self.touched.is_empty() || !self.touched_before.is_empty()
    }

    pub(super) fn forget_older_half(&mut self) {
        let count = self.frames.len() / 2;
        self.frames.drain(..count);
        (self.first, self.weight) = (self.first + count, self.weight / 2);
        self.nodes.iter_mut().for_each(|log| log.forget_before(self.first));
        self.entries.iter_mut().for_each(|(_, log)| log.forget_before(self.first));
    }

    fn touch(&mut self, node: usize) -> &mut NodeState {
        if !self.next[node].is_ticked {
            self.touched.push(node);
        }
        &mut self.next[node]
    }
}

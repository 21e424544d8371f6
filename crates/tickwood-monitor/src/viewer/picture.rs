//! What the page shows of one frame. This is where memory is made visible.

use serde::Serialize;
use tickwood::{Answer, Status};
use tickwood_analysis::time;

use super::timeline::{Ending, Frame, NodeState, Timeline};
use crate::diagram::Family;

/// With more, the page would stall. Those that changed last are kept.
const MOST_ENTRIES: usize = 1000;

#[derive(Serialize)]
pub(super) struct Picture<'a> {
    number: usize,
    tick: Option<u64>,
    time: String,
    answer: Option<&'static str>,
    remark: Option<&'a str>,
    /// The nearest frames in which something new happens.
    previous_event: Option<usize>,
    next_event: Option<usize>,
    /// Those that have anything to show.
    nodes: Vec<Look<'a>>,
    entries: Vec<Entry<'a>>,
}

#[derive(Default, PartialEq, Serialize)]
struct Look<'a> {
    node: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    running: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<Ending>,
    /// Whether `ending` is of this frame, and not left from an earlier one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    fresh: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Mark {
    #[serde(rename = "passed over")]
    PassedOver,
    #[serde(rename = "checked again")]
    CheckedAgain,
    #[serde(rename = "halted")]
    Halted,
}

#[derive(Serialize)]
struct Entry<'a> {
    path: &'a str,
    value: Option<&'a str>,
    /// The frame in which it got that value, and the one that it had before.
    since: usize,
    was: Option<&'a str>,
}

impl<'a> Picture<'a> {
    pub(super) fn of(timeline: &'a Timeline, number: usize) -> Self {
        let Frame { tick, time: moment, answer, remark, .. } = timeline.frame(number);
        let is_eventful = |other: &usize| timeline.frame(*other).is_eventful;
        Self {
            number,
            tick: *tick,
            time: time(*moment),
            answer: answer.map(Answer::name),
            remark: remark.as_deref(),
            previous_event: (timeline.first..number).rfind(is_eventful),
            next_event: (number + 1..=timeline.last()).find(is_eventful),
            nodes: looks(timeline, number),
            entries: entries(timeline, number),
        }
    }
}

fn looks(timeline: &Timeline, frame: usize) -> Vec<Look<'_>> {
    static UNTOUCHED: NodeState = NodeState {
        status: Status::Idle,
        ending: None,
        is_ticked: false,
        is_started: false,
        is_halted: false,
        index: None,
        reason: None,
    };
    let states: Vec<_> = timeline
        .nodes
        .iter()
        .map(|log| log.until(frame).last().map_or(&UNTOUCHED, |(_, state)| state))
        .collect();
    let look = |(node, state): (usize, &&'_ NodeState)| Look {
        node,
        running: state.status == Status::Running,
        ending: state.ending,
        fresh: state.is_ticked || state.is_halted,
        mark: state.is_halted.then_some(Mark::Halted),
        index: state
            .index
            .map(|index| index as usize)
            .filter(|&index| index > 0 || state.status == Status::Running),
        reason: None,
    };
    let mut looks: Vec<_> = states.iter().enumerate().map(look).collect();
    for (parent, node) in timeline.diagram.nodes.iter().enumerate() {
        let own = states[parent];
        looks[parent].reason = own.reason.as_deref();
        let position =
            |test: fn(&NodeState) -> bool| node.children.iter().position(|&child| test(states[child]));
        let running = position(|child| child.status == Status::Running);
        match node.family {
            Family::Remembers => {
                // A log has no event for an action that just goes on running.
                let resumed = position(|child| child.is_ticked || child.status == Status::Running);
                for &child in &node.children[..resumed.unwrap_or(0)] {
                    looks[child].mark.get_or_insert(Mark::PassedOver);
                }
                looks[parent].index = looks[parent].index.or(running.filter(|_| own.index.is_none()));
            }
            Family::Reactive if !own.is_started && (own.is_ticked || running.is_some()) => {
                let was_running = |child: &usize| {
                    let state = states[*child];
                    state.is_halted
                        || !state.is_started && (state.is_ticked || state.status == Status::Running)
                };
                let earlier = &node.children[..node.children.iter().rposition(was_running).unwrap_or(0)];
                for (at, &child) in earlier.iter().enumerate() {
                    if states[child].is_ticked || Some(at) < running {
                        looks[child].mark.get_or_insert(Mark::CheckedAgain);
                        looks[child].fresh = true;
                    }
                }
            }
            Family::Reactive | Family::Other => {}
        }
    }
    looks.retain(|look| *look != Look { node: look.node, ..Look::default() });
    looks
}

fn entries(timeline: &Timeline, frame: usize) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for (path, log) in &timeline.entries {
        let mut changes = log.until(frame).iter().rev().map(|(since, value)| (*since, value.as_deref()));
        let (since, value) = changes.next().unwrap_or_default();
        entries.push(Entry { path, value, since, was: changes.next().and_then(|(_, value)| value) });
    }
    if entries.len() > MOST_ENTRIES {
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.since));
        entries.truncate(MOST_ENTRIES);
    }
    entries.sort_unstable_by_key(|entry| (entry.value.is_none(), entry.path.contains('/'), entry.path));
    entries
}

/// A letter for each of at most `width` stretches of the run: `R`, `S` or `F` for the tree's answer, `E` for a remark,
/// and else `I`. It is a small letter if nothing new happens there.
pub(super) fn strip(timeline: &Timeline, width: usize) -> String {
    let (count, width) = (timeline.frames.len(), width.clamp(1, 4000).min(timeline.frames.len()));
    let letter = |stretch: usize| {
        let frames = || timeline.frames.range(stretch * count / width..(stretch + 1) * count / width);
        let letter = match frames().filter_map(|frame| frame.answer).max() {
            _ if frames().any(|frame| frame.remark.is_some()) => 'E',
            Some(Answer::Running) => 'R',
            Some(Answer::Success) => 'S',
            Some(Answer::Failure) => 'F',
            Some(Answer::Skipped) | None => 'I',
        };
        if frames().any(|frame| frame.is_eventful) { letter } else { letter.to_ascii_lowercase() }
    };
    (0..width).map(letter).collect()
}

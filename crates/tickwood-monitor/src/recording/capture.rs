//! How a tick notes down its events for the writing thread, and how that thread reads them.
//!
//! An event is one word, or a few. What does not fit in words is a [`Detail`], which travels apart.

use std::time::Duration;

use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId, Outline};
use tickwood::{Answer, Status, Value};

use super::{Act, Author, Event, Step};

/// The low byte of a note's first word. The next byte is a small argument, the next 24 bits a node's index, and the
/// rest an entry's.
mod tag {
    pub(super) const STATUS: u64 = 0;
    pub(super) const CALL: u64 = 1;
    /// The tick's number, the seconds and the nanoseconds follow.
    pub(super) const BEGAN: u64 = 2;
    pub(super) const ANSWERED: u64 = 3;
    pub(super) const DETAIL: u64 = 4;
    /// The bits of the value follow each of these three.
    pub(super) const WROTE_BOOL: u64 = 5;
    pub(super) const WROTE_INT: u64 = 6;
    pub(super) const WROTE_REAL: u64 = 7;
}

/// In the order of their numbers.
const ANSWERS: [Answer; 4] = [Answer::Skipped, Answer::Running, Answer::Success, Answer::Failure];

pub(super) const DETAIL_NOTE: [u64; 1] = [tag::DETAIL];

#[inline(always)]
fn word(tag: u64, argument: u64, node: usize) -> u64 {
    tag | argument << 8 | (node as u64) << 16
}

#[inline(always)]
pub(super) fn status_note(node: NodeId, status: Status) -> [u64; 1] {
    [word(tag::STATUS, status as u64, node.index())]
}

#[inline(always)]
pub(super) fn call_note(leaf: NodeId, call: LeafCall) -> [u64; 1] {
    let argument = match call {
        LeafCall::Check(answer) => answer as u64,
        LeafCall::Start(answer) => 4 + answer as u64,
        LeafCall::Resume(answer) => 8 + answer as u64,
        LeafCall::Issue => 12,
        LeafCall::Halt => 13,
        LeafCall::Abandon => 14,
        LeafCall::Error => 15,
    };
    [word(tag::CALL, argument, leaf.index())]
}

fn read_call(argument: usize) -> LeafCall {
    match argument {
        0..4 => LeafCall::Check(ANSWERS[argument % 4]),
        4..8 => LeafCall::Start(ANSWERS[argument % 4]),
        8..12 => LeafCall::Resume(ANSWERS[argument % 4]),
        12 => LeafCall::Issue,
        13 => LeafCall::Halt,
        14 => LeafCall::Abandon,
        _ => LeafCall::Error,
    }
}

#[inline(always)]
pub(super) fn began_note(tick: u64, time: Duration) -> [u64; 4] {
    [tag::BEGAN, tick, time.as_secs(), time.subsec_nanos().into()]
}

#[inline(always)]
pub(super) fn answered_note(answer: Answer) -> [u64; 1] {
    [word(tag::ANSWERED, answer as u64, 0)]
}

/// `None` for a value that is no number or boolean.
#[inline(always)]
pub(super) fn write_note(author: Author, entry: EntryId, value: &Value) -> Option<[u64; 2]> {
    let (tag, bits) = match *value {
        Value::Bool(flag) => (tag::WROTE_BOOL, flag.into()),
        Value::Int(int) => (tag::WROTE_INT, int.cast_unsigned()),
        Value::Real(real) => (tag::WROTE_REAL, real.to_bits()),
        _ => return None,
    };
    let (argument, node) = match author {
        Author::Node(node) => (0, node.index()),
        Author::Condition(node) => (1, node.index()),
        Author::Host => (2, 0),
    };
    Some([word(tag, argument, node) | (entry.index() as u64) << 40, bits])
}

const _: () = assert!(tickwood::limits::NODES <= 1 << 24 && tickwood::limits::ENTRIES <= 1 << 24);

pub(super) enum Detail {
    Event(Event),
    /// Ends a step. A halt and a restore bring their tick number or their time.
    End(Box<Act>, Option<u64>, Option<Duration>),
}

impl Detail {
    /// Roughly the bytes that it keeps alive.
    pub(super) fn weight(&self) -> usize {
        /// The size of an object is not known, and it may be an image.
        const OBJECT_WEIGHT: usize = 16 << 10;
        size_of::<Self>()
            + match self {
                Self::Event(Event::Write(_, _, Some(Value::Object(_)))) => OBJECT_WEIGHT,
                Self::Event(Event::Write(_, _, Some(value))) => value.as_text().map_or(0, String::len),
                Self::Event(Event::Reason(_, reason)) => reason.len(),
                _ => 0,
            }
    }
}

/// Turns notes back into steps.
pub(super) struct Assembler {
    /// By their indices.
    nodes: Vec<NodeId>,
    entries: Vec<Option<EntryId>>,
    tick: u64,
    time: Duration,
    events: Vec<Event>,
}

impl Assembler {
    pub(super) fn new(outline: &Outline) -> Self {
        let mut nodes: Vec<_> = outline.nodes().map(|node| node.id()).collect();
        nodes.sort_unstable();
        let mut entries = Vec::new();
        for entry in outline.entries() {
            entries.resize(entry.id().index(), None);
            entries.push(Some(entry.id()));
        }
        Self { nodes, entries, tick: 0, time: Duration::ZERO, events: Vec::new() }
    }

    /// Reads the note that begins with `first`, and gives the step that it ends, if any.
    pub(super) fn read(
        &mut self,
        first: u64,
        mut next_word: impl FnMut() -> u64,
        next_detail: impl FnOnce() -> Detail,
    ) -> Option<Step> {
        let (argument, node) =
            (usize::from((first >> 8) as u8), self.nodes[(first >> 16 & 0xff_ffff) as usize]);
        let event = match first & 0xff {
            tag::STATUS => Event::Status(node, ANSWERS[argument].into()),
            tag::CALL => Event::Call(node, read_call(argument)),
            tag::BEGAN => {
                let earlier = self.leftovers();
                (self.tick, self.time) = (next_word(), Duration::new(next_word(), next_word() as u32));
                return earlier;
            }
            tag::ANSWERED => return Some(self.step(Act::Tick(Ok(ANSWERS[argument])))),
            tag::DETAIL => match next_detail() {
                Detail::Event(event) => event,
                Detail::End(act, tick, time) => {
                    (self.tick, self.time) = (tick.unwrap_or(self.tick), time.unwrap_or(self.time));
                    return Some(self.step(*act));
                }
            },
            wrote => {
                let value = match wrote {
                    tag::WROTE_BOOL => Value::Bool(next_word() != 0),
                    tag::WROTE_INT => Value::Int(next_word().cast_signed()),
                    _ => Value::Real(f64::from_bits(next_word())),
                };
                let author = [Author::Node(node), Author::Condition(node), Author::Host][argument];
                Event::Write(author, self.entries[(first >> 40) as usize]?, Some(value))
            }
        };
        self.events.push(event);
        None
    }

    /// The events that belong to no tick or halt.
    pub(super) fn leftovers(&mut self) -> Option<Step> {
        (!self.events.is_empty()).then(|| self.step(Act::Between))
    }

    fn step(&mut self, act: Act) -> Step {
        let events = Vec::with_capacity(self.events.len());
        Step { act, tick: self.tick, time: self.time, events: std::mem::replace(&mut self.events, events) }
    }
}

//! What a tick notes down for the writing thread. This is the recorder's hot path, so a note is one small word.

use std::time::Duration;

use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId};
use tickwood::{Answer, Status, Value};

use super::{Act, Author, Event, Step};

#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) enum Note {
    Status(NodeId, Status),
    Call(NodeId, LeafCall),
    /// The next of `details`.
    Detail,
    /// A tick begins, at the next of `moments`.
    Began,
    Answered(Answer),
}

pub(super) enum Detail {
    Write(Author, EntryId, Option<Value>),
    Rare(Box<Rare>),
}

pub(super) enum Rare {
    Event(Event),
    /// Ends a step. A halt and a restore bring their tick number or their time.
    End(Act, Option<u64>, Option<Duration>),
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) notes: Vec<Note>,
    pub(super) moments: Vec<(u64, Duration)>,
    pub(super) details: Vec<Detail>,
    /// What texts and objects add to [`Self::weight`].
    pub(super) extra_weight: usize,
}

impl Batch {
    /// Roughly the bytes that it keeps alive.
    #[inline]
    pub(super) fn weight(&self) -> usize {
        size_of_val(&*self.notes)
            + size_of_val(&*self.moments)
            + size_of_val(&*self.details)
            + self.extra_weight
    }

    #[inline]
    pub(super) fn add(&mut self, detail: Detail) {
        self.notes.push(Note::Detail);
        self.details.push(detail);
    }

    /// Moves all of `other` here.
    #[inline]
    pub(super) fn append(&mut self, other: &mut Self) {
        self.notes.append(&mut other.notes);
        self.moments.append(&mut other.moments);
        if !other.details.is_empty() {
            self.details.append(&mut other.details);
            self.extra_weight += std::mem::take(&mut other.extra_weight);
        }
    }

    pub(super) fn clear(&mut self) {
        self.notes.clear();
        self.moments.clear();
        self.details.clear();
        self.extra_weight = 0;
    }
}

/// Turns batches back into steps.
#[derive(Default)]
pub(super) struct Assembler {
    tick: u64,
    time: Duration,
    events: Vec<Event>,
}

impl Assembler {
    /// Empties `batch`. Events after its last step are kept for the next one.
    pub(super) fn take<E>(
        &mut self,
        batch: &mut Batch,
        mut each: impl FnMut(Step) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut moments, mut details) = (batch.moments.drain(..), batch.details.drain(..));
        batch.extra_weight = 0;
        for note in batch.notes.drain(..) {
            match note {
                Note::Status(node, status) => self.events.push(Event::Status(node, status)),
                Note::Call(node, call) => self.events.push(Event::Call(node, call)),
                Note::Began => {
                    self.leftovers().map_or(Ok(()), &mut each)?;
                    (self.tick, self.time) = moments.next().expect("each tick notes its moment");
                }
                Note::Answered(answer) => each(self.step(Act::Tick(Ok(answer))))?,
                Note::Detail => match details.next().expect("each such note has its detail") {
                    Detail::Write(author, entry, value) => {
                        self.events.push(Event::Write(author, entry, value))
                    }
                    Detail::Rare(rare) => match *rare {
                        Rare::Event(event) => self.events.push(event),
                        Rare::End(act, tick, time) => {
                            (self.tick, self.time) = (tick.unwrap_or(self.tick), time.unwrap_or(self.time));
                            each(self.step(act))?;
                        }
                    },
                },
            }
        }
        Ok(())
    }

    /// The events that belong to no tick or halt.
    pub(super) fn leftovers(&mut self) -> Option<Step> {
        (!self.events.is_empty()).then(|| self.step(Act::Between))
    }

    pub(super) fn step(&mut self, act: Act) -> Step {
        let events = Vec::with_capacity(self.events.len());
        Step { act, tick: self.tick, time: self.time, events: std::mem::replace(&mut self.events, events) }
    }
}

//! Format 1 of a recording's messages, and the way between that and a [`Step`].
//!
//! Foxglove needs one type for each field, so an event is one flat object and a value has a field for each kind.

use std::borrow::Cow;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, EntryRef, NodeId, NodeRef, Outline};
use tickwood::snapshot::Source;
use tickwood::{Answer, Snapshot, Status, Value, quote};

use super::{Act, Author, Event, Step, StepError};

pub(super) const VERSION: u32 = 1;
/// The MCAP header's `library`.
pub(super) const LIBRARY: &str = "tickwood";

pub(super) struct Channel {
    pub(super) topic: &'static str,
    pub(super) schema_name: &'static str,
    pub(super) schema: &'static str,
}

pub(super) const TREE: Channel = Channel {
    topic: "/tickwood/tree",
    schema_name: "tickwood.Tree",
    schema: include_str!("tree.schema.json"),
};
pub(super) const STEPS: Channel = Channel {
    topic: "/tickwood/steps",
    schema_name: "tickwood.Step",
    schema: include_str!("step.schema.json"),
};

#[derive(Deserialize)]
pub(super) struct Versioned {
    pub(super) format: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TreeMessage {
    format: u32,
    /// For other tools. Tickwood reads `source`.
    nodes: Vec<NodeRecord>,
    pub(super) source: Source,
}

#[derive(Serialize, Deserialize)]
struct NodeRecord {
    number: usize,
    parent: usize,
    name: String,
    r#type: String,
}

impl TreeMessage {
    pub(super) fn of(outline: &Outline) -> Self {
        let record = |node: NodeRef<'_>| NodeRecord {
            number: node.number(),
            parent: node.parent().map_or(0, NodeRef::number),
            name: node.name().to_owned(),
            r#type: node.type_name().to_owned(),
        };
        Self { format: VERSION, nodes: outline.nodes().map(record).collect(), source: Source::of(outline) }
    }
}

/// Declares a struct whose fields of type `Option` are left out when they are `None`.
macro_rules! sparse {
    (struct $name:ident { $($always:ident: $kind:ty,)* ; $($field:ident: $optional:ty,)* }) => {
        #[derive(Default, Serialize, Deserialize)]
        pub(super) struct $name<'a> {
            $($always: $kind,)*
            $(#[serde(default, skip_serializing_if = "Option::is_none")] $field: Option<$optional>,)*
        }
    };
}

sparse! {
    struct StepMessage {
        kind: StepKind,
        tick: u64,
        time_ns: u64,
        events: Vec<EventRecord<'a>>,
        ;
        answer: Word,
        error: Cow<'a, str>,
        error_node: usize,
        sketch: String,
        dropped: u64,
    }
}

sparse! {
    struct EventRecord {
        event: EventKind,
        ;
        node: usize,
        status: Word,
        answer: Word,
        owner: usize,
        key: Cow<'a, str>,
        bool: bool,
        int: i64,
        real: f64,
        text: Cow<'a, str>,
        stored: String,
        deadline_ns: u64,
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StepKind {
    #[default]
    Tick,
    CleanUp,
    Halt,
    Reset,
    Between,
    Restore,
    Gap,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EventKind {
    #[default]
    Status,
    Check,
    Start,
    Resume,
    Issue,
    Halt,
    Abandon,
    Error,
    Reason,
    Write,
    ConditionWrite,
    HostWrite,
    Timer,
}

/// A status or an answer.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Word {
    Idle,
    Running,
    Success,
    Failure,
    Skipped,
}

impl Word {
    fn of(answer: Option<Answer>) -> Self {
        match answer {
            None => Self::Idle,
            Some(Answer::Running) => Self::Running,
            Some(Answer::Success) => Self::Success,
            Some(Answer::Failure) => Self::Failure,
            Some(Answer::Skipped) => Self::Skipped,
        }
    }

    fn answer(self) -> Option<Answer> {
        match self {
            Self::Idle => None,
            Self::Running => Some(Answer::Running),
            Self::Success => Some(Answer::Success),
            Self::Failure => Some(Answer::Failure),
            Self::Skipped => Some(Answer::Skipped),
        }
    }
}

pub(super) fn nanoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

fn owner(entry: EntryRef<'_>) -> usize {
    entry.scope().map_or(0, NodeRef::number)
}

impl<'a> StepMessage<'a> {
    pub(super) fn of(step: &'a Step, outline: &'a Outline) -> Self {
        let events = step.events.iter().map(|event| EventRecord::of(event, outline)).collect();
        let error = step.act.error().map(|error| error.message.as_str().into());
        let error_node = step.act.error().map(|error| outline.node(error.node).number());
        let time_ns = nanoseconds(step.time);
        let plain = Self { tick: step.tick, time_ns, events, error, error_node, ..Self::default() };
        match &step.act {
            Act::Tick(Ok(answer)) => Self { answer: Some(Word::of(Some(*answer))), ..plain },
            Act::Tick(Err(_)) => plain,
            Act::CleanUp(_) => Self { kind: StepKind::CleanUp, ..plain },
            Act::Halt { reset: false } => Self { kind: StepKind::Halt, ..plain },
            Act::Halt { reset: true } => Self { kind: StepKind::Reset, ..plain },
            Act::Between => Self { kind: StepKind::Between, ..plain },
            Act::Restore(sketch) => Self {
                kind: StepKind::Restore,
                sketch: Some(BASE64_STANDARD.encode(sketch.to_bytes())),
                ..plain
            },
            Act::Gap(dropped) => Self { kind: StepKind::Gap, dropped: Some(*dropped), ..plain },
        }
    }

    pub(super) fn read(self, names: &Names) -> Result<Step, String> {
        let error = match self.error {
            Some(message) => Some(StepError { node: names.node(self.error_node)?, message: message.into() }),
            None => None,
        };
        let act = match (self.kind, error) {
            (StepKind::Tick, None) => Act::Tick(Ok(answer(self.answer)?)),
            (StepKind::Tick, Some(error)) => Act::Tick(Err(error)),
            (StepKind::CleanUp, error) => Act::CleanUp(error),
            (StepKind::Halt, _) => Act::Halt { reset: false },
            (StepKind::Reset, _) => Act::Halt { reset: true },
            (StepKind::Between, _) => Act::Between,
            (StepKind::Restore, _) => {
                let bytes = BASE64_STANDARD.decode(self.sketch.unwrap_or_default()).map_err(as_text)?;
                Act::Restore(Box::new(Snapshot::from_bytes(&bytes).map_err(as_text)?))
            }
            (StepKind::Gap, _) => Act::Gap(self.dropped.unwrap_or(0)),
        };
        let events = self.events.into_iter().map(|event| event.read(names)).collect::<Result<_, _>>()?;
        Ok(Step { act, tick: self.tick, time: Duration::from_nanos(self.time_ns), events })
    }
}

impl<'a> EventRecord<'a> {
    fn of(event: &'a Event, outline: &'a Outline) -> Self {
        let about = |event, node| Self { event, node: Some(outline.node(node).number()), ..Self::default() };
        let answered =
            |event, node, answer| Self { answer: Some(Word::of(Some(answer))), ..about(event, node) };
        match *event {
            Event::Status(node, to) => {
                Self { status: Some(Word::of(to.answer())), ..about(EventKind::Status, node) }
            }
            Event::Call(node, LeafCall::Check(answer)) => answered(EventKind::Check, node, answer),
            Event::Call(node, LeafCall::Start(answer)) => answered(EventKind::Start, node, answer),
            Event::Call(node, LeafCall::Resume(answer)) => answered(EventKind::Resume, node, answer),
            Event::Call(node, LeafCall::Issue) => about(EventKind::Issue, node),
            Event::Call(node, LeafCall::Halt) => about(EventKind::Halt, node),
            Event::Call(node, LeafCall::Abandon) => about(EventKind::Abandon, node),
            Event::Call(node, LeafCall::Error) => about(EventKind::Error, node),
            Event::Reason(node, ref reason) => {
                Self { text: Some(reason.into()), ..about(EventKind::Reason, node) }
            }
            Event::Timer(node, end) => {
                Self { deadline_ns: Some(nanoseconds(end)), ..about(EventKind::Timer, node) }
            }
            Event::Write(author, entry, ref value) => {
                let write = match author {
                    Author::Node(node) => about(EventKind::Write, node),
                    Author::Condition(node) => about(EventKind::ConditionWrite, node),
                    Author::Host => Self { event: EventKind::HostWrite, ..Self::default() },
                };
                let entry = outline.entry(entry);
                Self { owner: Some(owner(entry)), key: Some(entry.key().into()), ..write }
                    .holding(value, outline)
            }
        }
    }

    fn holding(self, value: &'a Option<Value>, outline: &Outline) -> Self {
        match value {
            None => self,
            Some(Value::Bool(flag)) => Self { bool: Some(*flag), ..self },
            Some(Value::Int(int)) => Self { int: Some(*int), ..self },
            Some(Value::Real(real)) if real.is_finite() => Self { real: Some(*real), ..self },
            Some(Value::Text(text)) => Self { text: Some(text.as_str().into()), ..self },
            Some(other) => {
                let stored = BASE64_STANDARD.encode(outline.sketch(other).to_bytes());
                Self { text: Some(other.abridged().into()), stored: Some(stored), ..self }
            }
        }
    }

    fn read(self, names: &Names) -> Result<Event, String> {
        let node = || names.node(self.node);
        let call = |call| Ok(Event::Call(node()?, call));
        let write = |author| Ok(Event::Write(author, names.entry(&self)?, self.value(&names.outline)?));
        match self.event {
            EventKind::Status => {
                let status =
                    self.status.ok_or("a status is missing")?.answer().map_or(Status::Idle, Status::from);
                Ok(Event::Status(node()?, status))
            }
            EventKind::Check => call(LeafCall::Check(answer(self.answer)?)),
            EventKind::Start => call(LeafCall::Start(answer(self.answer)?)),
            EventKind::Resume => call(LeafCall::Resume(answer(self.answer)?)),
            EventKind::Issue => call(LeafCall::Issue),
            EventKind::Halt => call(LeafCall::Halt),
            EventKind::Abandon => call(LeafCall::Abandon),
            EventKind::Error => call(LeafCall::Error),
            EventKind::Reason => Ok(Event::Reason(node()?, self.text.as_deref().unwrap_or_default().into())),
            EventKind::Write => write(Author::Node(node()?)),
            EventKind::ConditionWrite => write(Author::Condition(node()?)),
            EventKind::HostWrite => write(Author::Host),
            EventKind::Timer => {
                Ok(Event::Timer(node()?, Duration::from_nanos(self.deadline_ns.unwrap_or(0))))
            }
        }
    }

    fn value(&self, outline: &Outline) -> Result<Option<Value>, String> {
        if let Some(stored) = &self.stored {
            let bytes = BASE64_STANDARD.decode(stored).map_err(as_text)?;
            return outline.load(&tickwood::snapshot::format::Stored::from_bytes(&bytes)?).map(Some);
        }
        let number = self.bool.map(Value::Bool).or(self.int.map(Value::Int)).or(self.real.map(Value::Real));
        Ok(number.or_else(|| self.text.as_ref().map(|text| Value::new(text.to_string()))))
    }
}

fn answer(word: Option<Word>) -> Result<Answer, String> {
    word.and_then(Word::answer).ok_or_else(|| "an answer is missing".into())
}

fn as_text(error: impl ToString) -> String {
    error.to_string()
}

/// Finds the nodes and entries that messages name.
pub(super) struct Names {
    pub(super) outline: std::sync::Arc<Outline>,
    /// By owner, and then by key.
    entries: HashMap<usize, HashMap<String, EntryId>>,
}

impl Names {
    pub(super) fn new(outline: std::sync::Arc<Outline>) -> Self {
        let mut entries: HashMap<_, HashMap<_, _>> = HashMap::new();
        for entry in outline.entries() {
            entries.entry(owner(entry)).or_default().insert(entry.key().to_owned(), entry.id());
        }
        Self { outline, entries }
    }

    fn node(&self, number: Option<usize>) -> Result<NodeId, String> {
        let number = number.unwrap_or(0);
        self.outline.numbered(number).map(NodeRef::id).ok_or_else(|| format!("the tree has no node {number}"))
    }

    fn entry(&self, write: &EventRecord<'_>) -> Result<EntryId, String> {
        let key = write.key.as_deref().unwrap_or_default();
        let found = self.entries.get(&write.owner.unwrap_or(0)).and_then(|keys| keys.get(key));
        found.copied().ok_or_else(|| format!("the tree has no entry {}", quote(key)))
    }
}

//! What happened in one tick.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use tickwood::observer::{LeafCall, Writer};
use tickwood::outline::{EntryId, EntryRef, NodeId, NodeKind, NodeRef, Origin, Outline};
use tickwood::{Answer, Instance, Observer, Status, TickError, Value};

use crate::json::Json;

/// An observer that keeps the events of one tick, and of the halts before it.
#[derive(Default)]
pub struct Trace {
    pub(crate) events: Vec<Happening>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Happening {
    Called(NodeId, LeafCall),
    /// A node left IDLE.
    Started(NodeId),
    Answered(NodeId, Answer),
    Halted(NodeId),
    /// A finished node was cleared, and had held this.
    Cleared(NodeId, Status),
    Written(EntryId),
    TreeHalted,
    /// The tick left the tree alone, and was only for the clean-ups that outlive it.
    CleanUpsTicked,
}

impl Trace {
    /// Forgets everything, ready for the next tick.
    pub fn clear(&mut self) {
        self.events.clear();
    }

    /// The events, together with the instance that they happened to.
    pub fn of<'a, C>(&'a self, instance: &'a Instance<C>) -> Tick<'a, C> {
        Tick { trace: self, instance }
    }
}

impl Observer for Trace {
    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        self.events.push(Happening::Called(leaf.id(), call));
    }

    fn answered(&mut self, node: NodeRef<'_>, answer: Answer) {
        self.events.push(Happening::Answered(node.id(), answer));
    }

    fn halted(&mut self, node: NodeRef<'_>) {
        self.events.push(Happening::Halted(node.id()));
    }

    fn status_changed(&mut self, node: NodeRef<'_>, from: Status, to: Status) {
        if from.is_finished() && to == Status::Idle {
            self.events.push(Happening::Cleared(node.id(), from));
        } else if from == Status::Idle {
            self.events.push(Happening::Started(node.id()));
        }
    }

    fn entry_written(&mut self, _: Writer<'_>, entry: EntryRef<'_>, _: Option<&Value>) {
        self.events.push(Happening::Written(entry.id()));
    }

    fn tree_halted(&mut self, _: &Outline, _: bool, _: std::time::Duration) {
        self.events.push(Happening::TreeHalted);
    }

    fn clean_ups_ticked(&mut self, _: &Outline, _: u64, _: std::time::Duration, _: Option<&TickError>) {
        self.events.push(Happening::CleanUpsTicked);
    }
}

/// A tick that has just happened.
pub struct Tick<'a, C> {
    pub(crate) trace: &'a Trace,
    /// The instance as the tick left it.
    pub instance: &'a Instance<C>,
}

#[derive(Serialize)]
struct Line<'a> {
    tick: u64,
    status: &'static str,
    nodes: String,
    blackboard: BTreeMap<&'a str, Json>,
    calls: Vec<CallLine<'a>>,
}

#[derive(Serialize)]
struct CallLine<'a> {
    node: &'a str,
    call: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<&'static str>,
}

impl<'a, C: 'static> Tick<'a, C> {
    /// What the tree answered.
    pub fn answer(&self) -> Answer {
        self.instance.last_answer().unwrap_or(Answer::Skipped)
    }

    /// Whether the tree had ended or been halted, so that only the clean-ups that outlive it were ticked.
    pub fn is_for_clean_ups(&self) -> bool {
        self.trace.events.contains(&Happening::CleanUpsTicked)
    }

    /// The `check`, `start`, `resume` and `halt` calls on leaves that are not built in, in order.
    pub fn leaf_calls(
        &self,
    ) -> impl Iterator<Item = (NodeRef<'a>, &'static str, Option<Answer>)> + use<'a, C> {
        let outline = self.instance.tree().outline();
        self.trace.events.iter().filter_map(|event| {
            let Happening::Called(id, call) = *event else { return None };
            let leaf = Some(outline.node(id)).filter(|leaf| leaf.origin() != Origin::BuiltIn)?;
            match call {
                LeafCall::Check(answer) if leaf.kind() == NodeKind::Condition => {
                    Some((leaf, "check", Some(answer)))
                }
                LeafCall::Check(answer) | LeafCall::Start(answer) => Some((leaf, "start", Some(answer))),
                LeafCall::Resume(answer) => Some((leaf, "resume", Some(answer))),
                LeafCall::Halt => Some((leaf, "halt", None)),
                LeafCall::Issue | LeafCall::Abandon | LeafCall::Error => None,
            }
        })
    }

    /// Those calls in short, for tests: `IsClear:check:S Detour:halt`.
    pub fn calls(&self) -> String {
        let short = |(leaf, call, answer): (NodeRef<'_>, &str, Option<Answer>)| match answer {
            Some(answer) => format!("{}:{call}:{}", leaf.name(), &answer.name()[..1]),
            None => format!("{}:{call}", leaf.name()),
        };
        self.leaf_calls().map(short).collect::<Vec<_>>().join(" ")
    }

    /// The first letter of each node's status, in pre-order.
    pub fn statuses(&self) -> String {
        self.instance
            .tree()
            .outline()
            .nodes()
            .map(|node| &self.instance.status(node.id()).name()[..1])
            .collect()
    }

    /// Writes the line that `tickwood run --format json` prints.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let entries = self.instance.tree().outline().main_entries();
        let calls = self.leaf_calls().map(|(leaf, call, answer)| CallLine {
            node: leaf.name(),
            call,
            answer: answer.map(Answer::name),
        });
        let line = Line {
            tick: self.instance.ticks(),
            status: self.instance.last_answer().map_or(Status::Idle.name(), Answer::name),
            nodes: self.statuses(),
            blackboard: entries
                .filter_map(|entry| Some((entry.key(), Json(self.instance.value(entry.id())?.clone()))))
                .collect(),
            calls: calls.collect(),
        };
        serde_json::to_writer(&mut *out, &line)?;
        writeln!(out)
    }
}

//! A step of a recording, as the code that reads one sees it. Its nodes and entries are those of the tree.

use std::time::Duration;

use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId};
use tickwood::{Answer, Snapshot, Status, Value};

pub(crate) struct Step {
    pub(crate) act: Act,
    /// The number of this tick, or else of the last one.
    pub(crate) tick: u64,
    pub(crate) time: Duration,
    pub(crate) events: Vec<Event>,
}

pub(crate) enum Act {
    Tick(Result<Answer, StepError>),
    Halt {
        reset: bool,
    },
    /// What happened outside of any tick or halt, such as the host's writes.
    Between,
    /// The instance is not a new one.
    Restore(Box<Snapshot>),
    /// This many steps are missing.
    Gap(u64),
}

#[derive(Clone)]
pub(crate) struct StepError {
    pub(crate) node: NodeId,
    pub(crate) message: String,
}

pub(crate) enum Event {
    Status(NodeId, Status),
    Call(NodeId, LeafCall),
    Reason(NodeId, String),
    Write(Author, EntryId, Option<Value>),
    Timer(NodeId, Duration),
}

/// Who wrote an entry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    Node(NodeId),
    Condition(NodeId),
    Host,
}

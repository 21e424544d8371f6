//! A step of a recording, as the code that reads one sees it. Its nodes and entries are those of the tree.

use std::time::Duration;

use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId};
use tickwood::{Answer, Snapshot, Status, TickError, Value};

pub(crate) struct Step {
    pub(crate) act: Act,
    /// The number of this tick, or else of the last one.
    pub(crate) tick: u64,
    pub(crate) time: Duration,
    pub(crate) events: Vec<Event>,
}

pub(crate) enum Act {
    Tick(Result<Answer, StepError>),
    /// A tick of only the clean-ups that outlive a halt.
    CleanUp(Option<StepError>),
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

impl Act {
    pub(crate) fn error(&self) -> Option<&StepError> {
        match self {
            Self::Tick(Err(error)) | Self::CleanUp(Some(error)) => Some(error),
            _ => None,
        }
    }

    /// Whether it has a tick's number of its own.
    pub(crate) fn is_tick(&self) -> bool {
        matches!(self, Self::Tick(_) | Self::CleanUp(_))
    }
}

#[derive(Clone)]
pub(crate) struct StepError {
    pub(crate) node: NodeId,
    pub(crate) message: String,
}

impl StepError {
    pub(super) fn of(error: &TickError) -> Self {
        Self { node: error.node(), message: error.to_string() }
    }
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

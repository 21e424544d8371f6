//! Format 1 of a snapshot's state. These types are apart from the engine's, so that the engine can change.

use serde::{Deserialize, Serialize};

use crate::Answer;

/// An instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct State {
    /// Equal for trees that differ only in comments and layout.
    pub fingerprint: u64,
    /// How many ticks it has had.
    pub ticks: u64,
    /// The time of the last one.
    pub time_ns: u64,
    /// What that answered, unless the tree was halted since.
    pub last_answer: Option<Reply>,
    /// The number of the node that caused a FAILURE, and its reason.
    pub failure: Option<(u32, Option<String>)>,
    /// The nodes that are not IDLE or remember something, in pre-order.
    pub nodes: Vec<Node>,
    /// The entries that hold a value, or have lost the one that they started with.
    pub entries: Vec<Entry>,
    /// The clean-ups that outlive a halt, oldest first. A file leaves this out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clean_ups: Vec<CleanUp>,
    /// The numbers of the halted actions that have not come to rest, and are not RUNNING again. After a restore they
    /// are halted once more. A file leaves this out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopping: Vec<u32>,
}

/// The clean-up of a `Finally` that was halted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CleanUp {
    /// The number of the `Finally`.
    pub owner: u32,
    /// The time left until its limit.
    pub timer_ns: u64,
    /// Whether reaching that is no error.
    pub may_be_cut_short: bool,
}

/// An answer, or the status that it left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "they are those of `Answer`")]
pub enum Reply {
    Running,
    Success,
    Failure,
    Skipped,
}

/// One node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// Its place in pre-order, from 1.
    pub number: u32,
    /// `None` is IDLE.
    pub status: Option<Reply>,
    /// A control node's [`Memory`](crate::control::Memory), unless that is all zeros.
    pub memory: Vec<u64>,
    /// The child that it resumes at. This is for tools to show.
    pub index: Option<u32>,
    /// The time left on its timer.
    pub timer_ns: Option<u64>,
    /// How a RUNNING action goes on.
    pub run: Option<Run>,
    /// Whether a stop or a pause has halted this RUNNING action, so that it cannot have been left going. A file
    /// leaves this out if it is false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_at_rest: bool,
}

impl Node {
    pub(super) fn idle(number: u32) -> Self {
        Self {
            number,
            status: None,
            memory: Vec::new(),
            index: None,
            timer_ns: None,
            run: None,
            is_at_rest: false,
        }
    }
}

/// How a RUNNING action goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Run {
    /// It is started again.
    Restart,
    /// It has no state but its timer.
    Stateless,
    /// From this state, in MessagePack.
    Saved(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// One entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The number of the node that owns it, or 0 for the main tree.
    pub owner: u32,
    /// Its key. A node's own storage has none, and counts `private` up from 1.
    pub key: String,
    /// See `key`.
    pub private: u32,
    /// `None` is unset.
    pub value: Option<Stored>,
}

/// A value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stored {
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// The bits of a real.
    Real(u64),
    /// Text.
    Text(String),
    /// A subtree's literal.
    Literal(String),
    /// A list of values of any kinds.
    List(Vec<Stored>),
    /// A queue of them.
    Queue(Vec<Stored>),
    /// The name of a [storable](crate::Registry::storable) type, and a value of it in MessagePack.
    Typed(String, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Only in a [sketch](crate::Instance::sketch): a value's `Debug` text, and the value if it is storable.
    Described(String, Option<Box<Stored>>),
    /// Only in a sketch: a member of an enumeration by its name and its aliases, with what it stands for, and
    /// itself if it is storable.
    Member(String, Vec<String>, Option<Box<Stored>>, Option<Box<Stored>>),
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Running => Self::Running,
            Answer::Success => Self::Success,
            Answer::Failure => Self::Failure,
            Answer::Skipped => Self::Skipped,
        }
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        match reply {
            Reply::Running => Self::Running,
            Reply::Success => Self::Success,
            Reply::Failure => Self::Failure,
            Reply::Skipped => Self::Skipped,
        }
    }
}

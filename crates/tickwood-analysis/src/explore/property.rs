//! What `verify` can prove.

use std::fmt;

use tickwood::outline::{NodeId, Outline};
use tickwood::{Answer, Instance, Status};

use crate::Error;
use crate::selection::select;

/// Something that must hold at the end of every tick. Nodes go by `#number`, name or type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// The two are never both RUNNING.
    Exclusive(String, String),
    /// The action is RUNNING only if the condition was asked in that tick, and gave this answer.
    Guard {
        /// The node that is guarded.
        action: String,
        /// The node that must have answered.
        condition: String,
        /// SUCCESS or FAILURE.
        answer: Answer,
    },
}

impl Property {
    /// Parses `A,B`.
    pub fn exclusive(text: &str) -> Result<Self, Error> {
        let (a, b) = text
            .split_once(',')
            .ok_or_else(|| Error::Input("expected two nodes, as in `Drive,Dock`".into()))?;
        Ok(Self::Exclusive(a.trim().to_owned(), b.trim().to_owned()))
    }

    /// Parses `ACTION:CONDITION` or `ACTION:CONDITION=FAILURE`.
    pub fn guard(text: &str) -> Result<Self, Error> {
        let expected = || Error::Input("expected `ACTION:CONDITION`, or `ACTION:CONDITION=FAILURE`".into());
        // A type's name may have `::` in it.
        let colon = text.replace("::", "__").find(':').ok_or_else(expected)?;
        let (action, rest) = (&text[..colon], &text[colon + 1..]);
        let (condition, answer) = rest.rsplit_once('=').unwrap_or((rest, "SUCCESS"));
        let answer =
            answer.parse().ok().filter(|answer: &Answer| answer.is_finished()).ok_or_else(expected)?;
        Ok(Self::Guard { action: action.trim().to_owned(), condition: condition.trim().to_owned(), answer })
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exclusive(a, b) => write!(f, "{a} and {b} are never both RUNNING"),
            Self::Guard { action, condition, answer } => {
                write!(f, "{action} is RUNNING only if {condition} answered {answer} in that tick")
            }
        }
    }
}

/// A property, with its nodes found.
pub(super) struct Monitor {
    nodes: Vec<NodeId>,
    /// The nodes that it excludes, or the conditions. Sorted.
    others: Vec<NodeId>,
    answer: Option<Answer>,
}

impl Monitor {
    pub(super) fn new(property: &Property, outline: &Outline) -> Result<Self, Error> {
        let (nodes, others, answer) = match property {
            Property::Exclusive(a, b) => (a, b, None),
            Property::Guard { action, condition, answer } => (action, condition, Some(*answer)),
        };
        let (nodes, mut others) = (select(outline, nodes)?, select(outline, others)?);
        others.sort_unstable();
        Ok(Self { nodes, others, answer })
    }

    pub(super) fn is_satisfied_by(&self, node: NodeId, answer: Answer) -> bool {
        self.answer == Some(answer) && self.others.binary_search(&node).is_ok()
    }

    pub(super) fn is_violated<C: 'static>(&self, instance: &Instance<C>, is_satisfied: bool) -> bool {
        let is_running = |node: &&NodeId| instance.status(**node) == Status::Running;
        self.nodes.iter().filter(is_running).any(|node| match self.answer {
            Some(_) => !is_satisfied,
            None => self.others.iter().filter(is_running).any(|other| other != node),
        })
    }
}

//! Leaves that do what a recording says that they did.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tickwood::observer::LeafCall;
use tickwood::outline::{EntryId, NodeId, Origin, Outline};
use tickwood::snapshot::Source;
use tickwood::{Action, Answer, Call, Outcome, Registry, Value, fail};

use crate::recording::{Author, Event};

/// A method of a leaf.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// For a condition, its check.
    Start,
    Resume,
    Halt,
}

/// Stands behind all of the user's leaves in one tree.
pub(super) trait Prompter: Send + 'static {
    /// A halt's answer does not count.
    fn prompt(&mut self, method: Method, call: &mut Call<'_>) -> Outcome;
}

pub(super) struct Stage<P>(Arc<Mutex<P>>);

impl<P: Prompter> Stage<P> {
    /// Also gives a copy of `nodes` whose leaves are on this stage.
    pub(super) fn new<C: 'static>(prompter: P, source: &Source, nodes: &Registry<C>) -> (Self, Registry<C>) {
        let (shared, mut nodes) = (Arc::new(Mutex::new(prompter)), nodes.clone());
        let stage = Self(shared.clone());
        tickwood_analysis::json::make_tables_storable(&mut nodes);
        source.substitute_leaves(&mut nodes, move |_| Ok(Self(shared.clone())));
        (stage, nodes)
    }

    pub(super) fn prompter(&self) -> MutexGuard<'_, P> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<C, P: Prompter> Action<C> for Stage<P> {
    type Run = ();

    fn start(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        self.prompter().prompt(Method::Start, call)
    }

    fn issue(&self, _: &mut C, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        self.prompter().prompt(Method::Resume, call)
    }

    fn halt(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        self.prompter().prompt(Method::Halt, call).map(drop)
    }

    fn issues(&self) -> bool {
        false
    }
}

/// What one of the user's leaves did in one call.
#[derive(Clone)]
pub(super) struct Cue {
    pub(super) leaf: NodeId,
    /// `None` for writes outside of any call that is reported, as while an action stops.
    pub(super) call: Option<LeafCall>,
    pub(super) writes: Vec<(EntryId, Option<Value>)>,
    reason: Option<String>,
}

impl Cue {
    pub(super) fn all(events: &[Event], outline: &Outline) -> VecDeque<Self> {
        let is_users = |id| outline.node(id).kind().is_leaf() && outline.node(id).origin() != Origin::BuiltIn;
        let mut cues = VecDeque::new();
        for event in events {
            match *event {
                Event::Write(Author::Node(leaf), entry, ref value) if is_users(leaf) => {
                    Self::open(&mut cues, leaf).writes.push((entry, value.clone()));
                }
                Event::Call(leaf, call) if is_users(leaf) => Self::open(&mut cues, leaf).call = Some(call),
                Event::Reason(leaf, ref reason) => {
                    cues.back_mut()
                        .into_iter()
                        .filter(|cue| cue.leaf == leaf)
                        .for_each(|cue| cue.reason = Some(reason.clone()));
                }
                _ => {}
            }
        }
        cues
    }

    /// A leaf's writes are reported before its call.
    fn open(cues: &mut VecDeque<Self>, leaf: NodeId) -> &mut Self {
        if cues.back().is_none_or(|last| last.leaf != leaf || last.call.is_some()) {
            cues.push_back(Self { leaf, call: None, writes: Vec::new(), reason: None });
        }
        cues.back_mut().expect("there is one now")
    }

    pub(super) fn answer(&self) -> Option<Answer> {
        match self.call? {
            LeafCall::Check(answer) | LeafCall::Start(answer) | LeafCall::Resume(answer) => Some(answer),
            _ => None,
        }
    }

    /// Whether a stand-in gets this call from the engine.
    pub(super) fn is_asked_for(&self) -> bool {
        self.answer().is_some() || self.call == Some(LeafCall::Halt)
    }

    pub(super) fn outcome(&self) -> Outcome {
        match (self.call, &self.reason) {
            (Some(LeafCall::Error), _) => Err("it ended in an error".into()),
            (_, Some(reason)) => fail(reason.clone()),
            _ => Ok(self.answer().unwrap_or(Answer::Success)),
        }
    }
}

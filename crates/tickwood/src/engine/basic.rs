//! The nodes that most of any tree is made of: the plain and reactive sequences and fallbacks, subtree calls, and the
//! decorators that map an answer.
//!
//! They differ only in a few bytes of data, so the walk needs no dispatch for them. Through the general driver a visit
//! of one costs about twice as much.

use core::cell::Cell;
use core::hint::cold_path;

use super::{Engine, Kind, Logic, Needs, Place, Shape, Ticked, Waiting};
use crate::control::Cause;
use crate::outline::NodeId;
use crate::{Answer, Observer, Status};

/// What a basic node does with the answers of its children.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    /// The answers after which it ticks its next child, if it has one.
    moves_on: Answers,
    /// Its answer, by the answer of the child that ends it.
    results: [Answer; 4],
    /// Its answer if its last child was skipped, and some other was not.
    when_exhausted: Answer,
    word: Word,
}

/// What the one word of its memory holds.
#[derive(Clone, Copy, PartialEq)]
enum Word {
    None,
    /// The child at which it resumes.
    Index,
    /// The child that was RUNNING after the last pass. A reactive node remembers that only to know what to halt.
    RunningChild,
}

/// A set of answers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers(u8);

impl Answers {
    #[inline(always)]
    pub(super) fn has(self, answer: Answer) -> bool {
        u32::from(self.0) >> answer as u32 & 1 == 1
    }
}

impl Rule {
    /// A sequence moves on after SUCCESS, and a fallback after FAILURE.
    pub(crate) fn list(moves_on: Answer, is_reactive: bool) -> Self {
        Self {
            moves_on: Answers(1 << moves_on as u8 | 1 << Answer::Skipped as u8),
            when_exhausted: moves_on,
            word: if is_reactive { Word::RunningChild } else { Word::Index },
            ..Self::map(Answer::Success, Answer::Failure)
        }
    }

    /// A decorator that gives these for its child's SUCCESS and FAILURE. Neither may be RUNNING.
    pub(crate) fn map(on_success: Answer, on_failure: Answer) -> Self {
        let results = [Answer::Skipped, Answer::Running, on_success, on_failure];
        Self { moves_on: Answers::default(), results, when_exhausted: Answer::Skipped, word: Word::None }
    }

    pub(crate) fn logic<C>(self) -> Logic<C> {
        let waits = self.word != Word::RunningChild;
        let needs = Needs {
            words: u8::from(self.word != Word::None),
            waiting: if waits { Waiting::Ignores } else { Waiting::Watches },
            polls_alone: true,
            polls_with_child: !waits,
            ..Needs::default()
        };
        (Kind::Basic(self), needs)
    }

    /// Whether its word is the index of the child at which it resumes.
    pub(crate) fn has_index(self) -> bool {
        self.word == Word::Index
    }

    /// Whether it has several children, of which it asks only whether any has finished.
    pub(crate) fn is_list(self) -> bool {
        self.word != Word::None
    }

    /// Gives a child that is not the last what it needs to go on to its sibling, without a look at its parent.
    pub(crate) fn link(self, parent: &Shape, child: &mut Shape, sibling_is_instant: bool) {
        child.sibling_follows = self.moves_on;
        // No pass ends at an instant leaf, so its index is never needed.
        child.parent_index_word =
            if self.has_index() && !sibling_is_instant { parent.memory } else { Shape::NO_WORD };
    }
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Gives the ID of the child to tick.
    #[inline(always)]
    pub(super) fn enter_basic(&mut self, rule: &Rule, at: Place<'a, C>) -> NodeId {
        let shape = &at.op.shape;
        if at.status.get() != Status::Running {
            self.set_status(at, Status::Running);
        } else if rule.has_index() {
            // A pass usually starts beneath such a node.
            cold_path();
            return NodeId(shape.first_child + self.state().words[shape.memory as usize] as u32);
        }
        NodeId(shape.first_child)
    }

    #[inline(always)]
    pub(super) fn note_next_sibling(&mut self, child: &Shape) {
        if child.parent_index_word != Shape::NO_WORD {
            self.state().words[child.parent_index_word as usize] = u64::from(child.position) + 1;
        }
    }

    /// A node hears that the child with the ID `child` is RUNNING. Only one that watches need hear that.
    #[inline(always)]
    pub(super) fn wait_in_basic(
        &mut self,
        rule: &Rule,
        at: Place<'a, C>,
        statuses: &[Cell<Status>],
        child: usize,
    ) -> Ticked<()> {
        let (shape, first) = (&at.op.shape, at.op.shape.first_child as usize);
        if rule.word == Word::RunningChild {
            let word = &mut self.state().words[shape.memory as usize];
            let previous = first + core::mem::replace(word, (child - first) as u64) as usize;
            self.make_all_idle(&statuses[first..child], first);
            if previous > child {
                cold_path();
                self.lend().clear_running(child + 1..previous + 1);
                self.check_halts()?;
            }
        }
        self.state().resume = at.id;
        self.observer.answered(self.node(shape.id), Answer::Running);
        Ok(())
    }

    /// A node ends, since the child with the ID `child` gave an answer after which no sibling follows.
    #[inline(always)]
    pub(super) fn finish_basic(
        &mut self,
        rule: &Rule,
        at: Place<'a, C>,
        statuses: &[Cell<Status>],
        child: usize,
        heard: Answer,
    ) -> Ticked {
        let (shape, first) = (&at.op.shape, at.op.shape.first_child as usize);
        let ticked = &statuses[first..child + 1];
        let mut answer = rule.results[heard as usize];
        if heard == Answer::Skipped {
            cold_path();
            // Finished children keep their status, so only skipped ones are IDLE.
            if ticked.iter().any(|status| status.get() != Status::Idle) {
                answer = rule.when_exhausted;
            }
        }
        if answer == Answer::Failure && heard != Answer::Failure {
            self.state().cause = Cause::new(shape.id, false);
        }
        self.make_all_idle(ticked, first);
        if rule.word != Word::None {
            let furthest = first + core::mem::take(&mut self.state().words[shape.memory as usize]) as usize;
            if furthest > child {
                cold_path();
                self.lend().clear_running(child + 1..furthest + 1);
                self.check_halts()?;
            }
        }
        Ok(self.conclude(at, answer))
    }
}

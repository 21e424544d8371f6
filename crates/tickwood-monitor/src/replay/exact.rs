//! Gives the recorded tree its leaves' answers, in the recorded order.

use std::collections::VecDeque;

use tickwood::observer::LeafCall;
use tickwood::{Call, Outcome};

use super::question::Question;
use super::stage::{Cue, Method, Prompter};

#[derive(Default)]
pub(super) struct Exact {
    pub(super) cues: VecDeque<Cue>,
    /// Set if a leaf was called out of turn.
    pub(super) mismatch: Option<String>,
    /// The cues that were played, if an edited tree needs them. Those that no call asked for have no question.
    pub(super) played: Option<Vec<(Option<Question>, Cue)>>,
}

impl Exact {
    pub(super) fn log(&mut self, question: Option<Question>, cue: &Cue) {
        if let Some(played) = &mut self.played {
            played.push((question, cue.clone()));
        }
    }
}

impl Prompter for Exact {
    fn prompt(&mut self, method: Method, call: &mut Call<'_>) -> Outcome {
        let (leaf, mut halt_fails) = (call.node().id(), false);
        while let Some(mut cue) = self.cues.pop_front() {
            let is_turn = cue.leaf == leaf
                && match method {
                    Method::Halt => cue.call == Some(LeafCall::Halt),
                    _ => cue.call == Some(LeafCall::Error) || cue.answer().is_some(),
                };
            if !is_turn && cue.is_asked_for() {
                break;
            }
            halt_fails |= cue.leaf == leaf && cue.call == Some(LeafCall::Error);
            if is_turn && halt_fails {
                cue.call = Some(LeafCall::Error);
            }
            let question = (is_turn && self.played.is_some()).then(|| Question::of(method, call));
            self.log(question, &cue);
            cue.writes.drain(..).for_each(|(entry, value)| call.set_value(entry, value));
            if is_turn {
                return cue.outcome();
            }
        }
        self.mismatch.get_or_insert_with(|| format!("{:?} is called out of turn", call.node()));
        Err("the recording has no such call".into())
    }
}

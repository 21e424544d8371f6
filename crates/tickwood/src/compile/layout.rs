//! Places each node's memory among the words of an instance.
//!
//! The words lie in three regions, by how long they last. In the first, children that never run together
//! share words, so a long sequence needs no more than its deepest step.

use crate::control::Keep;
use crate::engine::{Needs, Op};
use crate::outline::NodeId;
use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) while_running: usize,
    pub(crate) until_halt: usize,
    pub(crate) until_reset: usize,
    pub(crate) runs: usize,
    pub(crate) timers: Vec<NodeId>,
}

impl Layout {
    /// Gives a node its offset within its region. `free` is the first shared word that it may use.
    pub(super) fn place(&mut self, id: NodeId, needs: Needs, free: &mut usize) -> (u32, u32) {
        let next = match needs.keep {
            Keep::WhileRunning => free,
            Keep::UntilHalt => &mut self.until_halt,
            Keep::UntilReset => &mut self.until_reset,
        };
        let (offset, run) = (*next, self.runs);
        *next += usize::from(needs.words);
        self.runs += usize::from(needs.has_run);
        self.timers.extend(needs.timed.then_some(id));
        (offset as u32, run as u32)
    }

    /// Turns offsets within regions into offsets within the instance, once the regions' sizes are known.
    pub(super) fn finish<C>(&mut self, shared_words: usize, ops: &mut [Op<C>]) {
        self.while_running = shared_words;
        for shape in ops.iter_mut().map(|op| &mut op.shape) {
            shape.memory += match shape.needs.keep {
                Keep::WhileRunning => 0,
                Keep::UntilHalt => self.while_running,
                Keep::UntilReset => self.while_running + self.until_halt,
            } as u32;
        }
    }

    pub(crate) fn words(&self) -> usize {
        self.while_running + self.until_halt + self.until_reset
    }
}

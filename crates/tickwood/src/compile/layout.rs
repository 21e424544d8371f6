//! Places each node's memory among the words of an instance.
//!
//! The words lie in three regions, by how long they last. In the first, children that never run together
//! share words, so a long sequence needs no more than its deepest step. A clean-up can run beside any
//! other node, so it shares with none outside itself.

use crate::control::Keep;
use crate::engine::{Kind, Op, Shape, Waiting};
use crate::outline::NodeId;
use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) while_running: usize,
    pub(crate) until_halt: usize,
    pub(crate) until_reset: usize,
    /// How many more words, after all of those, hold resume points. They only save time, and 0 is always right.
    pub(crate) resume_points: usize,
    pub(crate) runs: usize,
    pub(crate) timers: Vec<NodeId>,
}

impl Layout {
    /// Gives each op its first word, and its place among the states of running actions.
    pub(super) fn assign<C>(ops: &mut [Op<C>]) -> Self {
        let mut layout = Self::default();
        let mut roots = vec![NodeId::ROOT];
        while let Some(root) = roots.pop() {
            layout.while_running = layout.place(ops, root.index(), layout.while_running, &mut roots);
        }
        // Offsets within regions become offsets within the instance, now that the regions' sizes are known.
        for shape in ops.iter_mut().map(|op| &mut op.shape) {
            shape.memory += match shape.needs.keep {
                Keep::WhileRunning => 0,
                Keep::UntilHalt => layout.while_running,
                Keep::UntilReset => layout.while_running + layout.until_halt,
            } as u32;
        }
        layout.link(ops);
        layout
    }

    /// Works out where each node's answers go. A parent comes before its children.
    fn link<C>(&mut self, ops: &mut [Op<C>]) {
        ops[0].shape.resume_word = Shape::NO_WORD;
        for index in 1..ops.len() {
            let parent = &ops[ops[index].shape.parent.index()];
            let (parent, rule) = (parent.shape, parent.rule());
            let sibling = ops.get(index + 1).filter(|_| index + 1 < parent.children().end);
            let sibling_is_instant = sibling.map(|sibling| matches!(sibling.parts().0, Kind::Instant(_)));
            let shape = &mut ops[index].shape;
            shape.position = shape.id.0 - parent.first_child;
            shape.reporter =
                if parent.needs.waiting == Waiting::Ignores { parent.reporter } else { shape.id };
            shape.anchor = if parent.needs.passes_through() { parent.anchor } else { shape.id };
            shape.resume_word = Shape::NO_WORD;
            if shape.anchor == shape.id && shape.needs.passes_through() {
                shape.resume_word = (self.words() + self.resume_points) as u32;
                self.resume_points += 1;
            }
            if let (Some(rule), Some(sibling_is_instant)) = (rule, sibling_is_instant) {
                rule.link(&parent, shape, sibling_is_instant);
            }
        }
    }

    /// Places a node and all beneath it. Their shared words start at `free`, and the result is where they end.
    /// Clean-ups are left for later, in `roots`.
    fn place<C>(
        &mut self,
        ops: &mut [Op<C>],
        index: usize,
        mut free: usize,
        roots: &mut Vec<NodeId>,
    ) -> usize {
        let shape = &mut ops[index].shape;
        let next = match shape.needs.keep {
            Keep::WhileRunning => &mut free,
            Keep::UntilHalt => &mut self.until_halt,
            Keep::UntilReset => &mut self.until_reset,
        };
        (shape.memory, shape.run) = (*next as u32, self.runs as u32);
        *next += usize::from(shape.needs.words);
        self.runs += usize::from(shape.needs.has_run);
        self.timers.extend(shape.needs.timed.then_some(shape.id));

        let (shape, mut end) = (*shape, free);
        roots.extend(shape.clean_up());
        for child in shape.children().rev().skip(usize::from(shape.needs.has_clean_up)).rev() {
            let start = if shape.needs.runs_one_child() { free } else { end };
            end = end.max(self.place(ops, child, start, roots));
        }
        end
    }

    pub(crate) fn words(&self) -> usize {
        self.while_running + self.until_halt + self.until_reset
    }
}

//! The loop that makes a tick's passes. It goes down to a child or up to a parent, and never recurses.
//!
//! A parent that descends keeps all that it needs in its memory, and hears the answer in a later visit. So a pass can
//! begin at any node, which is what makes memory a resume point, and it can pause before any node.

use core::cell::Cell;
use core::ops::ControlFlow::{self, Break, Continue};

use super::{Context, Engine, Kind, Op, Place, Program, Shape, Stop, Ticked};
use crate::fault::catch_panic;
use crate::leaves::Leaf;
use crate::outline::NodeId;
use crate::{Answer, Observer, Status};

/// How a visit of a node ends: with an answer, with [`Stop`], or with a child to tick.
///
/// It is one number, because an enum with these contents is packed and unpacked around each call.
#[derive(Clone, Copy)]
pub(crate) struct Next(u32);

impl Next {
    pub(super) const STOPPED: Self = Self(4);
    const FIRST_NODE: u32 = 5;

    #[inline(always)]
    pub(super) fn enter(child: NodeId) -> Self {
        Self(child.0 + Self::FIRST_NODE)
    }

    #[inline(always)]
    pub(super) fn answered(answer: Answer) -> Self {
        Self(answer as u32)
    }

    #[inline(always)]
    pub(super) fn child(self) -> Option<usize> {
        self.0.checked_sub(Self::FIRST_NODE).map(|child| child as usize)
    }

    #[inline(always)]
    pub(super) fn ticked(self) -> Ticked {
        if self.0 < Self::STOPPED.0 { Ok(Answer::from_bits(self.0)) } else { Err(Stop) }
    }
}

impl From<Ticked> for Next {
    #[inline(always)]
    fn from(ticked: Ticked) -> Self {
        ticked.map_or(Self::STOPPED, Self::answered)
    }
}

/// Why a node is visited: to be entered, or to hear the answer of the child with some index. It too is one number.
#[derive(Clone, Copy)]
pub(crate) struct Heard(usize);

impl Heard {
    pub(super) const NOTHING: Self = Self(usize::MAX);

    #[inline(always)]
    pub(super) fn new(child: usize, answer: Answer) -> Self {
        Self(child << 2 | answer as usize)
    }

    #[inline(always)]
    pub(super) fn get(self) -> Option<(usize, Answer)> {
        (self.0 != Self::NOTHING.0).then_some((self.0 >> 2, Answer::from_bits(self.0 as u32)))
    }
}

/// What stays the same during a walk, and the highest node that it has reached.
struct Walk<'a, C> {
    /// These two have one length, so that an index is checked once for both.
    ops: &'a [Op<C>],
    statuses: &'a [Cell<Status>],
    /// The nodes above this one were RUNNING before this pass, and have been waiting since. A parent's ID is less than
    /// its children's, so IDs can be compared to tell that.
    top: NodeId,
    /// The node whose answer ends the walk: the root, or one that is ticked out of turn.
    last: NodeId,
}

impl<'a, C> Walk<'a, C> {
    #[inline(always)]
    fn place(&self, id: usize) -> Place<'a, C> {
        Place { id: NodeId(id as u32), op: &self.ops[id], status: &self.statuses[id] }
    }
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Ticks the clean-ups that outlive a halt, and then the tree.
    #[inline(always)]
    pub(crate) fn begin_tick(&mut self) -> Ticked {
        if !self.state().clean_ups().is_empty() {
            self.lend().tick_clean_ups()?;
        }
        let first = self.begin_pass()?;
        // Most ticks of a robot only resume one action, and need none of the walk's setting up.
        let at = self.place(first);
        if let Kind::Action(leaf) = &at.op.kind
            && at.status.get() == Status::Running
        {
            let answer = self.tick_action(&**leaf, at)?;
            if answer == Answer::Running {
                return Ok(answer);
            }
            return self.walk(first, Some(answer), NodeId::ROOT);
        }
        self.walk(first, None, NodeId::ROOT)
    }

    /// Goes on with a pass that paused before `node`.
    pub(crate) fn continue_tick(&mut self, node: NodeId) -> Ticked {
        self.walk(node, None, NodeId::ROOT)
    }

    /// Ticks a node outside of the tree's passes, which go on as if it had not been. It cannot be paused.
    pub(super) fn tick_out_of_turn(&mut self, node: NodeId) -> Ticked {
        let could_pause = core::mem::take(&mut self.context.can_pause);
        let super::State { resume, cause, yielded, .. } = *self.state();
        // This may be part of a halt, which must run to its end even if a control node panics.
        let ticked = catch_panic(|| self.walk(node, None, node));
        let state = self.state();
        (state.resume, state.cause, state.yielded) = (resume, cause, yielded);
        self.context.can_pause = could_pause;
        ticked.unwrap_or_else(|panic| Err(self.context.node.call.stop(panic)))
    }

    /// Gives the node that the pass starts at.
    #[inline(always)]
    fn begin_pass(&mut self) -> Ticked<NodeId> {
        self.state().yielded = false;
        let first = self.state().resume;
        self.check_pause(first).map(|_| first)
    }

    /// Gives the node's index, unless the observer wants a pause before it.
    #[inline(always)]
    pub(super) fn check_pause(&mut self, node: NodeId) -> Ticked<usize> {
        if self.context.can_pause && self.observer.pauses_before(self.node(node)) {
            self.context.paused_at = Some(node);
            return Err(Stop);
        }
        Ok(node.index())
    }

    /// Ticks `first`, unless it has `answered` already, and goes on from there until `last` answers.
    #[inline(always)]
    fn walk(&mut self, first: NodeId, answered: Option<Answer>, last: NodeId) -> Ticked {
        Self::walk_apart(self.program, self.context, self.observer, first, answered, last)
    }

    /// There is one copy of this for each type of observer. It takes its arguments singly, to get them in registers.
    #[inline(never)]
    fn walk_apart(
        program: &'a Program<C>,
        context: &mut Context<'a, C>,
        observer: &mut O,
        first: NodeId,
        answered: Option<Answer>,
        last: NodeId,
    ) -> Ticked {
        let (ops, statuses) = (&*program.ops, &context.node.call.statuses[..program.ops.len()]);
        // After a pause, the nodes above `first` have yet to hear of it.
        let mut walk = Walk { ops, statuses, top: if context.can_pause { last } else { first }, last };
        let mut engine = Engine { program, context, observer };
        let (mut at, mut answer) = match answered {
            Some(answer) => (walk.place(first.index()), answer),
            None => engine.descend(&mut walk, first.index())?,
        };
        loop {
            match engine.ascend(&mut walk, at, answer)? {
                Continue(next) => (at, answer) = engine.descend(&mut walk, next)?,
                Break(answer) => return Ok(answer),
            }
        }
    }

    /// Ticks the node with that ID, and the child that it asks for, and so on, until some node answers.
    #[inline(always)]
    fn descend(&mut self, walk: &mut Walk<'a, C>, mut id: usize) -> Ticked<(Place<'a, C>, Answer)> {
        loop {
            let at = walk.place(id);
            id = match &at.op.kind {
                Kind::Instant(leaf) => return self.tick_row(walk, &**leaf, at),
                Kind::Action(leaf) => return Ok((at, self.tick_action(&**leaf, at)?)),
                _ if let Some(resume) = self.resume_point_beneath(at) => {
                    walk.top = resume;
                    self.check_pause(resume)?
                }
                Kind::Basic(rule) => {
                    let child = self.enter_basic(rule, at);
                    self.check_pause(child)?
                }
                _ => {
                    let next = self.visit_other(at, Heard::NOTHING);
                    let Some(child) = next.child() else { return Ok((at, next.ticked()?)) };
                    child
                }
            };
        }
    }

    /// Ticks an instant leaf, and those that follow it as siblings. A row of conditions is common, and a loop of its
    /// own spares it the dispatch on each node's kind.
    #[inline(always)]
    fn tick_row(
        &mut self,
        walk: &Walk<'a, C>,
        mut leaf: &'a dyn Leaf<C>,
        mut at: Place<'a, C>,
    ) -> Ticked<(Place<'a, C>, Answer)> {
        let mut id = at.id.index();
        loop {
            let answer = self.tick_instant(leaf, at)?;
            if !at.op.shape.sibling_follows.has(answer) {
                return Ok((at, answer));
            }
            id += 1;
            let next = walk.place(id);
            let Kind::Instant(next_leaf) = &next.op.kind else { return Ok((at, answer)) };
            self.note_next_sibling(&at.op.shape);
            self.check_pause(next.id)?;
            (leaf, at) = (&**next_leaf, next);
        }
    }

    /// Hands an answer up, until some node has another to be ticked, or the walk ends with an answer.
    #[inline(always)]
    fn ascend(
        &mut self,
        walk: &mut Walk<'a, C>,
        mut at: Place<'a, C>,
        mut answer: Answer,
    ) -> Ticked<ControlFlow<Answer, usize>> {
        loop {
            let shape = &at.op.shape;
            if shape.sibling_follows.has(answer) {
                self.note_next_sibling(shape);
                return self.check_pause(NodeId(at.id.0 + 1)).map(Continue);
            }
            let child;
            if answer == Answer::Running {
                let reporter = if shape.reporter <= walk.top { shape.anchor } else { shape.reporter };
                self.relay_running(at, shape.reporter.max(walk.top));
                if reporter <= walk.last {
                    return self.end_pass(walk);
                }
                child = reporter.index();
                let reporter = &walk.ops[child].shape;
                self.keep_resume_point(reporter);
                (at, walk.top) = (walk.place(reporter.parent.index()), walk.top.min(reporter.parent));
                if let Kind::Basic(rule) = &at.op.kind {
                    self.wait_in_basic(rule, at, walk.statuses, child)?;
                    continue;
                }
            } else {
                if at.id == walk.last {
                    return Ok(Break(self.end_walk(at, answer)));
                }
                child = at.id.index();
                (at, walk.top) = (walk.place(shape.parent.index()), walk.top.min(shape.parent));
                if let Kind::Basic(rule) = &at.op.kind {
                    answer = self.finish_basic(rule, at, walk.statuses, child, answer)?;
                    continue;
                }
            }
            let next = self.visit_other(at, Heard::new(child - at.op.shape.first_child as usize, answer));
            if let Some(child) = next.child() {
                return Ok(Continue(child));
            }
            answer = next.ticked()?;
        }
    }

    /// The walk's last node is RUNNING. If that is the root, some node may have asked for another pass.
    #[inline(always)]
    fn end_pass(&mut self, walk: &mut Walk<'a, C>) -> Ticked<ControlFlow<Answer, usize>> {
        if !(self.state().yielded && walk.last == NodeId::ROOT && self.draw_on_budget()) {
            return Ok(Break(Answer::Running));
        }
        walk.top = self.begin_pass()?;
        Ok(Continue(walk.top.index()))
    }

    /// Where a RUNNING child of a node that watches was left, if that is beneath the child.
    #[inline(always)]
    fn resume_point_beneath(&mut self, at: Place<'a, C>) -> Option<NodeId> {
        if at.status.get() != Status::Running {
            return None;
        }
        let resume = NodeId(*self.state().words.get(at.op.shape.resume_word as usize)? as u32);
        (resume > at.id).then_some(resume)
    }

    #[inline(always)]
    fn keep_resume_point(&mut self, child: &Shape) {
        let state = self.state();
        if let Some(word) = state.words.get_mut(child.resume_word as usize) {
            *word = state.resume.0.into();
        }
    }

    /// Tells the observer that the ancestors of `at`, up to `reporter`, answer RUNNING. Their logic need not run.
    #[inline(always)]
    fn relay_running(&mut self, at: Place<'a, C>, reporter: NodeId) {
        let mut node = at.id;
        while !self.observer.hears_nothing() && node > reporter {
            node = self.program.ops[node.index()].shape.parent;
            self.observer.answered(self.node(node), Answer::Running);
        }
    }

    #[inline(always)]
    fn end_walk(&mut self, at: Place<'a, C>, answer: Answer) -> Answer {
        if at.id == NodeId::ROOT {
            self.state().resume = NodeId::ROOT;
            self.set_status(at, Status::Idle);
        }
        answer
    }

    /// Visits any node but a leaf or a basic one that has no conditions.
    #[inline(always)]
    fn visit_other(&mut self, at: Place<'a, C>, heard: Heard) -> Next {
        match (&at.op.kind, heard.get()) {
            (Kind::Other(control), _) => self.visit_boxed(control, at, heard),
            (_, None) => Self::enter_guarded(self.program, self.context, self.observer, at.op, at.status),
            (_, Some(heard)) => self.lend().hear_guarded(at, heard),
        }
    }
}

//! The loop that makes a tick's passes. It goes down to a child or up to a parent, and never recurses.
//!
//! A parent that descends keeps all that it needs in its memory, and hears the answer in a later visit. So a pass can
//! begin at any node, which is what makes memory a resume point, and it can pause before any node.

use super::{Context, Engine, Kind, Place, Program, Shape, Stop, Ticked};
use crate::fault::catch_panic;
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
        match self.0 {
            0 => Ok(Answer::Skipped),
            1 => Ok(Answer::Running),
            2 => Ok(Answer::Success),
            3 => Ok(Answer::Failure),
            _ => Err(Stop),
        }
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
        let answer = Next(self.0 as u32 & 3).ticked().ok()?;
        (self.0 != Self::NOTHING.0).then_some((self.0 >> 2, answer))
    }
}

/// The part of the tree that a walk covers. Each of these is the one before it, or an ancestor of that.
#[derive(Clone, Copy)]
struct Reach {
    first: NodeId,
    /// The highest node that has been visited in this pass. Those above it only wait, and need not hear RUNNING.
    top: NodeId,
    /// The root, or a node that is ticked out of turn.
    last: NodeId,
}

impl<'a, C: 'static, O: Observer + ?Sized> Engine<'_, 'a, C, O> {
    /// Ticks the clean-ups that outlive a halt, and then the tree.
    #[inline(always)]
    pub(crate) fn begin_tick(&mut self) -> Ticked {
        if !self.state().clean_ups().is_empty() {
            self.lend().tick_clean_ups()?;
        }
        let first = self.begin_pass()?;
        self.walk(Reach { first, top: first, last: NodeId::ROOT })
    }

    /// Goes on with a pass that paused before `node`.
    pub(crate) fn continue_tick(&mut self, node: NodeId) -> Ticked {
        self.walk(Reach { first: node, top: NodeId::ROOT, last: NodeId::ROOT })
    }

    /// Ticks a node outside of the tree's passes, which go on as if it had not been. It cannot be paused.
    pub(super) fn tick_out_of_turn(&mut self, node: NodeId) -> Ticked {
        let could_pause = core::mem::take(&mut self.context.can_pause);
        let super::State { resume, cause, yielded, .. } = *self.state();
        // This may be part of a halt, which must run to its end even if a control node panics.
        let ticked = catch_panic(|| self.walk(Reach { first: node, top: node, last: node }));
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
        self.check_pause(first).map(|()| first)
    }

    #[inline(always)]
    pub(super) fn check_pause(&mut self, node: NodeId) -> Ticked<()> {
        if self.context.can_pause && self.observer.pauses_before(self.node(node)) {
            self.context.paused_at = Some(node);
            return Err(Stop);
        }
        Ok(())
    }

    #[inline(always)]
    fn walk(&mut self, Reach { first, top, last }: Reach) -> Ticked {
        Self::walk_apart(self.program, self.context, self.observer, first, top, last)
    }

    /// There is one copy of this for each type of observer. It takes its arguments singly, to get them in registers.
    #[inline(never)]
    fn walk_apart(
        program: &'a Program<C>,
        context: &mut Context<'a, C>,
        observer: &mut O,
        first: NodeId,
        mut top: NodeId,
        last: NodeId,
    ) -> Ticked {
        let ops = &*program.ops;
        // With one length for both, an index is checked once.
        let statuses = &context.node.call.statuses[..ops.len()];
        let place = |id: usize| Place { id: NodeId(id as u32), op: &ops[id], status: &statuses[id] };
        let (mut engine, mut id) = (Engine { program, context, observer }, first.index());
        'down: loop {
            let mut at = place(id);
            let mut answer = match &at.op.kind {
                Kind::Instant(leaf) => engine.tick_instant(&**leaf, at)?,
                Kind::Action(leaf) => engine.tick_action(&**leaf, at)?,
                _ if let Some(resume) = engine.resume_point_beneath(at) => {
                    (id, top) = (resume.index(), resume);
                    engine.check_pause(resume)?;
                    continue;
                }
                Kind::Basic(rule) => {
                    id = engine.enter_basic(rule, at);
                    engine.check_pause(NodeId(id as u32))?;
                    continue;
                }
                _ => {
                    let next = engine.visit_other(at, Heard::NOTHING);
                    if let Some(child) = next.child() {
                        id = child;
                        continue;
                    }
                    next.ticked()?
                }
            };
            loop {
                let shape = &at.op.shape;
                if shape.sibling_follows.has(answer) {
                    engine.note_next_sibling(shape);
                    id += 1;
                    engine.check_pause(NodeId(id as u32))?;
                    continue 'down;
                }
                let child;
                if answer == Answer::Running {
                    // A parent's ID is less than its children's. Nodes from `top` up have heard RUNNING before.
                    let reporter = if shape.reporter <= top { shape.anchor } else { shape.reporter };
                    engine.relay_running(at, shape.reporter.max(top));
                    if reporter <= last {
                        if !(engine.state().yielded && last == NodeId::ROOT && engine.draw_on_budget()) {
                            return Ok(answer);
                        }
                        top = engine.begin_pass()?;
                        id = top.index();
                        continue 'down;
                    }
                    child = reporter.index();
                    let reporter = &ops[child].shape;
                    engine.keep_resume_point(reporter);
                    (id, top) = (reporter.parent.index(), top.min(reporter.parent));
                    at = place(id);
                    if let Kind::Basic(rule) = &at.op.kind {
                        engine.wait_in_basic(rule, at, statuses, child)?;
                        continue;
                    }
                } else {
                    if id == last.index() {
                        return Ok(engine.end_walk(at, answer));
                    }
                    (child, id, top) = (id, shape.parent.index(), top.min(shape.parent));
                    at = place(id);
                    if let Kind::Basic(rule) = &at.op.kind {
                        answer = engine.finish_basic(rule, at, statuses, child, answer)?;
                        continue;
                    }
                }
                let next =
                    engine.visit_other(at, Heard::new(child - at.op.shape.first_child as usize, answer));
                if let Some(child) = next.child() {
                    id = child;
                    continue 'down;
                }
                answer = next.ticked()?;
            }
        }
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

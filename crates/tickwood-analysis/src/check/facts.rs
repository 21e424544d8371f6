//! What can be told of a node without running it. Where it cannot be told, anything is possible.

use tickwood::Answer;
use tickwood::description::{Flow, Role};
use tickwood::outline::{NodeKind, NodeRef, Outline};
use tickwood::script::Expr;

use super::behavior::{
    can_be_skipped_by_guard, count, inverts, is_chain, is_sequence, keeps_place_between_runs, repetition,
    starts_children_together, wait_port, yields,
};
use super::names::sounds_like_a_question;
use crate::described::{flow, given, port_with};

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub(super) can_succeed: bool,
    pub(super) can_fail: bool,
    pub(super) can_skip: bool,
    /// Whether it can be RUNNING at the end of a tick.
    pub(super) can_run: bool,
    /// Whether it can answer RUNNING only to ask for another pass of the same tick.
    pub(super) can_yield: bool,
    /// Whether some step of it begins only after another that can take time.
    pub(super) has_later_step: bool,
    /// Whether it can succeed without having answered RUNNING first.
    pub(super) can_succeed_at_once: bool,
    /// Whether it can fail without having answered RUNNING first.
    pub(super) can_fail_at_once: bool,
    /// The milliseconds that it is sure to take if it succeeds.
    pub(super) least_msec: i64,
    /// Whether all of its leaves are conditions.
    pub(super) is_question: bool,
    /// Whether all of its leaves seem only to look at the world, though they may take time over it.
    pub(super) only_looks: bool,
    /// Whether some leaf's kind is a guess from its name or its place.
    pub(super) is_guessed: bool,
}

impl Facts {
    /// By the nodes' IDs.
    pub(super) fn of_each(outline: &Outline) -> Vec<Self> {
        let mut all = vec![Self::default(); outline.nodes().len()];
        for node in outline.nodes().rev() {
            let children: Vec<_> = node.children().map(|child| all[child.id().index()]).collect();
            let mut facts = if children.is_empty() { of_leaf(node) } else { of_parent(node, &children) };
            let has = |attribute| node.attribute(attribute).is_some();
            facts.can_succeed_at_once = facts.can_succeed && facts.can_succeed_at_once || has("_successIf");
            facts.can_fail_at_once = facts.can_fail && facts.can_fail_at_once || has("_failureIf");
            if has("_successIf") {
                facts.least_msec = 0;
            }
            facts.can_succeed |= has("_successIf");
            facts.can_fail |= has("_failureIf");
            facts.can_skip |= can_be_skipped_by_guard(node);
            all[node.id().index()] = facts;
        }
        all
    }

    pub(super) fn can_answer(self, answer: Answer) -> bool {
        match answer {
            Answer::Success => self.can_succeed,
            Answer::Failure => self.can_fail,
            Answer::Skipped => self.can_skip,
            Answer::Running => self.can_run,
        }
    }

    fn least_msec_to_pass(self) -> i64 {
        if self.can_skip { 0 } else { self.least_msec }
    }

    /// With SUCCESS and FAILURE exchanged. How long a failure takes is not known.
    fn inverted(self) -> Self {
        Self {
            can_succeed: self.can_fail,
            can_fail: self.can_succeed,
            can_succeed_at_once: self.can_fail_at_once,
            can_fail_at_once: self.can_succeed_at_once,
            least_msec: 0,
            ..self
        }
    }

    fn inverted_if(self, should_invert: bool) -> Self {
        if should_invert { self.inverted() } else { self }
    }

    /// Whether a sequence, or else a fallback, can move on from it.
    pub(super) fn can_pass(self, is_sequence: bool) -> bool {
        self.can_skip || if is_sequence { self.can_succeed } else { self.can_fail }
    }

    /// Whether it can do so without having answered RUNNING first.
    pub(super) fn can_pass_at_once(self, is_sequence: bool) -> bool {
        self.can_skip || if is_sequence { self.can_succeed_at_once } else { self.can_fail_at_once }
    }
}

fn of_leaf(leaf: NodeRef<'_>) -> Facts {
    let is_guessed = leaf.is_kind_guessed();
    // Conditions are inverted far more often than actions are.
    let seems_to_ask = sounds_like_a_question(leaf) || is_guessed && leaf.parent().is_some_and(inverts);
    let is_question = leaf.kind() == NodeKind::Condition || is_guessed && seems_to_ask;
    let may_have_output = leaf.ports().any(|port| port.direction.is_none_or(|direction| direction.writes()));
    let any = Facts {
        can_succeed: true,
        can_fail: true,
        can_succeed_at_once: true,
        can_fail_at_once: true,
        can_run: leaf.kind() == NodeKind::Action && !is_question,
        is_question,
        only_looks: is_question || flow(leaf) == Flow::Unknown && (seems_to_ask || may_have_output),
        is_guessed,
        ..Facts::default()
    };
    let is_constant = || {
        let (_, script) = leaf.scripts().find(|(port, _)| Some(*port) == port_with(leaf, Role::Test))?;
        let [Expr::Constant(value)] = script.statements() else { return None };
        Some(value.as_real()? != 0.0)
    };
    match flow(leaf) {
        Flow::Test if let Some(truth) = is_constant() => {
            Facts { can_succeed: truth, can_fail: !truth, ..any }
        }
        Flow::Always(answer) => {
            let always = Facts {
                can_succeed: answer == Answer::Success,
                can_fail: answer == Answer::Failure,
                can_skip: answer == Answer::Skipped,
                ..any
            };
            let Some(port) = wait_port(leaf) else { return always };
            let msec = count(leaf, port);
            Facts {
                can_run: msec != Some(0),
                can_succeed_at_once: msec <= Some(0),
                can_fail_at_once: msec <= Some(0),
                least_msec: msec.unwrap_or(0),
                ..always
            }
        }
        _ => any,
    }
}

fn of_parent(node: NodeRef<'_>, children: &[Facts]) -> Facts {
    let any = |has: fn(&Facts) -> bool| children.iter().any(has);
    let open = Facts {
        can_succeed: true,
        can_fail: true,
        can_skip: any(|child| child.can_skip),
        can_run: any(|child| child.can_run),
        can_yield: any(|child| child.can_yield),
        has_later_step: any(|child| child.has_later_step)
            || !starts_children_together(node)
                && children[..children.len() - 1].iter().any(|child| child.can_run),
        can_succeed_at_once: true,
        can_fail_at_once: true,
        least_msec: 0,
        is_question: !any(|child| !child.is_question),
        only_looks: !any(|child| !child.only_looks),
        is_guessed: any(|child| child.is_guessed),
    };
    let child = children[0];
    if let Some((port, again_after)) = repetition(node) {
        return of_repetition(count(node, port), again_after, yields(node), child, open);
    }
    if is_chain(node) {
        return of_chain(node, children, open);
    }
    match flow(node) {
        Flow::Map { success, failure, skipped } => of_map([success, failure, skipped], child),
        Flow::Gate(refusal) => of_gate(node, refusal, child, open),
        Flow::CleanUp if let [main, cleanup] = *children => of_finally(main, cleanup, open),
        Flow::ForEach => Facts { can_skip: true, can_run: true, is_question: false, ..open },
        Flow::Sequence
        | Flow::Fallback
        | Flow::Rotate
        | Flow::Parallel
        | Flow::Branch
        | Flow::Switch
        | Flow::Recover => open,
        _ => Facts { can_skip: true, is_question: false, ..open },
    }
}

/// The node's answers are for the child's SUCCESS, FAILURE and SKIPPED.
fn of_map([success, failure, skipped]: [Answer; 3], child: Facts) -> Facts {
    let can_give = |answer, can_succeed, can_fail| {
        success == answer && can_succeed
            || failure == answer && can_fail
            || skipped == answer && child.can_skip
    };
    let can = |answer| can_give(answer, child.can_succeed, child.can_fail);
    let can_at_once = |answer| can_give(answer, child.can_succeed_at_once, child.can_fail_at_once);
    let succeeds_only_with_child = !can_give(Answer::Success, false, child.can_fail);
    Facts {
        can_succeed: can(Answer::Success),
        can_fail: can(Answer::Failure),
        can_skip: can(Answer::Skipped),
        can_run: child.can_run || [success, failure, skipped].contains(&Answer::Running),
        can_succeed_at_once: can_at_once(Answer::Success),
        can_fail_at_once: can_at_once(Answer::Failure),
        least_msec: if success == Answer::Success && succeeds_only_with_child { child.least_msec } else { 0 },
        is_question: child.is_question
            && success.is_finished()
            && failure.is_finished()
            && success != failure,
        ..child
    }
}

fn of_gate(node: NodeRef<'_>, refusal: Answer, child: Facts, open: Facts) -> Facts {
    if let Some(port) = port_with(node, Role::TimeLimit) {
        let least_msec = child.least_msec.min(count(node, port).unwrap_or(0));
        return Facts { can_fail: child.can_fail || child.can_run, least_msec, ..child };
    }
    if let Some(port) = port_with(node, Role::Delay) {
        let delayed = Facts { can_run: true, is_question: false, ..child };
        let Some(msec @ 1..) = count(node, port) else { return Facts { has_later_step: true, ..delayed } };
        let least_msec = child.least_msec.saturating_add(msec);
        return Facts { least_msec, can_succeed_at_once: false, can_fail_at_once: false, ..delayed };
    }
    if let Some(port) = port_with(node, Role::Answer) {
        // It is `None` if an entry holds it.
        let refusal = given(node, port).map_or(Some(refusal), |text| text.parse().ok());
        return Facts {
            can_skip: open.can_skip || refusal.is_none_or(|answer| answer == Answer::Skipped),
            can_run: open.can_run || refusal == Some(Answer::Running),
            ..open
        };
    }
    // A limit on the rate holds only under a parent that does not clear it, and there nothing waits for it.
    if refusal.is_finished() || port_with(node, Role::Rate).is_some() {
        return open;
    }
    Facts { can_skip: true, can_run: open.can_run || refusal == Answer::Running, is_question: false, ..open }
}

/// A fallback is worked out as a sequence with every answer inverted.
fn of_chain(node: NodeRef<'_>, children: &[Facts], open: Facts) -> Facts {
    let (is_fallback, yields) = (!is_sequence(node), yields(node));
    let mut chain = Facts { can_fail: false, can_fail_at_once: false, can_skip: true, ..open };
    for (position, child) in children.iter().enumerate() {
        let child = child.inverted_if(is_fallback);
        let yields_after = yields && position + 1 < children.len();
        // So far `can_succeed_at_once` says whether this child can be reached at once. A node that keeps its
        // place between runs can begin at any child.
        let can_be_first = chain.can_succeed_at_once || keeps_place_between_runs(node);
        chain.can_fail_at_once |= can_be_first && child.can_fail_at_once;
        chain.can_succeed_at_once &= child.can_skip || child.can_succeed_at_once && !yields_after;
        chain.can_yield |= yields_after && child.can_succeed_at_once;
        chain.can_succeed &= child.can_pass(true);
        chain.can_fail |= child.can_fail;
        chain.least_msec = chain.least_msec.saturating_add(child.least_msec_to_pass());
        chain.can_skip &= child.can_skip;
    }
    chain.inverted_if(is_fallback)
}

/// A retry is worked out as a `Repeat` with every answer inverted. `times` is `None` if an entry holds it.
fn of_repetition(times: Option<i64>, again_after: Answer, yields: bool, child: Facts, open: Facts) -> Facts {
    let is_retry = again_after == Answer::Failure;
    let child = child.inverted_if(is_retry);
    let has_later_step = child.has_later_step || child.can_run;
    let can_yield = child.can_yield || yields && child.can_succeed_at_once;
    let repeat = match times {
        Some(-1) => Facts {
            can_succeed: false,
            can_run: true,
            can_yield,
            has_later_step,
            is_question: false,
            ..child
        },
        Some(1) => child,
        Some(times @ 2..) => Facts {
            least_msec: child.least_msec.saturating_mul(times),
            can_succeed_at_once: child.can_succeed_at_once && !yields,
            can_yield,
            has_later_step,
            ..child
        },
        Some(_) => open,
        None => Facts { can_yield, has_later_step, ..open },
    };
    repeat.inverted_if(is_retry)
}

/// The answer is the main child's, unless the clean-up fails.
fn of_finally(main: Facts, cleanup: Facts, open: Facts) -> Facts {
    let ends = main.can_succeed || main.can_fail || main.can_skip;
    let ends_at_once = main.can_succeed_at_once || main.can_fail_at_once;
    Facts {
        can_succeed: main.can_succeed && cleanup.can_pass(true),
        can_fail: main.can_fail && cleanup.can_pass(true) || ends && cleanup.can_fail,
        can_skip: main.can_skip,
        can_succeed_at_once: main.can_succeed_at_once && cleanup.can_pass_at_once(true),
        can_fail_at_once: main.can_fail_at_once && cleanup.can_pass_at_once(true)
            || ends_at_once && cleanup.can_fail_at_once,
        least_msec: main.least_msec.saturating_add(cleanup.least_msec_to_pass()),
        is_question: false,
        ..open
    }
}

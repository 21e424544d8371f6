//! What can be told of a node without running it. Where it cannot be told, anything is possible.

use tickwood::Answer;
use tickwood::outline::{NodeKind, NodeRef, Origin, Outline};
use tickwood::script::Expr;

use super::names::sounds_like_a_question;
use super::tags::{can_be_skipped_by_guard, count, has_precondition, inverts};

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub(super) can_succeed: bool,
    pub(super) can_fail: bool,
    pub(super) can_skip: bool,
    /// Whether it can be RUNNING at the end of a tick.
    pub(super) can_run: bool,
    /// Whether it is RUNNING after its first tick, whatever the leaves do.
    pub(super) must_run: bool,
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
            facts.can_succeed |= has("_successIf");
            facts.can_fail |= has("_failureIf");
            facts.can_skip |= can_be_skipped_by_guard(node);
            facts.must_run &= !has_precondition(node);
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

    /// Whether a sequence, or else a fallback, can move on from it.
    pub(super) fn can_pass(self, is_sequence: bool) -> bool {
        self.can_skip || if is_sequence { self.can_succeed } else { self.can_fail }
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
        can_run: leaf.kind() == NodeKind::Action && !is_question,
        is_question,
        only_looks: is_question || leaf.built_in().is_none() && (seems_to_ask || may_have_output),
        is_guessed,
        ..Facts::default()
    };
    let is_constant = || {
        let (_, script) = leaf.scripts().find(|(port, _)| *port == "code")?;
        let [Expr::Constant(value)] = script.statements() else { return None };
        Some(value.as_real()? != 0.0)
    };
    match leaf.built_in() {
        Some("AlwaysFailure") => Facts { can_succeed: false, ..any },
        Some("ScriptCondition") if let Some(truth) = is_constant() => {
            Facts { can_succeed: truth, can_fail: !truth, ..any }
        }
        Some("Sleep") => {
            let msec = count(leaf, "msec");
            Facts { can_fail: false, can_run: msec != Some(0), must_run: msec > Some(0), ..any }
        }
        Some(_) if leaf.kind() == NodeKind::Instant => Facts { can_fail: false, ..any },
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
        must_run: false,
        is_question: !any(|child| !child.is_question),
        only_looks: !any(|child| !child.only_looks),
        is_guessed: any(|child| child.is_guessed),
    };
    let child = children[0];
    let finishes = child.can_succeed || child.can_fail;
    let is_endless = |port| count(node, port) == Some(-1);
    let refusal = node
        .attribute("else")
        .or(node.attribute("return_on_mismatch"))
        .unwrap_or("FAILURE")
        .parse::<Answer>();
    match node.built_in().filter(|_| node.origin() == Origin::BuiltIn).unwrap_or_default() {
        "SubTree" => child,
        "Inverter" => Facts { can_succeed: child.can_fail, can_fail: child.can_succeed, ..child },
        "ForceSuccess" => Facts { can_succeed: finishes, can_fail: false, is_question: false, ..child },
        "ForceFailure" => Facts { can_succeed: false, can_fail: finishes, is_question: false, ..child },
        "KeepRunningUntilFailure" => {
            Facts { can_succeed: false, can_skip: false, can_run: true, is_question: false, ..child }
        }
        "Repeat" if is_endless("num_cycles") => {
            Facts { can_succeed: false, can_run: true, is_question: false, ..child }
        }
        "RetryUntilSuccessful" if is_endless("num_attempts") => {
            Facts { can_fail: false, can_run: true, is_question: false, ..child }
        }
        "Timeout" => Facts { can_fail: child.can_fail || child.can_run, ..child },
        "Delay" => Facts {
            can_run: true,
            must_run: count(node, "delay_msec") > Some(0),
            is_question: false,
            ..child
        },
        "Sequence" | "ReactiveSequence" | "AsyncSequence" | "SequenceWithMemory" | "SequenceStar" => Facts {
            can_succeed: !any(|child| !child.can_pass(true)),
            can_fail: any(|child| child.can_fail),
            can_skip: !any(|child| !child.can_skip),
            must_run: child.must_run,
            ..open
        },
        "Fallback" | "ReactiveFallback" | "AsyncFallback" => Facts {
            can_succeed: any(|child| child.can_succeed),
            can_fail: !any(|child| !child.can_pass(false)),
            can_skip: !any(|child| !child.can_skip),
            must_run: child.must_run,
            ..open
        },
        tag if tag == "Precondition" || tag.starts_with("BlackboardCheck") => Facts {
            can_skip: open.can_skip
                || !matches!(refusal, Ok(Answer::Success | Answer::Failure | Answer::Running)),
            can_run: open.can_run || refusal == Ok(Answer::Running),
            ..open
        },
        "RunOnce" | "SkipUnlessUpdated" => Facts { can_skip: true, is_question: false, ..open },
        tag if tag.starts_with("Loop") || tag == "WaitValueUpdate" => {
            Facts { can_skip: true, can_run: true, is_question: false, ..open }
        }
        "" => Facts { can_skip: true, is_question: false, ..open },
        _ => open,
    }
}

//! Finds the entries that a tree reads before it writes them, and that the host must therefore set.

use std::collections::BTreeMap;

use tickwood::description::Role;
use tickwood::outline::{EntryId, NodeKind, NodeRef, Origin, Outline};
use tickwood::script::{Assignment, Expr, Script};

use crate::described::role;
use crate::selection::live_nodes;

/// How far a run from left to right has come: the number of a node, and whether that node has ended.
type Moment = (usize, bool);

/// For each entry, its earliest use, and whether that needs a value.
#[derive(Default)]
struct FirstUses(BTreeMap<EntryId, (Moment, bool)>);

/// `is_output` says whether a scripted leaf writes to one of its ports.
pub(crate) fn read_before_written(
    outline: &Outline,
    is_output: impl Fn(NodeRef<'_>, &str) -> bool,
) -> Vec<EntryId> {
    let mut uses = FirstUses::default();
    for node in live_nodes(outline) {
        let (start, end) = ((node.number(), false), (node.number() + node.branch().len() - 1, true));
        for (attribute, script) in node.scripts() {
            let runs_last = matches!(attribute, "_onSuccess" | "_onFailure" | "_onHalted" | "_post");
            for statement in script.statements() {
                uses.walk(script, statement, if runs_last { end } else { start });
            }
        }
        for port in node.ports().filter(|_| node.kind() != NodeKind::SubTree) {
            let direction = port.direction.filter(|_| node.origin() != Origin::Unknown);
            if direction.is_some_and(|direction| direction.reads()) && !may_be_unset(node, port.name) {
                uses.note(port.entry.id(), start, true);
            } else if direction.is_some_and(|direction| direction.writes()) || is_output(node, port.name) {
                uses.note(port.entry.id(), start, false);
            }
        }
    }
    uses.0.into_iter().filter(|(_, (_, needs_value))| *needs_value).map(|(entry, _)| entry).collect()
}

/// Whether an entry without a value has a meaning for that port.
fn may_be_unset(node: NodeRef<'_>, port: &str) -> bool {
    matches!(role(node, port), Some(Role::Variable | Role::Watched | Role::Place | Role::Compared))
}

impl FirstUses {
    fn note(&mut self, entry: EntryId, moment: Moment, needs_value: bool) {
        let first = self.0.entry(entry).or_insert((moment, needs_value));
        if moment < first.0 {
            *first = (moment, needs_value);
        }
    }

    fn walk(&mut self, script: &Script, expr: &Expr, moment: Moment) {
        expr.for_each_operand(|operand| self.walk(script, operand, moment));
        match expr {
            Expr::Read(key) => self.note(script.entry(*key), moment, true),
            Expr::Assign(key, how, _) => self.note(script.entry(*key), moment, *how != Assignment::Create),
            _ => {}
        }
    }
}

//! Where each entry is read and written.

use std::collections::BTreeMap;

use tickwood::outline::{EntryId, NodeKind, NodeRef, Outline};
use tickwood::script::{Assignment, Expr, Script};

/// One mention of an entry. A port with no model neither reads nor writes for sure.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub(super) node: NodeRef<'a>,
    pub(super) attribute: &'a str,
    pub(super) reads: bool,
    pub(super) writes: bool,
}

pub(super) fn by_entry(outline: &Outline) -> BTreeMap<EntryId, Vec<Access<'_>>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in outline.nodes() {
        for port in node.ports().filter(|_| node.kind() != NodeKind::SubTree) {
            let (reads, writes) =
                port.direction.map_or((false, false), |direction| (direction.reads(), direction.writes()));
            all.entry(port.entry.id()).or_default().push(Access {
                node,
                attribute: port.name,
                reads,
                writes,
            });
        }
        for (attribute, script) in node.scripts() {
            let mut add = |entry, reads, writes| {
                all.entry(entry).or_default().push(Access { node, attribute, reads, writes })
            };
            script.statements().iter().for_each(|statement| walk(script, statement, &mut add));
        }
    }
    all
}

fn walk(script: &Script, expr: &Expr, add: &mut impl FnMut(EntryId, bool, bool)) {
    match expr {
        Expr::Read(key) => add(script.entry(*key), true, false),
        Expr::Assign(key, how, _) => add(script.entry(*key), matches!(how, Assignment::Update(_)), true),
        _ => {}
    }
    expr.for_each_operand(|operand| walk(script, operand, add));
}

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

impl Access<'_> {
    pub(super) fn may_read(&self) -> bool {
        self.reads || !self.writes
    }

    pub(super) fn may_write(&self) -> bool {
        self.writes || !self.reads
    }
}

/// The mentions of each entry, in the order of the nodes' numbers.
pub(super) type Accesses<'a> = BTreeMap<EntryId, Vec<Access<'a>>>;

/// The first few mentions of an entry by the nodes from `first` to the end of the branch `last`. Looking at
/// only a few keeps the rules linear where thousands of nodes share an entry.
pub(super) fn between<'a, 'b>(
    accesses: &'b Accesses<'a>,
    entry: EntryId,
    first: NodeRef<'_>,
    last: NodeRef<'_>,
) -> impl Iterator<Item = &'b Access<'a>> {
    let all = accesses.get(&entry).map_or(&[][..], Vec::as_slice);
    let start = all.partition_point(|access| access.node.number() < first.number());
    let end = last.number() + last.branch().len();
    all[start..].iter().take_while(move |access| access.node.number() < end).take(16)
}

pub(super) fn by_entry(outline: &Outline) -> Accesses<'_> {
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
            for_each_expr(script, |expr| {
                let (key, reads, writes) = match expr {
                    Expr::Read(key) => (key, true, false),
                    Expr::Assign(key, how, _) => (key, matches!(how, Assignment::Update(_)), true),
                    _ => return,
                };
                all.entry(script.entry(*key)).or_default().push(Access { node, attribute, reads, writes });
            });
        }
    }
    all
}

/// Calls `visit` on every expression of a script, each before its operands.
pub(super) fn for_each_expr<'a>(script: &'a Script, mut visit: impl FnMut(&'a Expr)) {
    fn walk<'a>(expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
        visit(expr);
        expr.for_each_operand(|operand| walk(operand, visit));
    }
    for statement in script.statements() {
        walk(statement, &mut visit);
    }
}

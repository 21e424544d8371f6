use hashbrown::HashMap;
use tickwood::outline::EntryRef;
use tickwood::{nearest, quote};

use crate::check::access::Access;
use crate::check::behavior::is_call;
use crate::check::{Lint, Rule, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "misspelt-entry",
    explanation: r#"An entry is only read or only written, and another has nearly its name.

The other may also be the caller's entry of the same name, which a subtree does not see unless it is
remapped. The host and C++ leaves can use entries that no port names, so this is a hint unless the two
entries are each other's missing half.

Flagged:
    <Sequence> <Script code="target := 3"/> <ScriptCondition code="traget > 2"/> </Sequence>
Better:
    <Sequence> <Script code="target := 3"/> <ScriptCondition code="target > 2"/> </Sequence>"#,
    check,
};

struct Usage<'a> {
    entry: EntryRef<'a>,
    first: Access<'a>,
    may_be_read: bool,
    may_be_written: bool,
    /// Whether its only mention is a port with no model.
    is_lonely: bool,
    mentions: usize,
}

fn check(lint: &mut Lint<'_>) {
    /// Looking for near misses is quadratic.
    const MOST_COMPARISONS: usize = 1_000_000;
    let outline = lint.outline;
    let mut scopes: HashMap<_, HashMap<&str, Usage<'_>>> = HashMap::new();
    for (&id, accesses) in lint.accesses {
        let (entry, is_unsure) = (outline.entry(id), |access: &Access<'_>| !access.reads && !access.writes);
        let usage = Usage {
            entry,
            first: accesses[0],
            mentions: accesses.len(),
            may_be_read: accesses.iter().any(Access::may_read),
            may_be_written: entry.initial_value().is_some() || accesses.iter().any(Access::may_write),
            is_lonely: entry.initial_value().is_none() && matches!(&accesses[..], [only] if is_unsure(only)),
        };
        scopes.entry(entry.scope().map(|call| call.id())).or_default().insert(entry.key(), usage);
    }
    let mut comparisons = 0;
    for entry in outline.entries() {
        let Some(siblings) = scopes.get(&entry.scope().map(|call| call.id())) else { continue };
        let Some(own) =
            siblings.get(entry.key()).filter(|own| !(own.may_be_read && own.may_be_written) || own.is_lonely)
        else {
            continue;
        };
        let (key, place) = (quote(entry.key()), (own.first.node, Some(own.first.attribute)));
        let message = match (own.may_be_read, own.may_be_written) {
            (true, true) => format!("nothing else uses the entry {key}"),
            (true, false) => format!("the entry {key} is read, but never written"),
            (false, _) => format!("the entry {key} is written, but never read"),
        };
        let completes = |other: &&Usage<'_>| {
            if own.may_be_read { other.may_be_written } else { other.may_be_read && other.may_be_written }
        };
        let caller = entry.scope().and_then(|call| {
            let outer = call.ancestors().find(|above| is_call(*above));
            scopes
                .get(&outer.map(|outer| outer.id()))?
                .get(entry.key())
                .filter(completes)
                .filter(|_| !own.may_be_written)
        });
        if caller.is_some() {
            let help = format!(
                "the caller has a {key} of its own; pass it with `{0}=\"{{{0}}}\"`",
                tickwood::Printable(entry.key())
            );
            lint.report(warning_if(true), place, message, help);
            continue;
        }
        comparisons += siblings.len();
        let others = siblings
            .values()
            .take(if comparisons < MOST_COMPARISONS { usize::MAX } else { 0 })
            // Where the host supplies both, the spelling that is used once is the odd one.
            .filter(|other| completes(other) || own.mentions == 1 && other.mentions > 1);
        let keys = others.map(|other| other.entry.key()).filter(|other| could_be_a_slip(entry.key(), other));
        if let Some(meant) = nearest(entry.key(), keys) {
            let is_sure =
                !own.may_be_written && !siblings[meant].may_be_read && siblings[meant].may_be_written;
            lint.report(warning_if(is_sure), place, message, format!("did you mean {}?", quote(meant)));
        }
    }
}

/// Families such as `pose_1` and `pose_2`, `arm_l` and `arm_r`, or `goal` and `goals`, are meant.
fn could_be_a_slip(a: &str, b: &str) -> bool {
    let stem = |key: &str| {
        let words = key.split('_').filter(|word| word.chars().count() > 2);
        words
            .flat_map(|word| word.trim_end_matches('s').chars())
            .filter(|c| !c.is_ascii_digit())
            .collect::<String>()
    };
    let is_respelt = a != b && a.to_lowercase().replace('_', "") == b.to_lowercase().replace('_', "");
    is_respelt || a.len() > 3 && stem(a) != stem(b) && tickwood::distance(a, b) <= 1
}

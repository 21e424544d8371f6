use hashbrown::HashMap;
use tickwood::outline::{NodeKind, Origin};
use tickwood::{Registry, distance, quote};

use crate::check::{Lint, Rule, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "misspelt-node",
    explanation: r#"An unknown node has nearly the name of a built-in one.

It will not load unless the program registers that very name. A node that a model describes is not flagged.

Flagged:
    <inverter> <Condition ID="IsDocked"/> </inverter>
Better:
    <Inverter> <Condition ID="IsDocked"/> </Inverter>"#,
    check,
};

/// A bit for each of the Latin letters in a name.
fn letters(name: &str) -> u32 {
    name.bytes().filter(u8::is_ascii_alphabetic).fold(0, |set, letter| set | 1 << (letter & 31))
}

fn check(lint: &mut Lint<'_>) {
    static BUILT_IN: std::sync::LazyLock<Vec<(String, u32)>> = std::sync::LazyLock::new(|| {
        Registry::<()>::new()
            .names()
            .chain([NodeKind::SubTree.tag()])
            .map(|name| (name.to_owned(), letters(name)))
            .collect()
    });
    let mut nearest = HashMap::new();
    for node in lint.outline.nodes().filter(|node| node.origin() == Origin::Unknown && node.model().is_none())
    {
        let written = node.type_name();
        let allowed = usize::from(written.len() > 5) + usize::from(written.len() > 12);
        let found = nearest.entry(written).or_insert_with(|| {
            // An edit changes at most two letters of the set, and this is far cheaper than the distance.
            let own = letters(written);
            let alike =
                BUILT_IN.iter().filter(|(_, other)| (own ^ other).count_ones() as usize <= 2 * allowed);
            let alike = alike.map(|(known, _)| known).filter(|known| known.len().abs_diff(written.len()) < 4);
            alike.map(|known| (distance(written, known), known)).min()
        });
        if let Some((edits, meant)) = found.filter(|(edits, _)| *edits <= allowed) {
            let message = format!("the node {} is not known", quote(written));
            // People do write leaves of their own called `sleep` or `Scripts`.
            let severity = warning_if(!node.kind().is_leaf() || edits < 2 && written.len() > 8);
            lint.report(severity, (node, None), message, format!("did you mean `{meant}`?"));
        }
    }
}

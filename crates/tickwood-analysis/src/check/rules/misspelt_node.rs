use hashbrown::HashMap;
use tickwood::outline::Origin;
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

fn check(lint: &mut Lint<'_>) {
    static BUILT_IN: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        Registry::<()>::new().names().chain(["SubTree"]).map(str::to_owned).collect()
    });
    let mut nearest = HashMap::new();
    for node in lint.outline.nodes().filter(|node| node.origin() == Origin::Unknown && node.model().is_none())
    {
        let written = node.type_name();
        let found = nearest.entry(written).or_insert_with(|| {
            let alike = BUILT_IN.iter().filter(|known| known.len().abs_diff(written.len()) < 4);
            alike.map(|known| (distance(written, known), known)).min()
        });
        if let Some((edits, meant)) = found
            .filter(|(edits, _)| *edits <= usize::from(written.len() > 5) + usize::from(written.len() > 12))
        {
            let message = format!("the node {} is not known", quote(written));
            // People do write leaves of their own called `sleep` or `Scripts`.
            let severity = warning_if(!node.kind().is_leaf() || edits < 2 && written.len() > 8);
            lint.report(severity, (node, None), message, format!("did you mean `{meant}`?"));
        }
    }
}

use tickwood::outline::{NodeKind, NodeRef};

use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "rate-reset",
    explanation: r#"A RateController is cleared each time it finishes, so it limits nothing.

It ticks its child at once whenever it is IDLE. Only PipelineSequence and NonblockingSequence tick a child
again without clearing it. This is a hint unless the node is also ticked over and over.

Flagged:
    <ReactiveSequence> <RateController hz="1"> <Plan/> </RateController> <Action ID="Follow"/> </ReactiveSequence>
Better:
    <PipelineSequence> <RateController hz="1"> <Plan/> </RateController> <Action ID="Follow"/> </PipelineSequence>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    let keeps_children = |node: NodeRef<'_>| match node.built_in() {
        Some(tag) => matches!(tag, "PipelineSequence" | "NonblockingSequence"),
        None => node.kind() == NodeKind::Control,
    };
    for node in lint.each(&["RateController"]) {
        let Some(parent) = node.parent().filter(|parent| !keeps_children(*parent)) else { continue };
        let mut wrapped =
            [node].into_iter().chain(node.ancestors().take_while(|above| above.children().len() == 1));
        let is_repeated = wrapped.any(|inner| {
            inner.parent().is_some_and(|outer| match outer.built_in() {
                Some("KeepRunningUntilFailure" | "Repeat" | "PipelineSequence" | "NonblockingSequence") => {
                    true
                }
                Some("ReactiveSequence" | "ReactiveFallback") => {
                    inner.position() + 1 < outer.children().len()
                }
                _ => false,
            })
        });
        let message =
            format!("{} clears this each time that it finishes, so `hz` has no effect", name(parent));
        lint.report(
            warning_if(is_repeated),
            (node, None),
            message,
            "put it directly under a `PipelineSequence`",
        );
    }
}

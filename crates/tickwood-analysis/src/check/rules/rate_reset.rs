use tickwood::description::Role;

use crate::check::behavior::{is_ticked_again, may_keep_finished_children};
use crate::check::{Lint, Rule, name, warning_if};
use crate::described::port_with;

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
    for node in lint.outline.nodes() {
        let Some(port) = port_with(node, Role::Rate) else { continue };
        let Some(parent) = node.parent().filter(|parent| !may_keep_finished_children(*parent)) else {
            continue;
        };
        let mut wrapped =
            [node].into_iter().chain(node.ancestors().take_while(|above| above.children().len() == 1));
        let is_repeated = wrapped.any(is_ticked_again);
        let message =
            format!("{} clears this each time that it finishes, so `{port}` has no effect", name(parent));
        lint.report(
            warning_if(is_repeated),
            (node, None),
            message,
            "put it directly under a `PipelineSequence`",
        );
    }
}

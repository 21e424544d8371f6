use tickwood::Severity;
use tickwood::outline::NodeRef;

use crate::check::behavior::{
    can_preempt, halted_with_parent, keeps_place_after_failure, keeps_place_after_halt,
};
use crate::check::{Lint, Rule, name};

pub(super) const RULE: Rule = Rule {
    name: "sticky-memory",
    explanation: r#"A SequenceWithMemory goes on midway, after a failure or a halt.

It keeps its place even when it fails or is halted. So a retry passes over its conditions, which may no
longer hold, and after a reactive node has halted it, it skips steps that may have been undone. This is a
hint, since going on midway is what the node is for.

Flagged:
    <RetryUntilSuccessful num_attempts="3">
      <SequenceWithMemory> <Condition ID="DoorOpen"/> <Action ID="Enter"/> </SequenceWithMemory>
    </RetryUntilSuccessful>
Better:
    <RetryUntilSuccessful num_attempts="3">
      <Sequence> <Condition ID="DoorOpen"/> <Action ID="Enter"/> </Sequence>
    </RetryUntilSuccessful>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    const HELP: &str = "a `Sequence` resumes too, but starts over after a failure or a halt";
    for node in lint.nodes_that(keeps_place_after_failure) {
        let can_fail = node.children().rfind(|child| lint.facts(*child).can_fail);
        for child in node.children().take(can_fail.map_or(0, NodeRef::position)) {
            if lint.facts(child).is_question {
                let message = format!(
                    "{} is passed over when this sequence is tried again after a failure",
                    name(child)
                );
                lint.report(Severity::Hint, (child, None), message, HELP);
            }
        }
        // A reactive node halts only for a child that comes earlier.
        let halter = halted_with_parent(node)
            .find_map(|inner| inner.parent().filter(|parent| inner.position() > 0 && can_preempt(*parent)));
        if let Some(halter) = halter.filter(|_| keeps_place_after_halt(node) && node.children().len() > 1) {
            let message =
                format!("after {} on line {} halts this, it goes on midway", name(halter), halter.line());
            lint.report(Severity::Hint, (node, None), message, HELP);
        }
    }
}

use crate::check::behavior::{count, is_run_for_effect, repetition};
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "endless-loop",
    explanation: r#"An endless loop has a child that never takes time.

It goes round within one tick. Tickwood ends that tick after 1,000 rounds; BehaviorTree.CPP's tick does not
return until the child's answer changes.

Flagged:
    <RetryUntilSuccessful num_attempts="-1"> <Condition ID="DoorOpen"/> </RetryUntilSuccessful>
Better:
    <Inverter> <KeepRunningUntilFailure> <Inverter> <Condition ID="DoorOpen"/> </Inverter> </KeepRunningUntilFailure> </Inverter>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes() {
        let (Some((port, again_after)), Some(child)) = (repetition(node), node.children().next()) else {
            continue;
        };
        let facts = lint.facts(child);
        let can_go_round = facts.can_answer(again_after);
        // A script in the loop can count, and so end it.
        let can_end_itself = child
            .branch()
            .any(|node| node.scripts().any(|(attribute, _)| is_run_for_effect(node, attribute)))
            && facts.can_succeed
            && facts.can_fail;
        if count(node, port) == Some(-1) && can_go_round && !facts.can_run {
            let message = format!("this loop spins within one tick, since {} never takes time", name(child));
            let help = "add a `Sleep`, or use `KeepRunningUntilFailure`, which goes round once a tick";
            lint.report(warning_if(!facts.is_guessed && !can_end_itself), (node, Some(port)), message, help);
        }
    }
}

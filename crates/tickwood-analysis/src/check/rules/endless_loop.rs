use crate::check::facts::count;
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
    for node in lint.each(&["Repeat", "RetryUntilSuccessful"]) {
        let (is_repeat, Some(child)) = (node.built_in() == Some("Repeat"), node.children().next()) else {
            continue;
        };
        let (port, facts) = (if is_repeat { "num_cycles" } else { "num_attempts" }, lint.facts(child));
        let can_go_round = if is_repeat { facts.can_succeed } else { facts.can_fail };
        // A script in the loop can count, and so end it.
        let can_end_itself = child.branch().any(|node| node.built_in() == Some("Script"))
            && facts.can_succeed
            && facts.can_fail;
        if count(node, port) == Some(-1) && can_go_round && !facts.can_run {
            let message = format!("this loop spins within one tick, since {} never takes time", name(child));
            let help = "add a `Sleep`, or use `KeepRunningUntilFailure`, which goes round once a tick";
            lint.report(warning_if(!facts.is_guessed && !can_end_itself), (node, Some(port)), message, help);
        }
    }
}

use tickwood::{Severity, quote};

use crate::check::behavior::{count, is_call};
use crate::check::{Lint, Rule};

pub(super) const RULE: Rule = Rule {
    name: "ignored-remap",
    explanation: r#"A subtree call that shares the whole blackboard has a port, which does nothing.

With __shared_blackboard the subtree uses its caller's keys as they are, as in BehaviorTree.CPP 3.

Flagged:
    <root main_tree_to_execute="Main">
      <BehaviorTree ID="Main"> <SubTree ID="Climb" __shared_blackboard="true" height="2"/> </BehaviorTree>
      <BehaviorTree ID="Climb"> <Action ID="TakeOff" to="{height}"/> </BehaviorTree>
    </root>
Better:
    <root main_tree_to_execute="Main">
      <BehaviorTree ID="Main"> <SubTreePlus ID="Climb" __autoremap="true" height="2"/> </BehaviorTree>
      <BehaviorTree ID="Climb"> <Action ID="TakeOff" to="{height}"/> </BehaviorTree>
    </root>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for call in lint.nodes_that(is_call) {
        let shares = count(call, "__shared_blackboard") == Some(1);
        // A key that is remapped to itself is shared anyway.
        let is_lost = |&(name, value): &(&str, &str)| {
            !name.starts_with('_') && ![name, "", "="].contains(&value.trim_matches(['{', '}']))
        };
        if let Some((name, _)) = call.attributes().filter(|_| shares).find(is_lost) {
            let message =
                format!("the port {} does nothing, as the call shares the whole blackboard", quote(name));
            lint.report(
                Severity::Warning,
                (call, Some(name)),
                message,
                "use `<SubTreePlus __autoremap=\"true\">`, or set the entry before the call",
            );
        }
    }
}

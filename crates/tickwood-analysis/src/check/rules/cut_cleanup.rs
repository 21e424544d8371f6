use tickwood::description::Role;

use crate::check::behavior::count;
use crate::check::{Lint, Rule, name, warning_if};
use crate::described::{given, port_with};

pub(super) const RULE: Rule = Rule {
    name: "cut-cleanup",
    explanation: r#"A catch needs more than the one tick that catch_on_halt gives it.

A halt ticks the catch once, and halts it if it is RUNNING. An action that it starts sends its command, but
the steps after that never run. The clean-up of a Finally runs to its end after a halt, and after a SUCCESS
too. XML does not say whether an action takes time, so this is a hint unless the catch is sure to need a
second tick.

Flagged:
    <TryCatch catch_on_halt="true"> <Work/> <Sequence> <Sleep msec="100"/> <Lock/> </Sequence> </TryCatch>
Better:
    <Finally> <Work/> <Sequence> <Sleep msec="100"/> <Lock/> </Sequence> </Finally>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes() {
        let Some(port) = port_with(node, Role::TickOnHalt) else { continue };
        let Some(catch) = node.children().next_back() else { continue };
        let mut tried = node.children().take(catch.position()).map(|child| lint.facts(child));
        let may_catch = given(node, port).is_some() && count(node, port) != Some(0);
        if !may_catch || !tried.any(|child| child.can_run || child.can_yield) {
            continue;
        }
        let facts = lint.facts(catch);
        let is_cut = !if facts.can_succeed { facts.can_succeed_at_once } else { facts.can_fail_at_once };
        if is_cut || facts.has_later_step || facts.can_yield {
            let when = if is_cut { "before it has finished" } else { "if a step of it answers RUNNING" };
            let message = format!("a halt ticks {} once, and cuts it short {when}", name(catch));
            let help = "the clean-up of a `Finally` runs to its end after a halt";
            lint.report(warning_if(is_cut && count(node, port).is_some()), (catch, None), message, help);
        }
    }
}

use crate::check::behavior::cleanup_limit;
use crate::check::{Lint, Rule, name, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "slow-cleanup",
    explanation: r#"The clean-up of a Finally cannot end in the time that it gets after a halt.

It gets 5 seconds, and reaching that limit is an error. halt_timeout_msec sets another limit, at which the
clean-up is halted without an error, so there this is a hint. Only the waits that the tree spells out count.

Flagged:
    <Finally> <Weld/> <Sequence> <Sleep msec="8000"/> <FanOff/> </Sequence> </Finally>
Better:
    <Finally halt_timeout_msec="10000"> <Weld/> <Sequence> <Sleep msec="8000"/> <FanOff/> </Sequence> </Finally>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for cleanup in lint.outline.nodes() {
        let Some(limit) = cleanup_limit(cleanup) else { continue };
        let facts = lint.facts(cleanup);
        let (problem, help) = if !(facts.can_succeed || facts.can_fail || facts.can_skip) {
            ("never ends".to_owned(), "give it an end, with a count or a `Timeout`")
        } else if facts.can_succeed && facts.least_msec >= limit.msec {
            (format!("takes at least {} ms", facts.least_msec), "give it longer with `halt_timeout_msec`")
        } else {
            continue;
        };
        let message = format!("{} {problem}, but gets only {} ms after a halt", name(cleanup), limit.msec);
        lint.report(warning_if(limit.is_default), (cleanup, None), message, help);
    }
}

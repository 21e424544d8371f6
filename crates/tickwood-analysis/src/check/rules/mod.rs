//! One file a rule, with its check and the text that users read.

mod continued_line;
mod cut_cleanup;
mod endless_loop;
mod idle_postcondition;
mod ignored_guard;
mod ignored_remap;
mod misspelt_entry;
mod misspelt_node;
mod number_as_text;
mod rate_reset;
mod repeated_action;
pub(super) mod round_robin_wrap;
mod slow_cleanup;
mod stale_guard;
mod starved_action;
mod sticky_memory;
mod type_clash;
mod unknown_port;
mod unknown_rule;
mod unreachable;
mod zero_max_failures;

/// Every rule, in the order of their names.
pub const RULES: &[super::Rule] = &[
    continued_line::RULE,
    cut_cleanup::RULE,
    endless_loop::RULE,
    idle_postcondition::RULE,
    ignored_guard::RULE,
    ignored_remap::RULE,
    misspelt_entry::RULE,
    misspelt_node::RULE,
    number_as_text::RULE,
    rate_reset::RULE,
    repeated_action::RULE,
    round_robin_wrap::RULE,
    slow_cleanup::RULE,
    stale_guard::RULE,
    starved_action::RULE,
    sticky_memory::RULE,
    type_clash::RULE,
    unknown_port::RULE,
    unknown_rule::RULE,
    unreachable::RULE,
    zero_max_failures::RULE,
];

//! Systems without Unix signals.

pub(crate) fn begin_in_this_process(_: fn()) {}

pub(crate) fn hold_signals() {}

pub(crate) fn release_signals() {}

pub(crate) fn has_held_signal() -> bool {
    false
}

pub(crate) fn deliver_held_signal() {}

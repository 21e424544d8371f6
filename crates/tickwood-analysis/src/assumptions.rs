//! What a result rests on that the user has not said.

use tickwood::outline::Outline;

/// Says which meaning a `RoundRobin` was given, if no port, model or choice settles that.
pub fn round_robin_note(outline: &Outline) -> Option<String> {
    let says = |wraps| outline.nodes().any(|node| node.assumed_wrap_around() == Some(wraps));
    let meaning = match (says(true), says(false)) {
        (false, false) => return None,
        (true, false) => "wrap around, as in Nav2's Humble, Jazzy and Kilted",
        (false, true) => "fail after its last child, as in Nav2 after Kilted",
        (true, true) => "wrap around in version 3 files, and to fail after its last child in version 4 files",
    };
    Some(format!(
        "`RoundRobin` is taken to {meaning}; `--round-robin` or the `--models` of your Nav2 settles that"
    ))
}

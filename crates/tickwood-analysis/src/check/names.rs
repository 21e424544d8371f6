//! What a name suggests, where nothing better is known.

use tickwood::outline::NodeRef;

/// `IsClear`, `has_goal`, `BatteryOk`.
pub(super) fn sounds_like_a_question(node: NodeRef<'_>) -> bool {
    const FIRST: &[&str] = &[
        "is", "are", "has", "have", "can", "check", "should", "was", "would", "does", "did", "validate",
        "verify",
    ];
    const LAST: &[&str] = &[
        "ok",
        "ready",
        "reached",
        "updated",
        "valid",
        "low",
        "clear",
        "detected",
        "check",
        "condition",
        "expired",
        "open",
    ];
    let words = words(node.type_name());
    node.type_name().ends_with('?')
        || FIRST.contains(&words[0].as_str())
        || words.len() > 1 && LAST.contains(&words[words.len() - 1].as_str())
}

/// The words of `BatteryOk` or `battery_ok`, in lower case. There is at least one, which may be empty.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((c.is_uppercase() && before.is_lowercase()).then_some('_'));
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
}

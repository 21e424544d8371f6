//! "Did you mean", and quoting users' text in messages.

use crate::prelude::*;

/// The candidate that `word` most likely misspells, if any is close.
///
/// ```
/// assert_eq!(tickwood::nearest("Sequnce", ["Fallback", "Sequence"]), Some("Sequence"));
/// ```
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.chars().count() / 3).clamp(1, 4);
    let scored = candidates.into_iter().map(|candidate| (distance(word, candidate), candidate));
    scored.filter(|(distance, _)| *distance <= allowed).min().map(|(_, candidate)| candidate)
}

/// Edits between two names. Case and underscores cost nothing.
pub fn distance(a: &str, b: &str) -> usize {
    // No name is this long, and the edit distance is quadratic.
    if a.len().max(b.len()) > 200 {
        return usize::MAX;
    }
    let fold = |text: &str| text.to_lowercase().replace('_', "");
    #[cfg(feature = "std")]
    return strsim::osa_distance(&fold(a), &fold(b));
    #[cfg(not(feature = "std"))]
    return if fold(a) == fold(b) { 0 } else { usize::MAX };
}

/// `text` in backticks, cut short and with control characters made visible.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let cut = text.char_indices().nth(LONGEST).map_or(text.len(), |(at, _)| at);
    format!("`{}{}`", Printable(&text[..cut]), if cut < text.len() { "..." } else { "" })
}

/// The first few of `names`, quoted.
pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 30;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MOST).map(quote).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Displays text from a file with its control characters escaped, so that it cannot steer a terminal.
pub struct Printable<'a>(pub &'a str);

impl core::fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut rest = self.0;
        while let Some((at, control)) = rest.char_indices().find(|(_, c)| c.is_control()) {
            write!(f, "{}{}", &rest[..at], control.escape_default())?;
            rest = &rest[at + control.len_utf8()..];
        }
        f.write_str(rest)
    }
}

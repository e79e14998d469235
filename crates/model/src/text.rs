//! Pieces of text handling that every crate shares: hints at misspelt names, shortened lists and
//! byte order marks.

use strsim::damerau_levenshtein as edit_distance;

const MAX_TYPOS: usize = 2;

/// Ends the cause in an error message with `;`, and with "did you mean" before that if one of the
/// known names is at most two edits away from `name`.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let ranked = known
        .filter(|other| other.len().abs_diff(name.len()) <= MAX_TYPOS)
        .map(|other| (edit_distance(other, name), other));
    match ranked.min() {
        Some((0..=MAX_TYPOS, nearest)) => format!(" (did you mean `{nearest}`?);"),
        _ => ";".into(),
    }
}

/// Keeps the first `max` items of a list, and replaces the rest by the item "and N more".
pub fn abridged(items: impl IntoIterator<Item = String>, max: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut kept: Vec<String> = items.by_ref().take(max).collect();
    let more = items.count();
    if more > 0 {
        kept.push(format!("and {more} more"));
    }
    kept
}

/// Removes the byte order marks from the start of a text.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

//! Pieces of text handling that every crate shares: hints at misspelt names, shortened lists and
//! byte order marks.

use std::collections::BTreeSet;

use strsim::damerau_levenshtein as edit_distance;

const MAX_TYPOS: usize = 2;
const MAX_NEAREST: usize = 6;
/// The length to which a misspelt name is cut, as an edit distance takes quadratic time.
const MAX_COMPARED_CHARS: usize = 200;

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

/// Lists up to six known names, the most similar to `name` first. Letter case is ignored, and a path
/// such as `a::b` or `a/b` is also compared by its last part.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = String::from_iter(name.to_lowercase().chars().take(MAX_COMPARED_CHARS));
    let distance = |other: &str| edit_distance(&other.to_lowercase(), &name);
    let ranked = BTreeSet::from_iter(known.map(|path| {
        let last_part = path.rsplit([':', '/']).next().unwrap_or(path);
        (distance(path).min(distance(last_part)), path)
    }));
    Vec::from_iter(ranked.into_iter().take(MAX_NEAREST).map(|(_, path)| path)).join(", ")
}

/// Rewrites serde's error for an unknown field, so that it suggests the most similar key in place of
/// listing all keys. Any other message is only trimmed.
pub fn with_nearest_key(message: &str) -> String {
    let Some((before, complaint)) = message.split_once("unknown field ") else {
        return message.trim_end().into();
    };
    let mut keys = complaint.split('`').skip(1).step_by(2);
    let unknown = keys.next().unwrap_or_default();
    match keys.min_by_key(|key| edit_distance(key, unknown)) {
        Some(nearest) => format!("{before}unknown key `{unknown}`; did you mean `{nearest}`?"),
        None => message.trim_end().into(),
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

/// Decodes source code as UTF-8 if it is valid, and else as ISO-8859-1, as in old Java projects.
pub fn decode_source(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_within_two_edits_is_suggested() {
        let check = |name| suggestion(name, ["psc", "decision"].into_iter());
        assert_eq!(check("pcs"), " (did you mean `psc`?);");
        assert_eq!(check("decisi"), " (did you mean `decision`?);");
        assert_eq!(check("decis"), ";");
    }

    #[test]
    fn the_last_part_of_a_path_counts_for_nearness() {
        let known = ["sparse", "a::b::parse", "z"].into_iter();
        assert_eq!(nearest("Parse", known), "a::b::parse, sparse, z");
    }

    #[test]
    fn an_unknown_field_gets_one_suggestion() {
        let message = "line 1: unknown field `sed`, expected `count` or `seed`\n";
        let expected = "line 1: unknown key `sed`; did you mean `seed`?";
        assert_eq!(with_nearest_key(message), expected);
        assert_eq!(with_nearest_key("other\n"), "other");
    }

    #[test]
    fn a_long_list_ends_with_a_count() {
        let check = |max| abridged(["a", "b", "c"].map(String::from), max).join(", ");
        assert_eq!(check(1), "a, and 2 more");
        assert_eq!(check(3), "a, b, c");
    }

    #[test]
    fn source_that_is_not_utf8_is_latin1() {
        assert_eq!(decode_source(b"\xe9".into()), "é");
        assert_eq!(decode_source("é".into()), "é");
    }
}

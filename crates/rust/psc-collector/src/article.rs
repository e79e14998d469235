//! Names a place in the sentence of a goal.

/// A name in backticks, after "a" or "an". A name with a `u` is mostly one like `users`.
pub(crate) fn with_article(name: &str) -> String {
    let has_vowel = name.starts_with(['A', 'E', 'I', 'O', 'a', 'e', 'i', 'o']);
    format!("{} `{name}`", if has_vowel { "an" } else { "a" })
}

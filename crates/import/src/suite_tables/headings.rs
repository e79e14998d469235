//! What the headings of a user's table stand for.

use lab_model::{CRITERIA, Scores};

use crate::number::{self, folded};

pub const SUBJECT: &str = "subject";
pub const SUITE: &str = "suite";
pub const SIZE: &str = "size";
/// The meaning of a heading that says "mutation score", but not whether it is normalized.
pub const PLAIN_SCORE: &str = "ms";
/// The column of the subject's size in lines. It is no metric, as all its suites share it.
pub const LINES: &str = "lines";

/// Each of lab's column names, with the [`key`]s of the other headings that stand for it.
const ALIASES: [(&str, &[&str]); 10] = [
    (SUBJECT, &["subject", "testedpackage", "package", "crate"]),
    (SUITE, &["suite", "suiteid", "testsuite", "testsuiteid"]),
    (SIZE, &["suitesize", "testsuitesize"]),
    (LINES, &["lines", "loc", "packageloc"]),
    ("lc", &["linecoverage"]),
    ("psc", &["programstatecoverage"]),
    ("ms_normalized", &["normalizedms"]),
    ("ms_raw", &["nonnormalizedms", "msnonnormalized", "rawms"]),
    ("ms_subsuming", &["subsumingms"]),
    (PLAIN_SCORE, &["ms"]),
];

/// The name that lab has for the column with this heading, if it knows the heading.
pub fn meaning(heading: &str) -> Option<&'static str> {
    let own = key(heading);
    let alias = ALIASES
        .iter()
        .find(|(_, keys)| keys.contains(&own.as_str()));
    let criteria = CRITERIA.iter().map(|criterion| criterion.name);
    let mut names = criteria.chain(Scores::PREDICTED);
    let bare = own.trim_end_matches("coverage");
    alias
        .map(|&(name, _)| name)
        .or_else(|| names.find(|name| name.replace('_', "") == bare))
}

/// What a heading stands for if the table has no better one, as it may well mean something else.
pub fn weak_meaning(heading: &str) -> Option<&'static str> {
    match key(heading).as_str() {
        "project" | "projectname" | "program" => Some(SUBJECT),
        "mutation" | "mutationcoverage" => Some(PLAIN_SCORE),
        _ => None,
    }
}

/// Reduces a heading to its letters and digits in one spelling, so that variants compare equal.
pub fn key(heading: &str) -> String {
    number::key(heading)
        .replace("normalised", "normalized")
        .replace("mutationscore", "ms")
        .trim_end_matches("percent")
        .into()
}

pub fn says_percent(heading: &str) -> bool {
    let heading = folded(heading);
    heading.contains('%') || heading.contains("percent")
}

#[cfg(test)]
mod tests {
    #[test]
    fn headings_are_known_in_any_spelling() {
        for (heading, expected) in [
            ("Tested Package", Some("subject")),
            ("Line coverage (%)", Some("lc")),
            ("Non-normalised mutation score", Some("ms_raw")),
            ("All-Uses coverage", Some("all_uses")),
            ("colour", None),
        ] {
            assert_eq!(super::meaning(heading), expected, "{heading}");
        }
    }
}

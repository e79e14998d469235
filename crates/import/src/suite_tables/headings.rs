//! What the headings of a user's table stand for.

use lab_model::{CRITERIA, Scores};

use crate::sheet::folded;

pub const SUBJECT: &str = "subject";
pub const SUITE: &str = "suite";
pub const SIZE: &str = "size";
/// A score that does not say which it is.
pub const PLAIN_SCORE: &str = "ms";
/// The same for all suites of a subject, and so no metric.
pub const LINES: &str = "lines";

/// The paper's headings, and others in common use, by their keys.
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

/// Our name for the column.
pub fn meaning(heading: &str) -> Option<&'static str> {
    let own = key(heading);
    let alias = ALIASES.iter().find(|it| it.1.contains(&own.as_str()));
    let mut names = CRITERIA.iter().map(|it| it.name).chain(Scores::MUTATION);
    let bare = own.trim_end_matches("coverage");
    (alias.map(|it| it.0)).or_else(|| names.find(|it| it.replace('_', "") == bare))
}

/// Its letters and digits, in one spelling.
pub fn key(heading: &str) -> String {
    let key = folded(heading).replace(|it: char| !it.is_alphanumeric(), "");
    (key.replace("normalised", "normalized")
        .replace("mutationscore", "ms"))
    .trim_end_matches("percent")
    .into()
}

pub fn says_percent(heading: &str) -> bool {
    let heading = folded(heading);
    heading.contains('%') || heading.contains("percent")
}

//! The names of criteria and scores in figures and papers, where a column's name would be jargon.

use lab_model::Definition;

use crate::words::{is_placebo, label};

/// For each criterion whose column does not say it all, its name in a table and its name in full.
const NAMES: [(&str, &str, &str); 28] = [
    ("lc", "LC", "line coverage (LC)"),
    ("psc", "PSC", "program state coverage (PSC)"),
    ("function", "function", "function coverage"),
    ("decision", "decision", "decision coverage"),
    ("condition", "condition", "condition coverage"),
    ("mcdc", "MC/DC", "MC/DC"),
    ("paths", "paths", "path coverage"),
    ("all_defs", "all-defs", "all-defs coverage"),
    ("all_uses", "all-uses", "all-uses coverage"),
    (
        "state_uses",
        "state uses",
        "all-uses coverage of shared state",
    ),
    ("situations", "situations", "situation coverage"),
    (
        "situation_defs",
        "situation defs",
        "coverage of the definitions that reach situations",
    ),
    (
        "action_uses",
        "action uses",
        "all-uses coverage across actions",
    ),
    (
        "db_database",
        "DB database",
        "def-use coverage of databases",
    ),
    (
        "db_relation",
        "DB relation",
        "def-use coverage of database tables",
    ),
    (
        "db_attribute",
        "DB attribute",
        "def-use coverage of database columns",
    ),
    (
        "db_record",
        "DB record",
        "def-use coverage of database rows",
    ),
    (
        "db_value",
        "DB value",
        "def-use coverage of database values",
    ),
    ("fired_rules", "rules", "rule coverage"),
    ("rule_edges", "edges", "edge coverage"),
    ("basis_paths", "basis paths", "basis path coverage"),
    ("weak_mutation", "weak mutation", "weak mutation score"),
    ("size", "size", "number of tests"),
    ("psc_hits", "PSC by runs", "PSC by runs"),
    ("psc_tests", "PSC by tests", "PSC by tests"),
    (
        "saturation_hits",
        "saturation by runs",
        "saturation by runs",
    ),
    ("kill_chance", "kill chance", "kill chance"),
    (
        "kill_chance_hits",
        "kill chance by runs",
        "kill chance by runs",
    ),
];

/// The name of a criterion or a score where room is short, such as `all-defs`.
pub fn short(column: &str) -> &str {
    let found = NAMES.iter().find(|(name, ..)| *name == column);
    found.map_or(label(column), |(_, short, _)| short)
}

/// The [`short`] name of a criterion, which says so if it is a placebo.
pub fn short_marked(column: &str) -> String {
    marked(column, short(column))
}

/// The whole name of a criterion or a score, which says so if it is a placebo.
pub fn long(column: &str) -> String {
    match NAMES.iter().find(|(name, ..)| *name == column) {
        Some((.., long)) => marked(column, long),
        None if column.starts_with("ms_") => label(column).replace("MS", "mutation score"),
        None => label(column).into(),
    }
}

/// The [`long`] name at the start of a title. The name of a user's own metric stays as it is.
pub fn title(column: &str) -> String {
    let mut name = long(column);
    let is_ours = name != column || Definition::named(column).is_some();
    if is_ours && let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

/// Puts a text on one line, and replaces each name of a column in it that is no word.
pub fn in_text(text: &str) -> String {
    let word = |word: &str| {
        let name = word.trim_end_matches([',', ';', '.']);
        if name.contains('_') || name == "mcdc" {
            format!("{}{}", short(name), &word[name.len()..])
        } else {
            word.into()
        }
    };
    Vec::from_iter(text.split_whitespace().map(word)).join(" ")
}

fn marked(column: &str, name: &str) -> String {
    if is_placebo(column) {
        format!("{name} (placebo)")
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_name_is_jargon_and_a_users_name_is_kept() {
        for criterion in lab_model::CRITERIA {
            assert!(!short(criterion.name).contains('_') && !long(criterion.name).contains('_'));
        }
        assert_eq!(title("ms_raw"), "Non-normalized mutation score");
        assert_eq!(title("size"), "Number of tests (placebo)");
        assert_eq!(title("my_rules"), "my_rules");
    }
}

//! What the headings and the cells of a table of tests by mutants stand for.

use lab_model::Outcome;

use crate::matrices::options::Axis;
use crate::number::key;

pub const TEST: &str = "test tests testname testid testno testcase testmethod killingtest killer";
pub const MUTANT: &str = "mutant mutants mutantid mutantno mutantname mutation mutationid";
pub const OUTCOME: &str =
    "outcome result status verdict killed kills kill iskilled detected failed";
/// The labels of rows and columns that sum up the others.
pub const SUMMARY: &str = "total totals sum count grandtotal all";

/// What a cell says of one test on one mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Ran(Outcome),
    Unreached,
    Unviable,
}

const ENTRIES: [(Entry, &str); 8] = [
    (
        Entry::Ran(Outcome::Failed),
        "true yes y x k kill killed fail failed failure error exc exception caught detected",
    ),
    (
        Entry::Ran(Outcome::Passed),
        "false no n s pass passed ok success survived alive live missed notkilled",
    ),
    (Entry::Ran(Outcome::Timeout), "timeout timedout time"),
    (Entry::Ran(Outcome::Memory), "memory memoryerror"),
    (Entry::Ran(Outcome::Crashed), "crash crashed runerror"),
    (
        Entry::Ran(Outcome::Unmeasured),
        "na nan null unknown unmeasured notrun skipped",
    ),
    (
        Entry::Unreached,
        "nc nocoverage notcovered uncovered notreached unreached",
    ),
    (Entry::Unviable, "unviable nonviable compileerror"),
];

/// The meaning of a cell, if it has one.
pub fn entry(cell: &str) -> Option<Entry> {
    match cell {
        "1" | "1.0" | "1,0" | "1.00" | "1,00" | "✓" | "✔" => Some(Entry::Ran(Outcome::Failed)),
        "0" | "0.0" | "0,0" | "0.00" | "0,00" => Some(Entry::Ran(Outcome::Passed)),
        "" | "-" | "–" | "." => Some(Entry::Unreached),
        "?" => Some(Entry::Ran(Outcome::Unmeasured)),
        _ => {
            let key = key(cell);
            let is_meant = |(_, words): &(Entry, &str)| words.split(' ').any(|word| word == key);
            Some(ENTRIES.into_iter().find(is_meant)?.0)
        }
    }
}

/// Whether a cell says only yes or no, so that its meaning depends on its heading.
pub fn is_yes_or_no(cell: &str) -> bool {
    cell.starts_with(['0', '1', '✓', '✔']) || is_among(cell, "true false yes no y n x")
}

/// Whether a text is one of the `words`, in any letter case and with any spaces and signs.
pub fn is_among(text: &str, words: &str) -> bool {
    let key = key(text);
    words.split(' ').any(|word| word == key)
}

/// What the rows are, if the heading of their labels says so. In `test \ mutant` they come first.
pub fn axis_of_heading(heading: &str) -> Option<Axis> {
    let first = heading.split(['\\', '/']).next()?;
    let named = [(TEST, Axis::Tests), (MUTANT, Axis::Mutants)];
    Some(
        named
            .into_iter()
            .find(|(words, _)| is_among(first, words))?
            .1,
    )
}

/// What a list of names is, if all look like `t1` and `test_add`, or all like `m1` and `mutant 2`.
pub fn axis_of_names<'a>(names: impl Iterator<Item = &'a String>) -> Option<Axis> {
    let axis = |name: &String| {
        let key = key(name);
        let stem = key.trim_end_matches(|character: char| character.is_ascii_digit());
        match stem {
            "m" | "mut" | "mutant" | "mutation" => Some(Axis::Mutants),
            _ if stem == "t" || stem == "tc" || stem.contains("test") => Some(Axis::Tests),
            _ => None,
        }
    };
    names
        .map(axis)
        .reduce(|all, next| all.filter(|_| all == next))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_and_a_letter_with_two_meanings_are_no_entries() {
        assert_eq!(entry("TIMED_OUT"), Some(Entry::Ran(Outcome::Timeout)));
        for cell in ["2", "0.5", "-1", "T", "F", "*"] {
            assert_eq!(entry(cell), None, "{cell}");
        }
    }
}

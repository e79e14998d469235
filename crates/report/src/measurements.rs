//! The tables that `lab measure` and `lab sample` print.

use lab_model::{Equivalence, Measurement, Ratio, Scoring};

use crate::table::Table;
use crate::words::{ABBREVIATIONS, decimal, full_marks, percent};

/// One sampled suite with its coverage and mutation scores, as a row that `lab sample` prints.
#[derive(Clone)]
pub struct ExampleSuite {
    /// The name of the subject whose tests the suite holds.
    pub subject: String,
    /// The suite's row in its suite file, from 0.
    pub number: usize,
    /// How many tests the suite has.
    pub size: usize,
    /// The suite's line coverage.
    pub lc: Ratio,
    /// The suite's program state coverage.
    pub psc: Ratio,
    /// The share of the mutants that the suite kills, among those that it reaches.
    pub ms_normalized: Ratio,
    /// The share of the mutants that the suite kills, among all that are not equivalent.
    pub ms_raw: Ratio,
    /// The share of the real faults that the suite finds, if any were looked for.
    pub real_faults: Option<Ratio>,
}

/// Makes a table of each subject's numbers of tests, lines, mutants and unread variables.
pub fn sizes<'a>(measurements: impl Iterator<Item = (&'a str, &'a Measurement)>) -> Table {
    let heading = [
        "Subject",
        "Tests",
        "Lines",
        "Viable mutants",
        "Detected",
        "Pairs run",
        "Unread variables",
    ];
    let rows = measurements.map(|(name, measurement)| {
        let (coverage, kills) = (measurement.coverage(), measurement.kills());
        vec![
            name.into(),
            kills.tests.len().to_string(),
            count_of_lines(coverage.lines.len() as u64),
            kills.score().denominator.to_string(),
            kills.score().numerator.to_string(),
            kills.cells.len().to_string(),
            percent(coverage.reads.unread()),
        ]
    });
    let notes = [
        "A mutant is a small edit, which is viable if it compiles. A pair is one test on one mutant.".into(),
        "Unread variables are those that program state coverage cannot see.".into(),
    ];
    Table::new(&heading, 1, rows).noted(notes.clone()).in_paper(
        "subjects",
        "The subjects, with their tests, lines and mutants",
        notes,
    )
}

/// A subject has no lines only if another tool measured it, and did not record them.
fn count_of_lines(lines: u64) -> String {
    decimal((lines > 0).then_some(lines as f64), 0)
}

/// Makes a table of these suites' coverage and mutation scores, with notes on the settings. It has
/// the layout of Table II in Etemadi Someoliayi et al. (2019).
pub fn examples<'a>(suites: impl Iterator<Item = &'a ExampleSuite>, scoring: &Scoring) -> Table {
    let suites = Vec::from_iter(suites);
    let has_real_faults = suites.iter().any(|suite| suite.real_faults.is_some());
    let mut heading = vec![
        "Test Suite ID",
        "Tested Package",
        "Package LOC",
        "Tests",
        "LC",
        "PSC",
        "Normalized MS",
        "Non-normalized MS",
    ];
    heading.extend(has_real_faults.then_some("Real faults"));
    let rows = suites.iter().map(|suite| {
        let mut row = vec![
            suite.number.to_string(),
            suite.subject.clone(),
            count_of_lines(suite.lc.denominator),
            suite.size.to_string(),
        ];
        let scores = [suite.lc, suite.psc, suite.ms_normalized, suite.ms_raw];
        row.extend(scores.map(|score| decimal(score.value(), 3)));
        if has_real_faults {
            row.push(decimal(suite.real_faults.and_then(Ratio::value), 3));
        }
        row
    });
    let paf = &scoring.paf;
    let equivalent = match scoring.equivalent {
        Equivalence::Unkilled => {
            "Unlike in `lab mutants`, a mutant that no test kills is in neither MS."
        }
        Equivalence::None => "Every viable mutant counts.",
    };
    let terms = [
        ABBREVIATIONS,
        "Normalized MS counts only the mutants that a suite reaches.",
    ];
    Table::new(&heading, 2, rows)
        .in_paper(
            "suites",
            "The first suite of each size",
            terms.map(String::from),
        )
        .titled("The first suite of each size (Table II)")
        .noted([
            terms[0].into(),
            terms[1].into(),
            equivalent.into(),
            format!("In PSC, {} (--paf {paf}).", full_marks(paf)),
        ])
}

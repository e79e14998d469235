//! Results as CSV: one table with one row for each thing, and numbers at their full precision.

use lab_analysis::Comparison;
use lab_model::{Coverage, SuiteTable};

use crate::table::joined;
use crate::{Table, visible};

/// Rows being written.
pub(crate) struct Sheet(csv::Writer<Vec<u8>>);

/// Its heading and rows, as they are shown.
pub fn table(table: &Table) -> String {
    let mut sheet = Sheet::new(table.heading.iter().map(|it| joined(it)));
    for row in &table.rows {
        let (labels, figures) = row.split_at(table.labels);
        sheet.row((labels.iter().map(|it| text(it))).chain(figures.iter().map(|it| joined(it))));
    }
    sheet.finish()
}

/// Each τ of each subject.
pub fn correlations(comparison: &Comparison) -> String {
    let heading = "subject metric score within_size suites tau p ci_low ci_high";
    let mut sheet = Sheet::new(heading.split(' '));
    for row in &comparison.subjects {
        for within_size in [false, true] {
            for it in row.cells_in(within_size) {
                let names = [&row.subject, &it.metric, &it.score].map(|it| text(it));
                let scope = [within_size.to_string(), it.suites.to_string()];
                let figures = [it.tau, it.p, it.bounds.ci_low, it.bounds.ci_high].map(number);
                sheet.row(names.into_iter().chain(scope).chain(figures));
            }
        }
    }
    sheet.finish()
}

/// The scores of each suite, as `lab correlate` reads them.
pub fn suites(tables: &[SuiteTable]) -> String {
    let mut names: Vec<&str> = Vec::new();
    for column in tables
        .iter()
        .flat_map(|it| it.metrics.iter().chain(&it.scores))
    {
        names.extend((!names.contains(&&*column.name)).then_some(&*column.name));
    }
    let mut sheet = Sheet::new(["subject", "suite"].iter().chain(&names));
    for table in tables {
        let columns = Vec::from_iter(names.iter().map(|it| table.column(it)));
        for suite in 0..table.suites {
            let figures = columns
                .iter()
                .map(|it| number(it.and_then(|it| it.values[suite])));
            sheet.row(
                [text(&table.subject), suite.to_string()]
                    .into_iter()
                    .chain(figures),
            );
        }
    }
    sheet.finish()
}

/// The states and the tests of each executable line.
pub fn lines(coverage: &Coverage) -> String {
    let mut sheet = Sheet::new(["file", "line", "states", "tests"]);
    let counts = coverage
        .state_counts()
        .into_iter()
        .zip(coverage.tests_by_line());
    for (line, (states, tests)) in coverage.lines.iter().zip(counts) {
        let figures = [line.number, states, tests.len() as u32].map(|it| it.to_string());
        sheet.row([text(&line.file)].into_iter().chain(figures));
    }
    sheet.finish()
}

impl Sheet {
    pub fn new(heading: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut this = Self(csv::Writer::from_writer(Vec::new()));
        this.row(heading.into_iter().map(|it| text(it.as_ref())));
        this
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        (self.0.write_record(cells)).expect("each row is as long as the heading");
    }

    pub fn finish(self) -> String {
        let bytes = self.0.into_inner().expect("memory can be written");
        String::from_utf8_lossy(&bytes).into()
    }
}

/// An apostrophe keeps a spreadsheet from taking it for a formula. One that is set to semicolons or
/// tabs starts a cell after each of those, and after a line break.
pub(crate) fn text(text: &str) -> String {
    let guarded = |part: &str| match part
        .trim_start_matches([' ', '"'])
        .starts_with(['=', '+', '-', '@'])
    {
        true => format!("'{part}"),
        false => part.into(),
    };
    visible(text)
        .split_inclusive([';', '\t', '\n'])
        .map(guarded)
        .collect()
}

fn number(value: Option<f64>) -> String {
    value.map_or(String::new(), |it| {
        format!("{it:?}").trim_end_matches(".0").into()
    })
}

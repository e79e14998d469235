//! Results as CSV: one table with one row for each thing, and numbers at their full precision.

use lab_analysis::Comparison;
use lab_model::{Column, Coverage, SuiteTable};

use crate::table::joined;
use crate::{Table, visible};

/// A CSV file that is being written in memory.
pub(crate) struct CsvWriter(csv::Writer<Vec<u8>>);

/// Renders a table's heading and rows as CSV, with its figures rounded as they are shown.
pub fn table(table: &Table) -> String {
    let mut writer = CsvWriter::new(table.heading.iter().map(|name| joined(name)));
    for row in &table.rows {
        let (labels, figures) = row.split_at(table.labels);
        let labels = labels.iter().map(|label| text(label));
        writer.row(labels.chain(figures.iter().map(|figure| joined(figure))));
    }
    writer.finish()
}

/// Renders a comparison as CSV, with one row for each τ of each subject.
pub fn correlations(comparison: &Comparison) -> String {
    let heading = "subject metric score within_size suites tau p ci_low ci_high";
    let mut writer = CsvWriter::new(heading.split(' '));
    for row in &comparison.subjects {
        for within_size in [false, true] {
            for cell in row.cells_in(within_size) {
                let names = [&row.subject, &cell.metric, &cell.score].map(|name| text(name));
                let scope = [within_size.to_string(), cell.suites.to_string()];
                let figures =
                    [cell.tau, cell.p, cell.bounds.ci_low, cell.bounds.ci_high].map(number);
                writer.row(names.into_iter().chain(scope).chain(figures));
            }
        }
    }
    writer.finish()
}

/// Renders the scores of each suite as CSV, in the layout that `lab correlate` reads.
pub fn suites(tables: &[SuiteTable]) -> String {
    let mut names: Vec<&str> = Vec::new();
    for table in tables {
        for column in table.metrics.iter().chain(&table.scores) {
            if !names.contains(&&*column.name) {
                names.push(&column.name);
            }
        }
    }
    let mut writer = CsvWriter::new(["subject", "suite"].iter().chain(&names));
    for table in tables {
        let columns = Vec::from_iter(names.iter().map(|name| table.column(name)));
        for suite in 0..table.suites {
            let labels = [text(&table.subject), suite.to_string()];
            let value = |column: &Option<&Column>| (*column)?.values[suite];
            let figures = columns.iter().map(value).map(number);
            writer.row(labels.into_iter().chain(figures));
        }
    }
    writer.finish()
}

/// Renders each executable line as CSV, with its numbers of states and of tests.
pub fn lines(coverage: &Coverage) -> String {
    let mut writer = CsvWriter::new(["file", "line", "states", "tests"]);
    let states = coverage.state_counts().into_iter();
    let counts = states.zip(coverage.tests_by_line());
    for (line, (states, tests)) in coverage.lines.iter().zip(counts) {
        let figures = [line.number, states, tests.len() as u32].map(|count| count.to_string());
        writer.row([text(&line.file)].into_iter().chain(figures));
    }
    writer.finish()
}

impl CsvWriter {
    pub fn new(heading: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut this = Self(csv::Writer::from_writer(Vec::new()));
        this.row(heading.into_iter().map(|name| text(name.as_ref())));
        this
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0
            .write_record(cells)
            .expect("each row is as long as the heading");
    }

    pub fn finish(self) -> String {
        let bytes = self.0.into_inner().expect("memory can be written");
        String::from_utf8_lossy(&bytes).into()
    }
}

/// Puts an apostrophe before what a spreadsheet would take for a formula. That includes text after
/// `;`, a tab or a line break, where a spreadsheet may start a new cell.
pub(crate) fn text(text: &str) -> String {
    let mut guarded = String::new();
    for part in visible(text).split_inclusive([';', '\t', '\n']) {
        let start = part.trim_start_matches([' ', '"']);
        if start.starts_with(['=', '+', '-', '@']) {
            guarded.push('\'');
        }
        guarded += part;
    }
    guarded
}

fn number(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| {
        format!("{value:?}").trim_end_matches(".0").into()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_starts_a_formula() {
        let check = |text, expected: &str| assert_eq!(super::text(text), expected);
        check("=1+1", "'=1+1");
        check("a;-b", "a;'-b");
        check("a-b", "a-b");
    }
}

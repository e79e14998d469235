//! Results as CSV: one table with one row for each thing, and numbers at their full precision.

use lab_analysis::{Comparison, Contrast, Gap};
use lab_model::{Column, Coverage, Provenance, SuiteTable};

use crate::table::joined;
use crate::{Table, visible};

const CORRELATIONS_HEADING: &str = "subject,metric,score,within_size,suites,tau,p,ci_low,ci_high,\
    on_trial,margin,gap,gap_ci_low,gap_ci_high,gap_p,verdict,\
    mean_gap,mean_gap_ci_low,mean_gap_ci_high,mean_gap_p,mean_verdict,spearman,pearson";

/// A CSV file that is being written in memory.
pub(crate) struct CsvWriter(csv::Writer<Vec<u8>>);

/// Renders a table with a row for each subject as CSV, with its figures rounded as they are shown.
pub fn table(table: &Table, provenance: &[Provenance]) -> String {
    let heading = table.heading.iter().map(|name| joined(name));
    let mut writer = CsvWriter::new(heading.chain(Provenance::KEYS.map(String::from)));
    for (row, provenance) in table.rows.iter().zip(provenance) {
        let (labels, figures) = row.split_at(table.labels);
        let labels = labels.iter().map(|label| text(label));
        let figures = figures.iter().map(|figure| joined(figure));
        writer.row(labels.chain(figures).chain(provenance_cells(provenance)));
    }
    writer.finish()
}

/// Renders a comparison as CSV, with one row for each τ of each subject. Beside it stand the gap by
/// which the criterion on trial is ahead, on that subject and in the mean, and their verdicts.
pub fn correlations(comparison: &Comparison) -> String {
    let heading = CORRELATIONS_HEADING.split(',');
    let mut writer = CsvWriter::new(heading.chain(Provenance::KEYS));
    let on_trial = &comparison.contrast.metric;
    for row in &comparison.subjects {
        let provenance = provenance_cells(&row.provenance);
        let is_in_mean = comparison.overall.includes(&row.subject);
        for within_size in [false, true] {
            for cell in row.cells_in(within_size) {
                let contrast = Contrast {
                    against: cell.metric.clone(),
                    score: cell.score.clone(),
                    within_size,
                    ..comparison.contrast.clone()
                };
                let mut cells =
                    Vec::from([&row.subject, &cell.metric, &cell.score].map(|name| text(name)));
                cells.extend([within_size.to_string(), cell.suites.to_string()]);
                cells.extend(
                    [cell.tau, cell.p, cell.bounds.ci_low, cell.bounds.ci_high].map(number),
                );
                cells.extend([text(on_trial), number(Some(contrast.margin))]);
                cells.extend(gap_cells(Gap::among(&row.gaps, &contrast)));
                let mean = Gap::among(&comparison.overall.gaps, &contrast);
                cells.extend(gap_cells(mean.filter(|_| is_in_mean)));
                cells.extend([cell.spearman, cell.pearson].map(number));
                cells.extend(provenance.clone());
                writer.row(cells);
            }
        }
    }
    writer.finish()
}

/// A gap, its interval, its p-value and its verdict. All are empty if the gap is undefined.
fn gap_cells(gap: Option<&Gap>) -> [String; 5] {
    let Some(gap) = gap.filter(|gap| gap.gap.is_some()) else {
        return Default::default();
    };
    let [size, low, high, p] = [gap.gap, gap.bounds.ci_low, gap.bounds.ci_high, gap.p].map(number);
    [size, low, high, p, gap.verdict.name().into()]
}

/// The cells under the headings [`Provenance::KEYS`], with which each row of a result ends.
pub(crate) fn provenance_cells(provenance: &Provenance) -> [String; 6] {
    provenance.entries().map(|entry| text(&entry))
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
    let mut writer = CsvWriter::new(
        ["subject", "suite"]
            .iter()
            .chain(&names)
            .chain(&Provenance::KEYS),
    );
    for table in tables {
        let provenance = provenance_cells(&table.provenance);
        let columns = Vec::from_iter(names.iter().map(|name| table.column(name)));
        for suite in 0..table.suites {
            let labels = [text(&table.subject), suite.to_string()];
            let value = |column: &Option<&Column>| (*column)?.values[suite];
            let figures = columns.iter().map(value).map(number);
            writer.row(labels.into_iter().chain(figures).chain(provenance.clone()));
        }
    }
    writer.finish()
}

/// Renders each executable line as CSV, with its numbers of states and of tests.
pub fn lines(coverage: &Coverage, provenance: &Provenance) -> String {
    let mut writer = CsvWriter::new(
        ["file", "line", "states", "tests"]
            .into_iter()
            .chain(Provenance::KEYS),
    );
    let provenance = provenance_cells(provenance);
    let states = coverage.state_counts().into_iter();
    let counts = states.zip(coverage.tests_by_line());
    for (line, (states, tests)) in coverage.lines.iter().zip(counts) {
        let states = (!coverage.reads.is_unavailable).then_some(states.into());
        let figures = [
            line.number.to_string(),
            number(states),
            tests.len().to_string(),
        ];
        writer.row(
            [text(&line.file)]
                .into_iter()
                .chain(figures)
                .chain(provenance.clone()),
        );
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

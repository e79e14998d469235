//! The results of a study for a terminal: Table III first, and the verdict last.

use lab_analysis::{Comparison, Replication};
use lab_model::Provenance;
use lab_model::text::abridged;

use super::{table_three, verdict};
use crate::formats::plain::{self, paragraphs, rows_of};
use crate::{Table, counted, one_line};

/// How many rows of a terminal the short form takes at most.
const MAX_ROWS: usize = 35;
/// How many of the caveats of Table III the short form gives.
const MAX_CAVEATS: usize = 2;
/// How many subjects the short form names with their versions.
const MAX_SOURCES: usize = 4;

const SOURCE: &str =
    "It repeats the experiment of \"Program State Coverage\" (Etemadi Someoliayi et al., 2019).";
const READING: &str =
    "τ is 1 if coverage ranks the suites just as MS does, and 0 if it tells nothing.";
const TO_THE_PAPER: &str =
    "`lab run paper` measures the paper's own four Java packages, with a JDK and Maven.";

/// A comparison of criteria as text that ends with its verdict.
pub struct Digest<'a> {
    /// The correlations of the subjects, of which there must be one at least.
    pub comparison: &'a Comparison,
    /// The published values that the study is set beside, if any.
    pub published: &'a [Replication],
    /// The width of the terminal, if it is known.
    pub width: Option<usize>,
}

impl Digest<'_> {
    /// Table III and the verdict, on one screen. If the table is too long for that, it loses its
    /// intervals, and then its last subjects.
    pub fn short(&self) -> String {
        let fits = |text: &String| rows_of(text, self.width) <= MAX_ROWS;
        let provenance = self.comparison.provenance();
        let brief = Provenance::brief(&provenance);
        for source in [&Provenance::summary(&provenance, MAX_SOURCES), &brief] {
            let detailed = self.around(table_three::figures(self.comparison, true), true, source);
            if fits(&detailed) {
                return detailed;
            }
        }
        let whole = table_three::figures(self.comparison, false);
        let with_first = |count: usize| {
            let mut table = whole.clone();
            if let more @ 1.. = whole.rows.len() - count {
                table.rows.truncate(count);
                table
                    .notes
                    .push(format!("… and {}", counted(more, "more subject")));
            }
            self.around(table, false, &brief)
        };
        let counts = (1..=whole.rows.len().min(MAX_ROWS)).rev();
        counts
            .map(with_first)
            .find(fits)
            .unwrap_or_else(|| with_first(whole.rows.len()))
    }

    /// These tables, followed by the verdict.
    pub fn long(&self, tables: &[Table]) -> String {
        let source = one_line(&Provenance::summary(
            &self.comparison.provenance(),
            usize::MAX,
        ));
        let mut hints = vec![&source, SOURCE];
        hints.extend(self.published.is_empty().then_some(TO_THE_PAPER));
        let verdict = self.closing(Vec::new());
        paragraphs([plain::tables(tables, self.width), hints.join("\n"), verdict])
    }

    fn around(&self, table: Table, is_detailed: bool, source: &str) -> String {
        let (ending, hidden) = if is_detailed {
            (
                ", with 95% intervals",
                "the gap on each subject, and the other criteria",
            )
        } else {
            (
                "",
                "the intervals, each subject's gap, and the other criteria",
            )
        };
        let mut opening = vec![format!("{}{ending}", table_three::TITLE), SOURCE.into()];
        opening.extend(table_three::legend(self.comparison));
        opening.push(READING.into());
        let mut notes = abridged(table_three::caveats(self.comparison), MAX_CAVEATS);
        notes.push(source.into());
        notes.push(format!("--long adds {hidden}."));
        if self.published.is_empty() {
            notes.push(TO_THE_PAPER.into());
        }
        paragraphs([
            opening.join("\n"),
            plain::tables(&[table], self.width),
            lines(&notes),
            self.closing(verdict::by_subject(self.comparison)),
        ])
    }

    fn closing(&self, mut sentences: Vec<String>) -> String {
        if !self.published.is_empty() {
            let inside = self.published.iter().filter(|cell| cell.is_inside).count();
            sentences.push(format!(
                "{inside} of {} published values reproduce: they lie in the central 95% of our repeats.",
                self.published.len()
            ));
        }
        sentences.extend(verdict::overall(self.comparison));
        lines(&sentences)
    }
}

/// Puts each sentence on a line, even if a name in it holds a line break.
fn lines(sentences: &[String]) -> String {
    Vec::from_iter(sentences.iter().map(|sentence| one_line(sentence))).join("\n")
}

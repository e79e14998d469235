//! The text and the table that `lab coverage` prints.

use lab_model::{Coverage, Definition, Paf, Ratio, Reads};

use crate::table::Table;
use crate::words::{counted, decimal, full_marks, marked, one_line, percent};

/// Lists each executable line with its number of distinct program states, and `+` if at the cap.
/// A line that is not measured has `?` for its number, and one that ran with unread states `ran`.
pub fn listing(coverage: &Coverage) -> String {
    let counts = coverage
        .state_counts()
        .into_iter()
        .zip(coverage.unmeasured_lines());
    let counts: Vec<_> = coverage.lines.iter().zip(counts).collect();
    let mut text = String::new();
    for lines in counts.chunk_by(|a, b| a.0.file == b.0.file) {
        let file = &lines[0].0.file;
        let source = coverage.sources.get(file).map_or("", |text| text);
        let source: Vec<&str> = source.lines().collect();
        text += &format!("{}\n  line  states\n", one_line(file));
        for (line, (count, is_unmeasured)) in lines {
            let more = if *count == coverage.cap { "+" } else { " " };
            let count = if *is_unmeasured {
                "?"
            } else if coverage.reads.is_unavailable && *count > 0 {
                "ran"
            } else {
                &count.to_string()
            };
            let index = (line.number as usize).wrapping_sub(1);
            let code = source.get(index).unwrap_or(&"");
            text += &format!("{:>6}  {count:>5}{more}  {code}\n", line.number);
        }
        text.push('\n');
    }
    text
}

/// Makes a table of scores, each given with the name of its criterion or custom metric.
pub fn table<'a>(scores: impl Iterator<Item = &'a (String, Ratio)>) -> Table {
    let rows = scores.map(|(name, score)| {
        let definition = Definition::named(name);
        let what = definition.map_or("from outside", |criterion| criterion.summary);
        // A sum is no share of anything.
        let is_share = definition.is_some() && name != "size";
        let covered = is_share.then(|| format!("{} of {}", score.numerator, score.denominator));
        vec![
            marked(name),
            what.into(),
            decimal(score.value(), 3),
            covered.unwrap_or_default(),
        ]
    });
    Table::new(&["Criterion", "Counts", "Score", "Covered"], 2, rows)
        .of_criteria()
        .in_paper(
            "coverage",
            "The coverage of all tests together, by each criterion",
            [],
        )
}

/// Writes the closing lines: line coverage, program state coverage, and how many values were unread.
pub fn summary(coverage: &Coverage, paf: &Paf, lc: Ratio, psc: Ratio) -> String {
    let unmeasured = coverage.unmeasured_lines().into_iter();
    let doubt = match unmeasured.filter(|is_unmeasured| *is_unmeasured).count() {
        0 => String::new(),
        lines => format!("; {lines} of the others not measured, marked ?"),
    };
    format!(
        "LC   {}  ({} of {} lines, by {}{doubt})\nPSC  {}  ({})\n{}",
        decimal(lc.value(), 3),
        lc.numerator,
        lc.denominator,
        counted(coverage.tests.len(), "test"),
        decimal(psc.value(), 3),
        full_marks(paf),
        describe_reads(&coverage.reads),
    )
}

fn describe_reads(reads: &Reads) -> String {
    let unread = reads.unread();
    if reads.is_unavailable {
        return "The tool or the toolchain read no value, so PSC is undefined".into();
    }
    if unread.denominator == 0 {
        return "No executed line has a variable to read".into();
    }
    format!(
        "PSC saw no value in {} of {} reads of a variable ({} of an unreadable type, {} out of reach); it saw {} more only in part",
        percent(unread),
        unread.denominator,
        reads.opaque,
        reads.left_out,
        reads.partial
    )
}

//! The coverage of each file, with the ranges of its lines that no test runs.

use std::cmp::Reverse;

use lab_model::{Coverage, Paf, Ratio};

use crate::formats::plain;
use crate::{Table, counted, decimal};

/// How many rows the table of files takes at most, unless it is to be whole.
const MAX_ROWS: usize = 56;
/// The width of a table that goes to no terminal.
const USUAL_WIDTH: usize = 100;
/// The least room for the ranges in one row.
const MIN_ROOM: usize = 32;
const HEADING: [&str; 5] = ["File", "Lines", "Missed", "LC", "PSC"];
const RANGES: &str = "Missing lines";

/// The line and program state coverage of each file, with its missing lines.
pub struct MissingLines {
    files: Vec<FileRow>,
    /// The points of program state coverage that a line can earn. It is 0 if no state can be read.
    full_marks: u64,
}

#[derive(Clone, Default)]
struct FileRow {
    name: String,
    lines: usize,
    missed: usize,
    points: u64,
    /// The runs of missing lines, such as `7-12`.
    ranges: Vec<String>,
}

/// What is known of one executable line.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Run,
    Missed,
    Unmeasured,
}

impl MissingLines {
    /// Sorts the coverage of all tests together into files.
    pub fn new(coverage: &Coverage, paf: &Paf) -> Self {
        let (states, tests) = (coverage.state_counts(), coverage.tests_by_line());
        let unmeasured = coverage.unmeasured_lines();
        let finding = |index: usize| match tests[index].len() {
            1.. => Finding::Run,
            0 if unmeasured[index] => Finding::Unmeasured,
            0 => Finding::Missed,
        };
        let (mut files, mut start) = (Vec::new(), 0);
        for lines in coverage.lines.chunk_by(|one, next| one.file == next.file) {
            let indices = start..start + lines.len();
            start = indices.end;
            let numbers = lines.iter().map(|line| line.number);
            let findings = Vec::from_iter(numbers.zip(indices.clone().map(finding)));
            files.push(FileRow {
                name: lines[0].file.clone(),
                lines: lines.len(),
                missed: findings
                    .iter()
                    .filter(|(_, finding)| *finding != Finding::Run)
                    .count(),
                points: states[indices].iter().map(|&count| paf.points(count)).sum(),
                ranges: ranges(&findings),
            });
        }
        let full_marks = if coverage.reads.is_unavailable {
            0
        } else {
            paf.full_marks()
        };
        Self { files, full_marks }
    }

    /// The file with the most missing lines, if any is missing.
    pub fn worst_file(&self) -> Option<&str> {
        let worst = self.files.iter().min_by_key(|file| Reverse(file.missed))?;
        (worst.missed > 0).then_some(&worst.name)
    }

    /// A table of all files, with all their ranges.
    pub fn table(&self) -> Table {
        let row = |file: &FileRow| [self.figures(file), vec![file.ranges.join(", ")]].concat();
        Table::new(
            &[&HEADING[..], &[RANGES]].concat(),
            1,
            self.files.iter().map(row),
        )
        .noted(["LC is line coverage, and PSC is program state coverage.".into()])
    }

    /// The table as text, with the ranges wrapped at `width`. Unless it `is_whole`, the longest lists
    /// of ranges are cut, and the files with the fewest missing lines share a row.
    pub fn text(&self, width: Option<usize>, is_whole: bool) -> String {
        let mut files = self.files.clone();
        if !is_whole && files.len() > MAX_ROWS {
            files.sort_by_key(|file| Reverse(file.missed));
            let others = files.split_off(MAX_ROWS - 1);
            files.push(sum(counted(others.len(), "other file"), &others));
        }
        let table = Table::new(&HEADING, 1, files.iter().map(|file| self.figures(file)));
        let figures = plain::tables(&[table], None);
        let mut figures = figures.lines();
        let Some(heading) = figures.next() else {
            return String::new();
        };
        let indent = heading.len() + 3;
        let room = width
            .unwrap_or(USUAL_WIDTH)
            .saturating_sub(indent)
            .max(MIN_ROOM);
        let height = |most| {
            let rows = files
                .iter()
                .map(|file| wrapped(&file.ranges, room, most).len());
            rows.sum::<usize>()
        };
        let most = if is_whole {
            usize::MAX
        } else {
            (1..=MAX_ROWS)
                .rev()
                .find(|&most| height(most) <= MAX_ROWS)
                .unwrap_or(1)
        };
        let mut lines = vec![format!("{heading}   {RANGES}")];
        for (figures, file) in figures.zip(&files) {
            let ranges = wrapped(&file.ranges, room, most).join(&format!("\n{:indent$}", ""));
            lines.push(format!("{figures}   {ranges}").trim_end().into());
        }
        lines.join("\n")
    }

    fn figures(&self, file: &FileRow) -> Vec<String> {
        let psc = Ratio {
            numerator: file.points,
            denominator: file.lines as u64 * self.full_marks,
        };
        vec![
            file.name.clone(),
            file.lines.to_string(),
            file.missed.to_string(),
            decimal(Ratio::of(file.lines - file.missed, file.lines).value(), 3),
            decimal(psc.value(), 3),
        ]
    }
}

fn sum(name: String, files: &[FileRow]) -> FileRow {
    FileRow {
        name,
        lines: files.iter().map(|file| file.lines).sum(),
        missed: files.iter().map(|file| file.missed).sum(),
        points: files.iter().map(|file| file.points).sum(),
        ranges: Vec::new(),
    }
}

/// Joins the missing lines of a file that no covered line parts. Those not measured get a `?`.
fn ranges(lines: &[(u32, Finding)]) -> Vec<String> {
    let mut ranges = Vec::new();
    for run in lines.chunk_by(|one, next| one.1 == next.1) {
        let ((first, finding), (last, _)) = (run[0], run[run.len() - 1]);
        let mark = match finding {
            Finding::Run => continue,
            Finding::Missed => "",
            Finding::Unmeasured => "?",
        };
        if first == last {
            ranges.push(format!("{first}{mark}"));
        } else {
            ranges.push(format!("{first}-{last}{mark}"));
        }
    }
    ranges
}

/// Lists ranges in at most `most` rows of `room` characters, and counts those that are left over.
fn wrapped(ranges: &[String], room: usize, most: usize) -> Vec<String> {
    let mut rows = vec![String::new()];
    for (index, range) in ranges.iter().enumerate() {
        let (left, last) = (ranges.len() - index, rows.len() - 1);
        let word = if left == 1 {
            range.clone()
        } else {
            format!("{range}, ")
        };
        let fits = |more: usize| rows[last].len() + word.len() + more <= room;
        let count = format!("and {left} more");
        if rows.len() == most && !fits(if left == 1 { 0 } else { count.len() }) {
            rows[last] += &count;
            break;
        } else if fits(0) {
            rows[last] += &word;
        } else {
            rows[last].pop();
            rows.push(word);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::Finding::{Missed, Run, Unmeasured};
    use super::*;

    #[test]
    fn a_range_spans_lines_without_code_and_ends_at_a_covered_one() {
        let lines = [
            (2, Missed),
            (5, Missed),
            (6, Run),
            (7, Missed),
            (9, Unmeasured),
        ];
        assert_eq!(ranges(&lines), ["2-5", "7", "9?"]);
    }

    #[test]
    fn ranges_that_do_not_fit_are_counted() {
        let ranges = Vec::from_iter((10..19).map(|line| line.to_string()));
        assert_eq!(
            wrapped(&ranges, 20, 2),
            ["10, 11, 12, 13, 14,", "15, 16, and 2 more"]
        );
        assert_eq!(
            wrapped(&ranges, 20, 3),
            ["10, 11, 12, 13, 14,", "15, 16, 17, 18"]
        );
    }

    #[test]
    fn many_files_share_a_row_that_keeps_their_sum() {
        let file = |number: usize| FileRow {
            name: format!("{number}.rs"),
            lines: 1000,
            missed: number,
            ranges: vec!["1".into(); number],
            ..FileRow::default()
        };
        let table = MissingLines {
            files: (0..200).map(file).collect(),
            full_marks: 10,
        };
        let text = table.text(None, false);
        assert_eq!(text.lines().count(), 1 + MAX_ROWS);
        assert!(
            text.contains("\n199.rs") && text.contains("145 other files   145000"),
            "{text}"
        );
    }
}

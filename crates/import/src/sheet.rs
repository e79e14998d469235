//! A CSV or TSV file as people save it.

use std::cmp::Reverse;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::notice::Notice;
use crate::number::{self, Number, key};
use crate::text_file::read_text;

const MAX_BYTES: u64 = 256 << 20;
/// The most lines that titles and remarks may take above the headings.
const MAX_PREAMBLE: usize = 100;
const MAX_HEADING_BYTES: usize = 64 << 10;
const MAX_SHOWN_HEADINGS: usize = 20;
const SEPARATORS: [u8; 3] = *b",;\t";

/// The headings and the rows of a CSV or TSV file.
pub struct Sheet {
    pub path: PathBuf,
    pub headings: Vec<String>,
    /// The rows that are not empty. Each has one cell for each heading.
    pub rows: Vec<Row>,
    pub digest: blake3::Hash,
    /// Whether some cell can only be a number with a decimal comma.
    has_decimal_comma: bool,
}

pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Sheet {
    /// Reads a table. Its headings are the line with the most cells for which `is_known` is true.
    pub fn read(
        path: &Path,
        is_known: impl Fn(&str) -> bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Self, Error> {
        let text = read_text(path, MAX_BYTES, notices).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        Self::parse(path, &text, is_known, notices)
    }

    /// Parses the text of a table. `path` only names it in messages.
    pub fn parse(
        path: &Path,
        text: &str,
        is_known: impl Fn(&str) -> bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Self, Error> {
        let (above, start, separator) = find_headings(text, is_known);
        tracing::debug!(?path, skipped_lines = above, separator = ?char::from(separator), "found the headings");
        let mut rows = rows(&text[start..], separator, above);
        let mut sheet = Self {
            path: path.into(),
            headings: rows.next().map(|row| row.cells).unwrap_or_default(),
            rows: Vec::new(),
            digest: blake3::hash(text.as_bytes()),
            has_decimal_comma: false,
        };
        while sheet.headings.pop_if(|name| name.is_empty()).is_some() {}
        let rows = Vec::from_iter(rows);
        // R numbers its rows, and gives that column no heading.
        let is_numbered = |row: &Row| {
            row.cells.len() == sheet.headings.len() + 1 && row.cells[0].parse::<u32>().is_ok()
        };
        let is_filled = rows
            .iter()
            .any(|row| row.cells.last().is_some_and(|cell| !cell.is_empty()));
        if separator != b',' && is_filled && rows.iter().all(is_numbered) {
            notices.push(Notice::Note(format!(
                "{}: its first column has no heading, and is left out",
                path.display()
            )));
            sheet.headings.insert(0, String::new());
        }
        for mut row in rows {
            while row.cells.len() > sheet.headings.len()
                && row.cells.pop_if(|cell| cell.is_empty()).is_some()
            {}
            sheet.check_row(&row, separator)?;
            // Files that are joined end to end repeat their headings.
            if row.cells != sheet.headings {
                sheet.has_decimal_comma |=
                    row.cells.iter().any(|cell| number::has_decimal_comma(cell));
                sheet.rows.push(row);
            }
        }
        Ok(sheet)
    }

    /// The number in a cell, or `None` if the cell says that there is none.
    pub fn value(&self, row: &Row, column: usize) -> Result<Option<f64>, Error> {
        let thousands_mark = if self.has_decimal_comma { '.' } else { ',' };
        let number = self.number(row, column, Some(thousands_mark))?;
        Ok(number.map(|number| number.value()))
    }

    /// Parses a cell by [`Number::of_cell`], and adds the cell's place to an error.
    pub fn number(
        &self,
        row: &Row,
        column: usize,
        thousands_mark: Option<char>,
    ) -> Result<Option<Number>, Error> {
        let (cell, heading) = (&row.cells[column], &self.headings[column]);
        Number::of_cell(cell, thousands_mark)
            .map_err(|fault| self.fault_in(row, format!("`{cell}` {fault} (column `{heading}`)")))
    }

    pub fn fault(&self, fault: impl Display) -> Error {
        Error::in_file(&self.path, fault)
    }

    /// The position of the column that a user names. Letter case, spaces and signs matter only
    /// where they tell two headings apart.
    pub fn column_named(&self, name: &str) -> Result<usize, Error> {
        let with = |holds: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..self.headings.len()).filter(|&column| holds(&self.headings[column])))
        };
        let exact = with(&|heading| heading == name.trim());
        match (&exact[..], &with(&|heading| key(heading) == key(name))[..]) {
            (&[column], _) | (_, &[column]) => Ok(column),
            (_, []) => Err(self.fault(format!(
                "it has no column `{name}`; choose from {}",
                self.some_headings()
            ))),
            _ => Err(self.fault(format!(
                "several of its columns are called `{name}`; rename all but one"
            ))),
        }
    }

    /// The first headings in quotes, for a message.
    pub fn some_headings(&self) -> String {
        let quoted = self.headings.iter().map(|heading| format!("`{heading}`"));
        lab_model::text::abridged(quoted, MAX_SHOWN_HEADINGS).join(", ")
    }

    pub fn fault_in(&self, row: &Row, fault: impl Display) -> Error {
        Error::Invalid(format!("{}: {fault}", self.place(row)))
    }

    pub fn place(&self, row: &Row) -> String {
        format!("{}, line {}", self.path.display(), row.line)
    }

    pub fn check_has_rows(&self) -> Result<(), Error> {
        if self.rows.is_empty() {
            return Err(self.fault("it has no row; add some below its headings"));
        }
        Ok(())
    }

    fn check_row(&self, row: &Row, separator: u8) -> Result<(), Error> {
        let (cells, columns) = (row.cells.len(), self.headings.len());
        let is_a_row = |line: &str| line.split(char::from(separator)).count() >= columns;
        let holds_a_row = |cell: &String| cell.lines().skip(1).any(is_a_row);
        if row.cells.iter().any(holds_a_row) {
            return Err(self.fault(format!(
                "a cell on line {} goes on below it; close its quote",
                row.line
            )));
        }
        if cells == columns {
            return Ok(());
        }
        let mut fault =
            format!("it has {cells} of {columns} cells; give each row one cell for each heading");
        if separator == b',' && cells > columns {
            fault += ", and put a number with a decimal comma in quotes";
        }
        Err(self.fault_in(row, fault))
    }
}

/// Finds the line of headings: the number of lines and of bytes above it, and its separator.
fn find_headings(text: &str, is_known: impl Fn(&str) -> bool) -> (usize, usize, u8) {
    let later_starts = text.match_indices('\n').map(|(at, _)| at + 1);
    let starts = std::iter::once(0).chain(later_starts);
    let starts = starts.enumerate().take(MAX_PREAMBLE + 1);
    let candidates =
        starts.flat_map(|(above, start)| SEPARATORS.map(|separator| (above, start, separator)));
    let fitness = |&(above, start, separator): &(usize, usize, u8)| {
        let part = &text[start..text.floor_char_boundary(start + MAX_HEADING_BYTES)];
        let first_row = rows(part, separator, above).next();
        let cells = first_row.map_or(Vec::new(), |row| row.cells);
        let known = cells.iter().filter(|cell| is_known(cell)).count();
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        // A spreadsheet pads a title with empty cells, and a matrix may have an empty corner.
        let is_row = filled > 1 || cells.len() == 2 && cells[0].is_empty();
        Reverse((known, is_row, Reverse(above), cells.len()))
    };
    candidates.min_by_key(fitness).unwrap_or((0, 0, b','))
}

/// Splits the text into rows, without the empty ones. `above` lines of the file precede the text.
fn rows(text: &str, separator: u8, above: usize) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Valid UTF-8 in memory gives a flexible reader no cause to fail.
    let records = reader.into_records().flatten();
    let row = move |record: csv::StringRecord| {
        // A record's position lies before the empty lines above it.
        let (line, byte) = record
            .position()
            .map_or((1, 0), |at| (at.line(), at.byte()));
        let rest = text.bytes().skip(byte as usize);
        let empty = rest.take_while(|&byte| byte == b'\n');
        Row {
            line: above + line as usize + empty.count(),
            cells: record.iter().map(unquoted).collect(),
        }
    };
    records
        .map(row)
        .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

/// Trims a cell, and removes the quotes that the CSV reader leaves if it starts with a space.
fn unquoted(cell: &str) -> String {
    let inner = cell.trim().strip_prefix('"');
    let inner = inner.and_then(|rest| rest.strip_suffix('"'));
    let text = inner.filter(|_| cell.starts_with(' ')).unwrap_or(cell);
    text.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}')
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The headings and each row with its line, or the error.
    fn check(text: &str) -> String {
        let is_known = |heading: &str| heading == "a";
        let sheet = match Sheet::parse(Path::new("t"), text, is_known, &mut Vec::new()) {
            Ok(sheet) => sheet,
            Err(error) => return error.to_string(),
        };
        let show = |row: &Row| format!(" {}:{}", row.line, row.cells.join("|"));
        sheet.headings.join("|") + &String::from_iter(sheet.rows.iter().map(show))
    }

    #[test]
    fn titles_empty_lines_and_repeated_headings_are_skipped() {
        assert_eq!(
            check("My, table\na;b\n\n1;2,5\na;b\n3;4;\n"),
            "a|b 4:1|2,5 6:3|4"
        );
    }

    #[test]
    fn row_numbers_from_r_get_an_empty_heading() {
        assert_eq!(check("a\tb\n1\tx\ty\n"), "|a|b 2:1|x|y");
    }

    #[test]
    fn a_row_of_another_length_and_an_open_quote_are_refused() {
        assert!(check("a,b\n1\n").starts_with("t, line 2: it has 1 of 2 cells"));
        assert!(check("a,b\n1,0,5\n").ends_with("a decimal comma in quotes"));
        assert!(check("a,b\n1,\"x\n2,y\n").ends_with("close its quote"));
    }
}

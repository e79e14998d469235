//! A CSV or TSV file as people save it.

mod number;

use std::cmp::Reverse;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

pub use number::Number;

use crate::error::Error;
use crate::notice::Notice;
use crate::text_file::read_text;

const MAX_BYTES: u64 = 256 << 20;
/// Titles and remarks may take this many lines above the headings.
const MAX_PREAMBLE: usize = 100;
const MAX_HEADING_BYTES: usize = 64 << 10;
const SEPARATORS: [u8; 3] = *b",;\t";

pub struct Sheet {
    pub path: PathBuf,
    pub headings: Vec<String>,
    /// None is empty, and each has one cell for each heading.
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
    /// The headings are the line with the most cells that the caller knows.
    pub fn read(
        path: &Path,
        is_known: impl Fn(&str) -> bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Self, Error> {
        let text = read_text(path, MAX_BYTES, notices).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        let (above, start, separator) = find_headings(&text, is_known);
        let mut rows = rows(&text[start..], separator, above);
        let mut sheet = Self {
            path: path.into(),
            headings: rows.next().map(|it| it.cells).unwrap_or_default(),
            rows: Vec::new(),
            digest: blake3::hash(text.as_bytes()),
            has_decimal_comma: false,
        };
        while sheet.headings.pop_if(|it| it.is_empty()).is_some() {}
        let rows = Vec::from_iter(rows);
        // R numbers its rows, and gives that column no heading.
        let is_numbered = |it: &Row| {
            it.cells.len() == sheet.headings.len() + 1 && it.cells[0].parse::<u32>().is_ok()
        };
        let is_filled = rows
            .iter()
            .any(|it| it.cells.last().is_some_and(|it| !it.is_empty()));
        if separator != b',' && is_filled && rows.iter().all(is_numbered) {
            notices.push(Notice::Note(format!(
                "{}: its first column has no heading, and is left out",
                path.display()
            )));
            sheet.headings.insert(0, String::new());
        }
        for mut row in rows {
            while row.cells.len() > sheet.headings.len()
                && row.cells.pop_if(|it| it.is_empty()).is_some()
            {}
            sheet.check(&row, separator)?;
            // Files that are joined end to end repeat their headings.
            if row.cells != sheet.headings {
                sheet.has_decimal_comma |= row.cells.iter().any(|it| number::has_decimal_comma(it));
                sheet.rows.push(row);
            }
        }
        Ok(sheet)
    }

    pub fn fault(&self, fault: impl Display) -> Error {
        Error::Invalid(format!("{}: {fault}", self.path.display()))
    }

    pub fn fault_in(&self, row: &Row, fault: impl Display) -> Error {
        Error::Invalid(format!("{}: {fault}", self.place(row)))
    }

    pub fn place(&self, row: &Row) -> String {
        format!("{}, line {}", self.path.display(), row.line)
    }

    pub fn check_has_rows(&self) -> Result<(), Error> {
        match self.rows.is_empty() {
            true => Err(self.fault("it has no row; add some below its headings")),
            false => Ok(()),
        }
    }

    fn check(&self, row: &Row, separator: u8) -> Result<(), Error> {
        let (cells, columns) = (row.cells.len(), self.headings.len());
        let is_a_row = |line: &str| line.split(char::from(separator)).count() >= columns;
        if (row.cells.iter()).any(|it| it.lines().skip(1).any(is_a_row)) {
            return Err(self.fault(format!(
                "a cell on line {} goes on below it; close its quote",
                row.line
            )));
        }
        let hint = match separator == b',' && cells > columns {
            true => ", and put a number with a decimal comma in quotes",
            false => "",
        };
        match cells == columns {
            true => Ok(()),
            false => Err(self.fault_in(
                row,
                format!("it has {cells} of {columns} cells; give each row one cell for each heading{hint}"),
            )),
        }
    }
}

/// What two spellings of a name share: no letter case, and one code for each letter.
pub fn folded(name: &str) -> String {
    name.nfkc().flat_map(char::to_lowercase).collect()
}

/// The number of lines and of bytes above them, and the separator.
fn find_headings(text: &str, is_known: impl Fn(&str) -> bool) -> (usize, usize, u8) {
    let starts = [0]
        .into_iter()
        .chain(text.match_indices('\n').map(|it| it.0 + 1));
    let starts = starts.enumerate().take(MAX_PREAMBLE + 1);
    let candidates = starts.flat_map(|(above, start)| SEPARATORS.map(|it| (above, start, it)));
    let fitness = |&(above, start, separator): &(usize, usize, u8)| {
        let part = &text[start..text.floor_char_boundary(start + MAX_HEADING_BYTES)];
        let cells = rows(part, separator, above)
            .next()
            .map(|it| it.cells)
            .unwrap_or_default();
        let known = cells.iter().filter(|it| is_known(it)).count();
        Reverse((known, cells.len() > 1, Reverse(above), cells.len()))
    };
    candidates.min_by_key(fitness).unwrap_or((0, 0, b','))
}

/// Those that hold something.
fn rows(text: &str, separator: u8, above: usize) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    let builder = builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    // Valid UTF-8 in memory gives a flexible reader no cause to fail.
    let records = builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten();
    let row = move |record: csv::StringRecord| {
        // A record's position lies before the empty lines above it.
        let (line, byte) = record
            .position()
            .map_or((1, 0), |it| (it.line(), it.byte()));
        let empty = text
            .bytes()
            .skip(byte as usize)
            .take_while(|&it| it == b'\n');
        Row {
            line: above + line as usize + empty.count(),
            cells: record.iter().map(unquoted).collect(),
        }
    };
    records
        .map(row)
        .filter(|it| it.cells.iter().any(|it| !it.is_empty()))
}

/// The reader leaves the quotes on a cell that starts with a space.
fn unquoted(cell: &str) -> String {
    let inner = cell
        .trim()
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'));
    let text = inner.filter(|_| cell.starts_with(' ')).unwrap_or(cell);
    text.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}')
        .into()
}

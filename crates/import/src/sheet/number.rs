//! The numbers in the cells of a sheet.

use super::{Row, Sheet, folded};
use crate::error::Error;

/// How R, Python, spreadsheets and people write that there is no value.
const UNDEFINED: [&str; 12] = [
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "undefined",
    "-",
    "–",
    "—",
    "#n/a",
    "#div/0!",
];

/// A finite number, kept as its digits so that a percentage and its share are the same float.
#[derive(Clone, Debug)]
pub struct Number {
    digits: String,
    exponent: i32,
    pub has_percent_sign: bool,
}

impl Sheet {
    /// `None` if it is undefined. One that `is_small` is below a thousand, so it has no separator of
    /// thousands.
    pub fn number(
        &self,
        row: &Row,
        column: usize,
        is_small: bool,
    ) -> Result<Option<Number>, Error> {
        let (cell, heading) = (&row.cells[column], &self.headings[column]);
        let text = folded(cell).replace('−', "-");
        let other_mark = if self.has_decimal_comma { '.' } else { ',' };
        let fault = match Number::parse(&text) {
            None if UNDEFINED.contains(&text.as_str()) => return Ok(None),
            None => "is no number; write one such as 0.25, or leave the cell empty",
            Some(_) if !is_small && may_be_thousands(&text, other_mark) => {
                "may have a decimal mark or a separator of thousands; save the table with decimal \
                 points, and with no such separator"
            }
            number => return Ok(number),
        };
        Err(self.fault_in(row, format!("`{cell}` {fault} (column `{heading}`)")))
    }
}

impl Number {
    /// With its percent sign taken into account.
    pub fn value(&self) -> f64 {
        self.scaled(self.has_percent_sign)
    }

    /// As it is written, or a hundredth of that.
    pub fn scaled(&self, is_percentage: bool) -> f64 {
        let exponent = self.exponent - 2 * i32::from(is_percentage);
        (format!("{}e{exponent}", self.digits).parse()).unwrap_or(f64::NAN)
    }

    fn parse(text: &str) -> Option<Self> {
        let bare = text.strip_suffix('%').unwrap_or(text).trim_end();
        let (digits, exponent) = bare.split_once('e').unwrap_or((bare, "0"));
        let number = Self {
            digits: digits.replace(',', "."),
            exponent: exponent.parse::<i16>().ok()?.into(),
            has_percent_sign: text.ends_with('%'),
        };
        number.scaled(false).is_finite().then_some(number)
    }
}

pub(super) fn has_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && !may_be_thousands(cell, ',') && Number::parse(&folded(cell)).is_some()
}

/// As in `1,234`, but not in `0,234` or `1,23`.
fn may_be_thousands(text: &str, mark: char) -> bool {
    let parts = text.trim_matches(['-', '+', '%', ' ']).split_once(mark);
    parts.is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|it| it.is_ascii_digit())
    })
}

//! The numbers in the cells of a sheet.

use unicode_normalization::UnicodeNormalization;

/// How R, Python, spreadsheets and people write that there is no value.
const UNDEFINED: &str = "na n/a nan null none undefined - – — #n/a #div/0!";

/// A finite number, kept as its digits so that a percentage and its share are the same float.
#[derive(Clone, Debug)]
pub struct Number {
    digits: String,
    exponent: i32,
    pub has_percent_sign: bool,
}

impl Number {
    /// Reads a cell. `None` stands for an undefined value, and an error says what is wrong with the
    /// cell. A number is refused if `thousands_mark` may separate thousands in it.
    pub fn of_cell(cell: &str, thousands_mark: Option<char>) -> Result<Option<Self>, &'static str> {
        let text = folded(cell).replace('−', "-");
        match Self::parse(&text) {
            None if text.is_empty() || UNDEFINED.split(' ').any(|word| word == text) => Ok(None),
            None => Err("is no number; write one such as 0.25, or leave the cell empty"),
            Some(_) if thousands_mark.is_some_and(|mark| may_be_thousands(&text, mark)) => Err(
                "may have a decimal mark or a separator of thousands; save the table with decimal \
                 points, and with no such separator",
            ),
            number => Ok(number),
        }
    }

    /// The number's value, which is divided by 100 if it has a percent sign.
    pub fn value(&self) -> f64 {
        self.scaled(self.has_percent_sign)
    }

    /// The number as it is written, or a hundredth of that if it `is_percentage`.
    pub fn scaled(&self, is_percentage: bool) -> f64 {
        let exponent = self.exponent - 2 * i32::from(is_percentage);
        format!("{}e{exponent}", self.digits)
            .parse()
            .unwrap_or(f64::NAN)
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

/// Whether the cell can only be a number with a decimal comma.
pub fn has_decimal_comma(cell: &str) -> bool {
    cell.contains(',') && !may_be_thousands(cell, ',') && Number::parse(&folded(cell)).is_some()
}

/// Whether `mark` may separate thousands in the text, as in `1,234` but not `0,234` or `1,23`.
fn may_be_thousands(text: &str, mark: char) -> bool {
    let parts = text.trim_matches(['-', '+', '%', ' ']).split_once(mark);
    parts.is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// Normalizes a name for comparison: lower case, and one Unicode form for each letter.
pub fn folded(name: &str) -> String {
    name.nfkc().flat_map(char::to_lowercase).collect()
}

/// The letters and digits of a name, [`folded`], so that spaces and signs do not matter either.
pub fn key(name: &str) -> String {
    folded(name).replace(|character: char| !character.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(cell: &str) -> Result<Option<f64>, &'static str> {
        Ok(Number::of_cell(cell, Some(','))?.map(|number| number.value()))
    }

    #[test]
    fn a_number_is_read_as_people_write_it() {
        for cell in ["0.35", "0,35", "35 %", "3.5E-1", "３５％"] {
            assert_eq!(check(cell), Ok(Some(0.35)), "{cell}");
        }
        assert_eq!(check("−2"), Ok(Some(-2.0)));
        assert_eq!(check("#N/A"), Ok(None));
    }

    #[test]
    fn what_is_infinite_or_may_hold_thousands_is_refused() {
        assert!(check("1e999").is_err() && check("1,234").is_err());
        assert_eq!(check("0,234"), Ok(Some(0.234)));
    }
}

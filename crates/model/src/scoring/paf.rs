//! The point function: what a line earns for its number of distinct states.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The most states that a point function may need for full marks.
const MAX_FLAT_POINT: usize = 1000;
const MAX_DECIMALS: usize = 6;
/// The fewest program states kept per test and line, so all up to `linear:10` share a measurement.
const MIN_CAP: u32 = 10;

/// The point assignment function of program state coverage: a line's points for its number of
/// distinct states. It is written `linear:N`, or as points for 1, 2, … states: `table:0.5,1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Paf {
    /// Points for 1, 2, … states, in units of `1 / full_marks`. The last holds from there on.
    points: Vec<u64>,
    full_marks: u64,
}

/// The error for a text that is no valid point assignment function.
#[derive(Debug, thiserror::Error)]
#[error("{0}; write a point function as `linear:10` or as `table:0.5,1`")]
pub struct PafError(String);

impl Paf {
    /// The points of a line that ran in this many distinct states, out of [`Self::full_marks`].
    pub fn points(&self, states: u32) -> u64 {
        match (states as usize).min(self.points.len()) {
            0 => 0,
            count => self.points[count - 1],
        }
    }

    /// The number of points that a fully covered line earns.
    pub fn full_marks(&self) -> u64 {
        self.full_marks
    }

    /// How many distinct states per test and line a measurement must keep.
    pub fn cap(&self) -> u32 {
        MIN_CAP.max(self.flat_point())
    }

    /// The number of states beyond which a line earns no further points.
    pub(crate) fn flat_point(&self) -> u32 {
        self.points.len() as u32
    }

    fn linear(flat_point: u64) -> Self {
        Self {
            points: (1..=flat_point).collect(),
            full_marks: flat_point,
        }
    }

    fn table(entries: &str) -> Result<Self, PafError> {
        let points = entries.split(',').map(|entry| millionths(entry.trim()));
        let mut points = points.collect::<Result<Vec<_>, _>>()?;
        if !points.is_sorted() {
            return Err(PafError("the table's values must not fall".into()));
        }
        while points.len() > 1 && points[points.len() - 1] == points[points.len() - 2] {
            points.pop();
        }
        if points.len() > MAX_FLAT_POINT {
            return Err(PafError(format!(
                "a table has at most {MAX_FLAT_POINT} values"
            )));
        }
        let unit = points.iter().fold(MILLION, |unit, &next| gcd(unit, next));
        Ok(Self {
            points: points.iter().map(|value| value / unit).collect(),
            full_marks: MILLION / unit,
        })
    }
}

impl Default for Paf {
    /// The function min(1, x / 10) for a line with x states (Etemadi Someoliayi et al. 2019).
    fn default() -> Self {
        Self::linear(10)
    }
}

impl FromStr for Paf {
    type Err = PafError;

    fn from_str(text: &str) -> Result<Self, PafError> {
        match text.trim().split_once(':') {
            Some(("linear", count)) => match count.trim().parse::<usize>() {
                Ok(count @ 1..=MAX_FLAT_POINT) => Ok(Self::linear(count as u64)),
                _ => Err(PafError(format!(
                    "{count:?} is not a whole number from 1 to {MAX_FLAT_POINT}"
                ))),
            },
            Some(("table", entries)) => Self::table(entries),
            _ => Err(PafError(format!(
                "{text:?} starts with neither `linear:` nor `table:`"
            ))),
        }
    }
}

/// Writes a point function as `linear:N` or `table:…`, alike for equal functions.
impl fmt::Display for Paf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.points.iter().copied().eq(1..=self.full_marks) {
            return write!(f, "linear:{}", self.full_marks);
        }
        let entry = |&points: &u64| (points as f64 / self.full_marks as f64).to_string();
        let entries: Vec<String> = self.points.iter().map(entry).collect();
        write!(f, "table:{}", entries.join(","))
    }
}

impl TryFrom<String> for Paf {
    type Error = PafError;

    fn try_from(text: String) -> Result<Self, PafError> {
        text.parse()
    }
}

impl From<Paf> for String {
    fn from(paf: Paf) -> String {
        paf.to_string()
    }
}

const MILLION: u64 = 10_u64.pow(MAX_DECIMALS as u32);

/// Parses a decimal from 0 to 1 as a whole number of millionths, without a float's rounding.
fn millionths(entry: &str) -> Result<u64, PafError> {
    let (whole, decimals) = entry.split_once('.').unwrap_or((entry, ""));
    let digits = format!("{whole}{decimals:0<MAX_DECIMALS$}");
    let well_formed = entry.bytes().any(|byte| byte.is_ascii_digit())
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && decimals.len() <= MAX_DECIMALS;
    match digits.parse() {
        Ok(value @ ..=MILLION) if well_formed => Ok(value),
        _ => Err(PafError(format!(
            "{entry:?} is not a number from 0 to 1 with at most {MAX_DECIMALS} decimals"
        ))),
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<f64> {
        let paf: Paf = text.parse().unwrap();
        (0..5)
            .map(|states| paf.points(states) as f64 / paf.full_marks() as f64)
            .collect()
    }

    #[test]
    fn a_function_is_zero_at_zero_and_flat_after_its_last_value() {
        assert_eq!(values("linear:10"), [0.0, 0.1, 0.2, 0.3, 0.4]);
        assert_eq!(values("table:0.5,1"), [0.0, 0.5, 1.0, 1.0, 1.0]);
        assert_eq!(values("table:0, .25, 0.7"), [0.0, 0.0, 0.25, 0.7, 0.7]);
    }

    #[test]
    fn the_cap_is_the_flat_point_but_at_least_ten() {
        let cap = |text: &str| text.parse::<Paf>().unwrap().cap();
        assert_eq!(cap("linear:3"), 10);
        assert_eq!(cap("linear:25"), 25);
        assert_eq!(cap(&format!("table:0.5{}", ",1".repeat(30))), 10);
    }

    #[test]
    fn a_table_has_one_to_a_thousand_steps() {
        let table = |steps: u32| {
            let entries: Vec<_> = (1..=steps).map(|step| format!("0.{step:04}")).collect();
            Paf::try_from(format!("table:{}", entries.join(",")))
        };
        assert_eq!(String::from(table(1).unwrap()), "table:0.0001");
        assert_eq!(table(1000).unwrap().cap(), 1000);
        assert!(table(1001).is_err());
    }

    #[test]
    fn equal_functions_print_alike() {
        let printed = |text: &str| text.parse::<Paf>().unwrap().to_string();
        assert_eq!(printed("table:0.5,1,1"), "linear:2");
        assert_eq!(printed("table:0.30,1.0"), "table:0.3,1");
        assert_eq!(printed("table:0.000001,1"), "table:0.000001,1");
    }

    #[test]
    fn malformed_functions_are_refused() {
        let linear = [
            "",
            "linear",
            "linear:0",
            "linear:-1",
            "linear:1001",
            "log:2",
        ];
        let tables = ["", ".", "1,0.5", "0.5,,1", "2", "nan", "+1", "0.1234567"];
        let tables = tables.map(|entries| format!("table:{entries}"));
        for text in linear.into_iter().chain(tables.iter().map(String::as_str)) {
            assert!(text.parse::<Paf>().is_err(), "{text}");
        }
    }
}

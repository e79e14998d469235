//! The size of a suite, in tests or as a share of the pool.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

const MILLION: u64 = 1_000_000;

/// How many tests a suite has. It is written as a whole number, or as in `5%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Size {
    /// This many tests.
    Tests(u32),
    /// This many millionths of the pool.
    Share(u32),
}

impl Size {
    /// The number of tests in a suite from a pool of this size. A share is rounded to the nearest
    /// number, with halves up, and is at least one test.
    pub fn in_pool(self, pool: usize) -> u32 {
        match self {
            Self::Tests(tests) => tests,
            Self::Share(share) => {
                let rounded = (u64::from(share) * pool as u64 + MILLION / 2) / MILLION;
                rounded.max(1) as u32
            }
        }
    }

    /// The distinct numbers of tests that these sizes come to in a pool, in their order.
    pub(crate) fn all_in_pool(sizes: &[Self], pool: usize) -> Vec<u32> {
        let mut distinct = Vec::new();
        for tests in sizes.iter().map(|size| size.in_pool(pool)) {
            if !distinct.contains(&tests) {
                distinct.push(tests);
            }
        }
        distinct
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(percent) = text.trim().strip_suffix('%') else {
            return text.trim().parse().map(Self::Tests).map_err(|_| {
                format!(
                    "`{text}` is no size; give whole numbers, such as 3,8,15, or shares of the pool, such as 5%"
                )
            });
        };
        match percent.trim().parse::<f64>() {
            Ok(percent @ 0.0001..=100.0) => Ok(Self::Share((percent * 1e4).round() as u32)),
            _ => Err(format!(
                "`{text}` is no share of the pool; give one above 0% and up to 100%"
            )),
        }
    }
}

impl TryFrom<Value> for Size {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tests(tests) => write!(out, "{tests}"),
            Self::Share(share) => write!(out, "{}%", f64::from(*share) / 1e4),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_rounded_to_the_nearest_test_and_never_to_none() {
        let check = |text: &str, pool| text.parse::<Size>().unwrap().in_pool(pool);
        assert_eq!(check("5%", 50), 3);
        assert_eq!(check("5%", 49), 2);
        assert_eq!(check("0.1%", 7), 1);
        assert_eq!(check("100%", 7), 7);
        assert_eq!(check(" 8", 1000), 8);
    }

    #[test]
    fn only_whole_numbers_and_shares_up_to_all_are_sizes() {
        for text in ["", "0.5", "-1", "0%", "101%", "nan%", "%"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}

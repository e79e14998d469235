//! `--fail-under`: the least score that passes.

use std::str::FromStr;

use lab_model::Ratio;
use lab_report::percent;

use crate::failure::{Exit, Failure};
use crate::terminal;

/// A percentage.
#[derive(Clone, Copy)]
pub struct Threshold(f64);

/// One for a criterion, as in `decision=80`. With no name, it is for lines.
#[derive(Clone)]
pub struct Requirement {
    pub criterion: String,
    pub least: Threshold,
}

impl Threshold {
    /// Where there is nothing to score, nothing is missed.
    pub fn check(self, what: &str, score: Ratio) -> Result<(), Failure> {
        let Ratio {
            numerator,
            denominator,
        } = score;
        if denominator == 0 {
            terminal::note(&format!(
                "note: {what} is undefined, so --fail-under passes"
            ));
        } else if (100 * numerator) as f64 / (denominator as f64) < self.0 {
            return Err(Failure {
                exit: Exit::Check,
                message: format!(
                    "{what} is {} ({numerator} of {denominator}), which is under {}%",
                    percent(score),
                    self.0
                ),
            });
        }
        Ok(())
    }
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().trim_end_matches('%').trim().parse() {
            // Meant as a share, it would pass nearly everything in silence.
            Ok(share) if share > 0.0 && share < 1.0 && !text.contains('%') => Err(format!(
                "it is a percentage; give {:.0}, or {share}% if you mean that",
                share * 100.0
            )),
            Ok(least @ 0.0..=100.0) => Ok(Self(least)),
            _ => Err("give a percentage from 0 to 100".into()),
        }
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (criterion, least) = text.rsplit_once('=').unwrap_or(("lc", text));
        Ok(Self {
            criterion: criterion.into(),
            least: least.parse()?,
        })
    }
}

//! `--fail-under` and `--baseline`: what passes, and what fails whatever the score.

use std::collections::BTreeSet;
use std::str::FromStr;

use lab_model::{KillMatrix, Omission, Omitted, Ratio, Status};
use lab_report::baseline::Comparison;
use lab_report::failures::failed_tests;
use lab_report::{counted, one_line, percent};

use crate::failure::Failure;
use crate::host::Reporter;

/// The flag that sets a [`Threshold`].
pub const FAIL_UNDER: &str = "--fail-under";

/// The least coverage or mutation score that passes a check such as `--fail-under`, in percent.
#[derive(Clone, Copy)]
pub struct Threshold(f64);

/// A threshold for one coverage criterion, written as in `decision=80`.
#[derive(Clone)]
pub struct Requirement {
    /// The name of the coverage criterion as the user spelt it, or `lc` (line coverage) by default.
    pub criterion: String,
    /// The least coverage that passes the check.
    pub least: Threshold,
}

/// Fails if no score of this measurement can be believed: a test fails on the unchanged code, or a
/// selected package is not measured at all. `flag` is the one that asks for the check.
pub fn check_measurement(flag: &str, omissions: &[Omission]) -> Result<(), Failure> {
    let mut faults = Vec::new();
    let failed = failed_tests(omissions);
    if let Some(first) = failed.first() {
        let which = if failed.len() == 1 {
            ""
        } else {
            "; the first is"
        };
        faults.push(format!(
            "{} cannot pass on the unchanged code (fix that, or pass --skip){which}:\n{}",
            counted(failed.len(), "test"),
            first.text()
        ));
    }
    let unmeasured = omissions
        .iter()
        .filter(|omission| omission.kind == Omitted::Package);
    for package in BTreeSet::from_iter(unmeasured.map(|omission| one_line(&omission.name))) {
        faults.push(format!(
            "the selected package {package} is not measured at all; leave it out with --exclude {package}"
        ));
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(refusal(flag, &faults.join("\nand as ")))
}

/// Fails as [`check_measurement`] does, and also if every mutant that could be scored is unmeasured.
pub fn check_believable(flag: &str, matrix: &KillMatrix) -> Result<(), Failure> {
    check_measurement(flag, &matrix.omissions)?;
    let unmeasured = matrix.count(Status::Unmeasured);
    if unmeasured > 0 && matrix.score().denominator == 0 {
        let mutants = counted(unmeasured, "mutant");
        return Err(refusal(
            flag,
            &format!("nothing is scored, with {mutants} unmeasured; the notes above say why"),
        ));
    }
    Ok(())
}

/// Fails if no test detects a mutant that the baseline does not accept.
pub fn check_baseline(comparison: &Comparison) -> Result<(), Failure> {
    match comparison.new.len() {
        0 => Ok(()),
        new => Err(Failure::check(format!(
            "no test detects {} outside the baseline; add tests, or accept all with --save-baseline",
            counted(new, "mutant")
        ))),
    }
}

fn refusal(flag: &str, cause: &str) -> Failure {
    Failure::check(format!("{flag} fails, as {cause}"))
}

impl Threshold {
    /// Fails if the score is under this threshold. A score of nothing, 0 of 0, passes with a note.
    pub fn check(self, what: &str, score: Ratio, reporter: &dyn Reporter) -> Result<(), Failure> {
        let (points, possible, least) = (score.numerator, score.denominator, self.0);
        if possible == 0 {
            reporter.note(&format!("{what} is undefined, so --fail-under passes"));
        } else if (100 * points) as f64 / (possible as f64) < least {
            let score = percent(score);
            return Err(Failure::check(format!(
                "{what} is {score} ({points} of {possible}), which is under {least}%"
            )));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_is_a_percentage_and_never_a_share() {
        let check = |text: &str| {
            text.parse()
                .map(|it: Requirement| (it.criterion, it.least.0))
        };
        assert_eq!(check("80"), Ok(("lc".into(), 80.0)));
        assert_eq!(check("decision=0.5%"), Ok(("decision".into(), 0.5)));
        assert!(check("0.8").unwrap_err().contains("give 80, or 0.8%"));
        assert!(check("101").is_err());
    }
}

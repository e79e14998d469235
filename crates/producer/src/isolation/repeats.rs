//! Repeats runs, to tell flaky tests from reliable ones, and true kills from failures by chance.

use std::time::Duration;

use lab_model::Outcome;

/// A test that takes longer than this is repeated less often.
const QUICK: Duration = Duration::from_millis(50);
/// How often a test that has failed on the unchanged code must pass, before it has failed
/// [`MOST_FAILURES`] times, to be run on mutants.
const PASSES_NEEDED: u32 = 5;
const MOST_FAILURES: u32 = 10;
/// A slow test that has never passed is given up after this time, and at least two runs.
const TIME_FOR_FAILURES: Duration = Duration::from_secs(1);
/// How often a kill by a flaky test must repeat. A test that passes half of the time fails this
/// often in a row once in a million.
const REPEATS_IF_FLAKY: u32 = 20;

/// How reliably a test passes on the unchanged code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reliability {
    /// The test passed in its first run.
    Passes,
    /// The test fails now and then, and its last run passed.
    MostlyPasses,
    /// The test passes too seldom for a failure to say anything.
    SeldomPasses,
    /// The test never passed, and its last run had this outcome.
    NeverPasses(Outcome),
}

/// The result of running a test again on a mutant that it killed, to rule out flakiness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KillCheck {
    /// The kill repeats, and the unchanged code passes.
    Confirmed,
    /// The test passed on the mutant, so the first result was chance.
    Passed,
    /// The test no longer passes on the unchanged code, or a run was not measured.
    Inconclusive,
}

/// Runs a test on the unchanged code until its reliability is known. `run` runs it once, and gives
/// the outcome and the time.
pub fn try_unchanged<E>(
    mut run: impl FnMut() -> Result<(Outcome, Duration), E>,
) -> Result<Reliability, E> {
    let (mut passes, mut failures, mut spent) = (0, 0, Duration::ZERO);
    loop {
        let (outcome, time) = run()?;
        spent += time;
        match outcome {
            Outcome::Passed if failures == 0 => return Ok(Reliability::Passes),
            Outcome::Passed if passes + 1 == PASSES_NEEDED => return Ok(Reliability::MostlyPasses),
            Outcome::Passed => passes += 1,
            Outcome::Timeout if passes == 0 => return Ok(Reliability::NeverPasses(outcome)),
            Outcome::Timeout => return Ok(Reliability::SeldomPasses),
            _ => failures += 1,
        }
        let is_out_of_time = failures >= 2 && spent > TIME_FOR_FAILURES;
        if passes == 0 && (failures == MOST_FAILURES || is_out_of_time) {
            return Ok(Reliability::NeverPasses(outcome));
        } else if failures == MOST_FAILURES {
            return Ok(Reliability::SeldomPasses);
        }
    }
}

/// Repeats a run that detected a mutant. `time` is that of the test, and `is_flaky` whether it is
/// known to vary. `run(true)` runs it on the mutant, and `run(false)` on the unchanged code.
///
/// The unchanged run lies between two on the mutant, so a passing cause such as a full disk or a
/// server that is down cannot spare it and hit them all.
pub fn confirm_kill<E>(
    time: Duration,
    is_flaky: bool,
    needs_control: bool,
    mut run: impl FnMut(bool) -> Result<Outcome, E>,
) -> Result<KillCheck, E> {
    if needs_control && !passes_unchanged(&mut run)? {
        return Ok(KillCheck::Inconclusive);
    }
    let usual = if time < QUICK { 4 } else { 2 };
    let repeats = if is_flaky { REPEATS_IF_FLAKY } else { usual };
    for _ in 0..repeats {
        match run(true)? {
            Outcome::Passed if is_flaky => return Ok(KillCheck::Passed),
            Outcome::Passed => return compare_rates(time, run),
            Outcome::Unmeasured => return Ok(KillCheck::Inconclusive),
            _ => {}
        }
    }
    Ok(KillCheck::Confirmed)
}

/// Judges a kill that does not always repeat, as when a mutant brings in a race. It is confirmed if
/// the test fails in most runs on the mutant, and in none on the unchanged code.
fn compare_rates<E>(
    time: Duration,
    mut run: impl FnMut(bool) -> Result<Outcome, E>,
) -> Result<KillCheck, E> {
    let rounds = REPEATS_IF_FLAKY / if time < QUICK { 1 } else { 2 };
    let mut passes = 0;
    for _ in 0..rounds {
        passes += u32::from(!run(true)?.is_kill());
        if 2 * passes >= rounds || run(false)? != Outcome::Passed {
            return Ok(KillCheck::Passed);
        }
    }
    Ok(KillCheck::Confirmed)
}

fn passes_unchanged<E>(run: &mut impl FnMut(bool) -> Result<Outcome, E>) -> Result<bool, E> {
    for _ in 0..MOST_FAILURES {
        match run(false)? {
            Outcome::Passed => return Ok(true),
            Outcome::Timeout | Outcome::Unmeasured => break,
            _ => {}
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives a pass for each `p` and a failure for each `f`, over and over.
    fn outcomes(script: &str) -> impl FnMut() -> Outcome {
        let mut letters = script.chars().cycle();
        move || match letters.next() {
            Some('p') => Outcome::Passed,
            _ => Outcome::Failed,
        }
    }

    #[test]
    fn a_test_that_fails_now_and_then_stays_and_one_that_seldom_passes_does_not() {
        for (script, expected) in [
            ("p", Reliability::Passes),
            ("fp", Reliability::MostlyPasses),
            ("ffffp", Reliability::SeldomPasses),
            ("f", Reliability::NeverPasses(Outcome::Failed)),
        ] {
            let mut next = outcomes(script);
            let found = try_unchanged(|| Ok::<_, ()>((next(), Duration::ZERO)));
            assert_eq!(found, Ok(expected), "{script}");
        }
    }

    #[test]
    fn a_kill_stands_only_if_it_repeats_and_the_unchanged_code_passes() {
        for (mutated, unchanged, is_flaky, expected) in [
            ("f", "p", false, KillCheck::Confirmed),
            ("f", "fp", false, KillCheck::Confirmed),
            ("fpp", "p", false, KillCheck::Passed),
            ("ffp", "p", false, KillCheck::Confirmed),
            ("ffp", "pppf", false, KillCheck::Passed),
            ("ffffffffp", "p", true, KillCheck::Passed),
            ("f", "f", false, KillCheck::Inconclusive),
        ] {
            let mut sides = [outcomes(unchanged), outcomes(mutated)];
            let run = |is_mutated| Ok::<_, ()>(sides[usize::from(is_mutated)]());
            let found = confirm_kill(Duration::ZERO, is_flaky, true, run);
            assert_eq!(found, Ok(expected), "{mutated} {unchanged}");
        }
    }
}

//! The rules of the pool, which is the set of tests that a measurement uses.

use std::time::Duration;

use lab_model::{Omission, Outcome};

use crate::isolation::Reliability;
use crate::{Error, Selection};

/// How long a test may take on the unchanged code if `--timeout` is not given.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// The reason given for excluding a test that passes too seldom on the unchanged code.
pub const FLAKY: &str = "it is flaky";
/// The reason given for a test that its framework skips.
pub const IGNORED: &str = "it is ignored";
/// How many excluded tests are named in the error that no test passes.
const EXAMPLES: usize = 5;

/// How long a test may take on the unchanged code: the user's `--timeout`, but at least a second.
pub fn timeout(selection: &Selection) -> Duration {
    let chosen = |seconds: u32| Duration::from_secs(seconds.max(1).into());
    selection.timeout.map_or(DEFAULT_TIMEOUT, chosen)
}

/// Why a test of this reliability is excluded from the measurement. `None` if it is not.
pub fn exclusion_reason(reliability: Reliability) -> Option<&'static str> {
    Some(match reliability {
        Reliability::Passes | Reliability::MostlyPasses => return None,
        Reliability::SeldomPasses => FLAKY,
        Reliability::NeverPasses(outcome) => match outcome {
            Outcome::Timeout => "it does not end in time (see --timeout)",
            Outcome::Memory => "it runs out of memory",
            Outcome::Crashed => "it crashes on the unchanged code",
            Outcome::Unmeasured => "it writes where that cannot be undone",
            Outcome::Failed | Outcome::Passed => "it fails on the unchanged code",
        },
    })
}

/// The error that no selected test passes. It names the first excluded tests, and quotes failures.
pub fn no_passing_test(excluded: &[Omission]) -> Error {
    let mut examples = String::new();
    for omission in excluded.iter().take(EXAMPLES) {
        examples += &format!("\n  {}: {}", omission.name, omission.reason);
        for line in omission.failure.iter().flat_map(|message| message.lines()) {
            examples += &format!("\n    {line}");
        }
    }
    Error::NoTest(examples)
}

#[cfg(test)]
mod tests {
    use lab_model::Omitted;

    use super::*;

    #[test]
    fn the_error_for_an_empty_pool_indents_each_failure_below_its_test() {
        let failing = Omission {
            failure: Some("left\nright".into()),
            ..Omission::new(Omitted::Test, "a", FLAKY)
        };
        let error = no_passing_test(&[failing, Omission::new(Omitted::Test, "b", IGNORED)]);
        let expected = "\n  a: it is flaky\n    left\n    right\n  b: it is ignored";
        assert!(matches!(error, Error::NoTest(examples) if examples == expected));
    }
}

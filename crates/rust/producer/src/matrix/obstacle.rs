//! Why a pair of a test and a mutant could not be measured.

use lab_model::MutantId;
use lab_producer::isolation::Isolation;

use crate::build::Test;
use crate::run::result::TestRun;

/// Why some test could not be measured on a mutant. It becomes an omission of the matrix.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Obstacle {
    pub reason: String,
    pub mutant: MutantId,
    /// What happened in this very run, if the reason does not say it all.
    pub detail: Option<String>,
}

impl Obstacle {
    pub fn new(mutant: MutantId, reason: String, detail: Option<String>) -> Self {
        Self {
            reason,
            mutant,
            detail,
        }
    }

    /// The obstacle that left a run unmeasured. `None` if the run was measured.
    pub fn of_run(
        mutant: MutantId,
        test: &Test,
        run: &TestRun,
        isolation: &Isolation,
    ) -> Option<Self> {
        let reason = run.why_unmeasured(isolation)?;
        Some(Self::new(mutant, reason, run.denied_write(test)))
    }

    /// The obstacle for a kill by a test that now fails without the mutant too.
    pub fn broken_test(mutant: MutantId, test: &Test) -> Self {
        let reason = |name: &str| format!("{name} no longer passes on the unchanged code");
        Self::new(mutant, reason("its test"), Some(reason(&test.name)))
    }
}

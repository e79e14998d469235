//! The coverage and the kill matrix of a subject, over one pool of tests.

use crate::observations::retain_tests;
use crate::{Coverage, KillMatrix, TestStates};

/// The coverage and the kill matrix of a subject, with the same tests in the same order in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measurement {
    coverage: Coverage,
    kills: KillMatrix,
}

impl Measurement {
    /// Combines coverage and a kill matrix, keeping only the tests that both have. Each of the two
    /// lists in its omissions the tests that it could not use.
    pub fn new(mut coverage: Coverage, kills: KillMatrix) -> Self {
        let is_shared = |test: &TestStates| kills.tests.binary_search(&test.name).is_ok();
        let kept: Vec<bool> = coverage.tests.iter().map(is_shared).collect();
        retain_tests(&mut coverage.observed, &kept);
        coverage.tests.retain(is_shared);
        let pool = coverage.tests.iter().map(|test| test.name.clone());
        let kills = kills.with_pool(pool.collect());
        Self { coverage, kills }
    }

    /// The names of the tests in the pool, sorted.
    pub fn pool(&self) -> &[String] {
        &self.kills.tests
    }

    /// The lines and program states that each test reaches on the unchanged code.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The outcome of each test on each mutant.
    pub fn kills(&self) -> &KillMatrix {
        &self.kills
    }
}

//! Both halves of a measurement, over one pool of tests.

use crate::observations::retain_tests;
use crate::{Coverage, KillMatrix, TestStates};

/// The states and the kills of one pool of tests. A [`TestId`](crate::TestId) means the same test in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measurement {
    coverage: Coverage,
    kills: KillMatrix,
}

impl Measurement {
    /// Joins the halves. The pool is the tests that both could use; each half names in its
    /// omissions the tests that it could not.
    pub fn new(mut coverage: Coverage, kills: KillMatrix) -> Self {
        let is_shared = |test: &TestStates| kills.tests.binary_search(&test.name).is_ok();
        let kept: Vec<bool> = coverage.tests.iter().map(is_shared).collect();
        retain_tests(&mut coverage.observed, &kept);
        coverage.tests.retain(is_shared);
        let kills = kills.with_pool(coverage.tests.iter().map(|it| it.name.clone()).collect());
        Self { coverage, kills }
    }

    /// The names of the tests in the pool, sorted.
    pub fn pool(&self) -> &[String] {
        &self.kills.tests
    }

    /// The lines and states of each test.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The outcome of each test on each mutant.
    pub fn kills(&self) -> &KillMatrix {
        &self.kills
    }
}

//! Both halves of a measurement, over one pool of tests.

use crate::{Cell, Coverage, KillMatrix, TestId};

/// The states and the kills of one pool of tests. A [`TestId`] means the same test in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measurement {
    coverage: Coverage,
    kills: KillMatrix,
}

impl Measurement {
    /// Joins the halves. The pool is the tests that both could use; each half names in its
    /// omissions the tests that it could not.
    pub fn new(mut coverage: Coverage, mut kills: KillMatrix) -> Self {
        (coverage.tests).retain(|test| kills.tests.binary_search(&test.name).is_ok());
        let pool: Vec<String> = coverage.tests.iter().map(|it| it.name.clone()).collect();
        let in_pool: Vec<Option<usize>> = (kills.tests.iter())
            .map(|name| pool.binary_search(name).ok())
            .collect();
        kills.cells = (kills.cells.iter())
            .filter_map(|&cell| {
                let test = TestId(in_pool[cell.test.0 as usize]? as u32);
                Some(Cell { test, ..cell })
            })
            .collect();
        kills.tests = pool;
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

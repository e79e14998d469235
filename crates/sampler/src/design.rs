//! Seeded random test suites.
//!
//! Each suite has a random stream of its own, named by the seed, its size and its draw. So it
//! depends on no other suite, size, subject or thread, and a larger count only adds suites.

use lab_model::{Scorer, Scores, Suite, TestId};
use lab_statistics::Stream;
use rayon::prelude::*;

/// The most suites that can be drawn of all sizes together, as they are held in memory.
pub const MAX_SUITES: u64 = 10_000_000;

/// Which random suites to draw: their sizes, how many of each size, and the seed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Design {
    sizes: Vec<u32>,
    count: u32,
    seed: u64,
}

/// Why random suites cannot be drawn with the requested sizes and count.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DesignError {
    /// No suite size is given, or a size of 0.
    #[error("a suite needs at least one test; give sizes such as 3,8,15")]
    NoTests,
    /// This suite size is given twice, so the same suites would be drawn twice.
    #[error(
        "the size {0} is given twice; name each size once, and raise the count for more suites"
    )]
    RepeatedSize(u32),
    /// The requested number of suites of each size is 0.
    #[error("a count of 0 draws no suite; give a count of 1 or more")]
    NoSuites,
    /// This many suites are requested in all, which is more than [`MAX_SUITES`].
    #[error("{0} suites are more than the limit of {MAX_SUITES}; lower the count")]
    TooManySuites(u64),
    /// A suite would need more tests than the pool has, as it holds no test twice.
    #[error(
        "a suite of {size} distinct tests cannot come from a pool of {pool}; give sizes up to {pool}"
    )]
    SizeAbovePool {
        /// The largest requested number of tests in a suite.
        size: u32,
        /// The number of usable tests.
        pool: usize,
    },
}

impl Design {
    /// Checks and makes a plan for drawing `count` random suites of each size.
    pub fn new(sizes: Vec<u32>, count: u32, seed: u64) -> Result<Self, DesignError> {
        let repeated = (0..sizes.len()).find(|&at| sizes[..at].contains(&sizes[at]));
        let total = sizes.len() as u64 * u64::from(count);
        if sizes.is_empty() || sizes.contains(&0) {
            Err(DesignError::NoTests)
        } else if let Some(at) = repeated {
            Err(DesignError::RepeatedSize(sizes[at]))
        } else if count == 0 {
            Err(DesignError::NoSuites)
        } else if total > MAX_SUITES {
            Err(DesignError::TooManySuites(total))
        } else {
            Ok(Self { sizes, count, seed })
        }
    }

    /// The seed that all suites derive from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of suites to draw, over all sizes together.
    pub fn suites(&self) -> usize {
        self.sizes.len() * self.count as usize
    }

    /// Checks that a pool of this many tests can fill the largest suite.
    pub fn fits(&self, pool: usize) -> Result<(), DesignError> {
        match self.sizes.iter().max() {
            Some(&size) if size as usize > pool => Err(DesignError::SizeAbovePool { size, pool }),
            _ => Ok(()),
        }
    }
}

/// Draws the random suites of a design, size by size, and computes their scores.
pub fn sample(scorer: &Scorer, design: &Design) -> Result<Vec<Suite>, DesignError> {
    let (pool, count) = (scorer.faults().pool_size(), design.count as usize);
    design.fits(pool)?;
    let suite = |score: &mut dyn FnMut(&[TestId]) -> Scores, index: usize| {
        let (size, draw) = (design.sizes[index / count], (index % count) as u32);
        let tests = draw_tests(pool as u32, size, design.seed, draw);
        Suite {
            draw,
            scores: score(&tests),
            tests,
        }
    };
    let indices = (0..design.suites()).into_par_iter();
    Ok(indices
        .map_init(|| scorer.scoring(), |score, index| suite(score, index))
        .collect())
}

/// The place of each test of a pool in a random order of them.
pub fn random_ranks(pool: usize, seed: u64) -> Vec<usize> {
    let mut ranks = Vec::from_iter(0..pool);
    Stream::new(seed, "order", 0).shuffle(&mut ranks);
    ranks
}

/// Draws a suite's tests by Floyd's algorithm, so every subset of this size is equally likely.
fn draw_tests(pool: u32, size: u32, seed: u64, draw: u32) -> Vec<TestId> {
    let mut random = Stream::new(seed, "", u64::from(size) << 32 | u64::from(draw));
    let mut tests = Vec::with_capacity(size as usize);
    for last in pool - size..pool {
        let test = TestId(random.below(last + 1));
        match tests.binary_search(&test) {
            Ok(_) => tests.push(TestId(last)),
            Err(at) => tests.insert(at, test),
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_suite_holds_distinct_tests_of_the_pool_in_order() {
        for (pool, size) in [(1, 1), (5, 5), (9, 4), (1000, 15)] {
            for draw in 0..50 {
                let tests = draw_tests(pool, size, 7, draw);
                assert_eq!(tests.len(), size as usize);
                assert!(tests.is_sorted_by(|a, b| a < b));
                assert!(tests.iter().all(|test| test.0 < pool));
            }
        }
    }

    #[test]
    fn every_subset_is_equally_likely() {
        let mut counts = HashMap::new();
        for draw in 0..20_000 {
            *counts.entry(draw_tests(6, 3, 1, draw)).or_insert(0.0) += 1.0;
        }
        assert_eq!(counts.len(), 20);
        let term = |count: &f64| (count - 1000.0).powi(2) / 1000.0;
        let chi_squared: f64 = counts.values().map(term).sum();
        // The 0.1% and 99.9% points for 19 degrees of freedom.
        assert!((5.41..43.82).contains(&chi_squared), "{chi_squared}");
    }

    #[test]
    fn the_seed_and_the_draw_each_change_the_suite() {
        let first = draw_tests(100, 8, 1, 0);
        assert_eq!(first, draw_tests(100, 8, 1, 0));
        assert_ne!(first, draw_tests(100, 8, 2, 0));
        assert_ne!(first, draw_tests(100, 8, 1, 1));
    }

    #[test]
    fn impossible_designs_are_refused() {
        let refusal = |sizes: &[u32], count| Design::new(sizes.to_vec(), count, 0).unwrap_err();
        assert_eq!(refusal(&[], 1), DesignError::NoTests);
        assert_eq!(refusal(&[3, 0], 1), DesignError::NoTests);
        assert_eq!(refusal(&[3, 8, 3], 1), DesignError::RepeatedSize(3));
        assert_eq!(refusal(&[3], 0), DesignError::NoSuites);
        let too_many = DesignError::TooManySuites(10_000_002);
        assert_eq!(refusal(&[3, 8], 5_000_001), too_many);
        let design = Design::new(vec![8, 3], 5_000_000, 0).unwrap();
        assert_eq!(design.fits(8), Ok(()));
        let above = DesignError::SizeAbovePool { size: 8, pool: 7 };
        assert_eq!(design.fits(7), Err(above));
    }
}

//! Which suites a design draws.

use lab_model::{Coverage, KillMatrix, Measurement, Scorer, Scoring, Suite, TestStates};
use lab_sampler::{Design, DesignError, sample};

/// Draws from a pool of 52 tests that reach nothing.
fn suites(sizes: &[u32], count: u32) -> Result<Vec<Suite>, DesignError> {
    let tests: Vec<String> = (10..62).map(|number| number.to_string()).collect();
    let test = |name: &String| TestStates {
        name: name.clone(),
        lines: Vec::new(),
    };
    let coverage = Coverage {
        cap: 10,
        tests: tests.iter().map(test).collect(),
        ..Coverage::default()
    };
    let kills = KillMatrix {
        tests,
        ..KillMatrix::default()
    };
    let scorer = Scorer::new(&Measurement::new(coverage, kills), &Scoring::default(), []);
    let design = Design::new(sizes.to_vec(), count, 2019)?;
    assert_eq!(design.seed(), 2019);
    sample(&scorer, &design)
}

#[test]
fn suites_come_size_by_size_and_draw_by_draw() {
    let drawn = suites(&[8, 1], 3).unwrap();
    let shapes: Vec<_> = drawn
        .iter()
        .map(|suite| (suite.tests.len(), suite.draw))
        .collect();
    assert_eq!(shapes, [(8, 0), (8, 1), (8, 2), (1, 0), (1, 1), (1, 2)]);
    assert_eq!(
        suites(&[53], 1),
        Err(DesignError::SizeAbovePool { size: 53, pool: 52 })
    );
}

#[test]
fn a_suite_depends_on_no_other_size_and_not_on_the_count() {
    assert_eq!(suites(&[3, 8], 5).unwrap()[5..7], suites(&[8], 2).unwrap());
}

#[test]
fn a_seed_draws_the_same_tests_in_every_release() {
    // From ChaCha8 and Floyd's algorithm, written again in Python.
    let tests: Vec<u32> = suites(&[8], 4).unwrap()[3]
        .tests
        .iter()
        .map(|test| test.0)
        .collect();
    assert_eq!(tests, [3, 9, 15, 29, 31, 36, 37, 41]);
}

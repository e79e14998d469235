//! Random measurements, with the truth behind them.

use std::collections::BTreeSet;

use lab_model::*;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub const CAP: usize = 10;
pub const LINES: u32 = 6;
pub const TESTS: u32 = 5;

pub fn mutant(covering_line: u32, viability: Viability) -> Mutant {
    Mutant {
        id: String::new(),
        file: "a".into(),
        line: covering_line,
        column: 1,
        covering_line,
        compile_error: None,
        function: String::new(),
        operator: String::new(),
        original: String::new(),
        replacement: String::new(),
        viability,
    }
}

/// Caps the true states, which are given by test and then by line.
pub fn coverage(truth: &[Vec<BTreeSet<u64>>]) -> Coverage {
    let capped = |states: &BTreeSet<u64>| match states.len() {
        CAP.. => States::Full,
        _ => States::Few(states.iter().copied().collect()),
    };
    let line = |number| Line {
        file: "a".into(),
        number,
    };
    let test = |(index, lines): (usize, &Vec<BTreeSet<u64>>)| TestStates {
        name: format!("t{index}"),
        lines: ((0..).zip(lines).filter(|(_, states)| !states.is_empty()))
            .map(|(line, states)| (LineId(line), capped(states)))
            .collect(),
    };
    Coverage {
        cap: CAP as u32,
        lines: (0..LINES).map(line).collect(),
        tests: truth.iter().enumerate().map(test).collect(),
        ..Coverage::default()
    }
}

pub fn random_states(random: &mut ChaCha8Rng) -> Vec<Vec<BTreeSet<u64>>> {
    let mut states = || {
        let count = [0, 0, 1, 3, 8, 30][random.random_range(0..6)];
        (0..count).map(|_| random.random_range(0..14)).collect()
    };
    (0..TESTS)
        .map(|_| (0..LINES).map(|_| states()).collect())
        .collect()
}

pub fn random_kills(random: &mut ChaCha8Rng, truth: &[Vec<BTreeSet<u64>>]) -> KillMatrix {
    use Outcome::*;
    let mut mutants = vec![mutant(0, Viability::Unviable)];
    let mut cells = Vec::new();
    for index in 1..12 {
        let line = random.random_range(0..LINES);
        mutants.push(mutant(line, Viability::Viable));
        for test in (0..TESTS).filter(|&test| !truth[test as usize][line as usize].is_empty()) {
            cells.push(Cell {
                mutant: MutantId(index),
                test: TestId(test),
                outcome: [Passed, Passed, Passed, Failed, Timeout][random.random_range(0..5)],
            });
        }
    }
    KillMatrix {
        mutants,
        tests: (0..TESTS).map(|test| format!("t{test}")).collect(),
        cells,
        ..KillMatrix::default()
    }
}

/// Three sites, at each of which a test shows up to two of these values.
pub fn random_observations(random: &mut ChaCha8Rng, goals: u32, values: &[u64]) -> Observations {
    let mut observations = Observations::default();
    for _ in 0..3 {
        observations.add_site(String::new(), goals);
    }
    for _ in 0..TESTS {
        let mut shown: Vec<Observation> = Vec::new();
        for site in [0, 0, 1, 1, 2, 2] {
            let value = values[random.random_range(0..values.len())];
            shown.extend(
                random
                    .random_bool(0.5)
                    .then_some(Observation { site, value }),
            );
        }
        observations.add_test(shown);
    }
    observations
}

/// Every set of tests.
pub fn suites() -> impl Iterator<Item = Vec<TestId>> {
    (0..1 << TESTS).map(|members| {
        (0..TESTS)
            .filter(|test| members >> test & 1 == 1)
            .map(TestId)
            .collect()
    })
}

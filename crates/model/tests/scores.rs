//! The scorer against the definitions, written out naively.

use std::collections::BTreeSet;

use lab_model::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CAP: usize = 10;
const LINES: u32 = 6;
const TESTS: u32 = 5;

fn mutant(covering_line: u32, viability: Viability) -> Mutant {
    Mutant {
        id: String::new(),
        file: "a".into(),
        line: covering_line,
        column: 1,
        covering_line,
        function: String::new(),
        operator: String::new(),
        original: String::new(),
        replacement: String::new(),
        viability,
    }
}

/// Caps the true states, which are given by test and then by line.
fn coverage(truth: &[Vec<BTreeSet<u64>>]) -> Coverage {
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
        reads: Reads::default(),
        omissions: Vec::new(),
    }
}

fn random_states(random: &mut ChaCha8Rng) -> Vec<Vec<BTreeSet<u64>>> {
    let mut states = || {
        let count = [0, 0, 1, 3, 8, 30][random.random_range(0..6)];
        (0..count).map(|_| random.random_range(0..14)).collect()
    };
    (0..TESTS)
        .map(|_| (0..LINES).map(|_| states()).collect())
        .collect()
}

fn random_kills(random: &mut ChaCha8Rng, truth: &[Vec<BTreeSet<u64>>]) -> KillMatrix {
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
        omissions: Vec::new(),
    }
}

fn by_definition(
    truth: &[Vec<BTreeSet<u64>>],
    matrix: &KillMatrix,
    scoring: &Scoring,
    suite: &[TestId],
) -> Scores {
    let states = |line: u32| {
        let of_test = |test: &TestId| &truth[test.0 as usize][line as usize];
        BTreeSet::from_iter(suite.iter().flat_map(of_test)).len()
    };
    let kills = |cell: &&Cell| match scoring.kills {
        KillRule::Any => cell.outcome != Outcome::Passed,
        KillRule::Failures => cell.outcome == Outcome::Failed,
    };
    let by_pool = BTreeSet::from_iter(matrix.cells.iter().filter(kills).map(|it| it.mutant.0));
    let in_suite = matrix.cells.iter().filter(|it| suite.contains(&it.test));
    let killed = BTreeSet::from_iter(in_suite.filter(kills).map(|it| it.mutant)).len();
    let counted: Vec<u32> = (1..12)
        .filter(|id| scoring.equivalent == Equivalence::None || by_pool.contains(id))
        .collect();
    let is_covered = |&&id: &&u32| states(matrix.mutants[id as usize].covering_line) > 0;
    Scores {
        lc: Ratio::of((0..LINES).filter(|&line| states(line) > 0).count(), 6),
        psc: Ratio::of((0..LINES).map(|line| states(line).min(10)).sum(), 60),
        ms_normalized: Ratio::of(killed, counted.iter().filter(is_covered).count()),
        ms_raw: Ratio::of(killed, counted.len()),
    }
}

#[test]
fn capped_states_and_bit_sets_give_the_scores_of_the_definitions() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for round in 0..60 {
        let truth = random_states(&mut random);
        let matrix = random_kills(&mut random, &truth);
        let scoring = Scoring {
            paf: Paf::default(),
            equivalent: [Equivalence::Unkilled, Equivalence::None][round % 2],
            kills: [KillRule::Any, KillRule::Failures][round / 2 % 2],
        };
        let measurement = Measurement::new(coverage(&truth), matrix.clone());
        let scorer = Scorer::new(&measurement, &scoring);
        for members in 0..1 << TESTS {
            let suite: Vec<_> = (0..TESTS).filter(|test| members >> test & 1 == 1).collect();
            let suite: Vec<_> = suite.into_iter().map(TestId).collect();
            let expected = by_definition(&truth, &matrix, &scoring, &suite);
            assert_eq!(scorer.score(&suite), expected);
            if suite.len() == TESTS as usize {
                let whole_pool = measurement.coverage().scores(&scoring.paf);
                assert_eq!(whole_pool, (expected.lc, expected.psc));
            }
        }
    }
}

#[test]
fn the_pool_is_the_tests_that_both_halves_could_use() {
    let cell = |test, outcome| Cell {
        mutant: MutantId(0),
        test: TestId(test),
        outcome,
    };
    let kills = KillMatrix {
        mutants: vec![mutant(0, Viability::Viable)],
        tests: vec!["a".into(), "t1".into()],
        cells: vec![cell(0, Outcome::Failed), cell(1, Outcome::Passed)],
        omissions: Vec::new(),
    };
    let measurement = Measurement::new(coverage(&[vec![], vec![]]), kills);
    assert_eq!(measurement.pool(), ["t1"]);
    assert_eq!(measurement.coverage().tests.len(), 1);
    assert_eq!(measurement.kills().cells, [cell(0, Outcome::Passed)]);
}

#[test]
fn a_status_sums_up_the_outcomes_and_the_score_hides_no_survivor() {
    use Outcome::*;
    let cases: [(Viability, &[Outcome], Status); 7] = [
        (Viability::Viable, &[Timeout, Failed], Status::Killed),
        (Viability::Viable, &[Passed, Timeout], Status::Timeout),
        (Viability::Viable, &[Crashed], Status::Timeout),
        (Viability::Viable, &[Passed, Passed], Status::Survived),
        (Viability::Viable, &[], Status::Uncovered),
        (Viability::Unviable, &[], Status::Unviable),
        (Viability::Unmeasured, &[], Status::Unmeasured),
    ];
    let mut cells = Vec::new();
    for (mutant, (_, outcomes, _)) in (0..).zip(cases) {
        cells.extend((0..).zip(outcomes).map(|(test, &outcome)| Cell {
            mutant: MutantId(mutant),
            test: TestId(test),
            outcome,
        }));
    }
    let matrix = KillMatrix {
        mutants: cases.iter().map(|case| mutant(0, case.0)).collect(),
        tests: vec!["a".into(), "b".into()],
        cells,
        omissions: Vec::new(),
    };
    let statuses: Vec<_> = matrix.mutant_ids().map(|id| matrix.status(id)).collect();
    assert_eq!(statuses, cases.map(|case| case.2));
    assert_eq!(matrix.score(), Ratio::of(3, 5));
}

#[test]
fn a_killed_mutant_is_covered_even_if_its_line_was_not_probed() {
    let kills = KillMatrix {
        mutants: vec![mutant(LINES + 1, Viability::Viable)],
        tests: vec!["t0".into()],
        cells: vec![Cell {
            mutant: MutantId(0),
            test: TestId(0),
            outcome: Outcome::Failed,
        }],
        omissions: Vec::new(),
    };
    let scorer = Scorer::new(
        &Measurement::new(coverage(&[vec![]]), kills),
        &Scoring::default(),
    );
    assert_eq!(scorer.score(&[TestId(0)]).ms_normalized, Ratio::of(1, 1));
}

#[test]
fn the_unread_share_is_of_all_reads() {
    let reads = Reads {
        whole: 100,
        partial: 20,
        opaque: 3,
        left_out: 4,
    };
    assert_eq!(reads.unread(), Ratio::of(7, 127));
}

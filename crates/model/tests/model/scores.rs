//! The scorer against the definitions, written out naively.

use std::collections::BTreeSet;

use lab_model::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::made_up::*;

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
    let by_pool = BTreeSet::from_iter(matrix.cells.iter().filter(kills).map(|cell| cell.mutant.0));
    let in_suite = matrix
        .cells
        .iter()
        .filter(|cell| suite.contains(&cell.test));
    let killed = BTreeSet::from_iter(in_suite.filter(kills).map(|cell| cell.mutant)).len();
    let counted: Vec<u32> = (1..12)
        .filter(|id| scoring.equivalent == Equivalence::None || by_pool.contains(id))
        .collect();
    let is_covered = |&&id: &&u32| states(matrix.mutants[id as usize].covering_line) > 0;
    let killers = |id: &u32| {
        let cells = matrix
            .cells
            .iter()
            .filter(kills)
            .filter(|cell| cell.mutant.0 == *id);
        BTreeSet::from_iter(cells.map(|cell| cell.test))
    };
    let sets = BTreeSet::from_iter(by_pool.iter().map(killers));
    let minimal = sets.iter().filter(|set| {
        sets.iter()
            .all(|other| other == *set || !other.is_subset(set))
    });
    let hit = minimal
        .clone()
        .filter(|killers| suite.iter().any(|test| killers.contains(test)));
    let tests = |line: u32| {
        suite
            .iter()
            .filter(|test| !truth[test.0 as usize][line as usize].is_empty())
            .count()
    };
    Scores {
        metrics: vec![
            Ratio::of((0..LINES).filter(|&line| states(line) > 0).count(), 6),
            Ratio::of((0..LINES).map(|line| states(line).min(10)).sum(), 60),
            Ratio::of(suite.len(), 1),
            Ratio::of((0..LINES).map(tests).sum(), 60),
        ],
        ms_subsuming: Ratio::of(hit.count(), minimal.count()),
        ms_normalized: Ratio::of(killed, counted.iter().filter(is_covered).count()),
        ms_raw: Ratio::of(killed, counted.len()),
        real_faults: None,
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
        let criteria =
            ["lc", "psc", "size", "psc_tests"].map(|name| Definition::named(name).unwrap());
        let scorer = Scorer::new(&measurement, &scoring, criteria);
        let mut score = scorer.scoring();
        for suite in suites() {
            assert_eq!(
                score(&suite),
                by_definition(&truth, &matrix, &scoring, &suite)
            );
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
        ..KillMatrix::default()
    };
    let shown = |value| vec![Observation { site: 0, value }];
    let observed = Observed::from([(
        "any".into(),
        Observations {
            sites: Vec::new(),
            tests: vec![shown(0), shown(1)],
        },
    )]);
    let coverage = Coverage {
        observed: observed.clone(),
        ..coverage(&[vec![], vec![]])
    };
    let measurement = Measurement::new(coverage, KillMatrix { observed, ..kills });
    assert_eq!(measurement.coverage().observed["any"].tests, [shown(1)]);
    assert_eq!(measurement.kills().observed["any"].tests, [shown(1)]);
    assert_eq!(measurement.pool(), ["t1"]);
    assert_eq!(measurement.coverage().tests.len(), 1);
    assert_eq!(measurement.kills().cells, [cell(0, Outcome::Passed)]);
}

#[test]
fn a_status_sums_up_the_outcomes_and_the_score_hides_no_survivor() {
    use Outcome::*;
    let cases: [(Viability, &[Outcome], Status); 9] = [
        (Viability::Viable, &[Timeout, Failed], Status::Killed),
        (Viability::Viable, &[Passed, Timeout], Status::Timeout),
        (Viability::Viable, &[Crashed], Status::Killed),
        (Viability::Viable, &[Passed, Unmeasured], Status::Unmeasured),
        (Viability::Viable, &[Unmeasured, Failed], Status::Killed),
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
        ..KillMatrix::default()
    };
    let statuses: Vec<_> = matrix.mutant_ids().map(|id| matrix.status(id)).collect();
    assert_eq!(statuses, cases.map(|case| case.2));
    assert_eq!(matrix.score(), Ratio::of(4, 6));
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
        ..KillMatrix::default()
    };
    let scorer = Scorer::new(
        &Measurement::new(coverage(&[vec![]]), kills),
        &Scoring::default(),
        [],
    );
    assert_eq!(
        scorer.scoring()(&[TestId(0)]).ms_normalized,
        Ratio::of(1, 1)
    );
}

#[test]
fn the_unread_share_is_of_all_reads() {
    let reads = Reads {
        whole: 100,
        partial: 20,
        opaque: 3,
        left_out: 4,
        is_unavailable: false,
    };
    assert_eq!(reads.unread(), Ratio::of(7, 127));
}

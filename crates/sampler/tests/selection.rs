//! Minimal, ordered and guided suites, against brute force.

use lab_model::*;
use lab_sampler::{apfd, guided, minimize, prioritize};
use lab_statistics::Stream;

/// From the mutants that each test kills.
fn faults(tests: &[Vec<u32>]) -> Faults {
    let names: Vec<String> = (0..tests.len()).map(|number| number.to_string()).collect();
    let mutant = Mutant {
        id: String::new(),
        file: String::new(),
        line: 1,
        column: 1,
        covering_line: 1,
        compile_error: None,
        function: String::new(),
        operator: String::new(),
        original: String::new(),
        replacement: String::new(),
        viability: Viability::Viable,
    };
    let mut cells = Vec::new();
    for (test, killed) in (0..).map(TestId).zip(tests) {
        let (mutants, outcome) = (killed.iter().map(|&it| MutantId(it)), Outcome::Failed);
        cells.extend(mutants.map(|mutant| Cell {
            mutant,
            test,
            outcome,
        }));
    }
    cells.sort();
    let test = |name: &String| TestStates {
        name: name.clone(),
        lines: Vec::new(),
    };
    let coverage = Coverage {
        tests: names.iter().map(test).collect(),
        ..Coverage::default()
    };
    let kills = KillMatrix {
        mutants: vec![mutant; 10],
        tests: names,
        cells,
        ..KillMatrix::default()
    };
    Faults::of(
        &Measurement::new(coverage, kills),
        KillRule::Any,
        Equivalence::Unkilled,
    )
}

fn random_faults(number: u64) -> Faults {
    let mut random = Stream::new(1, "test", number);
    let mut killed = || (0..10).filter(|_| random.below(4) == 0).collect();
    faults(&Vec::from_iter((0..5).map(|_| killed())))
}

fn orders(tests: u32) -> Vec<Vec<TestId>> {
    let with = |orders: Vec<Vec<TestId>>, test: u32| {
        let at =
            |order: &Vec<TestId>, at: usize| [&order[..at], &[TestId(test)], &order[at..]].concat();
        (orders
            .iter()
            .flat_map(|order| (0..=order.len()).map(move |place| at(order, place))))
        .collect()
    };
    (0..tests).fold(vec![Vec::new()], with)
}

#[test]
fn a_minimal_suite_keeps_the_score_and_can_spare_no_test() {
    // The greedy first choice becomes needless.
    let trap = faults(&[vec![0, 1, 2, 3], vec![0, 1, 4], vec![2, 3, 5]]);
    assert_eq!(minimize(&trap.killed(), 3), [TestId(1), TestId(2)]);
    for killed in (0..50).map(|seed| random_faults(seed).killed()) {
        let kept = minimize(&killed, 5);
        assert_eq!(killed.score(&kept).value(), Some(1.0));
        for spared in 0..kept.len() {
            let rest = [&kept[..spared], &kept[spared + 1..]].concat();
            assert!(killed.score(&rest).value() < Some(1.0));
        }
    }
}

#[test]
fn an_order_takes_what_adds_most_and_then_starts_anew() {
    let faults = faults(&[vec![], vec![0], vec![0, 1], vec![0, 1, 2], vec![3]]);
    let order = prioritize(&faults.killed(), 5);
    assert_eq!(order, [3, 4, 2, 1, 0].map(TestId));
    // 1 − (1 + 1 + 1 + 2) / (5 × 4) + 1 / 10.
    assert!((apfd(&order, &faults).unwrap().ordered - 0.85).abs() < 1e-12);
}

#[test]
fn the_apfd_of_a_random_order_is_the_mean_over_all_orders() {
    for faults in (0..20).map(random_faults) {
        let all: Vec<_> = orders(5)
            .iter()
            .map(|order| apfd(order, &faults).unwrap())
            .collect();
        let mean = all.iter().map(|result| result.ordered).sum::<f64>() / 120.0;
        assert!((mean - all[0].random).abs() < 1e-12);
    }
}

#[test]
fn a_guided_suite_is_adequate_and_is_compared_with_all_suites_of_its_size() {
    for number in 0..10 {
        let (guide, faults) = (random_faults(number).killed(), random_faults(number + 100));
        let detected = |tests: &[TestId]| faults.killed().score(tests).value().unwrap();
        let suites = guided(&guide, &faults, 8, 7);
        assert_eq!(suites.len(), 8);
        for suite in suites {
            let (size, score) = (suite.tests.len(), |count| {
                guide.score(&suite.tests[..count]).value()
            });
            assert!(
                score(size) == Some(1.0)
                    && (0..size).all(|length| score(length) < score(length + 1))
            );
            let mean = orders(5)
                .iter()
                .map(|order| detected(&order[..size]))
                .sum::<f64>()
                / 120.0;
            assert!((suite.by_chance - mean).abs() < 1e-12);
            assert_eq!(suite.detected, detected(&suite.tests));
        }
    }
}

#[test]
fn a_hard_mutant_has_one_killer_or_few() {
    let faults = faults(&[vec![0, 1, 2], vec![1, 2], vec![2], vec![2]]);
    let hard = |share| Vec::from_iter(faults.hard(share).list().iter().map(|fault| fault.mutant.0));
    assert_eq!(
        [hard(0.0), hard(0.49), hard(0.5)],
        [vec![0], vec![0], vec![0, 1]]
    );
}

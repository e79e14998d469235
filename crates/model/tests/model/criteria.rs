//! What holds for every criterion.

use std::collections::BTreeSet;

use lab_model::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::made_up::*;

/// Each way in which `(a && b) || c` can be evaluated.
const EVALUATIONS: [Evaluation; 5] = [
    evaluation(0b011, 0b011, true),
    evaluation(0b111, 0b101, true),
    evaluation(0b111, 0b001, false),
    evaluation(0b101, 0b100, true),
    evaluation(0b101, 0b000, false),
];
/// The pairs of those that show a, b and c to decide alone, worked out by hand.
const PAIRS: [&[[usize; 2]]; 3] = [&[[0, 4]], &[[0, 2]], &[[1, 2], [3, 4]]];

const fn evaluation(evaluated: u32, held: u32, outcome: bool) -> Evaluation {
    Evaluation {
        evaluated,
        held,
        outcome,
    }
}

/// Calls `check` with every criterion, on each of many measurements.
fn on_random_measurements(paf: &str, check: impl Fn(&Coverage, &[Metric])) {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..40 {
        let truth = random_states(&mut random);
        let (mut coverage, mut kills) = (coverage(&truth), random_kills(&mut random, &truth));
        for (kind, goals, values) in [
            (kind::FUNCTIONS, 1, &[0][..]),
            (kind::DECISIONS, 3, &[0, 1, 2]),
            (kind::EVALUATIONS, 3, &EVALUATIONS.map(Evaluation::value)),
            (kind::PATHS, 3, &[5, 6, 7, 8, 9]),
            (kind::USES, 2, &[0, 1]),
            (kind::INFECTIONS, 1, &[0, 1]),
            (kind::HITS, 10, &[1, 4]),
        ] {
            let mut observations = random_observations(&mut random, goals, values);
            if kind == kind::INFECTIONS {
                for (site, mutant) in observations.sites.iter_mut().zip(&mut kills.mutants[1..]) {
                    mutant.id = format!("m{}", random.random::<u32>());
                    mutant.operator = ["constant", "boundary"][random.random_range(0..2)].into();
                    site.name.clone_from(&mutant.id);
                }
            }
            coverage.observed.insert(kind.into(), observations);
        }
        for criterion in CRITERIA {
            if criterion.needs().is_some() {
                let goals = random_observations(&mut random, 1, &[0]);
                coverage.observed.insert(criterion.name.into(), goals);
            }
        }
        let evidence = Evidence {
            coverage: &coverage,
            kills: &kills,
            paf: &paf.parse().unwrap(),
        };
        let metrics = CRITERIA
            .iter()
            .map(|definition| definition.metric(&evidence).unwrap());
        check(&coverage, &Vec::from_iter(metrics));
    }
}

fn score(metrics: &[Metric], name: &str, suite: &[TestId]) -> Ratio {
    let metric = metrics.iter().find(|metric| metric.name == name).unwrap();
    metric.criterion.score(suite)
}

fn others(suite: &[TestId]) -> impl Iterator<Item = TestId> {
    (0..TESTS).map(TestId).filter(|test| !suite.contains(test))
}

#[test]
fn adding_a_test_never_lowers_coverage_and_adds_its_gain() {
    on_random_measurements("linear:10", |_, metrics| {
        for Metric { name, criterion } in metrics {
            let mut tally = criterion.tally();
            for suite in suites() {
                let before = tally.restart(&suite);
                for test in others(&suite) {
                    let after = criterion.score(&[&[test], &suite[..]].concat());
                    let role = Definition::named(name).unwrap().role;
                    let is_relative = matches!(role, Role::Relative | Role::Prediction);
                    assert!(is_relative || after.value() >= before.value(), "{name}");
                    assert_eq!(
                        after.numerator,
                        before.numerator + tally.gain(test).points,
                        "{name}"
                    );
                }
                assert!(
                    name == "size" || before.numerator <= before.denominator,
                    "{name}"
                );
            }
        }
    });
}

#[test]
fn a_suite_to_which_no_test_adds_has_the_score_of_the_pool() {
    // With this table, a first state earns nothing.
    for paf in ["linear:10", "table:0,0,1"] {
        on_random_measurements(paf, |_, metrics| {
            for Metric { name, criterion } in metrics {
                let (mut tally, whole) = (
                    criterion.tally(),
                    criterion.score(&suites().last().unwrap()),
                );
                for suite in suites() {
                    let score = tally.restart(&suite);
                    let is_adequate = others(&suite).all(|test| !tally.gain(test).is_some());
                    assert_eq!(is_adequate, score == whole, "{name}");
                }
            }
        });
    }
}

#[test]
fn psc_lies_between_a_tenth_of_lc_and_lc() {
    on_random_measurements("linear:10", |_, metrics| {
        for suite in suites() {
            let [lc, psc] = ["lc", "psc"].map(|name| score(metrics, name, &suite));
            assert_eq!(psc.denominator, 10 * lc.denominator);
            assert!((lc.numerator..=10 * lc.numerator).contains(&psc.numerator));
        }
    });
}

#[test]
fn saturation_is_the_mean_share_of_the_pools_states_on_the_lines_that_run() {
    let lines =
        |states: [&[u64]; 3]| Vec::from(states.map(|seen| BTreeSet::from_iter(seen.to_vec())));
    let many = Vec::from_iter(0..30);
    // The pool has 3, 1 and at least 10 states on the three lines.
    let coverage = coverage(&[
        lines([&[1, 2], &[], &[]]),
        lines([&[2], &[7], &[5]]),
        lines([&[3], &[], &many]),
    ]);
    let evidence = Evidence {
        coverage: &coverage,
        kills: &KillMatrix::default(),
        paf: &"linear:1".parse().unwrap(),
    };
    let metric = Definition::named("saturation")
        .unwrap()
        .metric(&evidence)
        .unwrap();
    for (suite, expected) in [
        (&[0][..], Ratio::of(2, 3)),
        (&[1], Ratio::of(10 + 30 + 3, 90)),
        (&[0, 1], Ratio::of(20 + 30 + 3, 90)),
        (&[0, 2], Ratio::of(1, 1)),
        (&[], Ratio::of(0, 0)),
    ] {
        let suite = Vec::from_iter(suite.iter().copied().map(TestId));
        assert_eq!(metric.criterion.score(&suite).value(), expected.value());
    }
}

#[test]
fn kill_chance_is_the_mean_chance_of_the_mutants_on_the_lines_that_run() {
    let lines = |counts: [u64; 2]| Vec::from(counts.map(|count| BTreeSet::from_iter(0..count)));
    let coverage = coverage(&[lines([1, 0]), lines([3, 2]), lines([0, 30])]);
    let mut kills = KillMatrix::default();
    let mut infections = Observations::default();
    for (id, line, operator) in [
        ("a", 0, "constant"),
        ("b", 0, "boundary"),
        ("c", 1, "arithmetic"),
        ("never", 1, "boundary"),
    ] {
        infections.add_site(id.into(), 1);
        kills.mutants.push(Mutant {
            id: id.into(),
            operator: operator.into(),
            ..mutant(line, Viability::Viable)
        });
    }
    for sites in [&[0][..], &[0, 1, 2], &[2]] {
        let differed = |&site| Observation { site, value: 0 };
        infections.add_test(sites.iter().map(differed).collect());
    }
    kills.observed.insert(kind::INFECTIONS.into(), infections);
    let evidence = Evidence {
        coverage: &coverage,
        kills: &kills,
        paf: &Paf::default(),
    };
    let metric = Definition::named("kill_chance").unwrap().metric(&evidence);
    let criterion = metric.unwrap().criterion;
    // The pool makes 1 + 3 attempts on a, 3 on b, and 2 + 10 on c.
    for (suite, expected) in [
        (&[0][..], 0.25f64.powf(0.15) * 0.5 / 2.0),
        (
            &[1],
            (0.75f64.powf(0.15) + 1.0 + (2.0f64 / 12.0).powf(0.05)) / 3.0,
        ),
        (&[2], (10.0f64 / 12.0).powf(0.05)),
        (&[0, 1, 2], 1.0),
    ] {
        let suite = Vec::from_iter(suite.iter().copied().map(TestId));
        let score = criterion.score(&suite).value().unwrap();
        assert!((score - expected).abs() < 1e-8, "{suite:?}: {score}");
    }
}

#[test]
fn lines_that_tests_reach_alike_each_count_as_if_alone() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..40 {
        // The last two lines have other states than the first, but those of the same tests.
        let mut truth = random_states(&mut random);
        for lines in &mut truth {
            lines[4] = lines[0].iter().map(|state| state + 100).collect();
            lines[5] = lines[0].clone();
        }
        let count = |suite: &[TestId], line: usize| {
            let states = suite.iter().flat_map(|test| &truth[test.0 as usize][line]);
            BTreeSet::from_iter(states).len().min(CAP)
        };
        let evidence = Evidence {
            coverage: &coverage(&truth),
            kills: &KillMatrix::default(),
            paf: &"table:0,0,1".parse().unwrap(),
        };
        let metrics = Vec::from_iter(
            CRITERIA
                .iter()
                .filter_map(|definition| definition.metric(&evidence)),
        );
        let psc = &metrics
            .iter()
            .find(|metric| metric.name == "psc")
            .unwrap()
            .criterion;
        let (pool, lines) = (suites().last().unwrap(), || 0..LINES as usize);
        for suite in suites() {
            let full = lines().filter(|&it| count(&suite, it) >= 3).count();
            let reached = lines().filter(|&it| count(&suite, it) > 0);
            let shares = reached
                .clone()
                .map(|line| 2520 * count(&suite, line) / count(&pool, line));
            let saturation = Ratio::of(shares.sum(), 2520 * reached.count());
            assert_eq!(score(&metrics, "saturation", &suite), saturation);
            let mut tally = psc.tally();
            assert_eq!(tally.restart(&suite), Ratio::of(full, 6));
            for test in others(&suite) {
                let with = [&[test], &suite[..]].concat();
                let rises = |&line: &usize| {
                    (count(&suite, line) + 1..3).contains(&count(&with, line))
                        && count(&pool, line) >= 3
                };
                assert_eq!(
                    tally.gain(test).prospects,
                    lines().filter(rises).count() as u64
                );
            }
        }
    }
}

#[test]
fn psc_with_one_state_for_full_marks_is_lc() {
    on_random_measurements("linear:1", |_, metrics| {
        for suite in suites() {
            assert_eq!(score(metrics, "psc", &suite), score(metrics, "lc", &suite));
        }
    });
}

#[test]
fn pairs_and_caps_count_over_all_tests_of_a_suite() {
    on_random_measurements("linear:10", |coverage, metrics| {
        for suite in suites() {
            let shown = |kind: &str, site: u32| {
                let all = suite
                    .iter()
                    .flat_map(|test| &coverage.observed[kind].tests[test.0 as usize]);
                Vec::from_iter(all.filter(|mark| mark.site == site).map(|mark| mark.value))
            };
            let over_sites = |count: &dyn Fn(u32) -> usize| (0..3).map(count).sum::<usize>();
            let conditions = over_sites(&|site| {
                let is_seen = |evaluation: &usize| {
                    shown(kind::EVALUATIONS, site).contains(&EVALUATIONS[*evaluation].value())
                };
                PAIRS
                    .iter()
                    .filter(|pairs| pairs.iter().any(|pair| pair.iter().all(is_seen)))
                    .count()
            });
            let paths =
                over_sites(&|site| BTreeSet::from_iter(shown(kind::PATHS, site)).len().min(3));
            let hits =
                over_sites(&|site| shown(kind::HITS, site).iter().sum::<u64>().min(10) as usize);
            assert_eq!(score(metrics, "mcdc", &suite), Ratio::of(conditions, 9));
            assert_eq!(score(metrics, "paths", &suite), Ratio::of(paths, 9));
            assert_eq!(score(metrics, "psc_hits", &suite), Ratio::of(hits, 60));
        }
    });
}

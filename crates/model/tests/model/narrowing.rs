//! Narrowed measurements against the whole ones, on random measurements.

use std::collections::BTreeSet;

use lab_model::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::made_up::*;

fn random_matrix(random: &mut ChaCha8Rng) -> KillMatrix {
    let truth = random_states(random);
    let mut matrix = random_kills(random, &truth);
    for (index, mutant) in matrix.mutants.iter_mut().enumerate() {
        mutant.id = index.to_string();
    }
    matrix
}

#[test]
fn dropping_lines_gives_the_coverage_of_a_subject_without_them() {
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let truth = random_states(&mut random);
        let is_kept = Vec::from_iter((0..LINES).map(|_| random.random_bool(0.6)));
        let mut narrowed = coverage(&truth);
        narrowed.retain_lines(|line| is_kept[line.number as usize]);
        let of_test = |lines: &Vec<BTreeSet<u64>>| {
            let kept = lines.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
            kept.map(|(states, _)| states.clone()).collect()
        };
        let expected = coverage(&Vec::from_iter(truth.iter().map(of_test)));
        assert_eq!(narrowed.tests, expected.tests, "seed {seed}");
    }
}

#[test]
fn a_kept_mutant_keeps_its_outcomes_and_its_observations() {
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut whole = random_matrix(&mut random);
        let mut infections = random_observations(&mut random, 1, &[kind::DIFFERED]);
        for (index, site) in infections.sites.iter_mut().enumerate() {
            site.name = (3 * index + 1).to_string();
        }
        whole.observed.insert(kind::INFECTIONS.into(), infections);
        let (mut narrowed, survivals) = (whole.clone(), whole.survivals());
        narrowed.retain_mutants(|_| random.random_bool(0.5));
        for id in narrowed.mutant_ids() {
            let former = MutantId(narrowed.mutants[id.0 as usize].id.parse().unwrap());
            let outcomes =
                |cells: &[Cell]| Vec::from_iter(cells.iter().map(|cell| (cell.test, cell.outcome)));
            assert_eq!(
                outcomes(narrowed.cells_of(id)),
                outcomes(whole.cells_of(former))
            );
            assert_eq!(narrowed.survivals().get(&id), survivals.get(&former));
        }
    }
}

#[test]
fn the_first_killers_are_those_at_which_a_run_of_each_group_would_stop() {
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let whole = random_matrix(&mut random);
        let groups = Vec::from_iter((0..TESTS).map(|_| random.random_range(0..2_usize)));
        let mut order = Vec::from_iter(0..TESTS as usize);
        order.shuffle(&mut random);
        let ranks = Vec::from_iter(
            (0..order.len()).map(|test| order.iter().position(|&other| other == test).unwrap()),
        );
        let mut credited = whole.clone();
        credited.count_only(KillRule::Failures);
        credited.credit_first_killers(&groups, &ranks);
        for id in whole.mutant_ids() {
            let fails = |test: usize| {
                let mut cells = whole.cells_of(id).iter();
                cells.any(|cell| cell.test.0 as usize == test && cell.outcome == Outcome::Failed)
            };
            let first = |group| {
                order
                    .iter()
                    .copied()
                    .find(|&test| groups[test] == group && fails(test))
            };
            let found = credited.killers(id).map(|test| test.0 as usize);
            assert_eq!(
                BTreeSet::from_iter(found),
                (0..2).filter_map(first).collect()
            );
            assert_eq!(credited.cells_of(id).len(), whole.cells_of(id).len());
        }
    }
}

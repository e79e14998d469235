//! Chooses the cases that become tests, and names them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use lab_producer::Error;
use tracing::debug;

use crate::results::{Generated, Target};
use crate::run::ending::Ending;
use crate::search::candidates::{Candidate, Candidates, Objective};
use crate::search::case::Case;
use crate::search::searcher::{REPEATS, Searcher};
use crate::suite::source::{Expectation, Test, test_name};
use crate::suite::validation::validate;

const MAX_PURPOSES: usize = 3;

/// Chooses the tests, and reports each target with the first test that meets it. No test is kept
/// that the others make redundant, or that fails on the unchanged code.
pub fn select_tests(searcher: &mut Searcher, candidates: Candidates) -> Result<Generated, Error> {
    let calls = &searcher.index.calls;
    let mut usable = Vec::new();
    for found in &candidates.cases {
        let call = &calls[found.case.call].name;
        match expectation(searcher, &found.case) {
            Some(expected) => usable.push((found, expected)),
            None => debug!(call, "dropped an input that does not always end alike"),
        }
    }
    let mut generated = Generated::default();
    let (counts, kept, tests) = loop {
        let mut kept = usable.clone();
        kept.sort_by_cached_key(|(Candidate { case, .. }, _)| {
            Reverse(calls[case.call].shape.size(&case.input))
        });
        let counts = drop_redundant(&candidates, &mut kept);
        debug!(
            "{} of {} inputs are not redundant",
            kept.len(),
            usable.len()
        );
        let tests = name_tests(&candidates.objectives, &mut kept, searcher);
        if !searcher.request.emits {
            break (counts, kept, tests);
        }
        match validate(searcher, &tests)? {
            Ok(source) => {
                generated.source = Some(source);
                break (counts, kept, tests);
            }
            Err(failures) => {
                for (at, omission) in failures {
                    debug!(?omission, "dropped a generated test");
                    usable.retain(|(found, _)| found.case != kept[at].0.case);
                    generated.omissions.push(omission);
                }
            }
        }
    };
    let mut firsts = BTreeMap::new();
    for ((found, _), test) in kept.iter().zip(&tests) {
        for (objective, _) in &found.values {
            firsts.entry(*objective).or_insert(test);
        }
    }
    generated.tests = tests.len();
    for (at, objective) in candidates.objectives.into_iter().enumerate() {
        let (mut target, before, after) = (objective.target, objective.initial_count, counts[at]);
        if let Some(test) = firsts.get(&at) {
            target.reached = true;
            target.note = None;
            target.input = Some(test.call.example(&test.input));
            target.test = Some(test.name.clone());
        }
        if candidates.other_lines.is_some() {
            target.note = Some(format!("from {before} to {after} states"));
            generated.states.push([before as u32, after as u32]);
        }
        if objective.is_listed {
            generated.targets.push(target);
        }
    }
    for count in candidates.other_lines.unwrap_or_default() {
        generated.states.push([count; 2]);
    }
    Ok(generated)
}

/// Runs a case several times, in two new processes, and returns what all those runs have in common.
fn expectation(searcher: &mut Searcher, case: &Case) -> Option<Expectation> {
    let run = |searcher: &mut Searcher, number: usize| {
        if number.is_multiple_of(REPEATS / 2) {
            searcher.worker.restart();
        }
        match searcher.run(case)? {
            Ending::Returned(texts) => Some(Expectation::Returns(texts)),
            Ending::Panicked(panic) => Some(Expectation::Panics(panic.first_line().into())),
            _ => None,
        }
    };
    let common = |one, other| match (one?, other?) {
        (Expectation::Returns(one), Expectation::Returns(other)) => {
            let pairs = one.into_iter().zip(other);
            let texts = pairs.map(|(one, other)| if one == other { one } else { None });
            Some(Expectation::Returns(texts.collect()))
        }
        (one, other) => (one == other).then_some(one),
    };
    searcher.with_steps(0, |searcher| {
        let runs = (0..REPEATS).map(|number| run(searcher, number));
        runs.reduce(common).flatten()
    })
}

/// Minimises the test suite: drops, in order, each case that no target needs. Returns how many
/// values, such as program states, each target then has.
fn drop_redundant(
    candidates: &Candidates,
    cases: &mut Vec<(&Candidate, Expectation)>,
) -> Vec<usize> {
    let mut givers: BTreeMap<(usize, u64), usize> = BTreeMap::new();
    for value in cases.iter().flat_map(|(found, _)| &found.values) {
        *givers.entry(*value).or_default() += 1;
    }
    let objectives = candidates.objectives.iter();
    let mut counts = Vec::from_iter(objectives.map(|objective| objective.initial_count));
    for (objective, _) in givers.keys() {
        counts[*objective] += 1;
    }
    let enough = candidates.enough;
    cases.retain(|(found, _)| {
        let unique = found.values.iter().filter(|value| givers[*value] == 1);
        let unique = Vec::from_iter(unique.map(|(objective, _)| *objective));
        let mut losses = unique.chunk_by(|a, b| a == b);
        if losses.any(|lost| counts[lost[0]] - lost.len() < enough) {
            return true;
        }
        for objective in unique {
            counts[objective] -= 1;
        }
        for value in &found.values {
            *givers.entry(*value).or_default() -= 1;
        }
        false
    });
    counts.into_iter().map(|count| count.min(enough)).collect()
}

/// Makes a test of each case, named after a target of it that the fewest other cases meet. The
/// cases and the tests are sorted by that target.
fn name_tests<'a>(
    objectives: &[Objective],
    kept: &mut [(&Candidate, Expectation)],
    searcher: &Searcher<'a>,
) -> Vec<Test<'a>> {
    let met = |found: &Candidate| {
        let all = found.values.iter().map(|(objective, _)| *objective);
        let listed = BTreeSet::from_iter(all.filter(|at| objectives[*at].is_listed));
        Vec::from_iter(listed)
    };
    let mut times_met = vec![0; objectives.len()];
    for objective in kept.iter().flat_map(|(found, _)| met(found)) {
        times_met[objective] += 1;
    }
    let purposes = |found: &Candidate| {
        let mut all = met(found);
        let fewest = all.iter().map(|at| times_met[*at]).min();
        all.retain(|at| Some(times_met[*at]) == fewest);
        all
    };
    kept.reverse();
    kept.sort_by_cached_key(|(found, _)| purposes(found).last().copied());
    let (mut names, mut tests) = (HashSet::new(), Vec::new());
    for (found, expectation) in kept {
        let (call, purposes) = (&searcher.index.calls[found.case.call], purposes(found));
        let topic = purposes.last().map_or("", |at| &objectives[*at].topic);
        let plain = test_name(&call.title, topic);
        let (mut name, mut number) = (plain.clone(), 1);
        while !names.insert(name.clone()) {
            number += 1;
            name = format!("{plain}_{number}");
        }
        let shown = &purposes[purposes.len().saturating_sub(MAX_PURPOSES)..];
        tests.push(Test {
            purposes: Vec::from_iter(shown.iter().map(|at| comment(&objectives[*at].target))),
            input: found.case.input.clone(),
            expectation: expectation.clone(),
            name,
            call,
        });
    }
    tests
}

fn comment(target: &Target) -> String {
    let (place, description) = (&target.place, &target.description);
    let start = target.mutant.as_ref().map_or("", |_| "fails if ");
    format!("{}:{}: {start}{description}", place.file, place.line)
}

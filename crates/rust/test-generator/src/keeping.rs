//! Chooses the cases that become tests, and names them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::calls::{Expectation, Test, test_name};

use crate::explorer::{Case, Explorer, MAX_STEPS};
use crate::worker::{Ending, Worker};
use crate::{Generated, Place, Target, proof};
use lab_producer::Error;

/// A result that follows the order of a hash table is the same in half of the runs, or fewer.
const REPEATS: usize = 12;
/// How many targets the comment of a test names.
const MAX_PURPOSES: usize = 3;
const MAX_CODE_CHARACTERS: usize = 72;

/// What the search for one goal found.
pub(crate) struct Harvest {
    pub aims: Vec<Aim>,
    /// Only for the goal of states: the counts of the lines that are no aim.
    pub other_lines: Option<Vec<u32>>,
    /// How many distinct values an aim needs.
    enough: usize,
    cases: Vec<Found>,
}

/// A target, with what it takes to keep a test for it.
pub(crate) struct Aim {
    pub target: Target,
    /// For the name of its test.
    topic: String,
    /// How many values it has without us.
    pub had: usize,
    pub is_listed: bool,
}

struct Found {
    case: Case,
    /// Each aim that it meets, by position, with each value that it gives it.
    values: BTreeSet<(usize, u64)>,
}

impl Harvest {
    pub fn new(enough: usize) -> Self {
        Self {
            aims: Vec::new(),
            other_lines: None,
            cases: Vec::new(),
            enough,
        }
    }

    pub fn add(&mut self, case: Case, values: impl IntoIterator<Item = (usize, u64)>) {
        let values = values.into_iter().collect();
        self.cases.push(Found { case, values });
    }

    /// Drops each case, the largest first, without which every aim has as much. Returns how many
    /// values each aim then has.
    fn prune(
        &self,
        cases: &mut Vec<(&Found, Expectation)>,
        size: impl Fn(&Case) -> u32,
    ) -> Vec<usize> {
        let mut givers: BTreeMap<(usize, u64), usize> = BTreeMap::new();
        for value in cases.iter().flat_map(|it| &it.0.values) {
            *givers.entry(*value).or_default() += 1;
        }
        let mut counts = Vec::from_iter(self.aims.iter().map(|it| it.had));
        givers.keys().for_each(|it| counts[it.0] += 1);
        cases.sort_by_cached_key(|it| std::cmp::Reverse(size(&it.0.case)));
        cases.retain(|(found, _)| {
            let own = Vec::from_iter(
                found
                    .values
                    .iter()
                    .filter(|it| givers[*it] == 1)
                    .map(|it| it.0),
            );
            let is_needed =
                (own.chunk_by(|a, b| a == b)).any(|it| counts[it[0]] - it.len() < self.enough);
            if !is_needed {
                own.iter().for_each(|it| counts[*it] -= 1);
                (found.values.iter()).for_each(|it| *givers.entry(*it).or_default() -= 1);
            }
            is_needed
        });
        counts.into_iter().map(|it| it.min(self.enough)).collect()
    }
}

impl Aim {
    pub fn new(place: Place, description: String, topic: String) -> Self {
        let shorten = |(at, it): (usize, &str)| match it.char_indices().nth(MAX_CODE_CHARACTERS) {
            Some((end, _)) if at % 2 == 1 => format!("{}...", &it[..end]),
            _ => it.to_owned(),
        };
        let target = Target {
            description: Vec::from_iter(description.split('`').enumerate().map(shorten)).join("`"),
            mutant: None,
            reached: false,
            input: None,
            test: None,
            note: None,
            place,
        };
        Self {
            target,
            topic,
            had: 0,
            is_listed: true,
        }
    }
}

/// Whether the unchanged code ends alike each time, in two new processes.
pub(crate) fn is_repeatable(explorer: &mut Explorer, worker: &mut Worker, case: &Case) -> bool {
    let mut endings = (0..REPEATS).map(|run| {
        if run % (REPEATS / 2) == 0 {
            worker.restart();
        }
        explorer.run_on(Some(worker), case, MAX_STEPS)
    });
    let first = endings.next().flatten();
    first.is_some() && endings.all(|it| it == first)
}

/// The targets, each with the first test that meets it. No test is kept that the others make
/// needless, or that fails on the unchanged code.
pub(crate) fn conclude(explorer: &mut Explorer, mut harvest: Harvest) -> Result<Generated, Error> {
    let calls = &explorer.catalogue.calls;
    let expected = expectations(explorer, &harvest.cases);
    let mut usable = Vec::from_iter(
        harvest
            .cases
            .iter()
            .zip(expected)
            .filter_map(|it| Some((it.0, it.1?))),
    );
    let mut generated = Generated::default();
    let (counts, kept, tests) = loop {
        let mut kept = usable.clone();
        let counts = harvest.prune(&mut kept, |it| calls[it.call].shape.size(&it.input));
        let tests = name(&harvest.aims, &mut kept, explorer);
        if !explorer.request.emits {
            break (counts, kept, tests);
        }
        match proof::prove(explorer, &tests)? {
            Ok(source) => {
                generated.source = Some(source);
                break (counts, kept, tests);
            }
            Err(failures) => {
                for (at, omission) in failures {
                    usable.retain(|it| it.0.case != kept[at].0.case);
                    generated.omissions.push(omission);
                }
            }
        }
    };
    let mut firsts = BTreeMap::new();
    for ((found, _), test) in kept.iter().zip(&tests) {
        (found.values.iter()).for_each(|it| _ = firsts.entry(it.0).or_insert(test));
    }
    if let Some(others) = &harvest.other_lines {
        let aims = harvest
            .aims
            .iter()
            .zip(&counts)
            .map(|(aim, count)| [aim.had as u32, *count as u32]);
        generated.states = aims.chain(others.iter().map(|it| [*it; 2])).collect();
    }
    generated.tests = tests.len();
    for (at, Aim { target, had, .. }) in harvest.aims.iter_mut().enumerate() {
        if let Some(test) = firsts.get(&at) {
            (target.reached, target.note) = (true, None);
            (target.input, target.test) = (
                Some(test.call.example(&test.input)),
                Some(test.name.clone()),
            );
        }
        if harvest.other_lines.is_some() {
            target.note = Some(format!("from {had} to {} states", counts[at]));
        }
    }
    generated.targets = harvest
        .aims
        .into_iter()
        .filter(|it| it.is_listed)
        .map(|it| it.target)
        .collect();
    Ok(generated)
}

/// What each case does in all its runs, which lie in two processes.
fn expectations(explorer: &mut Explorer, cases: &[Found]) -> Vec<Option<Expectation>> {
    let endings = |found: &Found| {
        explorer.with_steps(0, |it| {
            Vec::from_iter((0..REPEATS).map(|run| {
                if run % (REPEATS / 2) == 0 {
                    it.worker.restart();
                }
                it.run(&found.case)
            }))
        })
    };
    let endings = Vec::from_iter(cases.iter().map(endings));
    let expect = |ending: Option<Ending>| match ending? {
        Ending::Returned(texts) => Some(Expectation::Returns(texts)),
        Ending::Panicked(it) => Some(Expectation::Panics(it.gist().into())),
        _ => None,
    };
    let common = |one, other| match (one?, other?) {
        (Expectation::Returns(one), Expectation::Returns(other)) => {
            let texts = one
                .into_iter()
                .zip(other)
                .map(|(one, other)| one.filter(|it| Some(it) == other.as_ref()));
            Some(Expectation::Returns(texts.collect()))
        }
        (one, other) => (one == other).then_some(one),
    };
    (endings
        .into_iter()
        .map(|it| it.into_iter().map(expect).reduce(common).flatten()))
    .collect()
}

/// Each test is named after an aim that the fewest others meet, and they are sorted by that.
fn name<'a>(
    aims: &[Aim],
    kept: &mut [(&Found, Expectation)],
    explorer: &Explorer<'a>,
) -> Vec<Test<'a>> {
    let met = |found: &Found| {
        let all = found
            .values
            .iter()
            .map(|it| it.0)
            .filter(|it| aims[*it].is_listed);
        Vec::from_iter(BTreeSet::from_iter(all))
    };
    let mut meeters = vec![0; aims.len()];
    kept.iter()
        .flat_map(|it| met(it.0))
        .for_each(|it| meeters[it] += 1);
    let purposes = |found: &Found| {
        let mut all = met(found);
        let fewest = all.iter().map(|it| meeters[*it]).min();
        all.retain(|it| Some(meeters[*it]) == fewest);
        all
    };
    kept.reverse();
    kept.sort_by_cached_key(|it| purposes(it.0).last().copied());
    let mut names = HashSet::new();
    let test = |(found, expectation): &(&Found, Expectation)| {
        let (call, purposes) = (&explorer.catalogue.calls[found.case.call], purposes(found));
        let plain = test_name(call, purposes.last().map_or("", |it| &aims[*it].topic));
        let mut numbered = (2..).map(|it| format!("{plain}_{it}"));
        let name = match names.insert(plain.clone()) {
            true => plain.clone(),
            false => numbered
                .find(|it| names.insert(it.clone()))
                .unwrap_or_default(),
        };
        let line = |at: &usize| {
            let Target {
                place,
                description,
                mutant,
                ..
            } = &aims[*at].target;
            let start = if mutant.is_some() { "fails if " } else { "" };
            format!("{}:{}: {start}{description}", place.file, place.line)
        };
        Test {
            purposes: purposes[purposes.len().saturating_sub(MAX_PURPOSES)..]
                .iter()
                .map(line)
                .collect(),
            input: found.case.input.clone(),
            expectation: expectation.clone(),
            name,
            call,
        }
    };
    kept.iter().map(test).collect()
}

//! An estimate of normalized MS from the unchanged runs alone.
//!
//! A mutant is the likelier to be killed, the more of the pool's attempts on it a suite makes. An
//! attempt is a state, or a run, of the mutant's line in a test that kills the mutant weakly.
//!
//! The constants were chosen on the crates of `experiments/predictor.toml`. To change one is to
//! make a new predictor, which needs new unseen crates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::criterion::{Criterion, Gain, Tally};
use crate::{Line, Mutant, Observations, Ratio, TestId};

/// The points for a mutant on which a suite makes all of the pool's attempts.
const UNITS: u64 = 1_000_000_000;
/// The operators whose other value is most often lost before it reaches an assertion.
const SUBTLE_OPERATORS: [&str; 3] = ["constant", "removed-call", "removed-negation"];
/// The power of a suite's share of the attempts on a mutant: in general, and for a subtle one.
const POWERS: [f64; 2] = [0.05, 0.15];
/// The most attempts that one test makes on one mutant. No measurement keeps fewer states.
const MOST_ATTEMPTS: u32 = 10;

/// The mean chance of a kill, over the mutants on the lines that a suite runs. Only mutants that
/// some test of the pool kills weakly count.
pub(super) struct KillChance {
    mutants: Vec<Target>,
    /// For each line that has mutants, their positions in [`Self::mutants`].
    lines: Vec<Range<usize>>,
    tests: Vec<Attempts>,
    /// Each number of attempts, raised to each of the [`POWERS`].
    raised: Vec<[f64; 2]>,
}

struct Target {
    is_subtle: bool,
    attempts_of_the_pool: u32,
}

/// What one test does to the mutants.
#[derive(Clone, Default)]
struct Attempts {
    /// The positions in [`KillChance::lines`] of the lines that the test runs.
    lines: Vec<usize>,
    /// The position of each mutant that the test kills weakly, and its attempts on that mutant.
    mutants: Vec<(usize, u32)>,
}

#[derive(Clone)]
struct KillChanceTally<'a> {
    criterion: &'a KillChance,
    runs_line: Vec<bool>,
    attempts: Vec<u32>,
}

impl KillChance {
    /// `counts` holds, for each test, its number of states or runs at each of `lines` that it runs.
    pub fn new(
        lines: &[Line],
        counts: &[HashMap<u32, u32>],
        mutants: &[Mutant],
        infections: &Observations,
    ) -> Self {
        let mut this = Self {
            mutants: Vec::new(),
            lines: Vec::new(),
            tests: vec![Attempts::default(); counts.len()],
            raised: Vec::new(),
        };
        for (line, on_line) in weakly_killed_by_line(lines, mutants, infections) {
            let counts = Vec::from_iter(counts.iter().map(|test| test.get(&line).copied()));
            this.add_line(&counts, &on_line);
        }
        let attempts = this
            .mutants
            .iter()
            .map(|mutant| mutant.attempts_of_the_pool);
        let raise = |attempts: u32| POWERS.map(|power| f64::from(attempts).powf(power));
        this.raised = (0..=attempts.max().unwrap_or(0)).map(raise).collect();
        this
    }

    /// Adds the mutants of one line. `counts` has each test's states or runs there, if it runs it.
    fn add_line(&mut self, counts: &[Option<u32>], mutants: &[WeaklyKilled]) {
        let first = self.mutants.len();
        for (mutant, killers) in mutants {
            let mut attempts_of_the_pool = 0;
            for &test in killers {
                let attempts = counts[test].unwrap_or(1).clamp(1, MOST_ATTEMPTS);
                self.tests[test]
                    .mutants
                    .push((self.mutants.len(), attempts));
                attempts_of_the_pool += attempts;
            }
            self.mutants.push(Target {
                is_subtle: SUBTLE_OPERATORS.contains(&mutant.operator.as_str()),
                attempts_of_the_pool,
            });
        }
        for (test, count) in counts.iter().enumerate() {
            if count.is_some() || mutants.iter().any(|(_, killers)| killers.contains(&test)) {
                self.tests[test].lines.push(self.lines.len());
            }
        }
        self.lines.push(first..self.mutants.len());
    }
}

/// A mutant, and the positions of the tests that kill it weakly.
type WeaklyKilled<'a> = (&'a Mutant, BTreeSet<usize>);

/// The mutants that some test kills weakly, by the position in `lines` of the line that covers them.
fn weakly_killed_by_line<'a>(
    lines: &[Line],
    mutants: &'a [Mutant],
    infections: &Observations,
) -> BTreeMap<u32, Vec<WeaklyKilled<'a>>> {
    let mut killers: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    for (test, observations) in infections.tests.iter().enumerate() {
        for observation in observations {
            let id = &infections.sites[observation.site as usize].name;
            killers.entry(id).or_default().insert(test);
        }
    }
    let mut by_line: BTreeMap<u32, Vec<WeaklyKilled>> = BTreeMap::new();
    for mutant in mutants {
        let place = (&mutant.file, mutant.covering_line);
        let line = lines.binary_search_by_key(&place, |line| (&line.file, line.number));
        if let (Ok(line), Some(killers)) = (line, killers.remove(mutant.id.as_str())) {
            let on_line = by_line.entry(line as u32).or_default();
            on_line.push((mutant, killers));
        }
    }
    by_line
}

impl Criterion for KillChance {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(KillChanceTally {
            criterion: self,
            runs_line: vec![false; self.lines.len()],
            attempts: vec![0; self.mutants.len()],
        })
    }
}

impl KillChanceTally<'_> {
    /// The suite's points for the mutants of one line.
    fn points(&self, line: usize) -> u64 {
        let criterion = self.criterion;
        let range = &criterion.lines[line];
        let (mutants, attempts) = (
            &criterion.mutants[range.clone()],
            &self.attempts[range.clone()],
        );
        let weakly_killed = attempts.iter().filter(|&&attempts| attempts > 0).count();
        let mut points = 0;
        for (mutant, &attempts) in mutants.iter().zip(attempts) {
            let power = usize::from(mutant.is_subtle);
            let raised = |count: u32| criterion.raised[count as usize][power];
            let mut chance = raised(attempts) / raised(mutant.attempts_of_the_pool);
            // A subtle mutant is killed weakly whenever it is reached, so its neighbours tell more.
            if mutant.is_subtle {
                chance *= weakly_killed as f64 / mutants.len() as f64;
            }
            points += (chance * UNITS as f64) as u64;
        }
        points
    }
}

impl Tally for KillChanceTally<'_> {
    fn clear(&mut self) {
        self.runs_line.fill(false);
        self.attempts.fill(0);
    }

    fn add(&mut self, test: TestId) {
        let test = &self.criterion.tests[test.0 as usize];
        for &line in &test.lines {
            self.runs_line[line] = true;
        }
        for &(mutant, attempts) in &test.mutants {
            self.attempts[mutant] += attempts;
        }
    }

    fn score(&self) -> Ratio {
        let mut score = Ratio::of(0, 0);
        for (line, mutants) in self.criterion.lines.iter().enumerate() {
            if self.runs_line[line] {
                score.numerator += self.points(line);
                score.denominator += UNITS * mutants.len() as u64;
            }
        }
        score
    }

    fn gain(&self, test: TestId) -> Gain {
        let mut with = self.clone();
        with.add(test);
        let lines = self.criterion.tests[test.0 as usize].lines.iter();
        Gain {
            points: lines
                .map(|&line| with.points(line) - self.points(line))
                .sum(),
            prospects: 0,
        }
    }
}

//! The built-in criteria. An entry here is a column, a JSON key and a name on the command line.

use super::counts::Counts;
use super::entries::Shown;
use super::pairs::Pairs;
use super::{Criterion, Goals, Metric, Sum};
use crate::{Coverage, Evaluation, KillMatrix, Observation, Observations, Paf, States, kind};

/// A built-in criterion.
pub struct Definition {
    /// Of its column and its JSON key.
    pub name: &'static str,
    /// What its score is, as a phrase.
    pub summary: &'static str,
    /// What it is for.
    pub role: Role,
    /// `None` if the evidence lacks what it needs.
    build: fn(&Evidence) -> Option<Box<dyn Criterion>>,
}

/// What a criterion is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It judges tests by one run of the unchanged code.
    Coverage,
    /// It judges tests by one run of the build that holds the mutants.
    Mutation,
    /// It shows how well a score can do that knows less.
    Placebo,
    /// It sets a suite against the whole pool, whose own score is 1. A further test can lower it.
    Relative,
}

/// What criteria are made from. Both halves must have the same tests.
pub struct Evidence<'a> {
    /// What the tests do on the unchanged code.
    pub coverage: &'a Coverage,
    /// The mutants. There are none if they were not built.
    pub kills: &'a KillMatrix,
    /// What a count at a line earns.
    pub paf: &'a Paf,
}

/// In the order of columns and reports.
pub const CRITERIA: &[Definition] = &[
    Definition {
        name: "lc",
        summary: "lines",
        role: Role::Coverage,
        build: |it| {
            let tests = it.coverage.tests.iter();
            let lines = tests.map(|test| test.lines.iter().map(|(line, _)| line));
            boxed(Goals::new(it.coverage.lines.len() as u64, lines))
        },
    },
    Definition {
        name: "psc",
        summary: "points for the states of each line",
        role: Role::Coverage,
        build: |it| {
            boxed(Counts::with_paf(
                it.lines_with_states(),
                it.paf,
                it.states(),
            ))
        },
    },
    Definition {
        name: "function",
        summary: "functions",
        role: Role::Coverage,
        build: |it| boxed(Goals::of_sites(it.observed(kind::FUNCTIONS)?)),
    },
    Definition {
        name: "decision",
        summary: "outcomes of decisions",
        role: Role::Coverage,
        build: |it| boxed(Goals::of_values(it.observed(kind::DECISIONS)?)),
    },
    Definition {
        name: "condition",
        summary: "values of conditions",
        role: Role::Coverage,
        build: |it| {
            let evaluations = it.observed(kind::EVALUATIONS)?;
            let values = |&Observation { site, value }| {
                (Evaluation::from_value(value).conditions()).map(move |value| (site, value))
            };
            let tests = evaluations
                .tests
                .iter()
                .map(|it| it.iter().flat_map(values));
            boxed(Goals::new(2 * evaluations.goals(), tests))
        },
    },
    Definition {
        name: "mcdc",
        summary: "conditions shown to decide alone",
        role: Role::Coverage,
        build: |it| boxed(Pairs::new(it.observed(kind::EVALUATIONS)?)),
    },
    Definition {
        name: "paths",
        summary: "acyclic paths",
        role: Role::Coverage,
        build: |it| boxed(Counts::up_to_goals(it.observed(kind::PATHS)?)),
    },
    Definition {
        name: "all_defs",
        summary: "definitions that reach a use",
        role: Role::Coverage,
        build: |it| boxed(Goals::of_sites(it.observed(kind::USES)?)),
    },
    Definition {
        name: "all_uses",
        summary: "pairs of a definition and a use",
        role: Role::Coverage,
        build: |it| boxed(Goals::of_values(it.observed(kind::USES)?)),
    },
    Definition {
        name: "weak_mutation",
        summary: "mutants that change a value",
        role: Role::Mutation,
        build: |it| boxed(Goals::of_sites(it.observed(kind::INFECTIONS)?)),
    },
    Definition {
        name: "size",
        summary: "tests",
        role: Role::Placebo,
        build: |it| {
            let numbers = vec![1; it.coverage.tests.len()];
            boxed(Sum { numbers, scale: 1 })
        },
    },
    Definition {
        name: "psc_hits",
        summary: "points for the runs of each line",
        role: Role::Placebo,
        build: |it| boxed(it.at_lines(it.hits()?)),
    },
    Definition {
        name: "psc_tests",
        summary: "points for the tests that run each line",
        role: Role::Placebo,
        build: |it| {
            let tests = it.coverage.tests.iter();
            boxed(it.at_lines(tests.map(|it| it.lines.iter().map(|it| (it.0.0, Shown::Amount(1))))))
        },
    },
    Definition {
        name: "saturation",
        summary: "the pool's states, on the lines that run",
        role: Role::Relative,
        build: |it| {
            boxed(Counts::shares_of_the_pool(
                it.lines_with_states(),
                it.states(),
            ))
        },
    },
    Definition {
        name: "saturation_hits",
        summary: "the pool's runs, of the lines that run",
        role: Role::Relative,
        build: |it| {
            boxed(Counts::shares_of_the_pool(
                it.coverage.lines.len(),
                it.hits()?,
            ))
        },
    },
];

impl Definition {
    /// The one with this name. `line` is another name for `lc`, and `-` may stand for `_`.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.replace('-', "_");
        let name = if name == "line" { "lc" } else { &name };
        CRITERIA.iter().find(|it| it.name == name)
    }

    /// `None` if the evidence lacks what it needs.
    ///
    /// # Panics
    /// If the evidence keeps fewer states than the point function needs.
    pub fn metric(&self, evidence: &Evidence) -> Option<Metric> {
        let is_enough = evidence.coverage.cap >= evidence.paf.cap();
        assert!(is_enough, "the cap is too low");
        Some(Metric {
            name: self.name.into(),
            criterion: (self.build)(evidence)?,
        })
    }
}

impl Evidence<'_> {
    fn observed(&self, kind: &str) -> Option<&Observations> {
        (self.coverage.observed.get(kind)).or_else(|| self.kills.observed.get(kind))
    }

    /// How many lines can have states. With none, a score by states is undefined.
    fn lines_with_states(&self) -> usize {
        if self.coverage.reads.is_unavailable {
            0
        } else {
            self.coverage.lines.len()
        }
    }

    /// What each test shows at each line. A full set fills its line.
    fn states(&self) -> impl Iterator<Item = Vec<(u32, Shown)>> {
        self.coverage.tests.iter().map(|test| {
            let mut shown = Vec::new();
            for (line, states) in test.lines.iter().take(self.lines_with_states()) {
                match states {
                    States::Few(few) => {
                        shown.extend(few.iter().map(|&it| (line.0, Shown::Value(it))))
                    }
                    States::Full => shown.push((line.0, Shown::Amount(self.coverage.cap))),
                }
            }
            shown
        })
    }

    /// How often each test runs each line.
    fn hits(&self) -> Option<impl Iterator<Item = impl Iterator<Item = (u32, Shown)>>> {
        let amount = |it: &Observation| (it.site, Shown::Amount(it.value as u32));
        let tests = self.observed(kind::HITS)?.tests.iter();
        Some(tests.map(move |test| test.iter().map(amount)))
    }

    fn at_lines(
        &self,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Counts {
        Counts::with_paf(self.coverage.lines.len(), self.paf, tests)
    }
}

fn boxed(criterion: impl Criterion + 'static) -> Option<Box<dyn Criterion>> {
    Some(Box::new(criterion))
}

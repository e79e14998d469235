//! The built-in criteria. To add one, add a [`Definition`] to [`CRITERIA`]: that makes it a column,
//! a JSON key and a name on the command line.

use std::collections::HashMap;

use super::contributions::Shown;
use super::counts::Counts;
use super::criterion::{Criterion, Metric};
use super::goals::Goals;
use super::kill_chance::KillChance;
use super::pairs::Pairs;
use super::sum::Sum;
use crate::{
    Coverage, Evaluation, KillMatrix, LineId, Observation, Observations, Paf, States, kind,
};

/// The name, description and constructor of a built-in test adequacy criterion.
pub struct Definition {
    /// The criterion's name on the command line, and that of its column and its JSON key.
    pub name: &'static str,
    /// What the criterion counts, as a phrase for the output of `lab coverage`.
    pub summary: &'static str,
    /// Whether the criterion needs mutants, and whether it is meant for use or for comparison.
    pub role: Role,
    /// Makes the criterion, or gives `None` if the observations that it needs were not measured.
    build: fn(&Evidence) -> Option<Box<dyn Criterion>>,
}

/// What a built-in criterion is for, which decides where commands offer it by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A criterion that needs only one run of the tests on the unchanged code.
    Coverage,
    /// A criterion of state outside the variables, which is absent for a subject without goals. Its
    /// kind of observation has its name. Each site is one goal, and the site's label is a phrase that
    /// follows "no test".
    State {
        /// What a subject must have, as the end of "it has no".
        needs: &'static str,
    },
    /// A criterion that needs one run of the tests on the build that holds the mutants.
    Mutation,
    /// A baseline that knows less than a real criterion, such as the suite's size, for comparison.
    Placebo,
    /// A criterion that sets a suite against the whole pool, whose own score is 1. A further test
    /// can lower it.
    Relative,
    /// An estimate of normalized MS, which is relative to the pool and needs the build with mutants.
    Prediction,
}

impl Role {
    /// Whether a criterion of this role needs one run of the tests on the build with mutants.
    pub fn needs_mutants(self) -> bool {
        matches!(self, Self::Mutation | Self::Prediction)
    }
}

/// The measured data that criteria are made from. Coverage and kills must have the same tests.
pub struct Evidence<'a> {
    /// What the tests do on the unchanged code.
    pub coverage: &'a Coverage,
    /// The kill matrix, which is empty if no mutants were built.
    pub kills: &'a KillMatrix,
    /// The function that turns a line's count of states into points.
    pub paf: &'a Paf,
}

/// All built-in criteria, in the order of columns and reports.
pub const CRITERIA: &[Definition] = &[
    Definition {
        name: "lc",
        summary: "lines",
        role: Role::Coverage,
        build: |data| {
            let tests = data.coverage.tests.iter();
            let lines = tests.map(|test| test.lines.iter().map(|(line, _)| line));
            boxed(Goals::new(data.coverage.lines.len() as u64, lines))
        },
    },
    Definition {
        name: "psc",
        summary: "points for the states of each line",
        role: Role::Coverage,
        build: |data| boxed(data.psc()),
    },
    Definition {
        name: "function",
        summary: "functions",
        role: Role::Coverage,
        build: |data| boxed(Goals::of_sites(data.observed(kind::FUNCTIONS)?)),
    },
    Definition {
        name: "decision",
        summary: "outcomes of decisions",
        role: Role::Coverage,
        build: |data| boxed(Goals::of_values(data.observed(kind::DECISIONS)?)),
    },
    Definition {
        name: "condition",
        summary: "values of conditions",
        role: Role::Coverage,
        build: |data| {
            let evaluations = data.observed(kind::EVALUATIONS)?;
            let values = |&Observation { site, value }| {
                Evaluation::from_value(value)
                    .conditions()
                    .map(move |value| (site, value))
            };
            let tests = evaluations.tests.iter();
            let tests = tests.map(|test| test.iter().flat_map(values));
            boxed(Goals::new(2 * evaluations.goals(), tests))
        },
    },
    Definition {
        name: "mcdc",
        summary: "conditions shown to decide alone",
        role: Role::Coverage,
        build: |data| boxed(Pairs::new(data.observed(kind::EVALUATIONS)?)),
    },
    Definition {
        name: "paths",
        summary: "acyclic paths",
        role: Role::Coverage,
        build: |data| boxed(Counts::up_to_goals(data.observed(kind::PATHS)?)),
    },
    Definition {
        name: "all_defs",
        summary: "definitions that reach a use",
        role: Role::Coverage,
        build: |data| boxed(Goals::of_sites(data.observed(kind::USES)?)),
    },
    Definition {
        name: "all_uses",
        summary: "pairs of a definition and a use",
        role: Role::Coverage,
        build: |data| boxed(Goals::of_values(data.observed(kind::USES)?)),
    },
    Definition {
        name: kind::STATE_USES,
        summary: "pairs of a write and a read of state",
        role: Role::State {
            needs: "traced field, cell or static that it both writes and reads",
        },
        build: |data| data.named_goals(kind::STATE_USES),
    },
    Definition {
        name: kind::SITUATIONS,
        summary: "callbacks and their calls",
        role: Role::State {
            needs: "traced callback, or call of one",
        },
        build: |data| data.named_goals(kind::SITUATIONS),
    },
    Definition {
        name: kind::SITUATION_DEFS,
        summary: "writes that decide on a callback",
        role: Role::State {
            needs: "traced call of a callback that depends on state which it writes",
        },
        build: |data| data.named_goals(kind::SITUATION_DEFS),
    },
    Definition {
        name: kind::ACTION_USES,
        summary: "pairs across two callbacks",
        role: Role::State {
            needs: "traced state that one callback writes and another reads",
        },
        build: |data| data.named_goals(kind::ACTION_USES),
    },
    Definition {
        name: kind::DB_DATABASE,
        summary: "writers and readers of the database",
        role: Role::State {
            needs: "traced SQLite database that it both writes and reads",
        },
        build: |data| data.named_goals(kind::DB_DATABASE),
    },
    Definition {
        name: kind::DB_RELATION,
        summary: "writers and readers of a table",
        role: Role::State {
            needs: "traced SQLite table that it both writes and reads",
        },
        build: |data| data.named_goals(kind::DB_RELATION),
    },
    Definition {
        name: kind::DB_ATTRIBUTE,
        summary: "writers and readers of a column",
        role: Role::State {
            needs: "traced SQLite column that it both writes and reads",
        },
        build: |data| data.named_goals(kind::DB_ATTRIBUTE),
    },
    Definition {
        name: kind::DB_RECORD,
        summary: "writers and readers of a row",
        role: Role::State {
            needs: "traced SQLite table with rows that it both writes and reads",
        },
        build: |data| data.named_goals(kind::DB_RECORD),
    },
    Definition {
        name: kind::DB_VALUE,
        summary: "writers and readers of a value",
        role: Role::State {
            needs: "traced SQLite column with values that it both writes and reads",
        },
        build: |data| data.named_goals(kind::DB_VALUE),
    },
    Definition {
        name: kind::FIRED_RULES,
        summary: "rules that fire",
        role: Role::State { needs: "rule" },
        build: |data| data.named_goals(kind::FIRED_RULES),
    },
    Definition {
        name: kind::RULE_EDGES,
        summary: "edges of the logical path graph",
        role: Role::State {
            needs: "logical path graph",
        },
        build: |data| data.named_goals(kind::RULE_EDGES),
    },
    Definition {
        name: kind::BASIS_PATHS,
        summary: "basis paths of the logical path graph",
        role: Role::State {
            needs: "logical path graph",
        },
        build: |data| data.named_goals(kind::BASIS_PATHS),
    },
    Definition {
        name: "weak_mutation",
        summary: "mutants that change a value",
        role: Role::Mutation,
        build: |data| boxed(Goals::of_sites(data.observed(kind::INFECTIONS)?)),
    },
    Definition {
        name: "size",
        summary: "tests",
        role: Role::Placebo,
        build: |data| {
            let numbers = vec![1; data.coverage.tests.len()];
            boxed(Sum { numbers, scale: 1 })
        },
    },
    Definition {
        name: "psc_hits",
        summary: "points for the runs of each line",
        role: Role::Placebo,
        build: |data| boxed(data.at_lines(data.hits()?)),
    },
    Definition {
        name: "psc_tests",
        summary: "points for the tests that run each line",
        role: Role::Placebo,
        build: |data| {
            let once = |(line, _): &(LineId, States)| (line.0, Shown::Amount(1));
            let tests = data.coverage.tests.iter();
            boxed(data.at_lines(tests.map(|test| test.lines.iter().map(once))))
        },
    },
    Definition {
        name: "saturation",
        summary: "the pool's states, on the lines that run",
        role: Role::Relative,
        build: |data| {
            let lines = data.lines_with_states();
            boxed(Counts::shares_of_the_pool(lines, data.states()))
        },
    },
    Definition {
        name: "saturation_hits",
        summary: "the pool's runs, of the lines that run",
        role: Role::Relative,
        build: |data| {
            let lines = data.coverage.lines.len();
            boxed(Counts::shares_of_the_pool(lines, data.hits()?))
        },
    },
    Definition {
        name: "kill_chance",
        summary: "the pool's attempts on the mutants that it covers",
        role: Role::Prediction,
        build: |data| data.kill_chance(&data.state_counts()?),
    },
    Definition {
        name: "kill_chance_hits",
        summary: "the pool's runs of the mutants that it covers",
        role: Role::Prediction,
        build: |data| {
            let runs = |hits: &Observation| (hits.site, hits.value as u32);
            let tests = data.observed(kind::HITS)?.tests.iter();
            let counts = tests.map(|test| test.iter().map(runs).collect());
            data.kill_chance(&Vec::from_iter(counts))
        },
    },
];

impl Definition {
    /// Finds a built-in criterion. `line` is another name for `lc`, and `-` may stand for `_`.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.replace('-', "_");
        let name = if name == "line" { "lc" } else { &name };
        CRITERIA.iter().find(|criterion| criterion.name == name)
    }

    /// Whether the criterion is a baseline. A name that ends in `_hits` is that of a criterion's
    /// twin, which counts the runs of a line in place of its states.
    pub fn is_placebo(&self) -> bool {
        self.role == Role::Placebo || self.name.ends_with("_hits")
    }

    /// What a subject must have, if this is a criterion that only some subjects have.
    pub fn needs(&self) -> Option<&'static str> {
        match self.role {
            Role::State { needs } => Some(needs),
            _ => None,
        }
    }

    /// Whether this is a criterion that only some subjects have, and this one has no goal of it.
    pub fn is_absent_from(&self, coverage: &Coverage) -> bool {
        let observations = coverage.observed.get(self.name);
        self.needs().is_some() && observations.is_none_or(|goals| goals.sites.is_empty())
    }

    /// Makes the criterion for one subject, or gives `None` if what it needs was not measured.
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
        let in_coverage = self.coverage.observed.get(kind);
        in_coverage.or_else(|| self.kills.observed.get(kind))
    }

    /// Makes a criterion with [`Role::State`], or gives `None` if the subject has no goal of it.
    pub fn named_goals(&self, kind: &str) -> Option<Box<dyn Criterion>> {
        let goals = self.observed(kind).filter(|goals| !goals.sites.is_empty());
        boxed(Goals::of_sites(goals?))
    }

    /// How many lines can have states. With none, a score by states is undefined.
    fn lines_with_states(&self) -> usize {
        if self.coverage.reads.is_unavailable {
            0
        } else {
            self.coverage.lines.len()
        }
    }

    /// The states that each test shows at each line. A full set counts as the cap.
    fn states(&self) -> impl Iterator<Item = Vec<(u32, Shown)>> {
        self.coverage.tests.iter().map(|test| {
            let mut shown = Vec::new();
            for (line, states) in test.lines.iter().take(self.lines_with_states()) {
                match states {
                    States::Few(few) => {
                        shown.extend(few.iter().map(|&hash| (line.0, Shown::Value(hash))))
                    }
                    States::Full => shown.push((line.0, Shown::Amount(self.coverage.cap))),
                }
            }
            shown
        })
    }

    /// How often each test runs each line.
    fn hits(&self) -> Option<impl Iterator<Item = impl Iterator<Item = (u32, Shown)>>> {
        let amount = |hits: &Observation| (hits.site, Shown::Amount(hits.value as u32));
        let tests = self.observed(kind::HITS)?.tests.iter();
        Some(tests.map(move |test| test.iter().map(amount)))
    }

    /// How many distinct states each test shows at each line that it runs, if states could be read.
    fn state_counts(&self) -> Option<Vec<HashMap<u32, u32>>> {
        let count = |(line, states): &(LineId, States)| match states {
            States::Few(few) => (line.0, few.len() as u32),
            States::Full => (line.0, self.coverage.cap),
        };
        let tests = self.coverage.tests.iter();
        let counts = tests.map(|test| test.lines.iter().map(count).collect());
        (self.lines_with_states() > 0).then(|| counts.collect())
    }

    fn kill_chance(&self, counts: &[HashMap<u32, u32>]) -> Option<Box<dyn Criterion>> {
        let (lines, infections) = (&self.coverage.lines, self.observed(kind::INFECTIONS)?);
        boxed(KillChance::new(
            lines,
            counts,
            &self.kills.mutants,
            infections,
        ))
    }

    fn psc(&self) -> Counts {
        Counts::with_paf(self.lines_with_states(), self.paf, self.states())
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

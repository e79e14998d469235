//! What each test shows, in a form that knows no source code.

use std::collections::BTreeMap;

/// Observations of one kind, such as the outcomes of decisions or the rows of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// All places at which something could be observed.
    pub sites: Vec<Site>,
    /// What each test showed, sorted and with no repeats.
    pub tests: Vec<Vec<Observation>>,
}

/// A place at which tests show values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// For people.
    pub name: String,
    /// How much there is to cover here.
    pub goals: u32,
}

/// A value at a site. What it means is up to its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Observation {
    /// A position in [`Observations::sites`].
    pub site: u32,
    /// Equal values at one site are one observation, whichever tests show them.
    pub value: u64,
}

/// Observations by their [`kind`], all over one list of tests.
pub type Observed = BTreeMap<String, Observations>;

/// The kinds of observation that a producer may give. A criterion whose kind is missing is absent.
pub mod kind {
    /// At each line, how often the test ran it, up to the cap.
    pub const HITS: &str = "hits";
    /// At each function, 0 if it was entered.
    pub const FUNCTIONS: &str = "functions";
    /// At each decision, the number of the outcome.
    pub const DECISIONS: &str = "decisions";
    /// At each decision that has conditions, an [`Evaluation`](super::Evaluation). Each condition is
    /// one goal.
    pub const EVALUATIONS: &str = "evaluations";
    /// At each function or closure, a hash of an acyclic path.
    pub const PATHS: &str = "paths";
    /// At each definition of a variable, the number of a use that it reached.
    pub const USES: &str = "uses";
    /// At each viable mutant that the test reached, [`DIFFERED`] or [`NOT_COMPARED`]. There is no
    /// value if the mutant always gave the value of the original.
    pub const INFECTIONS: &str = "infections";
    /// The mutant gave another value than the original.
    pub const DIFFERED: u64 = 0;
    /// The two values could not be compared.
    pub const NOT_COMPARED: u64 = 1;
}

/// One evaluation of a decision's conditions. Condition `n` is bit `n` of each mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluation {
    /// Those that were not skipped.
    pub evaluated: u32,
    /// Those of them that held.
    pub held: u32,
    /// The value of the whole.
    pub outcome: bool,
}

impl Observations {
    /// The goals of all sites.
    pub fn goals(&self) -> u64 {
        self.sites.iter().map(|it| u64::from(it.goals)).sum()
    }

    /// Adds a site, and returns its position.
    pub fn add_site(&mut self, name: String, goals: u32) -> u32 {
        self.sites.push(Site { name, goals });
        self.sites.len() as u32 - 1
    }

    /// Adds the next test.
    pub fn add_test(&mut self, mut shown: Vec<Observation>) {
        shown.sort_unstable();
        shown.dedup();
        shown.shrink_to_fit();
        self.tests.push(shown);
    }
}

impl Evaluation {
    /// As the value of an observation.
    pub fn value(self) -> u64 {
        u64::from(self.evaluated) << 32 | u64::from(self.held) << 1 | u64::from(self.outcome)
    }

    /// The inverse of [`Self::value`].
    pub fn from_value(value: u64) -> Self {
        Self {
            evaluated: (value >> 32) as u32,
            held: value as u32 >> 1,
            outcome: value & 1 == 1,
        }
    }

    /// The number and the value of each condition that was evaluated.
    pub fn conditions(self) -> impl Iterator<Item = (u32, bool)> {
        let evaluated = (0..u32::BITS).filter(move |it| self.evaluated >> it & 1 == 1);
        evaluated.map(move |it| (it, self.held >> it & 1 == 1))
    }
}

/// Keeps the tests for which `kept` is true.
pub(crate) fn retain_tests(observed: &mut Observed, kept: &[bool]) {
    for observations in observed.values_mut() {
        let mut kept = kept.iter();
        observations.tests.retain(|_| kept.next() == Some(&true));
    }
}

//! What each test shows, in a form that knows no source code.

use std::collections::BTreeMap;

/// What each test did at the probed places in the code, of one kind such as branch outcomes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// All places in the code at which this kind of observation can be made.
    pub sites: Vec<Site>,
    /// The observations of each test, sorted and with no repeats.
    pub tests: Vec<Vec<Observation>>,
}

/// A probed place in the code, such as a decision, at which values are recorded for each test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// A description of the place for people. At a mutant, it is the mutant's id.
    pub name: String,
    /// How many goals there are to cover at this site, such as the outcomes of a decision.
    pub goals: u32,
}

/// A value recorded for a test at a place in the code, such as a branch outcome; see [`kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Observation {
    /// The place in the code where the value was seen, as a position in [`Observations::sites`].
    pub site: u32,
    /// What was seen, such as a branch outcome. Equal values at one place count once in a suite.
    pub value: u64,
}

/// What the tests did at the probed places, by [`kind`] of observation, over one list of tests.
pub type Observed = BTreeMap<String, Observations>;

/// The names of the kinds of coverage data. A criterion whose kind was not measured is left out.
pub mod kind {
    /// Hit counts: a site is a line, and the value how often the test ran it, up to the cap.
    pub const HITS: &str = "hits";
    /// Function entries: a site is a function, and the value 0 says that the test entered it.
    pub const FUNCTIONS: &str = "functions";
    /// Branch outcomes: a site is a decision, and the value the number of the outcome taken.
    pub const DECISIONS: &str = "decisions";
    /// Conditions: a site is a decision, and the value an [`Evaluation`](super::Evaluation) of its
    /// conditions. Each condition is one goal.
    pub const EVALUATIONS: &str = "evaluations";
    /// Paths: a site is a function or closure, and the value the hash of an acyclic path.
    pub const PATHS: &str = "paths";
    /// Data flow: a site defines a variable, and the value is the number of a use it reached.
    pub const USES: &str = "uses";
    /// Shared state: a site is a pair of a write and a read of one field, cell or static.
    pub const STATE_USES: &str = "state_uses";
    /// Callbacks: a site is the call of a callback, or the start of one.
    pub const SITUATIONS: &str = "situations";
    /// Callbacks: a site is a pair of a write and a call of a callback that depends on its place.
    pub const SITUATION_DEFS: &str = "situation_defs";
    /// Callbacks: a site is a pair of a write in one callback and a read in another.
    pub const ACTION_USES: &str = "action_uses";
    /// The kinds that come from tracing shared state, and have a criterion of their name.
    pub const OF_SHARED_STATE: [&str; 4] = [STATE_USES, SITUATIONS, SITUATION_DEFS, ACTION_USES];
    /// A site is a statement or a condition that reads or writes shared state, named by
    /// [`Site::name_of_range`](super::Site::name_of_range). It has no goal and no observation.
    pub const ACCESSES: &str = "accesses";
    /// SQL: a site is a pair of a function that writes the database and one that reads it.
    pub const DB_DATABASE: &str = "db_database";
    /// SQL: a site is a pair of a function that writes a table and one that reads it.
    pub const DB_RELATION: &str = "db_relation";
    /// SQL: a site is a pair of a function that writes a column and one that reads it.
    pub const DB_ATTRIBUTE: &str = "db_attribute";
    /// SQL: a site is a pair of a function that writes a row and one that reads it.
    pub const DB_RECORD: &str = "db_record";
    /// SQL: a site is a pair of a function that writes a value and one that reads it.
    pub const DB_VALUE: &str = "db_value";
    /// Rule bases: a site is a rule, and the value 0 says that it fired.
    pub const FIRED_RULES: &str = "fired_rules";
    /// A site is an edge of the subject's graph, and the value 0 says that the test took it.
    pub const RULE_EDGES: &str = "rule_edges";
    /// A site is a basis path of the subject's graph, and the value 0 says that the test took it.
    pub const BASIS_PATHS: &str = "basis_paths";
    /// The subject's [`Graph`](crate::Graph), with no goal. The sites are its nodes, as `node(NAME)`,
    /// and then by their positions its edges and paths, as `edge(0 1)`, `joint(0 2)` and `path(0 1 3)`.
    pub const GRAPH: &str = "graph";
    /// Weak mutation: a site is a viable mutant, and the value [`DIFFERED`] or [`NOT_COMPARED`].
    /// There is none if the test missed the mutant, or if it always gave the original's value.
    pub const INFECTIONS: &str = "infections";
    /// The observed value in weak mutation when the mutant gave another value than the original.
    pub const DIFFERED: u64 = 0;
    /// The observed value in weak mutation when mutant and original could not be compared.
    pub const NOT_COMPARED: u64 = 1;
}

/// One evaluation of a decision's conditions. Condition `n` is bit `n` of each mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluation {
    /// A bit mask of the conditions that were evaluated, and not skipped by a short circuit.
    pub evaluated: u32,
    /// A bit mask of the decision's conditions that were evaluated and true.
    pub held: u32,
    /// The value of the whole decision.
    pub outcome: bool,
}

impl Site {
    /// The name of a site that has a place in the source. `label` says what stands there.
    pub fn name_at(file: &str, line: u32, column: u32, label: &str) -> String {
        format!("{file}:{line}:{column} {label}")
    }

    /// The file, the line and the label of a site that was named by [`Self::name_at`].
    pub fn place(&self) -> Option<(&str, u32, &str)> {
        self.name.match_indices(' ').find_map(|(space, _)| {
            let (place, column) = self.name[..space].rsplit_once(':')?;
            let (file, line) = place.rsplit_once(':')?;
            column.parse::<u32>().ok()?;
            Some((file, line.parse().ok()?, &self.name[space + 1..]))
        })
    }
}

impl Observations {
    /// The total number of coverage goals, such as branch outcomes, at all places in the code.
    pub fn goals(&self) -> u64 {
        self.sites.iter().map(|site| u64::from(site.goals)).sum()
    }

    /// Adds a place in the code with this many coverage goals, and returns its position.
    pub fn add_site(&mut self, name: String, goals: u32) -> u32 {
        self.sites.push(Site { name, goals });
        self.sites.len() as u32 - 1
    }

    /// Appends the observations of the next test, sorted and without repeats.
    pub fn add_test(&mut self, mut shown: Vec<Observation>) {
        shown.sort_unstable();
        shown.dedup();
        shown.shrink_to_fit();
        self.tests.push(shown);
    }
}

impl Evaluation {
    /// Packs the evaluation into the value of an [`Observation`].
    pub fn value(self) -> u64 {
        u64::from(self.evaluated) << 32 | u64::from(self.held) << 1 | u64::from(self.outcome)
    }

    /// Unpacks an evaluation of a decision's conditions from the number that [`Self::value`] gives.
    pub fn from_value(value: u64) -> Self {
        Self {
            evaluated: (value >> 32) as u32,
            held: value as u32 >> 1,
            outcome: value & 1 == 1,
        }
    }

    /// The number and the value of each condition that was evaluated.
    pub fn conditions(self) -> impl Iterator<Item = (u32, bool)> {
        let evaluated = (0..u32::BITS).filter(move |bit| self.evaluated >> bit & 1 == 1);
        evaluated.map(move |bit| (bit, self.held >> bit & 1 == 1))
    }
}

/// Keeps, in each kind of observation, only those of the tests for which `kept` is true.
pub(crate) fn retain_tests(observed: &mut Observed, kept: &[bool]) {
    for observations in observed.values_mut() {
        let mut kept = kept.iter();
        observations.tests.retain(|_| kept.next() == Some(&true));
    }
}

//! What is known of one mutant that an expansion reaches, and which tests it leaves in doubt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_process::Activity;
use lab_producer::Error;

use super::reach::Expansions;
use super::rebuild::Mutation;
use crate::run::added_tests;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::result::is_failure;
use crate::session::{Session, Shape};

/// What is known so far of one mutant that an expansion reaches.
pub(super) struct Trial {
    pub id: MutantId,
    /// The tests that reach the mutant, while they are compiled or while they run.
    pub credited: BTreeSet<TestId>,
    /// The tests whose outcome the switch alone does not show.
    pub in_doubt: BTreeSet<TestId>,
    pub outcomes: BTreeMap<TestId, Outcome>,
    /// Why all tests must run on the mutant's plain edit, if they must.
    pub obstacle: Option<&'static str>,
    pub left_to_plain_edit: BTreeSet<TestId>,
    /// What each test has read on the mutant.
    pub activities: BTreeMap<TestId, Activity>,
    /// Whether an earlier run has shown all that the users do with the mutant.
    pub is_recalled: bool,
    /// Whether the mutant brings tests of its own into a binary.
    pub adds_tests: bool,
    pub switch: Switch,
    pub file: PathBuf,
    /// The users whose expansions reach the mutant, and that are not screened yet.
    pub users: BTreeSet<usize>,
    pub mutation: Mutation,
    pub has_ended: bool,
}

impl Trial {
    pub fn new(
        id: MutantId,
        switch: Switch,
        file: PathBuf,
        expansions: &Expansions,
        pool: &Pool<Baseline>,
    ) -> Self {
        let (users, mut credited) = expansions.reaching(&switch);
        let running = pool.passing().filter(|(.., run)| run.reaches(&switch));
        credited.extend(running.map(|(test, ..)| test));
        let mut in_doubt = &credited & &expansions.compiling_tests;
        for (holder, tests) in expansions.survey.tests.iter().enumerate() {
            if !tests.is_empty() && !expansions.users.built_for(holder).is_disjoint(&users) {
                in_doubt.extend(tests);
            }
        }
        let reaching = || users.iter().map(|&user| &expansions.users.all[user]);
        if reaching().any(|user| user.runs_while_building) {
            in_doubt.extend(pool.passing().map(|(test, ..)| test));
        } else if reaching().any(|user| user.is_product()) {
            in_doubt.extend(&expansions.using_products);
        }
        Self {
            mutation: Mutation {
                switch: Some(switch),
                ..Mutation::default()
            },
            outcomes: BTreeMap::new(),
            obstacle: None,
            left_to_plain_edit: BTreeSet::new(),
            activities: BTreeMap::new(),
            is_recalled: false,
            adds_tests: false,
            has_ended: false,
            id,
            switch,
            file,
            users,
            credited,
            in_doubt,
        }
    }

    pub fn has_failure(&self) -> bool {
        self.outcomes.values().copied().any(is_failure)
    }

    /// The cells of the mutant. A pass gets one only if the test reaches the mutant.
    pub fn cells(&self) -> Vec<Cell> {
        let mutant = self.id;
        let cells = self.outcomes.iter().map(|(&test, &outcome)| Cell {
            mutant,
            test,
            outcome,
        });
        Vec::from_iter(
            cells.filter(|cell| {
                cell.outcome != Outcome::Passed || self.credited.contains(&cell.test)
            }),
        )
    }

    /// Runs the tests that the mutant adds to a rebuilt `program`, if its known `tests` have passed.
    pub fn run_added_tests(
        &mut self,
        tests: &[TestId],
        program: &Path,
        pool: &Pool<Baseline>,
        slots: u32,
    ) -> Result<(), Error> {
        let has_passed = |test: &TestId| self.outcomes.get(test) == Some(&Outcome::Passed);
        let is_harmless = |test| has_passed(test) || self.left_to_plain_edit.contains(test);
        let is_due = self.obstacle.is_none() && tests.iter().all(is_harmless);
        let Some(first) = tests.iter().copied().find(has_passed).filter(|_| is_due) else {
            return Ok(());
        };
        let session = Session::new(Shape::of_switches(slots))?;
        session.activate(self.switch);
        let test = &pool.tests[first.0 as usize].0;
        if let Some(run) =
            added_tests::run(test, program, &pool.isolation, &[session.descriptor()])?
        {
            let may_overflow = run.outcome == Outcome::Passed && run.caps.stack;
            let outcome = if may_overflow {
                Outcome::Unmeasured
            } else {
                run.outcome
            };
            self.record([(first, outcome)]);
            self.adds_tests = true;
        }
        Ok(())
    }

    pub fn needs_plain_edit(&self) -> bool {
        self.obstacle.is_some() || !self.left_to_plain_edit.is_empty()
    }

    /// Notes outcomes. A test that is `Unmeasured` is left to the plain edit.
    pub fn record(&mut self, outcomes: impl IntoIterator<Item = (TestId, Outcome)>) {
        for (test, outcome) in outcomes {
            if outcome == Outcome::Unmeasured {
                self.left_to_plain_edit.insert(test);
            } else {
                self.outcomes.insert(test, outcome);
            }
        }
    }
}

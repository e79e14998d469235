//! What is known of one mutant that an expansion reaches, and which tests it leaves in doubt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_process::Activity;

use super::reach::Expansions;
use super::rebuild::Mutation;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::result::is_failure;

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

//! Builds users again with one mutant active in their macros, in a folder of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit};
use tempfile::TempDir;

use crate::expansion::compiler::{Compiler, CompilerRun, Goal, Request};
use crate::expansion::screen::{self, Digests};
use crate::expansion::survey::{Expanded, Survey};

/// What one mutant is known to do inside the compiler.
#[derive(Default)]
pub(super) struct Mutation {
    /// `None` stands for the unchanged macros.
    pub switch: Option<Switch>,
    /// The users in which an expansion differs, or may.
    pub changed: BTreeSet<usize>,
    /// Whether an expansion was endless. Each later one that is over its budget then counts as
    /// endless too.
    pub is_endless: bool,
    pub has_side_effects: bool,
    /// The users that the compiler could not even expand, each with the reason.
    pub stopped: BTreeMap<usize, Outcome>,
}

/// The users that have been built for one [`Mutation`].
pub(super) struct Rebuild<'a> {
    compiler: &'a Compiler<'a>,
    survey: &'a Survey<Vec<u32>>,
    folder: TempDir,
    /// How the build of each user ended that was asked for.
    outcomes: BTreeMap<usize, Outcome>,
    /// The users whose files lie in `folder`.
    pub rebuilt: BTreeSet<usize>,
}

impl<'a> Rebuild<'a> {
    pub fn new(compiler: &'a Compiler, survey: &'a Survey<Vec<u32>>) -> Result<Self, Error> {
        Ok(Self {
            folder: compiler.folder()?,
            outcomes: BTreeMap::new(),
            rebuilt: BTreeSet::new(),
            compiler,
            survey,
        })
    }

    /// The program that a user has been compiled to.
    pub fn program(&self, user: usize) -> PathBuf {
        self.compiler.program(user, self.folder.path())
    }

    /// Gives up the folder with the built files, which goes when the result is dropped.
    pub fn into_folder(self) -> TempDir {
        self.folder
    }

    /// Whether a mutant alone in a run of rustc changes an expansion of a user.
    pub fn changes(&self, user: usize, mutation: &mut Mutation) -> Result<bool, Error> {
        let budget = Some(screen::budget(self.unchanged(user).steps));
        let (run, digests) = self.run(user, Goal::Expand, mutation, budget)?;
        if matches!(run.outcome, Outcome::Timeout | Outcome::Memory) {
            mutation.stopped.insert(user, run.outcome);
        }
        Ok(!self.unchanged(user).is_repeated_by(&run, &digests))
    }

    /// Builds what cargo would build again before a user. Returns `Passed` if all of that compiles.
    pub fn prepare(&mut self, user: usize, mutation: &mut Mutation) -> Result<Outcome, Error> {
        let own = &self.compiler.users.all[user];
        for &part in own.links.iter().chain(&own.awaits) {
            let mut outcome = self.outcomes.get(&part).copied();
            if outcome.is_none() {
                outcome = Some(match self.prepare(part, mutation)? {
                    Outcome::Passed => self.build(part, Goal::Build, mutation)?,
                    failure => failure,
                });
                self.outcomes.extend(outcome.map(|outcome| (part, outcome)));
            }
            if let Some(failure) = outcome.filter(|outcome| *outcome != Outcome::Passed) {
                return Ok(failure);
            }
        }
        Ok(Outcome::Passed)
    }

    /// Whether a user that is prepared differs from cargo's build of it.
    pub fn is_outdated(&self, user: usize, mutation: &Mutation) -> bool {
        let mut links = self.compiler.users.all[user].links.iter();
        mutation.changed.contains(&user) || links.any(|link| self.rebuilt.contains(link))
    }

    /// Compiles a user that is prepared, if it is outdated. Returns `Passed` if it compiles.
    pub fn build(
        &mut self,
        user: usize,
        goal: Goal,
        mutation: &mut Mutation,
    ) -> Result<Outcome, Error> {
        if !self.is_outdated(user, mutation) {
            return Ok(Outcome::Passed);
        } else if let Some(&outcome) = mutation.stopped.get(&user) {
            return Ok(outcome);
        }
        let budget = mutation
            .switch
            .map(|_| screen::budget(self.unchanged(user).steps));
        let mut run = self.run(user, goal, mutation, budget)?.0;
        if run.is_over_budget() {
            if mutation.is_endless {
                return Ok(Outcome::Timeout);
            }
            run = self.run(user, Goal::Expand, mutation, None)?.0;
            mutation.is_endless = run.outcome == Outcome::Timeout;
            if matches!(run.outcome, Outcome::Passed | Outcome::Failed) {
                run = self.run(user, goal, mutation, None)?.0;
            }
        }
        if mutation.switch.is_none() && run.outcome != Outcome::Passed {
            tracing::debug!(user, run.messages, "an unchanged user does not compile");
        }
        self.rebuilt.insert(user);
        Ok(run.outcome)
    }

    fn run(
        &self,
        user: usize,
        goal: Goal,
        mutation: &mut Mutation,
        budget: Option<u64>,
    ) -> Result<(CompilerRun, Digests), Error> {
        let request = Request {
            folder: self.folder.path(),
            rebuilt: &self.rebuilt,
            code: Code::Mutated,
            limit: match goal {
                Goal::Expand => TimeLimit::deciding(self.unchanged(user).time),
                _ => self.compiler.users.time_limit(),
            },
            user,
            goal,
        };
        let (run, digests) = self.compiler.run_alone(&request, mutation.switch, budget)?;
        mutation.has_side_effects |= run.has_side_effects;
        Ok((run, digests))
    }

    fn unchanged(&self, user: usize) -> &Expanded<Vec<u32>> {
        let expanded = self.survey.users[user].as_ref();
        expanded.expect("each user that a test is built from was expanded")
    }
}

//! Measures a Cargo project: its states and its kill matrix.
//!
//! All work is done on a copy under [`Workshop::cache`]. Tests run on rayon's global pool, and
//! cargo gets as many jobs as that has threads.

mod baseline;
mod cache;
mod cargo;
mod changes;
mod const_calls;
mod crate_tree;
mod digest;
mod doctests;
mod enclosure;
mod error;
mod fetch;
mod files;
mod globs;
mod harness;
mod history;
mod infections;
mod kills;
mod line_numbers;
mod lookup;
mod members;
mod mirror;
mod mutants;
mod outline;
mod pairs;
mod plain;
mod pool;
mod project;
mod reads;
mod rehearsal;
mod rows;
mod runner;
mod runners;
mod selection;
mod session;
mod settle;
mod shortcut;
mod sources;
mod stage;
mod states;
mod subject;
mod toolchain;
mod trace;
mod trim;
mod verify;

use std::path::{Path, PathBuf};

use lab_model::{Coverage, KillMatrix, Progress};

pub use cargo::{EnclosingProject, enclosing_project};
pub use changes::Changes;
pub use digest::Identity;
pub use error::Error;
pub use kills::{Effort, KillSettings, Scope};
pub use lab_mutant_generator::Preset;
pub use rehearsal::{PlainTest, TestTarget};
pub use selection::{Selection, with_nearest_key};
pub use shortcut::Shortcut;
pub use states::StateSettings;
pub use subject::{Origin, Subject};
pub use verify::{Finding, Sample, Verification};

use toolchain::Purpose;

/// Syntax trees are walked by recursion. Only the pages that are touched take up memory.
const STACK_BYTES: usize = 1 << 30;

/// Where and how subjects are built.
pub struct Workshop<'a> {
    /// Holds the copies and their builds. It can be deleted between runs.
    pub cache: PathBuf,
    /// Tells the files that we wrote into a project from those that belong to it.
    pub is_output: fn(&Path) -> bool,
    /// The shortcuts that are turned off.
    pub without: &'a [Shortcut],
    /// Hears what is being done.
    pub progress: &'a dyn Progress,
}

impl Workshop<'_> {
    /// What a measurement of this subject depends on, besides its settings. It builds nothing.
    pub fn identify(&self, subject: &Subject) -> Result<Identity, Error> {
        digest::identify(self, subject)
    }

    /// The lines and states of each test.
    pub fn observe(&self, subject: &Subject, settings: &StateSettings) -> Result<Coverage, Error> {
        self.with_project(subject, Purpose::States, |project| {
            states::observe(project, settings)
        })
    }

    /// The mutants, and what each test makes of each.
    pub fn mutate(
        &self,
        subject: &Subject,
        settings: &KillSettings,
        scope: &Scope,
    ) -> Result<KillMatrix, Error> {
        self.with_project(subject, Purpose::Mutants, |project| {
            kills::mutate(project, settings, scope)
        })
    }

    /// The edit of the mutant with this id, as a unified diff. It builds nothing.
    pub fn patch(&self, subject: &Subject, operators: Preset, id: &str) -> Result<String, Error> {
        self.with_project(subject, Purpose::Mutants, |project| {
            Ok(lookup::find(project, operators, id)?.patch())
        })
    }

    /// Checks both halves of a measurement against plain edits. The matrix must hold every cell of
    /// the sample.
    pub fn verify(
        &self,
        subject: &Subject,
        halves: (&Coverage, &KillMatrix),
        sample: Sample,
    ) -> Result<Verification, Error> {
        self.with_project(subject, Purpose::Mutants, |project| {
            verify::verify(project, halves, sample)
        })
    }

    /// Runs these tests of a measurement once, on a plain build.
    pub fn rehearse(&self, subject: &Subject, pool: &[String]) -> Result<Vec<PlainTest>, Error> {
        self.with_project(subject, Purpose::Mutants, |project| {
            rehearsal::rehearse(project, pool)
        })
    }

    /// Empties the cache once no run uses it, and returns the bytes freed.
    pub fn clean(&self) -> Result<u64, Error> {
        cache::clean(self)
    }

    /// The text of one of the subject's files, once the subject has been measured.
    pub fn source(&self, subject: &Subject, file: &str) -> Option<String> {
        let root = fetch::folder(subject, &cache::scratch(&self.cache, subject));
        std::fs::read_to_string(root.join(file)).ok()
    }

    fn takes(&self, shortcut: Shortcut) -> bool {
        !self.without.contains(&shortcut)
    }

    fn with_project<T: Send>(
        &self,
        subject: &Subject,
        purpose: Purpose,
        work: impl FnOnce(&project::Project) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        std::thread::scope(|scope| {
            let thread = (std::thread::Builder::new().stack_size(STACK_BYTES))
                .spawn_scoped(scope, || {
                    work(&project::Project::open(self, subject, purpose)?)
                })
                .map_err(|cause| Error::start("a thread", cause))?;
            (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

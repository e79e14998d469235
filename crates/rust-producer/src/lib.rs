//! Measures a Cargo project: its states and its kill matrix.
//!
//! All work is done on a copy under [`Workshop::cache`]. Tests run on rayon's global pool, and
//! cargo gets as many jobs as that has threads.

mod account;
mod baseline;
mod build_reads;
mod bulk;
mod cargo;
mod changes;
mod company;
mod compile_time;
mod const_calls;
mod crate_tree;
mod digest;
mod doctests;
mod doubts;
mod embedded;
mod enclosure;
mod examples;
mod fetch;
mod freshness;
mod generation;
mod git;
mod harness;
mod history;
mod infections;
mod isolation;
mod joint;
mod kills;
mod libtest;
mod line_numbers;
mod lookup;
mod members;
mod mirror;
mod mutants;
mod original_path;
mod outline;
mod package_flags;
mod pairs;
mod plain;
mod pool;
mod project;
mod reads;
mod rebuild;
mod rehearsal;
mod repository;
mod runner;
mod runners;
mod runtime;
mod servers;
mod session;
mod settle;
mod sources;
mod states;
mod symbols;
mod toolchain;
mod trace;
mod trees;
mod trim;
mod verify;

use lab_model::{Coverage, KillMatrix};
use lab_workshop::{Error, Finding, Identity, Origin, Selection, Shortcut, StateSettings, Subject};
use lab_workshop::{Verification, Workshop, cache, files, globs};

pub use cargo::{EnclosingProject, enclosing_project, serve_if_compiler_wrapper};
pub use changes::Changes;
pub use digest::identify;
pub use generation::{Generated, Goal, Incident, Place, Request, Target, Uncallable};
pub use kills::{Effort, KillSettings, Scope};
pub use lab_mutant_generator::Preset;
pub use package_flags::PackageFlags;
pub use rehearsal::{PlainTest, TestTarget};
pub use verify::Sample;

use runtime::Purpose;

/// Syntax trees are walked by recursion. Only the pages that are touched take up memory.
const STACK_BYTES: usize = 1 << 30;

/// The lines and states of each test.
pub fn observe(
    workshop: &Workshop,
    subject: &Subject,
    settings: &StateSettings,
) -> Result<Coverage, Error> {
    with_project(workshop, subject, Purpose::States, |project| {
        states::observe(project, settings)
    })
}

/// The mutants, and what each test makes of each.
pub fn mutate(
    workshop: &Workshop,
    subject: &Subject,
    settings: &KillSettings,
    scope: &Scope,
) -> Result<KillMatrix, Error> {
    with_project(workshop, subject, Purpose::Mutants, |project| {
        kills::mutate(project, settings, scope)
    })
}

/// The edit of the mutant with this id, as a unified diff. It builds nothing.
pub fn patch(
    workshop: &Workshop,
    subject: &Subject,
    operators: Preset,
    id: &str,
) -> Result<String, Error> {
    with_project(workshop, subject, Purpose::Mutants, |project| {
        Ok(lookup::find(project, operators, id)?.patch())
    })
}

/// Checks both halves of a measurement against plain edits. The matrix must hold every cell of
/// the sample.
pub fn verify(
    workshop: &Workshop,
    subject: &Subject,
    halves: (&Coverage, &KillMatrix),
    sample: Sample,
) -> Result<Verification, Error> {
    with_project(workshop, subject, Purpose::Mutants, |project| {
        verify::verify(project, halves, sample)
    })
}

/// Runs these tests of a measurement once, on a plain build.
pub fn rehearse(
    workshop: &Workshop,
    subject: &Subject,
    pool: &[String],
) -> Result<Vec<PlainTest>, Error> {
    with_project(workshop, subject, Purpose::Mutants, |project| {
        rehearsal::rehearse(project, pool)
    })
}

/// Searches for inputs that meet a goal.
pub fn generate(
    workshop: &Workshop,
    subject: &Subject,
    request: &Request,
) -> Result<Generated, Error> {
    with_project(workshop, subject, Purpose::Search, |project| {
        generation::generate(project, request)
    })
}

/// The text of one of the subject's files, once the subject has been measured.
pub fn source(workshop: &Workshop, subject: &Subject, file: &str) -> Option<String> {
    let root = fetch::folder(subject, &cache::scratch(&workshop.cache, subject));
    std::fs::read_to_string(root.join(file)).ok()
}

fn with_project<T: Send>(
    workshop: &Workshop,
    subject: &Subject,
    purpose: Purpose,
    work: impl FnOnce(&project::Project) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = (std::thread::Builder::new().stack_size(STACK_BYTES))
            .spawn_scoped(scope, || {
                let project = project::Project::open(workshop, subject, purpose)?;
                let result = work(&project);
                project.cargo.bulk.report(workshop.progress);
                result
            })
            .map_err(|cause| Error::start("a thread", cause))?;
        (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

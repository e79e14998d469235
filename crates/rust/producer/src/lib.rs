//! Measures a Cargo project: its states and its kill matrix.
//!
//! The modules form a pipeline, and each uses only those before it: `cargo` calls the tools,
//! `project` copies and parses a subject, `build` instruments and compiles it, `run` runs its tests,
//! `reuse` keeps earlier results, and `coverage` and `matrix` collect the two halves of a
//! measurement. Tests run on rayon's global pool, and cargo gets as many jobs as that has threads.
//!
//! The command needs only [`Rust`] and a few functions. The test generator opens a [`Project`], and
//! builds it with its own instrumentation through a [`Builder`] and [`compile_and_withdraw`].

mod build;
mod cargo;
mod coverage;
mod expansion;
mod faults;
mod matrix;
mod mutants_out;
mod project;
mod reuse;
mod run;
mod session;
mod timing;
mod verify;

use std::path::Path;

use lab_model::{Coverage, KillMatrix, OperatorSet, RealFaults};
use lab_producer::{Context, Error, Identity, KillSettings, Origin, Producer, Sample, Scope};
use lab_producer::{EnclosingProject, ProductCode, StateSettings, Subject, Verification, cache};

pub use build::{Builder, Compiled, TestTarget, build_plain, compile_and_withdraw};
pub use cargo::serve_if_compiler_wrapper;
pub use cargo::{Build, Cargo, Compilation, Purpose, Runtime, Toolchain, Variable};
pub use mutants_out::{MutantsOut, OutputFolder};
pub use project::Project;
pub use project::members::Member;
pub use project::sources::{SourceFile, Sources};
pub use session::{Session, Shape};
pub use timing::PlainTest;
pub use timing::package_flags::PackageFlags;

/// The back end that measures the coverage and kill matrix of Cargo projects.
pub struct Rust;

impl Producer for Rust {
    fn language(&self) -> &'static str {
        "Rust"
    }

    fn manifest(&self) -> &'static str {
        "Cargo.toml"
    }

    fn build_tool(&self) -> &'static str {
        "Cargo"
    }

    fn has_doctests(&self) -> bool {
        true
    }

    fn package_name(&self, folder: &Path) -> Option<String> {
        let text = std::fs::read_to_string(folder.join(self.manifest())).ok()?;
        let manifest: toml::Table = lab_model::text::without_bom(&text).parse().ok()?;
        Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
    }

    fn enclosing_project(&self, folder: &Path) -> Result<Option<EnclosingProject>, Error> {
        cargo::enclosing_project(folder)
    }

    fn fetches(&self, origin: &Origin) -> bool {
        matches!(
            origin,
            Origin::Registry { .. } | Origin::Git { .. } | Origin::Files(_)
        )
    }

    fn identify(&self, context: &Context, subject: &Subject) -> Result<Identity, Error> {
        project::digest::identify(context, subject)
    }

    fn open<'a>(
        &self,
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Box<dyn lab_producer::Project + 'a>, Error> {
        Ok(Box::new(Project::open(context, subject)?))
    }

    fn source(&self, context: &Context, subject: &Subject, file: &str) -> Option<String> {
        let root = project::copy::fetch::folder(subject, &cache::scratch(&context.cache, subject));
        std::fs::read_to_string(root.join(file)).ok()
    }
}

impl lab_producer::Project for Project<'_> {
    fn observe(&self, settings: &StateSettings) -> Result<Coverage, Error> {
        coverage::observe(&Builder::new(self, Purpose::States)?, settings)
    }

    fn mutate(&self, settings: &KillSettings, scope: &Scope) -> Result<KillMatrix, Error> {
        matrix::mutate(&Builder::new(self, Purpose::Mutants)?, settings, scope)
    }

    fn verify(
        &self,
        coverage: &Coverage,
        matrix: &KillMatrix,
        sample: Sample,
    ) -> Result<Verification, Error> {
        let builder = Builder::new(self, Purpose::Mutants)?;
        verify::verify(&builder, (coverage, matrix), sample)
    }

    fn patch(&self, operators: OperatorSet, id: &str) -> Result<String, Error> {
        Ok(project::lookup::find(self, operators, id)?.patch())
    }

    fn product_code(&self) -> Result<ProductCode, Error> {
        Ok(faults::product_code(self))
    }

    fn find_faults(&self, old: &ProductCode) -> Result<RealFaults, Error> {
        faults::find(self, old)
    }
}

/// Times one run of each test named in `pool`, on a build without instrumentation.
pub fn time_tests(project: &Project, pool: &[String]) -> Result<Vec<PlainTest>, Error> {
    timing::time_tests(&Builder::new(project, Purpose::Mutants)?, pool)
}

//! Measures a Maven project: its states through JDI, and its mutants through PIT.
//!
//! `project` finds and copies a subject's files, `build` builds the copy, and `run` runs its tests.
//! `coverage` and `matrix` collect the two halves of a measurement, and `verify` checks one.
//!
//! All work is done by the user's own JDK and Maven, which `toolchain` starts. The programs under
//! `java/` do what needs a JVM; they are carried as source, and compiled for each subject.

mod build;
mod coverage;
mod matrix;
mod project;
mod run;
mod toolchain;
mod verify;

use std::cell::Cell;

use lab_model::{Coverage, KillMatrix, OperatorSet};
use lab_producer::{Context, Effort, Error, Identity, KillSettings, Origin, Producer, Sample};
use lab_producer::{Scope, StateSettings, Subject, Verification, cache};

use build::output::Build;
use matrix::Wanted;
use project::origin::{MavenOrigin, only_for_rust};
use project::{Project, copy, digest, java_files};
use run::{lines::MeasuredLines, session::Session};

/// The back end that measures the coverage and the kill matrix of Maven projects.
pub struct JavaProducer;

/// A Java subject that is built when the first step needs it, so that a request which Java does not
/// support fails at once. Later steps reuse that build.
struct LazyProject<'a> {
    context: &'a Context<'a>,
    subject: &'a Subject,
    built: Cell<Option<(Project<'a>, Build, MeasuredLines)>>,
}

impl Producer for JavaProducer {
    fn language(&self) -> &'static str {
        "Java"
    }

    fn manifest(&self) -> &'static str {
        "pom.xml"
    }

    fn build_tool(&self) -> &'static str {
        "Maven"
    }

    fn fetches(&self, origin: &Origin) -> bool {
        matches!(origin, Origin::Artifact(_))
    }

    fn identify(&self, context: &Context, subject: &Subject) -> Result<Identity, Error> {
        digest::identify(context, subject)
    }

    fn open<'a>(
        &self,
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Box<dyn lab_producer::Project + 'a>, Error> {
        if lab_process::is_portable() {
            let reason = "Java can be measured only on Linux, and without LAB_PORTABLE";
            return Err(Error::Unusable(reason.into()));
        }
        Ok(Box::new(LazyProject {
            context,
            subject,
            built: Cell::new(None),
        }))
    }

    fn source(&self, context: &Context, subject: &Subject, file: &str) -> Option<String> {
        let scratch = cache::scratch(&context.cache, subject);
        let root = copy::root(&scratch, MavenOrigin::of(subject).ok()?);
        java_files::read_source(&root.join(file))
    }
}

impl lab_producer::Project for LazyProject<'_> {
    fn observe(&self, settings: &StateSettings) -> Result<Coverage, Error> {
        self.step(|session, lines| coverage::observe(session, lines, settings))
    }

    /// Measures the kill matrix with PIT's mutants. Every test that reaches a mutant is run on it.
    fn mutate(&self, settings: &KillSettings, scope: &Scope) -> Result<KillMatrix, Error> {
        if settings.operators == OperatorSet::CargoMutants || scope.changes.is_some() {
            let options = "--operators cargo-mutants, --since and --in-diff are";
            return Err(only_for_rust(options));
        }
        let wanted = match (settings.effort, &scope.mutant, scope.shard) {
            (_, Some(id), _) => Wanted::One(id),
            (Effort::List | Effort::Infections, ..) => Wanted::None,
            (.., Some(shard)) => Wanted::Shard(shard),
            _ => Wanted::All,
        };
        self.step(|session, lines| matrix::mutate(session, lines, wanted))
    }

    fn verify(
        &self,
        _: &Coverage,
        matrix: &KillMatrix,
        sample: Sample,
    ) -> Result<Verification, Error> {
        self.step(|session, lines| verify::verify(session, lines, matrix, sample))
    }

    fn patch(&self, _: OperatorSet, _: &str) -> Result<String, Error> {
        Err(only_for_rust("--patch is"))
    }
}

impl LazyProject<'_> {
    /// Does one step of a measurement, such as observing states, on a clean copy of the subject.
    fn step<T>(
        &self,
        work: impl FnOnce(&Session, &MeasuredLines) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (project, build, lines) = match self.built.take() {
            Some((project, build, lines)) => (project, build, Some(lines)),
            None => {
                let project = Project::open(self.context, self.subject)?;
                let build = build::reuse_or_build(&project)?;
                (project, build, None)
            }
        };
        for remark in &build.remarks {
            self.context.progress.remark(remark);
        }
        let session = Session::new(&project, &build)?;
        let stays_clean = session.isolation.sees_runs();
        if !stays_clean {
            tracing::info!("what tests write cannot be undone here, so each step gets a new copy");
            build::forget(&project)?;
        }
        let lines = lines.map_or_else(|| MeasuredLines::find(&session), Ok)?;
        let result = work(&session, &lines)?;
        if stays_clean {
            self.built.set(Some((project, build, lines)));
        }
        Ok(result)
    }
}

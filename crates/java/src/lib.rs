//! Measures a Maven project: its states through JDI, and its mutants through PIT.
//!
//! All work is done on a copy in the cache, by the user's own JDK and Maven. The programs under
//! `java/` do what needs a JVM; they are carried as source, and compiled for each subject.

mod artifact;
mod build;
mod build_reads;
mod copy;
mod harness;
mod identity;
mod jdk;
mod jobs;
mod journal;
mod judge;
mod jvm;
mod kills;
mod layout;
mod listing;
mod maven;
mod packages;
mod pit;
mod points;
mod pool;
mod project;
mod states;
mod suite;
mod surefire;
mod test_reads;
mod verify;

use std::path::PathBuf;

use lab_model::{Coverage, KillMatrix, OperatorSet};
use lab_producer::{Context, Effort, Error, Identity, KillSettings, Origin, Producer, Sample};
use lab_producer::{Scope, Selection, StateSettings, Subject, Verification, cache};

use identity::identify;
use kills::Wanted;
use project::Project;

/// The producer for Maven projects.
pub struct JavaProducer;

/// Where a Maven project comes from.
#[derive(Clone, Copy)]
enum Maven<'a> {
    Folder(&'a PathBuf),
    /// As `group:artifact:version`.
    Artifact(&'a String),
}

/// A subject whose origin is a Maven project.
#[derive(Clone, Copy)]
struct Java<'a> {
    context: &'a Context<'a>,
    subject: &'a Subject,
    maven: Maven<'a>,
}

impl<'a> Java<'a> {
    fn new(context: &'a Context<'a>, subject: &'a Subject) -> Result<Self, Error> {
        let maven = match &subject.origin {
            Origin::Folder(folder) => Maven::Folder(folder),
            Origin::Artifact(coordinates) => Maven::Artifact(coordinates),
            _ => return Err(only_for_rust("this kind of subject is")),
        };
        Ok(Self {
            context,
            subject,
            maven,
        })
    }

    fn selection(&self) -> &Selection {
        &self.subject.selection
    }
}

impl Producer for JavaProducer {
    fn language(&self) -> &'static str {
        "Java"
    }

    fn manifest(&self) -> &'static str {
        "pom.xml"
    }

    fn fetches(&self, origin: &Origin) -> bool {
        matches!(origin, Origin::Artifact(_))
    }

    fn identify(&self, context: &Context, subject: &Subject) -> Result<Identity, Error> {
        identify(Java::new(context, subject)?)
    }

    fn open<'a>(
        &self,
        context: &'a Context<'a>,
        subject: &'a Subject,
    ) -> Result<Box<dyn lab_producer::Project + 'a>, Error> {
        Ok(Box::new(Java::new(context, subject)?))
    }

    fn source(&self, context: &Context, subject: &Subject, file: &str) -> Option<String> {
        let (java, scratch) = (
            Java::new(context, subject).ok()?,
            cache::scratch(&context.cache, subject),
        );
        build::text(&copy::root(&scratch, java.maven).join(file))
    }
}

impl lab_producer::Project for Java<'_> {
    fn observe(&self, settings: &StateSettings) -> Result<Coverage, Error> {
        states::observe(&Project::open(*self)?, settings)
    }

    /// Java has one set of operators, and fills every cell of a mutant.
    fn mutate(&self, settings: &KillSettings, scope: &Scope) -> Result<KillMatrix, Error> {
        if settings.operators == OperatorSet::CargoMutants || scope.changes.is_some() {
            return Err(only_for_rust(
                "--operators cargo-mutants, --since and --in-diff are",
            ));
        }
        let wanted = match (settings.effort, &scope.mutant, scope.shard) {
            (_, Some(id), _) => Wanted::One(id),
            (Effort::List | Effort::Infections, ..) => Wanted::None,
            (.., Some(shard)) => Wanted::Shard(shard),
            _ => Wanted::All,
        };
        kills::mutate(&Project::open(*self)?, wanted)
    }

    fn verify(
        &self,
        _: &Coverage,
        matrix: &KillMatrix,
        sample: Sample,
    ) -> Result<Verification, Error> {
        verify::verify(&Project::open(*self)?, matrix, sample.count, sample.seed)
    }

    fn patch(&self, _: OperatorSet, _: &str) -> Result<String, Error> {
        Err(only_for_rust("--patch is"))
    }
}

/// `what` ends with its verb.
fn only_for_rust(what: &str) -> Error {
    Error::Input(format!(
        "{what} only for Rust; docs/java.md says what works for Java"
    ))
}

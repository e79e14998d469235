//! Hands each subject to the producer for its language.

use lab_java_producer::{Java, Wanted};
use lab_model::{Coverage, KillMatrix};
use lab_rust_producer::{self as rust, Effort, KillSettings, Preset, Sample, Scope};
use lab_workshop::{Error, Identity, Origin, StateSettings, Subject, Verification, Workshop};

pub struct Producer<'a> {
    pub workshop: Workshop<'a>,
}

impl Producer<'_> {
    pub fn identify(&self, subject: &Subject) -> Result<Identity, Error> {
        match self.java(subject) {
            Some(java) => lab_java_producer::identify(java),
            None => rust::identify(&self.workshop, subject),
        }
    }

    pub fn observe(&self, subject: &Subject, settings: &StateSettings) -> Result<Coverage, Error> {
        match self.java(subject) {
            Some(java) => java.observe(settings),
            None => rust::observe(&self.workshop, subject, settings),
        }
    }

    /// Java has one set of operators, and fills every cell of a mutant.
    pub fn mutate(
        &self,
        subject: &Subject,
        settings: &KillSettings,
        scope: &Scope,
    ) -> Result<KillMatrix, Error> {
        let Some(java) = self.java(subject) else {
            return rust::mutate(&self.workshop, subject, settings, scope);
        };
        if settings.operators == Preset::CargoMutants || scope.changes.is_some() {
            return Err(only_for_rust(
                "--operators cargo-mutants, --since and --in-diff are",
            ));
        }
        java.mutate(match (settings.effort, &scope.mutant, scope.shard) {
            (_, Some(id), _) => Wanted::One(id),
            (Effort::List | Effort::Infections, ..) => Wanted::None,
            (.., Some(shard)) => Wanted::Shard(shard),
            _ => Wanted::All,
        })
    }

    pub fn verify(
        &self,
        subject: &Subject,
        halves: (&Coverage, &KillMatrix),
        sample: Sample,
    ) -> Result<Verification, Error> {
        match self.java(subject) {
            Some(java) => java.verify(halves.1, sample.count, sample.seed),
            None => rust::verify(&self.workshop, subject, halves, sample),
        }
    }

    pub fn source(&self, subject: &Subject, file: &str) -> Option<String> {
        match self.java(subject) {
            Some(java) => java.source(file),
            None => rust::source(&self.workshop, subject, file),
        }
    }

    fn java<'a>(&'a self, subject: &'a Subject) -> Option<Java<'a>> {
        match &subject.origin {
            Origin::Maven(maven) => Some(Java {
                workshop: &self.workshop,
                subject,
                maven,
            }),
            _ => None,
        }
    }
}

/// `what` ends with its verb.
pub fn require_rust(subject: &Subject, what: &str) -> Result<(), Error> {
    match subject.origin {
        Origin::Maven(_) => Err(only_for_rust(what)),
        _ => Ok(()),
    }
}

fn only_for_rust(what: &str) -> Error {
    Error::Input(format!(
        "{what} only for Rust; docs/java.md says what works for Java"
    ))
}

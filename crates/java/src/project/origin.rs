//! The kinds of subject that the Java producer can measure.

use std::path::Path;

use lab_producer::{Error, Origin, Subject};

/// Where a Maven project comes from.
#[derive(Clone, Copy)]
pub enum MavenOrigin<'a> {
    /// A folder with a `pom.xml`.
    Folder(&'a Path),
    /// A published artifact, named as `group:artifact:version`.
    Artifact(&'a str),
}

impl<'a> MavenOrigin<'a> {
    /// The origin of a subject. Fails for one that only Rust has, such as a registry of crates.
    pub fn of(subject: &'a Subject) -> Result<Self, Error> {
        match &subject.origin {
            Origin::Folder(folder) => Ok(Self::Folder(folder)),
            Origin::Artifact(coordinates) => Ok(Self::Artifact(coordinates)),
            _ => Err(only_for_rust("this kind of subject is")),
        }
    }

    /// The user's folder with the project, or `None` for a published artifact.
    pub fn folder(self) -> Option<&'a Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Artifact(_) => None,
        }
    }
}

/// The error for a feature that Java lacks. `what` names it and ends with a verb: "--patch is".
pub fn only_for_rust(what: &str) -> Error {
    let help = "docs/java.md says what works for Java";
    Error::Input(format!("{what} only for Rust; {help}"))
}

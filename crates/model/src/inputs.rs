//! What a measurement depends on besides the subject's own files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The files and environment variables that a build and its tests read, each with a hash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs(BTreeSet<Input>);

/// One file, folder or environment variable outside the subject that a build or a test read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    /// Whether the input is a file, an environment variable or something else, and how it was read.
    pub kind: InputKind,
    /// An absolute path, an environment variable's name, or why the input cannot be checked.
    pub name: String,
    /// A hash of the input as it was read. If it differs later, the measurement is not reused.
    pub fingerprint: String,
}

/// The sorts of thing outside the subject that a build or a test can depend on.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub enum InputKind {
    /// A file that a build or a test opened or ran, or a folder that it listed.
    Content,
    /// A path whose existence or metadata was asked for, as by `stat`, but that was not opened.
    Entry,
    /// One environment variable that a build or a test read.
    Variable,
    /// All environment variables together, as one input of a build or a test.
    Environment,
    /// The subject's folder, from which relative paths led to the other inputs.
    Location,
    /// Something that a build or a test used and that cannot be checked later, such as the network.
    Unknown,
}

impl Inputs {
    /// Adds the files and environment variables that another run read. One that the two runs saw
    /// differently keeps both hashes, so the union never counts as unchanged.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The files and environment variables that were read, sorted by kind and name.
    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.0.iter()
    }

    /// The name of a file or environment variable whose content differed between merged runs.
    pub fn disputed(&self) -> Option<&str> {
        let mut neighbours = self.iter().zip(self.iter().skip(1));
        let (input, _) = neighbours.find(|(one, next)| {
            one.kind != InputKind::Environment && (one.kind, &one.name) == (next.kind, &next.name)
        })?;
        Some(&input.name)
    }

    /// Whether nothing outside the subject was read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        Self(inputs.into_iter().collect())
    }
}

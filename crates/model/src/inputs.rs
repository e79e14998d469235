//! What a measurement depends on besides the subject's own files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The files and variables that a build and its tests read, each as it was then.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs(BTreeSet<Input>);

/// One file, folder or environment variable outside the subject that a build or a test read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    /// Whether the input is a file, a variable or something else, and how it was read.
    pub kind: InputKind,
    /// An absolute path, the name of a variable, or the reason of an [`InputKind::Unknown`].
    pub name: String,
    /// A hash of the input as it was read. If it differs later, the measurement is not reused.
    pub fingerprint: String,
}

/// The sorts of [`Input`].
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
    /// A file that was opened or run, or a folder that was listed.
    Content,
    /// A path whose existence or metadata was asked for, as by `stat`, but that was not opened.
    Entry,
    /// An environment variable.
    Variable,
    /// All environment variables together.
    Environment,
    /// The subject's folder, from which relative paths led to the other inputs.
    Location,
    /// Something that cannot be checked later, such as the network.
    Unknown,
}

impl Inputs {
    /// Adds the other inputs. A thing that the two saw differently keeps both fingerprints, so the
    /// union never counts as unchanged.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The inputs, sorted by kind and name.
    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.0.iter()
    }

    /// The name of a file or a variable that merged inputs saw in two states.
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

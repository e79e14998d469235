//! A subject before it is measured and after.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lab_model::{Coverage, KillMatrix, Measurement, Omission, Omitted, Provenance, Shard};
use lab_producer::{Identity, KillSettings, OpenSubject, Project, StateSettings};
use lab_store::{Key, Store, StoredPart};
use serde::Serialize;

use crate::failure::Failure;
use crate::rescoring::Keep;

/// A subject with the digest that its code had before it was measured.
pub struct IdentifiedSubject<'a, 'b> {
    /// The subject with its language's back end, which opens the project when it is first needed.
    pub open: &'b OpenSubject<'a>,
    pub(crate) identity: Identity,
    /// The project, if the caller has opened it by itself.
    project: Option<&'b dyn Project>,
}

/// A subject's program states and kill matrix, with the folders in which they are stored.
#[derive(Clone)]
pub struct Measured {
    /// The name of the subject.
    pub name: String,
    /// The digest of the code, and the toolchain, that the measurement was made from.
    pub identity: Identity,
    /// What the measurement was made from, with the settings of both its parts.
    pub provenance: Provenance,
    /// The program states that each test reaches, and the kill matrix.
    pub measurement: Measurement,
    /// Where the program states that the tests reach are stored, if they were measured.
    pub states: Option<Stored>,
    /// Where the kill matrix is stored, if it was needed.
    pub outcomes: Option<Stored>,
    /// The measurement's folder, if that was named as the subject. Nothing may be written there.
    pub given_as: Option<PathBuf>,
    /// The tests that filters have taken out of the pool.
    pub dropped_tests: Vec<String>,
    /// The filters that have been applied, which also choose among the real faults.
    pub(crate) filters: Vec<Keep>,
}

/// One stored shard of a subject's kill matrix, as `lab measure --shard` prints it.
#[derive(Serialize)]
pub struct MeasuredShard {
    /// The name of the subject.
    pub subject: String,
    /// What the shard was made from.
    pub provenance: Provenance,
    /// Which shard of the kill matrix this is, and of how many.
    pub shard: Shard,
    /// How many pairs of a mutant and a test were run.
    pub pairs: usize,
    /// The kind of sandbox in which the tests ran on the mutants.
    pub confinement: Option<String>,
    /// Where the subject's program states are stored. Only a matrix's first shard measures them.
    pub states: Option<Stored>,
    /// Where this shard of the kill matrix is stored.
    pub outcomes: Stored,
}

/// Where a subject's program states or kill matrix are stored, and whether they were reused.
#[derive(Clone, Serialize)]
pub struct Stored {
    /// The folder that holds the program states or kill matrix, or would if they were stored.
    pub folder: String,
    /// Whether the result was read from an earlier measurement, and not measured by this command.
    pub reused: bool,
}

impl<'a, 'b> IdentifiedSubject<'a, 'b> {
    /// Takes the digest of the subject as it is now. This builds nothing.
    pub(crate) fn new(open: &'b OpenSubject<'a>) -> Result<Self, Failure> {
        let identity = open.identify()?;
        tracing::debug!("{}: its digest is {}", open.subject.name, identity.digest);
        Ok(Self {
            open,
            identity,
            project: None,
        })
    }

    /// Has the subject measured in a project that the caller has opened, so that it is opened only once.
    pub fn opened_as(self, project: &'b dyn Project) -> Self {
        let project = Some(project);
        Self { project, ..self }
    }

    /// Returns the subject's project, and opens it if that has not been done.
    pub fn project(&self) -> Result<&dyn Project, Failure> {
        match self.project {
            Some(project) => Ok(project),
            None => Ok(self.open.project()?),
        }
    }

    /// Returns the key under which this subject's states or kill matrix with these settings are
    /// stored.
    pub(crate) fn key(&self, settings: &impl Serialize) -> Key {
        key_of(&self.open.subject.name, &self.identity, settings)
    }
}

impl Measured {
    /// Returns the folders of the states and of the kill matrix.
    pub(crate) fn folders(&self) -> Vec<String> {
        let parts = self.states.iter().chain(&self.outcomes);
        parts.map(|part| part.folder.clone()).collect()
    }

    /// Returns the tests, lines and mutants that were left out of the measurement, sorted.
    pub fn omissions(&self) -> Vec<Omission> {
        all_omissions(self.measurement.coverage(), self.measurement.kills())
    }
}

impl Stored {
    pub(crate) fn new<Part: StoredPart>(store: &Store, key: &Key, reused: bool) -> Self {
        let folder = store.folder::<Part>(key).display().to_string();
        Self { folder, reused }
    }
}

/// Returns the key under which a result with these settings is stored.
pub(crate) fn key_of(name: &str, identity: &Identity, settings: &impl Serialize) -> Key {
    Key {
        subject: name.into(),
        subject_digest: identity.digest.clone(),
        toolchain: identity.toolchain.clone(),
        subject_version: identity.version.clone(),
        selection: identity.selection.clone(),
        settings: serde_json::json!(settings),
    }
}

/// Returns what a result with these settings is made from. The keys of the settings are flags.
pub(crate) fn provenance(name: &str, identity: &Identity, settings: &impl Serialize) -> Provenance {
    key_of(name, identity, settings).provenance()
}

/// Returns what a result that is not stored is made from. It has no digest, as that only serves to
/// match stored results.
pub fn provenance_of(open: &OpenSubject, settings: &impl Serialize) -> Result<Provenance, Failure> {
    Ok(Provenance {
        subject_digest: None,
        ..provenance(&open.subject.name, &open.identify()?, settings)
    })
}

/// Returns what a whole measurement is made from.
pub(crate) fn provenance_of_parts(
    name: &str,
    identity: &Identity,
    states: StateSettings,
    outcomes: KillSettings,
) -> Provenance {
    let settings = serde_json::json!({ "operators": outcomes.operators, "depth": states.depth });
    provenance(name, identity, &settings)
}

/// Returns the identity of the subject that a stored result was made from.
pub(crate) fn identity_in(key: &Key) -> Identity {
    Identity {
        digest: key.subject_digest.clone(),
        toolchain: key.toolchain.clone(),
        version: key.subject_version.clone(),
        selection: key.selection.clone(),
    }
}

/// Returns the tests, lines and mutants that were left out of the coverage or the kill matrix,
/// sorted. A test that fails in both is listed once, even if it fails in different ways.
pub fn all_omissions(coverage: &Coverage, kills: &KillMatrix) -> Vec<Omission> {
    let mut all = [&coverage.omissions[..], &kills.omissions].concat();
    let mut failed = BTreeMap::new();
    for omission in all.extract_if(.., |omission| omission.failure.is_some()) {
        failed.entry(omission.name.clone()).or_insert(omission);
    }
    // A stored part names such a test without its message.
    all.retain(|omission| omission.kind != Omitted::Test || !failed.contains_key(&omission.name));
    all.extend(failed.into_values());
    all.sort();
    all.dedup();
    all
}

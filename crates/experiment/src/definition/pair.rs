//! A `[[pairs]]` table of an experiment file.

use std::collections::BTreeMap;

use lab_model::RealFault;
use lab_producer::Selection;
use serde::{Deserialize, Serialize};

/// Two versions of a subject, between which real faults were fixed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pair {
    /// The version with the fixes, as for `lab faults`. It is a subject of the experiment.
    pub fixed: String,
    /// The version before the fixes, as for `--from`.
    pub from: String,
    /// Which code and tests of the fixed version are measured, as in a manifest.
    #[serde(default, skip_serializing)]
    pub select: Selection,
    /// The dev-dependencies of a published crate that are not built.
    #[serde(default, skip_serializing)]
    pub unused_dev_dependencies: Vec<String>,
    /// The faults that count. By default all do.
    faults: Option<Listed>,
}

/// Some faults, each by its name or its id.
#[derive(Clone, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "`faults` takes a list of names, or a table with a label for each"
)]
enum Listed {
    Names(Vec<String>),
    /// Each fault has a label, such as the edit that would make it.
    Labelled(BTreeMap<String, String>),
}

impl Pair {
    /// Whether a fault between the two versions counts.
    pub(crate) fn takes(&self, fault: &RealFault) -> bool {
        self.faults.is_none() || self.names().iter().any(|name| is_called(fault, name))
    }

    /// The label that a fault is given.
    pub(crate) fn kind_of(&self, fault: &RealFault) -> Option<String> {
        let Some(Listed::Labelled(labels)) = &self.faults else {
            return None;
        };
        let (_, label) = labels.iter().find(|(name, _)| is_called(fault, name))?;
        Some(label.clone())
    }

    /// The listed names that none of the faults has.
    pub(crate) fn missing_among(&self, faults: &[RealFault]) -> Vec<&str> {
        let mut names = self.names();
        names.retain(|name| !faults.iter().any(|fault| is_called(fault, name)));
        names
    }

    fn names(&self) -> Vec<&str> {
        match &self.faults {
            Some(Listed::Names(names)) => names.iter().map(String::as_str).collect(),
            Some(Listed::Labelled(labels)) => labels.keys().map(String::as_str).collect(),
            None => Vec::new(),
        }
    }
}

fn is_called(fault: &RealFault, name: &str) -> bool {
    fault.id == name || fault.name() == name
}

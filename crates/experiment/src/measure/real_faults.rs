//! Finds the real faults of a subject, stores them beside its measurement, and reads them back.

use std::path::Path;

use lab_model::{Input, InputKind, Inputs, Provenance, RealFaults};
use lab_producer::Origin;
use lab_store::FoundPart;
use serde::{Deserialize, Serialize};

use super::measured::{IdentifiedSubject, Measured, Stored};
use super::measurer::Measurer;
use crate::failure::Failure;
use crate::host::Host;
use crate::subjects::Versions;

/// How many digits of its digest tell a version that is not published from others.
const DIGEST_DIGITS: usize = 12;

/// The real faults between two versions of a subject.
pub struct FoundFaults {
    /// What the old version is called, such as `0.9.2`.
    pub from: String,
    /// The faults, and the changes that are none.
    pub faults: RealFaults,
    /// What the faults were found in.
    pub provenance: Provenance,
    /// Where the faults are stored.
    pub stored: Stored,
}

/// What stored faults depend on, beside the fixed version.
#[derive(Serialize, Deserialize)]
struct FaultSettings {
    from: String,
}

/// Names an old version so that no other code has the same name.
pub fn version_label(host: &Host, Versions { fixed, old }: &Versions) -> Result<String, Failure> {
    if let Origin::Registry { name, version, .. } = &old.origin {
        return Ok(match &fixed.origin {
            Origin::Registry { name: own, .. } if own == name => version.clone(),
            _ => format!("{name}@{version}"),
        });
    }
    let identity = host.with_subject(old, &[], |open| Ok(open.identify()?))?;
    let version = identity.version.unwrap_or_default();
    Ok(format!(
        "{version}, digest {}",
        &identity.digest[..DIGEST_DIGITS]
    ))
}

impl Measurer<'_> {
    /// Finds the faults between two versions, and stores them.
    ///
    /// A search does not see what a build reads. The kill matrix of the fixed version has the same
    /// build and tests, so only faults that are stored with its `inputs` are reused.
    pub fn find_faults(
        &self,
        versions: &Versions,
        inputs: Option<&Inputs>,
    ) -> Result<FoundFaults, Failure> {
        let from = version_label(self.host, versions)?;
        let settings = FaultSettings { from };
        let unknown = Inputs::from_iter([Input {
            kind: InputKind::Unknown,
            name: "`lab faults` does not record what they depend on".into(),
            fingerprint: String::new(),
        }]);
        let search = |fixed: &IdentifiedSubject| {
            // The old version is closed again first, as both may have one folder in the cache.
            let old = self.host.with_subject(&versions.old, &[], |open| {
                Ok(open.project()?.product_code()?)
            })?;
            let faults = fixed.project()?.find_faults(&old)?;
            let inputs = inputs.unwrap_or(&unknown).clone();
            Ok(RealFaults { inputs, ..faults })
        };
        self.with_subject(&versions.fixed, |fixed| {
            let reusable = Vec::from_iter(inputs.map(|_| &settings));
            let (faults, stored) =
                self.reuse
                    .stored_or_fresh(&fixed, &reusable, &&settings, || search(&fixed))?;
            Ok(FoundFaults {
                from: settings.from.clone(),
                provenance: fixed.key(&settings).provenance(),
                faults,
                stored,
            })
        })
    }
}

impl Measured {
    /// Loads the faults that are stored beside this measurement for the same code and tests, once
    /// for each old version.
    pub fn stored_faults(&self) -> Result<Vec<FoundFaults>, Failure> {
        let Some(outcomes) = &self.outcomes else {
            return Ok(Vec::new());
        };
        let subject = Path::new(&outcomes.folder).with_file_name("");
        let mut all = Vec::new();
        for part in FoundPart::all_in::<RealFaults>(&subject)? {
            if part.key.subject_digest == self.identity.digest
                && let Ok(FaultSettings { from }) = FaultSettings::deserialize(&part.key.settings)
            {
                let (folder, reused) = (part.folder.display().to_string(), true);
                all.push(FoundFaults {
                    faults: part.load()?,
                    provenance: part.key.provenance(),
                    stored: Stored { folder, reused },
                    from,
                });
            }
        }
        all.sort_by(|a, b| a.from.cmp(&b.from));
        Ok(all)
    }
}

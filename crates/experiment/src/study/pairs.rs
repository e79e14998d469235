//! The real faults of a study: its pairs of versions, and the faults that each subject is scored on.

use std::path::Path;

use lab_model::{RealFault, Scorer};
use lab_producer::{Origin, Selection, Subject};
use lab_report::counted;

use crate::definition::Pair;
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Measurer, version_label};
use crate::subjects::document::with_slashes;
use crate::subjects::{VersionFinder, Versions, check_names};

/// The old version of a pair, with the position of its fixed version among the study's subjects.
pub(super) struct OldVersion {
    subject: Subject,
    fixed: usize,
}

/// The real faults on which the suites of one subject are scored.
#[derive(Default)]
pub(crate) struct ChosenFaults {
    /// The old versions that the faults are from. It is empty if none was compared.
    pub from: Vec<String>,
    pub faults: Vec<RealFault>,
    /// The label that the experiment file gives each fault.
    pub kinds: Vec<Option<String>>,
    /// The names that a pair lists, and that no fault has.
    missing: Vec<String>,
    /// Whether no pair has asked for the faults, and they were only found in the store.
    are_unasked: bool,
}

/// Finds the versions of each pair, and adds the fixed ones to the `subjects`. Each pair is given
/// the names under which its faults are stored.
pub(super) fn resolve_pairs(
    host: &Host,
    pairs: &mut [Pair],
    (base, selection): (&Path, &Selection),
    subjects: &mut Vec<Subject>,
) -> Result<Vec<OldVersion>, Failure> {
    let finder = VersionFinder {
        host,
        base,
        selection,
    };
    let mut olds = Vec::new();
    for pair in pairs {
        let (fixed, from) = (with_slashes(&pair.fixed), with_slashes(&pair.from));
        let mut versions = finder.find(Some(&fixed), None, &from)?;
        let fixed = &mut versions.fixed;
        fixed.selection = fixed.selection.under(&pair.select);
        match &mut fixed.origin {
            Origin::Registry { unused, .. } => unused.extend(pair.unused_dev_dependencies.clone()),
            _ if pair.unused_dev_dependencies.is_empty() => {}
            _ => {
                let fault = "`unused-dev-dependencies` is for a published crate; remove the key";
                return Err(Failure::input(fault).about(&pair.fixed));
            }
        }
        (pair.from, pair.fixed) = (version_label(host, &versions)?, versions.fixed.name.clone());
        let known = subjects.iter().position(|known| *known == versions.fixed);
        olds.push(OldVersion {
            subject: versions.old,
            fixed: known.unwrap_or(subjects.len()),
        });
        subjects.extend(known.is_none().then_some(versions.fixed));
    }
    check_names(&Vec::from_iter(
        subjects.iter().map(|subject| &*subject.name),
    ))?;
    Ok(olds)
}

impl OldVersion {
    /// Finds and stores the faults that were fixed since this version, unless they are stored.
    pub fn find_faults(
        &self,
        measurer: &Measurer,
        subjects: &[Subject],
        measured: &[Measured],
    ) -> Result<(), Failure> {
        let versions = Versions {
            fixed: subjects[self.fixed].clone(),
            old: self.subject.clone(),
        };
        let inputs = &measured[self.fixed].measurement.kills().inputs;
        measurer.find_faults(&versions, Some(inputs)).map(drop)
    }
}

impl ChosenFaults {
    /// Reads a subject's stored faults: those that its `pairs` ask for, or with no pair all.
    pub fn of(measured: &Measured, pairs: &[Pair]) -> Result<Self, Failure> {
        let own = Vec::from_iter(pairs.iter().filter(|pair| pair.fixed == measured.name));
        let mut chosen = Self {
            are_unasked: own.is_empty(),
            ..Self::default()
        };
        for found in measured.stored_faults()? {
            let pair = own.iter().find(|pair| pair.from == found.from);
            if pair.is_none() && !own.is_empty() {
                continue;
            }
            let faults = found.faults.faults;
            let missing = pair.iter().flat_map(|pair| pair.missing_among(&faults));
            chosen.missing.extend(missing.map(String::from));
            let mut faults = measured.kept_faults(faults)?;
            faults.retain(|fault| pair.is_none_or(|pair| pair.takes(fault)));
            // Two old versions may both lack one fix.
            faults.retain(|fault| {
                !chosen
                    .faults
                    .iter()
                    .any(|known| known.changes == fault.changes)
            });
            let kinds = faults
                .iter()
                .map(|fault| pair.and_then(|pair| pair.kind_of(fault)));
            chosen.kinds.extend(kinds);
            chosen.faults.extend(faults);
            chosen.from.push(found.from);
        }
        Ok(chosen)
    }

    /// Tells the user of faults that were not asked for, and of those that do not count for `scorer`.
    pub fn tell(&self, host: &Host, subject: &str, scorer: &Scorer) {
        let Some(scored) = scorer.real_faults().map(|faults| faults.list().len()) else {
            return;
        };
        let (reporter, from) = (host.reporter, self.from.join(" and "));
        if self.are_unasked {
            let faults = counted(scored, "real fault");
            reporter.note(&format!(
                "{subject}: suites are also scored on {faults}, fixed since {from}"
            ));
        } else if self.faults.is_empty() {
            reporter.warn(&format!(
                "{subject}: no fault since {from} counts; `lab faults` says why"
            ));
        }
        for name in &self.missing {
            reporter.warn(&format!(
                "{subject}: no fault since {from} is called `{name}`; `lab faults` lists them"
            ));
        }
        if let lost @ 1.. = self.faults.len() - scored {
            let faults = counted(lost, "real fault");
            reporter.note(&format!(
                "{subject}: {faults} left out, with no trigger that counts in the pool"
            ));
        }
    }
}

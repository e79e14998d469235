//! Loads a stored measurement from its folder, with no look at the subject's code.

use std::path::Path;

use lab_model::{Completeness, Coverage, KillMatrix, Measurement, Reads, TestStates};
use lab_producer::{Origin, Selection, Subject};
use lab_store::FoundPart;
use serde_json::Map;

use super::catalog::{Catalog, Chosen, Wanted};
use super::measured::{Measured, Stored, identity_in, provenance};
use crate::failure::Failure;
use crate::host::Host;
use crate::rescoring::Keep;

/// Loads the measurement of a subject that is a measurement's folder, narrowed by the subject's
/// selection. For a project it gives `None`.
pub fn load_subject(
    host: &Host,
    subject: &Subject,
    wanted: &Wanted,
) -> Result<Option<Measured>, Failure> {
    let Origin::Stored(path) = &subject.origin else {
        return Ok(None);
    };
    let measured = load_folder(host, &subject.name, path, wanted, &subject.selection);
    measured
        .map(Some)
        .map_err(|failure| failure.about(path.display()))
}

/// Loads the wanted measurement in a folder, and narrows it by the filters of a selection.
pub(crate) fn load_folder(
    host: &Host,
    name: &str,
    path: &Path,
    wanted: &Wanted,
    selection: &Selection,
) -> Result<Measured, Failure> {
    let catalog = Catalog::read(path)?;
    let mut measured = load(name, &catalog.choose(wanted)?, wanted.cap)?;
    measured.given_as = Some(lab_store::subject_folder(path).into());
    let mut keep = Keep::of_selection(selection, &measured.identity.selection)?;
    keep.no_doctests &= measured.whole().has_doctests();
    if keep.is_all() {
        return Ok(measured);
    }
    Measured::check_filters(host, &keep, std::slice::from_ref(&measured))?;
    measured.narrowed(&keep)
}

/// Reads the chosen parts, whose states must be kept up to this `cap`.
pub(crate) fn load(name: &str, chosen: &Chosen, cap: u32) -> Result<Measured, Failure> {
    let coverage = chosen.states.map(FoundPart::load::<Coverage>).transpose()?;
    let kills = chosen
        .outcomes
        .map(FoundPart::load::<KillMatrix>)
        .transpose()?;
    let mut coverage =
        coverage.unwrap_or_else(|| no_coverage(kills.iter().flat_map(|kills| &kills.tests)));
    let kills = kills.unwrap_or_else(|| KillMatrix {
        tests: coverage
            .tests
            .iter()
            .map(|test| test.name.clone())
            .collect(),
        ..KillMatrix::default()
    });
    if coverage.reads.is_unavailable || coverage.lines.is_empty() {
        coverage.cap = coverage.cap.max(cap);
    } else if coverage.cap < cap {
        let kept = coverage.cap;
        return Err(Failure::input(format!(
            "it keeps {kept} states of a line, and the point function needs {cap}; \
             give one up to linear:{kept}, or measure the project with that --paf"
        )));
    }
    let parts = Vec::from_iter(chosen.outcomes.into_iter().chain(chosen.states));
    let mut settings = Map::new();
    for part in &parts {
        settings.extend(part.key.settings.as_object().cloned().unwrap_or_default());
    }
    // Neither changes a score.
    settings.retain(|key, value| key != "cap" && !(key == "effort" && value == "matrix"));
    if kills.completeness == Completeness::FirstKills {
        settings.insert("first-kills".into(), true.into());
    }
    let identity = identity_in(&parts[0].key);
    let stored = |part: &FoundPart| Stored {
        folder: part.folder.display().to_string(),
        reused: true,
    };
    Ok(Measured {
        name: name.into(),
        provenance: provenance(name, &identity, &settings),
        identity,
        measurement: Measurement::new(coverage, kills),
        states: chosen.states.map(stored),
        outcomes: chosen.outcomes.map(stored),
        given_as: None,
        dropped_tests: Vec::new(),
        filters: Vec::new(),
    })
}

/// The coverage of tests of which only the kills are known.
fn no_coverage<'a>(tests: impl IntoIterator<Item = &'a String>) -> Coverage {
    let test = |name: &String| TestStates {
        name: name.clone(),
        lines: Vec::new(),
    };
    Coverage {
        tests: tests.into_iter().map(test).collect(),
        reads: Reads {
            is_unavailable: true,
            ..Reads::default()
        },
        ..Coverage::default()
    }
}

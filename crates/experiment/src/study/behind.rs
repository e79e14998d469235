//! Finds the measurement that a suite file was drawn from.

use std::path::Path;

use lab_producer::StateSettings;
use lab_store::{Pooled, Store};
use serde::Deserialize;

use crate::definition::Settings;
use crate::failure::Failure;
use crate::measure::{Measured, load_stored, whole_matrix};

/// Loads the measurement that lies beside the file of these suites, even if the code has changed
/// since. It comes with the settings by which the suites were scored.
pub fn measurement_behind(pooled: &Pooled) -> Result<Option<(Settings, Measured)>, Failure> {
    let recorded = &pooled.table.provenance;
    let settings = Settings::deserialize(&recorded.settings).ok();
    let Some((settings, digest)) = settings.zip(recorded.subject_digest.as_deref()) else {
        return Ok(None);
    };
    let store = Store::at(&pooled.files[0].parent().unwrap_or(Path::new("")).join("."));
    let states = StateSettings {
        depth: settings.depth,
        cap: settings.scoring.paf.cap(),
    };
    let outcomes = whole_matrix(settings.operators);
    let measured = load_stored(&store, &recorded.subject, Some(digest), states, outcomes)?;
    Ok(measured.map(|measured| (settings, measured)))
}

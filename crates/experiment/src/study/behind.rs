//! Finds the measurement that a suite file was drawn from.

use lab_store::Pooled;
use serde::Deserialize;
use serde_json::json;

use crate::definition::{Experiment, Settings};
use crate::failure::Failure;
use crate::measure::{Catalog, Measured, Wanted, Wish, load};

/// Loads the whole measurement that lies beside the file of these suites, even if the code has
/// changed since. It comes with the settings by which the suites were scored.
pub fn measurement_behind(pooled: &Pooled) -> Result<Option<(Settings, Measured)>, Failure> {
    let recorded = &pooled.table.provenance;
    let Some((own, digest)) = recorded
        .settings
        .as_object()
        .zip(recorded.subject_digest.as_deref())
    else {
        return Ok(None);
    };
    // An imported measurement has no depth, and may have operators that lab does not know.
    let operators = Option::deserialize(&recorded.settings["operators"]).unwrap_or_default();
    let depth = Option::deserialize(&recorded.settings["depth"]).unwrap_or_default();
    let defaults = Experiment::default().settings();
    let mut all = own.clone();
    all.insert(
        "operators".into(),
        json!(operators.unwrap_or(defaults.operators)),
    );
    all.insert("depth".into(), json!(depth.unwrap_or(defaults.depth)));
    let Ok(settings) = Settings::deserialize(json!(all)) else {
        return Ok(None);
    };
    let mut catalog = Catalog::read(&pooled.files[0].with_file_name(&recorded.subject))?;
    catalog.retain_digest(digest);
    let wanted = Wanted {
        operators: Wish::of(operators, defaults.operators),
        depth: Wish::of(depth, defaults.depth),
        cap: settings.scoring.paf.cap(),
    };
    let Some(chosen) = catalog
        .choose(&wanted)
        .ok()
        .filter(|chosen| chosen.has_cap(wanted.cap))
    else {
        return Ok(None);
    };
    Ok(Some((
        settings,
        load(&recorded.subject, &chosen, wanted.cap)?,
    )))
}

//! Says what is lost when a suite file is replaced.

use std::collections::BTreeMap;
use std::path::Path;

use lab_model::Provenance;
use lab_report::counted;
use lab_store::{Drawn, SuiteFileDesign};
use serde_json::Value;

/// A note on how the suites in `file` differ from those that are about to replace them. There is
/// none if the file is missing, or was made in the same way.
pub fn replacement_note(file: &Path, provenance: &Provenance, drawn: &Drawn) -> Option<String> {
    if !file.exists() {
        return None;
    }
    let (subject, shown) = (&provenance.subject, file.display());
    let Ok(old) = SuiteFileDesign::read(file, subject) else {
        return Some(format!(
            "{subject}: replaced {shown}, which held no suites that lab can read"
        ));
    };
    let mut counts = BTreeMap::new();
    for suite in drawn.suites {
        *counts.entry(suite.tests.len() as u32).or_default() += 1;
    }
    let new = SuiteFileDesign {
        provenance: provenance.clone(),
        counts,
        metrics: Vec::from_iter(drawn.metrics.iter().map(|metric| metric.name.clone())),
    };
    let differences = differences(&old, &new);
    (!differences.is_empty()).then(|| {
        format!(
            "{subject}: replaced the {} in {shown}, which had other settings: {}; another --out keeps both",
            counted(old.counts.values().sum(), "suite"),
            differences.join(", ")
        )
    })
}

/// Names each setting of `old` that `new` does not share.
fn differences(old: &SuiteFileDesign, new: &SuiteFileDesign) -> Vec<String> {
    let (before, now) = (&old.provenance, &new.provenance);
    let mut differences = Vec::new();
    for ((flag, was), (_, is)) in design_flags(old).into_iter().zip(design_flags(new)) {
        if was != is {
            differences.push(format!("--{flag} {was} (now {is})"));
        }
    }
    let [had, has] = [before, now].map(|made| made.settings.as_object().into_iter().flatten());
    let added = has.filter(|(flag, _)| before.settings[flag].is_null());
    let shown = |value: &Value| match value {
        Value::Null => "unset".into(),
        _ => value.to_string().replace(['"', '[', ']'], ""),
    };
    for (flag, _) in had.chain(added) {
        let (was, is) = (&before.settings[flag], &now.settings[flag]);
        if flag != "outside" && was != is {
            differences.push(format!("--{flag} {} (now {})", shown(was), shown(is)));
        }
    }
    if before.settings["outside"] != now.settings["outside"] {
        differences.push("other tables for --outside".into());
    } else if old.metrics != new.metrics {
        differences.push("other criteria".into());
    }
    if before.toolchain != now.toolchain {
        differences.extend(before.toolchain.clone());
    } else if !before.selection.is_null() && before.selection != now.selection {
        differences.push("another selection of code or tests".into());
    } else if before.subject_digest != now.subject_digest {
        differences.push("another state of the code, of its build or of lab".into());
    }
    differences
}

/// The flags of `lab sample` that draw these suites, each with its value.
fn design_flags(design: &SuiteFileDesign) -> [(&'static str, String); 3] {
    let sizes = Vec::from_iter(design.counts.keys().map(u32::to_string));
    let count = design.counts.values().max().unwrap_or(&0);
    let seeds = Vec::from_iter(design.provenance.seeds.iter().map(u64::to_string));
    [
        ("sizes", sizes.join(",")),
        ("count", count.to_string()),
        ("seed", seeds.join(",")),
    ]
}

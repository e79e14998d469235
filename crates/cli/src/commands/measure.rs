//! `lab measure`.

use std::path::Path;

use lab_rust_producer::StateSettings;
use lab_store::Store;
use serde_json::{Value, json};

use crate::arguments::{Format, Measure};
use crate::failure::Failure;
use crate::laboratory::{self, Measured};
use crate::terminal::{self, percent};
use crate::{account, subjects};

pub fn run(arguments: &Measure, format: Format) -> Result<(), Failure> {
    let subjects = subjects::resolve(&arguments.subjects, Path::new(""), &arguments.select)?;
    let store = Store::open(&arguments.out)?;
    let states = StateSettings {
        depth: arguments.states.depth,
        cap: arguments.states.paf.cap(),
    };
    let all =
        laboratory::measure_all(&store, &subjects, (states, arguments.operators), |_| Ok(()))?;
    match format {
        Format::Text => terminal::print(&summary(&all)),
        Format::Json => {
            terminal::print_json(&json!({ "subjects": Value::from_iter(all.iter().map(to_json)) }))
        }
    }
}

/// The size of each measurement, and how much it could not see.
pub fn summary<'a>(all: impl IntoIterator<Item = &'a Measured>) -> String {
    let heading = [
        "Subject",
        "Tests",
        "Lines",
        "Viable mutants",
        "Detected",
        "Pairs run",
        "Unread variables",
    ];
    let row = |it: &Measured| {
        let (coverage, kills) = (it.measurement.coverage(), it.measurement.kills());
        vec![
            it.name.clone(),
            kills.tests.len().to_string(),
            coverage.lines.len().to_string(),
            kills.score().denominator.to_string(),
            kills.score().numerator.to_string(),
            kills.cells.len().to_string(),
            percent(coverage.reads.unread()),
        ]
    };
    terminal::table(&heading, 1, all.into_iter().map(row))
}

pub fn to_json(it: &Measured) -> Value {
    let (coverage, kills) = (it.measurement.coverage(), it.measurement.kills());
    json!({
        "subject": it.name,
        "subject_digest": it.identity.digest,
        "toolchain": it.identity.toolchain,
        "states": it.halves[0],
        "outcomes": it.halves[1],
        "tests": kills.tests.len(),
        "lines": coverage.lines.len(),
        "mutants": account::mutants_json(kills),
        "detected": kills.score().numerator,
        "pairs": kills.cells.len(),
        "reads": account::reads_json(&coverage.reads),
        "omissions": account::omissions_json(&account::joined(coverage, kills)),
    })
}

//! `lab measure`.

use std::path::Path;

use lab_report::{Table, counted, percent};
use serde_json::{Value, json};

use crate::arguments::MeasureOrShard;
use crate::experiment::Experiment;
use crate::failure::Failure;
use crate::format::Format;
use crate::laboratory::{Measured, MeasuredShard};
use crate::terminal;
use crate::{account, subjects};

pub fn run(
    MeasureOrShard { measure, shard }: &MeasureOrShard,
    format: Format,
) -> Result<(), Failure> {
    let subjects = subjects::resolve(&measure.subjects, Path::new(""), &measure.select)?;
    let laboratory = Experiment::from(measure).laboratory(&measure.out, &measure.shortcuts)?;
    let Some(shard) = *shard else {
        return print(
            &laboratory.measure_all(&subjects, |_, _, _| Ok(()))?,
            format,
        );
    };
    let parts = subjects
        .iter()
        .map(|it| laboratory.measure_shard(it, shard));
    print_shards(&parts.collect::<Result<Vec<_>, _>>()?, format)
}

pub fn print(all: &[Measured], format: Format) -> Result<(), Failure> {
    match format {
        Format::Json => {
            terminal::print_json(&json!({ "subjects": Value::from_iter(all.iter().map(to_json)) }))
        }
        _ => terminal::print_tables(&[summary(all)], format),
    }
}

pub fn print_shards(parts: &[MeasuredShard], format: Format) -> Result<(), Failure> {
    let line = |it: &MeasuredShard| {
        let (pairs, folder) = (counted(it.pairs, "pair"), &it.outcomes.folder);
        format!(
            "Shard {} of {} has {pairs}, in {folder}\n",
            it.shard, it.subject
        )
    };
    match format {
        Format::Json => terminal::print_json(&json!({ "subjects": parts })),
        _ => terminal::print(
            &(parts.iter().map(line).collect::<String>() + "`lab merge` joins the shards."),
        ),
    }
}

/// The size of each measurement, and how much it could not see.
pub fn summary<'a>(all: impl IntoIterator<Item = &'a Measured>) -> Table {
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
    Table::new(&heading, 1, all.into_iter().map(row))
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
        "confinement": kills.confinement,
        "pairs": kills.cells.len(),
        "reads": account::reads_json(&coverage.reads),
        "omissions": account::omissions_json(&it.omissions()),
    })
}

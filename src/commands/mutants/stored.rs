//! `lab mutants` on a stored measurement.

use std::collections::BTreeMap;

use clap::ArgMatches;
use lab_experiment::Failure;
use lab_experiment::measure::{Wanted, load_subject};
use lab_model::{KillMatrix, Provenance};
use lab_producer::Subject;
use lab_report::counted;

use super::args::Args;
use crate::flags::wished_operators;
use crate::host::HOST;

/// The mutants that the flags select in a stored measurement.
pub struct StoredMutants {
    pub matrix: KillMatrix,
    pub sources: BTreeMap<String, String>,
    pub provenance: Provenance,
}

/// Reads the mutants of a subject that is a stored measurement. For a project it gives `None`.
pub fn load(
    subject: &Subject,
    arguments: &Args,
    given: &ArgMatches,
) -> Result<Option<StoredMutants>, Failure> {
    for (flag, is_given) in [
        ("--patch", arguments.patch),
        ("--since", arguments.since.is_some()),
        ("--in-diff", arguments.in_diff.is_some()),
        ("--baseline", arguments.baseline.is_some()),
        ("--save-baseline", arguments.save_baseline.is_some()),
        ("--output", arguments.output.is_some()),
    ] {
        if is_given {
            subject.require_project(flag)?;
        }
    }
    let wanted = Wanted::kills(wished_operators(arguments.operators, given));
    let Some(measured) = load_subject(&HOST, subject, &wanted)? else {
        if arguments.scoring_settings().keep.state_mutants {
            return Err(Failure::input(
                "--state-mutants needs the coverage too; run `lab sample --state-mutants`, and name \
                 the folder of that measurement",
            ));
        }
        return Ok(None);
    };
    if arguments.matrix {
        measured.require_all_kills()?;
    }
    let measured = measured.rescore(&HOST, &arguments.scoring_settings())?;
    let (mut matrix, mut provenance) = (measured.measurement.kills().clone(), measured.provenance);
    if let Some(settings) = provenance.settings.as_object_mut() {
        settings.shift_remove("depth");
    }
    if let Some(start) = &arguments.id {
        let is_whole = matrix.mutants.iter().any(|mutant| mutant.id == *start);
        matrix.retain_mutants(|mutant| {
            mutant.id == *start || !is_whole && mutant.id.starts_with(start)
        });
        if matrix.mutants.len() != 1 {
            return Err(Failure::input(format!(
                "`{start}` starts the id of {} in {}; give a whole id, as --list shows them",
                counted(matrix.mutants.len(), "mutant"),
                subject.name
            )));
        }
        provenance.settings["id"] = start.as_str().into();
    }
    if let Some(shard) = arguments.shard {
        shard.narrow(&mut matrix);
        provenance.settings["shard"] = shard.to_string().into();
    }
    if arguments.list {
        matrix.cells.clear();
    }
    HOST.reporter.omissions(&subject.name, &matrix.omissions);
    Ok(Some(StoredMutants {
        sources: measured.measurement.coverage().sources.clone(),
        matrix,
        provenance,
    }))
}

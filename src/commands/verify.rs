//! `lab verify`.

use lab_model::OperatorSet;
use lab_model::{Coverage, KillMatrix, Omission};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::Sample;
use lab_producer::Scope;
use lab_producer::{Finding, Subject, Verification};
use lab_report::counted;
use lab_report::mutants::describe;
use serde_json::{Value, json};

use super::mutants;
use crate::arguments::Verify;
use crate::experiment::Experiment;
use crate::failure::{Exit, Failure};
use crate::format::Format;
use crate::laboratory::{self, provenance};
use crate::terminal;
use crate::{account, subjects};
use lab_producer::OpenSubject;

/// The measurement under check.
struct Checked {
    coverage: Coverage,
    matrix: KillMatrix,
    /// Where its outcomes are stored, if they are.
    folder: Option<String>,
}

pub fn run(arguments: &Verify, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let sample = Sample {
        count: if arguments.all {
            usize::MAX
        } else {
            arguments.count as usize
        },
        seed: arguments.seed,
    };
    let (checked, result) =
        laboratory::with_producer(&subject, &arguments.shortcuts.turned_off(), |producer| {
            let checked = stored_or_fresh(producer, &subject, arguments, sample)?;
            let result = producer
                .project()?
                .verify(&checked.coverage, &checked.matrix, sample)?;
            Ok((checked, result))
        })?;
    let omissions = account::joined(&checked.coverage, &checked.matrix);
    account::report(&subject.name, &omissions);
    let (excused, differences): (Vec<_>, Vec<_>) =
        result.findings.iter().partition(|it| it.excuse.is_some());
    let findings = [&differences[..], &excused];
    match format {
        Format::Json => terminal::print_json(&to_json(
            &subject.name,
            &checked,
            &result,
            findings,
            &omissions,
        ))?,
        _ => terminal::print(&to_text(&checked, &result, findings))?,
    }
    match differences.len() {
        0 => Ok(()),
        count => Err(Failure {
            exit: Exit::Check,
            message: format!(
                "{}: the measurement is wrong in {}; do not rely on it, and please report this",
                subject.name,
                counted(count, "place")
            ),
        }),
    }
}

fn stored_or_fresh(
    producer: &OpenSubject,
    subject: &Subject,
    arguments: &Verify,
    sample: Sample,
) -> Result<Checked, Failure> {
    let laboratory =
        Experiment::default().reading_laboratory(&arguments.out, &arguments.shortcuts)?;
    let identity = producer.identify()?;
    let key = provenance(&subject.name, &identity, &laboratory.states);
    let (coverage, _) = laboratory.stored_or_fresh(subject, &key, || {
        Ok(producer.project()?.observe(&laboratory.states)?)
    })?;
    let presets = [
        OperatorSet::Pit,
        OperatorSet::All,
        OperatorSet::CargoMutants,
    ]
    .into_iter();
    for operators in presets.filter(|&it| arguments.operators.is_none_or(|wanted| wanted == it)) {
        let effort = Effort::Matrix;
        let key = provenance(
            &subject.name,
            &identity,
            &KillSettings { operators, effort },
        );
        if let Some(matrix) = laboratory.up_to_date(subject, &key)? {
            let folder = Some(
                laboratory
                    .store
                    .folder::<KillMatrix>(&key)
                    .display()
                    .to_string(),
            );
            return Ok(Checked {
                coverage,
                matrix,
                folder,
            });
        }
    }
    let settings = KillSettings {
        operators: arguments.operators.unwrap_or(OperatorSet::All),
        effort: Effort::Sample(sample),
    };
    Ok(Checked {
        matrix: producer.project()?.mutate(&settings, &Scope::default())?,
        folder: None,
        coverage,
    })
}

fn to_text(
    checked: &Checked,
    result: &Verification,
    [differences, excused]: [&[&Finding]; 2],
) -> String {
    let mut text = String::new();
    for it in excused.iter().chain(differences) {
        let label = if it.excuse.is_some() {
            "excused"
        } else {
            "DIFFERS"
        };
        text += &match it.mutant {
            Some(id) => describe(&checked.matrix.mutants[id.0 as usize], label),
            None => format!("{label:<10} on the unchanged code\n"),
        };
        let what = it.test.as_deref().unwrap_or("the build");
        let excuse = it.excuse.map_or(String::new(), |it| format!(" ({it})"));
        text += &format!(
            "{:<10} {what}: measured {}, plain {}{excuse}\n",
            "", it.measured, it.plain
        );
    }
    format!(
        "{text}Checked {} in {}, {}, and {} on the unchanged code, against {}.\n{}, {} excused",
        counted(result.mutants, "mutant"),
        counted(result.cells, "cell"),
        counted(result.unviable, "unviable mutant"),
        counted(result.tests, "test"),
        checked.folder.as_deref().unwrap_or("a fresh measurement"),
        counted(differences.len(), "difference"),
        excused.len(),
    )
}

fn to_json(
    subject: &str,
    checked: &Checked,
    result: &Verification,
    findings: [&[&Finding]; 2],
    omissions: &[Omission],
) -> Value {
    let finding = |it: &&Finding| {
        let mutant = it
            .mutant
            .map(|id| mutants::edit_json(&checked.matrix.mutants[id.0 as usize]));
        json!({
            "mutant": mutant, "test": it.test,
            "measured": it.measured, "plain": it.plain, "reason": it.excuse,
        })
    };
    let [differences, excused] = findings.map(|it| Value::from_iter(it.iter().map(finding)));
    json!({
        "subject": subject,
        "measurement": checked.folder,
        "mutants": account::mutants_json(&checked.matrix),
        "mutants_checked": result.mutants,
        "cells_checked": result.cells,
        "unviable_checked": result.unviable,
        "tests_checked": result.tests,
        "differences": differences,
        "excused": excused,
        "omissions": account::omissions_json(omissions),
    })
}

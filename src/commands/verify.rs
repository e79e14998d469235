//! `lab verify`.

use std::path::PathBuf;

use clap::value_parser;
use lab_experiment::Failure;
use lab_experiment::definition::{DEFAULT_SEED, Experiment};
use lab_experiment::measure::{Measurer, all_omissions, provenance_of};
use lab_model::{KillMatrix, OperatorSet};
use lab_producer::{Finding, Sample};
use lab_report::counted;
use lab_report::mutants::describe;
use lab_report::omissions::{self, OmissionJson};
use serde::Serialize;

use crate::flags::{Select, Shortcuts};
use crate::host::HOST;
use crate::print::json::{EditJson, MutantCounts};
use crate::print::{Format, terminal};

/// The sets of mutation operators whose stored kill matrix is checked, in order of preference.
const PREFERRED: [OperatorSet; 3] = [
    OperatorSet::Pit,
    OperatorSet::All,
    OperatorSet::CargoMutants,
];

#[derive(clap::Args)]
pub struct Args {
    /// What to check [default: the enclosing project]
    subject: Option<String>,
    /// How many viable mutants are checked, beside a fifth as many unviable ones
    #[arg(long, default_value_t = 25, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    count: u32,
    /// Check every mutant
    #[arg(long, conflicts_with = "count")]
    all: bool,
    /// The same seed checks the same mutants
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    seed: u64,
    /// The mutation operators: pit, cargo-mutants or all [default: those of a stored measurement, or
    /// else all]
    #[arg(long, value_name = "SET")]
    operators: Option<OperatorSet>,
    /// If this folder holds a measurement of the subject as it is, that one is checked
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
}

#[derive(Serialize)]
struct VerifyJson<'a> {
    subject: &'a str,
    /// The folder of the kill matrix that was checked, if it was a stored one.
    measurement: Option<&'a str>,
    mutants: MutantCounts,
    mutants_checked: usize,
    cells_checked: usize,
    unviable_checked: usize,
    tests_checked: usize,
    differences: Vec<FindingJson<'a>>,
    excused: Vec<FindingJson<'a>>,
    omissions: Vec<OmissionJson>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    mutant: Option<EditJson<'a>>,
    test: Option<&'a str>,
    measured: &'a str,
    plain: &'a str,
    reason: Option<&'a str>,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let subject = arguments.select.subject(&arguments.subject)?;
    let count = if arguments.all {
        usize::MAX
    } else {
        arguments.count as usize
    };
    let sample = Sample {
        count,
        seed: arguments.seed,
    };
    let without = arguments.shortcuts.turned_off();
    let measurer = Measurer::reading(&HOST, &Experiment::default(), &arguments.out, without)?;
    let preferred = arguments
        .operators
        .map_or(PREFERRED.into(), |chosen| vec![chosen]);
    let fresh = arguments.operators.unwrap_or(OperatorSet::All);
    let (coverage, matrix, stored, result, mut provenance) =
        measurer.with_subject(&subject, |subject| {
            let (coverage, matrix, stored) =
                measurer.to_verify(&subject, &preferred, fresh, sample)?;
            let result = subject.project()?.verify(&coverage, &matrix, sample)?;
            let settings = serde_json::json!({ "operators": arguments.operators });
            Ok((
                coverage,
                matrix,
                stored,
                result,
                provenance_of(subject.open, &settings)?,
            ))
        })?;
    provenance.seeds.push(arguments.seed);
    let omissions = all_omissions(&coverage, &matrix);
    HOST.reporter.omissions(&subject.name, &omissions);

    let (excused, differences): (Vec<_>, Vec<_>) = result
        .findings
        .iter()
        .partition(|finding| finding.excuse.is_some());
    let folder = stored.reused.then_some(&*stored.folder);
    if format == Format::Json {
        terminal::print_traced_json(
            VerifyJson {
                subject: &subject.name,
                measurement: folder,
                mutants: MutantCounts::from(&matrix),
                mutants_checked: result.mutants,
                cells_checked: result.cells,
                unviable_checked: result.unviable,
                tests_checked: result.tests,
                differences: to_json(&differences, &matrix),
                excused: to_json(&excused, &matrix),
                omissions: omissions::to_json(&omissions),
            },
            &provenance,
        )?;
    } else {
        let findings = excused.iter().chain(&differences);
        terminal::print(&format!(
            "{}Built {} as plain edits, and compared {} with {}.\n\
             Also checked {}, and {} on the unchanged code.\n{}, {} excused{}",
            String::from_iter(findings.map(|finding| to_text(finding, &matrix))),
            counted(result.mutants, "mutant"),
            counted(result.cells, "test result"),
            folder.unwrap_or("a fresh measurement"),
            counted(result.unviable, "unviable mutant"),
            counted(result.tests, "test"),
            counted(differences.len(), "difference"),
            excused.len(),
            verdict(differences.len(), excused.len(), arguments.all),
        ))?;
    }
    if differences.is_empty() {
        return Ok(());
    }
    let (name, places) = (&subject.name, counted(differences.len(), "place"));
    Err(Failure::check(format!(
        "{name}: the measurement is wrong in {places}; do not rely on it, and please report this"
    )))
}

/// The closing lines of the text. Differences get theirs from the failure that follows.
fn verdict(differences: usize, excused: usize, is_complete: bool) -> String {
    if differences > 0 {
        return String::new();
    }
    let except = if excused > 0 {
        ", but where an excuse above says why it cannot"
    } else {
        ""
    };
    let next = if is_complete {
        "`lab mutants` shows what to fix first"
    } else {
        "--all checks every mutant, and `lab mutants` shows what to fix first"
    };
    format!(
        "\nVerdict: in all that was checked, lab's results are those of the ordinary tests on the edited code{except}.\nNext: {next}."
    )
}

fn to_text(finding: &Finding, matrix: &KillMatrix) -> String {
    let (label, excuse) = match finding.excuse {
        Some(excuse) => ("excused", format!(" ({excuse})")),
        None => ("DIFFERS", String::new()),
    };
    let place = match finding.mutant {
        Some(id) => describe(&matrix.mutants[id.0 as usize], label),
        None => format!("{label:<10} on the unchanged code\n"),
    };
    let what = finding.test.as_deref().unwrap_or("the build");
    let (measured, plain) = (finding.measured, finding.plain);
    format!(
        "{place}{:<10} {what}: measured {measured}, plain {plain}{excuse}\n",
        ""
    )
}

fn to_json<'a>(findings: &[&'a Finding], matrix: &'a KillMatrix) -> Vec<FindingJson<'a>> {
    let entry = |finding: &&'a Finding| FindingJson {
        mutant: finding
            .mutant
            .map(|id| EditJson::from(&matrix.mutants[id.0 as usize])),
        test: finding.test.as_deref(),
        measured: finding.measured,
        plain: finding.plain,
        reason: finding.excuse,
    };
    findings.iter().map(entry).collect()
}

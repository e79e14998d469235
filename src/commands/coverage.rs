//! `lab coverage`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::ArgMatches;
use lab_experiment::gate::{self, Requirement};
use lab_experiment::measure::{all_omissions, provenance_of};
use lab_experiment::subjects::ConfigFile;
use lab_experiment::{Failure, criteria};
use lab_import::KnownTests;
use lab_model::{Coverage, Definition, Evidence, KillMatrix, Measurement, Omission, OperatorSet};
use lab_model::{Paf, Provenance, Ratio, Role, TestId};
use lab_producer::{Effort, KillSettings, Origin, Project, Scope, Subject};
use lab_report::coverage::MissingLines;
use lab_report::formats::csv;
use lab_report::formats::plain::paragraphs;
use lab_report::omissions::{self, OmissionJson};
use lab_report::{Table, coverage as text, label, one_line};
use serde::Serialize;

use crate::flags::hints::about_same_mutants;
use crate::flags::{OUTSIDE, Select, Shortcuts, StateFlags, custom_metrics};
use crate::host::HOST;
use crate::print::export::ExportFlags;
use crate::print::json::{Object, ReadsJson};
use crate::print::{Format, files, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// What to observe [default: the enclosing project]
    subject: Option<String>,
    /// Only these beside lc, psc and decision, or all [default: those that one run of the
    /// unchanged code gives]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    criteria: Vec<String>,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    outside: Vec<PathBuf>,
    /// Exit with 1 if line coverage is under this, or another criterion, as in decision=80; may be repeated
    #[arg(long, value_name = "[NAME=]PERCENT")]
    fail_under: Vec<Requirement>,
    /// Write the result to this file, and not to stdout
    #[arg(long, value_name = "FILE")]
    output_path: Option<PathBuf>,
    #[command(flatten)]
    export: ExportFlags,
    /// The mutation operators of weak_mutation: pit, cargo-mutants or all
    #[arg(long, default_value = "pit", value_name = "SET")]
    operators: OperatorSet,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
}

/// The coverage of all tests together by each criterion, with the criterion's name.
type Totals = [(String, Ratio)];

#[derive(Serialize)]
struct CoverageJson<'a> {
    subject: &'a str,
    #[serde(flatten)]
    scores: Object<'a, Option<f64>>,
    counts: Object<'a, CountJson>,
    paf: &'a Paf,
    cap: u32,
    tests: Vec<&'a str>,
    lines: Vec<LineJson<'a>>,
    reads: ReadsJson,
    omissions: Vec<OmissionJson>,
}

#[derive(Serialize)]
struct CountJson {
    points: u64,
    possible: u64,
}

#[derive(Serialize)]
struct LineJson<'a> {
    file: &'a str,
    line: u32,
    states: u32,
    measured: bool,
}

/// Runs the command. `given` holds its arguments as typed, for the command that it suggests.
pub fn run(arguments: &Args, given: &ArgMatches, format: Format) -> Result<(), Failure> {
    let formats = [Format::TABULAR, &[Format::Lcov, Format::Cobertura]].concat();
    format.check(&formats)?;
    let export = arguments.export.prepare("coverage", &formats)?;
    // What a team keeps from mutation is not what it keeps from coverage.
    let (mut subject, _) = arguments
        .select
        .configured_subject(&arguments.subject, ConfigFile::None)?;
    subject.selection.heeds_coverage_off = true;
    let custom = custom_metrics(&arguments.outside, &subject)?;
    let is_default = |role| matches!(role, Role::Coverage | Role::Placebo);
    let chosen = criteria::choose(&arguments.criteria, &custom.names(), is_default)?;
    let built_in = chosen.iter().map(|criterion| criterion.name);
    let known = Vec::from_iter(built_in.chain(custom.names()));
    let mut required = Vec::new();
    for Requirement { criterion, least } in &arguments.fail_under {
        required.push((criteria::find(criterion, &known)?, *least));
    }
    let needs_mutants = chosen
        .iter()
        .any(|criterion| criterion.role == Role::Mutation);
    let mut settings =
        serde_json::json!({ "depth": arguments.states.depth, "paf": arguments.states.paf });
    if needs_mutants {
        settings["operators"] = serde_json::json!(arguments.operators);
    }
    let (measurement, provenance) =
        HOST.with_subject(&subject, &arguments.shortcuts.turned_off(), |open| {
            let (project, provenance) = (open.project()?, provenance_of(open, &settings)?);
            Ok((observe(project, arguments, needs_mutants)?, [provenance]))
        })?;

    let coverage = measurement.coverage();
    let kills = measurement.kills();
    let paf = &arguments.states.paf;
    let omissions = all_omissions(coverage, kills);
    HOST.reporter.omissions(&subject.name, &omissions);
    let tests = KnownTests::new(&subject.name, coverage, &omissions);
    let custom = HOST.with_notices(|notices| custom.metrics(&tests, notices))?;
    let evidence = Evidence {
        coverage,
        kills,
        paf,
    };
    let metrics = chosen
        .iter()
        .filter_map(|criterion| criterion.metric(&evidence))
        .chain(custom);
    let all = Vec::from_iter((0..coverage.tests.len() as u32).map(TestId));
    let totals = Vec::from_iter(metrics.map(|metric| (metric.name, metric.criterion.score(&all))));
    let here = std::env::current_dir().unwrap_or_default();
    let root = root(&subject, &here);
    let print = |format| {
        let rows = totals
            .iter()
            .filter(|(name, _)| has_row(name, arguments, format));
        let criteria = text::table(rows);
        match format {
            Format::Text => terminal::print(&to_text(
                coverage,
                paf,
                &totals,
                criteria,
                &provenance,
                given,
            )?),
            Format::Json => terminal::print_traced_json(
                to_json(&subject.name, coverage, paf, &totals, &omissions),
                &provenance[0],
            ),
            Format::Csv => terminal::print(&csv::lines(coverage, &provenance[0])),
            Format::Lcov => terminal::print(&text::lcov(coverage, &root)),
            Format::Cobertura => {
                terminal::print(&text::cobertura(coverage, &here, &root, SystemTime::now()))
            }
            Format::Markdown => {
                let files = MissingLines::new(coverage, paf).table();
                terminal::print_tables(&[criteria, files], &provenance, format)
            }
            _ => terminal::print_tables(&[criteria], &provenance, format),
        }
    };
    match &arguments.output_path {
        Some(path) => terminal::into_file(create(path)?, path, false, || print(format))?,
        None => print(format)?,
    }
    export.write(print)?;

    if !required.is_empty() {
        gate::check_measurement(gate::FAIL_UNDER, &omissions)?;
    }
    if required
        .iter()
        .any(|(name, _)| has_role(name, Role::Mutation))
    {
        gate::check_believable(gate::FAIL_UNDER, kills)?;
    }
    for (name, least) in required {
        least.check(label(name), total(&totals, name)?, HOST.reporter)?;
    }
    Ok(())
}

/// Opens the file of `--output-path` as a shell's `>` would, so it may be a link or a device.
fn create(path: &Path) -> Result<File, Failure> {
    let file = fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create(path));
    file.map_err(|error| files::cannot_write(path, &error))
}

fn to_text(
    coverage: &Coverage,
    paf: &Paf,
    totals: &Totals,
    criteria: Table,
    provenance: &[Provenance],
    given: &ArgMatches,
) -> Result<String, Failure> {
    let (is_long, files) = (terminal::is_long(), MissingLines::new(coverage, paf));
    let (mut listing, mut next) = (String::new(), String::new());
    if is_long {
        listing = text::listing(coverage);
    } else {
        next += "--long shows the source, with the number of states of each line.\n";
    }
    let mutants = about_same_mutants("mutants", given);
    next += &one_line(&match files.worst_file() {
        Some(file) => format!(
            "Next: test the missing lines, of which {file} has most. `{mutants}` finds weak assertions."
        ),
        None => format!("Next: no line is missing, and `{mutants}` finds weak assertions."),
    });
    Ok(paragraphs([
        listing,
        "Line coverage (LC) and program state coverage (PSC) by file".into(),
        files.text(terminal::screen().width, is_long),
        format!(
            "{}\n{}",
            terminal::plain(&[criteria]),
            terminal::source(provenance)
        ),
        text::summary(coverage, paf, total(totals, "lc")?, total(totals, "psc")?),
        next,
    ]))
}

/// Runs the tests on the unchanged code. Mutants are built only for weak mutation, and never run.
fn observe(
    project: &dyn Project,
    arguments: &Args,
    needs_mutants: bool,
) -> Result<Measurement, Failure> {
    let coverage = project.observe(&arguments.states.settings())?;
    let kills = if needs_mutants {
        let (operators, effort) = (arguments.operators, Effort::Infections);
        project.mutate(&KillSettings { operators, effort }, &Scope::default())?
    } else {
        let tests = coverage
            .tests
            .iter()
            .map(|test| test.name.clone())
            .collect();
        KillMatrix {
            tests,
            ..KillMatrix::default()
        }
    };
    Ok(Measurement::new(coverage, kills))
}

fn total(totals: &Totals, name: &str) -> Result<Ratio, Failure> {
    match totals.iter().find(|(criterion, _)| criterion == name) {
        Some((_, score)) => Ok(*score),
        None => Err(Failure::input(format!(
            "`{name}` is not measured in this language; name another criterion"
        ))),
    }
}

fn has_role(name: &str, role: Role) -> bool {
    Definition::named(name).is_some_and(|criterion| criterion.role == role)
}

/// Tells whether the coverage table shows a criterion. As text, line and program state coverage
/// stand below it. A baseline such as the number of tests is shown only on request.
fn has_row(name: &str, arguments: &Args, format: Format) -> bool {
    let stands_below = format == Format::Text && ["lc", "psc"].contains(&name);
    let asks = |given: &String| [name, criteria::ALL].contains(&criteria::canonical(given));
    !stands_below && (!has_role(name, Role::Placebo) || arguments.criteria.iter().any(asks))
}

/// Returns the path to the subject's files, for a tool that is run in the folder `here`.
fn root(subject: &Subject, here: &Path) -> PathBuf {
    match &subject.origin {
        Origin::Folder(folder) => folder.strip_prefix(here).unwrap_or(folder).into(),
        _ => PathBuf::new(),
    }
}

fn to_json<'a>(
    subject: &'a str,
    coverage: &'a Coverage,
    paf: &'a Paf,
    totals: &'a Totals,
    omissions: &[Omission],
) -> CoverageJson<'a> {
    let count = |score: &Ratio| CountJson {
        points: score.numerator,
        possible: score.denominator,
    };
    let lines = coverage.lines.iter().zip(coverage.state_counts());
    let lines = lines.zip(coverage.unmeasured_lines());
    let lines = lines.map(|((line, states), is_unmeasured)| LineJson {
        measured: !is_unmeasured,
        file: &line.file,
        line: line.number,
        states,
    });
    let scores = totals.iter().map(|(name, score)| (&**name, score.value()));
    let counts = totals.iter().map(|(name, score)| (&**name, count(score)));
    CoverageJson {
        subject,
        scores: Object(scores.collect()),
        counts: Object(counts.collect()),
        paf,
        cap: coverage.cap,
        tests: coverage.tests.iter().map(|test| &*test.name).collect(),
        lines: lines.collect(),
        reads: coverage.reads.into(),
        omissions: omissions::to_json(omissions),
    }
}

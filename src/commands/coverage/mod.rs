//! `lab coverage`.

mod json;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::ArgMatches;
use lab_experiment::definition::Experiment;
use lab_experiment::gate::{self, Requirement};
use lab_experiment::measure::{Measured, Wanted, Wish, all_omissions, load_subject, provenance_of};
use lab_experiment::subjects::ConfigFile;
use lab_experiment::{Failure, criteria};
use lab_import::KnownTests;
use lab_model::{Coverage, Definition, Evidence, KillMatrix, Measurement, OperatorSet};
use lab_model::{Paf, Provenance, Ratio, Role, TestId, UnmetGoal};
use lab_producer::{Effort, KillSettings, OpenSubject, Origin, Scope, Subject};
use lab_report::coverage::MissingLines;
use lab_report::formats::csv;
use lab_report::formats::plain::paragraphs;
use lab_report::{Table, coverage as text, label, one_line};

use self::json::{Totals, to_json};
use crate::flags::hints::about_same_mutants;
use crate::flags::{OUTSIDE, OperatorFlags, Select, Shortcuts, StateFlags};
use crate::flags::{custom_metrics, wished_operators};
use crate::host::HOST;
use crate::print::export::ExportFlags;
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
    #[command(flatten)]
    scoring: OperatorFlags,
}

/// Runs the command. `given` holds its arguments as typed, for the command that it suggests.
pub fn run(arguments: &Args, given: &ArgMatches, format: Format) -> Result<(), Failure> {
    let own_formats = [Format::Lcov, Format::Cobertura, Format::Dot];
    let formats = [Format::TABULAR, &own_formats].concat();
    format.check(&formats)?;
    let export = arguments.export.prepare("coverage", &formats)?;
    // What a team keeps from mutation is not what it keeps from coverage.
    let (mut subject, _) = arguments
        .select
        .configured_subject(&arguments.subject, ConfigFile::None)?;
    subject.selection.heeds_coverage_off = true;
    let custom = custom_metrics(&arguments.outside, &subject)?;
    let is_default = |role| matches!(role, Role::Coverage | Role::State { .. } | Role::Placebo);
    let chosen = criteria::choose(&arguments.criteria, &custom.names(), is_default)?;
    let built_in = chosen.iter().map(|criterion| criterion.name);
    let known = Vec::from_iter(built_in.chain(custom.names()));
    let mut required = Vec::new();
    for Requirement { criterion, least } in &arguments.fail_under {
        required.push((criteria::find(criterion, &known)?, *least));
    }
    let needs_mutants = chosen
        .iter()
        .any(|criterion| criterion.role.needs_mutants());
    let stored = load(&subject, arguments, given, needs_mutants)?;
    let (measurement, provenance) = match &stored {
        Some(stored) => (stored.measurement.clone(), stored.provenance.clone()),
        None => HOST.with_subject(&subject, &arguments.shortcuts.turned_off(), |open| {
            observe(open, arguments, needs_mutants)
        })?,
    };
    let provenance = [provenance];

    let coverage = measurement.coverage();
    let kills = measurement.kills();
    let paf = &arguments.states.paf;
    let omissions = all_omissions(coverage, kills);
    HOST.reporter.omissions(&subject.name, &omissions);
    let named = arguments.criteria.iter().map(String::as_str);
    let named = named.chain(required.iter().map(|(name, _)| *name));
    criteria::require(named, &subject.name, coverage)?;
    let unmet = coverage.unmet_goals(chosen.iter().copied());
    let known = stored.as_ref().map(Measured::omissions_and_dropped_tests);
    let tests = KnownTests::new(
        &subject.name,
        coverage,
        known.as_ref().unwrap_or(&omissions),
    );
    let custom = HOST.with_notices(|notices| custom.metrics(&tests, notices))?;
    let evidence = Evidence {
        coverage,
        kills,
        paf,
    };
    let metrics = chosen
        .iter()
        .filter_map(|criterion| criterion.metric(&evidence))
        .filter(|metric| {
            stored
                .as_ref()
                .is_none_or(|stored| stored.has_data_for(metric))
        })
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
                (criteria, &unmet),
                &provenance,
                given,
            )?),
            Format::Json => terminal::print_traced_json(
                to_json(&subject.name, coverage, paf, &totals, &unmet, &omissions),
                &provenance[0],
            ),
            Format::Csv => terminal::print(&csv::lines(coverage, &provenance[0])),
            Format::Lcov => terminal::print(&text::lcov(coverage, &root)),
            Format::Cobertura => {
                terminal::print(&text::cobertura(coverage, &here, &root, SystemTime::now()))
            }
            Format::Dot => {
                let fault =
                    "it has no graph for the format `dot`, as a rule base has; choose another";
                let missing = || Failure::input(fault).about(&subject.name);
                let (graph, taken) = coverage.graph().ok_or_else(missing)?;
                terminal::print(&text::dot(&subject.name, &graph, &taken))
            }
            Format::Markdown => {
                let files = MissingLines::new(coverage, paf).table();
                let tables = [criteria, files, text::unmet_table(&unmet)];
                terminal::print_tables(&tables, &provenance, format)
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
    (criteria, unmet): (Table, &[UnmetGoal]),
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
    let graph = coverage.graph();
    let graph = graph.map(|(graph, taken)| text::graph_text(&graph, &taken, is_long));
    Ok(paragraphs([
        listing,
        "Line coverage (LC) and program state coverage (PSC) by file".into(),
        files.text(terminal::screen().width, is_long),
        graph.unwrap_or_default(),
        text::unmet_text(unmet, is_long),
        format!(
            "{}\n{}",
            terminal::plain(&[criteria]),
            terminal::source(provenance)
        ),
        text::summary(
            coverage,
            paf,
            total(totals, "lc")?,
            total(totals, "psc").unwrap_or(Ratio::of(0, 0)),
        ),
        next,
    ]))
}

/// Reads the subject if it is a stored measurement.
fn load(
    subject: &Subject,
    arguments: &Args,
    given: &ArgMatches,
    needs_mutants: bool,
) -> Result<Option<Measured>, Failure> {
    let states = arguments.states.settings();
    let mut wanted = Wanted {
        operators: Wish::Unneeded,
        depth: Wish::of(arguments.states.depth, states.depth),
        cap: states.cap,
    };
    let settings = arguments.scoring.add_to(Experiment::default()).settings();
    if needs_mutants {
        wanted.operators = wished_operators(arguments.operators, given);
    } else if settings.rescores() {
        return Err(Failure::input(
            "operators matter only to weak mutation; add --criteria weak_mutation, or leave them out",
        ));
    }
    let Some(stored) = load_subject(&HOST, subject, &wanted)? else {
        return Ok(None);
    };
    if stored.measurement.coverage().lines.is_empty() {
        let fault = "its measurement has kills, and no coverage; `lab mutants` shows those";
        return Err(Failure::input(fault).about(&subject.name));
    }
    let mut stored = stored.rescore(&HOST, &settings)?;
    stored.provenance.settings["paf"] = serde_json::json!(arguments.states.paf);
    Ok(Some(stored))
}

/// Runs the tests on the unchanged code. Mutants are built only for weak mutation, and never run.
fn observe(
    open: &OpenSubject,
    arguments: &Args,
    needs_mutants: bool,
) -> Result<(Measurement, Provenance), Failure> {
    let (project, mut states) = (open.project()?, arguments.states.settings());
    let required = arguments
        .fail_under
        .iter()
        .map(|required| &*required.criterion);
    let named = arguments.criteria.iter().map(String::as_str);
    states.traces_fields = criteria::need_fields(named.chain(required));
    let settings = serde_json::json!({ "depth": states.depth, "paf": arguments.states.paf });
    let mut provenance = provenance_of(open, &settings)?;
    let coverage = project.observe(&states)?;
    let kills = if needs_mutants {
        let (operators, effort) = (arguments.operators, Effort::Infections);
        let mut kills = project.mutate(&KillSettings { operators, effort }, &Scope::default())?;
        provenance.settings["operators"] = serde_json::json!(operators);
        let scoring = arguments.scoring.add_to(Experiment::default()).settings();
        scoring.rescore_run(&mut kills, true)?;
        scoring.record_in(&mut provenance);
        kills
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
    Ok((Measurement::new(coverage, kills), provenance))
}

fn total(totals: &Totals, name: &str) -> Result<Ratio, Failure> {
    match totals.iter().find(|(criterion, _)| criterion == name) {
        Some((_, score)) => Ok(*score),
        None => Err(Failure::input(format!(
            "`{name}` is not measured for this subject; name another criterion"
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

//! `lab import`.

use std::path::PathBuf;

use lab_experiment::Failure;
use lab_experiment::subjects::check_names;
use lab_import::{Axis, MatrixOptions};
use lab_model::{Completeness, Measurement, Provenance};
use lab_report::omissions::{self, OmissionJson};
use lab_report::{counted, one_line, percent};
use lab_store::Store;

use crate::host::HOST;
use crate::print::json::MutantCounts;
use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// PIT's mutations.xml, Stryker's JSON, or a CSV or TSV of tests by mutants
    file: PathBuf,
    /// The lines of each test: LCOV files, or folders of them, that name the test after TN: or in
    /// the file's name
    #[arg(long, value_name = "PATH", num_args = 1..)]
    lcov: Vec<PathBuf>,
    /// The name of the subject, and of its folder in --out [default: that of the file]
    #[arg(long)]
    name: Option<String>,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    /// The tool went on after each mutant's first kill, though the file does not show that
    #[arg(long, conflicts_with = "first_kills")]
    full_matrix: bool,
    /// The tool stopped early on a killed mutant, though the file does not show that
    #[arg(long)]
    first_kills: bool,
    /// What the rows are, in a table with one cell for each pair [default: as its first heading says]
    #[arg(long, value_name = "WHAT", help_heading = "Tables")]
    rows: Option<Rows>,
    /// The column that names the tests
    #[arg(long, value_name = "HEADING", help_heading = "Tables")]
    test_column: Option<String>,
    /// The column that names the mutants
    #[arg(long, value_name = "HEADING", help_heading = "Tables")]
    mutant_column: Option<String>,
    /// The column of outcomes, in a table with one row for each pair
    #[arg(long, value_name = "HEADING", help_heading = "Tables")]
    outcome_column: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rows {
    Tests,
    Mutants,
}

#[derive(serde::Serialize)]
struct ImportJson<'a> {
    subject: &'a str,
    tool: &'a str,
    folder: &'a str,
    states: String,
    outcomes: String,
    completeness: &'static str,
    tests: usize,
    lines: usize,
    mutants: MutantCounts,
    detected: u64,
    pairs: usize,
    omissions: Vec<OmissionJson>,
    provenance: Provenance,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let options = arguments.options();
    let imported =
        HOST.with_notices(|notices| lab_import::read_matrix(&arguments.file, &options, notices))?;
    let stem = arguments
        .file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let name = arguments.name.as_deref().unwrap_or(&stem);
    check_names(&[name]).map_err(|_| {
        Failure::input(format!(
            "`{}` cannot name a folder; give a --name of letters, digits and dashes",
            one_line(name)
        ))
    })?;
    let (store, key) = (Store::open(&arguments.out)?, imported.key(name));
    let [states, outcomes] = HOST.with_notices(|notices| imported.save(&store, &key, notices))?;
    let (coverage, kills) = (
        imported.measurement.coverage(),
        imported.measurement.kills(),
    );
    let left_out = [&coverage.omissions[..], &kills.omissions].concat();
    for cause in omissions::causes(&left_out) {
        terminal::note(&format!("{name}: {}", cause.text));
    }
    let folder = arguments.out.join(name).display().to_string();
    if format == Format::Text {
        return terminal::print(&summary(
            name,
            &imported.tool,
            &imported.measurement,
            &folder,
        ));
    }
    terminal::print_json(&ImportJson {
        subject: name,
        tool: &imported.tool,
        folder: &folder,
        states: states.display().to_string(),
        outcomes: outcomes.display().to_string(),
        completeness: kills.completeness.name(),
        tests: kills.tests.len(),
        lines: coverage.lines.len(),
        mutants: kills.into(),
        detected: kills.score().numerator,
        pairs: kills.cells.len(),
        omissions: omissions::to_json(&left_out),
        provenance: key.provenance(),
    })
}

impl Args {
    fn options(&self) -> MatrixOptions {
        MatrixOptions {
            lcov: self.lcov.clone(),
            is_full: (self.full_matrix || self.first_kills).then_some(self.full_matrix),
            rows: self.rows.map(|rows| match rows {
                Rows::Tests => Axis::Tests,
                Rows::Mutants => Axis::Mutants,
            }),
            test_column: self.test_column.clone(),
            mutant_column: self.mutant_column.clone(),
            outcome_column: self.outcome_column.clone(),
        }
    }
}

fn summary(name: &str, tool: &str, measurement: &Measurement, folder: &str) -> String {
    let (lines, kills) = (measurement.coverage().lines.len(), measurement.kills());
    let (tests, mutants) = (
        counted(kills.tests.len(), "test"),
        counted(kills.mutants.len(), "mutant"),
    );
    let quoted = shlex::try_quote(folder).unwrap_or(folder.into());
    let sample = format!("`lab sample {quoted}` draws suites from it");
    let (matrix, next) = match kills.completeness {
        Completeness::Full => ("a full matrix", sample),
        Completeness::AllKills => (
            "all kills, but not which other tests reach a mutant",
            sample,
        ),
        Completeness::FirstKills => (
            "only first kills",
            format!("`lab mutants {quoted}` shows the survivors"),
        ),
    };
    let coverage = match lines {
        0 => "It has no PSC, and no line coverage without --lcov.".into(),
        _ => format!(
            "It has the coverage of {}, and no PSC.",
            counted(lines, "line")
        ),
    };
    let score = kills.score();
    let lines = [
        format!("{name}: {tests} and {mutants} from {tool}, with {matrix}."),
        format!(
            "Mutation score {} ({} of {}). {coverage}",
            percent(score),
            score.numerator,
            score.denominator
        ),
        format!("Stored in {folder}. Next: {next}."),
    ];
    lines.map(|line| one_line(&line)).join("\n")
}

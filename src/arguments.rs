//! The command line.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, value_parser};
use clap_complete::Shell;
use lab_model::OperatorSet;
use lab_model::{Equivalence, KillRule, Paf, Shard};

use crate::commands::generate::Generate;
use crate::commands::schedule::KILLS;
use crate::experiment::{DEFAULT_COUNT, DEFAULT_DEPTH, DEFAULT_SEED, MAX_DEPTH};
use crate::format::Format;
use crate::question::Analysis;
use crate::select::Select;
use crate::shortcuts::Shortcuts;
use crate::threshold::{Requirement, Threshold};

const EXAMPLES: &str = "\
Examples:
  lab mutants                          find weak tests in the crate around this folder
  lab report                           the same, and more, as a page to browse
  lab generate --goal mutants --emit tests/generated.rs
  lab coverage strsim@0.11.1           lines and states of a published crate
  lab sample --sizes 3,8,15 --count 10
  lab correlate results/*.parquet      Table III from the sampled suites

A SUBJECT is a folder with a Cargo.toml or a pom.xml, name@version, a git URL, a manifest file, or one
of fig1, num-rational, rustnomial, humantime, htmlize, httparse and smallvec, or for Java
math-fraction, math-polynomials, lang3-math and lang3-translate.

Exit codes: 0 done, 1 a check failed, 2 bad usage or input, 3 the subject cannot be fetched or built
or has no usable test, 70 a bug in lab, 130 interrupted.";

const OUTSIDE: &str = "A metric of your own: a CSV file with the columns `test,goal`, or with `test` \
and columns of numbers; may be repeated";

/// Measures mutation score, line coverage and program state coverage of Rust code
#[derive(Parser)]
#[command(name = "lab", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How results are printed; stryker and github are for mutants, and lcov is for coverage
    #[arg(long, global = true, default_value = "text", help_heading = "General")]
    pub format: Format,
    /// Whether mutants are shown in colour; auto heeds NO_COLOR
    #[arg(
        long,
        global = true,
        default_value = "auto",
        value_name = "WHEN",
        help_heading = "General"
    )]
    pub color: ColorChoice,
    /// How many things run at once; a negative number counts back from the cores [default: all cores]
    #[arg(
        short,
        long,
        global = true,
        value_name = "N",
        allow_negative_numbers = true,
        help_heading = "General"
    )]
    pub jobs: Option<i16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests against small edits of the code, and show the edits that no test notices
    Mutants(Mutants),
    /// Show the states of each line, and coverage by every criterion; runs no mutant
    Coverage(Coverage),
    /// Search for inputs that reach decisions, states or surviving mutants, and write them as tests
    Generate(Generate),
    /// Draw random test suites and score them, measuring first what is not yet measured
    Sample(Sample),
    /// Print Kendall's tau of coverage against mutation score (Table III), and compare the criteria
    Correlate(Correlate),
    /// Sample and correlate as an experiment file says
    Run(Run),
    /// Write one HTML page with the mutants, the source, Table III and plots
    Report(Report),
    /// Measure the states and the kill matrix, and store them
    Measure(MeasureOrShard),
    /// Join the shards of `lab measure --shard` into a measurement
    Merge(Merge),
    /// Check the measurement: build sampled mutants as plain edits, and compare each test's result
    Verify(Verify),
    /// Print commands that run few tests, which cover as much as all do
    Minimize(Schedule),
    /// Print commands that run all tests, those that cover most first
    Prioritize(Schedule),
    /// Free the build cache; results are kept
    Clean,
    /// Print the script with which a shell completes these commands
    Completions {
        /// Whose script
        shell: Shell,
    },
}

#[derive(Args)]
pub struct Mutants {
    /// What to mutate [default: the enclosing project]
    pub subject: Option<String>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    pub operators: OperatorSet,
    /// Run every test that reaches a mutant, and not only up to the first kill
    #[arg(long)]
    pub matrix: bool,
    /// Compile and list the mutants, but run no test
    #[arg(long, conflicts_with = "matrix")]
    pub list: bool,
    /// Only this mutant, against every test that reaches it
    #[arg(long, alias = "mutant", value_name = "ID", conflicts_with_all = ["in_diff", "since"])]
    pub id: Option<String>,
    /// Print that mutant as a patch, and build nothing
    #[arg(long, requires = "id", conflicts_with_all = ["list", "matrix", "fail_under"])]
    pub patch: bool,
    /// One line for each mutant that no test detects
    #[arg(long)]
    pub brief: bool,
    /// Exit with 1 if the mutation score is under this
    #[arg(long, value_name = "PERCENT", conflicts_with = "list")]
    pub fail_under: Option<Threshold>,
    /// Only the mutants on lines that this unified diff changes; - reads it from stdin
    #[arg(long, value_name = "FILE")]
    pub in_diff: Option<PathBuf>,
    /// Only the mutants on lines that have changed since this git revision, committed or not
    #[arg(long, value_name = "REV", conflicts_with = "in_diff")]
    pub since: Option<String>,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct Coverage {
    /// What to observe [default: the enclosing project]
    pub subject: Option<String>,
    /// Only these beside lc, psc and decision, or all [default: those that one run of the
    /// unchanged code gives]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    pub criteria: Vec<String>,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    pub outside: Vec<PathBuf>,
    /// Exit with 1 if LC is under this, or another criterion, as in decision=80; may be repeated
    #[arg(long, value_name = "[NAME=]PERCENT")]
    pub fail_under: Vec<Requirement>,
    /// The mutation operators of weak_mutation: pit, cargo-mutants or all
    #[arg(long, default_value = "pit", value_name = "SET")]
    pub operators: OperatorSet,
    #[command(flatten)]
    pub states: States,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct Sample {
    /// How many tests a suite has
    #[arg(long, default_value = "3,8,15", value_name = "N,…", value_parser = sizes)]
    pub sizes: Sizes,
    /// How many suites of each size are drawn
    #[arg(long, default_value_t = DEFAULT_COUNT, value_name = "N")]
    pub count: u32,
    /// The same seed draws the same suites
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    pub seed: u64,
    /// The mutants that are left out as equivalent: unkilled (by the whole pool) or none
    #[arg(long, default_value = "unkilled", value_name = "RULE", value_parser = equivalence)]
    pub equivalent: Equivalence,
    /// What counts as a kill: any (timeouts and crashes too) or failures
    #[arg(long, default_value = "any", value_name = "RULE", value_parser = kill_rule)]
    pub kills: KillRule,
    /// Only these beside lc, psc and decision [default: all]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    pub criteria: Vec<String>,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    pub outside: Vec<PathBuf>,
    #[command(flatten)]
    pub measure: Measure,
}

#[derive(Args)]
pub struct Correlate {
    /// Suite files, such as results/*.parquet, or your own tables as CSV or TSV
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub analysis: Analysis,
}

#[derive(Args)]
pub struct Report {
    /// Suite files and tables, or subjects [default: the suite files in --out, or else the enclosing
    /// project]
    #[arg(value_name = "FILE|SUBJECT")]
    pub inputs: Vec<String>,
    /// The page to write
    #[arg(
        long,
        short = 'o',
        alias = "output",
        default_value = "lab-report.html",
        value_name = "FILE"
    )]
    pub html: PathBuf,
    /// Also write each plot as a file in this folder
    #[arg(long, value_name = "DIR")]
    pub svg: Option<PathBuf>,
    /// The folder that holds suite files and measurements; a name that ends in .html is the page
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    /// The mutation operators: pit, cargo-mutants or all [default: those of a stored measurement, or
    /// else all]
    #[arg(long, value_name = "SET")]
    pub operators: Option<OperatorSet>,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub analysis: Analysis,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct Schedule {
    /// Whose tests [default: the enclosing project]
    pub subject: Option<String>,
    /// What the tests are to cover: kills, or a criterion such as lc, psc or decision
    #[arg(long, visible_alias = "by", default_value = KILLS, value_name = "NAME")]
    pub criterion: String,
    /// What the commands call
    #[arg(long, default_value = "cargo")]
    pub runner: Runner,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    pub outside: Vec<PathBuf>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    pub operators: OperatorSet,
    /// If this folder holds a measurement of the subject as it is, that one is used
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub states: States,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Runner {
    /// cargo test
    Cargo,
    /// cargo nextest run
    Nextest,
}

#[derive(Args)]
pub struct Run {
    /// An experiment file, or the name of one in experiments/; table3, paper, study, development and
    /// held-out are built in
    pub experiment: String,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    /// Use no network
    #[arg(long)]
    pub offline: bool,
    /// Where subjects are measured
    #[arg(long, default_value = "local")]
    pub executor: Executor,
    /// Into how many Slurm tasks each subject is cut [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    pub shards: Option<u32>,
    /// An option for sbatch, as in --sbatch=--time=30; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
    /// What one task of the job array runs.
    #[arg(long, hide = true)]
    pub task: Option<u32>,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Executor {
    /// On this machine
    Local,
    /// As a job array of subjects and shards
    Slurm,
}

#[derive(Args)]
pub struct MeasureOrShard {
    /// Only part K of N, from 0; `lab merge` joins the parts
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub measure: Measure,
}

#[derive(Args)]
pub struct Merge {
    /// The folders that `lab measure --shard` got as --out
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The folder for the measurement
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct Measure {
    /// What to measure [default: the enclosing project, or the subjects that it lists; outside a
    /// project, the four built-in crates]
    #[arg(value_name = "SUBJECT")]
    pub subjects: Vec<String>,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "pit", value_name = "SET")]
    pub operators: OperatorSet,
    #[command(flatten)]
    pub states: States,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct Verify {
    /// What to check [default: the enclosing project]
    pub subject: Option<String>,
    /// How many viable mutants are checked, beside a fifth as many unviable ones
    #[arg(long, default_value_t = 25, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub count: u32,
    /// Check every mutant
    #[arg(long, conflicts_with = "count")]
    pub all: bool,
    /// The same seed checks the same mutants
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    pub seed: u64,
    /// The mutation operators: pit, cargo-mutants or all [default: those of a stored measurement, or
    /// else all]
    #[arg(long, value_name = "SET")]
    pub operators: Option<OperatorSet>,
    /// If this folder holds a measurement of the subject as it is, that one is checked
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct States {
    /// What a line earns for its distinct states: linear:N, or a table from one state on, such as
    /// table:0.5,1
    #[arg(long, default_value = "linear:10", value_name = "P")]
    pub paf: Paf,
    /// How many levels of fields and elements belong to a state
    #[arg(long, default_value_t = DEFAULT_DEPTH, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_DEPTH)))]
    pub depth: u32,
}

#[derive(Clone)]
pub struct Sizes(pub Vec<u32>);

fn sizes(text: &str) -> Result<Sizes, String> {
    let size = |it: &str| {
        (it.trim().parse())
            .map_err(|_| format!("`{it}` is no size; give whole numbers, such as 3,8,15"))
    };
    text.split(',')
        .map(size)
        .collect::<Result<_, _>>()
        .map(Sizes)
}

fn equivalence(name: &str) -> Result<Equivalence, &'static str> {
    name.parse()
        .map_err(|_| "there is no such rule; choose unkilled or none")
}

fn kill_rule(name: &str) -> Result<KillRule, &'static str> {
    name.parse()
        .map_err(|_| "there is no such rule; choose any or failures")
}

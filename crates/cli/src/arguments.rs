//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use lab_model::{Equivalence, KillRule, Paf};
use lab_rust_producer::{Preset, Selection};

use crate::experiment::{DEFAULT_COUNT, DEFAULT_DEPTH, DEFAULT_SEED, MAX_DEPTH};

const EXAMPLES: &str = "\
Examples:
  lab mutants                          find weak tests in the crate around this folder
  lab coverage strsim@0.11.1           lines and states of a published crate
  lab sample --sizes 3,8,15 --count 10
  lab correlate results/*.parquet      Table III from the sampled suites

A SUBJECT is a folder with a Cargo.toml, name@version, a git URL, a manifest file, or one of
fig1, num-rational, rustnomial, humantime and htmlize.

Exit codes: 0 done, 2 bad usage or input, 3 the subject cannot be fetched or built or has no
usable test, 70 a bug in lab, 130 interrupted.";

/// Measures mutation score, line coverage and program state coverage of Rust code
#[derive(Parser)]
#[command(name = "lab", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How results are printed
    #[arg(long, global = true, default_value = "text", help_heading = "General")]
    pub format: Format,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests against small edits of the code, and show the edits that no test notices
    Mutants(Mutants),
    /// Show line coverage and program state coverage, line by line; runs no mutant
    Coverage(Coverage),
    /// Draw random test suites and score them, measuring first what is not yet measured
    Sample(Sample),
    /// Print Kendall's tau of coverage against mutation score (Table III) from suite files
    Correlate(Correlate),
    /// Sample and correlate as an experiment file says
    Run(Run),
    /// Measure the states and the kill matrix, and store them
    Measure(Measure),
}

#[derive(Args)]
pub struct Mutants {
    /// What to mutate [default: the enclosing project]
    pub subject: Option<String>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    pub operators: Preset,
    /// Run every test that reaches a mutant, and not only up to the first kill
    #[arg(long)]
    pub matrix: bool,
    /// Compile and list the mutants, but run no test
    #[arg(long, conflicts_with = "matrix")]
    pub list: bool,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct Coverage {
    /// What to observe [default: the enclosing project]
    pub subject: Option<String>,
    #[command(flatten)]
    pub states: States,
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
    #[command(flatten)]
    pub measure: Measure,
}

#[derive(Args)]
pub struct Correlate {
    /// Suite files, such as results/*.parquet
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// An experiment file, or the name of one in experiments/; table3 is built in
    pub experiment: String,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    /// Use no network
    #[arg(long)]
    pub offline: bool,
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
    pub operators: Preset,
    #[command(flatten)]
    pub states: States,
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

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct Select {
    /// Only tests whose name holds this
    #[arg(long = "test", value_name = "FILTER")]
    tests: Vec<String>,
    /// No tests whose name holds this
    #[arg(long = "skip", value_name = "FILTER")]
    skip_tests: Vec<String>,
    /// --test and --skip match whole names
    #[arg(long)]
    exact: bool,
    /// Run the tests of each binary in one process, as one test
    #[arg(long)]
    together: bool,
    /// How long a test may take on the unchanged code [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Only source files that match this glob or lie in this folder
    #[arg(long = "file", value_name = "GLOB")]
    files: Vec<String>,
    /// No source files that match this glob or lie in this folder
    #[arg(long = "exclude-file", value_name = "GLOB")]
    exclude_files: Vec<String>,
    /// Only this package
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// All packages of the workspace
    #[arg(long)]
    workspace: bool,
    /// Not this package
    #[arg(long, value_name = "NAME", requires = "workspace")]
    exclude: Vec<String>,
    /// Features to turn on, apart by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Do not turn on the default features
    #[arg(long)]
    no_default_features: bool,
    /// Only the library's unit tests
    #[arg(long)]
    lib: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Fail if Cargo.lock would have to change
    #[arg(long)]
    locked: bool,
}

#[derive(Clone)]
pub struct Sizes(pub Vec<u32>);

impl Select {
    /// Lays the flags over a manifest. A list of what to take replaces the manifest's; other lists
    /// add to it.
    pub fn apply(&self, selection: &mut Selection) {
        for (flag, list) in [
            (&self.tests, &mut selection.tests),
            (&self.files, &mut selection.files),
            (&self.packages, &mut selection.packages),
        ] {
            if !flag.is_empty() {
                list.clone_from(flag);
            }
        }
        selection.skip_tests.extend_from_slice(&self.skip_tests);
        selection
            .exclude_files
            .extend_from_slice(&self.exclude_files);
        selection.exclude.extend_from_slice(&self.exclude);
        selection.features.extend_from_slice(&self.features);
        selection.timeout = self.timeout.or(selection.timeout);
        selection.exact |= self.exact;
        selection.together |= self.together;
        selection.workspace |= self.workspace;
        selection.all_features |= self.all_features;
        selection.no_default_features |= self.no_default_features;
        selection.lib |= self.lib;
        selection.offline |= self.offline;
        selection.locked |= self.locked;
    }
}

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
    Equivalence::from_name(name).ok_or("there is no such rule; choose unkilled or none")
}

fn kill_rule(name: &str) -> Result<KillRule, &'static str> {
    KillRule::from_name(name).ok_or("there is no such rule; choose any or failures")
}

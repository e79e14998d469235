//! The command line: the global flags, and which command runs.

use clap::error::ErrorKind;
use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use lab_experiment::Failure;

use crate::commands::{
    clean, completions, correlate, coverage, faults, generate, import, measure, merge,
};
use crate::commands::{mutants, pack, report, run, sample, schedule, unpack, verify};
use crate::flags::foreign;
use crate::help;
use crate::print::{Format, terminal};

const MAX_JOBS: i32 = 1024;

/// Measures mutation score, line coverage and program state coverage of Rust code
#[derive(Parser)]
#[command(name = "lab", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How the result is printed; not every command has every format
    #[arg(long, global = true, default_value = "text", help_heading = "General")]
    format: Format,
    /// Print it all: every undetected mutant, line of source, table and note
    #[arg(long, global = true, help_heading = "General")]
    long: bool,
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
    jobs: Option<i16>,
    /// Print the log, which says what is decided and why, on stderr
    #[arg(short, long, global = true, help_heading = "General")]
    pub verbose: bool,
    /// Show no progress, and no survivor before the result; notes and warnings are still printed
    #[arg(short, long, global = true, help_heading = "General")]
    pub quiet: bool,
    /// What the user is told of the flags of other tools that were dropped.
    #[arg(skip)]
    notes: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the tests against small edits of the code, and show the edits that no test notices
    Mutants(mutants::Args),
    /// Show line and program state coverage by file, with the missing lines; runs no mutant
    Coverage(coverage::Args),
    /// Search for inputs that reach decisions, states or surviving mutants, and write them as tests
    Generate(generate::Args),
    /// Draw random test suites and score them, measuring first what is not yet measured
    Sample(sample::Args),
    /// Say how well each kind of coverage predicts the mutation score (Table III)
    Correlate(correlate::Args),
    /// Sample and correlate as an experiment file says
    Run(run::Args),
    /// Write one HTML page with the mutants, the source, Table III and plots
    Report(report::Args),
    /// Pack a study into one file with checksums, to pass it on
    Pack(pack::Args),
    /// Check a packed study, and compute its tables again with no build
    Unpack(unpack::Args),
    /// Measure the states and the kill matrix, and store them
    Measure(measure::Args),
    /// Join the shards of `lab measure --shard` into a measurement
    Merge(merge::Args),
    /// Make a measurement from PIT's XML, Stryker's JSON or a table of tests by mutants
    Import(import::Args),
    /// Check the measurement: build sampled mutants as plain edits, and compare each test's result
    Verify(verify::Args),
    /// Put back the old code of each fix between two versions, and find the tests that then fail
    Faults(faults::Args),
    /// Print commands that run few tests, which cover as much as all do
    Minimize(schedule::Args),
    /// Print commands that run all tests, those that cover most first
    Prioritize(schedule::Args),
    /// Free the build cache; results are kept
    Clean,
    /// Print the script with which a shell completes these commands
    Completions(completions::Args),
}

impl Cli {
    /// Parses the process's arguments, or exits with a usage error. The matches hold them as typed.
    pub fn read() -> (Self, ArgMatches) {
        let command = help::shorten(Self::command());
        let translated = foreign::translate(&command, std::env::args_os().collect());
        let translated = translated.unwrap_or_else(|message| {
            clap::Error::raw(ErrorKind::UnknownArgument, message + "\n").exit()
        });
        let matches = command.get_matches_from(translated.words);
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        cli.notes = translated.notes;
        (cli, matches)
    }

    /// Starts the worker threads, and runs the chosen command.
    pub fn run(&self, matches: &ArgMatches) -> Result<(), Failure> {
        let (name, given) = matches.subcommand().expect("clap requires a command");
        let (threads, format) = (start_threads(self.jobs)?, self.format);
        let version = env!("CARGO_PKG_VERSION");
        tracing::info!("lab {version} runs `{name}` with {threads} jobs");
        terminal::choose_length(self.long);
        for note in &self.notes {
            terminal::note(note);
        }
        match &self.command {
            Command::Mutants(arguments) => mutants::run(arguments, given, format),
            Command::Coverage(arguments) => coverage::run(arguments, given, format),
            Command::Generate(arguments) => generate::run(arguments, format),
            Command::Sample(arguments) => sample::run(arguments, format),
            Command::Correlate(arguments) => correlate::run(arguments, format),
            Command::Run(arguments) => run::run(arguments, self.jobs.map(|_| threads), format),
            Command::Report(arguments) => report::run(arguments, format),
            Command::Pack(arguments) => pack::run(arguments, format),
            Command::Unpack(arguments) => unpack::run(arguments, format),
            Command::Measure(arguments) => measure::run(arguments, format),
            Command::Merge(arguments) => merge::run(arguments, format),
            Command::Import(arguments) => import::run(arguments, format),
            Command::Verify(arguments) => verify::run(arguments, format),
            Command::Faults(arguments) => faults::run(arguments, format),
            Command::Minimize(arguments) => schedule::minimize(arguments, format),
            Command::Prioritize(arguments) => schedule::prioritize(arguments, format),
            Command::Clean => clean::run(format),
            Command::Completions(arguments) => completions::run(arguments, Self::command(), format),
        }
    }
}

/// Starts as many worker threads as `--jobs` asks for, and returns their number.
fn start_threads(jobs: Option<i16>) -> Result<usize, Failure> {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32);
    let threads = match jobs.map(i32::from) {
        None => cores,
        Some(fewer @ ..=-1) => (cores + fewer).max(1),
        Some(jobs @ 1..=MAX_JOBS) => jobs,
        Some(jobs) => {
            return Err(Failure::input(format!(
                "--jobs cannot be {jobs}; give 1 to {MAX_JOBS}"
            )));
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize);
    pool.build_global().map_err(|error| {
        Failure::input(format!(
            "cannot start {threads} threads: {error}; lower --jobs"
        ))
    })?;
    Ok(rayon::current_num_threads())
}

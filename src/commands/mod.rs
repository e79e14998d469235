//! One module for each command.

mod clean;
mod completions;
mod correlate;
mod coverage;
pub mod generate;
mod measure;
mod merge;
mod mutants;
mod report;
mod run;
mod sample;
pub mod schedule;
mod verify;

use crate::arguments::{Arguments, Command};
use crate::failure::Failure;

const MAX_JOBS: i32 = 1024;

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    start_threads(arguments.jobs)?;
    let format = arguments.format;
    format.check(&arguments.command)?;
    match &arguments.command {
        Command::Mutants(it) => mutants::run(it, format),
        Command::Coverage(it) => coverage::run(it, format),
        Command::Generate(it) => generate::run(it, format),
        Command::Sample(it) => sample::run(it, format),
        Command::Correlate(it) => correlate::run(it, format),
        Command::Run(it) => run::run(it, arguments.jobs.is_some(), format),
        Command::Report(it) => report::run(it, format),
        Command::Measure(it) => measure::run(it, format),
        Command::Merge(it) => merge::run(it, format),
        Command::Verify(it) => verify::run(it, format),
        Command::Minimize(it) => schedule::minimize(it, format),
        Command::Prioritize(it) => schedule::prioritize(it, format),
        Command::Clean => clean::run(format),
        Command::Completions { shell } => completions::run(*shell, format),
    }
}

fn start_threads(jobs: Option<i16>) -> Result<(), Failure> {
    let cores = std::thread::available_parallelism().map_or(1, |it| it.get() as i32);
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
    (rayon::ThreadPoolBuilder::new()
        .num_threads(threads as usize)
        .build_global())
    .map_err(|error| {
        Failure::input(format!(
            "cannot start {threads} threads: {error}; lower --jobs"
        ))
    })
}

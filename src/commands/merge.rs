//! `lab merge`.

use std::path::PathBuf;

use lab_experiment::Failure;

use crate::host::HOST;
use crate::print::{Format, measured};

#[derive(clap::Args)]
pub struct Args {
    /// The folders that `lab measure --shard` got as --out
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The folder for the measurement
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::TABULAR)?;
    let all = lab_experiment::measure::merge(&HOST, &arguments.folders, &arguments.out)?;
    for subject in &all {
        HOST.reporter.omissions(&subject.name, &subject.omissions());
    }
    measured::print(&all, format)
}

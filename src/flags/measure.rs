//! The flags that say what is measured, and how.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, value_parser};
use lab_experiment::Failure;
use lab_experiment::definition::{DEFAULT_DEPTH, Experiment, MAX_DEPTH};
use lab_experiment::measure::{Measurer, Wish};
use lab_import::CustomMetrics;
use lab_model::{OperatorSet, Paf};
use lab_producer::{StateSettings, Subject};

use super::select::Select;
use super::shortcuts::Shortcuts;
use crate::host::HOST;

/// The help of `--outside` in the commands that score tests.
pub const OUTSIDE: &str = "A metric of your own: a CSV file with the columns `test,goal`, or with `test` \
and columns of numbers; may be repeated";

#[derive(Args)]
pub struct MeasureFlags {
    /// What to measure [default: the enclosing project, or the subjects that it lists; outside a
    /// project, the four built-in crates]
    #[arg(value_name = "SUBJECT")]
    pub subjects: Vec<String>,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    pub out: PathBuf,
    /// The mutation operators: pit, cargo-mutants or all [default: pit, or those of a measurement's
    /// folder]
    #[arg(long, value_name = "SET")]
    pub operators: Option<OperatorSet>,
    #[command(flatten)]
    pub states: StateFlags,
    #[command(flatten)]
    pub shortcuts: Shortcuts,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Args)]
pub struct StateFlags {
    /// What a line earns in program state coverage: with linear:N, 1/N for each of its first N distinct
    /// states; with table:0.5,1, the points for 1, 2, … states
    #[arg(long, default_value = "linear:10", value_name = "P")]
    pub paf: Paf,
    /// How many levels of fields and elements belong to a state [default: 3, or that of a measurement's
    /// folder]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_DEPTH)))]
    pub depth: Option<u32>,
}

impl MeasureFlags {
    /// Makes a measurer of program states and kill matrices, which stores its results in `--out`.
    pub fn measurer(&self) -> Result<Measurer<'static>, Failure> {
        self.measurer_for(&self.states.experiment(self.operators))
    }

    /// Makes a measurer of all that an experiment needs, which stores its results in `--out`.
    pub fn measurer_for(&self, experiment: &Experiment) -> Result<Measurer<'static>, Failure> {
        Measurer::saving(&HOST, experiment, &self.out, self.shortcuts.turned_off())
    }
}

impl StateFlags {
    /// Returns how deep program states are hashed, and how many are kept for each line.
    pub fn settings(&self) -> StateSettings {
        StateSettings {
            depth: self.depth.unwrap_or(DEFAULT_DEPTH),
            cap: self.paf.cap(),
            traces_fields: false,
        }
    }

    /// Returns the default experiment, with these flags' settings and these mutation operators.
    pub fn experiment(&self, operators: Option<OperatorSet>) -> Experiment {
        Experiment {
            operators,
            depth: self.depth,
            paf: self.paf.clone(),
            ..Experiment::default()
        }
    }
}

/// What a command wants of a stored measurement, if `--operators` has this value among `given`.
pub fn wished_operators(operators: OperatorSet, given: &ArgMatches) -> Wish<OperatorSet> {
    let is_named = given.value_source("operators") == Some(ValueSource::CommandLine);
    Wish::of(is_named.then_some(operators), operators)
}

/// Reads the files of `--outside`, and checks that they are about the tests of this subject.
pub fn custom_metrics(files: &[PathBuf], subject: &Subject) -> Result<CustomMetrics, Failure> {
    HOST.with_notices(|notices| {
        let custom = CustomMetrics::read_for_tests(files, notices)?;
        custom.check_subjects(&[&subject.name], notices)?;
        Ok(custom)
    })
}

//! The flags that say what is measured, and how.

use std::path::PathBuf;

use clap::{Args, value_parser};
use lab_experiment::Failure;
use lab_experiment::definition::{DEFAULT_DEPTH, Experiment, MAX_DEPTH};
use lab_experiment::measure::Measurer;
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
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "pit", value_name = "SET")]
    pub operators: OperatorSet,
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
    /// How many levels of fields and elements belong to a state
    #[arg(long, default_value_t = DEFAULT_DEPTH, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_DEPTH)))]
    pub depth: u32,
}

impl MeasureFlags {
    /// Makes a measurer of program states and kill matrices, which stores its results in `--out`.
    pub fn measurer(&self) -> Result<Measurer<'static>, Failure> {
        let experiment = self.states.experiment(self.operators);
        Measurer::saving(&HOST, &experiment, &self.out, self.shortcuts.turned_off())
    }
}

impl StateFlags {
    /// Returns how deep program states are hashed, and how many are kept for each line.
    pub fn settings(&self) -> StateSettings {
        StateSettings {
            depth: self.depth,
            cap: self.paf.cap(),
        }
    }

    /// Returns the default experiment, with these flags' settings and these mutation operators.
    pub fn experiment(&self, operators: OperatorSet) -> Experiment {
        Experiment {
            operators,
            depth: self.depth,
            paf: self.paf.clone(),
            ..Experiment::default()
        }
    }
}

/// Reads the files of `--outside`, and checks that they are about the tests of this subject.
pub fn custom_metrics(files: &[PathBuf], subject: &Subject) -> Result<CustomMetrics, Failure> {
    HOST.with_notices(|notices| {
        let custom = CustomMetrics::read_for_tests(files, notices)?;
        custom.check_subjects(&[&subject.name], notices)?;
        Ok(custom)
    })
}

//! The flags that choose which mutants and kills of a measurement count.

use clap::Args;
use lab_experiment::definition::Experiment;
use lab_experiment::rescoring::{FirstKiller, Keep};
use lab_model::KillRule;

#[derive(Args)]
#[command(next_help_heading = "Scoring")]
pub struct OperatorFlags {
    /// Score only the mutants of these operators, such as boundary or constant
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    operator: Vec<String>,
    /// Score no mutants of these operators
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    exclude_operator: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Scoring")]
pub struct ScoringFlags {
    #[command(flatten)]
    operators: OperatorFlags,
    /// Score only the mutants that edit a read or a write of a field, a cell or a static
    #[arg(long)]
    state_mutants: bool,
    /// What counts as a kill: any (timeouts and crashes too) or failures
    #[arg(long, default_value = "any", value_name = "RULE", value_parser = kill_rule)]
    kills: KillRule,
    /// Credit a mutant only to its first killer by name: in the pool, or in each test class or module
    /// with class; pool:SEED and class:SEED take the tests in a random order
    #[arg(long, value_name = "RULE", num_args = 0..=1, default_missing_value = "pool")]
    first_killer: Option<FirstKiller>,
}

impl OperatorFlags {
    /// Adds the flags to the settings of an experiment.
    pub fn add_to(&self, experiment: Experiment) -> Experiment {
        let keep = Keep {
            operators: self.operator.clone(),
            exclude_operators: self.exclude_operator.clone(),
            ..Keep::default()
        };
        Experiment { keep, ..experiment }
    }
}

impl ScoringFlags {
    /// Adds the flags to the settings of an experiment.
    pub fn add_to(&self, experiment: Experiment) -> Experiment {
        let mut experiment = self.operators.add_to(experiment);
        experiment.keep.state_mutants = self.state_mutants;
        Experiment {
            kills: self.kills,
            first_killer: self.first_killer.unwrap_or_default(),
            ..experiment
        }
    }

    /// Whether a flag asks for anything but the default.
    pub fn are_set(&self) -> bool {
        self.add_to(Experiment::default()).settings().rescores()
    }

    /// Whether a flag discounts some kills, so that a run may not stop at the first.
    pub fn needs_all_kills(&self) -> bool {
        self.kills != KillRule::Any || self.first_killer.is_some()
    }
}

fn kill_rule(name: &str) -> Result<KillRule, &'static str> {
    name.parse()
        .map_err(|_| "there is no such rule; choose any or failures")
}

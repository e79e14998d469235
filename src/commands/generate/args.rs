//! The arguments of `lab generate`.

use std::path::PathBuf;

use clap::{ValueEnum, value_parser};
use lab_experiment::definition::DEFAULT_SEED;
use lab_model::OperatorSet;
use lab_search::Method;

use crate::flags::{Select, StateFlags};

/// The limit on `--budget`. It is far above real use, and low enough to count steps by.
const MAX_BUDGET: u64 = 1_000_000_000;

#[derive(clap::Args)]
#[command(
    after_help = "It calls your functions with arbitrary arguments. Leave out those with side \
effects by --exclude-function or --exclude-file."
)]
pub struct Args {
    /// Whose library to call [default: the enclosing project]
    pub subject: Option<String>,
    /// What the tests are to reach
    #[arg(long, default_value = "decisions")]
    pub goal: Goal,
    /// How to search: avm (which takes the next three in turn), avm-ips, avm-gs, avm-ls, hill-climb
    /// or random
    #[arg(long, default_value = "avm", value_parser = method)]
    pub method: Method,
    /// The most evaluations for each target
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_BUDGET))]
    pub budget: u64,
    /// The most restarts of a search
    #[arg(long, default_value_t = 1000, value_name = "N")]
    pub retries: u32,
    /// The same seed finds the same inputs
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    pub seed: u64,
    /// Write the tests to this file, such as tests/generated.rs
    #[arg(long, value_name = "FILE")]
    pub emit: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "emit")]
    pub force: bool,
    /// The mutation operators of --goal mutants: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    pub operators: OperatorSet,
    #[command(flatten)]
    pub states: StateFlags,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// Every outcome of each decision
    Decisions,
    /// States that the existing tests lack, to raise program state coverage
    States,
    /// Kills of the mutants that the existing tests miss
    Mutants,
}

fn method(name: &str) -> Result<Method, String> {
    let found = Method::ALL
        .iter()
        .find(|(known, _)| *known == name.replace('_', "-"));
    found.map(|(_, method)| *method).ok_or_else(|| {
        let nearest = lab_model::text::nearest(name, Method::ALL.iter().map(|(known, _)| *known));
        format!("there is no such method; the nearest are {nearest}")
    })
}

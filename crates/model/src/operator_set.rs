//! The named sets of mutation operators.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A set of operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OperatorSet {
    /// The counterparts of PIT's classic set, and constants.
    Pit,
    /// What cargo-mutants generates.
    CargoMutants,
    /// Both, and Rust's own.
    All,
}

impl fmt::Display for OperatorSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pit => "pit",
            Self::CargoMutants => "cargo-mutants",
            Self::All => "all",
        })
    }
}

impl FromStr for OperatorSet {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        ([Self::Pit, Self::CargoMutants, Self::All].into_iter())
            .find(|preset| preset.to_string() == name)
            .ok_or("there is no such preset; choose pit, cargo-mutants or all")
    }
}

//! The named sets of mutation operators.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// A named set of mutation operators, as `--operators` takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", parse_err_ty = String, parse_err_fn = unknown_set)]
pub enum OperatorSet {
    /// The counterparts of PIT's classic operators, and changes of constants.
    Pit,
    /// The mutations that cargo-mutants generates.
    CargoMutants,
    /// The operators of PIT and of cargo-mutants, and those that are specific to Rust.
    All,
}

fn unknown_set(_name: &str) -> String {
    "there is no such preset; choose pit, cargo-mutants or all, or keep single operators with --operator".into()
}

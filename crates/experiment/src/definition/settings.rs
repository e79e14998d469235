//! The settings that a suite file records.

use lab_model::{KillMatrix, KillRule, OperatorSet, Provenance, Scoring};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::rescoring::{FirstKiller, Keep};

/// The settings on which a test suite's coverage and mutation scores depend. Their keys are flags.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The mutation operators that make the mutants.
    pub operators: OperatorSet,
    /// How many levels of fields and elements belong to a program state.
    pub depth: u32,
    /// How program states and kills are turned into coverage and mutation scores.
    #[serde(flatten)]
    pub scoring: Scoring,
    /// Which of a mutant's killers get the credit.
    #[serde(rename = "first-killer")]
    #[serde(default, skip_serializing_if = "FirstKiller::is_none")]
    pub first_killer: FirstKiller,
    /// Which mutants, code and tests of the measurement are scored.
    #[serde(flatten)]
    pub keep: Keep,
    /// The digest of each file of user-defined coverage metrics by which the suites were scored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

impl Settings {
    /// Whether the settings drop some of a measurement's mutants, code, tests or kills.
    pub fn rescores(&self) -> bool {
        !self.keep.is_all() || !self.first_killer.is_none() || self.scoring.kills != KillRule::Any
    }

    /// Keeps the mutants of the chosen operators in the matrix of a run, and the kills that count.
    /// If `is_whole`, each named operator must have a mutant.
    pub fn rescore_run(&self, matrix: &mut KillMatrix, is_whole: bool) -> Result<(), Failure> {
        if is_whole {
            self.keep.check_operators(&matrix.mutants)?;
        }
        matrix.retain_mutants(|mutant| self.keep.takes_operator(&mutant.operator));
        self.discount(matrix);
        Ok(())
    }

    /// Adds to a provenance the settings by which some mutants, code, tests or kills do not count.
    pub fn record_in(&self, provenance: &mut Provenance) {
        provenance.add_settings(json!(self.keep));
        if self.scoring.kills != KillRule::Any {
            provenance.add_settings(json!({ "kills": self.scoring.kills }));
        }
        if !self.first_killer.is_none() {
            provenance.add_settings(json!({ "first-killer": self.first_killer }));
        }
    }

    /// Turns the kills that do not count into passes. The first killer is the first that counts.
    pub(crate) fn discount(&self, matrix: &mut KillMatrix) {
        matrix.count_only(self.scoring.kills);
        self.first_killer.apply(matrix);
    }

    /// Names a variant of a sweep by where it differs from `base`, as in `depth=1+paf=linear-3`.
    pub(crate) fn label(&self, base: &Self) -> String {
        let (own, base) = (json!(self), json!(base));
        let keys = |settings: &Value| {
            Vec::from_iter(
                settings
                    .as_object()
                    .into_iter()
                    .flat_map(|all| all.keys().cloned()),
            )
        };
        let lost = keys(&base).into_iter().filter(|key| own[key].is_null());
        let differing = keys(&own)
            .into_iter()
            .chain(lost)
            .filter(|key| own[key] != base[key]);
        let parts = differing.map(|key| format!("{key}={}", plain(&own[&key])));
        Vec::from_iter(parts).join("+")
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.replace(':', "-"),
        Value::Array(items) => Vec::from_iter(items.iter().filter_map(Value::as_str)).join(","),
        other => other.to_string(),
    }
}

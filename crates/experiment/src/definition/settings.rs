//! The settings that a suite file records.

use std::fmt;

use lab_model::{OperatorSet, Scoring};
use serde::{Deserialize, Serialize};

/// The settings on which a test suite's coverage and mutation scores depend. They display as flags.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The mutation operators that make the mutants.
    pub operators: OperatorSet,
    /// How many levels of fields and elements belong to a program state.
    pub depth: u32,
    /// How program states and kills are turned into coverage and mutation scores.
    #[serde(flatten)]
    pub scoring: Scoring,
    /// The digest of each file of user-defined coverage metrics by which the suites were scored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

impl Settings {
    /// Names a variant of a sweep by where it differs from `base`, as in `depth=1+paf=linear-3`.
    pub(crate) fn label(&self, base: &Self) -> String {
        let (own, base) = (serde_json::json!(self), serde_json::json!(base));
        let settings = own.as_object().into_iter().flatten();
        let differing = settings.filter(|(key, value)| base[key] != **value);
        let parts = Vec::from_iter(differing.map(|(key, value)| format!("{key}={value}")));
        parts.join("+").replace('"', "").replace(':', "-")
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (operators, depth, paf) = (self.operators, self.depth, &self.scoring.paf);
        let (equivalent, kills) = (self.scoring.equivalent.name(), self.scoring.kills.name());
        write!(
            out,
            "--operators {operators} --depth {depth} --paf {paf} --equivalent {equivalent} --kills {kills}"
        )
    }
}

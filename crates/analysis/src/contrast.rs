//! The one comparison that is named in advance.

use serde::{Deserialize, Serialize};

/// Whether one criterion predicts a score better than another does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contrast {
    /// The criterion on trial.
    pub metric: String,
    /// Its rival.
    pub against: String,
    /// The mutation score.
    pub score: String,
    /// Whether only suites of equal size are compared.
    #[serde(alias = "within-size")]
    pub within_size: bool,
    /// The smallest gap in τ that matters.
    pub margin: f64,
}

impl Default for Contrast {
    /// The paper's.
    fn default() -> Self {
        Self {
            metric: "psc".into(),
            against: "lc".into(),
            score: "ms_normalized".into(),
            within_size: false,
            margin: 0.05,
        }
    }
}

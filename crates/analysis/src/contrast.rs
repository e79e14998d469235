//! The one comparison that is named in advance.

use serde::{Deserialize, Serialize};

/// The question whether one criterion predicts a mutation score better than another does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contrast {
    /// The name of the criterion that is judged.
    pub metric: String,
    /// The name of the criterion that `metric` is compared with.
    pub against: String,
    /// The name of the mutation score that both criteria should predict.
    pub score: String,
    /// Whether only suites of equal size are compared.
    #[serde(alias = "within-size")]
    pub within_size: bool,
    /// The smallest difference in Kendall's τ that matters.
    pub margin: f64,
}

impl Default for Contrast {
    /// Program state coverage against line coverage, for the normalized mutation score.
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

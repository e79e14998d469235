//! The difference between the τ of two criteria.

use lab_statistics::{Judged, Verdict};
use serde::{Serialize, Serializer};

use crate::{Bounds, Contrast};

/// The τ of one metric minus that of another, with a verdict on which predicts the score better.
#[derive(Serialize)]
pub struct Gap {
    /// The two metrics and the mutation score that are compared.
    #[serde(flatten)]
    pub contrast: Contrast,
    /// The difference in τ, or `None` if either τ is undefined.
    pub gap: Option<f64>,
    /// The 95% interval of the difference, not corrected for the number of subjects.
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The two-sided p-value for a difference of 0. That of one subject has Holm's correction.
    pub p: Option<f64>,
    /// Whether the contrast's metric is better than its rival, worse, or equivalent.
    #[serde(serialize_with = "by_name")]
    pub verdict: Verdict,
}

impl Gap {
    /// Finds the gap for this contrast in a list.
    pub fn among<'a>(gaps: &'a [Self], contrast: &Contrast) -> Option<&'a Self> {
        gaps.iter().find(|gap| gap.contrast == *contrast)
    }

    pub(crate) fn new(contrast: Contrast, judged: Option<Judged>) -> Self {
        Self {
            contrast,
            gap: judged.map(|judged| judged.gap),
            bounds: Bounds::from(judged.and_then(|judged| judged.interval)).within(2.0),
            p: judged.and_then(|judged| judged.p),
            verdict: judged.map_or(Verdict::Undecided, |judged| judged.verdict),
        }
    }
}

fn by_name<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(verdict.name())
}

//! The difference between the τ of two criteria.

use lab_statistics::{Judged, Verdict};
use serde::{Serialize, Serializer};

use crate::{Bounds, Contrast};

/// The difference between two criteria's Kendall's τ with a mutation score, and which is better.
#[derive(Serialize)]
pub struct Gap {
    /// The two coverage criteria that are compared, and the mutation score they should predict.
    #[serde(flatten)]
    pub contrast: Contrast,
    /// The first criterion's τ with the mutation score minus the second's, if both are defined.
    pub gap: Option<f64>,
    /// The 95% interval of the difference in τ, not corrected for the number of subjects.
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The two-sided p-value for equal τ. On a single subject, it has Holm's correction.
    pub p: Option<f64>,
    /// Whether the first criterion predicts the mutation score better, worse or as well.
    #[serde(serialize_with = "by_name")]
    pub verdict: Verdict,
}

impl Gap {
    /// Finds in a list the difference in τ for the criteria and mutation score of `contrast`.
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

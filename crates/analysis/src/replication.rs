//! Whether the figures of an earlier study are among those that its design gives here.

use serde::Serialize;

use crate::{SubjectCorrelations, TABLE_III};

/// One published τ, beside the range of τ that repeats of the study's design give here.
#[derive(Serialize)]
pub struct Replication {
    /// The name of the subject.
    pub subject: String,
    /// The name of the criterion, `lc` or `psc`.
    pub metric: &'static str,
    /// The name of the mutation score, such as `ms_raw`.
    pub score: &'static str,
    /// The Kendall's τ of coverage with mutation score that the replicated study reported.
    pub published: f64,
    /// The number of repeats of the study in which τ is defined.
    pub studies: usize,
    /// The mean Kendall's τ over the repeats of the published study.
    pub mean: f64,
    /// The 2.5th percentile of Kendall's τ over the repeats of the published study.
    pub low: f64,
    /// The 97.5th percentile of Kendall's τ over the repeats of the published study.
    pub high: f64,
    /// Whether the published τ lies within the central 95% of the τ from repeating the study.
    pub is_inside: bool,
}

/// Sets a subject's published τ, in the order of [`TABLE_III`], beside the repeats of the study. A
/// value with no repeats is left out.
pub fn replicate(row: &SubjectCorrelations, published: [f64; 4]) -> Vec<Replication> {
    let cell = |((metric, score), published): ((&'static str, &'static str), f64)| {
        let mut repeats = row.repeats.iter();
        let repeat = repeats.find(|repeat| repeat.metric == metric && repeat.score == score)?;
        Some(Replication {
            subject: row.subject.clone(),
            metric,
            score,
            published,
            studies: repeat.studies,
            mean: repeat.mean,
            low: repeat.low,
            high: repeat.high,
            is_inside: (repeat.low..=repeat.high).contains(&published),
        })
    };
    let cells = TABLE_III.into_iter().zip(published);
    cells.filter_map(cell).collect()
}

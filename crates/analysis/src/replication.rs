//! Whether the figures of an earlier study are among those that its design gives here.

use serde::Serialize;

use crate::{SubjectCorrelations, TABLE_III};

/// One published τ, beside the repeats of the study.
#[derive(Serialize)]
pub struct Replication {
    /// Its name.
    pub subject: String,
    /// A column's name.
    pub metric: &'static str,
    /// A column's name.
    pub score: &'static str,
    /// What the earlier study found.
    pub published: f64,
    /// The repeats in which τ is defined.
    pub studies: usize,
    /// Over those.
    pub mean: f64,
    /// Their 2.5th percentile.
    pub low: f64,
    /// Their 97.5th.
    pub high: f64,
    /// Whether the published value lies between the two.
    pub is_inside: bool,
}

/// `published` is in the order of [`TABLE_III`]. A cell that has no repeats is left out.
pub fn replicate(row: &SubjectCorrelations, published: [f64; 4]) -> Vec<Replication> {
    let cell = |((metric, score), published): ((&'static str, &'static str), f64)| {
        let it = (row.repeats.iter()).find(|it| it.metric == metric && it.score == score)?;
        Some(Replication {
            subject: row.subject.clone(),
            metric,
            score,
            published,
            studies: it.studies,
            mean: it.mean,
            low: it.low,
            high: it.high,
            is_inside: (it.low..=it.high).contains(&published),
        })
    };
    TABLE_III
        .into_iter()
        .zip(published)
        .filter_map(cell)
        .collect()
}

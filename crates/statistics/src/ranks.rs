//! A column as ranks, which is all that τ sees of it.

use crate::Stream;

/// The rank of each row's value among the distinct values of a column.
pub struct Ranks {
    ranks: Vec<u32>,
    distinct: usize,
}

const MISSING: u32 = u32::MAX;

impl Ranks {
    /// Ranks the values of a column, which must hold no NaN.
    pub fn of(column: &[Option<f64>]) -> Self {
        let mut distinct: Vec<i64> = column.iter().flatten().copied().map(ordinal).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let rank = |value| {
            let ordinal = ordinal(value);
            distinct.partition_point(|&other| other < ordinal) as u32
        };
        Self {
            ranks: Vec::from_iter(column.iter().map(|value| value.map_or(MISSING, rank))),
            distinct: distinct.len(),
        }
    }

    /// These ranks without the rows that have no value in `other`, or `None` if that drops none.
    pub fn beside(&self, other: &Self) -> Option<Self> {
        let pairs = self.ranks.iter().zip(&other.ranks);
        let ranks =
            Vec::from_iter(pairs.map(|(&own, &other)| if other == MISSING { other } else { own }));
        (ranks != self.ranks).then_some(Self { ranks, ..*self })
    }

    pub(crate) fn at(&self, row: u32) -> Option<u32> {
        Some(self.ranks[row as usize]).filter(|&rank| rank != MISSING)
    }

    pub(crate) fn distinct(&self) -> usize {
        self.distinct
    }
}

/// Replaces each value of a column by its rank, with equal values in a random order. The `number`
/// tells the columns of one table apart.
pub fn break_ties(column: &[Option<f64>], seed: u64, number: u64) -> Vec<Option<f64>> {
    let mut rows = Vec::from_iter((0..column.len()).filter(|&row| column[row].is_some()));
    Stream::new(seed, "ties", number).shuffle(&mut rows);
    rows.sort_by_key(|&row| column[row].map(ordinal));
    let mut ranks = vec![None; column.len()];
    for (rank, row) in rows.into_iter().enumerate() {
        ranks[row] = Some(rank as f64);
    }
    ranks
}

/// Maps a float to an integer with the same order, which sorts faster. −0 and 0 get one number.
fn ordinal(value: f64) -> i64 {
    let magnitude = value.abs().to_bits() as i64;
    if value < 0.0 { -magnitude } else { magnitude }
}

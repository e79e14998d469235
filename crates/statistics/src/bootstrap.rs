//! τ of many resamples at once.
//!
//! A resample is a weight for each row. The rows are then sorted only once, and one pass over them
//! serves a whole block of resamples with vector instructions.

use std::array::from_fn;
use std::ops::AddAssign;

use crate::Stream;
use crate::fenwick::Fenwick;
use crate::kendall::PairCounts;
use crate::ranks::Ranks;

/// The most rows that are resampled, so that a sum of weights fits 16 bits.
pub(crate) const MAX_ROWS: usize = 8192;
const LANES: usize = 32;

/// How often one row occurs in each of the bootstrap resamples that are computed together.
#[derive(Clone, Copy, Default)]
struct Weights([u16; LANES]);

/// The bootstrap resamples of a table's rows, which all pairs of its columns share.
pub(crate) struct Resamples {
    count: usize,
    rows: Vec<u32>,
    /// The weights of the rows, by block of resamples and then by position in `rows`.
    blocks: Vec<Vec<Weights>>,
}

/// A row's ranks in the two columns, and its position among the resampled rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RankedRow {
    x: u32,
    y: u32,
    position: usize,
}

impl Resamples {
    /// Draws `count` resamples. Each takes from each group one row fewer than it has: n rows from n
    /// would make the variance too small by 1/n (Rao and Wu 1988).
    pub fn new(groups: &[&[u32]], count: usize, seed: u64) -> Self {
        let rows = groups.concat();
        let mut blocks = vec![vec![Weights::default(); rows.len()]; count.div_ceil(LANES)];
        for number in 0..count {
            let mut random = Stream::new(seed, "resample", number as u64);
            let mut rest = &mut blocks[number / LANES][..];
            for group in groups {
                let weights;
                (weights, rest) = rest.split_at_mut(group.len());
                for _ in 1..group.len() {
                    weights[random.below(group.len() as u32) as usize].0[number % LANES] += 1;
                }
            }
        }
        Self {
            count,
            rows,
            blocks,
        }
    }

    /// The rows that are resampled.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Kendall's τ of `x` and `y` in each resample, over the pairs of rows with the same `label`.
    pub fn taus(&self, x: &Ranks, y: &Ranks, label: impl Fn(u32) -> u32) -> Vec<Option<f64>> {
        let labelled = |(position, &row): (usize, &u32)| {
            let (x, y) = (x.at(row)?, y.at(row)?);
            Some((label(row), RankedRow { x, y, position }))
        };
        let mut rows: Vec<_> = self.rows.iter().enumerate().filter_map(labelled).collect();
        rows.sort_unstable();
        let mut counts = vec![PairCounts::default(); self.blocks.len() * LANES];
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            let (group, ranks) = with_dense_ranks(group.iter().map(|&(_, row)| row).collect());
            let blocks = self.blocks.iter();
            let found = blocks.flat_map(|block| pairs(&group, ranks, block));
            for (sum, more) in counts.iter_mut().zip(found) {
                *sum = *sum + more;
            }
        }
        counts.truncate(self.count);
        counts.into_iter().map(PairCounts::tau).collect()
    }
}

/// Renumbers the rows' ranks in `y` without gaps, and returns the number of distinct ranks too.
fn with_dense_ranks(mut rows: Vec<RankedRow>) -> (Vec<RankedRow>, usize) {
    let mut distinct: Vec<u32> = rows.iter().map(|row| row.y).collect();
    distinct.sort_unstable();
    distinct.dedup();
    for row in &mut rows {
        row.y = distinct.partition_point(|&y| y < row.y) as u32;
    }
    (rows, distinct.len())
}

/// Counts the pairs of the sorted rows in each resample of a block. Two copies of one row tie in
/// both columns, and so count nowhere.
fn pairs(rows: &[RankedRow], ranks: usize, weights: &[Weights]) -> [PairCounts; LANES] {
    let (mut earlier, mut at_y) = (Fenwick::new(ranks), vec![Weights::default(); ranks]);
    let mut passed = Weights::default();
    // Each is over ordered pairs.
    let [mut all, mut same_x, mut same_y, mut same_both] = [[0; LANES]; 4];
    let mut not_discordant = [0; LANES];
    let mut with_earlier = [0; LANES];
    for equal_x in rows.chunk_by(|a, b| a.x == b.x) {
        let mut at_x = Weights::default();
        for equal in equal_x.chunk_by(|a, b| a.y == b.y) {
            let (rank, mut weight) = (equal[0].y, Weights::default());
            for row in equal {
                weight += weights[row.position];
            }
            add_products(&mut with_earlier, &weight, &passed);
            add_products(&mut not_discordant, &weight, &earlier.up_to(rank));
            add_products(&mut same_both, &weight, &weight);
            earlier.add(rank, weight);
            at_y[rank as usize] += weight;
            at_x += weight;
            passed += weight;
        }
        add_products(&mut same_x, &at_x, &at_x);
    }
    for weight in &at_y {
        add_products(&mut same_y, weight, weight);
    }
    add_products(&mut all, &passed, &passed);
    from_fn(|lane| {
        let untied = |same: &[u32; LANES]| f64::from(all[lane] - same[lane]) / 2.0;
        let differing_in_both = untied(&same_x) + untied(&same_y) - untied(&same_both);
        PairCounts {
            surplus: differing_in_both - 2.0 * f64::from(with_earlier[lane] - not_discordant[lane]),
            untied: [untied(&same_x), untied(&same_y)],
        }
    })
}

fn add_products(sums: &mut [u32; LANES], one: &Weights, other: &Weights) {
    for (sum, (one, other)) in sums.iter_mut().zip(one.0.iter().zip(&other.0)) {
        *sum += u32::from(*one) * u32::from(*other);
    }
}

impl AddAssign for Weights {
    fn add_assign(&mut self, other: Self) {
        for (sum, more) in self.0.iter_mut().zip(other.0) {
            *sum += more;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kendall::{Group, Kendall};

    #[test]
    fn weights_give_the_tau_of_the_rows_written_out() {
        let mut random = Stream::new(1, "test", 0);
        for levels in [2, 5, 1000] {
            let mut value = || (random.below(9) > 0).then(|| f64::from(random.below(levels)));
            let [x, y] = [(); 2].map(|()| Ranks::of(&Vec::from_iter((0..40).map(|_| value()))));
            let rows: Vec<u32> = (0..40).rev().collect();
            let resamples = Resamples::new(&[&rows[..15], &rows[15..]], 50, 7);
            for labels in [1, 3] {
                let taus = resamples.taus(&x, &y, |row| row % labels);
                for (number, tau) in taus.into_iter().enumerate() {
                    let weights = resamples.blocks[number / LANES].iter();
                    let copies = |(row, weight): (&u32, &Weights)| {
                        std::iter::repeat_n(*row, weight.0[number % LANES].into())
                    };
                    let drawn: Vec<u32> = rows.iter().zip(weights).flat_map(copies).collect();
                    assert_eq!(drawn.iter().filter(|&&row| row >= 25).count(), 14);
                    assert_eq!(drawn.len(), 38);
                    let group = |label| {
                        Group::of(
                            &x,
                            &y,
                            drawn.iter().copied().filter(|row| row % labels == label),
                        )
                    };
                    let groups: Vec<Group> = (0..labels).map(group).collect();
                    assert_eq!(tau, Kendall::over(&groups).map(|kendall| kendall.tau));
                }
            }
        }
    }
}

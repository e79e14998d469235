//! Kendall's τ-b in O(n log n), with the p-values of `scipy.stats.kendalltau`.

use std::ops::Add;

use crate::fenwick::Fenwick;
use crate::normal::two_sided_p;
use crate::ranks::Ranks;

/// The most observations without ties for which τ gets an exact p-value, as in scipy.
const EXACT_UP_TO: usize = 33;

/// Kendall's rank correlation of two columns, with its p-value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kendall {
    /// τ-b, from −1 to 1.
    pub tau: f64,
    /// The two-sided p-value under independence.
    pub p: f64,
}

/// The counts of pairs of rows from which τ follows. Those of several groups of rows add up.
#[derive(Clone, Copy, Default)]
pub(crate) struct PairCounts {
    /// The number of concordant pairs minus that of discordant pairs.
    pub surplus: f64,
    /// For each of the two columns, the number of pairs that differ in it.
    pub untied: [f64; 2],
}

/// The pair counts of one group of rows, with what is needed for a p-value.
pub(crate) struct Group {
    pairs: PairCounts,
    /// The variance of concordant minus discordant pairs, if the columns are independent.
    variance: f64,
    exact_p: Option<f64>,
}

/// Kendall's τ-b of paired values, which must hold no NaN. `None` if either side is constant.
pub fn kendall(pairs: &[(f64, f64)]) -> Option<Kendall> {
    let column = |part: fn(&(f64, f64)) -> f64| {
        Ranks::of(&Vec::from_iter(pairs.iter().map(|pair| Some(part(pair)))))
    };
    let (x, y) = (column(|pair| pair.0), column(|pair| pair.1));
    Kendall::over(&[Group::of(&x, &y, 0..pairs.len() as u32)])
}

impl Kendall {
    /// Computes τ over the pairs of rows that lie within one of the groups.
    pub(crate) fn over(groups: &[Group]) -> Option<Self> {
        let counts = groups.iter().map(|group| group.pairs);
        let pairs = counts.fold(PairCounts::default(), Add::add);
        let variance: f64 = groups.iter().map(|group| group.variance).sum();
        let tau = pairs.tau()?;
        let exact_p = groups.first().and_then(|group| group.exact_p);
        let exact_p = exact_p.filter(|_| groups.len() == 1);
        let p = exact_p.unwrap_or_else(|| two_sided_p(pairs.surplus / variance.sqrt()));
        Some(Self { tau, p })
    }
}

impl PairCounts {
    pub fn tau(self) -> Option<f64> {
        let untied = self.untied[0] * self.untied[1];
        (untied > 0.0).then(|| (self.surplus / untied.sqrt()).clamp(-1.0, 1.0))
    }
}

impl Add for PairCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            surplus: self.surplus + other.surplus,
            untied: [0, 1].map(|column| self.untied[column] + other.untied[column]),
        }
    }
}

impl Group {
    /// Counts the pairs among these rows, leaving out each row that lacks a value in `x` or `y`.
    pub fn of(x: &Ranks, y: &Ranks, rows: impl Iterator<Item = u32>) -> Self {
        let key = |row| Some(u64::from(x.at(row)?) << 32 | u64::from(y.at(row)?));
        let mut keys: Vec<u64> = rows.filter_map(key).collect();
        keys.sort_unstable();
        let (mut earlier, mut at_y) = (Fenwick::new(y.distinct()), vec![0; y.distinct()]);
        let (mut joint_ties, mut discordant, mut passed) = (0, 0, 0);
        for equal in keys.chunk_by(|a, b| a == b) {
            let (rank, count) = (equal[0] as u32, equal.len() as u64);
            discordant += count * (passed - earlier.up_to(rank));
            earlier.add(rank, count);
            passed += count;
            joint_ties += pairs_among(equal.len());
            at_y[rank as usize] += equal.len();
        }
        let x_ties = Ties::of(keys.chunk_by(|a, b| a >> 32 == b >> 32).map(<[_]>::len));
        let y_ties = Ties::of(at_y.into_iter());

        let (n, all) = (keys.len(), pairs_among(keys.len()));
        let concordant = all + joint_ties - x_ties.pairs - y_ties.pairs - discordant;
        let pairs = PairCounts {
            surplus: concordant as f64 - discordant as f64,
            untied: [&x_ties, &y_ties].map(|ties| (all - ties.pairs) as f64),
        };
        let rarer = concordant.min(discordant);
        let is_exact = x_ties.pairs + y_ties.pairs == 0 && (n <= EXACT_UP_TO || rarer <= 1);
        Self {
            variance: pairs
                .tau()
                .map_or(0.0, |_| variance(n as f64, &x_ties, &y_ties)),
            exact_p: is_exact.then(|| exact_p(n, rarer as usize)),
            pairs,
        }
    }
}

/// The tie corrections of Kendall's τ for one column, as sums over its groups of t equal values.
#[derive(Default)]
struct Ties {
    /// The number of tied pairs, Σ t(t−1)/2 over the groups of t equal values.
    pairs: u64,
    /// The tie term Σ t(t−1)(t−2) in the variance of Kendall's τ, over groups of t equal values.
    triples: f64,
    /// The tie term Σ t(t−1)(2t+5) in the variance of Kendall's τ, over groups of t equal values.
    variance_lost: f64,
}

impl Ties {
    fn of(group_sizes: impl Iterator<Item = usize>) -> Self {
        let mut ties = Self::default();
        for size in group_sizes {
            let t = size as f64;
            ties.pairs += pairs_among(size);
            ties.triples += t * (t - 1.0) * (t - 2.0);
            ties.variance_lost += t * (t - 1.0) * (2.0 * t + 5.0);
        }
        ties
    }
}

fn pairs_among(n: usize) -> u64 {
    n as u64 * (n as u64).saturating_sub(1) / 2
}

/// The variance of concordant minus discordant pairs under independence (Kendall 1970).
fn variance(n: f64, x: &Ties, y: &Ties) -> f64 {
    let ordered_pairs = n * (n - 1.0);
    (ordered_pairs * (2.0 * n + 5.0) - x.variance_lost - y.variance_lost) / 18.0
        + 2.0 * x.pairs as f64 * y.pairs as f64 / ordered_pairs
        + x.triples * y.triples / (9.0 * ordered_pairs * (n - 2.0).max(1.0))
}

/// Twice the chance that a random order of n items has at most this many inversions.
fn exact_p(n: usize, inversions: usize) -> f64 {
    let mut chances = vec![0.0; inversions + 1];
    chances[0] = 1.0;
    // The k-th item adds 0 to k − 1 inversions, each equally likely.
    for k in 2..=n {
        for total in (0..=inversions).rev() {
            let sources = &chances[total.saturating_sub(k - 1)..=total];
            chances[total] = sources.iter().sum::<f64>() / k as f64;
        }
    }
    (2.0 * chances.iter().sum::<f64>()).min(1.0)
}

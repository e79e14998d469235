//! Kendall's τ-b in O(n log n) (Knight 1966), with the p-values of `scipy.stats.kendalltau`.

use statrs::function::erf::erfc;

/// Without ties, scipy gives the exact p-value up to this many pairs.
const EXACT_UP_TO: usize = 33;

/// A rank correlation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kendall {
    /// τ-b, from −1 to 1.
    pub tau: f64,
    /// The two-sided p-value under independence.
    pub p: f64,
}

/// τ-b of the pairs, which must hold no NaN. `None` if either column is constant.
pub fn kendall(pairs: &[(f64, f64)]) -> Option<Kendall> {
    // Adding zero makes −0 equal to 0 under `total_cmp`.
    let mut pairs: Vec<_> = pairs.iter().map(|&(x, y)| (x + 0.0, y + 0.0)).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let x_ties = Ties::of(pairs.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
    let joint_ties = Ties::of(pairs.chunk_by(|a, b| a == b).map(<[_]>::len));
    let mut ys: Vec<f64> = pairs.iter().map(|pair| pair.1).collect();
    let discordant = sort_counting_inversions(&mut ys, &mut Vec::new());
    let y_ties = Ties::of(ys.chunk_by(|a, b| a == b).map(<[_]>::len));

    let n = pairs.len();
    let all = pairs_among(n);
    if x_ties.pairs == all || y_ties.pairs == all {
        return None;
    }
    let concordant = all + joint_ties.pairs - x_ties.pairs - y_ties.pairs - discordant;
    let surplus = concordant as f64 - discordant as f64;
    let untied = (all - x_ties.pairs) as f64 * (all - y_ties.pairs) as f64;
    let rarer = concordant.min(discordant);
    let p = if x_ties.pairs + y_ties.pairs == 0 && (n <= EXACT_UP_TO || rarer <= 1) {
        exact_p(n, rarer as usize)
    } else {
        let z = surplus / variance(n as f64, &x_ties, &y_ties).sqrt();
        erfc(z.abs() / std::f64::consts::SQRT_2)
    };
    let tau = (surplus / untied.sqrt()).clamp(-1.0, 1.0);
    Some(Kendall { tau, p })
}

/// Sums over the groups of t equal values.
#[derive(Default)]
struct Ties {
    /// Σ t(t−1)/2
    pairs: u64,
    /// Σ t(t−1)(t−2)
    triples: f64,
    /// Σ t(t−1)(2t+5)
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
        + x.triples * y.triples / (9.0 * ordered_pairs * (n - 2.0))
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

fn sort_counting_inversions(values: &mut [f64], left: &mut Vec<f64>) -> u64 {
    if values.len() < 2 {
        return 0;
    }
    let middle = values.len() / 2;
    let mut inversions = sort_counting_inversions(&mut values[..middle], left)
        + sort_counting_inversions(&mut values[middle..], left);
    left.clear();
    left.extend_from_slice(&values[..middle]);
    let (mut taken, mut right) = (0, middle);
    while taken < middle {
        let to = taken + right - middle;
        if right < values.len() && values[right] < left[taken] {
            values[to] = values[right];
            right += 1;
            inversions += (middle - taken) as u64;
        } else {
            values[to] = left[taken];
            taken += 1;
        }
    }
    inversions
}

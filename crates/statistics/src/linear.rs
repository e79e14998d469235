//! Pearson's r, and Spearman's ρ, which is r of the ranks.

use crate::ranks::Ranks;

/// Pearson's r of the pairs in some groups, with each value taken from its group's mean. `None` if
/// either side is constant in every group.
pub(crate) fn pearson(groups: &[Vec<[f64; 2]>]) -> Option<f64> {
    let [x, y] = [0, 1].map(|side| deviations(groups, side));
    let sum = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let r = sum(&x, &y) / (sum(&x, &x).sqrt() * sum(&y, &y).sqrt());
    r.is_finite().then(|| r.clamp(-1.0, 1.0))
}

/// The ranks of these rows among themselves, as shares of their number. Tied rows get their mean
/// rank. Each row must have a value in both columns.
pub(crate) fn midranks(x: &Ranks, y: &Ranks, rows: &[u32]) -> Vec<[f64; 2]> {
    let [x, y] = [x, y].map(|column| {
        let dense = Vec::from_iter(rows.iter().filter_map(|&row| column.at(row)));
        let mut below = vec![0_u32; column.distinct() + 1];
        for &rank in &dense {
            below[rank as usize + 1] += 1;
        }
        for rank in 1..below.len() {
            below[rank] += below[rank - 1];
        }
        let middle = |rank: usize| f64::from(below[rank] + below[rank + 1]) / 2.0;
        Vec::from_iter(
            dense
                .iter()
                .map(|&rank| middle(rank as usize) / rows.len() as f64),
        )
    });
    x.into_iter().zip(y).map(Into::into).collect()
}

/// How far each value of one side lies from the mean of its group, scaled so that no square
/// overflows.
fn deviations(groups: &[Vec<[f64; 2]>], side: usize) -> Vec<f64> {
    let all = groups.iter().flatten();
    let scale = all.fold(0.0, |most: f64, pair| most.max(pair[side].abs()));
    let mut deviations = Vec::new();
    for group in groups.iter().filter(|group| !group.is_empty()) {
        // Starting from the first value makes those of a constant group exactly 0.
        let shifted = group
            .iter()
            .map(|pair| pair[side] / scale - group[0][side] / scale);
        let mean = shifted.clone().sum::<f64>() / group.len() as f64;
        deviations.extend(shifted.map(|value| value - mean));
    }
    deviations
}

//! What other settings make of the named contrast.

use lab_analysis::{Comparison, Contrast, Gap, Variation};

use super::{of_some, over};
use crate::words::{scope, with_interval};
use crate::{Table, decimal, label};

/// One table with the sizes pooled, and one within size.
pub fn sweep(base: &Comparison, variants: &[&Variation]) -> Vec<Table> {
    let Contrast {
        metric,
        against,
        score,
        ..
    } = &base.contrast;
    let table = |within_size: bool| {
        let contrast = Contrast {
            within_size,
            ..base.contrast.clone()
        };
        let line = |name: &str, it: &Comparison, change: String| {
            let tau = |metric| {
                it.overall
                    .cell(metric, score, within_size)
                    .and_then(|it| it.tau)
            };
            let subjects = it
                .subjects
                .iter()
                .filter_map(|it| Gap::among(&it.gaps, &contrast)?.gap)
                .count();
            let gap = Gap::among(&it.overall.gaps, &contrast);
            let gap = gap
                .map(|it| with_interval(it.gap, it.bounds))
                .unwrap_or_default();
            vec![
                of_some(name, subjects, it.subjects.len()),
                decimal(tau(against), 2),
                decimal(tau(metric), 2),
                gap,
                change,
            ]
        };
        let lines = variants.iter().map(|it| {
            let change = if within_size {
                it.change_within_size
            } else {
                it.change
            };
            line(
                &it.variant,
                &it.comparison,
                with_interval(change.mean, change.bounds),
            )
        });
        let change = format!("Change in {}", label(metric));
        let title = format!(
            "τ against {} with other settings, {}{}",
            label(score),
            scope(within_size),
            over(base.subjects.len()),
        );
        let heading = ["Variant", label(against), label(metric), "Gap", &change];
        let lines = [line("(none)", base, String::new())]
            .into_iter()
            .chain(lines);
        Table::new(&heading, 1, lines).titled(&title)
    };
    let scopes = [false, true].into_iter().filter(|_| !variants.is_empty());
    scopes.map(table).collect()
}

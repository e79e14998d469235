//! What other settings make of the named contrast.

use lab_analysis::{Comparison, Contrast, Gap, Variation};

use crate::words::{of_some, over, scope, with_interval};
use crate::{Table, decimal, label};

/// Two tables of τ under each variant of the settings: with the sizes pooled, and within size.
pub fn sweep(base: &Comparison, variants: &[&Variation]) -> Vec<Table> {
    let named = &base.contrast;
    let (metric, against, score) = (&named.metric, &named.against, &named.score);
    if variants.is_empty() {
        return Vec::new();
    }
    let table = |within_size: bool| {
        let contrast = Contrast {
            within_size,
            ..base.contrast.clone()
        };
        let line = |name: &str, comparison: &Comparison, change: String| {
            let (rows, overall) = (comparison.pooled(), &comparison.overall);
            let tau = |metric| overall.cell(metric, score, within_size)?.tau;
            let defined = rows
                .iter()
                .filter_map(|row| Gap::among(&row.gaps, &contrast)?.gap);
            let gap = Gap::among(&overall.gaps, &contrast);
            let gap = gap.map_or(String::new(), |gap| with_interval(gap.gap, gap.bounds));
            vec![
                of_some(name, defined.count(), rows.len()),
                decimal(tau(against), 2),
                decimal(tau(metric), 2),
                gap,
                change,
            ]
        };
        let mut lines = vec![line("(none)", base, String::new())];
        for variation in variants {
            let change = if within_size {
                variation.change_within_size
            } else {
                variation.change
            };
            let change = with_interval(change.mean, change.bounds);
            lines.push(line(&variation.variant, &variation.comparison, change));
        }
        let change = format!("Change in {}", label(metric));
        let title = format!(
            "τ against {} with other settings, {}{}",
            label(score),
            scope(within_size),
            over(base.pooled().len()),
        );
        let heading = ["Variant", label(against), label(metric), "Gap", &change];
        let name = if within_size {
            "sweep-within-size"
        } else {
            "sweep"
        };
        Table::new(&heading, 1, lines).titled(&title).in_paper(
            name,
            &format!("Kendall's {title}"),
            [],
        )
    };
    vec![table(false), table(true)]
}

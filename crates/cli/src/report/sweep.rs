//! What other settings make of the named contrast.

use lab_analysis::{Comparison, Contrast, Gap};

use super::{of_some, over, scope, sections, with_interval};
use crate::criteria::label;
use crate::study::Variant;
use crate::terminal::{self, decimal};

pub fn sweep(base: &Comparison, variants: &[Variant]) -> String {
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
        format!(
            "τ against {} with other settings, {}{}\n\n{}",
            label(score),
            scope(within_size),
            over(base.subjects.len()),
            terminal::table(
                &["Variant", label(against), label(metric), "Gap", &change],
                1,
                [line("(none)", base, String::new())]
                    .into_iter()
                    .chain(lines)
            )
        )
    };
    sections(
        [false, true]
            .into_iter()
            .filter(|_| !variants.is_empty())
            .map(table),
    )
}

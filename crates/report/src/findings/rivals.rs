//! The named contrast, and every other criterion beside it.

use lab_analysis::{Comparison, Contrast, Gap, OverallCell};
use lab_model::Scores;

use super::{of_some, over, p_value};
use crate::words::{scope, with_interval};
use crate::{Table, decimal, label};

/// The spread of fewer may be far too small or too large by chance.
const ENOUGH_SUBJECTS: usize = 5;

pub fn contrast(comparison: &Comparison) -> Table {
    let contrast = &comparison.contrast;
    let line = |name: &str, gaps| {
        let it = Gap::among(gaps, contrast)?;
        let p = it.p.map(p_value).unwrap_or_default();
        Some(vec![
            name.into(),
            with_interval(it.gap, it.bounds),
            p,
            it.verdict.name().into(),
        ])
    };
    let rows = &comparison.subjects;
    let mut lines: Vec<_> = rows
        .iter()
        .filter_map(|it| line(&it.subject, &it.gaps))
        .collect();
    let defined = rows
        .iter()
        .filter_map(|it| Gap::among(&it.gaps, contrast)?.gap);
    let mean = of_some("their mean", defined.count(), rows.len());
    lines.extend(line(&mean, &comparison.overall.gaps).filter(|_| rows.len() > 1));
    let title = format!(
        "τ of {} minus τ of {}, against {}, {}; a gap of {} matters",
        label(&contrast.metric),
        label(&contrast.against),
        label(&contrast.score),
        scope(contrast.within_size),
        contrast.margin,
    );
    Table::new(&["Subject", "Gap", "Holm's", "Verdict"], 1, lines)
        .titled(&title)
        .noted(rough(rows.len()))
}

pub fn criteria(comparison: &Comparison, within_size: bool) -> Table {
    let (overall, Contrast { metric, score, .. }) = (&comparison.overall, &comparison.contrast);
    let cells = overall.cells_in(within_size);
    let is_there = |name: &&str| name != score && cells.iter().any(|it| it.score == *name);
    let others: Vec<&str> = Scores::MUTATION.into_iter().filter(is_there).collect();
    let line = |cell: &OverallCell| {
        let contrast = Contrast {
            against: cell.metric.clone(),
            within_size,
            ..comparison.contrast.clone()
        };
        let gap = Gap::among(&overall.gaps, &contrast).filter(|it| it.gap.is_some());
        let own = [
            of_some(&cell.metric, cell.subjects, comparison.subjects.len()),
            with_interval(cell.tau, cell.bounds),
            gap.map(|it| with_interval(it.gap, it.bounds))
                .unwrap_or_default(),
            gap.map_or("", |it| it.verdict.name()).into(),
        ];
        let tau = |score: &&str| {
            decimal(
                overall
                    .cell(&cell.metric, score, within_size)
                    .and_then(|it| it.tau),
                2,
            )
        };
        own.into_iter().chain(others.iter().map(tau)).collect()
    };
    let shown = cells
        .iter()
        .filter(|it| it.score == *score && !(within_size && it.metric == "size"));
    let (minus, is) = (
        format!("{} minus it", label(metric)),
        format!("{} is", label(metric)),
    );
    let title = format!(
        "τ of each criterion, {}{}",
        scope(within_size),
        over(comparison.subjects.len()),
    );
    let heading = [&["Criterion", score, &minus, &is], &others[..]].concat();
    Table::new(&heading, 1, shown.map(line))
        .titled(&title)
        .noted(rough(comparison.subjects.len()))
}

fn rough(subjects: usize) -> Option<String> {
    let note = format!("Intervals and verdicts over only {subjects} subjects are rough.");
    (2..ENOUGH_SUBJECTS).contains(&subjects).then_some(note)
}

//! The named contrast, and every other criterion beside it.

use lab_analysis::{Comparison, Contrast, Gap, OverallCell};
use lab_model::Scores;

use crate::words::{beside_mean, left_out, marked, of_some, over, p_value, scope, with_interval};
use crate::{Table, decimal, label};

/// With fewer subjects than this, a note warns that intervals over them are rough.
const ENOUGH_SUBJECTS: usize = 5;

pub fn contrast(comparison: &Comparison) -> Table {
    let contrast = &comparison.contrast;
    let line = |name: &str, gaps| {
        let gap = Gap::among(gaps, contrast)?;
        let p = gap.p.map(p_value).unwrap_or_default();
        Some(vec![
            name.into(),
            with_interval(gap.gap, gap.bounds),
            p,
            gap.verdict.name().into(),
        ])
    };
    let mut lines = Vec::new();
    for row in &comparison.subjects {
        lines.extend(line(
            &beside_mean(&row.subject, &comparison.overall),
            &row.gaps,
        ));
    }
    let rows = comparison.pooled();
    let gaps = rows
        .iter()
        .filter_map(|row| Gap::among(&row.gaps, contrast));
    let defined = gaps.filter_map(|gap| gap.gap);
    let mean = of_some("their mean", defined.count(), rows.len());
    lines.extend(line(&mean, &comparison.overall.gaps).filter(|_| rows.len() > 1));
    let gap = format!(
        "τ of {} minus τ of {}, against {}, {}",
        label(&contrast.metric),
        label(&contrast.against),
        label(&contrast.score),
        scope(contrast.within_size),
    );
    let title = format!("{gap}; a gap of {} matters", contrast.margin);
    let reading = format!(
        "Intervals are at 95%. On each subject, p has Holm's correction. The smallest gap that matters is {}.",
        contrast.margin
    );
    Table::new(&["Subject", "Gap", "Holm's p", "Verdict"], 1, lines)
        .titled(&title)
        .noted(cautions(comparison))
        .in_paper(
            "gaps",
            &format!("Kendall's {gap}"),
            [reading].into_iter().chain(cautions(comparison)),
        )
}

pub fn criteria(comparison: &Comparison, within_size: bool) -> Table {
    let (overall, Contrast { metric, score, .. }) = (&comparison.overall, &comparison.contrast);
    let cells = overall.cells_in(within_size);
    let is_there = |name: &&str| name != score && cells.iter().any(|cell| cell.score == *name);
    let others: Vec<&str> = Scores::MUTATION.into_iter().filter(is_there).collect();
    let line = |cell: &OverallCell| {
        let contrast = Contrast {
            against: cell.metric.clone(),
            within_size,
            ..comparison.contrast.clone()
        };
        let gap = Gap::among(&overall.gaps, &contrast).filter(|gap| gap.gap.is_some());
        let own = [
            of_some(
                &marked(&cell.metric),
                cell.subjects,
                comparison.pooled().len(),
            ),
            with_interval(cell.tau, cell.bounds),
            gap.map(|gap| with_interval(gap.gap, gap.bounds))
                .unwrap_or_default(),
            gap.map_or("", |gap| gap.verdict.name()).into(),
        ];
        let tau = |score: &&str| {
            let other = overall.cell(&cell.metric, score, within_size);
            decimal(other.and_then(|other| other.tau), 2)
        };
        own.into_iter().chain(others.iter().map(tau)).collect()
    };
    let shown = cells
        .iter()
        .filter(|cell| cell.score == *score && !(within_size && cell.metric == "size"));
    let minus = format!("{} minus it", label(metric));
    let is = format!("{} is", label(metric));
    let title = format!(
        "τ of each criterion, {}{}",
        scope(within_size),
        over(comparison.pooled().len()),
    );
    let name = if within_size {
        "criteria-within-size"
    } else {
        "criteria"
    };
    let reading = format!(
        "Intervals are at 95%. The gaps and the verdicts are against {}.",
        label(score)
    );
    let heading = [&["Criterion", score, &minus, &is], &others[..]].concat();
    Table::new(&heading, 1, shown.map(line))
        .titled(&title)
        .noted(cautions(comparison))
        .of_criteria()
        .in_paper(
            name,
            &format!("Kendall's {title}"),
            [reading].into_iter().chain(cautions(comparison)),
        )
}

/// Sentences that say if the means leave subjects out, and if they are over too few to be trusted.
pub fn cautions(comparison: &Comparison) -> Vec<String> {
    let left_out = left_out(&comparison.overall).into_iter();
    left_out.chain(rough(comparison.pooled().len())).collect()
}

/// A warning that there are too few subjects to trust a mean over them, if that is so.
pub fn rough(subjects: usize) -> Option<String> {
    let note = format!("Intervals and verdicts over only {subjects} subjects are rough.");
    (2..ENOUGH_SUBJECTS).contains(&subjects).then_some(note)
}

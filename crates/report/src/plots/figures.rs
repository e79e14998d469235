//! The few figures that a paper needs.

use std::collections::HashMap;

use lab_analysis::{Comparison, Contrast, FaultFindings};
use lab_model::{Provenance, SuiteTable};

use super::plot::Figure;
use super::{curves, forest, scatter};
use crate::formats::latex;

/// The figures of the named contrast: its two criteria against its score, its gaps, and its
/// detection curves. A figure that is too long for a page goes on in another, as in `detection-2`.
pub fn figures(
    comparison: &Comparison,
    tables: &[&SuiteTable],
    faults: &[&FaultFindings],
) -> Vec<Figure> {
    let Contrast {
        metric,
        against,
        score,
        ..
    } = &comparison.contrast;
    let mut metrics = vec![metric.as_str(), against];
    metrics.dedup();
    let mut subjects = Vec::new();
    for row in &comparison.subjects {
        let table = tables.iter().find(|table| table.subject == row.subject);
        subjects.extend(table.map(|table| (*table, row)));
    }
    let mut figures = Vec::new();
    for metric in &metrics {
        figures.extend(scatter::figures(&subjects, [metric, score]));
    }
    figures.extend(forest::figures(comparison));
    figures.extend(curves::figures(faults, &metrics));
    let mut uses = HashMap::new();
    for figure in &mut figures {
        // LaTeX takes these names as labels and as paths.
        figure.name = latex::identifier(&figure.name);
        let number = uses.entry(figure.name.clone()).or_insert(0);
        *number += 1;
        if *number > 1 {
            figure.name += &format!("-{number}");
        }
    }
    figures
}

/// A LaTeX float for the PDF of each figure, with a caption and a label.
pub fn figures_as_latex(figures: &[Figure], provenance: &[Provenance]) -> String {
    let named = figures
        .iter()
        .map(|figure| (&*figure.name, &*figure.caption));
    latex::figures(named, provenance)
}

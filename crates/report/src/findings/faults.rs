//! Detection curves and guided selection.

use lab_analysis::{FaultFindings, Figure, Guidance, Overall};

use crate::words::{left_out, marked, of_some, over, with_interval};
use crate::{Table, decimal};

/// The share of the suites that is shown as those with the highest coverage.
const TOP_SHARE: f64 = 0.1;

/// A table of how well the suites that each criterion favours detect mutants that few tests kill.
/// The means in the table are over the subjects that `overall` includes.
pub fn faults(findings: &[FaultFindings], overall: &Overall) -> Table {
    let counts = |own: &&FaultFindings| own.faults > 0 && overall.includes(&own.subject);
    let findings = Vec::from_iter(findings.iter().filter(counts));
    let Some(first) = findings.first() else {
        return Table::default();
    };
    let mean = |figures: Vec<Figure>| match figures[..] {
        [only] => only,
        _ => Figure::of(figures.iter().filter_map(|figure| figure.mean)),
    };
    let line = |Guidance { metric, .. }: &Guidance| {
        let curves = findings.iter().flat_map(|subject| &subject.curves);
        let curves = curves.filter(|curve| curve.metric == *metric && curve.mutant.is_none());
        let detected = |share: f64| {
            let points = curves.clone().filter_map(|curve| {
                let least = share * curve.points[0].suites as f64;
                let mut points = curve.points.iter();
                points.rfind(|point| point.suites as f64 >= least)
            });
            let figures = points.map(|point| Figure {
                mean: Some(point.detected),
                bounds: point.bounds,
            });
            mean(figures.collect())
        };
        let guided = |part: fn(&Guidance) -> Figure| {
            let all = findings.iter().flat_map(|subject| &subject.guided);
            let own = all.filter(|guidance| guidance.metric == *metric);
            mean(own.map(part).collect())
        };
        let (top, advantage) = (detected(TOP_SHARE), guided(|guidance| guidance.advantage));
        vec![
            of_some(&marked(metric), curves.clone().count(), findings.len()),
            decimal(detected(1.0).mean, 2),
            with_interval(top.mean, top.bounds),
            decimal(guided(|guidance| guidance.size).mean, 1),
            decimal(guided(|guidance| guidance.detected).mean, 2),
            with_interval(advantage.mean, advantage.bounds),
        ]
    };
    let random = if findings.iter().all(|subject| subject.size == first.size) {
        format!("Random suites\nof {}", first.size)
    } else {
        "Random\nsuites".into()
    };
    let heading = [
        "\nCriterion",
        &random,
        "From the 90th\npercentile up",
        "Guided:\ntests",
        "\ndetected",
        "Above as many\nrandom tests",
    ];
    let title = format!(
        "The share of hard mutants that suites detect{}",
        over(findings.len())
    );
    Table::new(&heading, 1, first.guided.iter().map(line))
        .titled(&title)
        .noted(left_out(overall))
        .of_criteria()
        .in_paper("faults", &title, left_out(overall))
}

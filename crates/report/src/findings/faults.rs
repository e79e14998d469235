//! Detection curves and guided selection.

use lab_analysis::{FaultFindings, Figure, Guidance};

use super::{of_some, over};
use crate::words::with_interval;
use crate::{Table, decimal};

/// The suites that cover most are those at the highest level that this share of all reaches.
const TOP_SHARE: f64 = 0.1;

/// One row for each criterion. The curves themselves are in the JSON.
pub fn faults(findings: &[FaultFindings]) -> Table {
    let findings: Vec<_> = findings.iter().filter(|it| it.faults > 0).collect();
    let Some(first) = findings.first() else {
        return Table::default();
    };
    let mean = |figures: Vec<Figure>| match figures[..] {
        [only] => only,
        _ => Figure::of(figures.iter().filter_map(|it| it.mean)),
    };
    let line = |Guidance { metric, .. }: &Guidance| {
        let curves = findings.iter().flat_map(|it| &it.curves);
        let curves = curves.filter(|it| it.metric == *metric && it.mutant.is_none());
        let detected = |share: f64| {
            let points = curves.clone().filter_map(|curve| {
                let least = share * curve.points[0].suites as f64;
                curve.points.iter().rfind(|it| it.suites as f64 >= least)
            });
            let figures = points.map(|it| Figure {
                mean: Some(it.detected),
                bounds: it.bounds,
            });
            mean(figures.collect())
        };
        let guided = |part: fn(&Guidance) -> Figure| {
            let all = findings.iter().flat_map(|it| &it.guided);
            mean(all.filter(|it| it.metric == *metric).map(part).collect())
        };
        let (top, advantage) = (detected(TOP_SHARE), guided(|it| it.advantage));
        vec![
            of_some(metric, curves.clone().count(), findings.len()),
            decimal(detected(1.0).mean, 2),
            with_interval(top.mean, top.bounds),
            decimal(guided(|it| it.size).mean, 1),
            decimal(guided(|it| it.detected).mean, 2),
            with_interval(advantage.mean, advantage.bounds),
        ]
    };
    let random = format!("Random suites\nof {}", first.size);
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
    Table::new(&heading, 1, first.guided.iter().map(line)).titled(&title)
}

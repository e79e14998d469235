//! Detection curves: whether suites of one size that cover more also detect more.

use lab_analysis::{Curve, CurvePoint, FaultFindings};
use plotters::prelude::*;

use super::sheet::{self, BLUE};
use super::{Plot, file_name};
use crate::{counted, label};

const SIZE: (u32, u32) = (340, 230);

/// One for each criterion, over all the hard mutants. They share their vertical axis.
pub fn curves(findings: &FaultFindings) -> Vec<Plot> {
    let is_shown = |it: &&Curve| it.mutant.is_none() && it.metric != "size";
    let curves = findings.curves.iter().filter(is_shown);
    let points = curves.clone().flat_map(|it| &it.points);
    let shares = sheet::range(
        points
            .flat_map(|it| [it.bounds.ci_low, it.bounds.ci_high])
            .flatten(),
    );
    let plot = |Curve { metric, points, .. }: &Curve| {
        let facts = format!(
            "{} of {}; {}",
            counted(points[0].suites, "suite"),
            counted(findings.size as usize, "test"),
            counted(findings.faults, "hard mutant")
        );
        let svg = sheet::draw(SIZE, &[&findings.subject, &facts], &[], |area| {
            let levels = sheet::range(points.iter().map(|it| it.level));
            let mut axes = sheet::axes(area, 54, levels, shares.clone())?;
            let level = format!("Suites with at least this {}", label(metric));
            sheet::mesh(&mut axes, [&level, "Share detected"]).draw()?;
            let line = |part: fn(&CurvePoint) -> Option<f64>| {
                points
                    .iter()
                    .filter_map(move |it| Some((it.level, part(it)?)))
            };
            let band = line(|it| it.bounds.ci_low).chain(line(|it| it.bounds.ci_high).rev());
            axes.draw_series([Polygon::new(Vec::from_iter(band), BLUE.mix(0.18))])?;
            let curve = line(|it| Some(it.detected));
            axes.draw_series([PathElement::new(
                Vec::from_iter(curve.clone()),
                BLUE.stroke_width(2),
            )])?;
            axes.draw_series(curve.map(|it| Circle::new(it, 3, BLUE.filled())))
                .map(drop)
        });
        let [first, last] = [0, points.len() - 1].map(|it| points[it].detected);
        Plot {
            name: file_name(&["detection", &findings.subject, metric]),
            description: format!(
                "{facts}. All detect a share of {first:.2}, and those with the highest {} one of {last:.2}.",
                label(metric)
            ),
            svg,
        }
    };
    curves.map(plot).collect()
}

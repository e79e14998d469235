//! Detection curves: whether suites of one size that cover more also detect more.

use lab_analysis::{Curve, CurvePoint, FaultFindings};
use plotters::prelude::*;

use super::canvas::{self, BLUE};
use super::plot::{Plot, file_name};
use crate::{counted, label};

const SIZE: (u32, u32) = (340, 230);

/// Plots each criterion's detection curve over all hard mutants, with the same vertical axis.
pub fn curves(findings: &FaultFindings) -> Vec<Plot> {
    let is_shown = |curve: &&Curve| curve.mutant.is_none() && curve.metric != "size";
    let curves = findings.curves.iter().filter(is_shown);
    let points = curves.clone().flat_map(|curve| &curve.points);
    let ends = points.flat_map(|point| [point.bounds.ci_low, point.bounds.ci_high]);
    let shares = canvas::range(ends.flatten());
    let plot = |Curve { metric, points, .. }: &Curve| {
        let facts = format!(
            "{} of {}; {}",
            counted(points[0].suites, "suite"),
            counted(findings.size as usize, "test"),
            counted(findings.faults, "hard mutant")
        );
        let svg = canvas::draw(SIZE, &[&findings.subject, &facts], &[], |area| {
            let levels = canvas::range(points.iter().map(|point| point.level));
            let mut axes = canvas::axes(area, 54, levels, shares.clone())?;
            let level = format!("Suites with at least this {}", label(metric));
            canvas::mesh(&mut axes, [&level, "Share detected"]).draw()?;
            let line = |part: fn(&CurvePoint) -> Option<f64>| {
                points
                    .iter()
                    .filter_map(move |point| Some((point.level, part(point)?)))
            };
            let band =
                line(|point| point.bounds.ci_low).chain(line(|point| point.bounds.ci_high).rev());
            axes.draw_series([Polygon::new(Vec::from_iter(band), BLUE.mix(0.18))])?;
            let curve = line(|point| Some(point.detected));
            let path = Vec::from_iter(curve.clone());
            axes.draw_series([PathElement::new(path, BLUE.stroke_width(2))])?;
            axes.draw_series(curve.map(|point| Circle::new(point, 3, BLUE.filled())))
                .map(drop)
        });
        let [first, last] = [0, points.len() - 1].map(|index| points[index].detected);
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

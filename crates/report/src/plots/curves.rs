//! Detection curves: whether suites of one size that cover more also detect more.

use lab_analysis::{Curve, CurvePoint, FaultFindings};

use super::axes::{Frame, Scale};
use super::drawing::{BLUE, Drawing, Medium, Outline, Paint, RED};
use super::heading::{self, Symbol};
use super::markers::Marker;
use super::panels::{MAX_PANELS, Panels};
use super::plot::{Figure, Plot, file_name, parts};
use super::svg;
use crate::{counted, names};

const DETECTED: &str = "Share of hard mutants detected";

/// Plots each criterion's detection curve over all hard mutants, with the same vertical axis.
pub fn curves(findings: &FaultFindings) -> Vec<Plot> {
    let is_shown = |curve: &&Curve| curve.mutant.is_none() && curve.metric != "size";
    let curves = findings.curves.iter().filter(is_shown);
    let shares = shares(curves.clone());
    let plot = |curve @ Curve { metric, points, .. }: &Curve| {
        let facts = format!(
            "{} of {}; {}",
            counted(points[0].suites, "suite"),
            counted(findings.size as usize, "test"),
            counted(findings.faults, "hard mutant")
        );
        let title = format!("Detection by {}", names::long(metric));
        let mut drawing = Drawing::new(Medium::PAGE);
        heading::title(
            &mut drawing,
            &[&title, &format!("{}: {facts}", findings.subject)],
        );
        let level = format!("{}, at least", names::title(metric));
        let panels = Panels {
            headings: vec![Default::default()],
            across: (&level, levels([curve])),
            up: (DETECTED, shares.clone()),
        };
        panels.draw(&mut drawing, |drawing, _, frame| {
            draw(drawing, frame, curve, Paint::Stroke(BLUE, 2.0));
            let places = points
                .iter()
                .map(|point| frame.place((point.level, point.detected)));
            Marker::DOT.draw(drawing, places, 3.0);
        });
        let [first, last] = [0, points.len() - 1].map(|index| points[index].detected);
        Plot {
            name: file_name(&["detection", &findings.subject, metric]),
            description: format!(
                "{facts}. All detect a share of {first:.2}, and those with the highest {} one of {last:.2}.",
                names::long(metric)
            ),
            svg: svg::render(&drawing),
        }
    };
    curves.map(plot).collect()
}

/// Figures of the detection curves of two criteria, with a panel for each subject that has any.
pub fn figures(subjects: &[&FaultFindings], metrics: &[&str]) -> Vec<Figure> {
    let paints = [Paint::Stroke(BLUE, 1.0), Paint::Dashes(RED, 1.0)];
    let mut shown = Vec::new();
    for findings in subjects {
        let mut curves = Vec::new();
        for (metric, paint) in metrics.iter().zip(paints) {
            let is_it = |curve: &&Curve| curve.mutant.is_none() && curve.metric == *metric;
            curves.extend(
                findings
                    .curves
                    .iter()
                    .find(is_it)
                    .map(|curve| (curve, paint)),
            );
        }
        if !curves.is_empty() {
            let size = counted(findings.size as usize, "test");
            shown.push(([findings.subject.clone(), size], curves));
        }
    }
    let legend = metrics.iter().map(|metric| names::title(metric));
    let legend = Vec::from_iter(legend.zip(paints.map(Symbol::Line)));
    let mut figures = Vec::new();
    for part in parts(&shown, MAX_PANELS) {
        let curves = part
            .iter()
            .flat_map(|(_, curves)| curves)
            .map(|(curve, _)| *curve);
        let panels = Panels {
            headings: part.iter().map(|(heading, _)| heading.clone()).collect(),
            across: ("Coverage, at least", levels(curves.clone())),
            up: (DETECTED, shares(curves)),
        };
        let mut drawing = Drawing::new(Medium::COLUMN);
        heading::legend(&mut drawing, &legend);
        panels.draw(&mut drawing, |drawing, number, frame| {
            for (curve, paint) in &part[number].1 {
                draw(drawing, frame, curve, *paint);
            }
        });
        figures.push(Figure {
            name: "detection".into(),
            caption: "The share of hard mutants that is detected by the random suites of one size \
                which reach a level of coverage, with 95% intervals. A mutant is hard if one test \
                kills it, or at most 5% of the tests."
                .into(),
            drawing,
        });
    }
    figures
}

fn levels<'a>(curves: impl IntoIterator<Item = &'a Curve>) -> Scale {
    let points = curves.into_iter().flat_map(|curve| &curve.points);
    Scale::around(points.map(|point| point.level))
}

fn shares<'a>(curves: impl IntoIterator<Item = &'a Curve>) -> Scale {
    let points = curves.into_iter().flat_map(|curve| &curve.points);
    let ends = points.flat_map(|point| [point.bounds.ci_low, point.bounds.ci_high]);
    Scale::around(ends.flatten())
}

/// Draws a curve over the band of its interval.
fn draw(drawing: &mut Drawing, frame: &Frame, curve: &Curve, paint: Paint) {
    let line = |part: fn(&CurvePoint) -> Option<f64>| {
        let points = curve.points.iter();
        points.filter_map(move |point| Some(frame.place((point.level, part(point)?))))
    };
    let band = line(|point| point.bounds.ci_low).chain(line(|point| point.bounds.ci_high).rev());
    drawing.path(
        [Outline::Polygon(band.collect())],
        Paint::Tint(paint.colour()),
    );
    drawing.path(
        [Outline::Line(line(|point| Some(point.detected)).collect())],
        paint,
    );
}

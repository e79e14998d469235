//! Gaps in τ with their intervals, one below the other.

use lab_analysis::{Comparison, Contrast, Gap};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{self, BLUE, CHARACTER, GRID, INK};
use super::plot::{Plot, file_name};
use crate::words::{of_some, over, scope, shortened, with_interval};
use crate::{label, one_line};

const WIDTH: u32 = 760;
const ROW: u32 = 22;
/// The room in pixels for the figures and the verdict beside each row.
const RIGHT: u32 = 210;
const NAME_LENGTH: usize = 30;

/// Forest plots of differences in τ: between the two chosen criteria on each subject, and between
/// the first and each other criterion. Each is drawn over all suite sizes and within size.
pub fn forests(comparison: &Comparison) -> Vec<Plot> {
    let (subjects, overall) = (&comparison.subjects, &comparison.overall);
    let contrasts = [false, true].map(|within_size| Contrast {
        within_size,
        ..comparison.contrast.clone()
    });
    let mut plots = Vec::new();
    for contrast in &contrasts {
        let mut rows = Vec::new();
        for row in subjects {
            rows.extend(Gap::among(&row.gaps, contrast).map(|gap| (row.subject.clone(), gap)));
        }
        let defined = rows.iter().filter(|(_, gap)| gap.gap.is_some()).count();
        let mean = Gap::among(&overall.gaps, contrast).filter(|_| subjects.len() > 1);
        rows.extend(mean.map(|gap| (of_some("their mean", defined, subjects.len()), gap)));
        let rival = label(&contrast.against);
        plots.extend(forest("subjects", contrast, rival, "", &rows));
    }
    for contrast in &contrasts {
        let is_rival = |gap: &&Gap| {
            let mut other = gap.contrast.clone();
            other.against.clone_from(&contrast.against);
            gap.gap.is_some() && other == *contrast
        };
        let rivals = overall.gaps.iter().filter(is_rival);
        let rows = Vec::from_iter(rivals.map(|gap| (gap.contrast.against.clone(), gap)));
        if rows.len() > 1 {
            let (rival, over) = ("each other criterion", over(subjects.len()));
            plots.extend(forest("criteria", contrast, rival, &over, &rows));
        }
    }
    plots
}

fn forest(
    kind: &str,
    contrast: &Contrast,
    rival: &str,
    over: &str,
    rows: &[(String, &Gap)],
) -> Option<Plot> {
    let lengths = rows.iter().map(|(name, _)| name.chars().count());
    let longest = lengths.max()?.min(NAME_LENGTH + 1);
    let (metric, margin) = (label(&contrast.metric), contrast.margin);
    let (score, scope) = (label(&contrast.score), scope(contrast.within_size));
    let title = format!("τ of {metric} minus τ of {rival}, against {score}");
    let facts = format!("95% intervals, {scope}{over}; gaps within ±{margin} are shaded");
    let figure = |gap: &Gap| with_interval(gap.gap, gap.bounds) + "  " + gap.verdict.name();
    let (count, left) = (rows.len() as u32, CHARACTER * longest as u32 + 16);
    let svg =
        canvas::draw((WIDTH, ROW * count + 50), &[&title, &facts], &[], |area| {
            let ends = rows
                .iter()
                .flat_map(|(_, gap)| [gap.gap, gap.bounds.ci_low, gap.bounds.ci_high]);
            let (plot, height) = (area.split_horizontally(WIDTH - RIGHT).0, f64::from(count));
            let across = canvas::range(ends.flatten().chain([-margin, margin]));
            let mut axes = canvas::axes(&plot, left, across, 0.0..height)?;
            let corners = [(-margin, 0.0), (margin, height)];
            axes.draw_series([Rectangle::new(corners, GRID.filled())])?;
            let axis = format!("Above 0, {metric} predicts better");
            canvas::mesh(&mut axes, [&axis, ""])
                .disable_y_mesh()
                .disable_y_axis()
                .draw()?;
            axes.draw_series([PathElement::new([(0.0, 0.0), (0.0, height)], INK)])?;
            for ((name, gap), number) in rows.iter().zip(0..) {
                let y = height - 0.5 - f64::from(number);
                let interval = gap.bounds.ci_low.zip(gap.bounds.ci_high);
                axes.draw_series(interval.map(|(low, high)| {
                    PathElement::new([(low, y), (high, y)], BLUE.stroke_width(2))
                }))?;
                axes.draw_series(gap.gap.map(|x| Circle::new((x, y), 4, BLUE.filled())))?;
                let level = axes.backend_coord(&(0.0, y)).1 - area.get_base_pixel().1;
                let name = shortened(&one_line(name), NAME_LENGTH);
                area.draw_text(&name, &canvas::lettering(HPos::Right), (left as i32, level))?;
                let right = ((WIDTH - RIGHT) as i32, level);
                area.draw_text(&figure(gap), &canvas::lettering(HPos::Left), right)?;
            }
            Ok(())
        });
    let describe = |(name, gap): &(String, &Gap)| format!("{name} {}", figure(gap));
    let figures = Vec::from_iter(rows.iter().map(describe));
    let scope = if contrast.within_size {
        "within-size"
    } else {
        "pooled"
    };
    Some(Plot {
        name: file_name(&["gaps", kind, scope]),
        description: format!("{title}; {facts}: {}", figures.join("; ")),
        svg,
    })
}

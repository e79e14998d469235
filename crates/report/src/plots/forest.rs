//! Gaps in τ with their intervals, one below the other.

use lab_analysis::{Comparison, Contrast, Gap};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::sheet::{self, BLUE, CHARACTER, GRID, INK};
use super::{Plot, file_name};
use crate::findings::{of_some, over};
use crate::words::{scope, shortened, with_interval};
use crate::{label, one_line};

const WIDTH: u32 = 760;
const ROW: u32 = 22;
/// For the figures and the verdict beside each row.
const RIGHT: u32 = 210;
const NAME_LENGTH: usize = 30;

/// The contrast on each subject, and then its metric against each rival; pooled and within size.
pub fn forests(comparison: &Comparison) -> Vec<Plot> {
    let (named, subjects, overall) = (
        &comparison.contrast,
        &comparison.subjects,
        &comparison.overall,
    );
    let mut plots = Vec::new();
    for within_size in [false, true] {
        let contrast = Contrast {
            within_size,
            ..named.clone()
        };
        let own = subjects
            .iter()
            .filter_map(|it| Some((it.subject.clone(), Gap::among(&it.gaps, &contrast)?)));
        let mut rows = Vec::from_iter(own);
        let defined = rows.iter().filter(|it| it.1.gap.is_some()).count();
        let mean = Gap::among(&overall.gaps, &contrast).filter(|_| subjects.len() > 1);
        rows.extend(mean.map(|it| (of_some("their mean", defined, subjects.len()), it)));
        plots.extend(forest(
            "subjects",
            &contrast,
            label(&named.against),
            "",
            &rows,
        ));
    }
    for within_size in [false, true] {
        let contrast = Contrast {
            within_size,
            ..named.clone()
        };
        let is_rival = |it: &&Gap| {
            let against = contrast.against.clone();
            it.gap.is_some()
                && Contrast {
                    against,
                    ..it.contrast.clone()
                } == contrast
        };
        let rivals = overall.gaps.iter().filter(is_rival);
        let rows = Vec::from_iter(rivals.map(|it| (it.contrast.against.clone(), it)));
        if rows.len() > 1 {
            plots.extend(forest(
                "criteria",
                &contrast,
                "each other criterion",
                &over(subjects.len()),
                &rows,
            ));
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
    let longest = rows
        .iter()
        .map(|it| it.0.chars().count().min(NAME_LENGTH + 1))
        .max()?;
    let (metric, margin) = (label(&contrast.metric), contrast.margin);
    let title = format!(
        "τ of {metric} minus τ of {rival}, against {}",
        label(&contrast.score)
    );
    let facts = format!(
        "95% intervals, {}{over}; gaps within ±{margin} are shaded",
        scope(contrast.within_size)
    );
    let figure = |it: &Gap| {
        format!(
            "{}  {}",
            with_interval(it.gap, it.bounds),
            it.verdict.name()
        )
    };
    let (count, left) = (rows.len() as u32, CHARACTER * longest as u32 + 16);
    let svg =
        sheet::draw((WIDTH, ROW * count + 50), &[&title, &facts], &[], |area| {
            let ends = rows
                .iter()
                .flat_map(|(_, it)| [it.gap, it.bounds.ci_low, it.bounds.ci_high]);
            let (plot, height) = (area.split_horizontally(WIDTH - RIGHT).0, f64::from(count));
            let across = sheet::range(ends.flatten().chain([-margin, margin]));
            let mut axes = sheet::axes(&plot, left, across, 0.0..height)?;
            axes.draw_series([Rectangle::new(
                [(-margin, 0.0), (margin, height)],
                GRID.filled(),
            )])?;
            let axis = format!("Above 0, {metric} predicts better");
            (sheet::mesh(&mut axes, [&axis, ""])
                .disable_y_mesh()
                .disable_y_axis())
            .draw()?;
            axes.draw_series([PathElement::new([(0.0, 0.0), (0.0, height)], INK)])?;
            for ((name, gap), number) in rows.iter().zip(0..) {
                let y = height - 0.5 - f64::from(number);
                let interval = gap.bounds.ci_low.zip(gap.bounds.ci_high);
                axes.draw_series(interval.map(|(low, high)| {
                    PathElement::new([(low, y), (high, y)], BLUE.stroke_width(2))
                }))?;
                axes.draw_series(gap.gap.map(|it| Circle::new((it, y), 4, BLUE.filled())))?;
                let level = axes.backend_coord(&(0.0, y)).1 - area.get_base_pixel().1;
                let name = shortened(&one_line(name), NAME_LENGTH);
                area.draw_text(&name, &sheet::lettering(HPos::Right), (left as i32, level))?;
                area.draw_text(
                    &figure(gap),
                    &sheet::lettering(HPos::Left),
                    ((WIDTH - RIGHT) as i32, level),
                )?;
            }
            Ok(())
        });
    let figures = Vec::from_iter(
        rows.iter()
            .map(|(name, it)| format!("{name} {}", figure(it))),
    );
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

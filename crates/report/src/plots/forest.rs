//! Gaps in τ with their intervals, one below the other.

use lab_analysis::{Comparison, Contrast, Gap};

use super::axes::{Frame, Scale, with_minus};
use super::drawing::{Anchor, BLUE, Drawing, GRID, INK, Medium, Outline, PAPER, Paint};
use super::markers::Marker;
use super::plot::{Figure, Plot, file_name, parts};
use super::{heading, svg};
use crate::words::{beside_mean, is_placebo, of_some, over, scope, with_interval};
use crate::{decimal, names};

/// The most rows that fit one column of a page, even if each name takes two lines.
const MAX_ROWS: usize = 25;
/// The largest share of the width that the names of the rows take.
const NAME_SHARE: f64 = 0.36;

/// The gaps of one plot.
struct Forest<'a> {
    name: String,
    contrast: Contrast,
    /// What the criterion on trial is compared with.
    rival: String,
    /// What the gaps are means of, as the end of a sentence.
    over: String,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    name: String,
    gap: &'a Gap,
    marker: Marker,
}

/// Forest plots of differences in τ: between the two chosen criteria on each subject, and between
/// the first and each other criterion. Each is drawn over all suite sizes and within size.
pub fn forests(comparison: &Comparison) -> Vec<Plot> {
    let mut forests = Vec::new();
    for forest in [by_subject, by_criterion] {
        forests.extend([false, true].map(|within_size| forest(comparison, within_size)));
    }
    let plot = |forest: Forest| {
        let (title, facts) = (forest.title(names::short_marked), forest.facts());
        let mut drawing = Drawing::new(Medium::PAGE);
        heading::title(&mut drawing, &[&title, &facts]);
        forest.draw(&mut drawing, &forest.rows);
        let describe = |Row { name, gap, .. }: &Row| {
            format!(
                "{name} {} {}",
                with_interval(gap.gap, gap.bounds),
                gap.verdict.name()
            )
        };
        let figures = Vec::from_iter(forest.rows.iter().map(describe));
        Plot {
            description: format!("{title}; {facts}: {}", figures.join("; ")),
            name: forest.name,
            svg: svg::render(&drawing),
        }
    };
    forests.into_iter().flatten().map(plot).collect()
}

/// Figures of the gaps of the named contrast on each subject, and of those to each other criterion.
pub fn figures(comparison: &Comparison) -> Vec<Figure> {
    let within_size = comparison.contrast.within_size;
    let forests = [by_subject, by_criterion].map(|forest| forest(comparison, within_size));
    let mut figures = Vec::new();
    for forest in forests.iter().flatten() {
        for rows in parts(&forest.rows, MAX_ROWS) {
            let mut drawing = Drawing::new(Medium::COLUMN);
            forest.draw(&mut drawing, rows);
            figures.push(Figure {
                name: forest.name.clone(),
                caption: format!(
                    "Kendall's {}: {}.",
                    forest.title(names::long),
                    forest.facts()
                ),
                drawing,
            });
        }
    }
    figures
}

fn by_subject(comparison: &Comparison, within_size: bool) -> Option<Forest<'_>> {
    let (subjects, contrast) = (comparison.pooled(), in_scope(comparison, within_size));
    let mut rows = Vec::new();
    for subject in &comparison.subjects {
        rows.extend(Gap::among(&subject.gaps, &contrast).map(|gap| Row {
            name: beside_mean(&subject.subject, &comparison.overall),
            gap,
            marker: Marker::DOT,
        }));
    }
    let defined = subjects
        .iter()
        .filter_map(|subject| Gap::among(&subject.gaps, &contrast)?.gap)
        .count();
    let mean = Gap::among(&comparison.overall.gaps, &contrast).filter(|_| subjects.len() > 1);
    rows.extend(mean.map(|gap| Row {
        name: of_some("their mean", defined, subjects.len()),
        gap,
        marker: Marker::DIAMOND,
    }));
    (!rows.is_empty()).then(|| Forest {
        name: name("subjects", within_size),
        rival: contrast.against.clone(),
        over: String::new(),
        contrast,
        rows,
    })
}

fn by_criterion(comparison: &Comparison, within_size: bool) -> Option<Forest<'_>> {
    let contrast = in_scope(comparison, within_size);
    let mut rows = Vec::new();
    for gap in &comparison.overall.gaps {
        let (rival, mut other) = (&gap.contrast.against, gap.contrast.clone());
        other.against.clone_from(&contrast.against);
        if gap.gap.is_some() && other == contrast {
            rows.push(Row {
                name: names::short_marked(rival),
                gap,
                marker: if is_placebo(rival) {
                    Marker::RING
                } else {
                    Marker::DOT
                },
            });
        }
    }
    (rows.len() > 1).then(|| Forest {
        name: name("criteria", within_size),
        rival: "each other criterion".into(),
        over: over(comparison.pooled().len()),
        contrast,
        rows,
    })
}

fn in_scope(comparison: &Comparison, within_size: bool) -> Contrast {
    Contrast {
        within_size,
        ..comparison.contrast.clone()
    }
}

fn name(kind: &str, within_size: bool) -> String {
    file_name(&[
        "gaps",
        kind,
        if within_size { "within-size" } else { "pooled" },
    ])
}

impl Forest<'_> {
    fn title(&self, name: fn(&str) -> String) -> String {
        let [metric, rival, score] =
            [&self.contrast.metric, &self.rival, &self.contrast.score].map(|column| name(column));
        format!("τ of {metric} minus τ of {rival}, against {score}")
    }

    fn facts(&self) -> String {
        let (scope, margin) = (scope(self.contrast.within_size), self.contrast.margin);
        format!(
            "95% intervals, {scope}{}; gaps within ±{margin} are shaded",
            self.over
        )
    }

    /// Draws these rows, on a scale that holds all rows of the forest.
    fn draw(&self, drawing: &mut Drawing, rows: &[Row]) {
        let (Medium { em, width, .. }, margin) = (drawing.medium, self.contrast.margin);
        let names = rows
            .iter()
            .map(|row| drawing.wrapped(&row.name, NAME_SHARE * width, 2));
        let names = Vec::from_iter(names);
        let widest = |texts: &mut dyn Iterator<Item = &str>| {
            texts.map(|text| drawing.room(text)).fold(0.0, f64::max)
        };
        let left = widest(&mut names.iter().flatten().map(String::as_str)) + em / 2.0;
        let verdicts_at = width - widest(&mut rows.iter().map(|row| row.gap.verdict.name()));
        let right = verdicts_at - drawing.room("−0.00") - 0.6 * em;
        let row_height =
            |lines: &[String]| lines.len().max(1) as f64 * drawing.leading() + 0.2 * em;
        let heights = Vec::from_iter(names.iter().map(|lines| row_height(lines)));
        let top = drawing.height + em / 4.0;
        let bottom = top + heights.iter().sum::<f64>();

        let gaps = self.rows.iter().map(|row| row.gap);
        let ends = gaps.flat_map(|gap| [gap.gap, gap.bounds.ci_low, gap.bounds.ci_high]);
        let across = Scale::around(ends.flatten().chain([-margin, margin]));
        let frame = Frame {
            top_left: (left, top),
            bottom_right: (right, bottom),
            across: &across,
            up: &Scale::counting(1),
        };
        let x = |gap: f64| frame.place((gap, 0.0)).0;
        let shade = Outline::rectangle((x(-margin), top), (x(margin), bottom));
        drawing.path([shade], Paint::Fill(GRID));
        let zero = Outline::Line(vec![(x(0.0), top), (x(0.0), bottom)]);
        drawing.path([zero], Paint::Stroke(INK, drawing.hairline()));

        let mut row_top = top;
        for ((Row { gap, marker, .. }, lines), height) in rows.iter().zip(&names).zip(heights) {
            let y = row_top + height / 2.0;
            drawing.height = row_top + 0.1 * em;
            drawing.append_lines(lines, left - em / 3.0, Anchor::End);
            if let Some((low, high)) = gap.bounds.ci_low.zip(gap.bounds.ci_high) {
                let interval = Outline::Line(vec![(x(low), y), (x(high), y)]);
                drawing.path([interval], Paint::Stroke(BLUE, em / 8.0));
            }
            if let Some(size) = gap.gap {
                drawing.path(
                    [Outline::Circle((x(size), y), 0.27 * em)],
                    Paint::Fill(PAPER),
                );
                marker.draw(drawing, [(x(size), y)], 0.27 * em);
                let figure = with_minus(&decimal(gap.gap, 2));
                drawing.text(&figure, (verdicts_at - em / 2.0, y), Anchor::End);
            }
            drawing.text(gap.verdict.name(), (verdicts_at, y), Anchor::Start);
            row_top += height;
        }
        let ticks = across.ticks_across(drawing, right - left);
        frame.lower_axis(drawing, &ticks);
        drawing.height = bottom + 1.6 * em;
        let axis = format!(
            "Gap in τ; above 0, {} predicts better",
            names::short(&self.contrast.metric)
        );
        drawing.append_lines(
            &drawing.wrapped(&axis, width, 2),
            width / 2.0,
            Anchor::Middle,
        );
        drawing.height += em / 4.0;
    }
}

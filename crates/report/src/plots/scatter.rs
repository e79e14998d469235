//! Each metric against each score, with one point for each suite.

use lab_analysis::SubjectCorrelations;
use lab_model::{Column, SuiteTable};
use plotters::prelude::*;

use super::canvas::{self, SERIES};
use super::plot::{Plot, file_name};
use crate::words::with_interval;
use crate::{counted, label};

const SIZE: (u32, u32) = (340, 250);

/// The ranges of suite sizes that each have a colour.
struct Bands {
    legend: Vec<(String, RGBColor)>,
    /// The largest suite size of each range.
    ends: Vec<u32>,
}

/// Plots each criterion against each mutation score, with up to `most` evenly spaced suites.
pub fn scatters(table: &SuiteTable, row: &SubjectCorrelations, most: usize) -> Vec<Vec<Plot>> {
    let bands = Bands::of(table.sizes.as_deref().unwrap_or_default());
    let of_metric = |x| {
        let plot = |y| scatter(table, row, [x, y], &bands, most);
        table.scores.iter().map(plot).collect()
    };
    table.metrics.iter().map(of_metric).collect()
}

fn scatter(
    table: &SuiteTable,
    row: &SubjectCorrelations,
    [x, y]: [&Column; 2],
    bands: &Bands,
    most: usize,
) -> Plot {
    let point = |suite: usize| {
        let place = x.values[suite].zip(y.values[suite])?;
        let colour = bands.colour(table.sizes.as_ref().map_or(0, |sizes| sizes[suite]));
        (canvas::is_drawable(place.0) && canvas::is_drawable(place.1)).then_some((place, colour))
    };
    let all = Vec::from_iter((0..table.suites).filter_map(point));
    let count = all.len().min(most);
    let mut shown = Vec::from_iter((0..count).map(|index| (index, all[index * all.len() / count])));
    // In the order of the table, the last size would hide the others.
    shown.sort_by_key(|(index, _)| index.reverse_bits());
    let cell = row.cell(&x.name, &y.name, false);
    let tau = with_interval(
        cell.and_then(|cell| cell.tau),
        cell.map(|cell| cell.bounds).unwrap_or_default(),
    );
    let facts = if count < all.len() {
        format!("τ {tau}; {count} of {} suites shown", all.len())
    } else {
        format!("τ {tau}; {}", counted(count, "suite"))
    };
    let names = [label(&x.name), label(&y.name)];
    let svg = canvas::draw(SIZE, &[&table.subject, &facts], &bands.legend, |area| {
        let across = canvas::range(all.iter().map(|&((x, _), _)| x));
        let up = canvas::range(all.iter().map(|&((_, y), _)| y));
        let mut axes = canvas::axes(area, 54, across, up)?;
        canvas::mesh(&mut axes, names).draw()?;
        let radius = if count > 150 { 2 } else { 3 };
        let mark = |(_, (place, colour)): &(usize, (_, RGBColor))| {
            Circle::new(*place, radius, colour.mix(0.7).filled())
        };
        axes.draw_series(shown.iter().map(mark)).map(drop)
    });
    Plot {
        name: file_name(&["scatter", &table.subject, &x.name, &y.name]),
        description: format!(
            "{} against {} on {}: {facts}",
            names[0], names[1], table.subject
        ),
        svg,
    }
}

impl Bands {
    /// Assigns colours to the sizes. If there are more sizes than colours, neighbours share one.
    fn of(sizes: &[u32]) -> Self {
        let mut sizes = sizes.to_vec();
        sizes.sort_unstable();
        sizes.dedup();
        let bands = sizes.chunks(sizes.len().div_ceil(SERIES.len()).max(1));
        let name = |band: &[u32]| match *band {
            [first, .., last] => format!("{first} to {last} tests"),
            _ => counted(band[0] as usize, "test"),
        };
        Self {
            legend: bands.clone().map(name).zip(SERIES).collect(),
            ends: bands.map(|band| band[band.len() - 1]).collect(),
        }
    }

    fn colour(&self, size: u32) -> RGBColor {
        SERIES[self.ends.partition_point(|&end| end < size)]
    }
}

//! The whole kill matrix at a glance.

use lab_model::{KillMatrix, Outcome, Status};
use plotters::prelude::*;

use super::canvas::{self, BLUE, ORANGE, RED, SKY};
use super::plot::{Plot, file_name};
use crate::counted;

const SIZE: (u32, u32) = (1040, 400);
/// The most columns and rows that are drawn. With more mutants or tests, neighbours share a block.
const BLOCKS: (usize, usize) = (320, 110);
const SHADES: [(&str, RGBColor); 4] = [
    ("reached, and not killed", RED),
    ("under half of the pairs killed", ORANGE),
    ("half or more", SKY),
    ("killed", BLUE),
];

/// Plots the kill matrix, with the viable mutants across in source order and the tests upwards.
pub fn matrix(subject: &str, matrix: &KillMatrix) -> Plot {
    let viable = matrix
        .mutant_ids()
        .filter(|id| !matches!(matrix.status(*id), Status::Unviable | Status::Unmeasured));
    let (viable, tests) = (Vec::from_iter(viable), matrix.tests.len().max(1));
    let mutants = viable.len().max(1);
    let (wide, high) = (mutants.div_ceil(BLOCKS.0), tests.div_ceil(BLOCKS.1));
    let mut counts = vec![vec![[0_u32; 2]; mutants.div_ceil(wide)]; tests.div_ceil(high)];
    for (place, &id) in viable.iter().enumerate() {
        for cell in matrix.cells_of(id) {
            if cell.outcome == Outcome::Unmeasured {
                continue;
            }
            let [reached, killed] = &mut counts[cell.test.0 as usize / high][place / wide];
            *reached += 1;
            *killed += u32::from(cell.outcome.is_kill());
        }
    }
    let mut facts = format!(
        "{} and {}",
        counted(viable.len(), "viable mutant"),
        counted(matrix.tests.len(), "test")
    );
    let mut legend = Vec::from_iter(SHADES.map(|(name, colour)| (name.to_owned(), colour)));
    match wide * high {
        1 => _ = legend.drain(1..3),
        _ => facts += &format!(", in blocks of {wide} by {high}"),
    }
    let title = format!("{subject}: {facts}. Blank is not reached.");
    let svg = canvas::draw(SIZE, &[&title], &legend, |area| {
        let mut axes = canvas::axes(area, 54, 0.0..mutants as f64, 0.0..tests as f64)?;
        for (row, counts) in counts.iter().enumerate() {
            let corner =
                |x: usize, y: usize| ((x * wide).min(mutants) as f64, (y * high).min(tests) as f64);
            let mut column = 0;
            for run in counts.chunk_by(|a, b| shade(*a) == shade(*b)) {
                let corners = [corner(column, row), corner(column + run.len(), row + 1)];
                axes.draw_series(
                    shade(run[0]).map(|index| Rectangle::new(corners, SHADES[index].1.filled())),
                )?;
                column += run.len();
            }
        }
        let whole = |tick: &f64| {
            if tick.fract() == 0.0 {
                tick.to_string()
            } else {
                String::new()
            }
        };
        canvas::mesh(&mut axes, ["Mutants, in source order", "Tests, by name"])
            .disable_mesh()
            .x_label_formatter(&whole)
            .y_label_formatter(&whole)
            .draw()
    });
    Plot {
        name: file_name(&["matrix", subject]),
        description: format!("The kill matrix of {title}"),
        svg,
    }
}

/// The position in [`SHADES`] for a block's share of kills, or `None` if no test reaches it.
fn shade([reached, killed]: [u32; 2]) -> Option<usize> {
    let steps = [killed > 0, 2 * killed >= reached, killed == reached];
    (reached > 0).then(|| steps.into_iter().filter(|&is_passed| is_passed).count())
}

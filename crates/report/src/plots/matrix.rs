//! The whole kill matrix at a glance.

use lab_model::{KillMatrix, Outcome, Status};

use super::axes::{Frame, Scale, widest_label};
use super::drawing::{
    Anchor, BLUE, Colour, Drawing, Medium, ORANGE, Outline, Paint, RED, SKY, Stretch,
};
use super::heading::{self, Symbol};
use super::markers::Marker;
use super::plot::{Plot, file_name};
use super::svg;
use crate::counted;

/// The width to which the plot grows on a large screen.
const WIDEST: f64 = 1040.0;
const HEIGHT: f64 = 340.0;
/// The most columns and rows that are drawn. With more mutants or tests, neighbours share a block.
const BLOCKS: (usize, usize) = (320, 110);
const SHADES: [(&str, Colour); 4] = [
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
    let mut legend = Vec::from_iter(
        SHADES.map(|(name, colour)| (name.to_owned(), Symbol::Marker(Marker::swatch(colour)))),
    );
    match wide * high {
        1 => _ = legend.drain(1..3),
        _ => facts += &format!(", in blocks of {wide} by {high}"),
    }
    let title = format!("{subject}: {facts}. Blank is not reached.");
    let mut drawing = Drawing::new(Medium::PAGE);
    heading::title(&mut drawing, &[&title]);
    heading::legend(&mut drawing, &legend);
    with_axes(&mut drawing, mutants, tests, |drawing, frame| {
        let corner = |column: usize, row: usize| {
            frame.place((
                (column * wide).min(mutants) as f64,
                (row * high).min(tests) as f64,
            ))
        };
        let mut blocks: [Vec<Outline>; SHADES.len()] = Default::default();
        for (row, counts) in counts.iter().enumerate() {
            let mut column = 0;
            for run in counts.chunk_by(|one, next| shade(*one) == shade(*next)) {
                let (from, to) = (corner(column, row), corner(column + run.len(), row + 1));
                if let Some(index) = shade(run[0]) {
                    blocks[index].push(Outline::rectangle(from, to));
                }
                column += run.len();
            }
        }
        for (blocks, (_, colour)) in blocks.into_iter().zip(SHADES) {
            drawing.path(blocks, Paint::Fill(colour));
        }
    });
    Plot {
        name: file_name(&["matrix", subject]),
        description: format!("The kill matrix of {title}"),
        svg: svg::render(&drawing),
    }
}

/// Draws axes that grow with the screen, around what `fill` draws.
fn with_axes(
    drawing: &mut Drawing,
    mutants: usize,
    tests: usize,
    fill: impl FnOnce(&mut Drawing, &Frame),
) {
    let (Medium { em, width, .. }, top) =
        (drawing.medium, drawing.height + drawing.leading() / 2.0);
    let (across, up) = (Scale::counting(mutants), Scale::counting(tests));
    let up_ticks = up.ticks_up(drawing, HEIGHT);
    let left = drawing.leading() + widest_label(drawing, &up_ticks) + 0.6 * em;
    drawing.turned_lines(&["Tests, by name".into()], top + HEIGHT / 2.0);
    drawing.stretch = Some(Stretch {
        from_shape: drawing.shapes.len(),
        widest: WIDEST,
    });
    let frame = Frame {
        top_left: (left, top),
        bottom_right: (width - em / 2.0, top + HEIGHT),
        across: &across,
        up: &up,
    };
    fill(drawing, &frame);
    let across_ticks = across.ticks_across(drawing, width - left - em);
    frame.lower_axis(drawing, &across_ticks);
    frame.left_axis(drawing, &up_ticks);
    drawing.height = top + HEIGHT + 1.6 * em;
    let title = ["Mutants, in source order".into()];
    drawing.append_lines(&title, (left + width) / 2.0, Anchor::Middle);
    drawing.height += em / 4.0;
}

/// The position in [`SHADES`] for a block's share of kills, or `None` if no test reaches it.
fn shade([reached, killed]: [u32; 2]) -> Option<usize> {
    let steps = [killed > 0, 2 * killed >= reached, killed == reached];
    (reached > 0).then(|| steps.into_iter().filter(|&is_passed| is_passed).count())
}

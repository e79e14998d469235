//! Steepest ascent, with a step that widens.

use crate::axis::{Axis, Direction, moved};
use crate::landscape::{End, Landscape, SearchPoint};
use crate::value::Value;

/// A point with no better neighbour within this many steps is a local optimum.
const MAX_STEP: i128 = 20;
/// Up to this many variables, hill climbing tries every combination of moves. With more, each moves
/// alone, and as many combinations are drawn as there are variables.
const MAX_COMBINED: usize = 4;

pub(crate) fn climb(landscape: &mut Landscape, point: &mut SearchPoint) -> Result<(), End> {
    let mut step = 1;
    while step <= MAX_STEP {
        let before = point.fitness;
        for input in neighbours(landscape, &point.input, step) {
            landscape.improve(point, input)?;
        }
        step = if point.fitness < before { 1 } else { step + 1 };
    }
    Ok(())
}

/// Lists the inputs with each variable `step` lower, equal or higher, or one choice changed.
fn neighbours(landscape: &mut Landscape, input: &Value, step: i128) -> Vec<Value> {
    let axes = Axis::all(landscape.shape, input, landscape.sampler);
    let combine = |digit: &mut dyn FnMut(usize) -> usize| {
        let signs = (0..axes.len()).map(|at| digit(at) as i128 - 1);
        Direction::from_iter(axes.iter().cloned().zip(signs))
    };
    let directions: Vec<Direction> = if axes.len() <= MAX_COMBINED {
        let numbers = 0..3_usize.pow(axes.len() as u32);
        Vec::from_iter(numbers.map(|code| combine(&mut |at| code / 3_usize.pow(at as u32) % 3)))
    } else {
        let alone = |axis: &Axis| [-1, 1].map(|sign| vec![(axis.clone(), sign)]);
        let drawn = (0..axes.len()).map(|_| combine(&mut |_| landscape.sampler.below(3)));
        axes.iter().flat_map(alone).chain(drawn).collect()
    };
    let step_in = |direction: &Direction| moved(input, direction, step);
    let mut all = Vec::from_iter(directions.iter().map(step_in));
    for (path, shape) in landscape.shape.parts(input) {
        all.extend(landscape.alternatives(input, &path, shape));
    }
    all
}

//! The alternating variable method (Korel 1990): it optimises one variable at a time.

use crate::axis::{Axis, Direction, moved};
use crate::landscape::{End, Landscape, SearchPoint};
use crate::line::LineSearch;
use crate::value::{MAX_LENGTH, Shape};

/// The most numbers of an input that the search moves together. The cost grows with its square.
const MAX_COUPLED: usize = 6;
/// How many steps of bisection look for the edge of a plateau.
const HALVINGS: usize = 10;

struct Climb<'a, 'b, 'c> {
    landscape: &'a mut Landscape<'b, 'c>,
    line_search: LineSearch,
}

pub(crate) fn climb(
    landscape: &mut Landscape,
    point: &mut SearchPoint,
    line_search: LineSearch,
) -> Result<(), End> {
    let mut climb = Climb {
        landscape,
        line_search,
    };
    loop {
        let before = point.fitness;
        climb.alternate(point)?;
        for escape in [Climb::move_coupled, Climb::splice, Climb::cross_plateau] {
            if point.fitness == before {
                escape(&mut climb, point)?;
            }
        }
        if point.fitness == before {
            return Ok(());
        }
    }
}

impl Climb<'_, '_, '_> {
    /// Optimises each variable in turn, and then repeats their combined move, to avoid a zigzag.
    /// To stay short, a list changes by more than one element only if nothing else helps.
    fn alternate(&mut self, point: &mut SearchPoint) -> Result<(), End> {
        let root = self.landscape.shape;
        let (mut made, mut resized) = (Direction::new(), Direction::new());
        let (mut parts, mut next) = (root.parts(&point.input), 0);
        while let Some((path, shape)) = parts.get(next) {
            let before = point.clone();
            for input in self.landscape.alternatives(&point.input, path, shape) {
                self.landscape.improve(point, input)?;
            }
            for axis in Axis::of(path, shape, self.landscape.sampler) {
                if !matches!(shape, Shape::List(_)) {
                    self.follow(point, axis, &mut made)?;
                    continue;
                }
                for step in [-1, 1].map(|sign| [(axis.clone(), sign)]) {
                    let input = moved(&before.input, &step, 1);
                    if self.landscape.improve(point, input)? < before.fitness {
                        resized = step.into();
                    }
                }
            }
            if point.fitness < before.fitness && matches!(shape, Shape::List(_) | Shape::Choice(_))
            {
                parts = root.parts(&point.input);
            }
            next += 1;
        }
        match (made.len(), resized.len()) {
            (0, 1) => self.along(point, &resized).map(drop),
            (2.., _) => self.along(point, &made).map(drop),
            _ => Ok(()),
        }
    }

    /// Handles numbers that can only move together, as after `a == b`: it moves one by a step, lets
    /// the others make up for that, and goes on in the combined direction (Hooke and Jeeves 1961).
    fn move_coupled(&mut self, point: &mut SearchPoint) -> Result<(), End> {
        let mut parts = self.landscape.shape.parts(&point.input);
        parts.retain(|(_, shape)| matches!(shape, Shape::Integer { .. } | Shape::Float { .. }));
        while parts.len() > MAX_COUPLED {
            parts.remove(self.landscape.sampler.below(parts.len()));
        }
        let axes = |(path, shape): &(_, &Shape)| Axis::of(path, shape, self.landscape.sampler);
        let numbers = Vec::from_iter(parts.iter().map(axes));
        for (leader, steps) in (0..numbers.len()).flat_map(|at| [(at, 1), (at, -1)]) {
            let mut made = vec![(numbers[leader][0].clone(), steps)];
            let mut trial = self.landscape.evaluate(moved(&point.input, &made, 1))?;
            let others = numbers.iter().enumerate().filter(|(at, _)| *at != leader);
            for axis in others.flat_map(|(_, axes)| axes) {
                if trial.fitness.level > point.fitness.level {
                    self.follow(&mut trial, axis.clone(), &mut made)?;
                }
            }
            if trial.fitness < point.fitness {
                *point = trial;
                return self.along(point, &made).map(drop);
            }
        }
        Ok(())
    }

    fn splice(&mut self, point: &mut SearchPoint) -> Result<(), End> {
        let input = point.input.clone();
        for (path, shape) in self.landscape.shape.parts(&input) {
            let (Shape::List(element), Some(list)) = (shape, input.at(&path)) else {
                continue;
            };
            for at in 0..list.parts().len() {
                let new = [self.landscape.sampler.draw(element, 0)];
                let longer = (list.parts().len() < MAX_LENGTH).then(|| list.spliced(at..at, &new));
                for edited in longer.into_iter().chain([list.spliced(at..at + 1, &[])]) {
                    self.landscape.improve(point, input.with(&path, edited))?;
                }
            }
        }
        Ok(())
    }

    /// Looks across a plateau of equal fitness with growing strides. A better point may lie just
    /// before a worse one, so the way back from a worse one is bisected.
    fn cross_plateau(&mut self, point: &mut SearchPoint) -> Result<(), End> {
        let start = point.clone();
        for axis in Axis::all(self.landscape.shape, &start.input, self.landscape.sampler) {
            let reach = axis.reach();
            for direction in [1, -1].map(|sign| [(axis.clone(), sign)]) {
                let mut is_level = |steps| {
                    let input = moved(&start.input, &direction, steps);
                    Ok(self.landscape.improve(point, input)? == start.fitness)
                };
                let (mut near, mut far) = (0, None);
                let is_tried = |bits: &u32| bits.is_multiple_of(1 + reach / 12) || *bits == reach;
                for bits in (0..=reach).filter(is_tried) {
                    match far {
                        None if is_level(1 << bits)? => near = 1 << bits,
                        _ => far = far.or(Some(1 << bits)),
                    }
                }
                for _ in 0..HALVINGS {
                    let Some(end) = far.filter(|end| end - near > 1) else {
                        break;
                    };
                    let middle: i128 = near + (end - near) / 2;
                    if is_level(middle)? {
                        near = middle;
                    } else {
                        far = Some(middle);
                    }
                }
                if let Some(stride) = far.filter(|_| point.fitness < start.fitness) {
                    let [(axis, sign)] = direction;
                    return self.along(point, &[(axis, sign * stride)]).map(drop);
                }
            }
        }
        Ok(())
    }

    fn follow(
        &mut self,
        point: &mut SearchPoint,
        axis: Axis,
        made: &mut Direction,
    ) -> Result<(), End> {
        let direction = [(axis, 1)];
        let steps = self.along(point, &direction)?;
        let [(axis, _)] = direction;
        if steps != 0 {
            made.push((axis, steps));
        }
        Ok(())
    }

    /// Runs a line search in one direction, and returns how many steps the point moved.
    fn along(&mut self, point: &mut SearchPoint, direction: &[(Axis, i128)]) -> Result<i128, End> {
        let (start, mut taken) = (point.clone(), 0);
        self.line_search.run(&mut |steps| {
            if steps == 0 {
                return Ok(start.fitness);
            }
            let before = point.fitness;
            let input = moved(&start.input, direction, steps);
            let fitness = self.landscape.improve(point, input)?;
            taken = if fitness < before { steps } else { taken };
            Ok(fitness)
        })?;
        Ok(taken)
    }
}

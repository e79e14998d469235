//! The alternating variable method (Korel 1990): it optimises one variable at a time.

use crate::Shape;
use crate::axis::{Axis, Direction, moved};
use crate::line::LineSearch;
use crate::search::{End, Landscape, Point};
use crate::value::MAX_LENGTH;

/// Moving numbers together takes evaluations by the square of this.
const MAX_COUPLED: usize = 6;
/// How closely the edge of a plateau is sought.
const HALVINGS: usize = 10;

struct Climb<'a, 'b, 'c> {
    landscape: &'a mut Landscape<'b, 'c>,
    line_search: LineSearch,
}

/// Moves the point to a local optimum.
pub(crate) fn climb(
    landscape: &mut Landscape,
    point: &mut Point,
    line_search: LineSearch,
) -> Result<(), End> {
    let mut climb = Climb {
        landscape,
        line_search,
    };
    loop {
        let before = point.fitness;
        climb.alternate(point)?;
        for escape in [Climb::couple, Climb::splice, Climb::widen] {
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
    /// Takes each variable in turn, and then repeats the whole move, which would else be a zigzag.
    /// A list changes by one element, and by more only if nothing else helps. That keeps it short.
    fn alternate(&mut self, point: &mut Point) -> Result<(), End> {
        let (whole, mut made, mut resized) =
            (self.landscape.shape, Direction::new(), Direction::new());
        let (mut parts, mut next) = (whole.parts(&point.input), 0);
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
                for step in [-1, 1].map(|it| [(axis.clone(), it)]) {
                    if self
                        .landscape
                        .improve(point, moved(&before.input, &step, 1))?
                        < before.fitness
                    {
                        resized = step.into();
                    }
                }
            }
            if point.fitness < before.fitness && matches!(shape, Shape::List(_) | Shape::Choice(_))
            {
                parts = whole.parts(&point.input);
            }
            next += 1;
        }
        match (made.len(), resized.len()) {
            (0, 1) => self.along(point, &resized).map(drop),
            (2.., _) => self.along(point, &made).map(drop),
            _ => Ok(()),
        }
    }

    /// Where one number can move only if others follow, as after `a == b`, this moves it by one,
    /// lets the others mend that, and goes on in the direction of both (Hooke and Jeeves 1961).
    fn couple(&mut self, point: &mut Point) -> Result<(), End> {
        let mut parts = self.landscape.shape.parts(&point.input);
        parts.retain(|it| matches!(it.1, Shape::Whole { .. } | Shape::Real { .. }));
        while parts.len() > MAX_COUPLED {
            parts.remove(self.landscape.sampler.below(parts.len()));
        }
        let numbers = parts
            .iter()
            .map(|it| Axis::of(&it.0, it.1, self.landscape.sampler));
        let numbers = Vec::from_iter(numbers);
        for (leader, steps) in (0..numbers.len()).flat_map(|it| [(it, 1), (it, -1)]) {
            let mut made = vec![(numbers[leader][0].clone(), steps)];
            let mut trial = self.landscape.point(moved(&point.input, &made, 1))?;
            let others = numbers.iter().enumerate().filter(|it| it.0 != leader);
            for axis in others.flat_map(|it| it.1) {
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

    /// Drops or adds one element within a list.
    fn splice(&mut self, point: &mut Point) -> Result<(), End> {
        let input = point.input.clone();
        for (path, shape) in self.landscape.shape.parts(&input) {
            let (Shape::List(of), Some(list)) = (shape, input.at(&path)) else {
                continue;
            };
            for at in 0..list.parts().len() {
                let new = [self.landscape.sampler.draw(of, 0)];
                let longer = (list.parts().len() < MAX_LENGTH).then(|| list.spliced(at..at, &new));
                for edited in longer.into_iter().chain([list.spliced(at..at + 1, &[])]) {
                    self.landscape.improve(point, input.with(&path, edited))?;
                }
            }
        }
        Ok(())
    }

    /// Looks across a plateau with strides that grow. A valley may lie just before a worse point,
    /// so the way back from one is halved.
    fn widen(&mut self, point: &mut Point) -> Result<(), End> {
        let start = point.clone();
        for axis in Axis::all(self.landscape.shape, &start.input, self.landscape.sampler) {
            let reach = axis.reach();
            for direction in [1, -1].map(|sign| [(axis.clone(), sign)]) {
                let mut is_level = |steps| {
                    let fitness = self
                        .landscape
                        .improve(point, moved(&start.input, &direction, steps))?;
                    Ok(fitness == start.fitness)
                };
                let (mut near, mut far) = (0, None);
                for bits in (0..=reach).filter(|it| it % (1 + reach / 12) == 0 || *it == reach) {
                    match far {
                        None if is_level(1 << bits)? => near = 1 << bits,
                        _ => far = far.or(Some(1 << bits)),
                    }
                }
                for _ in 0..HALVINGS {
                    let Some(end) = far.filter(|it| it - near > 1) else {
                        break;
                    };
                    let middle: i128 = near + (end - near) / 2;
                    match is_level(middle)? {
                        true => near = middle,
                        false => far = Some(middle),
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

    /// Searches along one axis, and adds the move to those that were `made`.
    fn follow(&mut self, point: &mut Point, axis: Axis, made: &mut Direction) -> Result<(), End> {
        let direction = [(axis, 1)];
        let steps = self.along(point, &direction)?;
        let [(axis, _)] = direction;
        made.extend((steps != 0).then_some((axis, steps)));
        Ok(())
    }

    /// Returns how many steps the point moved.
    fn along(&mut self, point: &mut Point, direction: &[(Axis, i128)]) -> Result<i128, End> {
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

//! Searches along one line, after Kempka, McMinn and Sudholt, "Design and analysis of different
//! alternating variable searches for search-based software testing" (2015).

use crate::fitness::Fitness;

/// The longest stride, which keeps every sum of positions within an `i128`.
const MAX_STRIDE: i128 = 1 << 123;

type Line<'a, E> = &'a mut dyn FnMut(i128) -> Result<Fitness, E>;

/// How the alternating variable method goes on once its growing stride has overshot the optimum.
#[derive(Clone, Copy)]
pub(crate) enum LineSearch {
    /// Iterated pattern search, which starts again with a stride of one after it overshoots.
    IteratedPattern,
    /// Geometric search, which bisects the interval that holds the optimum.
    Geometric,
    /// Lattice search, which narrows the interval that holds the optimum by Fibonacci numbers.
    Lattice,
}

impl LineSearch {
    /// Searches a line from position 0. `at` rates a position, and must itself remember the best.
    pub fn run<E>(self, at: Line<E>) -> Result<(), E> {
        let (mut position, mut best) = (0, at(0)?);
        loop {
            let (left, right) = (at(position - 1)?, at(position + 1)?);
            if best <= left.min(right) || position.abs() > MAX_STRIDE {
                return Ok(());
            }
            let mut stride: i128 = if left < right { -1 } else { 1 };
            while stride.abs() < MAX_STRIDE
                && let next = at(position + stride)?
                && next < best
            {
                (position, best, stride) = (position + stride, next, stride * 2);
            }
            let ends = [position - stride / 2, position + stride];
            let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
            match self {
                Self::IteratedPattern => {}
                Self::Geometric => return halve(low, high, at),
                Self::Lattice => return cut(low, high, at),
            }
        }
    }
}

fn halve<E>(mut low: i128, mut high: i128, at: Line<E>) -> Result<(), E> {
    while low < high {
        let middle = (low + high).div_euclid(2);
        if at(middle)? < at(middle + 1)? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(())
}

fn cut<E>(mut low: i128, high: i128, at: Line<E>) -> Result<(), E> {
    let (mut near, mut far) = (1, 1);
    while near + far < high - low + 2 {
        (near, far) = (far, near + far);
    }
    while far > 1 {
        if low + far - 1 <= high && at(low + near - 1)? >= at(low + far - 1)? {
            low += near;
        }
        (near, far) = (far - near, near);
    }
    at(low).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_search_visits_the_bottom_of_a_valley_in_few_steps() {
        use LineSearch::{Geometric, IteratedPattern, Lattice};
        for bottom in (-300..300).chain([1 << 40, -(1 << 100) - 12_345]) {
            for (search, max) in [(IteratedPattern, 400), (Geometric, 320), (Lattice, 400)] {
                let mut seen = Vec::new();
                let visit = &mut |position: i128| {
                    seen.push(position);
                    Ok::<_, ()>(Fitness::new(0, position.abs_diff(bottom)))
                };
                search.run(visit).unwrap();
                assert!(seen.contains(&bottom), "{bottom}");
                assert!(seen.len() <= max, "{bottom}: {}", seen.len());
            }
        }
    }
}

//! Branch distances: how far two values are from being equal.
//!
//! That is also how far any comparison of them is from its other outcome, so the operator does not
//! matter. A *gap* is such a distance, coded like a float with a long mantissa: those of integers and floats can be
//! compared, and neighbours among large integers stay apart.

use super::atom::{Atom, take_collected};
use super::edges;
use super::exchange::{NOWHERE, OPERANDS, PATTERN, Relation};
use crate::probes::hasher::Hasher;
use crate::scalar::Scalar;

/// The branch distance of a part that is missing, or of another variant. It outweighs all others.
pub const FAR: u128 = 1 << 100;
const DEPTH: u32 = 4;

/// The sum of the differences between two lists of atoms, with integers and floats kept apart.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Distance {
    whole: u128,
    real: f64,
}

/// Notes the branch distance of a comparison, for the control-flow edge that is taken next.
pub fn compare<L: ?Sized, R: ?Sized>(relation: u8, left: &L, right: &R) {
    let (left, right) = (atoms(left), atoms(right));
    let kept = left.len().min(right.len());
    let distance = match relation {
        _ if relation == Relation::Order as u8 => {
            let pairs = left.iter().zip(&right);
            let same = pairs.take_while(|(left, right)| left == right).count();
            let first = |all: &[Atom]| all.get(same).copied();
            Distance::of(first(&left).as_slice(), first(&right).as_slice())
        }
        _ if relation == Relation::Prefix as u8 => Distance::of(&left[..kept], &right),
        _ if relation == Relation::Suffix as u8 => Distance::of(&left[left.len() - kept..], &right),
        _ if relation == Relation::Part as u8 && kept > 0 => {
            let all = left.windows(kept).map(|part| Distance::of(part, &right));
            all.min_by_key(|distance| distance.gap())
                .unwrap_or_default()
        }
        _ => Distance::of(&left, &right),
    };
    edges::set_gap(distance.gap());
}

pub fn compare_scalars(left: Scalar, right: Scalar) {
    edges::set_gap(Distance::of(&[left.into()], &[right.into()]).gap());
}

/// Notes the distance between the operands at a mutation site, to guide the search for a kill.
pub fn operands(site: u32, left: Scalar, right: Scalar) {
    let gap = Distance::of(&[left.into()], &[right.into()]).gap();
    edges::add(OPERANDS, site, gap);
}

/// Returns the distance from a value to a constant in a pattern. For the bound of a range, `side`
/// is 1 if only larger values are apart from it, and -1 if only smaller ones are.
pub fn apart<L: ?Sized, R: ?Sized>(value: &L, constant: &R, side: i8) -> u128 {
    let (value, constant) = (atoms(value), atoms(constant));
    if let ([value], [constant], 1 | -1) = (&value[..], &constant[..], side) {
        if (value.number() - constant.number()) * f64::from(side) < 0.0 {
            return 0;
        }
    }
    let distance = Distance::of(&value, &constant);
    distance
        .whole
        .saturating_add((distance.real * 1e6).ceil() as u128)
}

/// Notes the branch distance to each pattern of one `match`. Each comes with the number of the
/// instrumentation point that it leads to, or [`NOWHERE`].
pub fn patterns(all: &[(u32, u128)]) {
    let gap = |whole| Distance { whole, real: 0.0 }.gap();
    for &(mark, distance) in all.iter().filter(|(mark, _)| *mark != NOWHERE) {
        edges::add(PATTERN, mark, gap(distance));
    }
    let distances = all.iter().map(|&(_, distance)| distance);
    let nearest = distances.filter(|&distance| distance > 0).min();
    edges::set_gap(gap(nearest.unwrap_or(0)));
}

fn atoms<T: ?Sized>(value: &T) -> Vec<Atom> {
    Hasher::collecting_atoms(DEPTH).through(value);
    take_collected()
}

impl Distance {
    fn of(left: &[Atom], right: &[Atom]) -> Self {
        let missing = left.len().abs_diff(right.len()) as u128;
        let (mut whole, mut real) = (missing * FAR, 0.0);
        for (left, right) in left.iter().zip(right).filter(|(left, right)| left != right) {
            match (*left, *right) {
                (Atom::Whole(a, x), Atom::Whole(b, y)) => {
                    let apart = if a == b {
                        x.abs_diff(y)
                    } else {
                        x.saturating_add(y)
                    };
                    whole = whole.saturating_add(apart);
                }
                _ => real += (left.number() - right.number()).abs(),
            }
        }
        Self { whole, real }
    }

    fn gap(self) -> u128 {
        if self.real.is_nan() {
            return u128::MAX;
        } else if self.real > 0.0 {
            return u128::from((self.real + self.whole as f64).to_bits()) << 64;
        }
        self.whole.checked_ilog2().map_or(0, |exponent| {
            let fraction = (self.whole << (127 - exponent) << 1) >> 12;
            u128::from(exponent + 1023) << 116 | fraction
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_add_up_over_the_parts_of_a_value() {
        assert_eq!(apart(&(3_u8, -2_i32), &(5_u8, 2_i32), 0), 6);
        assert_eq!(apart("ac", "ab", 0), 1);
        assert_eq!(apart("a", "ab", 0), FAR);
    }

    #[test]
    fn a_value_within_a_bound_is_not_apart_from_it() {
        assert_eq!([1, -1].map(|side| apart(&3, &10, side)), [0, 7]);
    }

    #[test]
    fn the_gaps_of_integers_and_of_floats_are_on_one_scale() {
        let gap = |whole, real| Distance { whole, real }.gap();
        assert_eq!(gap(3, 0.0), gap(0, 3.0));
        assert!(gap(2, 0.0) < gap(0, 2.5));
        assert!(gap(1 << 90, 0.0) < gap((1 << 90) + 1, 0.0));
    }
}

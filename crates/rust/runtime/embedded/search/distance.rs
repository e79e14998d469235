//! Branch distances: how far two values are from being equal.
//!
//! That is also how far any comparison of them is from its other outcome, so the operator does not
//! matter. A gap is coded like a float with a long mantissa: those of integers and floats can be
//! compared, and neighbours among large integers stay apart.

use std::cell::RefCell;

use super::exchange::{NOWHERE, OPERANDS, PATTERN, Relation};
use super::trail;
use crate::hasher::Hasher;
use crate::scalar::Scalar;

/// The distance of a part that is missing, or of another variant. It outweighs all others.
pub const FAR: u128 = 1 << 100;
const DEPTH: u32 = 4;

thread_local! {
    static TAPE: RefCell<Vec<Atom>> = const { RefCell::new(Vec::new()) };
}

/// A number or a character in a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    /// Whether it is negative, and its size.
    Whole(bool, u128),
    Real(f64),
}

/// A sum over atoms.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Distance {
    whole: u128,
    real: f64,
}

/// Takes the atoms of the value that a hasher is reading.
pub fn tape(atoms: impl IntoIterator<Item = Atom>) {
    let _ = TAPE.try_with(|it| it.try_borrow_mut().map(|mut it| it.extend(atoms)));
}

pub fn compare<L: ?Sized, R: ?Sized>(relation: u8, left: &L, right: &R) {
    let (left, right) = (atoms(left), atoms(right));
    let kept = left.len().min(right.len());
    let distance = match relation {
        it if it == Relation::Order as u8 => {
            let same = left
                .iter()
                .zip(&right)
                .take_while(|it| it.0 == it.1)
                .count();
            let first = |all: &[Atom]| all.get(same).copied();
            Distance::of(first(&left).as_slice(), first(&right).as_slice())
        }
        it if it == Relation::Prefix as u8 => Distance::of(&left[..kept], &right),
        it if it == Relation::Suffix as u8 => Distance::of(&left[left.len() - kept..], &right),
        it if it == Relation::Part as u8 && kept > 0 => {
            let all = left.windows(kept).map(|it| Distance::of(it, &right));
            all.min_by_key(|it| it.gap()).unwrap_or_default()
        }
        _ => Distance::of(&left, &right),
    };
    trail::set_gap(distance.gap());
}

pub fn compare_scalars(left: Scalar, right: Scalar) {
    trail::set_gap(Distance::of(&[left.into()], &[right.into()]).gap());
}

/// Notes the gap between the operands of a switch.
pub fn operands(site: u32, left: Scalar, right: Scalar) {
    let gap = Distance::of(&[left.into()], &[right.into()]).gap();
    trail::add(OPERANDS, site, gap);
}

/// From a value to a constant in a pattern. With a `side`, only values that lie so to it are apart.
pub fn apart<L: ?Sized, R: ?Sized>(value: &L, constant: &R, side: i8) -> u128 {
    let (value, constant) = (atoms(value), atoms(constant));
    if let ([value], [constant], 1 | -1) = (&value[..], &constant[..], side) {
        if (value.number() - constant.number()) * f64::from(side) < 0.0 {
            return 0;
        }
    }
    let distance = Distance::of(&value, &constant);
    (distance.whole).saturating_add((distance.real * 1e6).ceil() as u128)
}

/// Notes the distances to the patterns of one test, each with the mark that it leads to, if known.
pub fn patterns(all: &[(u32, u128)]) {
    let gap = |whole| Distance { whole, real: 0.0 }.gap();
    for &(mark, distance) in all.iter().filter(|it| it.0 != NOWHERE) {
        trail::add(PATTERN, mark, gap(distance));
    }
    let nearest = all.iter().map(|it| it.1).filter(|&it| it > 0).min();
    trail::set_gap(gap(nearest.unwrap_or(0)));
}

fn atoms<T: ?Sized>(value: &T) -> Vec<Atom> {
    Hasher::taping(DEPTH).through(value);
    let taken = TAPE.try_with(|it| it.try_borrow_mut().map(|mut it| std::mem::take(&mut *it)));
    taken.ok().and_then(Result::ok).unwrap_or_default()
}

impl Atom {
    pub fn signed(value: i128) -> Self {
        Self::Whole(value < 0, value.unsigned_abs())
    }

    fn number(self) -> f64 {
        match self {
            Self::Whole(true, size) => -(size as f64),
            Self::Whole(false, size) => size as f64,
            Self::Real(it) => it,
        }
    }
}

impl From<Scalar> for Atom {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Integer(it, ..) => Self::signed(it),
            Scalar::Single(it) => Self::Real(it.into()),
            Scalar::Double(it) => Self::Real(it),
        }
    }
}

impl Distance {
    fn of(left: &[Atom], right: &[Atom]) -> Self {
        let missing = left.len().abs_diff(right.len()) as u128;
        let (mut whole, mut real) = (missing * FAR, 0.0);
        for (left, right) in left.iter().zip(right).filter(|it| it.0 != it.1) {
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

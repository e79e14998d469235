//! Takes a value apart into its numbers and characters, so that distances can be measured.

use std::cell::RefCell;

use crate::scalar::Scalar;

thread_local! {
    static COLLECTED: RefCell<Vec<Atom>> = const { RefCell::new(Vec::new()) };
}

/// One of the numbers or characters into which a value is split to compute a branch distance.
#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    /// An integer, as whether it is negative and its absolute value.
    Whole(bool, u128),
    Real(f64),
}

/// Adds to the numbers and characters that this thread has collected for a branch distance.
pub fn collect(atoms: impl IntoIterator<Item = Atom>) {
    let _ = COLLECTED.try_with(|cell| cell.try_borrow_mut().map(|mut all| all.extend(atoms)));
}

/// Returns and forgets the numbers and characters that this thread collected for a branch distance.
pub fn take_collected() -> Vec<Atom> {
    let taken = COLLECTED.try_with(|cell| {
        cell.try_borrow_mut()
            .map(|mut all| std::mem::take(&mut *all))
    });
    taken.ok().and_then(Result::ok).unwrap_or_default()
}

impl Atom {
    pub fn signed(value: i128) -> Self {
        Self::Whole(value < 0, value.unsigned_abs())
    }

    pub fn character(character: char) -> Self {
        Self::Whole(false, character.into())
    }

    pub fn number(self) -> f64 {
        match self {
            Self::Whole(true, size) => -(size as f64),
            Self::Whole(false, size) => size as f64,
            Self::Real(value) => value,
        }
    }
}

impl From<Scalar> for Atom {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Integer(value, ..) => Self::signed(value),
            Scalar::Single(value) => Self::Real(value.into()),
            Scalar::Double(value) => Self::Real(value),
        }
    }
}

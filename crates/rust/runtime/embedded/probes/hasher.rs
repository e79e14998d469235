//! Hashes values, to a bounded depth and width.

#[cfg(feature = "search")]
use crate::search::atom::{Atom, collect};

/// The most elements of a sequence that are hashed, besides its length.
const MAX_ELEMENTS: usize = 64;
/// The most bytes of a string that are hashed, besides its length.
const MAX_BYTES: usize = 1024;
/// The largest hash table whose elements are hashed. It has no first elements, so a larger one
/// counts only by its length.
const MAX_UNORDERED: usize = 1024;

/// Feeds a value to a [`Hasher`] in the best way that its type allows. Every type implements it.
pub trait Observe {
    fn __lab_observe(&self, hasher: &mut Hasher);
}

/// Feeds the fields of a value to a [`Hasher`]. The runtime implements it for the types of std, and
/// `lab` adds an implementation beside each type of the subject.
pub trait Fields {
    /// Whether a value of this type can be read without following a pointer.
    const __LAB_SCALAR: bool = false;

    fn __lab_fields(&self, hasher: &mut Hasher);
}

/// Hashes the variables at a point in the code into a program state, and notes unreadable parts.
#[derive(Clone)]
pub struct Hasher {
    hash: u64,
    pub(crate) levels_left: u32,
    pub(crate) may_format: bool,
    pub(crate) scalars_only: bool,
    saw_value: bool,
    saw_opaque: bool,
    collects_atoms: bool,
}

/// Collects these numbers or characters and returns from the method, if the hasher is taking a
/// value apart for a branch distance.
macro_rules! collect {
    ($hasher:ident, $atoms:expr) => {
        #[cfg(feature = "search")]
        if $hasher.collects_atoms {
            return collect($atoms);
        }
    };
}

impl Hasher {
    /// Hashes a field or an element, one level down.
    pub fn field<T: ?Sized>(&mut self, value: &T) {
        if self.levels_left > 0 {
            self.levels_left -= 1;
            Observe::__lab_observe(value, self);
            self.levels_left += 1;
        }
    }

    /// Hashes a number, such as that of an enum's variant.
    pub fn word(&mut self, word: u64) {
        collect!(self, [Atom::Whole(false, word.into())]);
        self.count(word);
    }

    /// Hashes a placeholder for a value that cannot be read.
    pub fn opaque(&mut self) {
        self.saw_opaque = true;
        self.mix(0x6f70_6171_7565);
    }

    pub(crate) fn new(depth: u32, may_format: bool, scalars_only: bool) -> Self {
        Self {
            hash: 0,
            levels_left: depth,
            may_format: may_format && !scalars_only,
            scalars_only,
            saw_value: false,
            saw_opaque: false,
            collects_atoms: false,
        }
    }

    #[cfg(feature = "search")]
    pub(crate) fn collecting_atoms(depth: u32) -> Self {
        Self {
            collects_atoms: true,
            ..Self::new(depth, false, false)
        }
    }

    /// Hashes what a pointer or a wrapper holds, without counting a level of depth.
    pub(crate) fn through<T: ?Sized>(&mut self, value: &T) {
        Observe::__lab_observe(value, self);
    }

    pub(crate) fn through_or_opaque<T>(&mut self, value: Option<T>) {
        match &value {
            Some(value) => self.through(value),
            None => self.opaque(),
        }
    }

    /// Hashes an integer, so that equal numbers of different widths hash alike.
    pub(crate) fn integer(&mut self, value: i128) {
        collect!(self, [Atom::signed(value)]);
        self.word(value as u64);
        self.mix((value >> 64) as u64);
    }

    pub(crate) fn unsigned(&mut self, value: u128) {
        collect!(self, [Atom::Whole(false, value)]);
        self.integer(value as i128);
    }

    pub(crate) fn float(&mut self, value: f64) {
        collect!(self, [Atom::Real(value)]);
        self.word(if value.is_nan() { f64::NAN } else { value }.to_bits());
    }

    pub(crate) fn text(&mut self, text: &str) {
        collect!(self, text.chars().take(MAX_BYTES).map(Atom::character));
        self.bytes(text.as_bytes());
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u64);
        for chunk in bytes[..bytes.len().min(MAX_BYTES)].chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.mix(u64::from_le_bytes(word));
        }
    }

    pub(crate) fn sequence<I: ExactSizeIterator>(&mut self, elements: I) {
        self.count(elements.len() as u64);
        if self.levels_left > 0 {
            for element in elements.take(MAX_ELEMENTS) {
                self.field(&element);
            }
        }
    }

    pub(crate) fn unordered<I: ExactSizeIterator>(&mut self, elements: I) {
        self.word(elements.len() as u64);
        if self.levels_left > 0 && elements.len() <= MAX_UNORDERED && !self.collects_atoms {
            let start = self.hash;
            let mut sum = 0_u64;
            for element in elements {
                self.hash = start;
                self.field(&element);
                sum = sum.wrapping_add(self.hash);
            }
            self.hash = start;
            self.mix(sum);
        }
    }

    /// Ends one variable. Returns whether any part of it was read, and whether any part was opaque.
    pub(crate) fn end_variable(&mut self) -> (bool, bool) {
        self.mix(0x656e64);
        (
            std::mem::take(&mut self.saw_value),
            std::mem::take(&mut self.saw_opaque),
        )
    }

    pub(crate) fn finish(&self) -> u64 {
        self.hash
    }

    fn count(&mut self, word: u64) {
        self.saw_value = true;
        self.mix(word);
    }

    fn mix(&mut self, word: u64) {
        self.hash = mix(self.hash, word);
    }
}

/// One step of SplitMix64 (Steele, Lea and Flood 2014): a bijection of either argument.
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    let mut x = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

#[cfg(all(test, not(feature = "stable")))]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[track_caller]
    fn check(depth: u32, one: impl Sized, other: impl Sized, are_alike: bool) {
        let hash = |value: &dyn Observe| {
            let mut hasher = Hasher::new(depth, true, false);
            value.__lab_observe(&mut hasher);
            hasher.finish()
        };
        assert_eq!(hash(&one) == hash(&other), are_alike);
    }

    #[test]
    fn neither_width_nor_pointers_nor_the_order_of_a_set_count() {
        check(1, 7_u8, Box::new(7_i64), true);
        check(1, 7, 8, false);
        check(1, f64::NAN, -f64::NAN, true);
        check(1, HashSet::from([1, 2, 3]), HashSet::from([3, 2, 1]), true);
    }

    #[test]
    fn what_lies_too_deep_or_too_far_back_does_not_count() {
        check(1, [[1]], [[2]], true);
        check(2, [[1]], [[2]], false);
        let ending_in = |last| [vec![0; MAX_ELEMENTS], vec![last]].concat();
        check(1, ending_in(1), ending_in(2), true);
    }
}

//! Hashes values, to a bounded depth and width.

#[cfg(search)]
use crate::search::gauge::{Atom, tape};

/// Of a longer sequence, the length and this many elements are hashed.
const MAX_ELEMENTS: usize = 64;
/// Of a longer string, the length and this many bytes are hashed.
const MAX_BYTES: usize = 1024;
/// A hash table has no first elements, so of a larger one only the length is hashed.
const MAX_UNORDERED: usize = 1024;

/// Implemented for every type.
pub trait Observe {
    fn __lab_observe(&self, hasher: &mut Hasher);
}

/// Implemented for std's types, and beside each of the subject's.
pub trait Fields {
    /// Whether reading it follows no pointer.
    const __LAB_SCALAR: bool = false;

    fn __lab_fields(&self, hasher: &mut Hasher);
}

#[derive(Clone)]
pub struct Hasher {
    hash: u64,
    pub(crate) levels_left: u32,
    pub(crate) may_format: bool,
    pub(crate) scalars_only: bool,
    saw_value: bool,
    saw_opaque: bool,
    is_taping: bool,
}

/// Hands these atoms to a gauge in place of hashing, if that is what the hasher is for.
macro_rules! tape {
    ($hasher:ident, $atoms:expr) => {
        #[cfg(search)]
        if $hasher.is_taping {
            return tape($atoms);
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
        tape!(self, [Atom::Whole(false, word.into())]);
        self.count(word);
    }

    /// Stands in for a value that cannot be read.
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
            is_taping: false,
        }
    }

    #[cfg(search)]
    pub(crate) fn taping(depth: u32) -> Self {
        Self {
            is_taping: true,
            ..Self::new(depth, false, false)
        }
    }

    /// Hashes what a pointer or a wrapper holds, on the same level.
    pub(crate) fn through<T: ?Sized>(&mut self, value: &T) {
        Observe::__lab_observe(value, self);
    }

    pub(crate) fn through_or_opaque<T>(&mut self, value: Option<T>) {
        match &value {
            Some(value) => self.through(value),
            None => self.opaque(),
        }
    }

    /// Equal numbers of different widths hash alike.
    pub(crate) fn integer(&mut self, value: i128) {
        tape!(self, [Atom::signed(value)]);
        self.word(value as u64);
        self.mix((value >> 64) as u64);
    }

    pub(crate) fn unsigned(&mut self, value: u128) {
        tape!(self, [Atom::Whole(false, value)]);
        self.integer(value as i128);
    }

    pub(crate) fn float(&mut self, value: f64) {
        tape!(self, [Atom::Real(value)]);
        self.word(if value.is_nan() { f64::NAN } else { value }.to_bits());
    }

    pub(crate) fn text(&mut self, text: &str) {
        tape!(
            self,
            text.chars()
                .take(MAX_BYTES)
                .map(|it| Atom::Whole(false, it.into()))
        );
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
        if self.levels_left > 0 && elements.len() <= MAX_UNORDERED && !self.is_taping {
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

    /// Whether the variable held a real value, and whether it held an opaque one.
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

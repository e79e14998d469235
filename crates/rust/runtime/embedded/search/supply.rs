//! What a driver builds arguments from, and shows results to.

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::exchange::{END_OF_TEXT, OUTPUT_BYTES, UNPRINTABLE};
use crate::hooks::search::Printable;

/// Supplies the generated arguments for one call of a function under test, and takes its results.
pub struct Supply {
    input: std::slice::Iter<'static, AtomicU64>,
    pub(super) is_built: bool,
    pub(super) output: Vec<u8>,
}

struct Bounded<'a>(&'a mut Vec<u8>);

impl Supply {
    /// Reads the next integer from the generated arguments, in two's complement.
    pub fn whole(&mut self) -> u128 {
        u128::from(self.word()) << 64 | u128::from(self.word())
    }

    pub fn real(&mut self) -> f64 {
        f64::from_bits(self.word())
    }

    pub fn character(&mut self) -> char {
        char::from_u32(self.word() as u32).unwrap_or_default()
    }

    /// Reads the length of a list, or the index of an alternative, from the generated arguments.
    pub fn count(&mut self) -> usize {
        self.word() as usize
    }

    pub fn text(&mut self) -> &'static str {
        let text: String = (0..self.count()).map(|_| self.character()).collect();
        Box::leak(text.into())
    }

    /// Says that the arguments are built, so that any later panic is that of the function under
    /// test.
    pub fn built(&mut self) {
        self.is_built = true;
    }

    /// Appends the `Debug` text of a result to the output.
    pub fn show<T: ?Sized>(&mut self, value: &T) {
        if !Printable::print(value, &mut Bounded(&mut self.output)) {
            self.output.push(UNPRINTABLE);
        }
        self.output.push(END_OF_TEXT);
    }

    /// Appends a placeholder to the output, for a value that a test could not print.
    pub fn pass<T: ?Sized>(&mut self, _: &T) {
        self.output.extend([UNPRINTABLE, END_OF_TEXT]);
    }

    pub(super) fn new(input: &'static [AtomicU64]) -> Self {
        Self {
            input: input.iter(),
            is_built: false,
            output: Vec::new(),
        }
    }

    fn word(&mut self) -> u64 {
        self.input.next().map_or(0, |word| word.load(Relaxed))
    }
}

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.bytes().take(OUTPUT_BYTES + 1));
        if self.0.len() > OUTPUT_BYTES {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

//! How a producer of measurements says what it is doing.

use crate::{Cell, MutantId, PartialMatrix, Viability};

/// Receives reports on the progress of a measurement, from any thread.
pub trait Progress: Sync {
    /// A phase begins. `work` is its size in units of [`Self::advance`], if known.
    fn phase(&self, name: &str, work: Option<u64>);

    /// Reports that `work` more units of the current phase are done.
    fn advance(&self, work: u64);

    /// Tells the user something that is no part of the result.
    fn remark(&self, text: &str);

    /// The testing of the mutants in this matrix begins.
    fn start_mutants(&self, matrix: PartialMatrix);

    /// A mutant has its final status. Only a kill may be told again, with other cells.
    fn settle(&self, mutant: MutantId, viability: Viability, cells: Vec<Cell>);

    /// The kill of a mutant is taken back, as its test has come into doubt.
    fn reopen(&self, mutant: MutantId);
}

/// A [`Progress`] that shows nothing, for tests.
pub struct Silent;

impl Progress for Silent {
    fn phase(&self, _: &str, _: Option<u64>) {}

    fn advance(&self, _: u64) {}

    fn remark(&self, _: &str) {}

    fn start_mutants(&self, _: PartialMatrix) {}

    fn settle(&self, _: MutantId, _: Viability, _: Vec<Cell>) {}

    fn reopen(&self, _: MutantId) {}
}

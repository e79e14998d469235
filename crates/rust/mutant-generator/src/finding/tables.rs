//! Limits the mutants of literals in constants, each of which takes a build of its own.

use lab_syntax::{Function, Origin, Source};

use super::finder;
use crate::mutant::Mutant;
use crate::operator::Operator;

/// The most mutants of literals in one constant. A constant with more is a table, and gets none.
const MAX_IN_CONSTANT: usize = 4;
/// The most mutants of literals in all the constants of one file.
const MAX_IN_FILE: usize = 12;

pub(super) const PAST_LIMIT: &str =
    "each literal of a constant takes a rebuild, and the limit is 4 in a constant and 12 in a file";

/// Where the constants of a file start whose literals are mutated: the first that are no tables.
pub(super) fn within_limit(source: &Source, redefined: &[String]) -> Vec<usize> {
    let (mut starts, mut room) = (Vec::new(), MAX_IN_FILE);
    let is_constant = |function: &&Function| function.origin == Origin::Constant;
    for constant in source.functions.iter().filter(is_constant) {
        let mutants = finder::find(constant, source, redefined).into_iter();
        let count = mutants
            .filter(|(mutant, _)| changes_literal(mutant, &source.text))
            .count();
        if count <= MAX_IN_CONSTANT.min(room) && !constant.skips_mutants {
            room -= count;
            starts.push(constant.span.start);
        }
        if room == 0 {
            break;
        }
    }
    starts
}

/// Whether a mutant changes a single value, as a table has many: a literal, its sign, or a `Some`.
pub(super) fn changes_literal(mutant: &Mutant, text: &str) -> bool {
    match mutant.operator {
        Operator::Constant | Operator::SomeToNone | Operator::RangeBound => true,
        Operator::RemovedNegation => {
            text[mutant.span.end..].starts_with(|next: char| next.is_ascii_digit())
        }
        _ => false,
    }
}

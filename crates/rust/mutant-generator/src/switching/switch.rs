//! How a mutant is activated, and how a run without it tells whether it would change a value.

use lab_runtime::layout::{DECIDED, IN_DOUBT, NOT_COMPARED, OPERATORS, REACHED};

use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// How to activate a built mutant. Slots are positions in the table that tests share with lab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The id of the run-time switch that activates the mutant. One expression's mutants may share
    /// it.
    pub site: u32,
    /// The value that selects this mutant at its run-time switch, from 1. 0 is the original code.
    pub choice: u32,
    /// The index of the flag in shared memory that is set when a test reaches the mutant.
    pub reach: u32,
    /// How a run of the original code shows that the mutant would change a value.
    pub witness: Witness,
}

/// How a run of the original code shows that a mutant would change a value (infect the state).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    /// The mutant changes a value whenever it is reached.
    Reach,
    /// The switch applies both the original and the mutant's operator, and compares the results.
    Operands,
    /// The mutant forces a condition, so it infects if the other value is seen.
    Condition {
        /// The value to which the condition is forced.
        forced: bool,
        /// Whether the runtime can see all else that the condition does, which the mutant drops.
        is_plain: bool,
    },
    /// Infection is unknown, as finding out would take the mutant's side effects.
    None,
}

impl Witness {
    /// `is_plain` tells whether the mutant replaces a plain condition.
    pub(crate) fn of(mutant: &Mutant, original: &str, is_plain: bool) -> Self {
        let replacement = mutant.replacement.as_str();
        let is_negation = matches!(
            (original, replacement),
            ("==", "!=") | ("!=", "==") | ("!", "")
        );
        match (mutant.operator, &mutant.form) {
            // Only the statement around such a mutant is known to run.
            (_, Form::Body) => Self::None,
            _ if is_negation => Self::Reach,
            (Operator::Constant | Operator::SomeToNone | Operator::LoopExit, _) => Self::Reach,
            (Operator::ReturnValue, _) if replacement.starts_with(['!', 'i']) => Self::Reach,
            _ if forces_condition(mutant) => Self::Condition {
                forced: replacement == "true",
                is_plain,
            },
            (_, Form::Operands { .. }) => Self::Operands,
            _ => Self::None,
        }
    }
}

impl Switch {
    /// Whether the mutant would have infected the state, by the `flag` that a run of the original
    /// code left in shared memory on reaching it. `None` if that is not known.
    pub fn differed(&self, flag: u64) -> Option<bool> {
        match self.differing_bit() {
            Some(bit) if flag & bit != 0 => Some(true),
            Some(_) if self.is_compared(flag) => Some(false),
            _ => None,
        }
    }

    /// Whether a run on the mutant would have been just that run of the original code.
    pub fn was_inert(&self, flag: u64) -> bool {
        flag & self.acting_bit(flag) == 0
    }

    /// Whether the mutant would always have given the original's value, by that `flag`. Unlike
    /// [`Self::differed`], it ignores what else a forced condition does.
    pub fn kept_value(&self, flag: u64) -> bool {
        match (self.witness, self.differing_bit()) {
            (Witness::Condition { .. }, Some(bit)) => flag & bit == 0,
            _ => self.differed(flag) == Some(false),
        }
    }

    /// The bit of the site's flag that the original code sets no later than the mutant would first
    /// act otherwise, given the `flag` at the end of such a run.
    pub fn acting_bit(&self, flag: u64) -> u64 {
        let bit = self
            .differing_bit()
            .filter(|_| self.is_compared(flag) && flag & IN_DOUBT == 0);
        bit.unwrap_or(REACHED)
    }

    fn differing_bit(&self) -> Option<u64> {
        match self.witness {
            Witness::Reach => Some(REACHED),
            Witness::Operands => Some(1 << self.choice),
            Witness::Condition { forced, .. } => Some(DECIDED[usize::from(!forced)]),
            Witness::None => None,
        }
    }

    /// Whether the values are all that the mutant changes.
    fn is_compared(&self, flag: u64) -> bool {
        let may_hide_effects = matches!(
            self.witness,
            Witness::Condition {
                is_plain: false,
                ..
            }
        );
        !may_hide_effects && flag & NOT_COMPARED == 0
    }
}

/// Whether a mutant replaces a condition by a constant, behind a switch around just that condition.
pub(crate) fn forces_condition(mutant: &Mutant) -> bool {
    matches!(mutant.operator, Operator::ForcedCondition | Operator::Guard)
        && matches!(&mutant.form, Form::Copy { whole, .. } if *whole == mutant.span)
}

/// Packs a binary operator and its mutants for the runtime: one byte each, the original lowest.
pub(crate) fn operator_code<'a>(operators: impl DoubleEndedIterator<Item = &'a str>) -> u64 {
    let mut code = 0;
    for operator in operators.rev() {
        let position = OPERATORS.iter().position(|known| *known == operator);
        code = code << 8 | (position.unwrap_or(OPERATORS.len()) as u64 + 1);
    }
    code
}

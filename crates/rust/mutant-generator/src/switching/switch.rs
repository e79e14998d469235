//! How a mutant is activated, and how a run without it tells whether it would change a value.

use lab_runtime::layout::{DECIDED, NOT_COMPARED, OPERATORS};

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
    /// The mutant forces a condition to this value, so it infects if the other value is seen.
    Condition(bool),
    /// Infection is unknown, as finding out would take the mutant's side effects.
    None,
}

impl Witness {
    pub(crate) fn of(mutant: &Mutant, original: &str) -> Self {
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
            (Operator::ForcedCondition | Operator::Guard, Form::Copy { whole, .. })
                if *whole == mutant.span =>
            {
                Self::Condition(replacement == "true")
            }
            (_, Form::Operands { .. }) => Self::Operands,
            _ => Self::None,
        }
    }
}

impl Switch {
    /// Whether the mutant would have infected the state, by the `flag` that a run of the original
    /// code left in shared memory on reaching it. `None` if that is not known.
    pub fn differed(&self, flag: u64) -> Option<bool> {
        match self.witness {
            Witness::Reach => Some(true),
            Witness::Operands if flag >> self.choice & 1 == 1 => Some(true),
            Witness::Operands => (flag & NOT_COMPARED == 0).then_some(false),
            Witness::Condition(forced) => Some(flag & DECIDED[usize::from(!forced)] != 0),
            Witness::None => None,
        }
    }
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

//! How a mutant is activated, and how a run without it tells whether it would change a value.

use lab_runtime::layout::{DECIDED, NOT_COMPARED, OPERATORS};

use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// How to activate a built mutant. Slots are positions in the table that tests share with lab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The slot of the switch, which the mutants of one expression may share.
    pub site: u32,
    /// The mutant's arm of the switch, from 1. Arm 0 is the original code.
    pub choice: u32,
    /// A test reaches the mutant if it runs the code of this slot.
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
    /// The switch records the values of a condition, which the mutant forces to this one.
    Condition(bool),
    /// Nothing shows it, as finding out would take the mutant's side effects.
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
    /// Whether the mutant would have changed a value, by the flag of its site after a run of the
    /// original code that reached it. `None` if it is not known.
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

/// The operators of a switch as the runtime takes them: one byte each, from the original on.
pub(crate) fn operator_code<'a>(operators: impl DoubleEndedIterator<Item = &'a str>) -> u64 {
    let mut code = 0;
    for operator in operators.rev() {
        let position = OPERATORS.iter().position(|known| *known == operator);
        code = code << 8 | (position.unwrap_or(OPERATORS.len()) as u64 + 1);
    }
    code
}

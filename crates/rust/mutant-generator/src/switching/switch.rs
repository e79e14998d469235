//! How a run of the unchanged code tells whether a mutant would have given another value.

use lab_runtime::layout::{DECIDED, NOT_COMPARED, OPERATORS};

use crate::mutant::Form;
use crate::{Mutant, Operator, Switch};

/// What shows that a mutant changes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    /// It does whenever it is reached.
    Reach,
    /// Its switch applies both operators to the operands.
    Operands,
    /// Its switch sees the value of the condition, which the mutant forces to this one.
    Condition(bool),
    /// Finding out would take the mutant's side effects.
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
    /// Whether the mutant gave another value, by the flag of its site after a run that reached it.
    /// `None` if it is not known.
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
    let number = |operator| {
        OPERATORS
            .iter()
            .position(|it| *it == operator)
            .unwrap_or(OPERATORS.len())
    };
    operators
        .rev()
        .fold(0, |code, it| code << 8 | (number(it) as u64 + 1))
}

//! The mutation operators, their tables of swaps, and the presets that hold them.

use lab_model::OperatorSet;

/// A kind of edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `<` to `<=`.
    Boundary,
    /// `<` to `>=`, or `==` to `!=`.
    NegatedConditional,
    /// `<` to `>` or `==`.
    Comparison,
    /// `+` to `-`.
    Arithmetic,
    /// `&` to `|`, or `<<` to `>>`.
    Bitwise,
    /// `+=` to `-=`.
    CompoundAssignment,
    /// `&&` to `||`.
    Logical,
    /// `-x` or `!x` to `x`.
    RemovedNegation,
    /// `f(x);` to `();`.
    RemovedCall,
    /// Another value is returned.
    ReturnValue,
    /// `1` to `0`, or `true` to `false`.
    Constant,
    /// A function's body becomes one value.
    Body,
    /// An arm goes, so that `_` matches.
    ArmDeletion,
    /// A guard becomes `true` or `false`.
    Guard,
    /// A field goes, so that `..base` supplies it.
    FieldDeletion,
    /// `..` to `..=`.
    RangeBound,
    /// `break` to `continue`.
    LoopExit,
    /// A condition becomes `true` or `false`.
    ForcedCondition,
    /// `Some(x)` to `None`.
    SomeToNone,
    /// `min` to `max`.
    MethodPair,
}

/// The presets, besides [`OperatorSet::All`], that hold a mutant.
pub(crate) type Presets = &'static [OperatorSet];

pub(crate) const PIT: Presets = &[OperatorSet::Pit];
pub(crate) const CARGO: Presets = &[OperatorSet::CargoMutants];
pub(crate) const BOTH: Presets = &[OperatorSet::Pit, OperatorSet::CargoMutants];
pub(crate) const OWN: Presets = &[];

#[rustfmt::skip]
pub(crate) const BINARY_SWAPS: &[(&str, &str, Operator, Presets)] = {
    use Operator::{Arithmetic as A, Bitwise as B, CompoundAssignment as C};
    use Operator::{Boundary, Comparison, Logical, NegatedConditional as Negated};
    &[
        ("<", "<=", Boundary, BOTH), (">", ">=", Boundary, BOTH),
        ("<=", "<", Boundary, PIT), (">=", ">", Boundary, PIT),
        ("==", "!=", Negated, BOTH), ("!=", "==", Negated, BOTH),
        ("<", ">=", Negated, PIT), (">", "<=", Negated, PIT),
        ("<=", ">", Negated, BOTH), (">=", "<", Negated, BOTH),
        ("<", "==", Comparison, CARGO), ("<", ">", Comparison, CARGO),
        (">", "==", Comparison, CARGO), (">", "<", Comparison, CARGO),
        ("&&", "||", Logical, CARGO), ("||", "&&", Logical, CARGO),
        ("+", "-", A, BOTH), ("+", "*", A, CARGO), ("-", "+", A, BOTH), ("-", "/", A, CARGO),
        ("*", "/", A, BOTH), ("*", "+", A, CARGO), ("/", "*", A, BOTH), ("/", "%", A, CARGO),
        ("%", "*", A, PIT), ("%", "/", A, CARGO), ("%", "+", A, CARGO),
        ("&", "|", B, BOTH), ("&", "^", B, CARGO), ("|", "&", B, BOTH), ("|", "^", B, CARGO),
        ("^", "&", B, BOTH), ("^", "|", B, CARGO), ("<<", ">>", B, BOTH), (">>", "<<", B, BOTH),
        ("+=", "-=", C, BOTH), ("+=", "*=", C, CARGO), ("-=", "+=", C, BOTH), ("-=", "/=", C, CARGO),
        ("*=", "/=", C, BOTH), ("*=", "+=", C, CARGO), ("/=", "*=", C, BOTH), ("/=", "%=", C, CARGO),
        ("%=", "*=", C, PIT), ("%=", "/=", C, CARGO), ("%=", "+=", C, CARGO),
        ("&=", "|=", C, BOTH), ("|=", "&=", C, BOTH), ("^=", "&=", C, BOTH), ("^=", "|=", C, CARGO),
        ("<<=", ">>=", C, BOTH), (">>=", "<<=", C, BOTH),
    ]
};

/// Each is swapped both ways, in calls with this many arguments.
pub(crate) const METHOD_PAIRS: &[(&str, &str, usize)] = &[
    ("min", "max", 0),
    ("min", "max", 1),
    ("min_by_key", "max_by_key", 1),
    ("any", "all", 1),
    ("is_some", "is_none", 0),
    ("is_ok", "is_err", 0),
    ("first", "last", 0),
    ("starts_with", "ends_with", 1),
    ("trim_start", "trim_end", 0),
    ("to_lowercase", "to_uppercase", 0),
    ("floor", "ceil", 0),
    ("checked_add", "checked_sub", 1),
    ("saturating_add", "saturating_sub", 1),
    ("wrapping_add", "wrapping_sub", 1),
];

const NAMES: [(Operator, &str); 20] = [
    (Operator::Boundary, "boundary"),
    (Operator::NegatedConditional, "negated-conditional"),
    (Operator::Comparison, "comparison"),
    (Operator::Arithmetic, "arithmetic"),
    (Operator::Bitwise, "bitwise"),
    (Operator::CompoundAssignment, "compound-assignment"),
    (Operator::Logical, "logical"),
    (Operator::RemovedNegation, "removed-negation"),
    (Operator::RemovedCall, "removed-call"),
    (Operator::ReturnValue, "return-value"),
    (Operator::Constant, "constant"),
    (Operator::Body, "body"),
    (Operator::ArmDeletion, "arm-deletion"),
    (Operator::Guard, "guard"),
    (Operator::FieldDeletion, "field-deletion"),
    (Operator::RangeBound, "range-bound"),
    (Operator::LoopExit, "loop-exit"),
    (Operator::ForcedCondition, "forced-condition"),
    (Operator::SomeToNone, "some-to-none"),
    (Operator::MethodPair, "method-pair"),
];

impl Operator {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        let named = NAMES.iter().find(|(operator, _)| *operator == self);
        named.expect("every operator has a name").1
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        NAMES
            .iter()
            .find(|(_, it)| *it == name)
            .map(|(operator, _)| *operator)
    }
}

//! The mutation operators, their tables of swaps, and the presets that hold them.

use lab_model::OperatorSet;

/// Raise this number with each change to which mutants are made, so that no stored result is reused.
pub const OPERATORS_VERSION: u32 = 2;

/// A mutation operator: one kind of edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Operator {
    /// Moves the boundary of a comparison, as from `<` to `<=`.
    Boundary,
    /// Negates a comparison, as from `<` to `>=` or from `==` to `!=`.
    NegatedConditional,
    /// Turns `<` or `>` into the other, or into `==`.
    Comparison,
    /// Swaps an arithmetic operator, as from `+` to `-`.
    Arithmetic,
    /// Swaps a bitwise operator, as from `&` to `|` or from `<<` to `>>`.
    Bitwise,
    /// Swaps a compound assignment, as from `+=` to `-=`.
    CompoundAssignment,
    /// Swaps `&&` and `||`.
    Logical,
    /// Turns `-x` or `!x` into `x`.
    RemovedNegation,
    /// Turns the statement `f(x);` into `();`.
    RemovedCall,
    /// Replaces one value that a function returns with another of its type.
    ReturnValue,
    /// Changes a literal, as from `1` to `0` or from `true` to `false`.
    Constant,
    /// Replaces a function's whole body with one value of its return type.
    Body,
    /// Deletes an arm of a `match`, so that its `_` arm is taken.
    ArmDeletion,
    /// Replaces the guard of an arm with `true` or `false`.
    Guard,
    /// Deletes a field of a struct literal, so that `..base` supplies it.
    FieldDeletion,
    /// Swaps `..` and `..=`.
    RangeBound,
    /// Swaps `break` and `continue`.
    LoopExit,
    /// Replaces the condition of an `if` or a `while` with `true` or `false`.
    ForcedCondition,
    /// Turns `Some(x)` into `None`.
    SomeToNone,
    /// Swaps a method for its opposite, as from `min` to `max`.
    MethodPair,
    /// Edits the SQL in a string literal, as from `a < ?` to `a <= ?`.
    Sql,
}

/// The named operator sets, besides [`OperatorSet::All`], to which a mutant belongs.
pub(crate) type Presets = &'static [OperatorSet];

pub(crate) const PIT: Presets = &[OperatorSet::Pit];
pub(crate) const CARGO: Presets = &[OperatorSet::CargoMutants];
pub(crate) const BOTH: Presets = &[OperatorSet::Pit, OperatorSet::CargoMutants];
pub(crate) const NEITHER: Presets = &[];

/// Each mutation of a binary operator: original, replacement, mutation operator and operator sets.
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

/// The pairs of methods that mutate into each other, each with its number of arguments.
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

impl Operator {
    /// The operator's name in reports and skip comments, such as `some-to-none`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

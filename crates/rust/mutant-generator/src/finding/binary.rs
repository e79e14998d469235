//! Which switch keeps the meaning of a swapped binary operator.
//!
//! A mutant is its text, parsed again. If the new operator binds differently, operands regroup, so
//! the switch must enclose a copy of all that regroups.

use lab_syntax::syn::{Expr, ExprBinary};
use lab_syntax::{Span, print};

pub(crate) const ASSIGNMENT: u8 = 0;
const COMPARISON: u8 = 3;

/// A binary expression of which the one in hand is an operand, with no parentheses between.
pub(crate) struct Parent {
    pub span: Span,
    pub precedence: u8,
    pub holds_let: bool,
    /// Set at the root of a chain that holds an operator which a macro supplies.
    pub has_unknown_operator: bool,
    /// Whether the way down leads through its left operand.
    pub is_left: bool,
}

pub(crate) enum Swap {
    KeepsShape,
    /// The operands within this expression may regroup.
    Regroups(Span),
    Malformed,
}

pub(crate) fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => ASSIGNMENT,
    }
}

pub(crate) fn is_comparison(operator: &str) -> bool {
    precedence(operator) == COMPARISON
}

/// Whether this is a chain of `&&` with a `let` in it, or a `let` alone.
pub(crate) fn holds_let(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(it) => holds_let(&it.right) || holds_let(&it.left),
        other => matches!(other, Expr::Let(_)),
    }
}

/// `chain` ends with the expression itself, after its parents.
pub(crate) fn swap(binary: &ExprBinary, to: &str, chain: &[Parent]) -> Swap {
    let (this, parents) = chain.split_last().expect("the chain holds the expression");
    let new = precedence(to);
    let joins_lets = to == "||" && chain.iter().any(|it| it.holds_let);
    // After a type, `<` opens generic arguments.
    if joins_lets || matches!(to, "<" | "<<") && ends_with_type(&binary.left) {
        return Swap::Malformed;
    }
    let of_operand = |operand: &Expr| match operand {
        Expr::Binary(it) => precedence(&print(&it.op)),
        _ => u8::MAX,
    };
    let fits_parent = parents
        .last()
        .is_none_or(|parent| new > parent.precedence || new == parent.precedence && parent.is_left);
    let fits_operands = of_operand(&binary.left) >= new && of_operand(&binary.right) > new;
    if new == this.precedence || fits_parent && fits_operands {
        return Swap::KeepsShape;
    }
    let lowest = new.min(this.precedence);
    let affected = (parents.iter().rev()).take_while(|it| it.precedence >= lowest);
    Swap::Regroups(affected.last().unwrap_or(this).span.clone())
}

fn ends_with_type(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(it) => ends_with_type(&it.right),
        other => matches!(other, Expr::Cast(_)),
    }
}

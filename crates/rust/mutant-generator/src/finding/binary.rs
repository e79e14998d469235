//! Which switch keeps the meaning of a swapped binary operator.
//!
//! A mutant is its text, parsed again. If the new operator binds differently, operands regroup, so
//! the switch must enclose a copy of all that regroups.

use lab_syntax::syn::{Expr, ExprBinary};
use lab_syntax::{Function, Span, holds_let, print};

pub(crate) const ASSIGNMENT: u8 = 0;
const COMPARISON: u8 = 3;

/// One of the binary expressions that are nested in each other with no parentheses between.
pub(crate) struct ChainLink {
    span: Span,
    precedence: u8,
    holds_let: bool,
    /// Whether this operator chain holds a macro's `$op`, whose precedence is unknown. It is set
    /// only on the outermost expression.
    pub has_unknown_operator: bool,
    /// Whether the nested binary expression being visited is this expression's left operand.
    pub is_left: bool,
}

impl ChainLink {
    /// Describes one binary expression of an operator chain. `text` is that of the function's file,
    /// and `is_root` tells whether the expression is the outermost.
    pub fn new(binary: &ExprBinary, function: &Function, text: &str, is_root: bool) -> Self {
        let operator = &text[function.span_of(&binary.op)];
        Self {
            span: function.span_of(binary),
            precedence: precedence(operator),
            holds_let: operator == "&&" && (holds_let(&binary.right) || holds_let(&binary.left)),
            has_unknown_operator: is_root && has_unknown_operator(binary, function, text),
            is_left: true,
        }
    }
}

pub(crate) enum Swap {
    KeepsShape,
    /// The new operator has another precedence, so the operands in this span may regroup.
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

/// How replacing the operator of `binary` with `to` changes the parse. `chain` lists the binary
/// expressions around it, and ends with `binary` itself.
pub(crate) fn swap(binary: &ExprBinary, to: &str, chain: &[ChainLink]) -> Swap {
    let (this, parents) = chain.split_last().expect("the chain holds the expression");
    let new = precedence(to);
    let joins_lets = to == "||" && chain.iter().any(|link| link.holds_let);
    // After a type, `<` opens generic arguments.
    if joins_lets || matches!(to, "<" | "<<") && ends_with_type(&binary.left) {
        return Swap::Malformed;
    }
    let of_operand = |operand: &Expr| match operand {
        Expr::Binary(inner) => precedence(&print(&inner.op)),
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
    let affected = parents
        .iter()
        .rev()
        .take_while(|link| link.precedence >= lowest);
    Swap::Regroups(affected.last().unwrap_or(this).span.clone())
}

fn ends_with_type(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(inner) => ends_with_type(&inner.right),
        other => matches!(other, Expr::Cast(_)),
    }
}

fn has_unknown_operator(binary: &ExprBinary, function: &Function, text: &str) -> bool {
    let is_in = |operand: &Expr| matches!(operand, Expr::Binary(inner) if has_unknown_operator(inner, function, text));
    text[function.span_of(&binary.op)].starts_with('$')
        || is_in(&binary.left)
        || is_in(&binary.right)
}

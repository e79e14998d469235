//! The values that a function returns, and what PIT's classic mutator would return instead.

use lab_syntax::syn::{self, Block, Expr, Lit, ReturnType, Stmt, Type};
use lab_syntax::{is_metavariable, macro_diverges, print};

use super::values::{FLOATS, SIGNED, UNSIGNED, last_name};

/// Calls `found` with each expression that can be the value of this one, through its branches.
pub(crate) fn leaves(expression: &Expr, found: &mut impl FnMut(&Expr)) {
    match expression {
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            leaves_of_block(block, found)
        }
        Expr::Match(matched) => {
            for arm in &matched.arms {
                leaves(&arm.body, found);
            }
        }
        Expr::If(conditional) => {
            leaves_of_block(&conditional.then_branch, found);
            if let Some((_, otherwise)) = &conditional.else_branch {
                leaves(otherwise, found);
            }
        }
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => {}
        Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => {}
        Expr::Macro(call) if macro_diverges(&call.mac) => {}
        _ if is_metavariable(expression) => {}
        _ => found(expression),
    }
}

pub(crate) fn leaves_of_block(block: &Block, found: &mut impl FnMut(&Expr)) {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() {
        leaves(tail, found);
    }
}

/// The value that PIT's return-value mutator puts in place of the returned expression `leaf`, whose
/// source is `text`. `None` if that would change nothing, or repeat a literal's mutant.
pub(crate) fn replacement(output: &ReturnType, leaf: &Expr, text: &str) -> Option<String> {
    let ReturnType::Type(_, returned) = output else {
        return None;
    };
    let is_flipped_as_constant = matches!(leaf, Expr::Lit(literal) if match &literal.lit {
        Lit::Int(number) => matches!(number.base10_digits(), "0" | "1"),
        other => matches!(other, Lit::Bool(_)),
    });
    let name = last_name(returned).unwrap_or_default();
    match (&**returned, name.as_str()) {
        _ if is_flipped_as_constant => None,
        (Type::Never(_) | Type::ImplTrait(_), _) => None,
        (Type::Tuple(tuple), _) if tuple.elems.is_empty() => None,
        (_, "bool") => Some(format!("!({text})")),
        (_, name) if SIGNED.contains(&name) || UNSIGNED.contains(&name) => {
            Some(format!("if ({text}) == 0 {{ 1 }} else {{ 0 }}"))
        }
        (_, name) if FLOATS.contains(&name) => Some(format!("-(({text}) + 1.0)")),
        (_, "Option") => Some("None".into()),
        (_, "Result") => (print(leaf) != "Ok (())").then(|| "Ok(Default::default())".into()),
        _ => Some("Default::default()".into()),
    }
}

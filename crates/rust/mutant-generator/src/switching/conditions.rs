//! Tells which conditions only give a value. Forcing any other also drops what it does.

use lab_syntax::syn::{self, BinOp, Expr};

/// Counts the operators of a condition that a type may overload. Returns `None` if the condition
/// may do more in another way, as by a call, an index, an assignment or a macro.
pub(super) fn operators_of_plain(condition: &str) -> Option<usize> {
    count_operators(&syn::parse_str(condition).ok()?)
}

fn count_operators(expression: &Expr) -> Option<usize> {
    match expression {
        Expr::Lit(_) | Expr::Path(_) => Some(0),
        Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => count_operators(inner),
        Expr::Binary(binary) => {
            let is_lazy = matches!(binary.op, BinOp::And(_) | BinOp::Or(_));
            let inside = count_operators(&binary.left)? + count_operators(&binary.right)?;
            Some(inside + usize::from(!is_lazy))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::operators_of_plain;

    #[test]
    fn only_names_fields_and_operators_make_a_plain_condition() {
        assert_eq!(
            operators_of_plain("!self.done && (*a as u8 + 1 < b.0)"),
            Some(2)
        );
        for condition in [
            "a.next()",
            "f(a)",
            "a[0]",
            "m!(a)",
            "a?",
            "{ a = b; c }",
            "$a",
        ] {
            assert_eq!(operators_of_plain(condition), None, "{condition}");
        }
    }
}

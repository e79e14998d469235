//! A place expression as a root and the steps that lead from it, and small questions about syntax.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, Pat, UnOp};

/// An expression such as `self.nodes[index].state`.
pub(super) struct Chain<'a> {
    /// A path, or an expression that gives a value.
    pub root: &'a Expr,
    /// The steps, from the root on.
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Field(&'a syn::Member),
    Index(&'a syn::ExprIndex),
    Deref,
}

impl<'a> Chain<'a> {
    pub fn of(mut root: &'a Expr) -> Self {
        let mut steps = Vec::new();
        loop {
            let (step, inner) = match without_parentheses(root) {
                Expr::Field(field) => (Step::Field(&field.member), &field.base),
                Expr::Index(index) => (Step::Index(index), &index.expr),
                Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                    (Step::Deref, &unary.expr)
                }
                root => {
                    steps.reverse();
                    return Self { root, steps };
                }
            };
            steps.push(step);
            root = inner;
        }
    }
}

/// Whether an expression names a place in memory, and is not only a value.
pub(super) fn is_place(expression: &Expr) -> bool {
    let chain = Chain::of(expression);
    !chain.steps.is_empty() || matches!(chain.root, Expr::Path(_))
}

pub(super) fn without_parentheses(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => without_parentheses(&inner.expr),
        other => other,
    }
}

/// A pattern without its type and its guard.
pub(super) fn bare(pattern: &Pat) -> &Pat {
    match pattern {
        Pat::Type(typed) => bare(&typed.pat),
        Pat::Guard(guarded) => bare(&guarded.pat),
        Pat::Paren(inner) => bare(&inner.pat),
        other => other,
    }
}

/// The variables that a pattern binds. A capital marks a constant or a variant.
pub(super) fn bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Bindings<'a>(Vec<&'a syn::PatIdent>);

    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
            if !binding.ident.to_string().starts_with(char::is_uppercase) {
                self.0.push(binding);
            }
            visit::visit_pat_ident(self, binding);
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }

    let mut found = Bindings(Vec::new());
    found.visit_pat(pattern);
    found.0
}

/// The name of the type in a call such as `Rc::new(…)`, and that of the function.
pub(super) fn callee(call: &syn::ExprCall) -> Option<(Option<String>, String)> {
    let Expr::Path(named) = &*call.func else {
        return None;
    };
    let mut names = named
        .path
        .segments
        .iter()
        .rev()
        .map(|segment| lab_syntax::print(&segment.ident));
    let name = names.next()?;
    let owner = names
        .next()
        .filter(|owner| owner.starts_with(char::is_uppercase));
    Some((owner, name))
}

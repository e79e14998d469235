//! Which variables can be named where.

use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Pat};

use crate::tokens::text::print;

/// Identifies a variable within one function, even among others of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub(crate) usize);

pub(crate) struct Declaration {
    pub name: String,
    /// The `cfg` predicates under which the variable exists.
    pub cfg: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Scope {
    /// Every variable that the walk has met, by its id.
    pub declarations: Vec<Declaration>,
    /// The variables in scope, shadowed ones too, in the order of declaration.
    pub visible: Vec<VariableId>,
}

impl Scope {
    pub fn declare(&mut self, name: String, cfg: Vec<String>) -> VariableId {
        let variable = VariableId(self.declarations.len());
        self.declarations.push(Declaration { name, cfg });
        self.visible.push(variable);
        variable
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        let mut visible = self.visible.iter().copied();
        visible.rfind(|variable| self.declarations[variable.0].name == name)
    }
}

/// The names that a pattern binds. Where a match can fail, a capital marks a constant or a variant.
pub(super) fn bindings(pattern: &Pat, is_irrefutable: bool) -> Vec<String> {
    struct Identifiers<'a>(Vec<&'a syn::PatIdent>);

    impl<'a> Visit<'a> for Identifiers<'a> {
        fn visit_pat_ident(&mut self, ident: &'a syn::PatIdent) {
            self.0.push(ident);
            visit::visit_pat_ident(self, ident);
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }

    let (mut identifiers, mut names) = (Identifiers(Vec::new()), Vec::new());
    identifiers.visit_pat(pattern);
    for ident in identifiers.0 {
        let name = print(&ident.ident);
        let is_bare =
            ident.by_ref.is_none() && ident.mutability.is_none() && ident.subpat.is_none();
        let is_constant = is_bare && !is_irrefutable && name.starts_with(char::is_uppercase);
        if !is_constant && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// Whether a condition binds names: it is a `let`, or a chain of `&&` with a `let` in it.
pub fn holds_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => holds_let(&binary.right) || holds_let(&binary.left),
        other => matches!(other, Expr::Let(_)),
    }
}

/// Whether the operator is `&&` or `||`.
pub(crate) fn short_circuits(binary: &syn::ExprBinary) -> bool {
    matches!(binary.op, BinOp::And(_) | BinOp::Or(_))
}

//! Visits the code of a function that runs when it is called.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr};
use lab_syntax::{Function, macro_arguments, print};

#[rustfmt::skip]
const OPERATORS: [(&str, &str); 19] = [
    ("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "div"), ("%", "rem"),
    ("&", "bitand"), ("|", "bitor"), ("^", "bitxor"), ("<<", "shl"), (">>", "shr"),
    ("==", "eq"), ("!=", "eq"), ("<", "partial_cmp"), ("<=", "partial_cmp"), (">", "partial_cmp"),
    (">=", "partial_cmp"), ("unary -", "neg"), ("unary !", "not"), ("unary *", "deref"),
];

pub(crate) enum Node<'a> {
    Expression(&'a Expr),
    Local(&'a syn::Local),
    /// One of the standard library whose arguments are visited.
    Macro(&'a syn::Macro),
}

struct Visitor<'a, F> {
    redefined: &'a [String],
    see: F,
}

/// The names by which a function may call others, each with its offset.
pub fn callees(function: &Function, redefined: &[String]) -> Vec<(String, usize)> {
    let mut names = Vec::new();
    for_each(function, redefined, |node| {
        if let Node::Expression(it) = node {
            names.extend(operator_method(it).map(|name| (name, function.span_of(it).start)));
        }
        let name = match node {
            Node::Expression(Expr::MethodCall(it)) => Some(&it.method),
            Node::Expression(Expr::Path(it)) => it.path.segments.last().map(|it| &it.ident),
            _ => None,
        };
        names.extend(name.map(|it| (it.to_string(), function.span_of(it).start)));
    });
    names
}

fn operator_method(expression: &Expr) -> Option<String> {
    let named = |sign: &str| Some(OPERATORS.iter().find(|it| it.0 == sign)?.1.to_owned());
    match expression {
        Expr::Index(_) => Some("index".into()),
        Expr::Unary(it) => named(&format!("unary {}", print(&it.op))),
        Expr::Binary(it) => {
            let sign = print(&it.op);
            named(&sign).or_else(|| Some(named(sign.strip_suffix('=')?)? + "_assign"))
        }
        _ => None,
    }
}

/// Outer nodes come first.
pub(crate) fn for_each(function: &Function, redefined: &[String], see: impl FnMut(Node)) {
    Visitor { redefined, see }.visit_block(&function.body);
}

impl<F: FnMut(Node)> Visit<'_> for Visitor<'_, F> {
    fn visit_expr(&mut self, expression: &Expr) {
        (self.see)(Node::Expression(expression));
        match expression {
            Expr::Const(_) => {}
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        (self.see)(Node::Local(local));
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if let Some(arguments) = macro_arguments(call, self.redefined) {
            (self.see)(Node::Macro(call));
            arguments.iter().for_each(|it| self.visit_expr(it));
        }
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        if let syn::Pat::Guard(it) = pattern {
            self.visit_expr(&it.guard);
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

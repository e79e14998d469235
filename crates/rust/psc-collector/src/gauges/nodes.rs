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
    Macro(&'a syn::Macro),
}

struct Visitor<'a, F> {
    redefined: &'a [String],
    see: F,
}

/// Lists the names by which a function may call others, each with its byte offset. An operator
/// counts as a call of its trait's method. `redefined` lists the macros that the package defines.
pub fn callees(function: &Function, redefined: &[String]) -> Vec<(String, usize)> {
    let mut names = Vec::new();
    for_each(function, redefined, |node| {
        let Node::Expression(expression) = node else {
            return;
        };
        if let Some(name) = operator_method(expression) {
            names.push((name, function.span_of(expression).start));
        }
        let name = match expression {
            Expr::MethodCall(call) => Some(&call.method),
            Expr::Path(path) => path.path.segments.last().map(|last| &last.ident),
            _ => None,
        };
        names.extend(name.map(|name| (name.to_string(), function.span_of(name).start)));
    });
    names
}

fn operator_method(expression: &Expr) -> Option<String> {
    let named = |sign: &str| Some(OPERATORS.iter().find(|row| row.0 == sign)?.1.to_owned());
    match expression {
        Expr::Index(_) => Some("index".into()),
        Expr::Unary(unary) => named(&format!("unary {}", print(&unary.op))),
        Expr::Binary(binary) => {
            let sign = print(&binary.op);
            named(&sign).or_else(|| Some(named(sign.strip_suffix('=')?)? + "_assign"))
        }
        _ => None,
    }
}

/// Calls `see` for each expression, `let` and standard macro in a function, outer ones first.
pub(crate) fn for_each(function: &Function, redefined: &[String], see: impl FnMut(Node)) {
    Visitor { redefined, see }.visit_block(&function.body);
}

impl<F: FnMut(Node)> Visit<'_> for Visitor<'_, F> {
    fn visit_expr(&mut self, expression: &Expr) {
        (self.see)(Node::Expression(expression));
        match expression {
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr(&repeat.expr),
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
            for argument in &arguments {
                self.visit_expr(argument);
            }
        }
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        if let syn::Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

//! Has each function of a subject with SQLite say while it runs, to tell who ran a statement.

use std::ops::Range;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Expr, ExprAsync, ExprClosure, Item};
use lab_syntax::{Edits, Function, Origin, Span, Text};

/// A function whose SQL statements are traced.
pub struct Caller<'a> {
    /// The function.
    pub function: &'a Function,
    /// The slots of its probes. The runtime knows the function by the first.
    pub slots: Range<u32>,
}

/// The bodies within a function that may run once it has ended, or on another thread.
struct Bodies<'a> {
    function: &'a Function,
    /// The span of each body, whether that has braces, and whether it is `async`.
    found: Vec<(Span, bool, bool)>,
}

/// Starts the body of a function, and that of each closure and `async` block in it, with a guard that
/// tells the runtime of the function's `slot`.
pub(crate) fn place<T: Copy>(edits: &mut Edits<T>, function: &Function, slot: u32, tag: T) {
    if function.origin != Origin::Function || function.signature.constness.is_some() {
        return;
    }
    let guard = |is_async| {
        let kind = if is_async { "Task" } else { "Caller" };
        let text = format!("let __lab_caller = ::__lab::{kind}::enter({slot});");
        Text::tagged(text, tag)
    };
    edits.insert(
        function.inside.start,
        guard(function.signature.asyncness.is_some()),
    );
    let found = Vec::new();
    let mut bodies = Bodies { function, found };
    // In the rules of a macro, a body may be a fragment or be repeated.
    if !function.is_in_macro {
        bodies.visit_block(&function.body);
    }
    for (span, has_braces, is_async) in bodies.found {
        if has_braces {
            edits.insert(span.start + 1, guard(is_async));
        } else {
            let before = Text::from("{ ").and(guard(is_async)).and("(");
            edits.wrap(&span, Text::tagged(before, tag), Text::tagged(") }", tag));
        }
    }
}

impl<'ast> Visit<'ast> for Bodies<'_> {
    fn visit_expr_closure(&mut self, closure: &'ast ExprClosure) {
        let (span, has_braces) = match &*closure.body {
            Expr::Block(body) if body.label.is_none() => (self.function.span_of(&body.block), true),
            body => (self.function.span_with_attributes(body), false),
        };
        self.found
            .push((span, has_braces, closure.asyncness.is_some()));
        visit::visit_expr_closure(self, closure);
    }

    fn visit_expr_async(&mut self, block: &'ast ExprAsync) {
        self.found
            .push((self.function.span_of(&block.block), true, true));
        visit::visit_expr_async(self, block);
    }

    /// An item is measured on its own.
    fn visit_item(&mut self, _: &'ast Item) {}
}

//! Marks the decisions in the input of a macro that is not known.

use syn::Expr;
use syn::visit::{self, Visit};

use super::found::Insertion;
use super::state::BranchFinder;
use crate::macros::fragments::{Code, Fragment, fragments};
use crate::macros::standard::macro_arguments;
use crate::span::Span;
use crate::walk::analysis::Analysis;

/// The parts of an expression that have observation points.
#[derive(Default)]
struct Parts<'a> {
    /// Whether the expression has a block or an arm outside its closures.
    has_branches: bool,
    closures: Vec<&'a Expr>,
    macros: Vec<&'a syn::Macro>,
}

impl BranchFinder<'_> {
    /// Walks each fragment as a routine of its own, as the macro may run it any number of times. An
    /// expression with no branch is not wrapped, so that it stays a place, or keeps its temporaries.
    pub(super) fn macro_input(&mut self, call: &syn::Macro) {
        // The call as a whole has counted as a use of what the fragments mention.
        let captured = self.state.captured.len();
        for fragment in &fragments(call) {
            let expression = match &fragment.code {
                Code::Statements(_, span) => {
                    let start = span.start;
                    let insertion = |mark, own| Insertion::Statements(mark, start, own);
                    self.fragment_routine(fragment, span.clone(), insertion);
                    continue;
                }
                Code::Expression(expression) => expression,
            };
            let mut parts = Parts::default();
            parts.visit_expr(expression);
            let span = self.function.span_with_attributes(expression);
            if !parts.has_branches {
                self.parts(&parts);
            } else if fragment.is_arm {
                let insertion = |mark, own| Insertion::Closure(mark, span.clone(), own);
                self.fragment_routine(fragment, span.clone(), insertion);
            } else {
                let insertion = |mark, own| Insertion::Argument(mark, span.clone(), own);
                self.fragment_routine(fragment, span.clone(), insertion);
            }
        }
        self.state.captured.truncate(captured);
    }

    fn fragment_routine(
        &mut self,
        fragment: &Fragment,
        span: Span,
        insertion: impl FnOnce(usize, usize) -> Insertion,
    ) {
        self.state.macro_depth += 1;
        self.around_cfg(span.clone(), |finder| {
            let outside = finder.current.clone();
            finder.routine(span.start, insertion, |finder| {
                finder.fragment(fragment, |_| {});
                finder.current = outside;
            });
        });
        self.state.macro_depth -= 1;
    }

    fn parts(&mut self, parts: &Parts) {
        // With no variable in sight, a closure adds no second use of those that it captures.
        let visible = std::mem::take(&mut self.scope.visible);
        for closure in &parts.closures {
            let span = self.function.span_of(closure);
            self.around_cfg(span, |finder| finder.visit_expr(closure));
        }
        self.scope.visible = visible;
        for call in &parts.macros {
            match macro_arguments(call, self.redefined) {
                Some(arguments) => {
                    for argument in &arguments {
                        let mut inner = Parts::default();
                        inner.visit_expr(argument);
                        self.parts(&inner);
                    }
                }
                None => self.macro_input(call),
            }
        }
    }
}

impl<'a> Visit<'a> for Parts<'a> {
    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Closure(_) | Expr::Async(_) => self.closures.push(expression),
            Expr::If(_) | Expr::Match(_) | Expr::While(_) | Expr::ForLoop(_) => {
                self.has_branches = true;
            }
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        self.has_branches |= !block.stmts.is_empty();
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        self.macros.push(call);
    }

    fn visit_type(&mut self, _: &'a syn::Type) {}
}

//! Walks parameters, blocks, statements and `cfg` attributes.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, FnArg, Pat, Stmt};

use super::analysis::{Analysis, Branch};
use super::scope::bindings;
use super::walker::Walker;
use crate::macros::fragments::{Code, Fragment};
use crate::macros::standard::{cfg_branches, macro_arguments, macro_diverges};
use crate::source::attributes;

impl<E, S> Walker<'_, E, S>
where
    Self: Analysis<Event = E>,
{
    /// Walks the parameters and the body of the function.
    pub fn walk_function(&mut self) {
        let function = self.function;
        for input in &function.signature.inputs {
            match input {
                FnArg::Receiver(receiver) => {
                    self.declare("self".into(), Some(function.span_of(receiver).start));
                }
                FnArg::Typed(typed) => {
                    self.gated(&typed.attrs, typed, |walker| walker.bind(&typed.pat, true));
                }
            }
        }
        self.visit_block(&function.body);
    }

    /// Brings the variables of a pattern into scope, each with a value.
    pub fn bind(&mut self, pattern: &Pat, is_irrefutable: bool) {
        let offset = self.function.span_of(pattern).start;
        for name in bindings(pattern, is_irrefutable) {
            self.declare(name, Some(offset));
        }
    }

    fn declare(&mut self, name: String, bound_at: Option<usize>) {
        let variable = self.scope.declare(name, self.cfg.clone());
        self.declared(variable, bound_at);
    }

    /// Calls `walk`, and then takes the variables that it declared out of scope.
    pub(super) fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.visible.len();
        let result = walk(self);
        self.scope.visible.truncate(depth);
        result
    }

    /// Calls `walk` for a node under its attributes, unless only tests compile the node.
    pub(super) fn gated(
        &mut self,
        on: &[Attribute],
        node: &impl ToTokens,
        walk: impl FnOnce(&mut Self),
    ) {
        if attributes::skips_mutants(on) {
            self.skipped.push(self.function.span_with_attributes(node));
        }
        let predicates = attributes::cfg_predicates(on);
        if predicates.iter().all(|known| self.cfg.contains(known)) {
            return walk(self);
        }
        let span = self.function.span_with_attributes(node);
        if attributes::is_test_only(on) {
            return self.test_only.push(span);
        }
        let depth = self.cfg.len();
        self.cfg.extend(predicates);
        self.around_cfg(span, walk);
        self.cfg.truncate(depth);
    }

    /// Walks a block, and calls `at_end` while its variables are still in scope.
    pub(super) fn block(&mut self, block: &Block, at_end: impl FnOnce(&mut Self)) {
        self.scoped(|walker| {
            walker.around_block(|walker| walker.statements(&block.stmts));
            at_end(walker);
        });
    }

    /// Walks a fragment of a macro's input, from which no path or jump leads to the code around it.
    /// It calls `at_start` once the fragment's pattern is bound.
    pub fn fragment(&mut self, fragment: &Fragment, at_start: impl FnOnce(&mut Self)) {
        let outside = (self.current.clone(), std::mem::take(&mut self.targets));
        self.scoped(|walker| {
            if let Some(pattern) = &fragment.pattern {
                walker.bind(pattern, false);
            }
            at_start(walker);
            match &fragment.code {
                Code::Expression(expression) => walker.visit_expr(expression),
                Code::Statements(statements, _) => walker.statements(statements),
            }
        });
        (self.current, self.targets) = outside;
    }

    /// Walks statements, and leaves their variables in scope.
    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.before_statement(statement);
            let on = match statement {
                Stmt::Local(local) => &local.attrs[..],
                Stmt::Macro(call) => &call.attrs,
                Stmt::Expr(expression, _) => attributes::of_expression(expression),
                Stmt::Item(_) => continue,
            };
            self.gated(on, statement, |walker| walker.statement(statement));
        }
        self.after_statements(statements);
    }

    fn statement(&mut self, statement: &Stmt) {
        if let Stmt::Macro(call) = statement
            && let Some(branches) = cfg_branches(&call.mac)
        {
            for (on, block) in branches {
                self.gated(&on, &block, |walker| walker.statements(&block.stmts));
            }
            return;
        }
        self.start_statement(statement);
        match statement {
            Stmt::Local(local) => self.local(local),
            other => visit::visit_stmt(self, other),
        }
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            for name in bindings(&local.pat, true) {
                self.declare(name, None);
            }
            return;
        };
        if let Some((keyword, otherwise)) = &init.diverge {
            let decision = self.decision(keyword);
            self.scrutinee(&init.expr, &[&local.pat], Some(decision));
            let tested = self.current.clone();
            let way = self.let_fails(decision);
            self.branch(Branch::LetElse(way), otherwise);
            self.current = tested;
            self.let_matches(local, decision);
        } else {
            self.scrutinee(&init.expr, &[&local.pat], None);
        }
        self.bind(&local.pat, init.diverge.is_none());
    }
}

impl<E, S> Visit<'_> for Walker<'_, E, S>
where
    Self: Analysis<Event = E>,
{
    fn visit_block(&mut self, block: &Block) {
        self.block(block, |_| {});
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let on = attributes::of_expression(expression);
        self.gated(on, expression, |walker| walker.expression(expression));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call, macro_arguments(call, self.redefined));
        if macro_diverges(call) {
            self.current.clear();
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_pat(&mut self, _: &Pat) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

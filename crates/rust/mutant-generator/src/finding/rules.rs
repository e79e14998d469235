//! Where each operator applies, and what it writes.
//!
//! Most rules are one arm of `mutate_expression`, which calls `Finder::add` with the operator, its
//! presets, the span to replace, the replacement and a switch. `Finder::copy` makes the switch for
//! an edit that keeps the expression's type, and `Form::Body` suits any edit.

use lab_syntax::syn::{self, Expr, Pat, Stmt, UnOp};
use lab_syntax::{Span, holds_let, print};

use super::binary::{self, ASSIGNMENT, Swap};
use super::finder::Finder;
use super::{inference, recursion, returns, values};
use crate::mutant::Form;
use crate::operator::{BINARY_SWAPS, METHOD_PAIRS, Operator};
use crate::operator::{BOTH, CARGO, NEITHER, PIT, Presets};

impl Finder<'_> {
    /// Adds the mutants of an expression that is not binary, apart from those of its operands.
    pub(super) fn mutate_expression(&mut self, expression: &Expr) {
        let function = self.function;
        let whole = || function.span_of(expression);
        match expression {
            Expr::Lit(literal) if let Some(other) = values::other_constant(&literal.lit) => {
                self.add(
                    (Operator::Constant, PIT),
                    &whole(),
                    &other,
                    self.copy(&whole()),
                );
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                let (span, form) = (function.span_of(&unary.op), self.copy(&whole()));
                self.add((Operator::RemovedNegation, BOTH), &span, "", form);
            }
            Expr::Call(call) if print(&call.func) == "Some" => {
                let form = self.copy(&whole());
                self.add((Operator::SomeToNone, NEITHER), &whole(), "None", form);
            }
            Expr::Range(range) if range.end.is_some() => {
                let span = function.span_of(&range.limits);
                let other = if span.len() == 2 { "..=" } else { ".." };
                // The two have different types, so no switch can join them.
                self.add((Operator::RangeBound, NEITHER), &span, other, Form::Body);
            }
            Expr::Break(jump) if jump.expr.is_none() => {
                let span = function.span_of(&jump.break_token);
                let form = self.plain_copy(&whole());
                self.add((Operator::LoopExit, NEITHER), &span, "continue", form);
            }
            Expr::Continue(jump) => {
                let span = function.span_of(&jump.continue_token);
                let form = self.plain_copy(&whole());
                self.add((Operator::LoopExit, NEITHER), &span, "break", form);
            }
            Expr::If(syn::ExprIf { cond, .. }) => {
                self.force(
                    (Operator::ForcedCondition, NEITHER),
                    cond,
                    &["true", "false"],
                );
            }
            Expr::While(syn::ExprWhile { cond, .. }) => {
                self.force((Operator::ForcedCondition, NEITHER), cond, &["false"]);
            }
            Expr::Match(matched) => self.mutate_arms(matched),
            Expr::Struct(literal) if literal.rest.is_some() => self.delete_fields(literal),
            Expr::MethodCall(call) => self.swap_method(call),
            Expr::Return(exit) if let (Some(value), None) = (&exit.expr, self.closure) => {
                returns::leaves(value, &mut |leaf| self.replace_returned(leaf));
            }
            _ => {}
        }
    }

    /// Adds the mutants of a statement, apart from those of its expressions.
    pub(super) fn mutate_statement(&mut self, statement: &Stmt) {
        if let Stmt::Expr(call @ (Expr::Call(_) | Expr::MethodCall(_)), Some(_)) = statement {
            let span = self.function.span_of(call);
            let form = self.plain_copy(&span);
            self.add((Operator::RemovedCall, PIT), &span, "()", form);
        }
    }

    /// Adds the mutants that replace the function's whole body, or a value in which it ends.
    pub(super) fn mutate_body(&mut self) {
        let function = self.function;
        let (body, inside) = (&function.body, &function.inside);
        if let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) {
            let [first, last] = [first, last].map(|end| function.span_with_attributes(end));
            let mut span = first.start..last.end;
            if function.repeats_within(&first, inside) || function.repeats_within(&last, inside) {
                span = inside.clone();
            }
            for value in values::bodies(&function.signature.output) {
                if !recursion::calls_itself(function, &value, self.file) {
                    self.add((Operator::Body, CARGO), &span, &value, Form::Body);
                }
            }
        }
        returns::leaves_of_block(body, &mut |leaf| self.replace_returned(leaf));
    }

    /// Adds the mutants that replace the operator of the binary expression being visited.
    pub(super) fn swap_operator(&mut self, binary: &syn::ExprBinary) {
        let whole = self.function.span_of(binary);
        let token = self.function.span_of(&binary.op);
        let from = &self.text[token.clone()];
        let by_reference = binary::is_comparison(from);
        for &(_, to, operator, presets) in BINARY_SWAPS.iter().filter(|swap| swap.0 == from) {
            let whole = whole.clone();
            let form = match binary::swap(binary, to, &self.chain) {
                Swap::Malformed => Form::Malformed,
                _ if self.function.repeats_within(&token, &whole) => Form::Body,
                _ if self.chain.iter().any(|link| link.has_unknown_operator) => Form::Body,
                Swap::Regroups(wider) => self.copy(&wider),
                _ if self.constant.is_some() || binary::precedence(from) == ASSIGNMENT => {
                    self.plain_copy(&whole)
                }
                _ if by_reference && self.may_write_behind_borrow(binary) => self.copy(&whole),
                _ if operator == Operator::Logical => Form::Lazy { whole },
                _ => Form::Operands {
                    whole,
                    by_reference,
                },
            };
            self.add((operator, presets), &token, to, form);
        }
    }

    /// Whether the right side of a comparison may change the left. A number on the left is copied
    /// before the right side runs, which a switch that borrows it would miss.
    fn may_write_behind_borrow(&self, comparison: &syn::ExprBinary) -> bool {
        self.text[self.function.span_of(&comparison.right)].contains(['(', '{'])
            && self.text[self.function.span.clone()].contains("unsafe")
    }

    fn replace_returned(&mut self, leaf: &Expr) {
        let span = self.function.span_of(leaf);
        let output = &self.function.signature.output;
        if let Some(other) = returns::replacement(output, leaf, &self.text[span.clone()])
            && !self.always_recurses(&span, &other)
        {
            let form = self.copy(&span);
            self.add((Operator::ReturnValue, PIT), &span, &other, form);
        }
    }

    /// Whether the function would call itself without end if `value` replaced the expression at
    /// `returned`. An expression in a branch may be one that the inner call does not reach.
    fn always_recurses(&self, returned: &Span, value: &str) -> bool {
        let function = self.function;
        let tail = function.body.stmts.last();
        let is_tail = tail.is_some_and(|tail| function.span_of(tail) == *returned);
        let takes_no_input = function.signature.inputs.is_empty();
        (is_tail || takes_no_input) && recursion::calls_itself(function, value, self.file)
    }

    fn force(&mut self, kind: (Operator, Presets), condition: &Expr, values: &[&str]) {
        // A literal is flipped as a constant already, and a `let` binds names.
        if !holds_let(condition) && !matches!(condition, Expr::Lit(_)) {
            let span = self.function.span_of(condition);
            for value in values {
                self.add(kind, &span, value, self.plain_copy(&span));
            }
        }
    }

    fn mutate_arms(&mut self, syn::ExprMatch { arms, .. }: &syn::ExprMatch) {
        let has_wildcard = arms.iter().any(|arm| matches!(arm.pat, Pat::Wild(_)));
        for arm in arms {
            if let Pat::Guard(guarded) = &arm.pat {
                self.force((Operator::Guard, CARGO), &guarded.guard, &["true", "false"]);
            } else if has_wildcard && !matches!(arm.pat, Pat::Wild(_)) {
                let offset = self.function.span_of(&arm.pat).end;
                let span = self.function.span_with_attributes(arm);
                // The arm may be the only one that gives the `match` its type.
                let mut others = arms.iter().filter(|other| !std::ptr::eq(*other, arm));
                let is_only_value = !inference::jumps(&arm.body)
                    && print(&arm.body) != "{ }"
                    && others.all(|other| inference::jumps(&other.body));
                let form = if is_only_value {
                    Form::Body
                } else {
                    Form::Guard { offset }
                };
                self.add((Operator::ArmDeletion, CARGO), &span, "", form);
            }
        }
    }

    fn delete_fields(&mut self, literal: &syn::ExprStruct) {
        let form = self.copy(&self.function.span_of(literal));
        for field in literal.fields.pairs() {
            if matches!(field.value().member, syn::Member::Named(_)) {
                let span = self.function.span_with_attributes(&field);
                self.add((Operator::FieldDeletion, CARGO), &span, "", form.clone());
            }
        }
    }

    fn swap_method(&mut self, call: &syn::ExprMethodCall) {
        for &(one, other, arguments) in METHOD_PAIRS {
            for (from, to) in [(one, other), (other, one)] {
                if call.method == from && call.args.len() == arguments {
                    let form = self.copy(&self.function.span_of(call));
                    let span = self.function.span_of(&call.method);
                    self.add((Operator::MethodPair, NEITHER), &span, to, form);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use lab_syntax::Source;

    use super::super::finder;
    use super::Operator::{self, *};

    /// `expected` lists each mutant that the operator makes in `body`, as `original -> replacement`.
    #[track_caller]
    fn check(operator: Operator, body: &str, expected: &[&str]) {
        let source = Source::parse(format!("fn f() -> bool {{ {body} }}")).unwrap();
        let mut found = Vec::new();
        for (mutant, _) in finder::find(&source.functions[0], &source, &[]) {
            if mutant.operator == operator {
                found.push(format!(
                    "{} -> {}",
                    &source.text[mutant.span], mutant.replacement
                ));
            }
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn binary_operators_are_swapped_by_the_table() {
        check(Boundary, "a < b", &["< -> <="]);
        check(NegatedConditional, "a < b", &["< -> >="]);
        check(Comparison, "a < b", &["< -> ==", "< -> >"]);
        check(Arithmetic, "a + b", &["+ -> -", "+ -> *"]);
        check(Bitwise, "a << b", &["<< -> >>"]);
        check(CompoundAssignment, "a |= b", &["|= -> &="]);
        check(Logical, "a && b", &["&& -> ||"]);
    }

    #[test]
    fn a_negation_is_removed_but_no_dereference() {
        check(RemovedNegation, "g(-a, !b, *c)", &["- -> ", "! -> "]);
    }

    #[test]
    fn only_a_call_whose_value_is_dropped_is_removed() {
        check(
            RemovedCall,
            "a(); let _ = b(); c.d(); e()",
            &["a() -> ()", "c.d() -> ()"],
        );
    }

    #[test]
    fn each_returned_value_is_replaced_unless_a_closure_returns_it() {
        let body = "g(|| return a); if b { return c; } if d { e } else { panic!() }";
        check(ReturnValue, body, &["c -> !(c)", "e -> !(e)"]);
        check(Body, "a; b", &["a; b -> true", "a; b -> false"]);
    }

    #[test]
    fn conditions_are_forced_unless_they_bind_names() {
        let body = "if a {} while b {} if let C = c {} if true {}";
        check(
            ForcedCondition,
            body,
            &["a -> true", "a -> false", "b -> false"],
        );
        check(
            Guard,
            "match a { B if c => d }",
            &["c -> true", "c -> false"],
        );
    }

    #[test]
    fn arms_and_fields_are_deleted_only_where_something_takes_their_place() {
        check(ArmDeletion, "match a { B => c, _ => d }", &["B => c, -> "]);
        check(ArmDeletion, "match a { B => c, E => d }", &[]);
        check(FieldDeletion, "g(S { a: b, ..c }, S { d })", &["a: b, -> "]);
    }

    #[test]
    fn ranges_jumps_options_and_methods_turn_into_their_counterparts() {
        check(
            RangeBound,
            "g(a..b, a..=b, a..)",
            &[".. -> ..=", "..= -> .."],
        );
        let jumps = ["break -> continue", "continue -> break"];
        check(LoopExit, "loop { break; continue; break a }", &jumps);
        check(SomeToNone, "g(Some(a))", &["Some(a) -> None"]);
        check(MethodPair, "a.max(b).first(c)", &["max -> min"]);
    }

    #[test]
    fn patterns_types_and_templates_stay_as_they_are() {
        let body = "let 5: [u8; 6] = [1; 7]; quote!(8); debug_assert!(9); vec![2]";
        check(Constant, body, &["1 -> 0", "2 -> 3"]);
    }

    #[test]
    fn const_blocks_and_the_input_of_macros_are_mutated() {
        let body = "const { 2 }; other!(a => 3); assert!(b(4));";
        check(Constant, body, &["2 -> 3", "3 -> 4", "4 -> 5"]);
    }
}

//! Walks a function and lists its mutants.

use std::collections::HashMap;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, Pat, Stmt, UnOp};
use lab_syntax::{Function, Source, Span, cfg_branches, macro_arguments, print};

use crate::binary::{self, ASSIGNMENT, Parent, Swap};
use crate::inference::Variables;
use crate::mutant::Form;
use crate::operator::{BINARY_SWAPS, BOTH, CARGO, METHOD_PAIRS, OWN, PIT, Presets};
use crate::{Mutant, Operator, OperatorSet, recursion, returns, values};

/// A longer constant expression is not copied whole for each literal in it.
const MAX_CONSTANT_BYTES: usize = 400;

/// Every edit of a function, in source order, each with the presets that hold it. Ids are empty.
pub(crate) fn find(
    function: &Function,
    source: &Source,
    redefined: &[String],
) -> Vec<(Mutant, Presets)> {
    let text = &source.text;
    let mut finder = Finder {
        function,
        file: &source.functions,
        text,
        redefined,
        found: Vec::new(),
        positions: HashMap::new(),
        variables: Variables::of(function, text),
        chain: Vec::new(),
        constant: None,
        closure: None,
        sizes_a_buffer: false,
    };
    finder.body();
    finder
        .found
        .sort_by_key(|(it, _)| (it.span.start, it.span.end));
    finder.found
}

struct Finder<'a> {
    function: &'a Function,
    /// All the functions of its file.
    file: &'a [Function],
    text: &'a str,
    redefined: &'a [String],
    found: Vec<(Mutant, Presets)>,
    /// Where each edit is in `found`.
    positions: HashMap<(Span, String), usize>,
    variables: Variables<'a>,
    chain: Vec<Parent>,
    /// The enclosing constant under a cast, a sign or a `&`. A switch inside it would change the
    /// type of a literal, or end its promotion to a static.
    constant: Option<Span>,
    /// Where the innermost closure or async block starts.
    closure: Option<usize>,
    sizes_a_buffer: bool,
}

impl Finder<'_> {
    fn body(&mut self) {
        let body = &self.function.body;
        if let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) {
            let ends = [first, last].map(|it| self.function.span_with_attributes(it));
            let inside = &self.function.inside;
            let span = match ends
                .iter()
                .any(|it| self.function.repeats_within(it, inside))
            {
                true => inside.clone(),
                false => ends[0].start..ends[1].end,
            };
            for value in values::bodies(&self.function.signature.output) {
                if !recursion::calls_itself(self.function, &value, self.file) {
                    self.add((Operator::Body, CARGO), &span, &value, Form::Body);
                }
            }
        }
        returns::leaves_of_block(body, &mut |leaf| self.returned(leaf));
        self.visit_block(body);
    }

    fn add(&mut self, kind: (Operator, Presets), span: &Span, replacement: &str, form: Form) {
        let original = &self.text[span.clone()];
        if original == replacement {
            return;
        }
        let (operator, mut presets) = kind;
        if self.sizes_a_buffer || self.is_skipped_by_cargo_mutants() {
            presets = if presets.contains(&OperatorSet::Pit) {
                PIT
            } else {
                OWN
            };
        }
        // Two operators can make one edit, as when a body of `Some(1)` becomes `None`.
        let position = self
            .positions
            .entry((span.clone(), replacement.into()))
            .or_insert(self.found.len());
        if let Some((_, known)) = self.found.get_mut(*position) {
            *known = match (*known, presets) {
                (one, OWN) | (OWN, one) => one,
                (one, other) if one == other => one,
                _ => BOTH,
            };
            return;
        }
        let drops_a_type = operator == Operator::SomeToNone
            || operator != Operator::MethodPair
                && !replacement.contains(original)
                && self.variables.depend_on(original, self.closure);
        let is_copied = drops_a_type && form != Form::Malformed && !self.function.hides_type();
        let mutant = Mutant {
            id: String::new(),
            skipped: None,
            operator,
            span: span.clone(),
            replacement: replacement.into(),
            form: if is_copied { Form::Body } else { form },
        };
        self.found.push((mutant, presets));
    }

    fn is_skipped_by_cargo_mutants(&self) -> bool {
        let Function { signature, .. } = self.function;
        matches!(signature.safety, syn::Safety::Unsafe(_))
            || signature.ident == "new" && self.function.name.contains("::")
            || self.function.implements.as_deref() == Some("Default")
    }

    /// A switch between an expression and an edited copy of it.
    fn copy(&self, whole: &Span) -> Form {
        let text = &self.text[whole.clone()];
        // Our way of keeping temporaries is a labelled block, which a bare jump cannot leave.
        let jumps = text.contains("break") || text.contains("continue");
        Form::Copy {
            has_temporaries: self.constant.is_none() && text.contains(['(', '&', '[']) && !jumps,
            whole: self.constant.clone().unwrap_or(whole.clone()),
        }
    }

    /// Likewise, for an expression whose temporaries end with it anyway.
    fn plain_copy(&self, whole: &Span) -> Form {
        Form::Copy {
            whole: self.constant.clone().unwrap_or(whole.clone()),
            has_temporaries: false,
        }
    }

    fn returned(&mut self, leaf: &Expr) {
        let span = self.function.span_of(leaf);
        let output = &self.function.signature.output;
        if let Some(other) = returns::replacement(output, leaf, &self.text[span.clone()])
            && !self.always_recurses(&span, &other)
        {
            self.add(
                (Operator::ReturnValue, PIT),
                &span,
                &other,
                self.copy(&span),
            );
        }
    }

    /// Whether the function would call itself without end, with this value for a returned one.
    /// A value in a branch may be one that the inner call does not come to.
    fn always_recurses(&self, returned: &Span, value: &str) -> bool {
        let function = self.function;
        let is_tail =
            (function.body.stmts.last()).is_some_and(|tail| function.span_of(tail) == *returned);
        let takes_no_input = function.signature.inputs.is_empty();
        (is_tail || takes_no_input) && recursion::calls_itself(function, value, self.file)
    }

    fn binary(&mut self, expression: &Expr, it: &syn::ExprBinary) {
        let (whole, token) = (self.function.span_of(it), self.function.span_of(&it.op));
        let from = &self.text[token.clone()];
        self.chain.push(Parent {
            span: whole.clone(),
            precedence: binary::precedence(from),
            holds_let: from == "&&" && binary::holds_let(expression),
            is_left: true,
            has_unknown_operator: self.chain.is_empty() && self.has_unknown_operator(expression),
        });
        for &(_, to, operator, presets) in BINARY_SWAPS.iter().filter(|swap| swap.0 == from) {
            let whole = whole.clone();
            let form = match binary::swap(it, to, &self.chain) {
                Swap::Malformed => Form::Malformed,
                _ if self.function.repeats_within(&token, &whole) => Form::Body,
                _ if self.chain.iter().any(|it| it.has_unknown_operator) => Form::Body,
                Swap::Regroups(wider) => self.copy(&wider),
                _ if self.constant.is_some() || binary::precedence(from) == ASSIGNMENT => {
                    self.plain_copy(&whole)
                }
                _ if binary::is_comparison(from) && self.may_write_behind_borrow(it) => {
                    self.copy(&whole)
                }
                _ if operator == Operator::Logical => Form::Lazy { whole },
                _ => Form::Operands {
                    whole,
                    by_reference: binary::is_comparison(from),
                },
            };
            self.add((operator, presets), &token, to, form);
        }
        self.visit_expr(&it.left);
        if let Some(this) = self.chain.last_mut() {
            this.is_left = false;
        }
        self.visit_expr(&it.right);
        self.chain.pop();
    }

    /// Whether a macro's `$op` stands in this chain. How tightly it binds is unknown.
    fn has_unknown_operator(&self, expression: &Expr) -> bool {
        matches!(expression, Expr::Binary(it)
            if self.text[self.function.span_of(&it.op)].starts_with('$')
                || self.has_unknown_operator(&it.left)
                || self.has_unknown_operator(&it.right))
    }

    /// A number on the left is copied before the right side runs, which a borrow of it would miss.
    fn may_write_behind_borrow(&self, comparison: &syn::ExprBinary) -> bool {
        self.text[self.function.span_of(&comparison.right)].contains(['(', '{'])
            && (self.text[self.function.span.clone()].contains("unsafe"))
    }

    fn forced(&mut self, kind: (Operator, Presets), condition: &Expr, values: &[&str]) {
        // A literal is flipped as a constant already, and a `let` binds names.
        if !binary::holds_let(condition) && !matches!(condition, Expr::Lit(_)) {
            let span = self.function.span_of(condition);
            for value in values {
                self.add(kind, &span, value, self.plain_copy(&span));
            }
        }
    }

    fn arms(&mut self, expression: &syn::ExprMatch) {
        let has_wildcard = (expression.arms.iter()).any(|it| matches!(it.pat, Pat::Wild(_)));
        for arm in &expression.arms {
            match &arm.pat {
                Pat::Guard(it) => {
                    self.forced((Operator::Guard, CARGO), &it.guard, &["true", "false"])
                }
                Pat::Wild(_) => {}
                pattern if has_wildcard => {
                    let offset = self.function.span_of(pattern).end;
                    let span = self.function.span_with_attributes(arm);
                    self.add(
                        (Operator::ArmDeletion, CARGO),
                        &span,
                        "",
                        Form::Guard { offset },
                    );
                }
                _ => {}
            }
        }
    }

    fn fields(&mut self, literal: &syn::ExprStruct) {
        let whole = self.function.span_of(literal);
        for pair in literal.fields.pairs() {
            if matches!(pair.value().member, syn::Member::Named(_)) {
                let span = self.function.span_with_attributes(&pair);
                self.add(
                    (Operator::FieldDeletion, CARGO),
                    &span,
                    "",
                    self.copy(&whole),
                );
            }
        }
    }

    fn method(&mut self, call: &syn::ExprMethodCall) {
        for &(one, other, arguments) in METHOD_PAIRS {
            for (from, to) in [(one, other), (other, one)] {
                if call.method == from && call.args.len() == arguments {
                    let form = self.copy(&self.function.span_of(call));
                    let span = self.function.span_of(&call.method);
                    self.add((Operator::MethodPair, OWN), &span, to, form);
                }
            }
        }
    }

    /// The mutants of an expression itself, apart from those of its operands.
    fn mutate(&mut self, expression: &Expr) {
        let function = self.function;
        let whole = || function.span_of(expression);
        let forced = (Operator::ForcedCondition, OWN);
        let (kind, span, to, form) = match expression {
            Expr::Lit(it) => match values::other_constant(&it.lit) {
                Some(to) => ((Operator::Constant, PIT), whole(), to, self.copy(&whole())),
                None => return,
            },
            Expr::Unary(it) if !matches!(it.op, UnOp::Deref(_)) => {
                let (kind, span) = ((Operator::RemovedNegation, BOTH), function.span_of(&it.op));
                (kind, span, String::new(), self.copy(&whole()))
            }
            Expr::Call(it) if print(&it.func) == "Some" => {
                let kind = (Operator::SomeToNone, OWN);
                (kind, whole(), "None".into(), self.copy(&whole()))
            }
            Expr::Range(it) if it.end.is_some() => {
                let span = function.span_of(&it.limits);
                let to = if span.len() == 2 { "..=" } else { ".." };
                // The two have different types, so no switch can join them.
                ((Operator::RangeBound, OWN), span, to.into(), Form::Body)
            }
            Expr::Break(it) if it.expr.is_none() => {
                let (kind, span) = ((Operator::LoopExit, OWN), function.span_of(&it.break_token));
                (kind, span, "continue".into(), self.plain_copy(&whole()))
            }
            Expr::Continue(it) => {
                let span = function.span_of(&it.continue_token);
                let kind = (Operator::LoopExit, OWN);
                (kind, span, "break".into(), self.plain_copy(&whole()))
            }
            Expr::If(it) => return self.forced(forced, &it.cond, &["true", "false"]),
            Expr::While(it) => return self.forced(forced, &it.cond, &["false"]),
            Expr::Match(it) => return self.arms(it),
            Expr::Struct(it) if it.rest.is_some() => return self.fields(it),
            Expr::MethodCall(it) => return self.method(it),
            Expr::Return(syn::ExprReturn { expr: Some(it), .. }) if self.closure.is_none() => {
                return returns::leaves(it, &mut |leaf| self.returned(leaf));
            }
            _ => return,
        };
        self.add(kind, &span, &to, form);
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Binary(it) = expression {
            return self.binary(expression, it);
        }
        let chain = std::mem::take(&mut self.chain);
        let outer = (self.constant.clone(), self.closure, self.sizes_a_buffer);
        if matches!(
            expression,
            Expr::Cast(_) | Expr::Reference(_) | Expr::Unary(_)
        ) && self.constant.is_none()
            && values::is_constant(expression)
        {
            let span = self.function.span_of(expression);
            self.constant = (span.len() <= MAX_CONSTANT_BYTES).then_some(span);
        }
        if matches!(expression, Expr::Closure(_) | Expr::Async(_)) {
            self.closure = Some(self.function.span_of(expression).start);
        }
        self.sizes_a_buffer |=
            matches!(expression, Expr::Call(it) if print(&it.func).ends_with("with_capacity"));
        self.mutate(expression);
        match expression {
            Expr::Const(_) => {}
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            _ => visit::visit_expr(self, expression),
        }
        (self.constant, self.closure, self.sizes_a_buffer) = outer;
        self.chain = chain;
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        if let Stmt::Expr(call @ (Expr::Call(_) | Expr::MethodCall(_)), Some(_)) = statement {
            let span = self.function.span_of(call);
            self.add(
                (Operator::RemovedCall, PIT),
                &span,
                "()",
                self.plain_copy(&span),
            );
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for argument in macro_arguments(call, self.redefined).unwrap_or_default() {
            self.visit_expr(&argument);
        }
        for (_, block) in cfg_branches(call).unwrap_or_default() {
            self.visit_block(&block);
        }
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        if let Pat::Guard(it) = pattern {
            self.visit_expr(&it.guard);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

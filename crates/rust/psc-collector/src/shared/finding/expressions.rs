//! Walks statements and expressions, and works out what each does with the places in it.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, BinOp, Block, Expr, Pat, Stmt};
use lab_syntax::{Span, macro_arguments, print};

use super::accesses::Demand;
use super::calls::Fate;
use super::chain::{Chain, Step, bare, bindings, is_place, without_parentheses};
use super::state::Finder;
use crate::shared::declarations::last_name;
use crate::shared::found::{Access, Address, Effect, Event, Found, Target, Wrap};

impl Finder<'_> {
    /// Walks the function.
    pub fn find(mut self) -> Found {
        self.declare_parameters();
        let function = self.function;
        self.visit_block(&function.body);
        self.found
    }

    /// Walks an expression that gives a value. `later` is what the code does with the value, which
    /// matters if that is the guard of a lock.
    pub(super) fn expression(&mut self, expression: &Expr, later: Effect) {
        let function = self.function;
        let span = || function.span_of(expression);
        match expression {
            Expr::Paren(inner) => self.expression(&inner.expr, later),
            place if is_place(place) => _ = self.place(place, &Demand::of(Effect::READ, span())),
            Expr::Await(awaited) => self.expression(&awaited.base, later),
            Expr::Try(tried) => {
                self.expression(&tried.expr, later);
                self.conditions.push(span());
                self.jumps += 1;
            }
            Expr::Assign(assignment) => {
                self.handed_over(&assignment.right, Fate::Unknown);
                self.assign(&assignment.left, Effect::OVERWRITE, span());
                if print(&assignment.left) == "* self" {
                    self.replace_fields(span());
                }
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Reference(reference) => self.reference(reference, false),
            Expr::MethodCall(call) => self.method_call(call, later),
            Expr::Call(call) => self.call(call),
            Expr::Closure(closure) => self.closure(closure, Fate::Unknown, None, None),
            Expr::Async(block) => self.capturing(|finder| finder.visit_block(&block.block)),
            Expr::Struct(literal) => self.literal(literal),
            Expr::Let(test) => {
                self.scrutinee(&test.expr, &[&test.pat]);
                self.declare(&test.pat, Some(function.span_of(&test.expr)));
            }
            Expr::If(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Match(_) => {
                self.branches(expression)
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => {
                visit::visit_expr(self, expression);
                self.jumps += 1;
            }
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            // Neither reads or writes at run time.
            Expr::Const(_) | Expr::RawAddr(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    /// Walks a place expression, or a value in its stead. Returns the name of its type, if known.
    pub(super) fn place(&mut self, expression: &Expr, demand: &Demand) -> Option<String> {
        let chain = Chain::of(expression);
        if !matches!(chain.root, Expr::Path(_)) {
            let is_whole = chain.steps.iter().all(|step| matches!(step, Step::Deref));
            let later = Effect {
                reads: demand.effect.reads || !is_whole,
                ..demand.effect
            };
            self.expression(chain.root, later);
        }
        for step in &chain.steps {
            if let Step::Index(index) = step {
                self.visit_expr(&index.index);
            }
        }
        self.add_accesses(&chain, demand)
    }

    /// Walks a borrow. It `replaces` the value if it is given to `mem::take` or the like.
    pub(super) fn reference(&mut self, reference: &syn::ExprReference, replaces: bool) {
        let is_mutable = reference.mutability.is_some();
        let effect = if is_mutable {
            Effect::LEND
        } else {
            Effect::READ
        };
        let operand = without_parentheses(&reference.expr);
        if matches!(operand, Expr::Call(_) | Expr::MethodCall(_)) {
            self.found.borrowed.insert(self.function.span_of(operand));
        }
        let demand = Demand {
            replaces: replaces && is_mutable,
            ..Demand::of(effect, self.function.span_of(reference))
        };
        self.place(operand, &demand);
    }

    fn assign(&mut self, target: &Expr, effect: Effect, whole: Span) {
        // The parts of a destructuring assignment are left out, and named with all other mentions.
        if is_place(target) {
            let demand = Demand {
                replaces: true,
                ..Demand::of(effect, whole)
            };
            self.place(target, &demand);
        }
    }

    /// Adds a write of each field of `self`, for the assignment in this span.
    fn replace_fields(&mut self, whole: Span) {
        let (declarations, owner) = (self.declarations, self.function.owner.as_deref());
        for (number, place) in declarations.places.iter().enumerate() {
            let own = owner.and_then(|owner| declarations.field_of(owner, &place.name, self.file));
            if own != Some(number) || declarations.is_cell(&place.content.name) {
                continue;
            }
            let name = place.name.clone();
            let access = Access {
                address: Address::Plain(format!("self .{name}")),
                target: Target::Replaced { name, number },
                effect: Effect::OVERWRITE,
                wrap: Wrap::Value(whole.clone()),
                completed_by: None,
                deref_check: None,
                statement: self.statement.clone(),
            };
            self.add_hook(Event::Access(access), whole.start, None);
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) {
        let operands = [&binary.left, &binary.right];
        match binary.op {
            BinOp::Eq(_)
            | BinOp::Ne(_)
            | BinOp::Lt(_)
            | BinOp::Le(_)
            | BinOp::Gt(_)
            | BinOp::Ge(_) => {
                for operand in operands {
                    self.borrowed_in_place(operand);
                }
            }
            BinOp::And(_) | BinOp::Or(_) => {
                self.visit_expr(&binary.left);
                let left = self.function.span_of(&binary.left);
                self.guarded(left, |finder| finder.visit_expr(&binary.right));
            }
            _ if print(&binary.op).ends_with('=') => {
                self.visit_expr(&binary.right);
                self.assign(&binary.left, Effect::UPDATE, self.function.span_of(binary));
            }
            _ => {
                for operand in operands {
                    self.visit_expr(operand);
                }
            }
        }
    }

    /// Walks an expression that is borrowed with no `&`, as by a comparison or by `format!`.
    fn borrowed_in_place(&mut self, expression: &Expr) {
        self.place(
            expression,
            &Demand::in_place(self.function.span_of(expression), false),
        );
    }

    fn literal(&mut self, literal: &syn::ExprStruct) {
        for field in &literal.fields {
            self.handed_over(&field.expr, Fate::Stored);
            self.store_in_field(&field.member, &field.expr);
            let offset = self.function.span_of(&field.member).start;
            self.found.passed.insert(offset, print(&field.member));
        }
        if let Some(base) = literal.rest.as_ref().filter(|base| !is_place(base)) {
            self.visit_expr(base);
        }
    }

    /// Walks a value that these patterns take apart.
    fn scrutinee(&mut self, value: &Expr, patterns: &[&Pat]) {
        let all = Vec::from_iter(patterns.iter().flat_map(|pattern| bindings(pattern)));
        let mut mutable = all.iter().filter(|binding| binding.mutability.is_some());
        if !is_place(value) {
            let later = mutable.next().map_or(Effect::READ, |_| Effect::LEND);
            return self.expression(value, later);
        }
        if let ([only], [_]) = (patterns, &all[..])
            && matches!(bare(only), Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none())
        {
            return self.visit_expr(value);
        }
        let is_mutable = mutable.any(|binding| binding.by_ref.is_some());
        let is_partial = |pattern: &&Pat| match bare(pattern) {
            Pat::TupleStruct(tuple) => !["Some", "Ok", "Err"].contains(&&*last_name(&tuple.path)),
            other => matches!(other, Pat::Tuple(_) | Pat::Struct(_) | Pat::Wild(_)),
        };
        let has_guard = patterns
            .iter()
            .any(|pattern| matches!(pattern, Pat::Guard(_)));
        let shares =
            |binding: &&syn::PatIdent| binding.by_ref.is_some() && binding.mutability.is_none();
        let demand = Demand {
            is_partial: patterns.iter().all(is_partial) && patterns.len() == 1,
            may_share: has_guard || all.iter().any(shares),
            ..Demand::in_place(self.function.span_of(value), is_mutable)
        };
        self.place(value, &demand);
    }

    /// Walks an `if`, a `while`, a `for` or a `match`.
    fn branches(&mut self, whole: &Expr) {
        let head = match whole {
            Expr::If(syn::ExprIf { cond, .. }) | Expr::While(syn::ExprWhile { cond, .. }) => cond,
            Expr::ForLoop(syn::ExprForLoop { expr, .. })
            | Expr::Match(syn::ExprMatch { expr, .. }) => expr,
            _ => return,
        };
        let (span, variables) = (self.function.span_of(head), self.variables.len());
        self.in_statement(span.clone(), |finder| match whole {
            Expr::Match(matched) => finder.scrutinee(
                head,
                &Vec::from_iter(matched.arms.iter().map(|arm| &arm.pat)),
            ),
            _ => finder.visit_expr(head),
        });
        self.guarded(span.clone(), |finder| match whole {
            Expr::If(conditional) => {
                finder.visit_block(&conditional.then_branch);
                finder.variables.truncate(variables);
                if let Some((_, otherwise)) = &conditional.else_branch {
                    finder.visit_expr(otherwise);
                }
            }
            Expr::While(looped) => finder.visit_block(&looped.body),
            Expr::ForLoop(looped) => {
                finder.declare(&looped.pat, Some(span));
                finder.visit_block(&looped.body);
            }
            Expr::Match(matched) => {
                for arm in &matched.arms {
                    finder.scoped(|finder| finder.arm(arm, &span));
                }
            }
            _ => {}
        });
        self.variables.truncate(variables);
    }

    fn arm(&mut self, arm: &syn::Arm, scrutinee: &Span) {
        self.declare(&arm.pat, Some(scrutinee.clone()));
        if let Pat::Guard(guarded) = &arm.pat {
            let guard = self.function.span_of(&guarded.guard);
            self.in_statement(guard.clone(), |finder| finder.visit_expr(&guarded.guard));
            // A guard also decides whether the later arms are tried.
            self.conditions.push(guard);
        }
        let body = self.function.span_of(&arm.body);
        self.in_statement(body, |finder| finder.visit_expr(&arm.body));
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        self.expression(expression, Effect::LEND);
    }

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|finder| visit::visit_block(finder, block));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            let span = self.function.span_of(statement);
            self.in_statement(span, |finder| visit::visit_stmt(finder, statement));
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return self.declare(&local.pat, None);
        };
        // `let _ = place` neither reads nor moves.
        if !(matches!(bare(&local.pat), Pat::Wild(_)) && is_place(&init.expr)) {
            self.scrutinee(&init.expr, &[&local.pat]);
        }
        if let Some((_, otherwise)) = &init.diverge {
            self.visit_expr(otherwise);
            self.conditions.push(self.function.span_of(&init.expr));
        }
        self.declare_bound(&local.pat, &init.expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let Some(arguments) = macro_arguments(call, self.redefined) else {
            return self.add_mentions_in(call);
        };
        let name = last_name(&call.path);
        for (position, argument) in arguments.iter().enumerate() {
            match (&*name, position) {
                ("vec" | "try" | "r#try", _) => self.visit_expr(argument),
                // A call in braces may be a statement with no semicolon, which cannot be wrapped.
                ("write" | "writeln", 0)
                    if matches!(call.delimiter, syn::MacroDelimiter::Brace(_)) => {}
                ("write" | "writeln", 0) => {
                    self.place(
                        argument,
                        &Demand::of(Effect::UPDATE, self.function.span_of(call)),
                    );
                }
                _ => self.borrowed_in_place(argument),
            }
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_pat(&mut self, _: &Pat) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

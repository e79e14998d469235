//! The analysis that marks each way out of each decision along the walk of a function.

use std::collections::HashSet;
use std::mem;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{BinOp, Expr, Pat, Stmt};

use super::found::{Arm, Branching, Decision, Insertion, Step, Variable};
use super::state::{BranchFinder, BranchState};
use crate::source::function::{Function, Origin};
use crate::span::Span;
use crate::tokens::predicates::is_compound_assignment;
use crate::tokens::text::{print, words};
use crate::walk::analysis::{Analysis, Branch, Nodes};
use crate::walk::scope::{VariableId, holds_let};

const HIDDEN_BREAK: &str = "a macro may leave the loop here, and what follows is not seen";

impl Branching {
    /// Finds the decisions, definitions and uses of a function. `redefined` lists the macros of its
    /// package, and `is_compiled` tells whether a part that has a `cfg` is compiled.
    pub fn of(
        function: &Function,
        redefined: &[String],
        is_compiled: &dyn Fn(&Span) -> bool,
    ) -> Self {
        let state = BranchState {
            found: Self::default(),
            is_compiled,
            routine: 0,
            captured: Vec::new(),
            assigned: HashSet::new(),
            predicate: None,
            endless_loop: None,
            macro_depth: 0,
        };
        let mut finder = BranchFinder::new(function, redefined, state);
        let start = function.inside.start;
        finder.begin_routine(function.span.start, |mark| Insertion::Function(mark, start));
        if function.origin != Origin::Constant {
            finder.walk_function();
        }
        let mut found = finder.state.found;
        for variable in &mut found.variables {
            variable.may_be_assigned = finder.state.assigned.contains(&variable.name);
        }
        (found.nodes, found.unmarked) = (finder.nodes, finder.unmeasured);
        found
    }
}

impl Analysis for BranchFinder<'_> {
    type Event = Step;
    /// A position in [`Branching::decisions`].
    type Decision = usize;
    /// The id of the instrumentation call that runs on one branch of a decision.
    type Way = usize;
    const JUNCTION: Step = Step::Junction;

    fn declared(&mut self, VariableId(variable): VariableId, bound_at: Option<usize>) {
        self.state.found.variables.push(Variable {
            name: self.scope.declarations[variable].name.clone(),
            routine: self.state.routine,
            may_be_assigned: false,
        });
        if let Some(offset) = bound_at {
            self.define(variable, offset);
        }
    }

    /// Records an assignment as a definition. One to a field or an element is also a use.
    fn assign(&mut self, target: &Expr) {
        if !matches!(target, Expr::Path(_)) {
            self.visit_expr(target);
        }
        self.define_root(target);
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Path(path) if let (None, Some(name)) = (&path.qself, path.path.get_ident()) => {
                if let Some(VariableId(variable)) = self.scope.find(&print(name)) {
                    self.use_each(vec![variable], name);
                }
            }
            Expr::Binary(binary) if is_compound_assignment(binary) => {
                self.visit_expr(&binary.right);
                self.visit_expr(&binary.left);
                self.define_root(&binary.left);
            }
            // The bindings hold no value where the test fails, but nothing there can name them.
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.bind(&test.pat, false);
            }
            Expr::Try(tried) => self.question_mark(&tried.expr, &tried.question_token),
            Expr::Unsafe(block) if let [Stmt::Expr(only, None)] = &block.block.stmts[..] => {
                self.visit_expr(only);
            }
            _ => self.descend(expression),
        }
    }

    fn macro_call(&mut self, call: &syn::Macro, arguments: Option<Vec<Expr>>) {
        let last = call.path.segments.last();
        let is_named = |name: &str| last.is_some_and(|last| last.ident.unraw() == name);
        match arguments.as_deref() {
            Some([operand]) if is_named("try") => self.question_mark(operand, &call.path),
            Some([tested, guard]) if is_named("matches") => {
                self.visit_expr(tested);
                self.leave_unmarked(guard, "it is the guard of `matches!`");
            }
            Some(arguments) => {
                for argument in arguments {
                    match argument {
                        Expr::Lit(text) => self.use_names(text.to_token_stream(), text),
                        other => self.visit_expr(other),
                    }
                }
            }
            None => {
                let is_in_loop = !self.targets.is_empty();
                if is_in_loop && words(&call.tokens.to_string()).any(|word| word == "break") {
                    self.leave_unmarked(call, HIDDEN_BREAK);
                }
                self.use_names(call.tokens.clone(), call);
                self.macro_input(call);
            }
        }
    }

    fn scrutinee(&mut self, value: &Expr, _: &[&Pat], decision: Option<usize>) {
        match decision {
            Some(decision) => self.walk_as(Some((decision, None)), value),
            None => self.visit_expr(value),
        }
    }

    fn branch(&mut self, kind: Branch<usize>, body: &Expr) {
        if let Branch::Else(mark) | Branch::LetElse(mark) | Branch::Arm(mark) = kind {
            let span = self.function.span_with_attributes(body);
            let insertion = Insertion::Before(mark, span, !matches!(body, Expr::Block(_)));
            self.insertions().push(insertion);
        }
        self.place(body);
        self.walk_as(None, body);
        if matches!(kind, Branch::Arm(_)) {
            self.state.endless_loop = None;
        }
    }

    fn closure_body(&mut self, body: &Expr) {
        self.place(body);
        self.visit_expr(body);
    }

    fn decision(&mut self, keyword: &impl ToTokens) -> usize {
        self.state.found.decisions.push(Decision {
            offset: self.function.span_of(keyword).start,
            routine: self.state.routine,
            conditions: Vec::new(),
            is_guard: false,
        });
        self.state.found.decisions.len() - 1
    }

    fn test_if(&mut self, conditional: &syn::ExprIf) -> (usize, Nodes) {
        let (function, decision) = (self.function, self.decision(&conditional.if_token));
        let ways = self.conditions(&conditional.cond, decision);
        let block = function.span_of(&conditional.then_branch);
        if function.repeats_within(&block, &function.span_of(conditional)) {
            self.leave_unmarked(conditional, "a macro repeats an `if` without its `else`");
        }
        let (failed, held, otherwise) = self.outcomes(ways, decision);
        let insertions = self.insertions();
        if conditional.else_branch.is_none() {
            insertions.push(Insertion::Else(failed, block.clone()));
        }
        insertions.push(Insertion::Before(held, block, false));
        (failed, otherwise)
    }

    fn test_while(&mut self, looped: &syn::ExprWhile) -> Nodes {
        let decision = self.decision(&looped.while_token);
        let ways = self.conditions(&looped.cond, decision);
        let (ended, held, exits) = self.outcomes(ways, decision);
        let body = self.function.span_of(&looped.body);
        self.insertions().extend([
            Insertion::WhileEnds(ended, body.clone()),
            Insertion::Before(held, body, false),
        ]);
        exits
    }

    fn test_for(&mut self, looped: &syn::ExprForLoop) -> (usize, Nodes) {
        let (function, decision) = (self.function, self.decision(&looped.for_token));
        let outside = self.insertions().len();
        self.visit_expr(&looped.expr);
        let head = self.step(Step::Junction);
        let (ended, next, exits) = self.outcomes([vec![head], vec![head]], decision);
        let (iterator, whole) = (function.span_of(&looped.expr), function.span_of(looped));
        let insertions = self.insertions();
        insertions.insert(outside, Insertion::ForEnds(ended, iterator, whole));
        insertions.push(Insertion::Before(
            next,
            function.span_of(&looped.body),
            false,
        ));
        self.bind(&looped.pat, true);
        (head, exits)
    }

    /// Instruments an `&&` or `||` outside a decision, to learn which variable uses in it run.
    fn test_left_operand(&mut self, binary: &syn::ExprBinary) -> Nodes {
        let is_and = matches!(binary.op, BinOp::And(_));
        let [left, right] = [&binary.left, &binary.right].map(|side| self.function.span_of(side));
        let outside = self.insertions().len();
        self.visit_expr(&binary.left);
        let tested = self.current.clone();
        let skipping = self.mark(&tested);
        let skipped = mem::take(&mut self.current);
        let taken = self.mark(&tested);
        let insertions = self.insertions();
        insertions.insert(outside, Insertion::Value(skipping, left, !is_and));
        insertions.push(Insertion::Operand(taken, right.start, is_and));
        skipped
    }

    fn test_arm(&mut self, pattern: &Pat, decision: usize, number: usize) -> (usize, Nodes) {
        self.state.found.arms.push(Arm {
            pattern: self.function.span_of(pattern),
            outcome: (decision, number),
            mark: self.state.found.marks,
        });
        if let Pat::Guard(guarded) = pattern
            && !holds_let(&guarded.guard)
        {
            let ways = self.guard(guarded);
            self.step(Step::Outcome(decision, number));
            return ways;
        }
        let mark = self.outcome(&self.current.clone(), decision, number);
        self.bind(pattern, false);
        if let Pat::Guard(guarded) = pattern {
            self.let_guard(&guarded.guard);
        }
        (mark, Vec::new())
    }

    fn let_fails(&mut self, decision: usize) -> usize {
        self.outcome(&self.current.clone(), decision, 0)
    }

    fn let_matches(&mut self, local: &syn::Local, decision: usize) {
        let mark = self.outcome(&self.current.clone(), decision, 1);
        let (end, cfg) = (self.function.span_of(local).end, self.cfg.clone());
        self.insertions().push(Insertion::Statement(mark, end, cfg));
    }

    /// Walks code under a `cfg`. If it is not compiled, it is instrumented but lies on no path.
    fn around_cfg(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        if (self.state.is_compiled)(&span) {
            return walk(self);
        }
        let (visible, captured) = (self.scope.visible.len(), self.state.captured.len());
        let bypass = mem::take(&mut self.current);
        walk(self);
        self.current = bypass;
        self.scope.visible.truncate(visible);
        self.state.captured.truncate(captured);
    }

    fn around_closure(&mut self, whole: &Expr, body: &impl ToTokens, walk: impl FnOnce(&mut Self)) {
        let offset = self.function.span_of(whole).start;
        let body = self.function.span_with_attributes(body);
        let captured = self.routine(
            offset,
            |mark, own| Insertion::Closure(mark, body, own),
            walk,
        );
        self.use_each(captured, whole);
    }

    fn around_block(&mut self, walk: impl FnOnce(&mut Self)) {
        let predicate = self.state.predicate.take();
        walk(self);
        self.state.predicate = predicate;
    }

    fn before_statement(&mut self, statement: &Stmt) {
        let endless_loop = self.state.endless_loop.take();
        if !matches!(statement, Stmt::Item(_)) {
            // Code after an endless loop would be dead, unless a macro holds the way out.
            if let Some(span) = endless_loop {
                self.leave_out(span, HIDDEN_BREAK);
            }
            self.place(statement);
        }
    }

    fn after_statements(&mut self, _: &[Stmt]) {
        self.state.endless_loop = None;
    }

    fn before_back_edge(&mut self) {
        self.step(Step::Repeat);
    }

    fn after_loop(&mut self, looped: &syn::ExprLoop, has_exit: bool) {
        self.state.endless_loop = (!has_exit).then(|| self.function.span_of(looped));
    }
}

impl BranchFinder<'_> {
    /// Walks a `?` or a `try!` as a decision on whether the function or closure returns.
    fn question_mark(&mut self, operand: &Expr, token: &impl ToTokens) {
        let outside = self.insertions().len();
        self.visit_expr(operand);
        let (decision, tested) = (self.decision(token), self.current.clone());
        let goes_on = self.outcome(&tested, decision, 1);
        let onward = mem::take(&mut self.current);
        self.outcome(&tested, decision, 0);
        self.current = onward;
        let insertion = Insertion::Try(goes_on, self.function.span_of(operand));
        self.insertions().insert(outside, insertion);
    }

    /// Walks a match guard. Returns the id of its true branch, and the nodes where it fails.
    fn guard(&mut self, guarded: &syn::PatGuard) -> (usize, Nodes) {
        let decision = self.decision(&guarded.if_token);
        self.state.found.decisions[decision].is_guard = true;
        let span = self.function.span_of(&guarded.guard);
        let outside = self.insertions().len();
        let entered = Insertion::Operand(self.mark(&self.current.clone()), span.start, true);
        self.insertions().push(entered);
        self.bind(&guarded.pat, false);
        let ways = self.conditions(&guarded.guard, decision);
        let (failed, held, unmatched) = self.outcomes(ways, decision);
        let insertion = Insertion::Value(failed, span, false);
        self.insertions().insert(outside, insertion);
        (held, unmatched)
    }

    /// Treats an `if let` guard as a part of its pattern, as no call can stand where it fails.
    fn let_guard(&mut self, guard: &Expr) {
        match guard {
            Expr::Binary(binary) => {
                self.let_guard(&binary.left);
                self.let_guard(&binary.right);
            }
            Expr::Let(test) => {
                self.leave_unmarked(guard, "it is an `if let` guard");
                self.bind(&test.pat, false);
            }
            _ => {}
        }
    }
}

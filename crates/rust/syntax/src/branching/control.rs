//! Walks the expressions that branch, loop or jump, and marks each way.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Label, Lifetime, Pat};

use super::conditions::{holds_let, is_lazy};
use super::walk::Walk;
use super::{Arm, Insertion, Step};
use crate::{Span, Unmeasured, print};

/// A loop or a labelled block.
pub(super) struct Target {
    label: Option<String>,
    /// Where `continue` leads; a block has no such place.
    head: Option<usize>,
    exits: Vec<usize>,
}

impl Walk<'_> {
    pub(super) fn control(&mut self, expression: &Expr) {
        match expression {
            Expr::If(it) => self.conditional(it),
            Expr::Match(it) => self.arms(it),
            Expr::Loop(it) => {
                let head = self.step(Step::Junction);
                let is_left = self.repeat(&it.label, head, &it.body, Vec::new());
                self.endless_loop = (!is_left).then(|| self.function.span_of(it));
            }
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Block(it) if it.label.is_some() => {
                self.enter(&it.label, None, Vec::new());
                self.visit_block(&it.block);
                self.exit();
            }
            Expr::Binary(it) if is_lazy(it) => self.lazy(it),
            Expr::Let(it) => self.test_pattern(it),
            Expr::Try(it) => self.attempt(&it.expr, &it.question_token),
            Expr::Closure(it) => self.closure(expression, &it.body, |walk| {
                it.inputs.iter().for_each(|input| walk.bind(input, true));
                walk.place(&it.body);
                walk.visit_expr(&it.body);
            }),
            Expr::Async(it) => {
                self.closure(expression, &it.block, |walk| walk.visit_block(&it.block))
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expression),
            _ => visit::visit_expr(self, expression),
        }
    }

    /// Visits what runs only after this mark.
    pub(super) fn branch(&mut self, mark: usize, body: &Expr) {
        let span = self.function.span_with_attributes(body);
        self.insert(Insertion::Before(
            mark,
            span,
            !matches!(body, Expr::Block(_)),
        ));
        let predicate = self.predicate.take();
        self.place(body);
        self.visit_expr(body);
        self.predicate = predicate;
    }

    /// `?`, or `try!`.
    pub(super) fn attempt(&mut self, operand: &Expr, token: &impl ToTokens) {
        let outside = self.found.insertions.len();
        self.visit_expr(operand);
        let (decision, tested) = (self.decision(token), self.current.clone());
        let goes_on = self.outcome(&tested, decision, 1);
        let onward = std::mem::take(&mut self.current);
        self.outcome(&tested, decision, 0);
        self.current = onward;
        let span = self.function.span_of(operand);
        (self.found.insertions).insert(outside, Insertion::Try(goes_on, span));
    }

    pub(super) fn join(&mut self, others: Vec<usize>) {
        self.current.extend(others);
        self.step(Step::Junction);
    }

    pub(super) fn leave_unmarked(&mut self, node: &impl ToTokens, reason: &'static str) {
        self.leave_out(self.function.span_of(node), reason);
    }

    pub(super) fn leave_out(&mut self, span: Span, reason: &'static str) {
        self.found.unmarked.push(Unmeasured {
            span,
            name: self.function.name.clone(),
            reason,
        });
    }

    fn conditional(&mut self, it: &syn::ExprIf) {
        let (depth, decision) = (self.visible.len(), self.decision(&it.if_token));
        let [fails, holds] = self.conditions(&it.cond, decision);
        let block = self.function.span_of(&it.then_branch);
        if (self.function).repeats_within(&block, &self.function.span_of(it)) {
            self.leave_unmarked(it, "a macro repeats an `if` without its `else`");
        }
        let failed = self.outcome(&fails, decision, 0);
        let otherwise = std::mem::take(&mut self.current);
        if it.else_branch.is_none() {
            self.insert(Insertion::Else(failed, block.clone()));
        }
        let held = self.outcome(&holds, decision, 1);
        self.insert(Insertion::Before(held, block, false));
        self.visit_block(&it.then_branch);
        self.visible.truncate(depth);
        let after_then = std::mem::replace(&mut self.current, otherwise);
        if let Some((_, branch)) = &it.else_branch {
            self.branch(failed, branch);
        }
        self.join(after_then);
    }

    fn arms(&mut self, it: &syn::ExprMatch) {
        let decision = self.decision(&it.match_token);
        self.predicate(&it.expr, (decision, None));
        let mut ends = Vec::new();
        for (number, arm) in it.arms.iter().enumerate() {
            self.gated(&arm.attrs, arm, |walk| {
                let (depth, mut unmatched) = (walk.visible.len(), walk.current.clone());
                walk.found.arms.push(Arm {
                    pattern: walk.function.span_of(&arm.pat),
                    outcome: (decision, number),
                    mark: walk.found.marks,
                });
                let mark = match &arm.pat {
                    Pat::Guard(guarded) if !holds_let(&guarded.guard) => {
                        let (mark, failed) = walk.guard(guarded);
                        walk.step(Step::Outcome(decision, number));
                        unmatched.extend(failed);
                        mark
                    }
                    pattern => {
                        let mark = walk.outcome(&unmatched, decision, number);
                        walk.bind(pattern, false);
                        if let Pat::Guard(guarded) = pattern {
                            walk.unmarked_guard(&guarded.guard);
                        }
                        mark
                    }
                };
                walk.branch(mark, &arm.body);
                walk.endless_loop = None;
                walk.visible.truncate(depth);
                ends.extend(std::mem::replace(&mut walk.current, unmatched));
            });
        }
        self.current.clear();
        self.join(ends);
    }

    /// Leaves `current` where the guard holds. Returns the mark there, and the nodes where it fails.
    fn guard(&mut self, it: &syn::PatGuard) -> (usize, Vec<usize>) {
        let (decision, span) = (
            self.decision(&it.if_token),
            self.function.span_of(&it.guard),
        );
        let (outside, unmatched) = (self.found.insertions.len(), self.current.clone());
        self.found.decisions[decision].is_guard = true;
        let entered = self.mark(&unmatched);
        self.insert(Insertion::Operand(entered, span.start, true));
        self.bind(&it.pat, false);
        let [fails, holds] = self.conditions(&it.guard, decision);
        let failed = self.outcome(&fails, decision, 0);
        (self.found.insertions).insert(outside, Insertion::Value(failed, span, false));
        let failed = std::mem::take(&mut self.current);
        (self.outcome(&holds, decision, 1), failed)
    }

    /// No call can stand where such a guard fails. So it counts as a part of its pattern.
    fn unmarked_guard(&mut self, guard: &Expr) {
        match guard {
            Expr::Binary(it) if holds_let(guard) => {
                [&it.left, &it.right]
                    .into_iter()
                    .for_each(|it| self.unmarked_guard(it));
            }
            Expr::Let(it) => {
                self.leave_unmarked(guard, "it is an `if let` guard");
                self.bind(&it.pat, false);
            }
            _ => {}
        }
    }

    fn while_loop(&mut self, it: &syn::ExprWhile) {
        let (depth, decision) = (self.visible.len(), self.decision(&it.while_token));
        let head = self.step(Step::Junction);
        let [fails, holds] = self.conditions(&it.cond, decision);
        let (ended, body) = (
            self.outcome(&fails, decision, 0),
            self.function.span_of(&it.body),
        );
        let exits = std::mem::take(&mut self.current);
        let held = self.outcome(&holds, decision, 1);
        self.insert(Insertion::WhileEnds(ended, body.clone()));
        self.insert(Insertion::Before(held, body, false));
        self.repeat(&it.label, head, &it.body, exits);
        self.visible.truncate(depth);
    }

    fn for_loop(&mut self, it: &syn::ExprForLoop) {
        let (depth, decision) = (self.visible.len(), self.decision(&it.for_token));
        let outside = self.found.insertions.len();
        self.visit_expr(&it.expr);
        let head = self.step(Step::Junction);
        let ended = self.outcome(&[head], decision, 0);
        let exits = std::mem::take(&mut self.current);
        let (iterator, whole) = (self.function.span_of(&it.expr), self.function.span_of(it));
        (self.found.insertions).insert(outside, Insertion::ForEnds(ended, iterator, whole));
        let next = self.outcome(&[head], decision, 1);
        self.insert(Insertion::Before(
            next,
            self.function.span_of(&it.body),
            false,
        ));
        self.bind(&it.pat, true);
        self.repeat(&it.label, head, &it.body, exits);
        self.visible.truncate(depth);
    }

    /// Returns whether the loop has an exit.
    fn repeat(
        &mut self,
        label: &Option<Label>,
        head: usize,
        body: &Block,
        exits: Vec<usize>,
    ) -> bool {
        self.enter(label, Some(head), exits);
        self.visit_block(body);
        self.step(Step::Repeat);
        self.lead_to(head);
        let is_left = self.targets.last().is_some_and(|it| !it.exits.is_empty());
        self.exit();
        is_left
    }

    fn closure(&mut self, whole: &Expr, body: &impl ToTokens, walk_body: impl FnOnce(&mut Self)) {
        let (depth, routine, predicate) = (self.visible.len(), self.routine, self.predicate.take());
        let (created, targets) = (
            std::mem::take(&mut self.current),
            std::mem::take(&mut self.targets),
        );
        let (own, first_capture) = (self.found.routines.len(), self.captured.len());
        let (offset, body) = (
            self.function.span_of(whole).start,
            self.function.span_with_attributes(body),
        );
        self.begin_routine(offset, |mark| Insertion::Closure(mark, body, own));
        walk_body(self);
        self.endless_loop = None;
        self.visible.truncate(depth);
        (self.current, self.targets, self.routine) = (created, targets, routine);
        self.step(Step::Closure(own));
        let captured = self.captured.split_off(first_capture);
        self.predicate = predicate;
        self.use_each(captured, whole);
    }

    fn jump(&mut self, jump: &Expr) {
        visit::visit_expr(self, jump);
        let find = |label: &Option<Lifetime>| {
            self.targets.iter().rposition(|target| match label {
                Some(label) => target.label == Some(print(&label.ident)),
                None => target.head.is_some(),
            })
        };
        match jump {
            Expr::Break(it) if let Some(target) = find(&it.label) => {
                self.targets[target].exits.append(&mut self.current);
            }
            Expr::Continue(it)
                if let Some(head) = find(&it.label).and_then(|it| self.targets[it].head) =>
            {
                self.step(Step::Repeat);
                self.lead_to(head);
            }
            _ => self.current.clear(),
        }
    }

    fn enter(&mut self, label: &Option<Label>, head: Option<usize>, exits: Vec<usize>) {
        let label = label.as_ref().map(|it| print(&it.name.ident));
        self.targets.push(Target { label, head, exits });
    }

    fn exit(&mut self) {
        let exits = self.targets.pop().map(|it| it.exits);
        self.join(exits.unwrap_or_default());
    }
}

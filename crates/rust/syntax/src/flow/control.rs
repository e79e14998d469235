//! Walks the expressions that branch, loop or jump, and places their points.

use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Label, Lifetime, Pat, Stmt};

use super::Placement;
use super::graph::Event;
use super::walk::{Walk, has_own_point};
use crate::function::inside_of;
use crate::{Span, attributes, print};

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
                let head = self.event(Event::Junction);
                self.loop_body(&it.label, head, &it.body, &it.attrs, Vec::new());
            }
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Block(it) if it.label.is_some() => {
                self.enter(&it.label, None, Vec::new());
                self.visit_block(&it.block);
                self.exit();
            }
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr(&it.left);
                let skipped = self.current.clone();
                self.visit_expr(&it.right);
                self.current.extend(skipped);
            }
            Expr::Closure(it) => self.closure(|walk| {
                it.inputs.iter().for_each(|input| walk.bind(input, true));
                let start = match &*it.body {
                    Expr::Block(it) => inside_of(&it.block, &it.attrs, walk.text)
                        .map(|inside| Placement::Before(inside.start)),
                    other => Some(Placement::Around(walk.function.span_of(other))),
                };
                walk.flow.repeated.extend(start);
                walk.body(&it.body);
            }),
            Expr::Async(it) => self.closure(|walk| walk.visit_block(&it.block)),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expression),
            _ => visit::visit_expr(self, expression),
        }
    }

    /// A macro can leave the innermost loop, and any whose label it is given.
    pub(super) fn may_break(&mut self, words: &[String]) {
        let innermost = self.targets.iter().rposition(|it| it.head.is_some());
        for (index, target) in self.targets.iter_mut().enumerate() {
            if Some(index) == innermost || target.label.iter().any(|it| words.contains(it)) {
                target.exits.extend(&self.current);
            }
        }
    }

    /// The body of an arm or a closure, or what follows `else`.
    fn body(&mut self, body: &Expr) {
        let span = self.function.span_with_attributes(body);
        match body {
            Expr::Block(it) if it.block.stmts.is_empty() => {
                if let Some(inside) = inside_of(&it.block, &it.attrs, self.text) {
                    self.point(span.start, span, Placement::Before(inside.start));
                }
            }
            _ if has_own_point(body) => {
                self.point(span.start, span.clone(), Placement::Around(span));
            }
            _ => {}
        }
        self.visit_expr(body);
    }

    /// Leaves `current` where the condition holds, and returns the nodes where it fails.
    fn condition(&mut self, condition: &Expr) -> Vec<usize> {
        match condition {
            Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
                [self.condition(&it.left), self.condition(&it.right)].concat()
            }
            Expr::Let(it) => {
                self.scrutinee(&it.expr, [&*it.pat]);
                let failed = self.current.clone();
                self.bind(&it.pat, false);
                failed
            }
            _ => {
                self.visit_expr(condition);
                self.current.clone()
            }
        }
    }

    fn conditional(&mut self, conditional: &syn::ExprIf) {
        let depth = self.scope.depth();
        let failed = self.condition(&conditional.cond);
        self.visit_block(&conditional.then_branch);
        self.scope.leave(depth);
        let after_then = std::mem::replace(&mut self.current, failed);
        match conditional.else_branch.as_ref().map(|(_, it)| &**it) {
            Some(next @ Expr::If(_)) => self.body(next),
            Some(block) => self.visit_expr(block),
            None => {}
        }
        self.join(after_then);
    }

    fn arms(&mut self, expression: &syn::ExprMatch) {
        let compiled = expression.arms.iter().filter(|it| it.attrs.is_empty());
        self.scrutinee(&expression.expr, compiled.map(|it| &it.pat));
        let mut unmatched = std::mem::take(&mut self.current);
        let mut ends = Vec::new();
        for arm in &expression.arms {
            self.gated(&arm.attrs, arm, |walk| {
                let depth = walk.scope.depth();
                walk.current = unmatched.clone();
                walk.bind(&arm.pat, false);
                if let Pat::Guard(guarded) = &arm.pat {
                    unmatched.extend(walk.condition(&guarded.guard));
                }
                walk.body(&arm.body);
                walk.scope.leave(depth);
                ends.append(&mut walk.current);
            });
        }
        self.join(ends);
    }

    fn while_loop(&mut self, it: &syn::ExprWhile) {
        let depth = self.scope.depth();
        let head = self.event(Event::Junction);
        let keyword = self.function.span_of(&it.while_token);
        let whole = keyword.start..self.function.span_of(&it.body).end;
        let placement = Placement::While {
            keyword,
            whole: whole.clone(),
        };
        self.point(whole.start, whole, placement);
        let failed = self.condition(&it.cond);
        self.loop_body(&it.label, head, &it.body, &it.attrs, failed);
        self.scope.leave(depth);
    }

    fn for_loop(&mut self, it: &syn::ExprForLoop) {
        let depth = self.scope.depth();
        let offset = self.function.span_of(&it.for_token).start;
        let whole = self.function.span_of(it);
        let inside = inside_of(&it.body, &it.attrs, self.text);
        if let Some(inside) = &inside {
            let placement = Placement::ForEntry {
                whole: whole.clone(),
                body: inside.start,
            };
            self.point(offset, whole, placement);
        }
        self.visit_expr(&it.expr);
        let head = self.event(Event::Junction);
        self.bind(&it.pat, true);
        if let Some(inside) = inside {
            self.point(offset, inside.clone(), Placement::Before(inside.start));
        }
        self.loop_body(&it.label, head, &it.body, &it.attrs, vec![head]);
        self.scope.leave(depth);
    }

    fn loop_body(
        &mut self,
        label: &Option<Label>,
        head: usize,
        body: &Block,
        on: &[Attribute],
        exits: Vec<usize>,
    ) {
        let depth = self.scope.depth();
        self.enter(label, Some(head), exits);
        self.statements(&body.stmts);
        if let Some(inside) = inside_of(body, on, self.text) {
            self.flow.repeated.push(Placement::Before(inside.start));
            let placement = self.end_of(body, &inside);
            self.point(inside.end, inside.end..inside.end, placement);
        }
        self.scope.leave(depth);
        (self.flow.graph).link(&std::mem::take(&mut self.current), head);
        self.exit();
    }

    fn end_of(&self, body: &Block, inside: &Span) -> Placement {
        match body.stmts.last() {
            Some(Stmt::Expr(tail, None))
                if body.stmts.iter().any(|it| matches!(it, Stmt::Local(_)))
                    && attributes::of_expression(tail).is_empty()
                    && has_own_point(tail)
                    && !self
                        .function
                        .repeats_within(&self.function.span_of(tail), inside) =>
            {
                Placement::AfterTail(self.function.span_of(tail))
            }
            _ => Placement::End(inside.end),
        }
    }

    /// Its body is a side branch, as it runs at some other time.
    fn closure(&mut self, walk_body: impl FnOnce(&mut Self)) {
        let (depth, created) = (self.scope.depth(), self.current.clone());
        let targets = std::mem::take(&mut self.targets);
        self.scope.open_closure(self.cfg.len());
        walk_body(self);
        self.scope.close_closure();
        self.scope.leave(depth);
        (self.current, self.targets) = (created, targets);
    }

    fn jump(&mut self, jump: &Expr) {
        visit::visit_expr(self, jump);
        let from = std::mem::take(&mut self.current);
        let find = |label: &Option<Lifetime>| {
            self.targets.iter().rposition(|target| match label {
                Some(label) => target.label == Some(print(&label.ident)),
                None => target.head.is_some(),
            })
        };
        match jump {
            Expr::Break(it) => {
                if let Some(target) = find(&it.label) {
                    self.targets[target].exits.extend(from);
                }
            }
            Expr::Continue(it) => {
                if let Some(head) = find(&it.label).and_then(|it| self.targets[it].head) {
                    self.flow.graph.link(&from, head);
                }
            }
            _ => {}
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

    fn join(&mut self, others: Vec<usize>) {
        self.current.extend(others);
        self.event(Event::Junction);
    }
}

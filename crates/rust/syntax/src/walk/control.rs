//! Walks expressions: those that branch, loop or jump, and those with an order of their own.

use std::mem;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Label, Lifetime};

use super::analysis::{Analysis, Branch, Nodes};
use super::scope::short_circuits;
use super::walker::{JumpTarget, Walker};
use crate::tokens::text::print;

impl<E, S> Walker<'_, E, S>
where
    Self: Analysis<Event = E>,
{
    /// Walks the parts of an expression in the order of evaluation, and links their paths.
    pub fn descend(&mut self, expression: &Expr) {
        match expression {
            Expr::If(conditional) => self.conditional(conditional),
            Expr::Match(matched) => self.arms(matched),
            Expr::Binary(binary) if short_circuits(binary) => {
                let skipped = self.test_left_operand(binary);
                self.branch(Branch::RightOperand, &binary.right);
                self.join(skipped);
            }
            Expr::Loop(looped) => {
                let head = self.step(Self::JUNCTION);
                self.enter(&looped.label, Some(head), Vec::new());
                let has_exit = self.loop_body(head, &looped.body, &looped.attrs);
                self.after_loop(looped, has_exit);
            }
            Expr::While(looped) => self.scoped(|walker| {
                let head = walker.step(Self::JUNCTION);
                let exits = walker.test_while(looped);
                walker.enter(&looped.label, Some(head), exits);
                walker.loop_body(head, &looped.body, &looped.attrs);
            }),
            Expr::ForLoop(looped) => self.scoped(|walker| {
                let (head, exits) = walker.test_for(looped);
                walker.enter(&looped.label, Some(head), exits);
                walker.loop_body(head, &looped.body, &looped.attrs);
            }),
            Expr::Block(block) if block.label.is_some() => {
                self.enter(&block.label, None, Vec::new());
                self.visit_block(&block.block);
                self.exit();
            }
            Expr::Closure(closure) => self.closure(expression, &closure.body, |walker| {
                for input in &closure.inputs {
                    walker.bind(input, true);
                }
                walker.closure_body(&closure.body);
            }),
            Expr::Async(syn::ExprAsync { block, .. }) => {
                self.closure(expression, block, |walker| walker.visit_block(block));
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expression),
            Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                if matches!(**left, Expr::Infer(_)) || destructured(left).is_some() {
                    self.scrutinee(right, &[], None);
                } else {
                    self.visit_expr(right);
                }
                self.assign_each(left);
            }
            Expr::Struct(literal) => {
                for field in &literal.fields {
                    self.gated(&field.attrs, field, |walker| walker.visit_expr(&field.expr));
                }
                if let Some(base) = &literal.rest {
                    self.scrutinee(base, &[], None);
                }
            }
            // The length of an array and a `const` block are evaluated at compile time.
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn assign_each(&mut self, target: &Expr) {
        let Some(elements) = destructured(target) else {
            return self.assign(target);
        };
        for element in elements {
            self.assign_each(element);
        }
    }

    fn conditional(&mut self, conditional: &syn::ExprIf) {
        let (way, failed) = self.scoped(|walker| {
            let to_else = walker.test_if(conditional);
            walker.visit_block(&conditional.then_branch);
            to_else
        });
        let after_then = mem::replace(&mut self.current, failed);
        if let Some((_, otherwise)) = &conditional.else_branch {
            self.branch(Branch::Else(way), otherwise);
        }
        self.join(after_then);
    }

    fn arms(&mut self, matched: &syn::ExprMatch) {
        let decision = self.decision(&matched.match_token);
        let surely_compiled = matched.arms.iter().filter(|arm| arm.attrs.is_empty());
        let patterns: Vec<_> = surely_compiled.map(|arm| &arm.pat).collect();
        self.scrutinee(&matched.expr, &patterns, Some(decision));
        let mut ends = Vec::new();
        for (number, arm) in matched.arms.iter().enumerate() {
            let walk_arm = |walker: &mut Self| {
                let mut unmatched = walker.current.clone();
                let (way, guard_failed) = walker.test_arm(&arm.pat, decision, number);
                unmatched.extend(guard_failed);
                walker.branch(Branch::Arm(way), &arm.body);
                ends.extend(mem::replace(&mut walker.current, unmatched));
            };
            self.gated(&arm.attrs, arm, |walker| walker.scoped(walk_arm));
        }
        self.current.clear();
        self.join(ends);
    }

    /// Walks the body of the loop that was just entered, and exits. False if no path leaves it.
    fn loop_body(&mut self, head: usize, body: &Block, on: &[Attribute]) -> bool {
        self.block(body, |walker| walker.end_loop_body(body, on));
        self.before_back_edge();
        self.lead_to(head);
        self.exit()
    }

    /// Walks a closure or an async block, from which no path or jump leads to the code around it.
    fn closure(&mut self, whole: &Expr, body: &impl ToTokens, walk_body: impl FnOnce(&mut Self)) {
        let outside = (self.current.clone(), mem::take(&mut self.targets));
        self.around_closure(whole, body, |walker| {
            walker.scoped(walk_body);
            (walker.current, walker.targets) = outside;
        });
    }

    fn jump(&mut self, jump: &Expr) {
        visit::visit_expr(self, jump);
        match jump {
            Expr::Break(exit) if let Some(target) = self.target_of(&exit.label) => {
                self.targets[target].exits.append(&mut self.current);
            }
            Expr::Continue(next)
                if let Some(target) = self.target_of(&next.label)
                    && let Some(head) = self.targets[target].head =>
            {
                self.before_back_edge();
                self.lead_to(head);
            }
            _ => self.current.clear(),
        }
    }

    /// The index in `targets` of the loop or block with this label, or else of the innermost loop.
    pub fn target_of(&self, label: &Option<Lifetime>) -> Option<usize> {
        self.targets.iter().rposition(|target| match label {
            Some(label) => target.label == Some(print(&label.ident)),
            None => target.head.is_some(),
        })
    }

    fn enter(&mut self, label: &Option<Label>, head: Option<usize>, exits: Nodes) {
        let label = label.as_ref().map(|label| print(&label.name.ident));
        self.targets.push(JumpTarget { label, head, exits });
    }

    /// Goes on after the innermost loop or labelled block. False if it has no exits.
    fn exit(&mut self) -> bool {
        let exits = self.targets.pop().expect("a target was entered").exits;
        let has_exit = !exits.is_empty();
        self.join(exits);
        has_exit
    }

    fn join(&mut self, others: Nodes) {
        self.current.extend(others);
        self.step(Self::JUNCTION);
    }
}

/// The elements on the left of a destructuring assignment, such as `(a, b) = pair`.
fn destructured(target: &Expr) -> Option<Vec<&Expr>> {
    Some(match target {
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        Expr::Array(array) => array.elems.iter().collect(),
        Expr::Call(call) => call.args.iter().collect(),
        Expr::Struct(literal) => literal.fields.iter().map(|field| &field.expr).collect(),
        _ => return None,
    })
}

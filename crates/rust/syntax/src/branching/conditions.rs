//! Takes conditions apart at `&&`, `||` and `!`.

use syn::visit::Visit;
use syn::{BinOp, Expr, UnOp};

use super::walk::Walk;
use super::{Insertion, Next, Step};

/// Their values must fit the bits of a word. A decision with more counts as one condition.
const MAX_CONDITIONS: usize = 31;

/// The ways out of a part of a condition, where it fails and where it holds.
type Exits = [Vec<Exit>; 2];

/// One value of one condition.
struct Exit {
    nodes: Vec<usize>,
    condition: usize,
    value: bool,
}

impl Walk<'_> {
    /// Returns the nodes where the whole fails, and those where it holds.
    pub(super) fn conditions(&mut self, whole: &Expr, decision: usize) -> [Vec<usize>; 2] {
        let [fails, holds] = match count(whole) <= MAX_CONDITIONS {
            true => self.part(whole, decision),
            false => {
                self.leave_unmarked(whole, "it has more than 31 conditions, which count as one");
                self.single(whole, decision)
            }
        };
        [(fails, false), (holds, true)]
            .map(|(exits, it)| self.lead(exits, decision, Next::Outcome(it)))
    }

    /// `&&` or `||` outside a decision. It is marked only so that uses in it are known.
    pub(super) fn lazy(&mut self, binary: &syn::ExprBinary) {
        let is_and = matches!(binary.op, BinOp::And(_));
        let [left, right] = [&binary.left, &binary.right].map(|it| self.function.span_of(it));
        let skipping = self.found.insertions.len();
        self.visit_expr(&binary.left);
        let tested = self.current.clone();
        let skipped = self.mark(&tested);
        // It goes around what is inserted in the left operand.
        (self.found.insertions).insert(skipping, Insertion::Value(skipped, left, !is_and));
        let skipped = std::mem::take(&mut self.current);
        let taken = self.mark(&tested);
        self.insert(Insertion::Operand(taken, right.start, is_and));
        let predicate = self.predicate.take();
        self.place(&binary.right);
        self.visit_expr(&binary.right);
        self.predicate = predicate;
        self.join(skipped);
    }

    fn part(&mut self, part: &Expr, decision: usize) -> Exits {
        match part {
            Expr::Paren(it) => self.part(&it.expr, decision),
            Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => {
                let [fails, holds] = self.part(&it.expr, decision);
                [holds, fails]
            }
            Expr::Binary(it) if is_lazy(it) => {
                let is_and = matches!(it.op, BinOp::And(_));
                let mut left = self.part(&it.left, decision);
                let next = Next::Condition(self.found.decisions[decision].conditions.len());
                let onward = self.lead(
                    std::mem::take(&mut left[usize::from(is_and)]),
                    decision,
                    next,
                );
                let (mark, start) = (self.mark(&onward), self.function.span_of(&it.right).start);
                self.insert(Insertion::Operand(mark, start, is_and));
                let right = self.part(&it.right, decision);
                (left.iter_mut().zip(right)).for_each(|(exits, more)| exits.extend(more));
                left
            }
            _ => self.single(part, decision),
        }
    }

    fn single(&mut self, test: &Expr, decision: usize) -> Exits {
        let conditions = &mut self.found.decisions[decision].conditions;
        let condition = conditions.len();
        conditions.push([false, true].map(Next::Outcome));
        self.step(Step::Condition(decision, condition));
        self.place(test);
        self.predicate(test, (decision, Some(condition)));
        [false, true].map(|value| {
            let nodes = self.current.clone();
            vec![Exit {
                nodes,
                condition,
                value,
            }]
        })
    }

    /// Records where the exits lead, and returns their nodes.
    fn lead(&mut self, exits: Vec<Exit>, decision: usize, next: Next) -> Vec<usize> {
        for exit in &exits {
            self.found.decisions[decision].conditions[exit.condition][usize::from(exit.value)] =
                next;
        }
        exits.into_iter().flat_map(|it| it.nodes).collect()
    }

    /// The test of an `if let` or a `while let`. Its bindings hold no value where it fails, but
    /// nothing there can name them.
    pub(super) fn test_pattern(&mut self, test: &syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.bind(&test.pat, false);
    }
}

pub(super) fn is_lazy(binary: &syn::ExprBinary) -> bool {
    matches!(binary.op, BinOp::And(_) | BinOp::Or(_))
}

pub(super) fn holds_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(it) => holds_let(&it.left) || holds_let(&it.right),
        other => matches!(other, Expr::Let(_)),
    }
}

fn count(condition: &Expr) -> usize {
    match condition {
        Expr::Paren(it) => count(&it.expr),
        Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => count(&it.expr),
        Expr::Binary(it) if is_lazy(it) => count(&it.left) + count(&it.right),
        _ => 1,
    }
}

//! Takes the condition of a decision apart at `&&`, `||` and `!`.

use syn::{BinOp, Expr, UnOp};

use super::found::{Insertion, Next, Step};
use super::state::BranchFinder;
use crate::walk::analysis::Nodes;
use crate::walk::scope::short_circuits;

/// The most conditions told apart in one decision, to fit a word. With more, they count as one.
const MAX_CONDITIONS: usize = 31;

/// The ways out of a part of a condition: first where it fails, then where it holds.
type Exits = [Vec<Exit>; 2];

/// The number of a condition, a value of it, and the nodes at which it has that value.
type Exit = (usize, bool, Nodes);

impl BranchFinder<'_> {
    /// Walks the test of a decision. Returns the nodes where it fails, and those where it holds.
    pub(super) fn conditions(&mut self, whole: &Expr, decision: usize) -> [Nodes; 2] {
        let [fails, holds] = if count(whole) <= MAX_CONDITIONS {
            self.part(whole, decision)
        } else {
            self.leave_unmarked(whole, "it has more than 31 conditions, which count as one");
            self.single(whole, decision)
        };
        [(fails, false), (holds, true)]
            .map(|(exits, value)| self.lead(exits, decision, Next::Outcome(value)))
    }

    fn part(&mut self, part: &Expr, decision: usize) -> Exits {
        match part {
            Expr::Paren(inner) => self.part(&inner.expr, decision),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                let [fails, holds] = self.part(&unary.expr, decision);
                [holds, fails]
            }
            Expr::Binary(binary) if short_circuits(binary) => {
                let is_and = matches!(binary.op, BinOp::And(_));
                let mut left = self.part(&binary.left, decision);
                let next = Next::Condition(self.state.found.decisions[decision].conditions.len());
                let undecided = std::mem::take(&mut left[usize::from(is_and)]);
                let onward = self.lead(undecided, decision, next);
                let start = self.function.span_of(&binary.right).start;
                let insertion = Insertion::Operand(self.mark(&onward), start, is_and);
                self.insertions().push(insertion);
                for (exits, more) in left.iter_mut().zip(self.part(&binary.right, decision)) {
                    exits.extend(more);
                }
                left
            }
            _ => self.single(part, decision),
        }
    }

    fn single(&mut self, test: &Expr, decision: usize) -> Exits {
        let conditions = &mut self.state.found.decisions[decision].conditions;
        let condition = conditions.len();
        conditions.push([false, true].map(Next::Outcome));
        self.step(Step::Condition(decision, condition));
        self.place(test);
        self.walk_as(Some((decision, Some(condition))), test);
        [false, true].map(|value| vec![(condition, value, self.current.clone())])
    }

    /// Records that these values of a decision's conditions lead to `next`. Returns their nodes.
    fn lead(&mut self, exits: Vec<Exit>, decision: usize, next: Next) -> Nodes {
        let conditions = &mut self.state.found.decisions[decision].conditions;
        for &(condition, value, _) in &exits {
            conditions[condition][usize::from(value)] = next;
        }
        exits.into_iter().flat_map(|(.., nodes)| nodes).collect()
    }
}

fn count(condition: &Expr) -> usize {
    match condition {
        Expr::Paren(inner) => count(&inner.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => count(&unary.expr),
        Expr::Binary(binary) if short_circuits(binary) => {
            count(&binary.left) + count(&binary.right)
        }
        _ => 1,
    }
}

//! Evaluates a formula from scratch, and keeps nothing.

use crate::formula::{Bindings, Formula, Shape};
use crate::pool::Pool;
use crate::Verdict;

/// One pass over a formula.
pub struct Evaluation<'a> {
    pub pool: &'a Pool,
    pub bindings: Bindings<'a>,
    /// How many nodes of the formula the pass has evaluated, under any bindings.
    pub nodes: u64,
}

impl<'a> Evaluation<'a> {
    pub fn new(pool: &'a Pool) -> Self {
        Self {
            pool,
            bindings: Vec::new(),
            nodes: 0,
        }
    }

    pub fn recheck(&mut self, formula: &'a Formula) -> Verdict {
        self.nodes += 1;
        match &*formula.0 {
            Shape::Atom(atom) => Verdict::plain(atom.holds(&self.bindings)),
            Shape::Not(operand) => {
                let mut verdict = self.recheck(operand);
                verdict.holds = !verdict.holds;
                verdict
            }
            Shape::Junction { decisive, operands } => {
                let [left, right] = operands.each_ref().map(|operand| self.recheck(operand));
                Verdict::of_junction(*decisive, &left, &right)
            }
            Shape::Quantified(quantifier) => {
                let mut bodies = Vec::new();
                for (id, context) in self.pool.members(&quantifier.pattern) {
                    self.bindings.push((&quantifier.variable, context));
                    bodies.push((id, self.recheck(&quantifier.body)));
                    self.bindings.pop();
                }
                Verdict::of_quantifier(quantifier, bodies.iter().map(|(id, body)| (*id, body)))
            }
        }
    }
}

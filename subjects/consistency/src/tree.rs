//! Keeps the verdict of every sub-formula under every binding, and mends only what a change affects.

use std::collections::BTreeMap;

use crate::formula::{Formula, Quantifier, Shape};
use crate::pool::Change;
use crate::recheck::Evaluation;
use crate::{ContextId, Verdict};

/// A sub-formula under one binding of its free variables.
pub struct Node {
    pub verdict: Verdict,
    /// The operands of a negation or a junction.
    operands: Vec<Node>,
    /// The body of a quantifier, for each member of its pattern.
    branches: BTreeMap<ContextId, Node>,
}

impl Node {
    pub fn build<'a>(formula: &'a Formula, pass: &mut Evaluation<'a>) -> Self {
        let (mut operands, mut branches) = (Vec::new(), BTreeMap::new());
        for operand in operands_of(formula) {
            operands.push(Self::build(operand, pass));
        }
        if let Shape::Quantified(quantifier) = &*formula.0 {
            for (id, context) in pass.pool.members(&quantifier.pattern) {
                pass.bindings.push((&quantifier.variable, context));
                branches.insert(id, Self::build(&quantifier.body, pass));
                pass.bindings.pop();
            }
        }
        Self {
            verdict: evaluate(formula, &operands, &branches, pass),
            operands,
            branches,
        }
    }

    /// Follows a change that the pool has made already. Returns whether the verdict is another now.
    pub fn update<'a>(
        &mut self,
        formula: &'a Formula,
        change: &Change,
        pass: &mut Evaluation<'a>,
    ) -> bool {
        if !formula.ranges_over(&change.patterns) {
            return false;
        }
        let mut is_stale = false;
        for (node, operand) in self.operands.iter_mut().zip(operands_of(formula)) {
            is_stale |= node.update(operand, change, pass);
        }
        if let Shape::Quantified(quantifier) = &*formula.0 {
            is_stale = self.update_branches(quantifier, change, pass);
        }
        if !is_stale {
            // The node was visited, which counts as much as evaluating it.
            pass.nodes += 1;
            return false;
        }
        let verdict = evaluate(formula, &self.operands, &self.branches, pass);
        let has_changed = verdict != self.verdict;
        self.verdict = verdict;
        has_changed
    }

    /// Returns whether the branches have changed in a way that can matter to the quantifier.
    fn update_branches<'a>(
        &mut self,
        quantifier: &'a Quantifier,
        change: &Change,
        pass: &mut Evaluation<'a>,
    ) -> bool {
        let is_own = change.patterns.contains(&quantifier.pattern);
        let is_decisive = |branch: &Self| branch.verdict.holds == quantifier.decisive;
        let mut is_stale = false;
        if is_own && !change.is_addition {
            is_stale = self
                .branches
                .remove(&change.context)
                .as_ref()
                .is_some_and(is_decisive);
        }
        if quantifier.body.ranges_over(&change.patterns) {
            let members = pass.pool.members(&quantifier.pattern);
            // An added context has the greatest id, so it is the one member left without a branch.
            for (branch, (_, context)) in self.branches.values_mut().zip(members) {
                pass.bindings.push((&quantifier.variable, context));
                is_stale |= branch.update(&quantifier.body, change, pass);
                pass.bindings.pop();
            }
        }
        let added = pass
            .pool
            .context(change.context)
            .filter(|_| is_own && change.is_addition);
        if let Some(context) = added {
            pass.bindings.push((&quantifier.variable, context));
            let branch = Self::build(&quantifier.body, pass);
            pass.bindings.pop();
            is_stale |= is_decisive(&branch);
            self.branches.insert(change.context, branch);
        }
        is_stale
    }
}

fn operands_of(formula: &Formula) -> &[Formula] {
    match &*formula.0 {
        Shape::Not(operand) => std::slice::from_ref(operand),
        Shape::Junction { operands, .. } => operands,
        Shape::Atom(_) | Shape::Quantified(_) => &[],
    }
}

/// The verdict of one node, from those that its children keep.
fn evaluate(
    formula: &Formula,
    operands: &[Node],
    branches: &BTreeMap<ContextId, Node>,
    pass: &mut Evaluation,
) -> Verdict {
    pass.nodes += 1;
    match &*formula.0 {
        Shape::Atom(atom) => Verdict::plain(atom.holds(&pass.bindings)),
        Shape::Not(_) => operands[0].verdict.negated(),
        Shape::Junction { decisive, .. } => {
            Verdict::of_junction(*decisive, &operands[0].verdict, &operands[1].verdict)
        }
        Shape::Quantified(quantifier) => {
            let bodies = branches.iter().map(|(id, branch)| (*id, &branch.verdict));
            Verdict::of_quantifier(quantifier, bodies)
        }
    }
}

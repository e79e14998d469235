//! Records the marks, places and routines of a walk.

use std::collections::HashSet;

use quote::ToTokens;
use syn::Expr;
use syn::visit::Visit;

use super::found::{Branching, Insertion, Routine, Step};
use crate::span::Span;
use crate::walk::analysis::Nodes;
use crate::walk::walker::Walker;

pub(super) type BranchFinder<'a> = Walker<'a, Step, BranchState<'a>>;

pub(super) struct BranchState<'a> {
    pub found: Branching,
    /// Tells whether the part with this span, which has a `cfg`, is compiled.
    pub is_compiled: &'a dyn Fn(&Span) -> bool,
    /// The index of the function, closure or async block being walked.
    pub routine: usize,
    /// The outer variables that the closures being walked mention.
    pub captured: Vec<usize>,
    /// The names that stand on the left of an assignment.
    pub assigned: HashSet<String>,
    /// The decision and the condition that the code being walked helps to decide.
    pub predicate: Option<(usize, Option<usize>)>,
    /// The span of the last statement, if that is a `loop` which no `break` leaves.
    pub endless_loop: Option<Span>,
    /// How many fragments of macro input lie around the code being walked.
    pub macro_depth: usize,
}

impl BranchFinder<'_> {
    /// Adds a control-flow node after `from` for a call that records a branch. Returns its id.
    pub fn mark(&mut self, from: &[usize]) -> usize {
        let mark = self.state.found.marks;
        self.state.found.marks += 1;
        self.state.found.macro_depths.push(self.state.macro_depth);
        self.current = from.to_vec();
        self.step(Step::Mark(mark));
        mark
    }

    /// Adds the nodes after `from` that record an outcome of a decision. Returns the branch's id.
    pub fn outcome(&mut self, from: &[usize], decision: usize, outcome: usize) -> usize {
        let mark = self.mark(from);
        self.step(Step::Outcome(decision, outcome));
        mark
    }

    /// Adds the nodes that record both outcomes of a decision, and goes on where it holds. Returns
    /// the ids of the false and the true branch, and the nodes at which the false one goes on.
    pub fn outcomes(
        &mut self,
        [fails, holds]: [Nodes; 2],
        decision: usize,
    ) -> (usize, usize, Nodes) {
        let failed = self.outcome(&fails, decision, 0);
        let otherwise = std::mem::take(&mut self.current);
        (failed, self.outcome(&holds, decision, 1), otherwise)
    }

    /// Records the control-flow node at which this statement, branch or condition begins.
    pub fn place(&mut self, code: &impl ToTokens) {
        if let Some(&node) = self.current.last() {
            let span = self.function.span_of(code);
            self.state.found.places.push((span, node));
        }
    }

    pub fn insertions(&mut self) -> &mut Vec<Insertion> {
        &mut self.state.found.insertions
    }

    pub fn begin_routine(&mut self, offset: usize, insertion: impl FnOnce(usize) -> Insertion) {
        let (entry, mark) = (self.nodes.len(), self.mark(&[]));
        self.state.routine = self.state.found.routines.len();
        self.state.found.routines.push(Routine { offset, entry });
        self.insertions().push(insertion(mark));
    }

    /// Calls `walk` for code with an entry of its own, and returns the outer variables that it
    /// mentions. `walk` must go back to where that code is created. `insertion` gets the entry's mark and the
    /// routine's index.
    pub fn routine(
        &mut self,
        offset: usize,
        insertion: impl FnOnce(usize, usize) -> Insertion,
        walk: impl FnOnce(&mut Self),
    ) -> Vec<usize> {
        let outer = (self.state.routine, self.state.predicate.take());
        let (own, first_capture) = (self.state.found.routines.len(), self.state.captured.len());
        self.begin_routine(offset, |mark| insertion(mark, own));
        walk(self);
        self.state.endless_loop = None;
        (self.state.routine, self.state.predicate) = outer;
        self.step(Step::Closure(own));
        self.state.captured.split_off(first_capture)
    }

    pub fn leave_unmarked(&mut self, code: &impl ToTokens, reason: &'static str) {
        self.leave_out(self.function.span_of(code), reason);
    }

    /// Walks an expression whose uses are p-uses of this decision and condition, or else of none.
    pub fn walk_as(&mut self, predicate: Option<(usize, Option<usize>)>, expression: &Expr) {
        let outer = std::mem::replace(&mut self.state.predicate, predicate);
        self.visit_expr(expression);
        self.state.predicate = outer;
    }
}

//! What the walker asks of an analysis.

use quote::ToTokens;
use syn::{Attribute, Block, Expr, Pat, Stmt};

use super::scope::VariableId;
use crate::span::Span;

/// Positions of nodes in the control-flow graph.
pub(crate) type Nodes = Vec<usize>;

/// A kind of expression that runs only on some paths.
pub(crate) enum Branch<Way> {
    /// What follows the `else` of an `if`.
    Else(Way),
    /// The `else` block of a `let`.
    LetElse(Way),
    /// The body of an arm of a `match`.
    Arm(Way),
    /// The right operand of `&&` or `||`.
    RightOperand,
}

/// The hooks by which an analysis adds its nodes to the walker's graph.
///
/// Each `test_` hook walks the test of one construct. It leaves the walker on the way into the
/// body, and returns the nodes from which the body is skipped.
pub(crate) trait Analysis: Sized {
    /// What happens at a node of the control-flow graph.
    type Event;
    /// How the analysis identifies a `match` or a `let … else`.
    type Decision: Copy;
    /// How the analysis identifies one way out of a decision.
    type Way;
    /// The event of a node at which paths only meet.
    const JUNCTION: Self::Event;

    /// Notes a new variable. `bound_at` is the offset of its pattern, unless it gets no value.
    fn declared(&mut self, variable: VariableId, bound_at: Option<usize>);
    /// Walks the left side of an assignment, or one element of a destructuring assignment.
    fn assign(&mut self, target: &Expr);
    /// Walks an expression. What the analysis has no rule for, it passes to `Walker::descend`.
    fn expression(&mut self, expression: &Expr);
    /// Walks a macro call. `arguments` are known only for a standard macro.
    fn macro_call(&mut self, call: &syn::Macro, arguments: Option<Vec<Expr>>);
    /// Walks a value that is taken apart by these patterns, perhaps to make a decision.
    fn scrutinee(&mut self, value: &Expr, patterns: &[&Pat], decision: Option<Self::Decision>);
    /// Walks an expression that runs only on some paths.
    fn branch(&mut self, kind: Branch<Self::Way>, body: &Expr);
    /// Walks the body of a closure, once its parameters are bound.
    fn closure_body(&mut self, body: &Expr);

    /// Starts the decision that this keyword introduces.
    fn decision(&mut self, keyword: &impl ToTokens) -> Self::Decision;
    /// Walks the condition of an `if`. Returns the `else` branch, and the nodes that lead to it.
    fn test_if(&mut self, conditional: &syn::ExprIf) -> (Self::Way, Nodes);
    /// Walks the condition of a `while`.
    fn test_while(&mut self, looped: &syn::ExprWhile) -> Nodes;
    /// Walks the iterator of a `for` and binds an item. Returns the loop's head and its exit nodes.
    fn test_for(&mut self, looped: &syn::ExprForLoop) -> (usize, Nodes);
    /// Walks the left operand of `&&` or `||`.
    fn test_left_operand(&mut self, binary: &syn::ExprBinary) -> Nodes;
    /// Binds the pattern of the arm with this number, and walks its guard. It returns the way to
    /// the body, and the nodes at which the guard fails.
    fn test_arm(&mut self, pattern: &Pat, of: Self::Decision, number: usize) -> (Self::Way, Nodes);
    /// Enters the branch on which the pattern of a `let … else` fails.
    fn let_fails(&mut self, decision: Self::Decision) -> Self::Way;
    /// Enters the branch on which the pattern of a `let … else` matches.
    fn let_matches(&mut self, _local: &syn::Local, _decision: Self::Decision) {}

    /// Calls `walk` for the code in this span, which has a `cfg` of its own.
    fn around_cfg(&mut self, span: Span, walk: impl FnOnce(&mut Self));
    /// Calls `walk` for a closure or an async block, and then goes on where that is created.
    fn around_closure(&mut self, whole: &Expr, body: &impl ToTokens, walk: impl FnOnce(&mut Self));
    /// Calls `walk` for the statements of a block.
    fn around_block(&mut self, walk: impl FnOnce(&mut Self)) {
        walk(self);
    }

    /// Runs before each statement, even one that is an item or is not compiled.
    fn before_statement(&mut self, _statement: &Stmt) {}
    /// Runs at the start of a statement, under its `cfg`.
    fn start_statement(&mut self, _statement: &Stmt) {}
    /// Runs after the last of these statements.
    fn after_statements(&mut self, statements: &[Stmt]);
    /// Runs at the end of a loop's body, whose variables are still in scope.
    fn end_loop_body(&mut self, _body: &Block, _loop_attributes: &[Attribute]) {}
    /// Runs before each edge that leads back to the head of a loop.
    fn before_back_edge(&mut self) {}
    /// Runs after a `loop`, and tells whether some `break` leaves it.
    fn after_loop(&mut self, _looped: &syn::ExprLoop, _has_exit: bool) {}
}

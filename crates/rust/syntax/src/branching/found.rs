//! The decisions, definitions and uses of a function, and the graph of the paths between them.

use crate::source::file::Unmeasured;
use crate::span::Span;
use crate::walk::walker::GraphNode;

/// The decisions of one function, and the definitions and uses of its variables.
///
/// A mark is a place at which a call to the runtime can stand. Nested items are left out.
#[derive(Default)]
pub struct Branching {
    /// The control-flow graph. Code that is not compiled lies on no path from an entry.
    pub nodes: Vec<Node>,
    /// The function, and then each closure and async block in it.
    pub routines: Vec<Routine>,
    /// How many marks there are. Their numbers do not depend on what is compiled.
    pub marks: usize,
    /// The edits that make the marks run. Of two that wrap one span, the outer comes first.
    pub insertions: Vec<Insertion>,
    /// The decisions, in the order in which they begin.
    pub decisions: Vec<Decision>,
    /// The arms of every `match` in the function.
    pub arms: Vec<Arm>,
    /// Each statement, branch and condition, with the node that leads to it. Outer ones come first.
    pub places: Vec<(Span, usize)>,
    /// The parameters and local variables, in the order of declaration.
    pub variables: Vec<Variable>,
    /// The bindings and assignments that give the variables their values.
    pub definitions: Vec<Definition>,
    /// The places at which a variable's value is read.
    pub uses: Vec<Use>,
    /// The decisions whose outcomes no mark can show, each with the reason.
    pub unmarked: Vec<Unmeasured>,
}

/// A node of [`Branching::nodes`]. Several successors are all marks, and none ends the routine.
pub type Node = GraphNode<Step>;

/// What happens at a node of the graph. Numbers are positions in the lists of [`Branching`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The mark with this number runs.
    Mark(usize),
    /// Paths meet, and nothing else happens.
    Junction,
    /// The definition with this number gives its variable a value.
    Define(usize),
    /// The use with this number reads its variable.
    Use(usize),
    /// A condition is evaluated: the numbers are its decision's and its own within that.
    Condition(usize, usize),
    /// A decision (first number) has an outcome (second number). For an `if`, 1 is true.
    Outcome(usize, usize),
    /// The routine with this number is made into a closure or a future.
    Closure(usize),
    /// A loop goes back to its head, which is the one successor.
    Repeat,
}

/// A function, closure or async block: a body with its own entry and its own variables.
pub struct Routine {
    /// The byte offset at which the routine starts.
    pub offset: usize,
    /// The node of the routine's first mark.
    pub entry: usize,
}

/// A place at which control takes one of several ways, such as an `if`, a `match` or a `?`.
pub struct Decision {
    /// The byte offset of the decision's keyword.
    pub offset: usize,
    /// The number of the routine that holds the decision.
    pub routine: usize,
    /// Where each condition leads if it fails, and if it holds. Only `if`, `while` and guards have
    /// conditions.
    pub conditions: Vec<[Next; 2]>,
    /// Whether the decision is an arm's guard, which one `match` can test several times.
    pub is_guard: bool,
}

/// An arm of a `match`.
pub struct Arm {
    /// The span of the arm's pattern, with any guard.
    pub pattern: Span,
    /// The number of the `match` among the decisions, and of this arm among its outcomes.
    pub outcome: (usize, usize),
    /// The mark that runs when the pattern matches, before any guard.
    pub mark: usize,
}

/// What follows once a condition of a decision has been evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// The condition with this number is evaluated.
    Condition(usize),
    /// The whole decision has this value.
    Outcome(bool),
}

/// A parameter or a local variable of one routine.
pub struct Variable {
    /// The variable's name, as it is written in the source.
    pub name: String,
    /// The number of the routine that declares the variable.
    pub routine: usize,
    /// Whether some assignment, compiled or not, names it. Otherwise it has at most one definition.
    pub may_be_assigned: bool,
}

/// A binding, or an assignment to a variable or to a part of it.
pub struct Definition {
    /// The byte offset of the pattern, or of the assigned name.
    pub offset: usize,
    /// The number of the variable that gets a value.
    pub variable: usize,
}

/// A place at which a variable's value is read.
pub struct Use {
    /// The span of the name, or of the macro call or closure that holds it.
    pub span: Span,
    /// The number of the variable that is read.
    pub variable: usize,
    /// For a use in a predicate (a p-use): the decision, and the condition if it has conditions.
    pub predicate: Option<(usize, Option<usize>)>,
}

/// An edit that makes a mark run. The first field is always the number of the mark.
pub enum Insertion {
    /// The mark is a statement at this offset, which must repeat these `cfg` predicates.
    Statement(usize, usize, Vec<String>),
    /// The mark is a statement at this offset, where the function's body starts.
    Function(usize, usize),
    /// The mark runs before this expression, which is the body of the routine with this number.
    Closure(usize, Span, usize),
    /// The mark runs before this expression. The flag tells whether it may be put in parentheses.
    Before(usize, Span, bool),
    /// The mark goes in a new `else` after this block of an `if`.
    Else(usize, Span),
    /// The mark runs when the condition fails of the `while` loop with this body.
    WhileEnds(usize, Span),
    /// The mark runs when a `for` loop runs out of items. The spans are its iterator and itself.
    ForEnds(usize, Span, Span),
    /// The mark runs before the operand at this offset, which follows `&&` (true) or `||` (false).
    Operand(usize, usize, bool),
    /// The mark runs after this expression, if the expression has this value.
    Value(usize, Span, bool),
    /// The mark runs if the `?` after this operand goes on. The next mark runs if it returns.
    Try(usize, Span),
}

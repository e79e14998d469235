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
    /// How many calls are inserted to record branches. Their ids do not depend on any `cfg`.
    pub marks: usize,
    /// For each of those calls, how many fragments of macro input lie around it.
    pub macro_depths: Vec<usize>,
    /// The edits that insert the calls which record branches. Of two on one span, the outer is
    /// first.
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
    /// The decisions whose outcomes cannot be recorded, each with the reason.
    pub unmarked: Vec<Unmeasured>,
}

/// A node of a function's control-flow graph. If it branches, each successor is a [`Step::Mark`];
/// if it has none, the function or closure ends.
pub type Node = GraphNode<Step>;

/// What happens at a control-flow node. Numbers are positions in the lists of [`Branching`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The inserted call with this number runs, to record that a branch was taken.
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
    /// The closure or async block with this index in [`Branching::routines`] is created.
    Closure(usize),
    /// A loop goes back to its head, which is the one successor.
    Repeat,
}

/// A function, closure or async block: a body with its own entry and its own variables.
pub struct Routine {
    /// The byte offset at which the function, closure or async block starts.
    pub offset: usize,
    /// The index of the control-flow node at which the function or closure is entered.
    pub entry: usize,
}

/// A place at which control takes one of several ways, such as an `if`, a `match` or a `?`.
pub struct Decision {
    /// The byte offset of the decision's keyword.
    pub offset: usize,
    /// The index of the function, closure or async block that holds the decision.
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
    /// The id of the inserted call that runs when the arm's pattern matches, before any guard.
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

/// A parameter or a local variable of a function, closure or async block.
pub struct Variable {
    /// The variable's name, as it is written in the source.
    pub name: String,
    /// The index of the function, closure or async block that declares the variable.
    pub routine: usize,
    /// Whether any assignment, compiled or not, names the variable. If not, it is defined once at
    /// most.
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
    /// The span of the variable's name, or of the macro call or closure that holds that name.
    pub span: Span,
    /// The number of the variable that is read.
    pub variable: usize,
    /// For a use in a predicate (a p-use): the decision, and the condition if it has conditions.
    pub predicate: Option<(usize, Option<usize>)>,
}

/// Where to insert a call that records a branch. The first field is always the id of the call.
pub enum Insertion {
    /// The recording call is a statement at this offset, under these `cfg` predicates.
    Statement(usize, usize, Vec<String>),
    /// The recording call is a statement at this offset, where the function's body starts.
    Function(usize, usize),
    /// The recording call runs before this span, the body of the closure with this index.
    Closure(usize, Span, usize),
    /// The recording call runs before this expression, a macro's argument with this routine's index.
    Argument(usize, Span, usize),
    /// The recording call is a statement at this offset, where the statements that a macro is given
    /// start. They are the routine with this index.
    Statements(usize, usize, usize),
    /// The recording call runs before this expression, which may be parenthesised if the flag is
    /// set.
    Before(usize, Span, bool),
    /// The recording call goes in a new `else` after this block of an `if`.
    Else(usize, Span),
    /// The recording call runs when the condition of the `while` loop with this body is false.
    WhileEnds(usize, Span),
    /// The recording call runs when a `for` runs out of items. The spans are its iterator and
    /// itself.
    ForEnds(usize, Span, Span),
    /// The recording call runs before the operand at this offset, after `&&` (true) or `||`
    /// (false).
    Operand(usize, usize, bool),
    /// The recording call runs after this expression, if the expression has this value.
    Value(usize, Span, bool),
    /// The recording call runs if the `?` after this operand goes on. The next id is for its
    /// return.
    Try(usize, Span),
}

//! The decisions of a function, the definitions and uses of its variables, and the paths between.
//!
//! The graph branches only into marks: places at which a call can stand. So a mark that runs tells
//! all that happens up to the next one.

mod conditions;
mod control;
mod variables;
mod walk;

use crate::{Function, Span, Unmeasured};

/// What happens inside one function, nested items aside.
#[derive(Default)]
pub struct Branching {
    /// The graph. What is not compiled lies on no path from an entry.
    pub nodes: Vec<Node>,
    /// The function, and then each closure and async block in it.
    pub routines: Vec<Routine>,
    /// How many marks there are. Their numbers do not depend on what is compiled.
    pub marks: usize,
    /// How to make the marks run. Of two that wrap one span, the outer comes first.
    pub insertions: Vec<Insertion>,
    /// In the order in which they begin.
    pub decisions: Vec<Decision>,
    /// Those of each `match`.
    pub arms: Vec<Arm>,
    /// Each statement, branch and condition, with the node that leads to it. Outer ones come first.
    pub places: Vec<(Span, usize)>,
    /// Parameters and locals.
    pub variables: Vec<Variable>,
    /// Bindings and assignments.
    pub definitions: Vec<Definition>,
    /// Mentions of variables.
    pub uses: Vec<Use>,
    /// The decisions that cannot be marked.
    pub unmarked: Vec<Unmeasured>,
}

/// A node of the graph. If it has several successors, all are marks; if none, the routine ends.
pub struct Node {
    /// What happens here.
    pub step: Step,
    /// Positions in [`Branching::nodes`].
    pub successors: Vec<usize>,
}

/// What happens at a node. Numbers are positions in the lists of [`Branching`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The mark with this number runs.
    Mark(usize),
    /// Paths meet.
    Junction,
    /// A definition gives its variable a value.
    Define(usize),
    /// A use takes that value.
    Use(usize),
    /// The condition of this decision and with this number is evaluated.
    Condition(usize, usize),
    /// This decision has the outcome with this number. For a condition, 1 is true.
    Outcome(usize, usize),
    /// The routine with this position is made into a closure or a future.
    Closure(usize),
    /// A loop goes back to its head, which is the one successor.
    Repeat,
}

/// A body that is called: it has its own entry, and its own variables.
pub struct Routine {
    /// Where it starts.
    pub offset: usize,
    /// The node of its first mark.
    pub entry: usize,
}

/// A place at which control takes one of several ways.
pub struct Decision {
    /// Where it stands.
    pub offset: usize,
    /// Its routine.
    pub routine: usize,
    /// Where each condition leads if it fails, and if it holds. Only `if`, `while` and guards have
    /// conditions.
    pub conditions: Vec<[Next; 2]>,
    /// A guard can be tested several times for one arm.
    pub is_guard: bool,
}

/// An arm of a `match`.
pub struct Arm {
    /// Its pattern, with any guard.
    pub pattern: Span,
    /// The decision, and the outcome that it is.
    pub outcome: (usize, usize),
    /// The mark that runs when the pattern matches, before any guard.
    pub mark: usize,
}

/// What follows a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// The condition with this number.
    Condition(usize),
    /// The value of the whole.
    Outcome(bool),
}

/// A variable of one routine.
pub struct Variable {
    /// As source.
    pub name: String,
    /// The routine that declares it.
    pub routine: usize,
    /// If not, it has at most one definition. It does not depend on what is compiled.
    pub may_be_assigned: bool,
}

/// A binding, or an assignment to a variable or to a part of it.
pub struct Definition {
    /// Where it stands.
    pub offset: usize,
    /// Which one gets a value.
    pub variable: usize,
}

/// A mention of a variable.
pub struct Use {
    /// Where it stands.
    pub span: Span,
    /// Which one is read.
    pub variable: usize,
    /// For a p-use: its decision, and its condition if the decision has any.
    pub predicate: Option<(usize, Option<usize>)>,
}

/// How to make marks run. Numbers are those of the marks.
pub enum Insertion {
    /// A statement can stand at this offset, where it must repeat these predicates.
    Statement(usize, usize, Vec<String>),
    /// Likewise, at the start of the function.
    Function(usize, usize),
    /// Before this expression, which is the body of the routine with this position.
    Closure(usize, Span, usize),
    /// Before this expression, and whether it may be put in parentheses.
    Before(usize, Span, bool),
    /// In an `else` after this block of an `if`, which has none.
    Else(usize, Span),
    /// Where the condition fails of the `while` loop with this body.
    WhileEnds(usize, Span),
    /// Where the `for` loop with this iterator and this whole span runs out of items.
    ForEnds(usize, Span, Span),
    /// Before the operand that starts here, which follows `&&` (true) or `||`.
    Operand(usize, usize, bool),
    /// After this expression, if it has this value.
    Value(usize, Span, bool),
    /// After this operand of `?`: the one mark if it goes on, and the next one if it returns.
    Try(usize, Span),
}

impl Branching {
    /// Walks a function. `redefined` lists the macros that its package defines, and `is_compiled`
    /// tells about the parts that have a `cfg`.
    pub fn of(
        function: &Function,
        redefined: &[String],
        is_compiled: &dyn Fn(&Span) -> bool,
    ) -> Self {
        walk::walk(function, redefined, is_compiled)
    }
}

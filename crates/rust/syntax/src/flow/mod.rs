//! The observation points of a function, the variables in scope at each, and the paths between.

mod captures;
mod control;
mod graph;
mod scope;
mod walk;

use graph::{Event, Graph};
pub(crate) use scope::bindings;

use crate::{Edits, Function, Source, Span, Unmeasured, contains};

/// What happens inside one function, nested items aside.
pub struct Flow {
    /// Outer ones first.
    pub points: Vec<Point>,
    /// The whole body, and then each part that has a `cfg`, outer ones first.
    pub gates: Vec<Gate>,
    /// Where each loop body and closure begins: a [`Placement::Before`] or a [`Placement::Around`].
    pub repeated: Vec<Placement>,
    /// The parts that only tests compile.
    pub test_only: Vec<Span>,
    /// The parts on which `mutants::skip` stands.
    pub skipped: Vec<Span>,
    /// The parts that are left as they are.
    pub unmeasured: Vec<Unmeasured>,
    graph: Graph,
}

/// A place at which the program state is observed.
pub struct Point {
    /// An offset on its line.
    pub offset: usize,
    /// The code that never runs without it.
    pub governs: Span,
    /// How code can be made to run there.
    pub placement: Placement,
    /// The predicates that a statement placed there must repeat.
    pub cfg: Vec<String>,
    /// The variables that are in scope and may be initialised, in the order of declaration.
    pub reads: Vec<Read>,
    node: usize,
}

/// How to run a statement at a point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// A statement can stand at this offset.
    Before(usize),
    /// This expression must become the tail of a block.
    Around(Span),
    /// Before each test of a `while` condition.
    While {
        /// The word `while`.
        keyword: Span,
        /// The loop, from that word on.
        whole: Span,
    },
    /// On entry to a `for` loop. The point for its iterations is a [`Placement::Before`].
    ForEntry {
        /// The loop, with its label.
        whole: Span,
        /// The start of its body.
        body: usize,
    },
    /// After this tail of a loop body, whose temporaries must outlive the body's locals.
    AfterTail(Span),
    /// At the end of a loop body, where a semicolon may be missing.
    End(usize),
}

/// A variable, or in a closure the part of one that it captures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// Tells variables of one name apart.
    pub variable: VariableId,
    /// The variable's name, as source.
    pub name: String,
    /// The path to the part that a closure captures. It is empty for the whole variable.
    pub fields: Vec<String>,
    /// Whether the variable belongs to the code around the closure that reads it.
    pub is_captured: bool,
    /// The predicates under which it exists.
    pub cfg: Vec<String>,
}

/// A variable of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(usize);

/// A part of a function that is compiled under some condition.
pub struct Gate {
    /// Where it is.
    pub span: Span,
    /// Its predicates, and those of the gates around it.
    pub cfg: Vec<String>,
}

impl Read {
    /// The variable with its fields, as source.
    pub fn place(&self) -> String {
        let mut place = self.name.clone();
        for field in &self.fields {
            place += &format!(".{field}");
        }
        place
    }
}

impl Placement {
    /// Counts a step at this start of a loop's body or of a closure.
    pub fn count_step<T>(&self, edits: &mut Edits<T>) {
        let statement = "::__lab::step();";
        match self {
            Self::Around(span) => edits.wrap(span, format!("{{ {statement} ("), ") }"),
            Self::Before(offset) => edits.insert(*offset, statement),
            _ => unreachable!("loops and closures begin with a statement or an expression"),
        }
    }
}

impl Flow {
    /// Walks a function. `redefined` lists the macros that its package defines.
    ///
    /// From edition 2021 on a closure captures fields, and before that whole variables.
    pub fn of(function: &Function, source: &Source, edition: u16, redefined: &[String]) -> Self {
        walk::walk(function, &source.text, edition >= 2021, redefined)
    }

    /// Makes the function tell that it is entered, by this number, and count its steps.
    pub fn count_steps<T>(&self, edits: &mut Edits<T>, function: &Function, number: usize) {
        edits.insert(function.inside.start, format!("::__lab::enter({number});"));
        for start in &self.repeated {
            start.count_step(edits);
        }
    }

    /// The innermost gate around a span.
    pub fn gate_of(&self, span: &Span) -> usize {
        let around = |gate: &Gate| contains(&gate.span, span);
        self.gates.iter().rposition(around).unwrap_or(0)
    }

    /// The points that always run before this span, innermost first.
    pub fn governing(&self, span: &Span) -> Vec<&Point> {
        let around = |point: &&Point| contains(&point.governs, span);
        let mut points: Vec<_> = self.points.iter().rev().filter(around).collect();
        points.sort_by_key(|point| point.governs.len());
        points
    }

    /// This point, and those that surely follow it with no new value for the variable between.
    pub fn until_assigned(&self, point: usize, variable: VariableId) -> Vec<usize> {
        (self.graph).points_until_assigned(self.points[point].node, variable)
    }

    /// Whether the function may still use the value that the variable has at this point.
    pub fn is_live(&self, point: usize, variable: VariableId) -> bool {
        self.graph.is_live(self.points[point].node, variable)
    }

    /// The points to which some path leads, given those that are known to be unreachable.
    pub fn reachable(&self, is_unreachable: impl Fn(usize) -> bool) -> Vec<usize> {
        let is_barrier = |event| matches!(event, Event::Point(point) if is_unreachable(point));
        self.graph.points_from(vec![Graph::ENTRY], is_barrier)
    }

    /// The points that may follow a call which frees or skips memory behind the compiler's back.
    pub fn after_hazards(&self) -> Vec<usize> {
        self.graph.points_from(self.graph.hazards(), |_| false)
    }
}

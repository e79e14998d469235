//! The observation points of a function, and what can be asked about the paths between them.

use super::graph::{Event, Graph};
use super::inputs::{MacroInput, check_rules};
use crate::macros::rules::MacroRules;
use crate::rewrite::edit::Edits;
use crate::source::file::Unmeasured;
use crate::source::function::Function;
use crate::span::{Span, contains};
use crate::walk::scope::VariableId;

/// The places in one function at which its state can be observed. Nested items are left out.
pub struct ObservationPoints {
    /// The observation points, outer ones first.
    pub points: Vec<Point>,
    /// The whole function, and then each part of it that has a `cfg`, outer ones first.
    pub gates: Vec<Gate>,
    /// Where each loop body and closure begins: a [`Placement::Before`] or a [`Placement::Around`].
    pub repeated: Vec<Placement>,
    /// The parts of the function that only tests compile.
    pub test_only: Vec<Span>,
    /// The parts of the function on which `mutants::skip` stands.
    pub skipped: Vec<Span>,
    /// The parts of the function that get no mutants, such as a debug assertion.
    pub unmutated: Vec<Unmeasured>,
    /// The parts of the function that macros are given, outer ones first.
    pub inputs: Vec<MacroInput>,
    pub(super) graph: Graph,
}

/// A place at which the program state is observed, such as the start of a statement.
pub struct Point {
    /// A byte offset on the source line to which this observation point belongs.
    pub offset: usize,
    /// The span of the code that never runs unless this observation point was passed.
    pub governs: Span,
    /// How to insert a statement so that it runs at this observation point.
    pub placement: Placement,
    /// The `cfg` predicates that a statement placed at this point must repeat.
    pub cfg: Vec<String>,
    /// The variables that are in scope and may be initialised, in the order of declaration.
    pub reads: Vec<Read>,
    pub(super) node: usize,
}

/// How to edit the source so that a statement runs at an observation point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The inserted statement goes at this byte offset.
    Before(usize),
    /// The expression in this span is wrapped in a block that starts with the inserted statement.
    Around(Span),
    /// The inserted statement runs before each test of a `while` condition.
    While {
        /// The span of the word `while`.
        keyword: Span,
        /// The span of the loop, from the word `while` on.
        whole: Span,
    },
    /// The inserted statement runs once, on entry to a `for` loop.
    ForEntry {
        /// The span of the loop, with its label.
        whole: Span,
        /// The offset at which the loop's body starts.
        body: usize,
    },
    /// The inserted statement runs after this tail expression of a loop body, whose temporaries
    /// must outlive the body's locals.
    AfterTail(Span),
    /// The inserted statement goes at this end of a loop body, where a semicolon may be missing.
    End(usize),
}

/// A variable read as part of the program state, or in a closure the captured part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// The variable's id, which tells variables of one name apart.
    pub variable: VariableId,
    /// The variable's name, as it is written in the source.
    pub name: String,
    /// The path to the part that a closure captures. It is empty for the whole variable.
    pub fields: Vec<String>,
    /// Whether the variable belongs to the code around the closure that reads it.
    pub is_captured: bool,
    /// The `cfg` predicates under which the variable exists and is not shadowed.
    pub cfg: Vec<String>,
}

/// A part of a function that is compiled only under some `cfg` predicates.
pub struct Gate {
    /// The span of the conditionally compiled code, with its attributes.
    pub span: Span,
    /// The `cfg` predicates that the code is compiled under, those of enclosing code first.
    pub cfg: Vec<String>,
}

impl Read {
    /// The expression that names what is read, such as `a.b.0`.
    pub fn place(&self) -> String {
        let name = std::slice::from_ref(&self.name);
        [name, &self.fields].concat().join(".")
    }
}

impl Placement {
    /// Makes the loop body or closure that starts here count towards the test's step limit.
    pub fn count_step<T>(&self, edits: &mut Edits<T>) {
        let statement = "::__lab::step();";
        match self {
            Self::Around(span) => edits.wrap(span, format!("{{ {statement} ("), ") }"),
            Self::Before(offset) => edits.insert(*offset, statement),
            _ => unreachable!("loops and closures begin with a statement or an expression"),
        }
    }
}

impl ObservationPoints {
    /// Notes the inputs whose instrumentation would have one of these macros pick another rule.
    /// `text` is that of the function's file.
    pub fn check_macro_rules(&mut self, text: &str, rules: &MacroRules) {
        check_rules(&mut self.inputs, text, rules);
    }

    /// Makes the function report its `number` on entry, and count a step in each loop and closure.
    pub fn count_steps<T>(&self, edits: &mut Edits<T>, function: &Function, number: usize) {
        edits.insert(function.inside.start, format!("::__lab::enter({number});"));
        for start in &self.repeated {
            start.count_step(edits);
        }
    }

    /// The position in [`Self::gates`] of the innermost `cfg` region around a span, or 0 for none.
    pub fn gate_of(&self, span: &Span) -> usize {
        let around = |gate: &Gate| contains(&gate.span, span);
        self.gates.iter().rposition(around).unwrap_or(0)
    }

    /// The observation points that always run before this span, innermost first.
    pub fn governing(&self, span: &Span) -> Vec<&Point> {
        let around = |point: &&Point| contains(&point.governs, span);
        let mut points: Vec<_> = self.points.iter().rev().filter(around).collect();
        points.sort_by_key(|point| point.governs.len());
        points
    }

    /// The observation points from `point` on that are reached before the variable is assigned.
    pub fn until_assigned(&self, point: usize, variable: VariableId) -> Vec<usize> {
        let start = self.points[point].node;
        self.graph.points_until_assigned(start, variable)
    }

    /// Whether the function may still use the value that the variable has at this point.
    pub fn is_live(&self, point: usize, variable: VariableId) -> bool {
        let ends = |event| event == Event::Assign(variable) || event == Event::Declare(variable);
        let events = self.graph.events_from(vec![self.points[point].node], ends);
        events.contains(&Event::Use(variable))
    }

    /// The observation points to which some path leads, given those known to be unreachable.
    pub fn reachable(&self, is_unreachable: impl Fn(usize) -> bool) -> Vec<usize> {
        let is_barrier = |event| matches!(event, Event::Point(point) if is_unreachable(point));
        self.graph.points_from(vec![0], is_barrier)
    }

    /// The observation points that may follow an unsafe call which frees or uninitialises memory.
    pub fn after_hazards(&self) -> Vec<usize> {
        let nodes = &self.graph.0;
        let hazards = (0..nodes.len()).filter(|&node| nodes[node].step == Event::Hazard);
        self.graph.points_from(hazards.collect(), |_| false)
    }
}

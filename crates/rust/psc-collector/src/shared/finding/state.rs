//! The state of a walk through one function.

use lab_syntax::{Function, ObservationPoints, Span};

use crate::shared::declarations::Declarations;
use crate::shared::found::{Event, Found, Hook, Target};
use crate::shared::place::Content;

/// Finds the hooks of one function.
pub(crate) struct Finder<'a> {
    pub(super) declarations: &'a Declarations,
    pub(super) file: usize,
    pub(super) function: &'a Function,
    pub(super) flow: &'a ObservationPoints,
    /// The macros that the package defines, which hide the standard ones of the same name.
    pub(super) redefined: &'a [String],
    pub(super) found: Found,
    /// The variables in scope, shadowed ones too, in the order of declaration.
    pub(super) variables: Vec<Variable>,
    /// The offset of each use of a variable, with the span of what the variable was bound to.
    pub(super) sources: Vec<(usize, Span)>,
    /// How many closures and async blocks lie around the code being walked.
    pub(super) depth: usize,
    /// The position of the hook that starts the innermost action around the code being walked.
    pub(super) action: Option<usize>,
    /// The innermost statement or condition around the code being walked.
    pub(super) statement: Span,
    /// The conditions that decide whether the code being walked is reached.
    pub(super) conditions: Vec<Span>,
    /// How many jumps, such as a `return`, the walk has met.
    pub(super) jumps: usize,
}

#[derive(Clone, Default)]
pub(super) struct Variable {
    pub name: String,
    /// The span of the expression that the variable was bound to, or to a part of.
    pub source: Option<Span>,
    /// The place whose cell the variable holds or points to.
    pub cell: Option<Target>,
    /// What the syntax tells of the variable's type.
    pub content: Option<Content>,
    /// Whether the variable is a parameter of the function, or is bound to a closure or a function.
    /// A call of it then calls no callback that was stored.
    pub is_given: bool,
    /// The values of [`Finder::depth`] and [`Finder::action`] at the declaration.
    pub depth: usize,
    pub action: Option<usize>,
}

impl<'a> Finder<'a> {
    /// Prepares to walk a function of the file at this position.
    pub(in crate::shared) fn new(
        declarations: &'a Declarations,
        file: usize,
        (function, flow): (&'a Function, &'a ObservationPoints),
        redefined: &'a [String],
    ) -> Self {
        Self {
            declarations,
            file,
            function,
            flow,
            redefined,
            found: Found::default(),
            variables: Vec::new(),
            sources: Vec::new(),
            depth: 0,
            action: None,
            statement: function.inside.clone(),
            conditions: Vec::new(),
            jumps: 0,
        }
    }

    pub(super) fn add_hook(&mut self, event: Event, offset: usize, obstacle: Option<&'static str>) {
        self.found.hooks.push(Hook {
            event,
            offset,
            obstacle,
            action: self.action,
            reaches: Vec::new(),
        });
    }

    /// Calls `walk`, and then takes the variables that it declared out of scope.
    pub(super) fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let count = self.variables.len();
        walk(self);
        self.variables.truncate(count);
    }

    /// Calls `walk` for the statement or the condition in this span.
    pub(super) fn in_statement(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.statement, span);
        walk(self);
        self.statement = outer;
    }

    /// Calls `walk` for code that a condition guards. If that code jumps, the condition also guards
    /// what follows.
    pub(super) fn guarded(&mut self, condition: Span, walk: impl FnOnce(&mut Self)) {
        let (count, jumps) = (self.conditions.len(), self.jumps);
        self.conditions.push(condition);
        walk(self);
        if self.jumps == jumps {
            self.conditions.truncate(count);
        }
    }
}

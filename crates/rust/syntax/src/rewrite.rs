//! The dialogue with the compiler: write everything, then withdraw what it rejects.

use std::collections::HashSet;

use crate::{Edits, Flow, Function, Rendered, Span, Text, contains};

/// What the compiler says about one rewritten file. Spans are offsets into that file.
#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    /// The error code or the lint's name.
    pub code: String,
    /// What it is about.
    pub primary: Vec<Span>,
    /// What else it points at.
    pub secondary: Vec<Span>,
}

/// One file's instrumentation, which can give way.
///
/// It is made of units, such as functions, that can be switched off to find the cause of an error.
pub trait Rewrite {
    /// How many units there are.
    fn units(&self) -> usize;

    /// The file with its first `units` instrumented. Takes the slots it needs from `next_slot` on.
    fn render(&mut self, units: usize, next_slot: &mut u32) -> String;

    /// Withdraws what an error in the last rendering points at. False if it points at nothing.
    fn withdraw(&mut self, error: &Diagnostic) -> bool;

    /// The unit in which an error lies, if it lies in just one.
    fn unit_at(&self, error: &Diagnostic) -> Option<usize>;

    /// Instruments a unit less. False if nothing is left of it.
    fn retreat(&mut self, unit: usize) -> bool;

    /// Learns from a warning of the build that succeeded. False if it is about nothing of ours.
    fn note(&mut self, warning: &Diagnostic) -> bool;
}

/// Learns which code is compiled, without evaluating a `cfg`.
///
/// A use of a deprecated constant stands for each function and for each `cfg` within it. The
/// compiler warns of exactly those uses that it compiles.
#[derive(Default)]
pub struct Markers {
    seen: HashSet<(usize, usize)>,
}

impl Diagnostic {
    /// All its spans, primary ones first.
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.primary.iter().chain(&self.secondary)
    }

    /// The position of the one function that it points into. Of several, any may be the cause.
    pub fn function_among<T>(
        &self,
        functions: &[&Function],
        rendered: &Rendered<T>,
    ) -> Option<usize> {
        let mut found = self.spans().filter_map(|span| {
            let span = rendered.original(span);
            functions.iter().rposition(|it| contains(&it.span, &span))
        });
        found.next().filter(|&first| found.all(|it| it == first))
    }
}

impl Markers {
    /// Marks a function. `tag` receives the number of each of its gates.
    pub fn place<T>(
        edits: &mut Edits<T>,
        function: &Function,
        flow: &Flow,
        tag: impl Fn(usize) -> T,
    ) {
        for (number, gate) in flow.gates.iter().enumerate() {
            let marker = format!("{}let _ = ::__lab::COMPILED;", Self::cfg(&gate.cfg));
            edits.insert(function.inside.start, Text::tagged(marker, tag(number)));
        }
    }

    /// The attribute that holds where all these predicates do.
    pub fn cfg(predicates: &[String]) -> String {
        match predicates {
            [] => String::new(),
            _ => format!("#[cfg(all({}))] ", predicates.join(", ")),
        }
    }

    /// Records the warning for a marker.
    pub fn saw(&mut self, function: usize, gate: usize) {
        self.seen.insert((function, gate));
    }

    /// Whether this span of a function is compiled.
    pub fn is_compiled(&self, function: usize, flow: &Flow, span: &Span) -> bool {
        self.seen.contains(&(function, flow.gate_of(span)))
    }
}

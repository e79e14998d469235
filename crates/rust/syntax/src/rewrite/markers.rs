//! Lets the compiler tell which code it compiles.

use std::collections::HashSet;

use super::edit::{Edits, Text};
use crate::points::found::ObservationPoints;
use crate::source::function::Function;
use crate::span::Span;

/// Learns which code is compiled, without evaluating a `cfg`.
///
/// A use of a deprecated constant stands for each function and for each `cfg` within it. The
/// compiler warns of exactly those uses that it compiles.
#[derive(Default)]
pub struct Markers {
    seen: HashSet<(usize, usize)>,
}

impl Markers {
    /// Inserts a use of a deprecated constant for a function and for each `cfg` region in it, so
    /// that warnings show which are compiled. `tag` labels each use by the region's number. It
    /// must be the function's first edit, as it also adds the braces that a body may lack.
    pub fn place<T>(
        edits: &mut Edits<T>,
        function: &Function,
        points: &ObservationPoints,
        tag: impl Fn(usize) -> T,
    ) {
        if function.lacks_braces {
            edits.insert(function.inside.start, Text::tagged("{ ", tag(0)));
            edits.insert(function.inside.end, Text::tagged(" }", tag(0)));
        }
        for (number, gate) in points.gates.iter().enumerate() {
            let marker = format!("{}let _ = ::__lab::COMPILED;", Self::cfg(&gate.cfg));
            edits.insert(function.inside.start, Text::tagged(marker, tag(number)));
        }
    }

    /// The `#[cfg]` attribute that holds where all these predicates do. It is empty for none.
    pub fn cfg(predicates: &[String]) -> String {
        match predicates {
            [] => String::new(),
            _ => format!("#[cfg(all({}))] ", predicates.join(", ")),
        }
    }

    /// Records that a warning has shown the `cfg` region `gate` of this function to be compiled.
    pub fn saw(&mut self, function: usize, gate: usize) {
        self.seen.insert((function, gate));
    }

    /// Whether a span of the function with this number is compiled, by the warnings seen.
    pub fn is_compiled(&self, function: usize, points: &ObservationPoints, span: &Span) -> bool {
        self.seen.contains(&(function, points.gate_of(span)))
    }
}

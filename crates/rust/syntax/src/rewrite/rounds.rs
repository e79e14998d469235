//! Rounds of compilation: write everything, then withdraw what the compiler rejects.

use super::edit::Rendered;
use crate::source::function::Function;
use crate::span::{Span, contains};

/// The errors of the borrow checker that a switch or a probe causes far from where it stands.
const OF_BORROWING: [&str; 11] = [
    "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0510", "E0597",
    "E0716",
];

/// An error or a warning of the compiler about one rewritten file. Spans are offsets into that
/// file.
#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    /// The error code or the lint's name.
    pub code: String,
    /// The first line of the message, such as `error[E0308]: mismatched types`.
    pub headline: String,
    /// The spans of the code that the message is about.
    pub primary: Vec<Span>,
    /// The other spans at which the message points, such as an earlier borrow.
    pub secondary: Vec<Span>,
    /// Whether the message also points into the rules of one of the project's macros, in any file.
    pub is_in_macro: bool,
}

/// The instrumentation of one file, from which the parts that do not compile can be withdrawn.
///
/// It is made of units, such as functions, that can be switched off to find the cause of an error.
pub trait Rewrite {
    /// How many parts, such as functions, the file has that can be instrumented separately.
    fn units(&self) -> usize;

    /// Writes the file with its first `units` functions or types instrumented. It takes the indices
    /// that it needs in the runtime's shared table from `next_slot` on.
    fn render(&mut self, units: usize, next_slot: &mut u32) -> String;

    /// Removes the instrumentation that a compiler error points at. False if it points at none.
    fn withdraw(&mut self, error: &Diagnostic) -> bool;

    /// Whether something is written only to draw errors.
    fn expects_errors(&self) -> bool {
        false
    }

    /// Removes what is written only to draw errors, as a search for the cause of another would trip
    /// over it.
    fn drop_expected_errors(&mut self) {}

    /// Whether an error points into code that the instrumentation has copied.
    fn lies_in_copy(&self, _error: &Diagnostic) -> bool {
        false
    }

    /// The index of the instrumented function in which an error lies, if it lies in just one.
    fn unit_at(&self, error: &Diagnostic) -> Option<usize>;

    /// Reduces the instrumentation of the function or type `unit` by a step. False if it has none.
    fn retreat(&mut self, unit: usize) -> bool;

    /// Learns from a warning of the build that succeeded. False if the instrumentation did not
    /// cause it.
    fn note(&mut self, warning: &Diagnostic) -> bool;

    /// Withdraws the instrumentation that a macro has not simply compiled, once all warnings are
    /// noted. `is_quoted` tells whether a name shows as text in the built files. False if all stays.
    fn review(&mut self, is_quoted: &dyn Fn(&str) -> bool) -> bool;
}

impl Diagnostic {
    /// All the spans at which the message points, primary ones first.
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.primary.iter().chain(&self.secondary)
    }

    /// Whether it is an error of the borrow checker, whose cause may lie anywhere in the function.
    pub fn is_of_borrowing(&self) -> bool {
        OF_BORROWING.contains(&self.code.as_str())
    }

    /// The position of the function into which the message points. `None` if it points into
    /// several, as any of them may be the cause.
    pub fn function_among<T>(
        &self,
        functions: &[&Function],
        rendered: &Rendered<T>,
    ) -> Option<usize> {
        let mut found = self.spans().filter_map(|span| {
            let span = rendered.original(span);
            functions
                .iter()
                .rposition(|function| contains(&function.span, &span))
        });
        found
            .next()
            .filter(|&first| found.all(|other| other == first))
    }
}

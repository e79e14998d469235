//! Lets the compiler tell which struct a field belongs to, wherever the code names it.
//!
//! Each field that may be traced is declared deprecated, with its number as the note. The compiler
//! then warns of each mention that it compiles, also in code that never runs.

use std::collections::BTreeSet;

use lab_syntax::{Diagnostic, Edits, Rendered, Span, Text};

const NOTE: &str = "__lab_field_";

/// The fields that one file declares, and the mentions of any field in it.
#[derive(Default)]
pub(crate) struct Mentions {
    /// The offset and the number of each field that is declared deprecated.
    pub marked: Vec<(usize, usize)>,
    /// The start and the end of each mention, and the number of its field.
    seen: BTreeSet<(usize, usize, usize)>,
}

impl Mentions {
    /// Marks the fields of the type in this span. `tag` labels an attribute by its offset.
    pub fn mark<T>(&self, definition: &Span, edits: &mut Edits<T>, tag: impl Fn(usize) -> T) {
        for &(offset, field) in &self.marked {
            if definition.contains(&offset) {
                let attribute = format!(" #[deprecated = \"{NOTE}{field}\"] ");
                edits.insert(offset, Text::tagged(attribute, tag(offset)));
            }
        }
    }

    /// Stops marking the fields in a span. False if none was marked.
    pub fn unmark(&mut self, span: &Span) -> bool {
        let count = self.marked.len();
        self.marked.retain(|(offset, _)| !span.contains(offset));
        self.marked.len() < count
    }

    /// Learns from a warning. False if it is not about a marked field.
    pub fn note<T>(&mut self, warning: &Diagnostic, rendered: &Rendered<T>) -> bool {
        let note = warning.headline.rsplit_once(NOTE);
        let Some(field) = note.and_then(|(_, number)| number.parse().ok()) else {
            return false;
        };
        // A mention in inserted text shrinks to nothing.
        if let Some(span) = warning.primary.first().map(|span| rendered.original(span))
            && !span.is_empty()
        {
            self.seen.insert((span.start, span.end, field));
        }
        true
    }

    /// The span and the field of each mention that starts in a span.
    pub fn within(&self, span: &Span) -> Vec<(Span, usize)> {
        let seen = self.seen.range((span.start, 0, 0)..(span.end, 0, 0));
        Vec::from_iter(seen.map(|&(start, end, field)| (start..end, field)))
    }
}

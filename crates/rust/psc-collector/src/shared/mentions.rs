//! Lets the compiler tell which field or method a name means, wherever the code has it.
//!
//! Each that may be traced is declared deprecated, with its number in the note. The compiler then
//! warns of each mention that it compiles, also in code that never runs.

use std::collections::BTreeSet;

use lab_syntax::{Diagnostic, Edits, Rendered, Span, Text};

/// The fields or the methods that one file declares, and the mentions of any such in it.
pub(crate) struct Mentions {
    /// What stands before the number in a note.
    prefix: &'static str,
    /// The offset and the number of each declaration that is deprecated.
    pub marked: Vec<(usize, usize)>,
    /// The start and the end of each mention, and the number of what it means.
    seen: BTreeSet<(usize, usize, usize)>,
}

impl Mentions {
    pub fn new(prefix: &'static str) -> Self {
        Self {
            prefix,
            marked: Vec::new(),
            seen: BTreeSet::new(),
        }
    }

    /// Marks the declarations in this span. `tag` labels an attribute by its offset.
    pub fn mark<T>(&self, span: &Span, edits: &mut Edits<T>, tag: impl Fn(usize) -> T) {
        for &(offset, number) in &self.marked {
            if span.contains(&offset) {
                let attribute = format!(" #[deprecated = \"{}{number}\"] ", self.prefix);
                edits.insert(offset, Text::tagged(attribute, tag(offset)));
            }
        }
    }

    /// Stops marking the declarations in a span. False if none was marked.
    pub fn unmark(&mut self, span: &Span) -> bool {
        let count = self.marked.len();
        self.marked.retain(|(offset, _)| !span.contains(offset));
        self.marked.len() < count
    }

    /// Learns from a warning. False if it is not about a marked declaration.
    pub fn note<T>(&mut self, warning: &Diagnostic, rendered: &Rendered<T>) -> bool {
        let note = warning.headline.rsplit_once(self.prefix);
        let Some(number) = note.and_then(|(_, number)| number.parse().ok()) else {
            return false;
        };
        // A mention in inserted text shrinks to nothing.
        if let Some(span) = warning.primary.first().map(|span| rendered.original(span))
            && !span.is_empty()
        {
            self.seen.insert((span.start, span.end, number));
        }
        true
    }

    /// The span of each mention that starts in a span, and the number of what it means.
    pub fn within(&self, span: &Span) -> Vec<(Span, usize)> {
        let seen = self.seen.range((span.start, 0, 0)..(span.end, 0, 0));
        Vec::from_iter(seen.map(|&(start, end, number)| (start..end, number)))
    }
}

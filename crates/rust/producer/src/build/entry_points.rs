//! Wraps the entry points of a proc macro, so that the runtime sees each expansion.

use lab_syntax::{Diagnostic, EntryPoint, Rewrite, Span};

/// The instrumentation of a file, and around it that of the file's entry points.
pub(super) struct WithEntryPoints<R> {
    pub inner: R,
    is_macro_root: bool,
    /// Where each insertion lies in the last rendered text, in order.
    inserted: Vec<Span>,
}

impl<R> WithEntryPoints<R> {
    pub fn new(inner: R, is_macro_root: bool) -> Self {
        Self {
            inner,
            is_macro_root,
            inserted: Vec::new(),
        }
    }

    /// Moves the code of each entry point into a function inside it. The attributes and the name
    /// stay in place, as the names of doctests depend on them.
    fn wrap(&mut self, text: &str) -> String {
        let (mut wrapped, mut copied) = (String::new(), 0);
        self.inserted.clear();
        for entry in EntryPoint::all_in(text) {
            let stream = &entry.stream_type;
            let inputs = &["__lab_first", "__lab_second"][..entry.inputs];
            let parameters = Vec::from_iter(inputs.iter().map(|name| format!("{name}: {stream}")));
            let opening = format!("({}) -> {stream} {{ fn __lab_entry", parameters.join(", "));
            let closing = format!(" ::__lab::expand!(__lab_entry, {}) }}", inputs.join(", "));
            for (offset, insertion) in [(entry.parameters, opening), (entry.end, closing)] {
                wrapped += &text[copied..offset];
                copied = offset;
                self.inserted
                    .push(wrapped.len()..wrapped.len() + insertion.len());
                wrapped += &insertion;
            }
        }
        wrapped + &text[copied..]
    }

    /// A message of the compiler with the offsets that it would have without the insertions.
    fn unwrapped(&self, message: &Diagnostic) -> Diagnostic {
        let offset = |at: usize| {
            let before =
                |insertion: &Span| at.clamp(insertion.start, insertion.end) - insertion.start;
            at - self.inserted.iter().map(before).sum::<usize>()
        };
        let mut message = message.clone();
        for span in message.primary.iter_mut().chain(&mut message.secondary) {
            *span = offset(span.start)..offset(span.end);
        }
        message
    }
}

impl<R: Rewrite> Rewrite for WithEntryPoints<R> {
    fn units(&self) -> usize {
        self.inner.units()
    }

    fn render(&mut self, units: usize, next_slot: &mut u32) -> String {
        let text = self.inner.render(units, next_slot);
        if self.is_macro_root {
            self.wrap(&text)
        } else {
            text
        }
    }

    fn withdraw(&mut self, error: &Diagnostic) -> bool {
        self.inner.withdraw(&self.unwrapped(error))
    }

    fn expects_errors(&self) -> bool {
        self.inner.expects_errors()
    }

    fn drop_expected_errors(&mut self) {
        self.inner.drop_expected_errors();
    }

    fn lies_in_copy(&self, error: &Diagnostic) -> bool {
        self.inner.lies_in_copy(&self.unwrapped(error))
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<usize> {
        self.inner.unit_at(&self.unwrapped(error))
    }

    fn retreat(&mut self, unit: usize) -> bool {
        self.inner.retreat(unit)
    }

    fn note(&mut self, warning: &Diagnostic) -> bool {
        self.inner.note(&self.unwrapped(warning))
    }

    fn review(&mut self, is_quoted: &dyn Fn(&str) -> bool) -> bool {
        self.inner.review(is_quoted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_in_a_wrapped_body_points_at_the_same_code_without_the_wrapping() {
        let text = "#[proc_macro] pub fn a(x: T) -> T { bad }\nfn b() { worse }";
        let mut rewrite = WithEntryPoints::new((), true);
        let wrapped = rewrite.wrap(text);
        assert_eq!(wrapped.lines().count(), 2);
        for word in ["bad", "worse"] {
            let start = wrapped.find(word).unwrap();
            let mut error = Diagnostic::default();
            error.primary.push(start..start + word.len());
            assert_eq!(&text[rewrite.unwrapped(&error).primary[0].clone()], word);
        }
    }
}

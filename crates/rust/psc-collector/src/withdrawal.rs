//! Takes back the hooks of shared state that the compiler rejects, at no cost to the probes.

use lab_syntax::{Diagnostic, Span};
use tracing::debug;

use crate::function::Tag;
use crate::probes::Probes;

/// The errors for a move out of a place that a hook borrows, and for a change through that borrow.
/// Such a borrow is shared, and so hinders no probe.
const OF_SHARED_BORROW: [&str; 3] = ["E0507", "E0594", "E0596"];

impl Probes<'_> {
    /// Withdraws the hook, or the mark on a field, that has caused an error. False if none has.
    pub(crate) fn withdraw_hook(&mut self, error: &Diagnostic) -> bool {
        let tag_at = |span: &Span| self.rendered.tag_at(span).copied();
        let (function, hook, may_hinder) = match error.primary.first().and_then(tag_at) {
            Some(Tag::FieldMark(offset)) => {
                self.mentions.unmark(&(offset..offset + 1));
                return true;
            }
            Some(Tag::Hook(function, hook) | Tag::HookCheck(function, hook)) => {
                (function, hook, false)
            }
            Some(_) => return false,
            // A probe that reads what the code has borrowed is at fault, with or without hooks.
            None if error
                .spans()
                .any(|span| matches!(tag_at(span), Some(Tag::Read(_)))) =>
            {
                return false;
            }
            None => {
                let spans = error.spans().filter(|span| !span.is_empty());
                let mut ends =
                    spans.flat_map(|span| [span.start..span.start + 1, span.end - 1..span.end]);
                let Some((function, hook)) = ends.find_map(|end| match tag_at(&end)? {
                    Tag::Hook(function, hook) => Some((function, hook)),
                    _ => None,
                }) else {
                    return false;
                };
                (
                    function,
                    hook,
                    !OF_SHARED_BORROW.contains(&error.code.as_str()),
                )
            }
        };
        let probed = &mut self.functions[function];
        debug!(
            function = probed.function.name,
            code = error.code,
            "withdrew a hook"
        );
        probed.hooks.withdraw(hook);
        probed.retries_reads |= may_hinder;
        true
    }
}

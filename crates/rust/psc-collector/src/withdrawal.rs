//! Takes back the hooks of shared state that the compiler rejects, at no cost to the probes.

use lab_syntax::{Diagnostic, Span};
use tracing::debug;

use crate::function::Tag;
use crate::probes::Probes;

/// The errors for a move out of a place that a hook borrows, and for a change through that borrow.
/// Such a borrow is shared, and so hinders no probe.
const OF_SHARED_BORROW: [&str; 3] = ["E0507", "E0594", "E0596"];

impl Probes<'_> {
    /// Withdraws the hook, or the mark on a field or a method, that has caused an error. False if none has.
    pub(crate) fn withdraw_hook(&mut self, error: &Diagnostic) -> bool {
        let tag_at = |span: &Span| self.rendered.tag_at(span).copied();
        let has_probe = error
            .spans()
            .any(|span| matches!(tag_at(span), Some(Tag::Read(_))));
        let (function, hook, may_hinder) = match error.primary.first().and_then(tag_at) {
            Some(Tag::Deprecation(offset)) => {
                self.mentions.unmark(&(offset..offset + 1));
                self.listener_calls.unmark(&(offset..offset + 1));
                return true;
            }
            // A probe that prolongs a borrow mostly fails at the access itself too, and then goes.
            Some(Tag::Hook(function, hook))
                if has_probe && self.functions[function].hooks.spare(hook) =>
            {
                return true;
            }
            Some(Tag::Hook(function, hook) | Tag::HookCheck(function, hook)) => {
                (function, hook, false)
            }
            Some(_) => return false,
            // A probe that reads what the code has borrowed is at fault, with or without hooks.
            None if has_probe => return false,
            None => {
                let Some((function, hook)) = error.spans().find_map(|span| self.hook_at_ends(span))
                else {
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

    /// The function and the position of a hook in which a span starts or ends, or that wraps just it.
    fn hook_at_ends(&self, span: &Span) -> Option<(usize, usize)> {
        let hook_at = |offset: usize| match self.rendered.tag_at(&(offset..offset + 1))? {
            Tag::Hook(function, hook) => Some((*function, *hook)),
            _ => None,
        };
        let (before, last) = (span.start.checked_sub(1)?, span.end.checked_sub(1)?);
        let around = hook_at(before).filter(|hook| hook_at(span.end) == Some(*hook));
        hook_at(span.start).or(hook_at(last)).or(around)
    }
}

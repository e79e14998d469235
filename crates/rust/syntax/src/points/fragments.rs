//! Places observation points in the input of a macro that is not known.

use std::mem;

use proc_macro2::{TokenStream, TokenTree};

use super::inputs::{MacroInput, STRINGIFIED, Shape};
use super::state::PointFinder;
use crate::macros::fragments::{Code, fragments};
use crate::macros::standard::{is_debug_assertion, printed_condition, prints_its_input};
use crate::source::function::MacroCall;
use crate::span::Span;
use crate::tokens::text::last_name;

impl PointFinder<'_> {
    /// Walks each fragment like a closure, as the macro may put it into one. The closures around the
    /// call learn nothing from it, as the macro may just as well drop it.
    pub(super) fn macro_input(&mut self, call: &syn::Macro) {
        let fragments = fragments(call);
        if fragments.is_empty() {
            return;
        }
        let place = MacroCall::of(call);
        if is_debug_assertion(call) {
            self.leave_out(place.arguments.clone(), "it is a debug assertion");
        }
        let closures = mem::take(&mut self.state.open_closures);
        let was_in_fragment = mem::replace(&mut self.state.is_in_fragment, true);
        let obstacle = prints_its_input(call).then_some(STRINGIFIED);
        let message = self.message_for(call);
        for fragment in &fragments {
            let (span, shape, arm) = match &fragment.code {
                Code::Statements(_, span) => (span.clone(), Shape::Statements, None),
                Code::Expression(body) if fragment.is_arm => (
                    self.function.span_with_attributes(body),
                    Shape::Arm,
                    Some(body),
                ),
                Code::Expression(value) => (
                    self.function.span_with_attributes(value),
                    Shape::Expression,
                    None,
                ),
            };
            let input = MacroInput::new(span, shape, place.clone());
            self.state.inputs.push(MacroInput {
                obstacle,
                message: message.clone(),
                // A `const fn` cannot hold the call by which a tracer rules out a constant.
                needs_copies: self.function.signature.constness.is_some(),
                ..input
            });
            self.capturing(|finder| {
                finder.fragment(fragment, |finder| {
                    if let Some(body) = arm {
                        finder.point_before_body(body);
                    }
                });
            });
        }
        (self.state.open_closures, self.state.is_in_fragment) = (closures, was_in_fragment);
    }

    /// Spells out the message of an assertion that has none, so that probes in its condition do not
    /// show there. rustc may space that message otherwise, so a condition of one line, which has no
    /// line to lose, gets none.
    fn message_for(&self, call: &syn::Macro) -> Option<(usize, String)> {
        let span = self.function.span_of(&printed_condition(call)?);
        let condition = &self.state.text[span.clone()];
        if !condition.contains('\n') || self.redefined.contains(&last_name(&call.path)) {
            return None;
        }
        let mut message = format!("assertion failed: {}", unwrapped(condition)?);
        if self.state.formats_messages {
            message = message.replace('{', "{{").replace('}', "}}");
        }
        Some((span.end, format!(", {message:?}")))
    }
}

/// Puts code on one line as its author spaced it, with no comment, and no gap before a `.`.
fn unwrapped(code: &str) -> Option<String> {
    let (mut line, mut end) = (String::new(), 0);
    for span in token_spans(code.parse().ok()?) {
        let token = code.get(span.clone())?;
        if span.start > end && token != "." {
            line.push(' ');
        }
        line += token;
        end = span.end;
    }
    Some(line)
}

/// The span of each token and bracket, in order.
fn token_spans(tokens: TokenStream) -> Vec<Span> {
    let mut spans = Vec::new();
    for token in tokens {
        if let TokenTree::Group(group) = token {
            spans.push(group.span_open().byte_range());
            spans.extend(token_spans(group.stream()));
            spans.push(group.span_close().byte_range());
        } else {
            spans.push(token.span().byte_range());
        }
    }
    spans
}

//! Places observation points in the input of a macro that is not known.

use std::mem;

use super::inputs::{MacroInput, STRINGIFIED, Shape};
use super::state::PointFinder;
use crate::macros::fragments::{Code, fragments};
use crate::macros::standard::{is_debug_assertion, prints_its_input};
use crate::source::function::MacroCall;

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
}

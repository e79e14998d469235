//! The parts of a function that a macro is given, and so may treat as anything but code.

use std::collections::HashMap;

use crate::macros::rules::{Choice, MacroRules};
use crate::rewrite::edit::Edits;
use crate::source::function::{Function, MacroCall, Origin};
use crate::span::Span;

pub(crate) const STRINGIFIED: &str = "a macro turns it into text";
const MATCHED: &str = "a macro picks its rule by these tokens";
const EXPORTED: &str = "the doctests of edition 2015 could not expand it with instrumentation";
/// Each check parses the whole call, so a call with more inputs than this gets one check for all.
const MAX_CHECKED_ALONE: usize = 16;

/// Code that a macro is given: a fragment within a function, or the function's whole body.
pub struct MacroInput {
    /// The span of the code.
    pub span: Span,
    /// Whether no switch can stand here, as when a mutant may pick another rule of the macro.
    pub needs_copies: bool,
    pub(crate) shape: Shape,
    pub(crate) call: MacroCall,
    /// Why the code must keep its tokens, if that is known before any build.
    pub(crate) obstacle: Option<&'static str>,
    /// The offset and the text of an argument that keeps an assertion from printing the code.
    pub(crate) message: Option<(usize, String)>,
}

/// What a [`MacroInput`] is, which decides what instrumentation does to its outer tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Body,
    Statements,
    Arm,
    Expression,
}

impl MacroInput {
    pub(crate) fn new(span: Span, shape: Shape, call: MacroCall) -> Self {
        Self {
            span,
            shape,
            call,
            needs_copies: false,
            obstacle: None,
            message: None,
        }
    }

    /// The body of a function that a macro is given, or that is a macro's rule. `None` for any other.
    pub(super) fn of_body(function: &Function, edition: u16) -> Option<Self> {
        let span = function.inside.clone();
        let Origin::MacroRule { is_exported } = function.origin else {
            return Some(Self::new(span, Shape::Body, function.call.clone()?));
        };
        let call = MacroCall {
            name: String::new(),
            span: span.clone(),
            arguments: span.clone(),
        };
        Some(Self {
            obstacle: (is_exported && edition == 2015).then_some(EXPORTED),
            ..Self::new(span, Shape::Body, call)
        })
    }

    /// Acts on what instrumentation does to the macro's choice of a rule.
    fn respect(&mut self, choice: Choice) {
        let has_own_braces = matches!(self.shape, Shape::Body | Shape::Statements)
            && self.span != self.call.arguments;
        match choice {
            Choice::Fixed => {}
            Choice::Kept => self.needs_copies |= !has_own_braces,
            // A block is one token, which such macros pass along whole.
            Choice::PassedOn if has_own_braces => {}
            Choice::PassedOn | Choice::Changed => self.obstacle = Some(MATCHED),
        }
    }
}

/// Notes the inputs whose instrumentation would have a macro pick another rule. `text` is the file's.
pub(super) fn check_rules(inputs: &mut [MacroInput], text: &str, rules: &MacroRules) {
    let mut by_call: HashMap<Span, Vec<&mut MacroInput>> = HashMap::new();
    for input in inputs {
        by_call
            .entry(input.call.arguments.clone())
            .or_default()
            .push(input);
    }
    for of_call in by_call.values_mut() {
        let count = of_call.len();
        let together = if count > MAX_CHECKED_ALONE { count } else { 1 };
        for group in of_call.chunks_mut(together) {
            let call = &group[0].call;
            let original = &text[call.arguments.clone()];
            let choice = rules.choice(&call.name, original, || instrumented(group, text));
            for input in group {
                input.respect(choice);
            }
        }
    }
}

/// The arguments of one call, with a stand-in for instrumentation in each of these inputs.
fn instrumented(inputs: &[&mut MacroInput], text: &str) -> String {
    let mut edits = Edits::<()>::default();
    for input in inputs {
        let (open, close) = match input.shape {
            Shape::Body | Shape::Statements => (" let _ = (); ", ""),
            Shape::Arm => ("{ let _ = (); (", ") }"),
            Shape::Expression => ("({ let _ = (); (", ") })"),
        };
        edits.wrap(&input.span, open, close);
    }
    edits.apply(text, inputs[0].call.arguments.clone()).text
}

//! The parts of a function that a macro is given, and so may treat as anything but code.

use crate::macros::rules::{Choice, MacroRules};
use crate::source::function::{Function, MacroCall, Origin};
use crate::span::Span;

pub(crate) const STRINGIFIED: &str = "a macro turns it into text";
const MATCHED: &str = "a macro picks its rule by these tokens";
const EXPORTED: &str = "the doctests of edition 2015 could not expand it with instrumentation";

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

    /// Notes whether instrumentation would have the macro pick another rule. `text` is the file's.
    pub(super) fn check_rules(&mut self, text: &str, rules: &MacroRules) {
        let (arguments, span) = (&self.call.arguments, &self.span);
        let (open, close) = match self.shape {
            Shape::Body | Shape::Statements => (" let _ = (); ", ""),
            Shape::Arm => ("{ let _ = (); (", ") }"),
            Shape::Expression => ("({ let _ = (); (", ") })"),
        };
        let changed = || {
            let around = |part: Span| text.get(part).unwrap_or_default();
            let (before, after) = (arguments.start..span.start, span.end..arguments.end);
            [
                around(before),
                open,
                &text[span.clone()],
                close,
                around(after),
            ]
            .concat()
        };
        let has_own_braces =
            matches!(self.shape, Shape::Body | Shape::Statements) && span != arguments;
        match rules.choice(&self.call.name, &text[arguments.clone()], changed) {
            Choice::Fixed => {}
            Choice::Kept => self.needs_copies |= !has_own_braces,
            // A block is one token, which such macros pass along whole.
            Choice::PassedOn if has_own_braces => {}
            Choice::PassedOn | Choice::Changed => self.obstacle = Some(MATCHED),
        }
    }
}

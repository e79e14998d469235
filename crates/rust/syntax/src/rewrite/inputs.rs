//! Lets the compiler tell what a macro does with the code that it is given.
//!
//! Instrumentation in a macro's input carries a *tracer*: a statement that draws a warning where it
//! is compiled, is an error in a constant, and shows in the built files if it is turned into text.

use std::collections::{BTreeSet, HashSet};

use super::edit::{Edits, Rendered};
use super::rounds::Diagnostic;
use crate::points::inputs::{MacroInput, STRINGIFIED, Shape};
use crate::span::{Span, contains};

/// How the name of each tracer starts. Two numbers follow, each ended by an underscore.
pub const TRACER_PREFIX: &str = "QUOTED_BY_MACRO_";
const TRACER_VALUE: &str = " = ::__lab::COMPILED";
/// An expression that no constant may evaluate.
const RUN_TIME_CALL: &str = "(|| ())()";

const REJECTED: &str = "a macro does not accept it with instrumentation";
const MISPLACED: &str = "a macro loses its place in the source";

/// What is known of one [`MacroInput`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputState {
    /// Nothing speaks against instrumenting the input.
    Open,
    /// The input is code, or may be, but must keep its tokens for this reason.
    Closed(&'static str),
    /// The compiler evaluates the input, so it has no lines, and no switch works in it.
    Constant,
    /// The macro does not compile the input: it drops it, or takes it for data.
    Data,
}

/// What the warnings of one successful build say about the tracers of a file.
#[derive(Default)]
pub struct Tracers {
    compiled: HashSet<String>,
    /// The places of the other warnings of deprecation, in the original text.
    strays: Vec<Span>,
}

/// The state of each [`MacroInput`] of one function, over the rounds of compilation.
pub struct InputStates<'a> {
    inputs: &'a [MacroInput],
    states: Vec<InputState>,
    /// Whether the last rendering put a tracer into each input.
    is_traced: Vec<bool>,
    /// A number that tells this function's tracers from those of others.
    number: u32,
}

impl Tracers {
    /// Learns from a warning. False if no tracer drew it.
    pub fn note<T>(&mut self, warning: &Diagnostic, rendered: &Rendered<T>) -> bool {
        let Some(span) = warning
            .primary
            .first()
            .filter(|_| warning.code == "deprecated")
        else {
            return false;
        };
        let before = rendered.text.get(..span.end).unwrap_or_default();
        match before
            .strip_suffix(TRACER_VALUE)
            .and_then(|rest| rest.rsplit(' ').next())
        {
            Some(name) if name.starts_with(TRACER_PREFIX) => {
                self.compiled.insert(name.into());
                true
            }
            _ => {
                self.strays.push(rendered.original(span));
                false
            }
        }
    }
}

impl<'a> InputStates<'a> {
    /// Starts with each input open, unless it has a known obstacle.
    pub fn new(inputs: &'a [MacroInput]) -> Self {
        let state =
            |input: &MacroInput| input.obstacle.map_or(InputState::Open, InputState::Closed);
        Self {
            inputs,
            states: inputs.iter().map(state).collect(),
            is_traced: vec![false; inputs.len()],
            number: 0,
        }
    }

    /// Also opens the conditions of assertions that [`Self::add_messages`] keeps from being printed.
    #[must_use]
    pub fn with_assertions(mut self) -> Self {
        for (input, state) in self.inputs.iter().zip(&mut self.states) {
            if input.message.is_some() && *state == InputState::Closed(STRINGIFIED) {
                *state = InputState::Open;
            }
        }
        self
    }

    /// Gives a message to each assertion that would print the instrumentation of this rendering.
    pub fn add_messages<T>(&self, edits: &mut Edits<T>) {
        let messages = self.traced().flat_map(|index| &self.inputs[index].message);
        for (offset, message) in BTreeSet::from_iter(messages) {
            edits.insert(*offset, message.as_str());
        }
    }

    /// Starts a rendering. No other function of the build should have this `number`.
    pub fn begin(&mut self, number: u32) {
        self.number = number;
        self.is_traced.fill(false);
    }

    /// The state of the code in a span: that of the outermost input around it that is not open.
    pub fn at(&self, span: &Span) -> InputState {
        let mut around = self
            .not_open()
            .filter(|(input, _)| contains(&input.span, span));
        around.next().map_or(InputState::Open, |(_, state)| state)
    }

    /// The state of the function's body as a whole. It is open unless a macro is given the body.
    pub fn of_body(&self) -> InputState {
        match self.inputs.first() {
            Some(first) if first.shape == Shape::Body => self.states[0],
            _ => InputState::Open,
        }
    }

    /// The inputs that must stay as they are, outer ones first.
    pub fn not_open(&self) -> impl Iterator<Item = (&'a MacroInput, InputState)> {
        let all = self.inputs.iter().zip(self.states.iter().copied());
        all.filter(|(_, state)| *state != InputState::Open)
    }

    /// The statements that must stand beside instrumentation in this span. They are empty outside
    /// the fragments of macros. With `needs_run_time` they do not compile in a constant.
    pub fn tracer(&mut self, span: &Span, needs_run_time: bool) -> String {
        let around = |input: &MacroInput| input.shape != Shape::Body && contains(&input.span, span);
        match self.inputs.iter().rposition(around) {
            Some(index) if self.at(span) == InputState::Open => self.trace(index, needs_run_time),
            _ => String::new(),
        }
    }

    /// The statements that must start the function's body. They are empty unless a macro is given it.
    pub fn tracer_of_body(&mut self, needs_run_time: bool) -> String {
        match self.inputs.first() {
            Some(first) if first.shape == Shape::Body => self.trace(0, needs_run_time),
            _ => String::new(),
        }
    }

    /// Closes the inputs that a tracer's error, or a macro's own, points at. False if there is none.
    pub fn reject<T>(&mut self, error: &Diagnostic, rendered: &Rendered<T>) -> bool {
        let is_call = |span: &&Span| rendered.text.get((*span).clone()) == Some(RUN_TIME_CALL);
        if let Some(span) = error
            .primary
            .iter()
            .find(is_call)
            .filter(|_| error.code == "E0015")
        {
            let span = rendered.original(span);
            let around = self
                .traced()
                .rfind(|&index| contains(&self.inputs[index].span, &span));
            return around
                .map(|index| self.states[index] = InputState::Constant)
                .is_some();
        }
        // The errors of a macro that cannot parse its input have no code.
        error.code.is_empty()
            && error
                .spans()
                .any(|span| self.close_call(&rendered.original(span)))
    }

    /// Closes the fragment in which an error lies, or those of a call that it spans. False if there
    /// is none.
    pub fn close_around(&mut self, error: &Span) -> bool {
        let is_hit = |input: &MacroInput| {
            input.shape != Shape::Body
                && (contains(&input.span, error) || input.call.span == *error)
        };
        let innermost = self.traced().rfind(|&index| is_hit(&self.inputs[index]));
        innermost.is_some_and(|index| self.close_call(&self.inputs[index].span.clone()))
    }

    /// Closes each open fragment. False if none had instrumentation.
    pub fn close_fragments(&mut self) -> bool {
        self.close(|input| input.shape != Shape::Body)
    }

    /// Learns from a successful build. `is_compiled` tells whether the function's code around a span
    /// is compiled, and `is_quoted` whether a tracer's name shows in the built files. Returns
    /// whether the build must be repeated, as instrumentation has to go.
    pub fn review(
        &mut self,
        tracers: &Tracers,
        is_compiled: impl Fn(&Span) -> bool,
        is_quoted: &dyn Fn(&str) -> bool,
    ) -> bool {
        let mut has_changed = false;
        for index in Vec::from_iter(self.traced()) {
            let (input, name) = (&self.inputs[index], self.name(index));
            let spans_call = |stray: &Span| contains(stray, &input.call.arguments);
            self.states[index] = match (tracers.compiled.contains(&name), is_quoted(&name)) {
                (true, false) => continue,
                (true, true) => InputState::Closed(STRINGIFIED),
                (false, _) if tracers.strays.iter().any(spans_call) => {
                    InputState::Closed(MISPLACED)
                }
                (false, false) if !is_compiled(&input.span) => continue,
                (false, _) => InputState::Data,
            };
            has_changed = true;
        }
        has_changed
    }

    /// Closes the inputs at these positions, as an earlier build did.
    pub fn recall(&mut self, closed: &[usize]) {
        for &index in closed {
            if let Some(state) = self.states.get_mut(index) {
                *state = InputState::Closed(REJECTED);
            }
        }
    }

    /// The positions of the inputs that are not open.
    pub fn closed(&self) -> Vec<usize> {
        let positions = 0..self.states.len();
        positions
            .filter(|&index| self.states[index] != InputState::Open)
            .collect()
    }

    /// Closes the inputs of the innermost call around an error. A whole body is closed only if the
    /// error lies at its tracer, or spans it.
    fn close_call(&mut self, error: &Span) -> bool {
        let is_hit = |input: &MacroInput| match input.shape {
            Shape::Body => {
                *error == (input.span.start..input.span.start)
                    || contains(&input.call.span, error) && contains(error, &input.span)
            }
            _ => contains(&input.call.span, error),
        };
        let Some(innermost) = self.traced().rfind(|&index| is_hit(&self.inputs[index])) else {
            return false;
        };
        let call = &self.inputs[innermost].call.span;
        self.close(|input| input.call.span == *call);
        true
    }

    fn close(&mut self, is_chosen: impl Fn(&MacroInput) -> bool) -> bool {
        let mut has_closed = false;
        for (index, input) in self.inputs.iter().enumerate() {
            if is_chosen(input) && self.states[index] == InputState::Open {
                self.states[index] = InputState::Closed(REJECTED);
                has_closed |= self.is_traced[index];
            }
        }
        has_closed
    }

    fn traced(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.inputs.len()).filter(|&index| self.is_traced[index])
    }

    fn trace(&mut self, index: usize, needs_run_time: bool) -> String {
        self.is_traced[index] = true;
        let tracer = format!(" let {}{TRACER_VALUE}; ", self.name(index));
        if needs_run_time {
            return format!("{tracer}if false {{ {RUN_TIME_CALL} }} ");
        }
        tracer
    }

    fn name(&self, index: usize) -> String {
        format!("{TRACER_PREFIX}{}_{index}_", self.number)
    }
}

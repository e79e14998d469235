//! Finds the mutants of a file that a compiler error is held against.

use lab_syntax::{Diagnostic, Rendered, Span};

use super::candidate::{Candidate, SwitchedFunction};
use super::embedding::Tag;
use crate::mutant::Form;

/// An error, with the rendering of the file that it is about.
pub(super) struct Blame<'a> {
    pub error: &'a Diagnostic,
    pub rendered: &'a Rendered<Tag>,
    /// The file's text without instrumentation.
    pub text: &'a str,
}

impl Blame<'_> {
    /// Withdraws or moves the suspects among the file's `functions`. False if there are none.
    pub fn apply(&self, functions: &mut [SwitchedFunction]) -> bool {
        let (error, code) = (self.error, self.error.code.as_str());
        let tags = Vec::from_iter(
            error
                .spans()
                .map(|span| self.rendered.tag_at(span).copied()),
        );
        let mut tagged = tags
            .iter()
            .enumerate()
            .filter_map(|(at, tag)| Some((at, (*tag)?)));
        let first = tagged.clone().next();
        if let Some((at, Tag::Trial(function, position))) = first {
            // A switch in a macro's rules may fail in a trial alone, if an error hides it elsewhere.
            let is_own =
                at < error.primary.len() && !(error.is_in_macro && error.is_of_borrowing());
            functions[function].end_trials(position.filter(|_| is_own), error);
            return true;
        }
        let is_in_copy = self.lies_in_copy(functions);
        if !is_in_copy && self.close_inputs(functions) {
            return true;
        }
        let unit = self.function_among(functions);
        let spans = Vec::from_iter(error.spans().map(|span| self.rendered.original(span)));
        // Notes point at all the jumps of a loop, so the first of them is no more likely than another.
        if let (Some(unit), Some(None), false) = (unit, tags.first(), is_in_copy)
            && functions[unit].suspect_jumps(&spans, code, self.text)
        {
            return true;
        }
        if let Some((at, Tag::Arm(function, number))) =
            tagged.find(|(_, tag)| matches!(tag, Tag::Arm(..)))
        {
            functions[function].candidates[number].reject(at < error.primary.len(), error);
            return true;
        }
        if let Some((_, Tag::Switch(function, number))) = first {
            let switched = &mut functions[function];
            let site_of = |candidate: &Candidate| candidate.switch.map(|switch| switch.site);
            let site = site_of(&switched.candidates[number]);
            return switched.move_to_copies(code, |other| site_of(other) == site);
        }
        unit.is_some_and(|unit| {
            spans
                .iter()
                .any(|span| functions[unit].suspect_around(span, code))
        })
    }

    /// Whether the error points into a copy of a function's body, or into a trial.
    pub fn lies_in_copy(&self, functions: &[SwitchedFunction]) -> bool {
        let is_in_copy = |span: &Span| match self.rendered.tag_at(span) {
            Some(&Tag::Arm(function, number)) => {
                functions[function].candidates[number].rendered_as == Some(Form::Body)
            }
            tag => matches!(tag, Some(Tag::Trial(_, Some(_)))),
        };
        self.error.spans().any(is_in_copy)
    }

    /// Closes the inputs of macros that the error points at. False if there are none.
    fn close_inputs(&self, functions: &mut [SwitchedFunction]) -> bool {
        let mut has_closed = false;
        for switched in functions {
            has_closed |= switched.inputs.reject(self.error, self.rendered);
        }
        has_closed
    }

    /// The position of the function in which the error lies, or else of the one that it points into.
    fn function_among(&self, functions: &[SwitchedFunction]) -> Option<usize> {
        let functions = Vec::from_iter(functions.iter().map(|switched| switched.function));
        let in_place = Diagnostic {
            secondary: Vec::new(),
            ..self.error.clone()
        };
        let among = |error: &Diagnostic| error.function_among(&functions, self.rendered);
        among(&in_place).or_else(|| among(self.error))
    }
}

//! The mutants of one file in one build, and what the compiler makes of each.
//!
//! An error near a switch may be the fault of the edit or of the switch. So the mutant moves to a
//! copy of the whole body, which is the plain edit, and the compiler judges it again.

use std::collections::BTreeMap;

use lab_syntax::Placement;
use lab_syntax::{Diagnostic, Edits, Function, Markers, ObservationPoints, Rendered, Rewrite};
use lab_syntax::{Origin, Source, Span, Tracers, Unmeasured};

use super::blame::Blame;
use super::candidate::{Candidate, SwitchedFunction};
use super::embedding::{Embedding, Tag};
use super::fate::{Fate, Judgement, Obstacle, Verdict};
use super::plain_macros::{self, PlainMacro};
use super::trials::EXPECTED_TO_FAIL;
use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// The position of a function, a place inside it, and the number that it reports there.
type Watch<'a> = (usize, &'a Placement, usize);

/// Writes all the mutants of one file into its text, each behind a run-time switch.
///
/// As a [`Rewrite`], whose units are the functions, it withdraws what the compiler rejects.
pub struct Switches<'a> {
    watches: Vec<Watch<'a>>,
    source: &'a Source,
    functions: Vec<SwitchedFunction<'a>>,
    first_number: usize,
    markers: Markers,
    tracers: Tracers,
    rendered: Rendered<Tag>,
}

impl<'a> Switches<'a> {
    /// Prepares to embed the mutants of these functions, which are numbered from `first_number`.
    /// A function without mutants still counts its steps, and reports its number on entry.
    pub fn new(
        source: &'a Source,
        first_number: usize,
        functions: Vec<(&'a Function, &'a ObservationPoints, Vec<Mutant>)>,
    ) -> Self {
        let switched =
            |(function, points, mutants)| SwitchedFunction::new(function, points, mutants);
        Self {
            source,
            functions: functions.into_iter().map(switched).collect(),
            first_number,
            markers: Markers::default(),
            tracers: Tracers::default(),
            rendered: Rendered::default(),
            watches: Vec::new(),
        }
    }

    /// Has the function at this position report a number at a place, as it does its own on entry.
    pub fn watch(&mut self, function: usize, place: &'a Placement, number: usize) {
        self.watches.push((function, place, number));
    }

    /// Reuses what an earlier build learnt about which mutants compile, which saves compilations.
    pub fn recall(&mut self, judgements: &BTreeMap<usize, Judgement>) {
        let cause = "an earlier build";
        for (switched, number) in self.functions.iter_mut().zip(self.first_number..) {
            let Some(judgement) = judgements.get(&number) else {
                continue;
            };
            switched.is_recalled = judgement.verdicts.len() >= switched.candidates.len();
            switched.is_untouched = judgement.is_untouched && switched.is_recalled;
            switched.inputs.recall(&judgement.closed_inputs);
            for (candidate, verdict) in switched.candidates.iter_mut().zip(&judgement.verdicts) {
                match *verdict {
                    Verdict::Absent => candidate.withdrawn = Some(Fate::Absent),
                    _ if candidate.withdrawn.is_some() => {}
                    Verdict::AsPlanned => {}
                    Verdict::Copied => candidate.move_to_copy(cause),
                    Verdict::Unviable(ref error) => candidate.convict(error, cause),
                    Verdict::Unmeasured(why) => candidate.withdraw(Fate::Unmeasured(why), cause),
                }
            }
        }
    }

    /// Picks the forms in which the compiler finds the most errors at once, which saves compilations.
    /// Call it last before the first rendering, with all the files of one package.
    pub fn foresee(files: &mut [&mut Self]) {
        let mut doubt = 0;
        for file in files.iter_mut() {
            for switched in &mut file.functions {
                switched.foresee(&file.source.text);
                doubt += switched.trials.as_ref().map_or(0, |trials| trials.doubt);
            }
        }
        // Trials cost a compilation where all would have compiled.
        if doubt < EXPECTED_TO_FAIL {
            for file in files {
                file.drop_expected_errors();
            }
        }
    }

    /// Leaves each `const fn` without mutants, for a runtime that such a function cannot call.
    pub fn spare_const_functions(&mut self) {
        for switched in &mut self.functions {
            switched.takes_calls = !switched.function.may_be_const();
            if !switched.takes_calls {
                for candidate in switched.active() {
                    candidate.withdraw(Fate::Unmeasured(Obstacle::Function), "a `const fn`");
                }
            }
        }
    }

    /// Which mutants of each function compiled in the build that succeeded, by function number.
    pub fn judgements(&self) -> impl Iterator<Item = (usize, Judgement)> {
        let verdict = |candidate: &Candidate| match candidate.withdrawn {
            Some(Fate::Unviable) => {
                Verdict::Unviable(candidate.compile_error.clone().unwrap_or_default())
            }
            Some(Fate::Absent) => Verdict::Absent,
            Some(Fate::Unmeasured(obstacle)) => Verdict::Unmeasured(obstacle),
            _ if candidate.mutant.form == Form::Body => Verdict::Copied,
            _ => Verdict::AsPlanned,
        };
        let judgements = self.functions.iter().map(move |switched| Judgement {
            is_untouched: switched.is_untouched,
            verdicts: switched.candidates.iter().map(verdict).collect(),
            closed_inputs: switched.inputs.closed(),
        });
        let numbered = (self.first_number..).zip(judgements);
        numbered.filter(|(_, judgement)| judgement.is_untouched || !judgement.verdicts.is_empty())
    }

    /// The compiled parts of functions that get no mutants, each with its function's position.
    pub fn unmeasured(&self) -> impl Iterator<Item = (usize, &Unmeasured)> {
        let functions = self.functions.iter().map(|switched| switched.points);
        functions.enumerate().flat_map(move |(index, points)| {
            let parts = points.unmutated.iter().map(move |part| (index, part));
            parts.filter(move |(_, part)| self.markers.is_compiled(index, points, &part.span))
        })
    }

    /// The mutants of compiled code in the build that succeeded, each with its function and fate.
    pub fn fates(&self) -> Vec<(&'a Function, &'a ObservationPoints, &Mutant, Fate)> {
        let mut fates = Vec::new();
        for (index, switched) in self.functions.iter().enumerate() {
            let (function, points) = (switched.function, switched.points);
            for candidate @ Candidate { mutant, .. } in &switched.candidates {
                let span = match mutant.operator {
                    // A body may begin and end with one statement under a `cfg`.
                    Operator::Body => &function.span,
                    _ => &mutant.span,
                };
                if (switched.is_untouched || self.markers.is_compiled(index, points, span))
                    && let Some(fate) = candidate.withdrawn.or(candidate.switch.map(Fate::Built))
                    && fate != Fate::Absent
                {
                    fates.push((function, points, mutant, fate));
                }
            }
        }
        fates
    }

    /// The compiler's error for each unviable mutant, with the mutant's id.
    pub fn compile_errors(&self) -> impl Iterator<Item = (&str, &str)> {
        let candidates = self
            .functions
            .iter()
            .flat_map(|switched| &switched.candidates);
        candidates.filter_map(|candidate| {
            Some((&*candidate.mutant.id, candidate.compile_error.as_deref()?))
        })
    }

    /// Has the function at this position report the numbers of its watched places.
    fn place_watches<T>(watches: &[Watch], index: usize, edits: &mut Edits<T>) {
        for (_, place, number) in watches.iter().filter(|watch| watch.0 == index) {
            let call = format!("::__lab::enter({number});");
            match place {
                Placement::Around(span) => edits.wrap(span, format!("{{ {call} ("), ") }"),
                Placement::Before(offset) => edits.insert(*offset, call),
                _ => unreachable!("a watch stands before a statement or an expression"),
            }
        }
    }

    /// The file's macros, with the calls that the first `units` functions make to count their steps.
    fn plain_macros(&self, units: usize) -> Vec<PlainMacro> {
        let functions = Vec::from_iter(self.functions.iter().map(|switched| switched.function));
        PlainMacro::all_in(self.source, &functions, |index, edits| {
            let switched = &self.functions[index];
            if index < units && switched.takes_calls && !switched.is_untouched {
                Self::place_watches(&self.watches, index, edits);
                let number = self.first_number + index;
                switched
                    .points
                    .count_steps(edits, switched.function, number);
            }
        })
    }
}

impl Rewrite for Switches<'_> {
    fn units(&self) -> usize {
        self.functions.len()
    }

    fn render(&mut self, units: usize, next_slot: &mut u32) -> String {
        let text = &self.source.text;
        let mut edits = Edits::default();
        let numbered = self.functions.iter_mut().zip(self.first_number..);
        for (switched, number) in numbered.take(units) {
            switched.inputs.begin(number as u32);
            switched.respect_macros();
        }
        let macros = self.plain_macros(units);
        let functions = self.functions.iter_mut().enumerate().take(units);
        for (index, switched) in functions {
            let (function, number) = (switched.function, self.first_number + index);
            let first_slot = *next_slot;
            *next_slot += switched.slots();
            if switched.is_untouched
                || function.origin == Origin::Constant && switched.candidates.is_empty()
            {
                continue;
            }
            let marker = |gate| Tag::Marker(index, gate);
            Markers::place(&mut edits, function, switched.points, marker);
            // The names in constants tell which `const fn` the compiler may call.
            let needs_run_time = !matches!(function.origin, Origin::Function | Origin::Constant);
            edits.insert(
                function.inside.start,
                switched.inputs.tracer_of_body(needs_run_time),
            );
            if !switched.takes_calls {
                continue;
            }
            Self::place_watches(&self.watches, index, &mut edits);
            switched.limit_copies();
            let active = switched.begin_rendering();
            let mut plain_macros = String::new();
            if switched.repeats_body() {
                plain_macros = plain_macros::definitions_for(function, &macros, text);
            }
            if let Some(trials) = &switched.trials {
                trials.insert(&mut edits, function, (index, number), &plain_macros);
            }
            let numbered = |&number: &usize| (number, &switched.candidates[number].mutant);
            let active = Vec::from_iter(active.iter().map(numbered));
            let mut embedding = Embedding {
                source: self.source,
                index,
                number,
                function,
                inputs: &mut switched.inputs,
                points: switched.points,
                edits: &mut edits,
                next_slot: first_slot,
                plain_macros,
            };
            for (number, switch) in embedding.embed(&active) {
                switched.candidates[number].switch = Some(switch);
            }
        }
        self.rendered = edits.apply(text, 0..text.len());
        self.rendered.text.clone()
    }

    fn withdraw(&mut self, error: &Diagnostic) -> bool {
        let (rendered, text) = (&self.rendered, &self.source.text);
        Blame {
            error,
            rendered,
            text,
        }
        .apply(&mut self.functions)
    }

    fn expects_errors(&self) -> bool {
        self.functions
            .iter()
            .any(|switched| switched.trials.is_some())
    }

    fn drop_expected_errors(&mut self) {
        for switched in &mut self.functions {
            switched.trials = None;
        }
    }

    fn lies_in_copy(&self, error: &Diagnostic) -> bool {
        let (rendered, text) = (&self.rendered, &self.source.text);
        Blame {
            error,
            rendered,
            text,
        }
        .lies_in_copy(&self.functions)
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<usize> {
        let functions = Vec::from_iter(self.functions.iter().map(|switched| switched.function));
        error.function_among(&functions, &self.rendered)
    }

    fn retreat(&mut self, unit: usize) -> bool {
        use Operator::{ArmDeletion, Logical, LoopExit, RemovedCall};
        let switched = &mut self.functions[unit];
        let cause = "an error that points at no switch";
        let changes_paths = |candidate: &Candidate| {
            [ArmDeletion, Logical, LoopExit, RemovedCall].contains(&candidate.mutant.operator)
        };
        if switched.move_to_copies(cause, changes_paths)
            || switched.move_to_copies(cause, |_| true)
            || switched.inputs.close_fragments()
        {
            return true;
        }
        if switched.active().next().is_none() {
            let function = &switched.function.name;
            tracing::debug!(function, cause, "left a function without instrumentation");
            return !std::mem::replace(&mut switched.is_untouched, true);
        }
        for candidate in switched.active() {
            candidate.withdraw(Fate::Unmeasured(Obstacle::Function), cause);
        }
        true
    }

    fn note(&mut self, warning: &Diagnostic) -> bool {
        let span = warning.primary.first();
        let tag = span.and_then(|span| self.rendered.tag_at(span));
        if let ("deprecated", Some(&Tag::Marker(function, gate))) = (warning.code.as_str(), tag) {
            self.markers.saw(function, gate);
            return true;
        }
        self.tracers.note(warning, &self.rendered)
    }

    fn review(&mut self, is_quoted: &dyn Fn(&str) -> bool) -> bool {
        let (tracers, mut has_withdrawn) = (std::mem::take(&mut self.tracers), false);
        for (index, switched) in self.functions.iter_mut().enumerate() {
            let is_compiled = |span: &Span| self.markers.is_compiled(index, switched.points, span);
            has_withdrawn |= switched.inputs.review(&tracers, is_compiled, is_quoted);
        }
        has_withdrawn
    }
}

//! What has become of each mutant of one function, as the compiler's errors come in.

use lab_syntax::{
    Diagnostic, Function, InputState, InputStates, ObservationPoints, Origin, Span, contains,
};

use super::fate::{Fate, Obstacle};
use super::foresight::Foresight;
use super::jumps;
use super::switch::Switch;
use super::trials::Trials;
use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// The fewest slots of the runtime's table that a function with mutants gets.
const MIN_SLOTS: u32 = 8;
/// The most bytes that the mutated copies of one function's body may take in all.
const MAX_COPIED_BYTES: usize = 2 << 20;
/// Errors that say that an operator or a method does not exist, whatever stands around it.
const NO_SUCH_OPERATION: [&str; 4] = ["E0368", "E0369", "E0599", "E0600"];
/// The codes of the compiler errors that a copy of a function's body causes by repeating its items.
const REPEATED_ITEM: [&str; 4] = ["E0034", "E0119", "E0201", "E0592"];
/// The errors that a variable is not set, or is set twice.
const WRONGLY_SET: [&str; 2] = ["E0381", "E0384"];
const USE_AFTER_MOVE: &str = "E0382";

/// A function with the mutants that are to be switched into it.
pub(super) struct SwitchedFunction<'a> {
    pub function: &'a Function,
    pub points: &'a ObservationPoints,
    pub candidates: Vec<Candidate>,
    pub inputs: InputStates<'a>,
    /// Whether the function is left with no instrumentation at all.
    pub is_untouched: bool,
    /// Whether calls of lab's runtime may be inserted. If not, the function gets no mutants.
    pub takes_calls: bool,
    /// The trials that the compiler has yet to see. Their mutants are left out until then.
    pub trials: Option<Trials>,
    /// The trials in the last compiled source, which that build's errors refer to.
    pub rendered_trials: Option<Trials>,
    /// Whether an earlier build has said which of the mutants compile.
    pub is_recalled: bool,
}

/// A mutant that goes into the build unless it is skipped, does not compile, or needs a copy of
/// its function's body that cannot be made.
pub(super) struct Candidate {
    pub mutant: Mutant,
    /// How the mutant was written into the last compiled source, which that build's errors refer
    /// to.
    pub rendered_as: Option<Form>,
    pub switch: Option<Switch>,
    pub withdrawn: Option<Fate>,
    /// Why the mutant does not compile, if it is unviable.
    pub compile_error: Option<String>,
}

impl<'a> SwitchedFunction<'a> {
    pub fn new(
        function: &'a Function,
        points: &'a ObservationPoints,
        mutants: Vec<Mutant>,
    ) -> Self {
        let is_constant = function.origin == Origin::Constant;
        let mut switched = Self {
            function,
            points,
            candidates: mutants.into_iter().map(Candidate::new).collect(),
            inputs: InputStates::new(&points.inputs),
            is_untouched: false,
            takes_calls: !is_constant,
            trials: None,
            rendered_trials: None,
            is_recalled: false,
        };
        for candidate in switched.active() {
            let span = &candidate.mutant.span;
            let mut inputs = points.inputs.iter();
            if is_constant {
                candidate.withdraw(Fate::Unmeasured(Obstacle::Constant), "a constant");
            } else if inputs.any(|input| input.needs_copies && contains(&input.span, span)) {
                candidate.move_to_copy("the rules of a macro");
            }
        }
        switched
    }

    /// Takes the switches out of the input of macros that must keep its tokens. A copy of the body
    /// holds the whole call with the plain edit, whatever the macro makes of that.
    pub fn respect_macros(&mut self) {
        let cause = "the input of a macro";
        self.is_untouched |= self.inputs.of_body() != InputState::Open;
        for candidate in &mut self.candidates {
            match self.inputs.at(&candidate.mutant.span) {
                InputState::Data => candidate.withdrawn = Some(Fate::Absent),
                InputState::Open => {}
                _ if candidate.withdrawn.is_some() => {}
                _ if self.is_untouched => {
                    candidate.withdraw(Fate::Unmeasured(Obstacle::Function), cause);
                }
                _ => candidate.move_to_copy(cause),
            }
        }
    }

    /// Starts the mutants in a copy whose small switch is expected to fail, and plans the trials of
    /// doubtful ones. `text` is that of the function's file.
    pub fn foresee(&mut self, text: &str) {
        if self.is_recalled || self.active().next().is_none() {
            return;
        }
        let (function, foresight) = (self.function, Foresight::of(self.function, text));
        for candidate in self.active() {
            if foresight.needs_copy(&candidate.mutant) {
                candidate.move_to_copy("a foreseen error");
            }
        }
        self.limit_copies();
        let numbered = self.candidates.iter().enumerate();
        let active = numbered.filter(|(_, candidate)| candidate.withdrawn.is_none());
        let mutants = active.map(|(number, candidate)| (number, &candidate.mutant));
        self.trials = Trials::of((function, self.points), text, mutants);
    }

    /// Ends the function's trials, as the compiler reports an error in them. If that lies in the body
    /// at some `position`, its mutants are dropped.
    pub fn end_trials(&mut self, position: Option<usize>, error: &Diagnostic) {
        let code = error.code.as_str();
        self.trials = None;
        let Some((trials, position)) = self.rendered_trials.as_ref().zip(position) else {
            return;
        };
        for (number, candidate) in self.candidates.iter_mut().enumerate() {
            if candidate.withdrawn.is_none()
                && trials.convict((number, &candidate.mutant), position, code)
            {
                candidate.convict(&error.headline, code);
            }
        }
    }

    /// Moves the swapped jumps of the innermost loop that an error of control flow points into to
    /// copies of the function's body. False if there are none. `text` is that of the file.
    pub fn suspect_jumps(&mut self, error: &[Span], code: &str, text: &str) -> bool {
        let points_at = |around: &Span, span: &Span| match code {
            // The compiler marks the head of a loop in whose previous iteration the value moved.
            USE_AFTER_MOVE => around.start == span.start,
            _ => contains(around, span),
        };
        if code != USE_AFTER_MOVE && !WRONGLY_SET.contains(&code) {
            return false;
        }
        let mut loops = jumps::loops(self.function, text);
        loops.retain(|found| error.iter().any(|span| points_at(&found.span, span)));
        loops.iter().rev().any(|found| {
            self.move_to_copies(code, |Candidate { mutant, .. }| {
                mutant.operator == Operator::LoopExit && found.jumps.contains(&mutant.span.start)
            })
        })
    }

    /// How many slots of the runtime's table the function takes, whatever is withdrawn from it.
    pub fn slots(&self) -> u32 {
        if self.function.origin == Origin::Constant || self.candidates.is_empty() {
            return 0;
        }
        // Each mutant takes at most one, and the copies of the body share one more. With room to
        // spare, an edit seldom renumbers the slots of other functions, whose code can then be kept.
        let most = self.candidates.len() as u32 + 1;
        most.max(MIN_SLOTS).next_power_of_two()
    }

    /// Notes the form in which each mutant is about to be written. Returns their numbers.
    pub fn begin_rendering(&mut self) -> Vec<usize> {
        let mut written = Vec::new();
        self.rendered_trials = self.trials.clone();
        for (number, candidate) in self.candidates.iter_mut().enumerate() {
            let is_on_trial = self
                .trials
                .as_ref()
                .is_some_and(|trials| trials.holds(number));
            candidate.rendered_as = None;
            if candidate.withdrawn.is_none() && !is_on_trial {
                candidate.rendered_as = Some(candidate.mutant.form.clone());
                written.push(number);
            }
        }
        written
    }

    /// Whether some mutant has a copy of the body that keeps any of its code.
    pub fn repeats_body(&mut self) -> bool {
        let mut mutants = self.active().map(|candidate| &candidate.mutant);
        mutants.any(|mutant| mutant.form == Form::Body && mutant.operator != Operator::Body)
    }

    /// The function's mutants that are still in the build.
    pub fn active(&mut self) -> impl Iterator<Item = &mut Candidate> {
        let candidates = self.candidates.iter_mut();
        candidates.filter(|candidate| candidate.withdrawn.is_none())
    }

    /// Moves the mutants of the smallest expression around a compiler error, or else those inside
    /// its span, to copies of the function's body. False if there are none.
    pub fn suspect_around(&mut self, error: &Span, code: &str) -> bool {
        let extents = self.candidates.iter().filter_map(Candidate::extent);
        let around = extents.filter(|extent| contains(extent, error));
        let smallest = around.min_by_key(|extent| extent.len()).cloned();
        self.move_to_copies(code, |candidate| match (candidate.extent(), &smallest) {
            (extent, Some(smallest)) => extent == Some(smallest),
            (extent, None) => extent.is_some_and(|extent| contains(error, extent)),
        })
    }

    /// Moves each suspect mutant to its own copy of the function's body. False if there is none.
    pub fn move_to_copies(&mut self, cause: &str, is_suspect: impl Fn(&Candidate) -> bool) -> bool {
        let mut has_moved = false;
        for candidate in &mut self.candidates {
            if !matches!(candidate.rendered_as, None | Some(Form::Body)) && is_suspect(candidate) {
                candidate.move_to_copy(cause);
                has_moved = true;
            }
        }
        has_moved
    }

    /// Drops the mutants that need a copy of the body, if it returns `impl Trait` or is too large.
    pub fn limit_copies(&mut self) {
        // Each copy would hide a type of its own, and the errors from that would hit all mutants.
        let hides_type = self.function.hides_type();
        let obstacle = match self.function.origin {
            Origin::Function => Obstacle::HiddenType,
            _ => Obstacle::NoFunction,
        };
        let mut room = MAX_COPIED_BYTES / self.function.inside.len().max(1);
        for copied in self
            .active()
            .filter(|active| active.mutant.form == Form::Body)
        {
            if hides_type {
                copied.withdraw(Fate::Unmeasured(obstacle), "a type that has no name");
            } else if copied.mutant.operator != Operator::Body {
                if room == 0 {
                    copied.withdraw(Fate::Unmeasured(Obstacle::Size), "the limit on copies");
                }
                room = room.saturating_sub(1);
            }
        }
    }
}

impl Candidate {
    pub fn new(mutant: Mutant) -> Self {
        let mut candidate = Self {
            mutant,
            rendered_as: None,
            switch: None,
            withdrawn: None,
            compile_error: None,
        };
        if let Some(reason) = candidate.mutant.skipped {
            candidate.withdraw(Fate::Skipped(reason), "the source");
        } else if candidate.mutant.form == Form::Malformed {
            candidate.convict("error: the edited code does not parse", "a syntax error");
        }
        candidate
    }

    /// Handles a compiler error in the mutant's code: drops the mutant, or retries it in a copy of
    /// the function's body.
    pub fn reject(&mut self, is_primary: bool, error: &Diagnostic) {
        let code = error.code.as_str();
        let lacks_default =
            code == "E0277" && self.mutant.replacement.contains("Default::default()");
        let is_certain = is_primary && (NO_SUCH_OPERATION.contains(&code) || lacks_default);
        let fate = match self.rendered_as {
            _ if is_certain => Fate::Unviable,
            Some(Form::Body) if REPEATED_ITEM.contains(&code) => Fate::Unmeasured(Obstacle::Items),
            Some(Form::Body) => Fate::Unviable,
            _ => return self.move_to_copy(code),
        };
        match fate {
            _ if self.withdrawn == Some(Fate::Unviable) => {}
            Fate::Unviable => self.convict(&error.headline, code),
            _ => self.withdraw(fate, code),
        }
    }

    /// Takes the mutant out of the build as unviable, for this error of the compiler.
    pub fn convict(&mut self, error: &str, cause: &str) {
        self.compile_error = Some(error.into());
        self.withdraw(Fate::Unviable, cause);
    }

    /// Takes the mutant out of the build. `cause` is the compiler's error code, if there is one.
    pub fn withdraw(&mut self, fate: Fate, cause: &str) {
        self.withdrawn = Some(fate);
        let Mutant { id, operator, .. } = &self.mutant;
        tracing::debug!(id, ?operator, cause, ?fate, "withdrew a mutant");
    }

    /// Puts the mutant in a copy of the body. `cause` is the compiler's error code, if there is one.
    pub fn move_to_copy(&mut self, cause: &str) {
        if std::mem::replace(&mut self.mutant.form, Form::Body) != Form::Body {
            let Mutant { id, operator, .. } = &self.mutant;
            tracing::debug!(id, ?operator, cause, "moved a mutant to a copy of the body");
        }
    }

    /// The original code that the mutant's switch encloses.
    fn extent(&self) -> Option<&Span> {
        match self.rendered_as.as_ref()? {
            Form::Operands { whole, .. } | Form::Lazy { whole } | Form::Copy { whole, .. } => {
                Some(whole)
            }
            _ => None,
        }
    }
}

//! The mutants of one file in one build, and what the compiler makes of each.
//!
//! An error near a switch may be the fault of the edit or of the switch. So the mutant moves to a
//! copy of the whole body, which is the plain edit, and the compiler judges it again.

use std::collections::BTreeMap;

use lab_syntax::{Diagnostic, Edits, Flow, Function, Markers, Rendered, Rewrite};
use lab_syntax::{Source, Span, Unmeasured, contains};

use crate::embedding::{Embedding, Tag};
use crate::fate::{Fate, Judgement, Obstacle, Verdict};
use crate::mutant::Form;
use crate::{Mutant, Operator, Witness};

/// The most bytes of copied bodies in one function.
const MAX_COPIED_BYTES: usize = 2 << 20;
/// The fewest slots of a function. A mutant takes at most two.
const MIN_SLOTS: u32 = 32;
/// Errors that say that an operator or a method does not exist, whatever stands around it.
const NO_SUCH_OPERATION: [&str; 4] = ["E0368", "E0369", "E0599", "E0600"];
/// Errors that a copy causes by repeating the items in a body.
const REPEATED_ITEM: [&str; 4] = ["E0034", "E0119", "E0201", "E0592"];

/// The instrumentation of one file. Its units are its functions.
pub struct Switches<'a> {
    source: &'a Source,
    functions: Vec<Switched<'a>>,
    first_number: usize,
    markers: Markers,
    rendered: Rendered<Tag>,
}

/// How to activate a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The slot of its switch.
    pub site: u32,
    /// Its arm there, from 1.
    pub choice: u32,
    /// A test reaches the mutant if it runs this slot.
    pub reach: u32,
    /// What shows that it changes a value.
    pub witness: Witness,
}

struct Switched<'a> {
    function: &'a Function,
    flow: &'a Flow,
    mutants: Vec<Candidate>,
    is_untouched: bool,
    /// Whether it may call the runtime. If not, it only tells whether it is compiled.
    takes_calls: bool,
}

struct Candidate {
    mutant: Mutant,
    /// Its form in the last rendering. All errors of that rendering are judged by this.
    rendered_as: Option<Form>,
    switch: Option<Switch>,
    withdrawn: Option<Fate>,
}

impl<'a> Switches<'a> {
    /// Embeds these mutants. A function without any still counts its steps, and tells that it is
    /// entered by its number, which counts from `first_number`.
    pub fn new(
        source: &'a Source,
        first_number: usize,
        functions: Vec<(&'a Function, &'a Flow, Vec<Mutant>)>,
    ) -> Self {
        let switched = |(function, flow, mutants): (_, _, Vec<Mutant>)| Switched {
            function,
            flow,
            mutants: (mutants.into_iter().map(Candidate::new)).collect(),
            is_untouched: false,
            takes_calls: true,
        };
        Self {
            source,
            functions: functions.into_iter().map(switched).collect(),
            first_number,
            markers: Markers::default(),
            rendered: Rendered::default(),
        }
    }

    /// Starts a function where an earlier build of the same code ended, which saves those rounds.
    pub fn recall(&mut self, judgements: &BTreeMap<usize, Judgement>) {
        for (switched, number) in self.functions.iter_mut().zip(self.first_number..) {
            let Some(judgement) = judgements.get(&number) else {
                continue;
            };
            switched.is_untouched =
                judgement.is_untouched && judgement.verdicts.len() >= switched.mutants.len();
            for (it, verdict) in switched.mutants.iter_mut().zip(&judgement.verdicts) {
                match *verdict {
                    _ if it.withdrawn.is_some() => {}
                    Verdict::AsPlanned => {}
                    Verdict::Copied => it.mutant.form = Form::Body,
                    Verdict::Unviable => it.withdrawn = Some(Fate::Unviable),
                    Verdict::Unmeasured(obstacle) => {
                        it.withdrawn = Some(Fate::Unmeasured(obstacle))
                    }
                }
            }
        }
    }

    /// Leaves each `const fn` without switches, for a runtime that such a function cannot call.
    pub fn spare_const_functions(&mut self) {
        for switched in self.functions.iter_mut() {
            switched.takes_calls = !switched.function.may_be_const();
            for candidate in switched
                .mutants
                .iter_mut()
                .filter(|_| !switched.takes_calls)
            {
                let fate = Fate::Unmeasured(Obstacle::Function);
                candidate.withdrawn.get_or_insert(fate);
            }
        }
    }

    /// What the compiler made of each function in the build that succeeded, by its number.
    pub fn judgements(&self) -> impl Iterator<Item = (usize, Judgement)> {
        let verdict = |it: &Candidate| match it.withdrawn {
            Some(Fate::Unviable) => Verdict::Unviable,
            Some(Fate::Unmeasured(obstacle)) => Verdict::Unmeasured(obstacle),
            _ if it.mutant.form == Form::Body => Verdict::Copied,
            _ => Verdict::AsPlanned,
        };
        let judged = (self.first_number..).zip(&self.functions);
        let judged = judged.filter(|(_, it)| it.is_untouched || !it.mutants.is_empty());
        judged.map(move |(number, it)| {
            let verdicts = it.mutants.iter().map(verdict).collect();
            (
                number,
                Judgement {
                    is_untouched: it.is_untouched,
                    verdicts,
                },
            )
        })
    }

    /// The compiled parts that are left as they are, each with the position of its function.
    pub fn unmeasured(&self) -> impl Iterator<Item = (usize, &Unmeasured)> {
        self.functions
            .iter()
            .enumerate()
            .flat_map(move |(index, it)| {
                let parts = it.flow.unmeasured.iter().map(move |part| (index, part));
                parts.filter(move |(_, part)| self.markers.is_compiled(index, it.flow, &part.span))
            })
    }

    /// The mutants of compiled code in the build that succeeded, each with its function.
    pub fn fates(&self) -> Vec<(&'a Function, &'a Flow, &Mutant, Fate)> {
        let mut fates = Vec::new();
        for (index, switched) in self.functions.iter().enumerate() {
            let (function, flow) = (switched.function, switched.flow);
            for it in &switched.mutants {
                // A body may begin and end with one statement under a `cfg`.
                let is_body = it.mutant.operator == Operator::Body;
                let span = if is_body {
                    &function.span
                } else {
                    &it.mutant.span
                };
                if switched.is_untouched || self.markers.is_compiled(index, flow, span) {
                    let fate = it.withdrawn.or(it.switch.map(Fate::Built));
                    fates.extend(fate.map(|fate| (function, flow, &it.mutant, fate)));
                }
            }
        }
        fates
    }
}

impl Rewrite for Switches<'_> {
    fn units(&self) -> usize {
        self.functions.len()
    }

    fn render(&mut self, units: usize, next_slot: &mut u32) -> String {
        let text = &self.source.text;
        let mut edits = Edits::default();
        let functions = self.functions.iter_mut().enumerate().take(units);
        for (index, switched) in functions.filter(|(_, it)| !it.is_untouched) {
            let marker = |gate| Tag::Marker(index, gate);
            Markers::place(&mut edits, switched.function, switched.flow, marker);
            if !switched.takes_calls {
                continue;
            }
            switched.limit_copies();
            // With room to spare, an edit of one function seldom renumbers the slots of the others,
            // and the compiler can keep their code.
            let end = *next_slot
                + (2 * switched.mutants.len() as u32)
                    .max(MIN_SLOTS)
                    .next_power_of_two();
            for it in &mut switched.mutants {
                it.rendered_as = it.withdrawn.is_none().then(|| it.mutant.form.clone());
            }
            let numbered = switched.mutants.iter().enumerate();
            let active: Vec<_> = (numbered.filter(|(_, it)| it.withdrawn.is_none()))
                .map(|(number, it)| (number, &it.mutant))
                .collect();
            let mut embedding = Embedding {
                source: self.source,
                index,
                number: self.first_number + index,
                function: switched.function,
                flow: switched.flow,
                edits: &mut edits,
                next_slot,
            };
            for (number, switch) in embedding.embed(&active) {
                switched.mutants[number].switch = Some(switch);
            }
            *next_slot = end;
        }
        self.rendered = edits.apply(text, 0..text.len());
        self.rendered.text.clone()
    }

    fn withdraw(&mut self, error: &Diagnostic) -> bool {
        let tags: Vec<Option<Tag>> =
            (error.spans().map(|it| self.rendered.tag_at(it).copied())).collect();
        let arm = tags.iter().enumerate().find_map(|(at, tag)| match tag {
            Some(Tag::Arm(function, number)) => {
                Some((at < error.primary.len(), *function, *number))
            }
            _ => None,
        });
        if let Some((is_primary, function, number)) = arm {
            self.functions[function].reject(number, is_primary, &error.code);
            return true;
        }
        if let Some(Tag::Switch(function, number)) = tags.into_iter().flatten().next() {
            let switched = &mut self.functions[function];
            let site = switched.mutants[number].switch.map(|it| it.site);
            return switched.move_to_copies(|it| it.switch.map(|it| it.site) == site);
        }
        let in_place = Diagnostic {
            secondary: Vec::new(),
            ..error.clone()
        };
        let Some(unit) = self.unit_at(&in_place).or(self.unit_at(error)) else {
            return false;
        };
        let spans: Vec<Span> = error.spans().map(|it| self.rendered.original(it)).collect();
        let switched = &mut self.functions[unit];
        spans.iter().any(|span| switched.suspect_around(span))
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<usize> {
        let functions: Vec<_> = self.functions.iter().map(|it| it.function).collect();
        error.function_among(&functions, &self.rendered)
    }

    fn retreat(&mut self, unit: usize) -> bool {
        use Operator::{ArmDeletion, Logical, LoopExit, RemovedCall};
        let switched = &mut self.functions[unit];
        let changes_paths = |it: &Candidate| {
            matches!(
                it.mutant.operator,
                ArmDeletion | Logical | LoopExit | RemovedCall
            )
        };
        if switched.move_to_copies(changes_paths) || switched.move_to_copies(|_| true) {
            return true;
        }
        let mut active = switched
            .mutants
            .iter_mut()
            .filter(|it| it.withdrawn.is_none())
            .peekable();
        if active.peek().is_none() {
            return !std::mem::replace(&mut switched.is_untouched, true);
        }
        let fate = Fate::Unmeasured(Obstacle::Function);
        active.for_each(|it| it.withdrawn = Some(fate));
        true
    }

    fn note(&mut self, warning: &Diagnostic) -> bool {
        let tag = (warning.primary.first()).and_then(|span| self.rendered.tag_at(span));
        if let ("deprecated", Some(&Tag::Marker(function, gate))) = (warning.code.as_str(), tag) {
            self.markers.saw(function, gate);
            return true;
        }
        false
    }
}

impl Switched<'_> {
    /// Judges a mutant whose own code an error points at.
    fn reject(&mut self, number: usize, is_primary: bool, code: &str) {
        let it = &mut self.mutants[number];
        let lacks_default = code == "E0277" && it.mutant.replacement.contains("Default::default()");
        let is_certain = is_primary && (NO_SUCH_OPERATION.contains(&code) || lacks_default);
        let fate = match it.rendered_as {
            _ if is_certain => Fate::Unviable,
            Some(Form::Body) if REPEATED_ITEM.contains(&code) => Fate::Unmeasured(Obstacle::Items),
            Some(Form::Body) => Fate::Unviable,
            _ => return it.mutant.form = Form::Body,
        };
        if it.withdrawn != Some(Fate::Unviable) {
            it.withdrawn = Some(fate);
        }
    }

    /// Suspects the smallest switch around an error, or else those inside it.
    fn suspect_around(&mut self, error: &Span) -> bool {
        let extents = self.mutants.iter().filter_map(Candidate::extent);
        let smallest = (extents.filter(|it| contains(it, error))).min_by_key(|it| it.len());
        let smallest = smallest.cloned();
        self.move_to_copies(|it| match (it.extent(), &smallest) {
            (extent, Some(smallest)) => extent == Some(smallest),
            (extent, None) => extent.is_some_and(|it| contains(error, it)),
        })
    }

    /// Whether there was any such mutant behind a small switch.
    fn move_to_copies(&mut self, is_suspect: impl Fn(&Candidate) -> bool) -> bool {
        let is_small = |it: &Candidate| it.rendered_as.as_ref().is_some_and(|it| *it != Form::Body);
        let suspects = self
            .mutants
            .iter_mut()
            .filter(|it| is_small(it) && is_suspect(it));
        suspects.map(|it| it.mutant.form = Form::Body).count() > 0
    }

    fn limit_copies(&mut self) {
        // Each copy would hide a type of its own, and the errors from that would hit all mutants.
        let hides_type = self.function.hides_type();
        let mut room = MAX_COPIED_BYTES / self.function.inside.len().max(1);
        for it in self
            .mutants
            .iter_mut()
            .filter(|it| it.withdrawn.is_none() && it.mutant.form == Form::Body)
        {
            if hides_type {
                it.withdrawn = Some(Fate::Unmeasured(Obstacle::HiddenType));
            } else if it.mutant.operator != Operator::Body {
                it.withdrawn = (room == 0).then_some(Fate::Unmeasured(Obstacle::Size));
                room = room.saturating_sub(1);
            }
        }
    }
}

impl Candidate {
    fn new(mutant: Mutant) -> Self {
        let malformed = (mutant.form == Form::Malformed).then_some(Fate::Unviable);
        let withdrawn = mutant.skipped.map(Fate::Skipped).or(malformed);
        Self {
            mutant,
            rendered_as: None,
            switch: None,
            withdrawn,
        }
    }

    /// The original code that its switch encloses.
    fn extent(&self) -> Option<&Span> {
        match self.rendered_as.as_ref()? {
            Form::Operands { whole, .. } | Form::Lazy { whole } | Form::Copy { whole, .. } => {
                Some(whole)
            }
            _ => None,
        }
    }
}

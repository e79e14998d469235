//! Writes the switches of one function.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lab_syntax::{Edits, Function, Markers, ObservationPoints, Placement, Source, Span, Text};
use lab_syntax::{InputState, InputStates, contains, on_one_line};

use super::conditions::operators_of_plain;
use super::switch::{Switch, Witness, forces_condition, operator_code};
use crate::mutant::{Form, Mutant, padded};

/// What a piece of inserted text belongs to. The first number is its function's position in the
/// file.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    /// The statement that shows whether the function's `cfg` region with this number is compiled.
    Marker(usize, usize),
    /// The code of the mutant with this number.
    Arm(usize, usize),
    /// The code that chooses at run time between the mutant with this number and its alternatives.
    Switch(usize, usize),
    /// The function's trials, or the body of the one at this position.
    Trial(usize, Option<usize>),
}

pub(crate) struct Embedding<'a, 'f> {
    pub source: &'a Source,
    /// The position of the function in its file.
    pub index: usize,
    /// The number of the function among those of all files.
    pub number: usize,
    pub function: &'a Function,
    pub points: &'a ObservationPoints,
    pub edits: &'a mut Edits<Tag>,
    pub inputs: &'a mut InputStates<'f>,
    pub next_slot: u32,
    /// The definitions of macros that hold for the copies of the body.
    pub plain_macros: String,
}

/// The mutants that one run-time switch chooses among, each with its number in the function.
type Arms<'a> = [(usize, &'a Mutant)];

impl Embedding<'_, '_> {
    /// Inserts these mutants behind run-time switches. Returns each one's number with its switch.
    pub fn embed(&mut self, mutants: &Arms) -> Vec<(usize, Switch)> {
        self.points
            .count_steps(self.edits, self.function, self.number);
        // Of the wrappers of one span, the one that takes its operands apart must come last.
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(number, mutant) in mutants {
            let key = match &mutant.form {
                Form::Copy {
                    whole,
                    has_temporaries: false,
                } => (1, whole.start, Reverse(whole.end)),
                Form::Operands { whole, .. } => (2, whole.start, Reverse(whole.end)),
                Form::Lazy { .. } => (3, number, Reverse(0)),
                Form::Body => (4, 0, Reverse(0)),
                _ => (0, number, Reverse(0)),
            };
            groups.entry(key).or_default().push((number, mutant));
        }
        let (mut switches, mut marks) = (Vec::new(), BTreeMap::new());
        let plain = self.plain_conditions(mutants);
        for arms in groups.values() {
            let site = self.slot();
            self.switch(site, arms, &plain);
            for (&(number, mutant), choice) in arms.iter().zip(1..) {
                let reach = match mutant.form {
                    Form::Body => self.mark_reach(&mutant.span, &mut marks).unwrap_or(site),
                    _ => site,
                };
                let witness = self.witness(mutant, &plain);
                let switch = Switch {
                    site,
                    choice,
                    reach,
                    witness,
                };
                switches.push((number, switch));
            }
        }
        switches
    }

    /// The forced conditions whose operators all have a switch, which sees if one is overloaded.
    fn plain_conditions(&self, mutants: &Arms) -> Vec<Span> {
        let (mut operators, mut conditions) = (BTreeSet::new(), Vec::new());
        for (_, mutant) in mutants {
            if matches!(mutant.form, Form::Operands { .. }) {
                operators.insert(mutant.span.start);
            } else if forces_condition(mutant) && conditions.last() != Some(&mutant.span) {
                conditions.push(mutant.span.clone());
            }
        }
        conditions.retain(|span| {
            let switched = operators.range(span.clone()).count();
            operators_of_plain(&self.source.text[span.clone()]) == Some(switched)
        });
        conditions
    }

    fn switch(&mut self, site: u32, arms: &Arms, plain_conditions: &[Span]) {
        let (number, first) = arms[0];
        let index = self.index;
        let shared = |text: &str| Text::tagged(text, Tag::Switch(index, number));
        let own = |number, code: String| Text::tagged(code, Tag::Arm(index, number));
        let tracer = match first.form {
            Form::Body => String::new(),
            _ => self.inputs.tracer(&first.span, true),
        };
        let traced = |choice: String| match tracer.as_str() {
            "" => choice,
            tracer => format!("({{{tracer}{choice} }})"),
        };
        let mut choice = traced(self.choice(site));
        let witness = |(_, mutant): &(usize, &Mutant)| self.witness(mutant, plain_conditions);
        let witnesses = Vec::from_iter(arms.iter().map(witness));
        let other_arms = |code: &dyn Fn(&Mutant) -> String| {
            let mut text = shared("");
            for (&(number, mutant), choice) in arms.iter().zip(1..) {
                let is_last = choice == arms.len();
                let pattern = if is_last { "_" } else { &choice.to_string() };
                text = text.and(shared(&format!(", {pattern} => ")));
                text = text.and(own(number, code(mutant)));
            }
            text
        };
        match &first.form {
            Form::Operands {
                whole,
                by_reference,
            } => {
                let (open, close, star) = if *by_reference {
                    ("&(", ")", "*")
                } else {
                    ("", "", "")
                };
                let apply = |operator: &str| format!("{star}__lab_l {operator} {star}__lab_r");
                let original = &self.source.text[first.span.clone()];
                let others = arms.iter().map(|(_, mutant)| mutant.replacement.as_str());
                let code = operator_code([original].into_iter().chain(others));
                let compared = format!("operands({site}, {code}, &__lab_l, &__lab_r)");
                let mut conditions = plain_conditions.iter();
                if witnesses.contains(&Witness::Operands)
                    || conditions.any(|condition| contains(condition, whole))
                {
                    choice = traced(self.unless_asleep(site, &compared));
                }
                let original = apply(original);
                let end =
                    format!("{close}) {{ (__lab_l, __lab_r) => match {choice} {{ 0 => {original}");
                let end = shared(&end).and(other_arms(&|mutant| apply(&mutant.replacement)));
                let end = Text::tagged(end.and(" } })"), Tag::Switch(index, number));
                self.edits
                    .wrap(whole, shared(&format!("(match ({open}")), end);
                self.edits
                    .replace(&first.span, shared(&format!("{close}, {open}")));
            }
            Form::Lazy { whole } => {
                // The value of the left operand that decides the whole: true for `||`.
                let was_and = first.replacement == "||";
                let decisive = format!("({choice} {} 0)", if was_and { "!=" } else { "==" });
                let end = shared(&format!(") }} else {{ {decisive} }})"));
                self.edits.wrap(whole, shared("(if ("), end);
                self.edits
                    .replace(&first.span, shared(&format!(") != {decisive} {{ (")));
            }
            Form::Copy {
                whole,
                has_temporaries: true,
            } => {
                let copy = own(number, format!("({})", self.copy(first, whole)));
                let start = shared(&format!("(::__lab::pick!({choice}, ("));
                self.edits
                    .wrap(whole, start, shared("), ").and(copy).and(shared("))")));
            }
            Form::Copy { whole, .. } => {
                let copies = other_arms(&|mutant| format!("({})", self.copy(mutant, whole)));
                let (mut open, mut close) = ("(".into(), ")".into());
                if arms.iter().any(|(_, mutant)| forces_condition(mutant)) {
                    choice = traced(self.unless_asleep(site, &format!("condition({site})")));
                    let decided = format!("::__lab::decided({site}, ");
                    (open, close) = match self.is_asleep(site) {
                        Some(is_asleep) => (
                            "{ let __lab_v: bool = (".into(),
                            format!(
                                "); if {is_asleep} {{ __lab_v }} else {{ {decided}__lab_v) }} }}"
                            ),
                        ),
                        None => (decided, close),
                    };
                }
                let start = format!("(match {choice} {{ 0 => {open}");
                let end = shared(&close).and(copies).and(shared(" })"));
                self.edits.wrap(whole, shared(&start), end);
            }
            Form::Guard { offset } => {
                let guard = shared(&format!(" if {choice} == 0"));
                self.edits.insert(*offset, guard);
            }
            Form::Body => {
                let inside = &self.function.inside;
                let copies =
                    other_arms(&|mutant| format!("return {{ {} }}", self.copy(mutant, inside)));
                let code = shared(&format!(" match {choice} {{ 0 => {{}}"))
                    .and(copies)
                    .and(shared(" }"));
                let code = match self.plain_macros.as_str() {
                    "" => code,
                    macros => Text::from(format!(" {{ {macros}")).and(code).and(" }"),
                };
                self.edits.insert(inside.start, code);
            }
            Form::Malformed => unreachable!("a malformed mutant is never embedded"),
        }
    }

    /// Inserts a call before the statement around `span`, to record that a test reaches a mutant in
    /// a copy of the body. Returns its slot in shared memory. `marks` holds the earlier calls.
    fn mark_reach(
        &mut self,
        span: &Span,
        marks: &mut BTreeMap<(usize, String), u32>,
    ) -> Option<u32> {
        let mut points = self.points.governing(span).into_iter();
        let (offset, point) = points.find_map(|point| match point.placement {
            _ if self.inputs.at(&point.governs) != InputState::Open => None,
            Placement::Before(offset) => Some((offset, point)),
            _ => None,
        })?;
        let cfg = Markers::cfg(&point.cfg);
        Some(*marks.entry((offset, cfg)).or_insert_with_key(|(_, cfg)| {
            let (slot, tracer) = (self.slot(), self.inputs.tracer(&point.governs, true));
            let call = format!("{tracer} {cfg}let _ = {};", self.choice(slot));
            self.edits.insert(offset, call);
            slot
        }))
    }

    /// The code of `whole` with the mutant applied, on one line. Its loops count towards the test's
    /// step limit, and `line!()` keeps its value.
    fn copy(&self, mutant: &Mutant, whole: &Span) -> String {
        let mut edits = Edits::<()>::default();
        for start in &self.points.repeated {
            let span = match start {
                Placement::Around(span) => span.clone(),
                Placement::Before(offset) => offset - 1..*offset,
                _ => continue,
            };
            if contains(whole, &span) && span != *whole && !contains(&mutant.span, &span) {
                start.count_step(&mut edits);
            }
        }
        let replacement = padded(&self.source.text, &mutant.span, &mutant.replacement);
        edits.replace(&mutant.span, replacement);
        for (offset, call) in self.source.text[whole.clone()].match_indices("line!()") {
            let span = whole.start + offset..whole.start + offset + call.len();
            let is_bare = !self.source.text[..span.start]
                .ends_with(|last: char| last.is_alphanumeric() || "_:".contains(last));
            if is_bare && !contains(&mutant.span, &span) {
                edits.replace(&span, format!("{}_u32", self.source.line(span.start)));
            }
        }
        let edited = edits.apply(&self.source.text, whole.clone()).text;
        on_one_line(&edited).unwrap_or_else(|| "compile_error!(\"unbalanced\")".into())
    }

    /// The code that asks the runtime which mutant is active at `site`, or 0 for none.
    fn choice(&self, site: u32) -> String {
        self.unless_asleep(site, &format!("site({site})"))
    }

    /// The code for a runtime call that is skipped, and gives 0, while the switch `site` is idle.
    fn unless_asleep(&self, site: u32, call: &str) -> String {
        match self.is_asleep(site) {
            Some(is_asleep) => format!("(if {is_asleep} {{ 0_u32 }} else {{ ::__lab::{call} }})"),
            None => format!("::__lab::{call}"),
        }
    }

    /// The code that tells whether the switch `site` is idle, where that can be told without a call.
    fn is_asleep(&self, site: u32) -> Option<String> {
        lab_runtime::is_asleep(site).filter(|_| !self.function.may_be_const())
    }

    fn witness(&self, mutant: &Mutant, plain_conditions: &[Span]) -> Witness {
        let is_plain = plain_conditions.contains(&mutant.span);
        Witness::of(mutant, &self.source.text[mutant.span.clone()], is_plain)
    }

    fn slot(&mut self) -> u32 {
        self.next_slot += 1;
        self.next_slot - 1
    }
}

//! Writes the switches of one function.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lab_syntax::{
    Edits, Flow, Function, Markers, Placement, Source, Span, Text, contains, on_one_line,
};

use crate::infection::operator_code;
use crate::mutant::Form;
use crate::{Mutant, Switch, Witness, padded};

#[derive(Clone, Copy)]
pub(crate) enum Tag {
    /// A function, and one of its gates.
    Marker(usize, usize),
    /// A function, and the mutant whose code this is.
    Arm(usize, usize),
    /// A function, and a mutant of the switch of which this is a shared part.
    Switch(usize, usize),
}

pub(crate) struct Embedding<'a> {
    pub source: &'a Source,
    /// The position of the function in its file, and among all functions.
    pub index: usize,
    pub number: usize,
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub edits: &'a mut Edits<Tag>,
    pub next_slot: &'a mut u32,
}

/// Mutants that share a switch, each with its number in the function.
type Arms<'a> = [(usize, &'a Mutant)];

impl Embedding<'_> {
    /// Returns the switch of each mutant, by its number.
    pub fn embed(&mut self, mutants: &Arms) -> Vec<(usize, Switch)> {
        (self.flow).count_steps(self.edits, self.function, self.number);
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
        for arms in groups.values() {
            let site = self.slot();
            self.switch(site, arms);
            for (&(number, mutant), choice) in arms.iter().zip(1..) {
                let mark =
                    (mutant.form == Form::Body).then(|| self.mark_reach(&mutant.span, &mut marks));
                let reach = mark.flatten().unwrap_or(site);
                switches.push((
                    number,
                    Switch {
                        site,
                        choice,
                        reach,
                        witness: self.witness(mutant),
                    },
                ));
            }
        }
        switches
    }

    fn switch(&mut self, site: u32, arms: &Arms) {
        let (number, first) = arms[0];
        let index = self.index;
        let shared = |text: &str| Text::tagged(text, Tag::Switch(index, number));
        let own = |number, code: String| Text::tagged(code, Tag::Arm(index, number));
        let choice = self.choice(site);
        let witnesses: Vec<Witness> = arms.iter().map(|it| self.witness(it.1)).collect();
        let other_arms = |code: &dyn Fn(&Mutant) -> String| {
            let mut text = shared("");
            for (&(number, mutant), choice) in arms.iter().zip(1..) {
                let is_last = choice == arms.len();
                let pattern = if is_last {
                    "_".into()
                } else {
                    choice.to_string()
                };
                text =
                    (text.and(shared(&format!(", {pattern} => ")))).and(own(number, code(mutant)));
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
                let others = arms.iter().map(|it| it.1.replacement.as_str());
                let code = operator_code([original].into_iter().chain(others));
                let compared = format!("operands({site}, {code}, &__lab_l, &__lab_r)");
                let choice = match witnesses.contains(&Witness::Operands) {
                    true => self.unless_asleep(site, &compared),
                    false => choice,
                };
                let original = apply(original);
                let end =
                    format!("{close}) {{ (__lab_l, __lab_r) => match {choice} {{ 0 => {original}");
                let end = shared(&end).and(other_arms(&|it| apply(&it.replacement)));
                let end = Text::tagged(end.and(" } })"), Tag::Switch(index, number));
                self.edits
                    .wrap(whole, shared(&format!("(match ({open}")), end);
                self.edits
                    .replace(&first.span, shared(&format!("{close}, {open}")));
            }
            Form::Lazy { whole } => {
                // The value of the left operand that decides the whole: true for `||`.
                let test = if first.replacement == "||" {
                    "!="
                } else {
                    "=="
                };
                let decisive = format!("({choice} {test} 0)");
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
                let copies = other_arms(&|it| format!("({})", self.copy(it, whole)));
                let start = match witnesses
                    .iter()
                    .any(|it| matches!(it, Witness::Condition(_)))
                {
                    true => format!("(match {choice} {{ 0 => ::__lab::decided({site}, "),
                    false => format!("(match {choice} {{ 0 => ("),
                };
                let start = shared(&start);
                self.edits
                    .wrap(whole, start, shared(")").and(copies).and(shared(" })")));
            }
            Form::Guard { offset } => self
                .edits
                .insert(*offset, shared(&format!(" if {choice} == 0"))),
            Form::Body => {
                let inside = &self.function.inside;
                let copies = other_arms(&|it| format!("return {{ {} }}", self.copy(it, inside)));
                let code = shared(&format!(" match {choice} {{ 0 => {{}}"))
                    .and(copies)
                    .and(shared(" }"));
                self.edits.insert(inside.start, code);
            }
            Form::Malformed => unreachable!("a malformed mutant is never embedded"),
        }
    }

    /// A copy of a body is entered long before its edit. This marks the last point before that.
    /// `marks` holds the slot of each point that is marked, by its place and its `cfg`.
    fn mark_reach(
        &mut self,
        span: &Span,
        marks: &mut BTreeMap<(usize, String), u32>,
    ) -> Option<u32> {
        let mut points = self.flow.governing(span).into_iter();
        let (offset, cfg) = points.find_map(|point| match point.placement {
            Placement::Before(offset) => Some((offset, Markers::cfg(&point.cfg))),
            _ => None,
        })?;
        Some(*marks.entry((offset, cfg)).or_insert_with_key(|(_, cfg)| {
            let slot = self.slot();
            self.edits
                .insert(offset, format!(" {cfg}let _ = {};", self.choice(slot)));
            slot
        }))
    }

    /// The edited text of a span on one line. Its loops count steps, and `line!()` keeps its value.
    fn copy(&self, mutant: &Mutant, whole: &Span) -> String {
        let mut edits = Edits::<()>::default();
        for start in &self.flow.repeated {
            let span = match start {
                Placement::Around(span) => span.clone(),
                Placement::Before(offset) => offset - 1..*offset,
                _ => continue,
            };
            if contains(whole, &span) && span != *whole && !contains(&mutant.span, &span) {
                start.count_step(&mut edits);
            }
        }
        edits.replace(
            &mutant.span,
            padded(&self.source.text, &mutant.span, &mutant.replacement),
        );
        for (offset, call) in self.source.text[whole.clone()].match_indices("line!()") {
            let span = whole.start + offset..whole.start + offset + call.len();
            let is_bare = !self.source.text[..span.start]
                .ends_with(|it: char| it.is_alphanumeric() || "_:".contains(it));
            if is_bare && !contains(&mutant.span, &span) {
                edits.replace(&span, format!("{}_u32", self.source.line(span.start)));
            }
        }
        let edited = edits.apply(&self.source.text, whole.clone()).text;
        on_one_line(&edited).unwrap_or_else(|| "compile_error!(\"unbalanced\")".into())
    }

    /// An expression for the arm that a switch takes.
    fn choice(&self, site: u32) -> String {
        self.unless_asleep(site, &format!("site({site})"))
    }

    fn unless_asleep(&self, site: u32, call: &str) -> String {
        match lab_runtime::is_asleep(site).filter(|_| !self.function.may_be_const()) {
            Some(is_asleep) => format!("(if {is_asleep} {{ 0_u32 }} else {{ ::__lab::{call} }})"),
            None => format!("::__lab::{call}"),
        }
    }

    fn witness(&self, mutant: &Mutant) -> Witness {
        Witness::of(mutant, &self.source.text[mutant.span.clone()])
    }

    fn slot(&mut self) -> u32 {
        *self.next_slot += 1;
        *self.next_slot - 1
    }
}

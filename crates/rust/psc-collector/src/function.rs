//! Writes the probes, marks and gauges of one function.

use std::collections::HashSet;

use lab_syntax::{Branching, Edits, Function, Markers, ObservationPoints, Read, Text, VariableId};
use lab_syntax::{InputState, InputStates, Origin};

use crate::callers;
use crate::field_checks::FieldCheck;
use crate::gauges::gauge::Gauge;
use crate::marks::placement::place_marks;
use crate::placement::place;
use crate::shared::hooks::Hooks;

/// The most variables that one state probe reads, the latest. Code grows with the square of this.
const MAX_READS: usize = 256;

/// The levels of instrumentation that a function is tried with, in turn, until one compiles.
#[rustfmt::skip]
pub(crate) const LEVELS: [Level; 5] = [
    Level { lines: true, states: true, marks: true },
    Level { lines: true, states: true, marks: false },
    Level { lines: true, states: false, marks: true },
    Level { lines: true, states: false, marks: false },
    Level { lines: false, states: false, marks: false },
];

/// The instrumentation of one function, and what has been withdrawn from it.
pub(crate) struct FunctionProbes<'a> {
    pub function: &'a Function,
    pub flow: &'a ObservationPoints,
    pub branching: Branching,
    pub level: Level,
    pub inputs: InputStates<'a>,
    /// The index in shared memory of the function's first state probe. Its branch marks follow.
    pub first_slot: u32,
    /// The variable reads that the compiler rejected, each with the index of its observation point.
    pub withdrawn: HashSet<(usize, VariableId)>,
    pub field_checks: Vec<FieldCheck<'a>>,
    pub unreachable: HashSet<usize>,
    /// The function's number in the whole library. It is set only for test generation.
    pub number: Option<usize>,
    /// The edits that report branch distances. One that the compiler rejected is `None`.
    pub gauges: Vec<Option<Gauge>>,
    /// Whether the function tells the tracer of SQL statements while it runs.
    pub is_caller: bool,
    pub hooks: Hooks,
    /// Whether the next rendering tries each read again, as a hook that has gone may have hindered it.
    pub retries_reads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Level {
    pub lines: bool,
    pub states: bool,
    pub marks: bool,
}

/// Labels inserted text, so that a compiler message can be traced to what inserted it. A pair holds
/// the index of a function, and the index of the item within that function.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Marker(usize, usize),
    Point(usize, usize),
    Read(ReadSite),
    Type(usize),
    Gauge(usize, usize),
    FieldCheck(usize, usize),
    Caller(usize),
    Hook(usize, usize),
    /// The check that a hook calls no overloaded `Deref`.
    HookCheck(usize, usize),
    /// The attribute on the field or the method that is declared at this offset.
    Deprecation(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct ReadSite {
    pub function: usize,
    pub point: usize,
    pub variable: VariableId,
}

impl FunctionProbes<'_> {
    pub fn first_mark(&self) -> u32 {
        self.first_slot + self.flow.points.len() as u32
    }

    pub fn first_hook(&self) -> u32 {
        self.first_mark() + self.branching.marks as u32
    }

    /// Lists the variables read at an observation point if `allowed`, or else those left out.
    pub fn reads(&self, point: usize, allowed: bool) -> impl Iterator<Item = &Read> {
        let reads = &self.flow.points[point].reads;
        let selected = reads.iter().enumerate().filter(move |(index, read)| {
            let is_withdrawn = self.withdrawn.contains(&(point, read.variable));
            let is_harmless = read.fields.is_empty() || self.passes_field_check(point, read);
            let is_recent = index + MAX_READS >= reads.len();
            allowed == (self.level.states && !is_withdrawn && is_harmless && is_recent)
        });
        selected.map(|(_, read)| read)
    }

    /// Whether the compiler vouches that this read of a captured field calls no overloaded `Deref`.
    fn passes_field_check(&self, point: usize, read: &Read) -> bool {
        self.field_checks.iter().any(|check| {
            !check.is_rejected && check.read == read && check.readers.binary_search(&point).is_ok()
        })
    }

    /// Writes a state probe's first argument: its id, after any compile-time checks placed there.
    fn slot_argument(&mut self, function: usize, point: usize) -> Text<Tag> {
        let slot = self.first_slot + point as u32;
        let governed = &self.flow.points[point].governs;
        let tracer = self.inputs.tracer(governed, !self.function.may_be_const());
        let mut block = (!tracer.is_empty()).then(|| Text::from(format!("{{{tracer}")));
        for (at, check) in self.field_checks.iter().enumerate() {
            if check.host == point && !check.is_rejected && self.level.states {
                let statement = Text::tagged(check.statement(), Tag::FieldCheck(function, at));
                block = Some(block.unwrap_or(Text::from("{ ")).and(statement));
            }
        }
        match block {
            Some(block) => block.and(format!("{slot} }}")),
            None => Text::from(slot.to_string()),
        }
    }

    pub fn render(&mut self, function: usize, edits: &mut Edits<Tag>) {
        self.inputs.begin(self.first_slot);
        if std::mem::take(&mut self.retries_reads) {
            self.withdrawn.clear();
        }
        let is_constant = self.function.origin == Origin::Constant;
        if !self.level.lines || is_constant || self.inputs.of_body() != InputState::Open {
            return;
        }
        let marker = |gate| Tag::Marker(function, gate);
        Markers::place(edits, self.function, self.flow, marker);
        let tracer = self.inputs.tracer_of_body(!self.function.may_be_const());
        edits.insert(self.function.inside.start, tracer);
        let earlier_edits = edits.count();
        if let Some(number) = self.number {
            self.flow.count_steps(edits, self.function, number);
        }
        if self.is_caller {
            callers::place(edits, self.function, self.first_slot, Tag::Caller(function));
        }
        if self.level.marks {
            place_marks(edits, &self.branching, self.first_mark());
        }
        let after_hazards: HashSet<usize> = self.flow.after_hazards().into_iter().collect();
        for (number, point) in self.flow.points.iter().enumerate() {
            let is_scalar = after_hazards.contains(&number);
            let name = if is_scalar { "scalar_state" } else { "state" };
            let slot = self.first_slot + number as u32;
            let mut call = Text::from(format!("{name}("))
                .and(self.slot_argument(function, number))
                .and(", &[");
            for read in self.reads(number, true) {
                let at = ReadSite {
                    function,
                    point: number,
                    variable: read.variable,
                };
                let text = format!("{}&{},", Markers::cfg(&read.cfg), read.place());
                call = call.and(Text::tagged(text, Tag::Read(at)));
            }
            let skip_if = lab_runtime::is_asleep(slot).filter(|_| !self.function.may_be_const());
            let tag = Tag::Point(function, number);
            place(edits, point, call.and("])"), skip_if, tag);
        }
        for (at, gauge) in self.gauges.iter().enumerate() {
            if let Some(gauge) = gauge {
                gauge.place(edits, self.first_mark(), Tag::Gauge(function, at));
            }
        }
        self.inputs.add_messages(edits);
        let closed = self.inputs.not_open().map(|(input, _)| input.span.clone());
        edits.drop_within(earlier_edits, &Vec::from_iter(closed));
        self.hooks
            .place(edits, self.first_hook(), |hook, is_check| {
                if is_check {
                    Tag::HookCheck(function, hook)
                } else {
                    Tag::Hook(function, hook)
                }
            });
    }
}

//! The probes of one file, and which of their reads the compiler allows.

use std::collections::HashSet;

use crate::gauges::Gauge;
use crate::marks::{Marked, place_marks};
use lab_syntax::{Branching, Diagnostic, Edits, Flow, Function, Markers, Read, Rendered, Rewrite};
use lab_syntax::{Source, Span, Text, Unmeasured, VariableId};

use crate::field_checks::{FieldCheck, field_checks};
use crate::fields_impl::fields_impl;
use crate::placement::place;

/// The errors for a value that is moved or not yet there. The compiler reports each only once.
const NO_VALUE: [&str; 2] = ["E0381", "E0382"];

/// Of more variables in scope, the latest are read. Probes grow with the square of this.
const MAX_READS: usize = 256;

/// What a function is tried with, in turn. Either its marks or its reads may be at fault.
#[rustfmt::skip]
const EXTENTS: [Extent; 5] = [
    Extent { lines: true, states: true, marks: true },
    Extent { lines: true, states: true, marks: false },
    Extent { lines: true, states: false, marks: true },
    Extent { lines: true, states: false, marks: false },
    Extent { lines: false, states: false, marks: false },
];

/// The instrumentation of one file. Its units are its functions, and then its types.
pub struct Probes<'a> {
    source: &'a Source,
    redefined: &'a [String],
    functions: Vec<Probed<'a>>,
    types_without_impl: HashSet<usize>,
    markers: Markers,
    rendered: Rendered<Tag>,
}

/// A probe in the last rendering.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// Its number in the runtime's memory.
    pub slot: u32,
    /// Where it stands.
    pub offset: usize,
    /// Counts from 1.
    pub line: u32,
    /// Whether it is compiled and may be reached.
    pub is_executable: bool,
    /// The variables that it reads, in order.
    pub read: Vec<String>,
    /// The variables in scope that the compiler does not let it read.
    pub left_out: Vec<String>,
}

struct Probed<'a> {
    function: &'a Function,
    flow: &'a Flow,
    branching: Branching,
    extent: Extent,
    /// Its probes come first, and then its marks.
    first_slot: u32,
    withdrawn: HashSet<(usize, VariableId)>,
    field_checks: Vec<FieldCheck<'a>>,
    unreachable: HashSet<usize>,
    /// Only in a search: its number among all functions.
    number: Option<usize>,
    /// Only in a search. Those that the compiler rejects are gone.
    gauges: Vec<Option<Gauge>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Extent {
    lines: bool,
    states: bool,
    marks: bool,
}

#[derive(Clone, Copy)]
enum Tag {
    Marker(usize, usize),
    Point(usize, usize),
    Read(At),
    Type(usize),
    Gauge(usize, usize),
    FieldCheck(usize, usize),
}

#[derive(Clone, Copy)]
struct At {
    function: usize,
    point: usize,
    variable: VariableId,
}

impl<'a> Probes<'a> {
    /// Probes the functions of the source that come with their flow. All its types become readable.
    /// `redefined` lists the macros that its package defines.
    pub fn new(
        source: &'a Source,
        redefined: &'a [String],
        functions: Vec<(&'a Function, &'a Flow)>,
    ) -> Self {
        let probed = |(function, flow)| Probed {
            function,
            flow,
            branching: Branching::of(function, redefined, &|_| true),
            extent: EXTENTS[0],
            first_slot: 0,
            withdrawn: HashSet::new(),
            field_checks: field_checks(flow),
            unreachable: HashSet::new(),
            number: None,
            gauges: Vec::new(),
        };
        Self {
            source,
            redefined,
            functions: functions.into_iter().map(probed).collect(),
            types_without_impl: HashSet::new(),
            markers: Markers::default(),
            rendered: Rendered::default(),
        }
    }

    /// Adds what a search for inputs needs: gauges, and a count of steps. Its functions count from
    /// `first_number`.
    #[must_use]
    pub fn for_search(mut self, first_number: usize, reads_states: bool) -> Self {
        for (it, number) in self.functions.iter_mut().zip(first_number..) {
            let gauges =
                crate::gauges::gauges(self.source, it.function, &it.branching, self.redefined);
            it.gauges = gauges.into_iter().map(Some).collect();
            it.number = Some(number);
            it.extent.states = reads_states;
        }
        self
    }

    /// The probes of the build that succeeded.
    pub fn placed(&self) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            if !probed.extent.lines {
                continue;
            }
            let reachable = (probed.flow).reachable(|point| probed.unreachable.contains(&point));
            let reachable: HashSet<usize> = reachable.into_iter().collect();
            for (number, point) in probed.flow.points.iter().enumerate() {
                let names = |allowed| probed.reads(number, allowed).map(Read::place);
                probes.push(Probe {
                    slot: probed.first_slot + number as u32,
                    offset: point.offset,
                    line: self.source.line(point.offset),
                    is_executable: reachable.contains(&number)
                        && self.markers.is_compiled(index, probed.flow, &point.governs),
                    read: names(true).collect(),
                    left_out: names(false).collect(),
                });
            }
        }
        probes
    }

    /// The functions that take no probe, and the compiled parts of others that are left as they are.
    pub fn unmeasured(&self) -> Vec<Unmeasured> {
        let mut parts = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            if !probed.extent.lines {
                parts.push(Unmeasured {
                    span: probed.function.span.clone(),
                    name: probed.function.name.clone(),
                    reason: "it does not compile with probes",
                });
            }
            let is_compiled =
                |part: &&Unmeasured| self.markers.is_compiled(index, probed.flow, &part.span);
            parts.extend(probed.flow.unmeasured.iter().filter(is_compiled).cloned());
        }
        parts
    }

    /// The compiled functions that have marks, and the parts that have lines but lack marks.
    pub fn marked(&self, file: &'a str) -> (Vec<Marked<'a>>, Vec<Unmeasured>) {
        let (mut marked, mut unmarked) = (Vec::new(), Vec::new());
        for (index, probed @ Probed { function, flow, .. }) in self.functions.iter().enumerate() {
            let is_compiled = |span: &Span| self.markers.is_compiled(index, flow, span);
            if !is_compiled(&function.span) {
                continue;
            } else if !probed.extent.marks {
                unmarked.push(Unmeasured {
                    span: function.span.clone(),
                    name: function.name.clone(),
                    reason: "it does not compile with marks",
                });
                continue;
            }
            let branching = Branching::of(function, self.redefined, &is_compiled);
            unmarked.extend(
                branching
                    .unmarked
                    .iter()
                    .filter(|it| is_compiled(&it.span))
                    .cloned(),
            );
            marked.push(Marked {
                file,
                source: self.source,
                function,
                flow,
                branching,
                first_probe: probed.first_slot,
                first_slot: probed.first_mark(),
            });
        }
        (marked, unmarked)
    }

    fn reads_at(&self, spans: &[Span]) -> Vec<At> {
        let read = |span| match self.rendered.tag_at(span)? {
            Tag::Read(at) => Some(*at),
            _ => None,
        };
        spans.iter().filter_map(read).collect()
    }

    fn withdraw_from(&mut self, at: At) {
        let probed = &mut self.functions[at.function];
        let points = probed.flow.until_assigned(at.point, at.variable);
        (probed.withdrawn).extend(points.into_iter().map(|point| (point, at.variable)));
    }
}

impl Rewrite for Probes<'_> {
    fn units(&self) -> usize {
        self.functions.len() + self.source.types.len()
    }

    fn render(&mut self, units: usize, next_slot: &mut u32) -> String {
        let mut edits = Edits::default();
        let types = self.source.types.iter().enumerate();
        for (index, definition) in types.take(units.saturating_sub(self.functions.len())) {
            if !self.types_without_impl.contains(&index) {
                let text = Text::tagged(fields_impl(definition), Tag::Type(index));
                edits.insert(definition.span.end, text);
            }
        }
        for (index, probed) in self.functions.iter_mut().enumerate().take(units) {
            probed.first_slot = *next_slot;
            *next_slot = probed.first_mark() + probed.branching.marks as u32;
            if probed.extent.lines {
                probed.render(index, &mut edits);
            }
        }
        self.rendered = edits.apply(&self.source.text, 0..self.source.text.len());
        self.rendered.text.clone()
    }

    fn withdraw(&mut self, error: &Diagnostic) -> bool {
        let primary = self.reads_at(&error.primary).first().copied();
        let secondary = self.reads_at(&error.secondary);
        // A read of a reference that the code is done with prolongs a borrow. That read gives way,
        // and not that of the borrowed value.
        let is_dead = |at: &&At| !(self.functions[at.function].flow).is_live(at.point, at.variable);
        let dead = secondary.iter().find(is_dead).copied();
        match (primary, dead, secondary.first()) {
            (Some(at), ..) if NO_VALUE.contains(&error.code.as_str()) => self.withdraw_from(at),
            (_, Some(at), _) | (None, None, Some(&at)) => self.withdraw_from(at),
            (Some(at), ..) => {
                let withdrawn = &mut self.functions[at.function].withdrawn;
                withdrawn.insert((at.point, at.variable));
            }
            (None, None, None) => match error.spans().find_map(|it| self.rendered.tag_at(it)) {
                Some(&Tag::Type(index)) => _ = self.types_without_impl.insert(index),
                Some(&Tag::Gauge(function, at)) => self.functions[function].gauges[at] = None,
                Some(&Tag::FieldCheck(function, at)) => {
                    self.functions[function].field_checks[at].is_rejected = true;
                }
                _ => return false,
            },
        }
        true
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<usize> {
        let functions: Vec<_> = self.functions.iter().map(|it| it.function).collect();
        error.function_among(&functions, &self.rendered)
    }

    fn retreat(&mut self, unit: usize) -> bool {
        let Some(probed) = self.functions.get_mut(unit) else {
            return self.types_without_impl.insert(unit - self.functions.len());
        };
        if probed.gauges.iter().any(Option::is_some) {
            probed.gauges.fill_with(|| None);
            return true;
        }
        let next = EXTENTS.iter().skip_while(|it| **it != probed.extent).nth(1);
        next.map(|it| probed.extent = *it).is_some()
    }

    fn note(&mut self, warning: &Diagnostic) -> bool {
        let tag = (warning.primary.first()).and_then(|span| self.rendered.tag_at(span));
        match (warning.code.as_str(), tag) {
            ("deprecated", Some(&Tag::Marker(function, gate))) => self.markers.saw(function, gate),
            ("unreachable_code", Some(&Tag::Point(function, point))) => {
                self.functions[function].unreachable.insert(point);
            }
            _ => return false,
        }
        true
    }
}

impl Probed<'_> {
    fn first_mark(&self) -> u32 {
        self.first_slot + self.flow.points.len() as u32
    }

    /// The reads at a point that are allowed, or those that are not.
    fn reads(&self, point: usize, allowed: bool) -> impl Iterator<Item = &Read> {
        let reads = &self.flow.points[point].reads;
        let selected = reads.iter().enumerate().filter(move |(index, read)| {
            let is_withdrawn = self.withdrawn.contains(&(point, read.variable));
            let is_harmless = read.fields.is_empty() || self.passes_field_check(point, read);
            let is_recent = index + MAX_READS >= reads.len();
            allowed == (self.extent.states && !is_withdrawn && is_harmless && is_recent)
        });
        selected.map(|(_, read)| read)
    }

    /// Whether the compiler vouches that this read of a captured field calls no overloaded `Deref`.
    fn passes_field_check(&self, point: usize, read: &Read) -> bool {
        self.field_checks.iter().any(|check| {
            !check.is_rejected && check.read == read && check.readers.binary_search(&point).is_ok()
        })
    }

    /// The first argument of a point's probe: its slot, after the checks that it hosts.
    fn slot_argument(&self, function: usize, point: usize) -> Text<Tag> {
        let slot = self.first_slot + point as u32;
        let mut block = None;
        for (at, check) in self.field_checks.iter().enumerate() {
            if check.host == point && !check.is_rejected && self.extent.states {
                let statement = Text::tagged(check.statement(), Tag::FieldCheck(function, at));
                block = Some(block.unwrap_or(Text::from("{ ")).and(statement));
            }
        }
        match block {
            Some(block) => block.and(format!("{slot} }}")),
            None => Text::from(slot.to_string()),
        }
    }

    fn render(&self, function: usize, edits: &mut Edits<Tag>) {
        let marker = |gate| Tag::Marker(function, gate);
        Markers::place(edits, self.function, self.flow, marker);
        if let Some(number) = self.number {
            self.flow.count_steps(edits, self.function, number);
        }
        if self.extent.marks {
            place_marks(edits, &self.branching, self.first_mark());
        }
        let after_hazards: HashSet<usize> = self.flow.after_hazards().into_iter().collect();
        for (number, point) in self.flow.points.iter().enumerate() {
            let name = match after_hazards.contains(&number) {
                true => "scalar_state",
                false => "state",
            };
            let slot = self.first_slot + number as u32;
            let mut call = Text::from(format!("{name}("))
                .and(self.slot_argument(function, number))
                .and(", &[");
            for read in self.reads(number, true) {
                let at = At {
                    function,
                    point: number,
                    variable: read.variable,
                };
                let text = format!("{}&{},", Markers::cfg(&read.cfg), read.place());
                call = call.and(Text::tagged(text, Tag::Read(at)));
            }
            let is_asleep = lab_runtime::is_asleep(slot).filter(|_| !self.function.may_be_const());
            place(
                edits,
                point,
                call.and("])"),
                is_asleep,
                Tag::Point(function, number),
            );
        }
        for (at, gauge) in self.gauges.iter().enumerate() {
            if let Some(gauge) = gauge {
                gauge.place(edits, self.first_mark(), Tag::Gauge(function, at));
            }
        }
    }
}

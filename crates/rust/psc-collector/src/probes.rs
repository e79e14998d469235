//! The instrumentation of one file, and what is withdrawn from it when it does not compile.

use std::collections::HashSet;

use lab_syntax::{
    Branching, Diagnostic, Edits, Function, Markers, ObservationPoints, Read, Rendered, Rewrite,
};
use lab_syntax::{Source, Span, Text, Unmeasured};
use tracing::debug;

use crate::field_checks::field_checks;
use crate::fields_impl::fields_impl;
use crate::function::{FunctionProbes, LEVELS, ReadSite, Tag};
use crate::gauges::gauge::gauges;
use crate::marks::marked::MarkedFunction;

/// The error codes for a use of a moved or uninitialised value. rustc reports only the first use.
const MOVED_OR_UNINITIALISED: [&str; 2] = ["E0381", "E0382"];

/// The instrumentation of one file. Its units as a [`Rewrite`] are its functions, then its types.
pub struct Probes<'a> {
    source: &'a Source,
    redefined: &'a [String],
    functions: Vec<FunctionProbes<'a>>,
    types_without_impl: HashSet<usize>,
    markers: Markers,
    rendered: Rendered<Tag>,
}

/// A call that was inserted to record the program state at one point of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// The probe's number in the memory that a test shares with `lab`.
    pub slot: u32,
    /// The probe's byte offset in the original source.
    pub offset: usize,
    /// The probe's line, counted from 1.
    pub line: u32,
    /// Whether the code at the probe is compiled and can be reached.
    pub is_executable: bool,
    /// The names of the variables that the probe reads, in order.
    pub read: Vec<String>,
    /// The variables in scope that the compiler does not let the probe read.
    pub left_out: Vec<String>,
}

impl<'a> Probes<'a> {
    /// Plans the state and branch instrumentation of these functions, and an impl that makes each
    /// type of `source` readable. `redefined` lists the macros that the package defines itself.
    pub fn new(
        source: &'a Source,
        redefined: &'a [String],
        functions: Vec<(&'a Function, &'a ObservationPoints)>,
    ) -> Self {
        let probed = |(function, flow)| FunctionProbes {
            function,
            flow,
            branching: Branching::of(function, redefined, &|_| true),
            level: LEVELS[0],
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

    /// Adds what test generation needs: branch distances, and a count of calls and loop turns. The
    /// functions are numbered from `first_number`. Variables are read only if `reads_states`.
    #[must_use]
    pub fn for_search(mut self, first_number: usize, reads_states: bool) -> Self {
        for (probed, number) in self.functions.iter_mut().zip(first_number..) {
            let (function, branching) = (probed.function, &probed.branching);
            let gauges = gauges(self.source, function, branching, self.redefined);
            probed.gauges = gauges.into_iter().map(Some).collect();
            probed.number = Some(number);
            probed.level.states = reads_states;
        }
        self
    }

    /// Lists the calls inserted to record program states. Call it once the build has succeeded.
    pub fn placed(&self) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            if !probed.level.lines {
                continue;
            }
            let is_cut_off = |point| probed.unreachable.contains(&point);
            let reachable = HashSet::<usize>::from_iter(probed.flow.reachable(is_cut_off));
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

    /// Lists the functions that compile only uninstrumented, and the other code that is left out.
    pub fn unmeasured(&self) -> Vec<Unmeasured> {
        let mut parts = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            if !probed.level.lines {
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

    /// Returns the functions whose branches are recorded, and the code whose branches are not.
    /// `file` is the file's name in reports.
    pub fn marked(&self, file: &'a str) -> (Vec<MarkedFunction<'a>>, Vec<Unmeasured>) {
        let (mut marked, mut unmarked) = (Vec::new(), Vec::new());
        for (index, probed) in self.functions.iter().enumerate() {
            let (function, flow) = (probed.function, probed.flow);
            let is_compiled = |span: &Span| self.markers.is_compiled(index, flow, span);
            if !is_compiled(&function.span) {
                continue;
            } else if !probed.level.marks {
                unmarked.push(Unmeasured {
                    span: function.span.clone(),
                    name: function.name.clone(),
                    reason: "it does not compile with marks",
                });
                continue;
            }
            let branching = Branching::of(function, self.redefined, &is_compiled);
            let parts = branching.unmarked.iter();
            unmarked.extend(parts.filter(|part| is_compiled(&part.span)).cloned());
            marked.push(MarkedFunction {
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

    fn reads_at(&self, spans: &[Span]) -> Vec<ReadSite> {
        let read = |span| match self.rendered.tag_at(span)? {
            Tag::Read(at) => Some(*at),
            _ => None,
        };
        spans.iter().filter_map(read).collect()
    }

    /// Stops reading a variable at a point, and with `until_assigned` up to its next assignment.
    fn withdraw_read(&mut self, at: ReadSite, code: &str, until_assigned: bool) {
        let probed = &mut self.functions[at.function];
        let point = &probed.flow.points[at.point];
        let read = point.reads.iter().find(|read| read.variable == at.variable);
        let (name, line) = (read.map(Read::place), self.source.line(point.offset));
        let function = &probed.function.name;
        debug!(function, line, name, code, "withdrew a read");
        let mut points = vec![at.point];
        if until_assigned {
            points = probed.flow.until_assigned(at.point, at.variable);
        }
        for point in points {
            probed.withdrawn.insert((point, at.variable));
        }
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
            if probed.level.lines {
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
        let flow = |at: &ReadSite| self.functions[at.function].flow;
        let is_dead = |at: &&ReadSite| !flow(at).is_live(at.point, at.variable);
        let dead = secondary.iter().find(is_dead).copied();
        let code = error.code.as_str();
        let is_moved = MOVED_OR_UNINITIALISED.contains(&code);
        match (primary, dead, secondary.first()) {
            (Some(at), ..) if is_moved => self.withdraw_read(at, code, true),
            (_, Some(at), _) | (None, None, Some(&at)) => self.withdraw_read(at, code, true),
            (Some(at), ..) => self.withdraw_read(at, code, false),
            (None, None, None) => match error.spans().find_map(|span| self.rendered.tag_at(span)) {
                Some(&Tag::Type(index)) => {
                    let name = &self.source.types[index].self_type;
                    debug!(name, code, "withdrew the impl that reads a type's fields");
                    self.types_without_impl.insert(index);
                }
                Some(&Tag::Gauge(index, at)) => {
                    let function = &self.functions[index].function.name;
                    debug!(function, code, "withdrew a branch distance");
                    self.functions[index].gauges[at] = None;
                }
                Some(&Tag::FieldCheck(index, at)) => {
                    let check = &mut self.functions[index].field_checks[at];
                    debug!(field = check.read.place(), code, "withdrew a captured read");
                    check.is_rejected = true;
                }
                _ => return false,
            },
        }
        true
    }

    fn unit_at(&self, error: &Diagnostic) -> Option<usize> {
        let functions = Vec::from_iter(self.functions.iter().map(|probed| probed.function));
        error.function_among(&functions, &self.rendered)
    }

    fn retreat(&mut self, unit: usize) -> bool {
        let Some(probed) = self.functions.get_mut(unit) else {
            debug!(unit, "withdrew the impl that reads a type's fields");
            return self.types_without_impl.insert(unit - self.functions.len());
        };
        let function = &probed.function.name;
        if probed.gauges.iter().any(Option::is_some) {
            debug!(function, "withdrew all branch distances of a function");
            probed.gauges.fill_with(|| None);
            return true;
        }
        let mut levels = LEVELS.iter().skip_while(|level| **level != probed.level);
        let Some(next) = levels.nth(1) else {
            return false;
        };
        debug!(function, ?next, "fell back to less instrumentation");
        probed.level = *next;
        true
    }

    fn note(&mut self, warning: &Diagnostic) -> bool {
        let span = warning.primary.first();
        let tag = span.and_then(|span| self.rendered.tag_at(span));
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

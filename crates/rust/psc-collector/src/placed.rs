//! What the instrumentation of a file has come to, once a build has succeeded.

use std::collections::HashSet;

use lab_syntax::{Branching, InputState, Origin, Point, Read, Span, Unmeasured, contains};

use crate::callers::Caller;
use crate::marks::marked::MarkedFunction;
use crate::probes::Probes;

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
    /// Lists the calls inserted to record program states. Call it once the build has succeeded.
    ///
    /// Code that is [left out](Self::unmeasured) keeps its probes in this list. They never run, so
    /// its lines count as not covered.
    pub fn placed(&self) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            let is_cut_off = |point| probed.unreachable.contains(&point);
            let reachable = HashSet::<usize>::from_iter(probed.flow.reachable(is_cut_off));
            for (number, point) in probed.flow.points.iter().enumerate() {
                let names = |allowed| probed.reads(number, allowed).map(Read::place);
                probes.push(Probe {
                    slot: probed.first_slot + number as u32,
                    offset: point.offset,
                    line: self.source.line(point.offset),
                    is_executable: reachable.contains(&number)
                        && self.may_run(index, &point.governs),
                    read: names(true).collect(),
                    left_out: names(false).collect(),
                });
            }
        }
        probes
    }

    /// Lists the functions that compile only uninstrumented, and the input of macros that has lines
    /// of its own but must stay as it is.
    pub fn unmeasured(&self) -> Vec<Unmeasured> {
        let mut parts: Vec<Unmeasured> = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            let (function, points) = (probed.function, &probed.flow.points);
            let mut leave_out = |span: &Span, reason| {
                let (span, name) = (span.clone(), function.name.clone());
                parts.push(Unmeasured { span, name, reason });
            };
            if !probed.level.lines {
                leave_out(&function.span, "it does not compile with probes");
                continue;
            }
            let is_probed = |point: &&Point| probed.inputs.at(&point.governs) == InputState::Open;
            let line = |point: &Point| self.source.line(point.offset);
            let probed_lines = HashSet::<u32>::from_iter(points.iter().filter(is_probed).map(line));
            let mut outer = 0..0;
            for (input, state) in probed.inputs.not_open() {
                if contains(&outer, &input.span) {
                    continue;
                }
                outer = input.span.clone();
                let is_lost = |point: &&Point| {
                    contains(&input.span, &point.governs) && !probed_lines.contains(&line(point))
                };
                let lost = points.iter().filter(is_lost).map(|point| point.offset);
                if let InputState::Closed(reason) = state
                    && self.may_run(index, &input.span)
                    && let Some((first, last)) = lost.clone().min().zip(lost.max())
                {
                    leave_out(&(first..last), reason);
                }
            }
        }
        parts
    }

    /// Lists the compiled functions to which a SQL statement can belong.
    pub fn callers(&self) -> Vec<Caller<'a>> {
        let mut callers = Vec::new();
        for (index, probed) in self.functions.iter().enumerate() {
            let (function, slots) = (probed.function, probed.first_slot..probed.first_mark());
            if function.origin == Origin::Function && self.may_run(index, &function.span) {
                callers.push(Caller { function, slots });
            }
        }
        callers
    }

    /// Whether the code in a span of the function at `index` is compiled to run, or may be.
    fn may_run(&self, index: usize, span: &Span) -> bool {
        let probed = &self.functions[index];
        let has_markers = probed.level.lines && probed.inputs.of_body() == InputState::Open;
        !matches!(
            probed.inputs.at(span),
            InputState::Constant | InputState::Data
        ) && (!has_markers || self.markers.is_compiled(index, probed.flow, span))
    }

    /// Returns the functions whose branches are recorded, and the code whose branches are not.
    /// `file` is the file's name in reports.
    pub fn marked(&self, file: &'a str) -> (Vec<MarkedFunction<'a>>, Vec<Unmeasured>) {
        let (mut marked, mut unmarked) = (Vec::new(), Vec::new());
        for (index, probed) in self.functions.iter().enumerate() {
            let (function, flow) = (probed.function, probed.flow);
            let is_compiled = |span: &Span| {
                self.markers.is_compiled(index, flow, span)
                    && probed.inputs.at(span) == InputState::Open
            };
            if !is_compiled(&function.span) || probed.inputs.of_body() != InputState::Open {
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
}

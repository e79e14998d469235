//! The instrumentation of one file, and what is withdrawn from it when it does not compile.

use std::collections::HashSet;

use lab_syntax::{
    Branching, Diagnostic, Edits, Function, Markers, ObservationPoints, Read, Rendered, Rewrite,
};
use lab_syntax::{InputStates, Source, Span, Text, Tracers};
use tracing::debug;

use crate::field_checks::field_checks;
use crate::fields_impl::fields_impl;
use crate::function::{FunctionProbes, LEVELS, ReadSite, Tag};
use crate::gauges::gauge::gauges;
use crate::shared::hooks::Hooks;
use crate::shared::mentions::Mentions;

/// The error codes for a use of a moved or uninitialised value. rustc reports only the first use.
const MOVED_OR_UNINITIALISED: [&str; 2] = ["E0381", "E0382"];

/// The instrumentation of one file. Its units as a [`Rewrite`] are its functions, then its types.
pub struct Probes<'a> {
    pub(crate) source: &'a Source,
    pub(crate) redefined: &'a [String],
    pub(crate) functions: Vec<FunctionProbes<'a>>,
    types_without_impl: HashSet<usize>,
    pub(crate) markers: Markers,
    tracers: Tracers,
    pub(crate) mentions: Mentions,
    pub(crate) listener_calls: Mentions,
    /// The hooks around calls that never return. Each takes the warning by which the probe after it
    /// would show to be unreachable.
    diverging_hooks: Vec<(usize, usize)>,
    pub(crate) rendered: Rendered<Tag>,
}

impl<'a> Probes<'a> {
    /// Plans the state and branch instrumentation of these functions, and an impl that makes each
    /// type of `source` readable. `redefined` lists the macros that the package defines itself.
    pub fn new(
        source: &'a Source,
        redefined: &'a [String],
        functions: Vec<(&'a Function, &'a ObservationPoints)>,
    ) -> Self {
        let probed = |(function, flow): (_, &'a ObservationPoints)| FunctionProbes {
            function,
            flow,
            branching: Branching::of(function, redefined, &|_| true),
            level: LEVELS[0],
            inputs: InputStates::new(&flow.inputs).with_assertions(),
            first_slot: 0,
            withdrawn: HashSet::new(),
            field_checks: field_checks(flow),
            unreachable: HashSet::new(),
            number: None,
            gauges: Vec::new(),
            is_caller: false,
            hooks: Hooks::default(),
            retries_reads: false,
        };
        Self {
            source,
            redefined,
            functions: functions.into_iter().map(probed).collect(),
            types_without_impl: HashSet::new(),
            markers: Markers::default(),
            tracers: Tracers::default(),
            mentions: Mentions::new("__lab_field_"),
            listener_calls: Mentions::new("__lab_listener_"),
            diverging_hooks: Vec::new(),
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

    /// Has each function tell the runtime while it runs, if `traces_sql`.
    #[must_use]
    pub fn with_callers(mut self, traces_sql: bool) -> Self {
        for probed in &mut self.functions {
            probed.is_caller = traces_sql;
        }
        self
    }

    /// Takes the instrumentation out of the input of macros at which an error points. False if there
    /// is none.
    fn close_inputs(&mut self, error: &Diagnostic) -> bool {
        let (rendered, mut has_closed) = (&self.rendered, false);
        for FunctionProbes {
            function, inputs, ..
        } in &mut self.functions
        {
            let mut spans = error.spans().map(|span| rendered.original(span));
            if inputs.reject(error, rendered) || spans.any(|span| inputs.close_around(&span)) {
                debug!(
                    function = function.name,
                    code = error.code,
                    "withdrew from a macro's input"
                );
                has_closed = true;
            }
        }
        has_closed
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
            self.mentions
                .mark(&definition.span, &mut edits, Tag::Deprecation);
        }
        if units > 0 {
            let whole = 0..self.source.text.len();
            self.listener_calls
                .mark(&whole, &mut edits, Tag::Deprecation);
        }
        for (index, probed) in self.functions.iter_mut().enumerate().take(units) {
            probed.first_slot = *next_slot;
            *next_slot = probed.first_hook() + probed.hooks.slots();
            probed.render(index, &mut edits);
        }
        self.rendered = edits.apply(&self.source.text, 0..self.source.text.len());
        self.rendered.text.clone()
    }

    fn withdraw(&mut self, error: &Diagnostic) -> bool {
        if self.withdraw_hook(error) {
            return true;
        }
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
                Some(&Tag::Caller(index)) => {
                    let probed = &mut self.functions[index];
                    debug!(
                        function = probed.function.name,
                        code, "withdrew a caller's guards"
                    );
                    probed.is_caller = false;
                }
                Some(&Tag::FieldCheck(index, at)) => {
                    let check = &mut self.functions[index].field_checks[at];
                    debug!(field = check.read.place(), code, "withdrew a captured read");
                    check.is_rejected = true;
                }
                _ => return self.close_inputs(error),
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
            let index = unit - self.functions.len();
            if self.mentions.unmark(&self.source.types[index].span) {
                return true;
            }
            debug!(unit, "withdrew the impl that reads a type's fields");
            return self.types_without_impl.insert(index);
        };
        let function = &probed.function.name;
        if probed.gauges.iter().any(Option::is_some) {
            debug!(function, "withdrew all branch distances of a function");
            probed.gauges.fill_with(|| None);
            return true;
        }
        if probed.hooks.withdraw_all() {
            debug!(function, "withdrew all hooks of a function");
            probed.retries_reads = true;
            return true;
        }
        if std::mem::take(&mut probed.is_caller) {
            debug!(function, "withdrew a caller's guards");
            return true;
        }
        let mut levels = LEVELS.iter().skip_while(|level| **level != probed.level);
        let Some(next) = levels.nth(1) else {
            return false;
        };
        if !next.lines && probed.inputs.close_fragments() {
            debug!(
                function,
                "withdrew from the input of all macros in a function"
            );
            probed.level = LEVELS[0];
            return true;
        }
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
            ("unreachable_code", Some(&Tag::Hook(function, hook))) => {
                self.diverging_hooks.push((function, hook));
            }
            ("deprecated", _) if self.mentions.note(warning, &self.rendered) => {}
            ("deprecated", _) if self.listener_calls.note(warning, &self.rendered) => {}
            _ => return self.tracers.note(warning, &self.rendered),
        }
        true
    }

    fn review(&mut self, is_quoted: &dyn Fn(&str) -> bool) -> bool {
        let (tracers, mut has_withdrawn) = (std::mem::take(&mut self.tracers), false);
        for (function, hook) in self.diverging_hooks.drain(..) {
            self.functions[function].hooks.withdraw(hook);
            has_withdrawn = true;
        }
        for (index, probed) in self.functions.iter_mut().enumerate() {
            let is_compiled = |span: &Span| self.markers.is_compiled(index, probed.flow, span);
            has_withdrawn |= probed.inputs.review(&tracers, is_compiled, is_quoted);
        }
        has_withdrawn
    }
}

//! Records the points of a walk, and works out which variables can be read at each.

use std::collections::HashMap;

use super::captures::Captures;
use super::found::{Gate, ObservationPoints, Placement, Point, Read};
use super::graph::{Event, Graph};
use super::inputs::MacroInput;
use crate::span::Span;
use crate::walk::scope::{Declaration, VariableId};
use crate::walk::walker::Walker;

pub(super) type PointFinder<'a> = Walker<'a, Event, PointState<'a>>;

#[derive(Default)]
pub(super) struct PointState<'a> {
    /// The text of the function's file.
    pub text: &'a str,
    /// Whether closures capture single fields, as they do from edition 2021 on.
    pub captures_fields: bool,
    /// Whether a lone message of a panic is a format string, as it is from edition 2021 on.
    pub formats_messages: bool,
    pub is_unsafe: bool,
    pub points: Vec<(Point, Snapshot)>,
    pub gates: Vec<Gate>,
    pub repeated: Vec<Placement>,
    pub inputs: Vec<MacroInput>,
    /// Whether the code being walked is a fragment of a macro's input.
    pub is_in_fragment: bool,
    pub closures: Vec<Captures>,
    /// The positions in `closures` of the closures around the code being walked.
    pub open_closures: Vec<usize>,
}

/// The variables in scope at an observation point, and the closure that the point lies in.
pub(super) struct Snapshot {
    visible: Vec<VariableId>,
    closure: Option<usize>,
}

impl PointFinder<'_> {
    pub fn point(&mut self, offset: usize, governs: Span, placement: Placement) {
        let point = Point {
            node: self.step(Event::Point(self.state.points.len())),
            offset,
            governs,
            placement,
            cfg: self.cfg.clone(),
            reads: Vec::new(),
        };
        let visible = self.scope.visible.clone();
        let closure = self.state.open_closures.last().copied();
        self.state
            .points
            .push((point, Snapshot { visible, closure }));
    }

    /// Notes the start of a loop's body or of a closure, unless a macro is given it.
    pub fn repeat(&mut self, start: Placement) {
        if !self.state.is_in_fragment {
            self.state.repeated.push(start);
        }
    }

    /// Calls `walk` for code that may read only those outer variables which it mentions.
    pub fn capturing(&mut self, walk: impl FnOnce(&mut Self)) {
        self.state.open_closures.push(self.state.closures.len());
        self.state.closures.push(Captures {
            first_own: VariableId(self.scope.declarations.len()),
            cfg_depth: self.cfg.len(),
            places: Vec::new(),
        });
        walk(self);
        self.state.open_closures.pop();
    }

    /// Records a use or an assignment of the named variable, which enclosing closures then capture.
    pub fn mention(&mut self, name: &str, fields: &[String], event: fn(VariableId) -> Event) {
        if let Some(variable) = self.scope.find(name) {
            let state = &mut self.state;
            let fields = if state.captures_fields { fields } else { &[] };
            for &open in &state.open_closures {
                state.closures[open].add(variable, fields, self.cfg.len());
            }
            self.step(event(variable));
        }
    }

    pub fn finish(mut self) -> ObservationPoints {
        let mut points = Vec::new();
        for (point, snapshot) in std::mem::take(&mut self.state.points) {
            let reads = self.reads(&snapshot);
            points.push(Point { reads, ..point });
        }
        let graph = Graph(self.nodes);
        for (position, node) in graph.0.iter().enumerate() {
            if let Event::Declare(variable) = node.step {
                for point in graph.points_until_assigned(position, variable) {
                    points[point].reads.retain(|read| read.variable != variable);
                }
            }
        }
        ObservationPoints {
            points,
            gates: self.state.gates,
            repeated: self.state.repeated,
            test_only: self.test_only,
            skipped: self.skipped,
            unmutated: self.unmeasured,
            inputs: self.state.inputs,
            graph,
        }
    }

    fn reads(&self, at: &Snapshot) -> Vec<Read> {
        let closure = at.closure.map(|index| &self.state.closures[index]);
        let mut reads = Vec::new();
        // By name, the `cfg` predicates of each later variable, which shadows the one in hand.
        let mut later: HashMap<&str, Vec<&Vec<String>>> = HashMap::new();
        for &variable in at.visible.iter().rev() {
            let Declaration { name, cfg: own } = &self.scope.declarations[variable.0];
            let shadows = later.entry(name).or_default();
            if shadows.iter().any(|&cfg| cfg.is_empty() || cfg == own) {
                continue;
            }
            let unless = shadows
                .iter()
                .map(|cfg| format!("not(all({}))", cfg.join(", ")));
            let cfg: Vec<String> = own.iter().cloned().chain(unless).collect();
            shadows.push(own);
            let capturing = closure.filter(|closure| variable < closure.first_own);
            let whole = [(variable, Vec::new())];
            let places = capturing.map_or(&whole[..], |closure| &closure.places);
            for (_, fields) in places.iter().filter(|(root, _)| *root == variable) {
                reads.push(Read {
                    variable,
                    name: name.clone(),
                    fields: fields.clone(),
                    is_captured: capturing.is_some(),
                    cfg: cfg.clone(),
                });
            }
        }
        reads.sort_by_key(|read| read.variable);
        reads
    }
}

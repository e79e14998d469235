//! A control-flow graph of the events that matter to probes.

use super::VariableId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    /// Paths meet or part here.
    Junction,
    Point(usize),
    /// The variable comes into being, with no value.
    Declare(VariableId),
    /// The variable gets a value, or may get one from a macro.
    Assign(VariableId),
    Use(VariableId),
    /// A macro or a call that may never return.
    MayDiverge,
    /// A call after which a variable may point to freed or uninitialised memory.
    Hazard,
}

pub(super) struct Graph {
    events: Vec<Event>,
    successors: Vec<Vec<usize>>,
}

impl Graph {
    pub const ENTRY: usize = 0;

    pub fn new() -> Self {
        Self {
            events: vec![Event::Junction],
            successors: vec![Vec::new()],
        }
    }

    pub fn add(&mut self, event: Event, after: &[usize]) -> usize {
        let node = self.events.len();
        self.events.push(event);
        self.successors.push(Vec::new());
        self.link(after, node);
        node
    }

    pub fn link(&mut self, from: &[usize], to: usize) {
        for &node in from {
            self.successors[node].push(to);
        }
    }

    pub fn hazards(&self) -> Vec<usize> {
        let nodes = 0..self.events.len();
        (nodes.filter(|&node| self.events[node] == Event::Hazard)).collect()
    }

    /// Each variable that is declared with no value, and the points at which it may still lack one.
    pub fn uninitialised(&self) -> Vec<(VariableId, Vec<usize>)> {
        let declared = |(node, event): (usize, &Event)| match *event {
            Event::Declare(it) => Some((it, self.points_until_assigned(node, it))),
            _ => None,
        };
        (self.events.iter().enumerate().filter_map(declared)).collect()
    }

    pub fn points_until_assigned(&self, start: usize, variable: VariableId) -> Vec<usize> {
        let ends = |event| event == Event::Assign(variable) || event == Event::MayDiverge;
        self.points_from(vec![start], ends)
    }

    pub fn is_live(&self, start: usize, variable: VariableId) -> bool {
        let ends = |event| event == Event::Assign(variable) || event == Event::Declare(variable);
        (self.events_from(vec![start], ends)).contains(&Event::Use(variable))
    }

    pub fn points_from(&self, starts: Vec<usize>, ends: impl Fn(Event) -> bool) -> Vec<usize> {
        let point = |event| match event {
            Event::Point(point) => Some(point),
            _ => None,
        };
        (self.events_from(starts, ends).into_iter().filter_map(point)).collect()
    }

    fn events_from(&self, mut pending: Vec<usize>, ends: impl Fn(Event) -> bool) -> Vec<Event> {
        let mut seen = vec![false; self.events.len()];
        let mut events = Vec::new();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) && !ends(self.events[node]) {
                events.push(self.events[node]);
                pending.extend(&self.successors[node]);
            }
        }
        events
    }
}

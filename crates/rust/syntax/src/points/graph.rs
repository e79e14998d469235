//! Searches in the control-flow graph of the events that matter to probes.

use crate::walk::scope::VariableId;
use crate::walk::walker::GraphNode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Junction,
    /// The observation point with this number is passed.
    Point(usize),
    /// The variable comes into being, with no value.
    Declare(VariableId),
    /// The variable gets a value, or may get one from a macro.
    Assign(VariableId),
    Use(VariableId),
    /// A macro or a function is called that may never return.
    MayDiverge,
    /// A call is made after which a variable may point to freed or uninitialised memory.
    Hazard,
}

/// The control-flow graph of one function, whose entry is node 0.
pub(super) struct Graph(pub Vec<GraphNode<Event>>);

impl Graph {
    pub fn points_until_assigned(&self, start: usize, variable: VariableId) -> Vec<usize> {
        let ends = |event| event == Event::Assign(variable) || event == Event::MayDiverge;
        self.points_from(vec![start], ends)
    }

    pub fn points_from(&self, starts: Vec<usize>, ends: impl Fn(Event) -> bool) -> Vec<usize> {
        let point = |event| match event {
            Event::Point(point) => Some(point),
            _ => None,
        };
        let events = self.events_from(starts, ends);
        events.into_iter().filter_map(point).collect()
    }

    /// The events on the paths from the `pending` nodes. A path stops before an event that `ends`.
    pub fn events_from(&self, mut pending: Vec<usize>, ends: impl Fn(Event) -> bool) -> Vec<Event> {
        let mut seen = vec![false; self.0.len()];
        let mut events = Vec::new();
        while let Some(position) = pending.pop() {
            let node = &self.0[position];
            if !std::mem::replace(&mut seen[position], true) && !ends(node.step) {
                events.push(node.step);
                pending.extend(&node.successors);
            }
        }
        events
    }
}

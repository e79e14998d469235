//! The control flow from mark to mark, through all functions of a library.

use std::collections::{HashMap, HashSet};

use lab_psc_collector::{MarkedFunction, callees};
use lab_syntax::{Branching, Insertion, Span, Step};

use crate::fitness::outcome::Outcome;

/// The control-flow graph of a whole library, whose nodes are the ids of instrumented branches.
#[derive(Default)]
pub struct MarkGraph {
    pub successors: HashMap<u32, Vec<u32>>,
    pub predecessors: HashMap<u32, Vec<u32>>,
    /// The branches on which a loop runs out. Every loop is taken to do so in the end.
    pub loop_ends: HashSet<u32>,
    /// For the entry node of each closure, the branches on which the closure is created.
    closure_creators: HashMap<u32, Vec<u32>>,
    /// The name of each function that the search cannot call directly, by its entry node.
    inner: HashMap<u32, String>,
    /// For each name of a function, the branches on which it is called.
    callers: HashMap<String, Vec<u32>>,
}

/// Where the branches of one function lie in its source, and the outcomes of its decisions.
pub struct FunctionGraph {
    pub entry: u32,
    /// The outcomes to which some path leads, in the order of the source.
    pub outcomes: Vec<Outcome>,
    places: Vec<(Span, Vec<u32>)>,
}

impl MarkGraph {
    /// Adds a function to the graph. The path to one that is not `is_called_directly` begins in its
    /// callers, which are known only by name. `redefined` lists the package's own macros.
    pub fn add(
        &mut self,
        marked: &MarkedFunction,
        redefined: &[String],
        is_called_directly: bool,
    ) -> FunctionGraph {
        let (function, branching, entry) = (marked.function, &marked.branching, marked.first_slot);
        let leading = self.link(branching, entry);
        let mut outcomes = Vec::new();
        for (node, marks) in branching.nodes.iter().zip(&leading) {
            if let (Step::Outcome(decision, number), Some(&mark)) = (node.step, marks.first()) {
                outcomes.push(Outcome::new(marked, decision, number, mark));
            }
        }
        outcomes.sort_by_key(|outcome| outcome.offset);
        let place = |(span, node): &(Span, usize)| (span.clone(), leading[*node].clone());
        let graph = FunctionGraph {
            entry,
            outcomes,
            places: branching.places.iter().map(place).collect(),
        };
        for (name, offset) in callees(function, redefined) {
            let callers = self.callers.entry(name).or_default();
            callers.extend(graph.marks_before(offset));
        }
        for insertion in &branching.insertions {
            if let Insertion::ForEnds(mark, ..) | Insertion::WhileEnds(mark, _) = insertion {
                self.loop_ends.insert(entry + *mark as u32);
            }
        }
        if !is_called_directly {
            let name = function.signature.ident.to_string();
            self.inner.insert(entry, name);
        }
        graph
    }

    /// For the entry node of a closure, or of a function that the search cannot call directly,
    /// lists the branches on which that closure is created or that function is called.
    pub fn outer_predecessors(&self, mark: u32) -> &[u32] {
        let callers = || self.callers.get(self.inner.get(&mark)?);
        let marks = self.closure_creators.get(&mark).or_else(callers);
        marks.map_or(&[], Vec::as_slice)
    }

    /// Adds the edges between the reachable branches of a function. Returns, for each node of its
    /// control-flow graph, the ids of the branches that may be the last taken before it.
    fn link(&mut self, branching: &Branching, first_slot: u32) -> Vec<Vec<u32>> {
        let nodes = &branching.nodes;
        let slot = |node: usize| match nodes[node].step {
            Step::Mark(mark) => Some(first_slot + mark as u32),
            _ => None,
        };
        let mut leading = vec![Vec::new(); nodes.len()];
        let mut pending = vec![branching.routines[0].entry];
        while let Some(mut at) = pending.pop() {
            let Some(mark) = slot(at) else { continue };
            while !leading[at].contains(&mark) {
                leading[at].push(mark);
                if let Step::Closure(routine) = nodes[at].step {
                    let entry = branching.routines[routine].entry;
                    if let Some(first) = slot(entry) {
                        self.closure_creators.entry(first).or_default().push(mark);
                    }
                    pending.push(entry);
                }
                match nodes[at].successors[..] {
                    [only] if slot(only).is_none() => at = only,
                    ref branches => {
                        pending.extend(branches);
                        for next in branches.iter().filter_map(|node| slot(*node)) {
                            self.successors.entry(mark).or_default().push(next);
                            self.predecessors.entry(next).or_default().push(mark);
                        }
                    }
                }
            }
        }
        leading
    }
}

impl FunctionGraph {
    /// Lists the ids of the branches that may be the last taken before the code at this offset.
    pub fn marks_before(&self, offset: usize) -> Vec<u32> {
        let innermost = self.places.iter().rfind(|(span, _)| span.contains(&offset));
        innermost.map_or(vec![self.entry], |(_, marks)| marks.clone())
    }
}

//! The ways from mark to mark, through all functions.

use std::collections::{HashMap, HashSet};

use lab_syntax::{Branching, Function, Insertion, Source, Span, Step};

use crate::fitness::outcome::Outcome;
use lab_psc_collector::callees;

/// A graph whose nodes are the slots of marks.
#[derive(Default)]
pub struct Map {
    /// The marks of which one is the next to run.
    pub(crate) successors: HashMap<u32, Vec<u32>>,
    pub(crate) predecessors: HashMap<u32, Vec<u32>>,
    /// Where a loop runs out, which it is taken to do in the end.
    pub(crate) loop_ends: HashSet<u32>,
    /// For the entry of a closure, the marks after which it is made.
    makers: HashMap<u32, Vec<u32>>,
    /// For the entry of a function that is reached only through others, its name.
    inner: HashMap<u32, String>,
    /// For a name, the marks after which it is called.
    callers: HashMap<String, Vec<u32>>,
}

/// The part of a map that is one function.
pub struct Chart {
    /// The mark that runs first.
    pub entry: u32,
    /// Those to which some path leads, in the order of the source.
    pub outcomes: Vec<Outcome>,
    places: Vec<(Span, Vec<u32>)>,
}

impl Map {
    /// Adds a function whose marks have the slots from `entry` on. The way to one that is not
    /// `called_directly` begins in its callers, which are known only by name.
    pub fn add(
        &mut self,
        (source, redefined): (&Source, &[String]),
        (function, branching): (&Function, &Branching),
        entry: u32,
        is_called_directly: bool,
    ) -> Chart {
        let leading = self.link(branching, entry);
        let outcome = |(node, marks): (&lab_syntax::Node, &Vec<u32>)| match node.step {
            Step::Outcome(decision, number) => Some(Outcome::new(
                source,
                branching,
                (decision, number),
                *marks.first()?,
            )),
            _ => None,
        };
        let outcomes = branching.nodes.iter().zip(&leading).filter_map(outcome);
        let places = branching.places.iter();
        let mut chart = Chart {
            outcomes: outcomes.collect(),
            places: (places.map(|(span, node)| (span.clone(), leading[*node].clone()))).collect(),
            entry,
        };
        chart.outcomes.sort_by_key(|it| it.offset);
        for (name, offset) in callees(function, redefined) {
            (self.callers.entry(name).or_default()).extend(chart.marks_before(offset));
        }
        for insertion in &branching.insertions {
            if let Insertion::ForEnds(mark, ..) | Insertion::WhileEnds(mark, _) = insertion {
                self.loop_ends.insert(entry + *mark as u32);
            }
        }
        if !is_called_directly {
            (self.inner).insert(entry, function.signature.ident.to_string());
        }
        chart
    }

    /// The marks in other routines after which this one may run.
    pub(crate) fn openers(&self, mark: u32) -> &[u32] {
        let callers = || self.callers.get(self.inner.get(&mark)?);
        (self.makers.get(&mark).or_else(callers)).map_or(&[], Vec::as_slice)
    }

    /// Follows each mark that can be reached up to the next ones. Returns, for each node, the marks
    /// that lead to it with no other between.
    fn link(&mut self, branching: &Branching, first_slot: u32) -> Vec<Vec<u32>> {
        let nodes = &branching.nodes;
        let slot = |node: usize| match nodes[node].step {
            Step::Mark(it) => Some(first_slot + it as u32),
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
                    (slot(entry).iter())
                        .for_each(|it| self.makers.entry(*it).or_default().push(mark));
                    pending.push(entry);
                }
                match nodes[at].successors[..] {
                    [only] if slot(only).is_none() => at = only,
                    ref ways => {
                        pending.extend(ways);
                        for next in ways.iter().filter_map(|it| slot(*it)) {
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

impl Chart {
    /// The marks of which one runs last before the statement, branch or condition at this offset.
    pub fn marks_before(&self, offset: usize) -> Vec<u32> {
        let innermost = self.places.iter().rfind(|it| it.0.contains(&offset));
        innermost.map_or(vec![self.entry], |it| it.1.clone())
    }
}

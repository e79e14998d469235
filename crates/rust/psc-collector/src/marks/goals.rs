//! The goals of one function, and the meanings that lead to them.

use std::collections::BTreeMap;
use std::rc::Rc;

use lab_model::{Observation, Observed, kind};
use lab_syntax::{Branching, Step};

use crate::marks::frame::{Frames, ZERO};
use crate::marks::graph::{self, MAX_PATHS, Paths};
use crate::marks::meaning::{Conditions, Meaning, Reaching, Way};
use crate::marks::program::Marked;

pub(crate) struct Goals<'a> {
    marked: &'a Marked<'a>,
    function: u32,
    /// The site and the paths of each routine that can be reached.
    paths: BTreeMap<usize, (u32, Paths)>,
    decisions: BTreeMap<usize, Decided>,
    /// By use.
    reaching: Vec<Rc<Reaching>>,
}

/// A decision that can be reached.
struct Decided {
    site: u32,
    /// Those that can be reached, sorted.
    outcomes: Vec<usize>,
    /// Its site among the evaluations, if it has conditions.
    conditions: Option<(u32, Conditions)>,
    /// Its p-uses.
    uses: Vec<usize>,
}

impl<'a> Goals<'a> {
    /// Adds their sites. `routines` holds the nodes of each that can be reached.
    pub fn of(
        marked: &'a Marked<'a>,
        (routines, frames): (&[Vec<usize>], &Frames),
        observed: &mut Observed,
    ) -> Self {
        let branching = &marked.branching;
        let mut add_site = |kind: &str, offset: usize, label: &str, goals: usize| {
            let (line, column) = (marked.source.line(offset), marked.source.column(offset));
            let name = format!("{}:{line}:{column} {label}", marked.file);
            observed
                .entry(kind.into())
                .or_default()
                .add_site(name, goals as u32)
        };
        let name = &marked.function.name;
        let mut this = Self {
            function: add_site(kind::FUNCTIONS, marked.function.span.start, name, 1),
            paths: BTreeMap::new(),
            decisions: BTreeMap::new(),
            reaching: Vec::new(),
            marked,
        };
        for (routine, nodes) in routines.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let (paths, offset) = (
                graph::paths(branching, nodes),
                branching.routines[routine].offset,
            );
            let count = paths.as_ref().map_or(MAX_PATHS, |it| it.len());
            this.paths
                .insert(routine, (add_site(kind::PATHS, offset, name, count), paths));
        }
        let mut nodes = routines.concat();
        nodes.sort_unstable();
        for (number, outcomes) in outcomes(branching, &nodes) {
            let decision = &branching.decisions[number];
            let (offset, count) = (decision.offset, decision.conditions.len());
            let evaluations = (count > 0).then(|| add_site(kind::EVALUATIONS, offset, name, count));
            let decided = Decided {
                site: add_site(kind::DECISIONS, offset, name, outcomes.len()),
                conditions: evaluations.map(|it| (it, decision.conditions[..].into())),
                uses: Vec::new(),
                outcomes,
            };
            this.decisions.insert(number, decided);
        }
        for (number, it) in branching.uses.iter().enumerate() {
            if let Some(decided) = it.predicate.and_then(|it| this.decisions.get_mut(&it.0)) {
                decided.uses.push(number);
            }
        }
        let mut reaching = vec![Reaching::new(); branching.uses.len()];
        for node in nodes {
            let Step::Define(number) = branching.nodes[node].step else {
                continue;
            };
            let (offset, variable) = (
                branching.definitions[number].offset,
                branching.definitions[number].variable,
            );
            let uses = graph::reached_uses(branching, node, variable);
            let goals: usize = uses.iter().map(|&it| this.ways(it)).sum();
            if goals > 0 {
                let site = add_site(
                    kind::USES,
                    offset,
                    &branching.variables[variable].name,
                    goals,
                );
                let held = if frames.of_variables[variable] == ZERO {
                    0
                } else {
                    number as u32 + 1
                };
                let mut value = 0;
                for it in uses {
                    reaching[it].insert(held, Observation { site, value });
                    value += this.ways(it) as u64;
                }
            }
        }
        this.reaching = reaching.into_iter().map(Rc::new).collect();
        this
    }

    pub fn function(&self) -> [Meaning; 1] {
        let (site, value) = (self.function, 0);
        [Meaning::Fixed(kind::FUNCTIONS, Observation { site, value })]
    }

    pub fn path(&self, routine: usize) -> Meaning {
        let (site, paths) = &self.paths[&routine];
        Meaning::Path(*site, paths.clone())
    }

    pub fn computation(&self, number: usize) -> [Meaning; 1] {
        let Marked {
            flow,
            branching,
            first_probe,
            ..
        } = self.marked;
        let point = flow
            .governing(&branching.uses[number].span)
            .first()
            .copied();
        let point = point.and_then(|it| flow.points.element_offset(it));
        let way = Way::Computation(point.map(|it| first_probe + it as u32));
        [Meaning::Use(self.reaching[number].clone(), way)]
    }

    pub fn outcome(&self, decision: usize, outcome: usize) -> Vec<Meaning> {
        let decided = &self.decisions[&decision];
        let (site, value) = (decided.site, outcome as u64);
        let evaluation = (decided.conditions.clone())
            .map(|(site, conditions)| Meaning::Evaluation(site, conditions, outcome == 1));
        let fixed = Meaning::Fixed(kind::DECISIONS, Observation { site, value });
        [fixed].into_iter().chain(evaluation).collect()
    }

    /// For each p-use of a decision, with its variable.
    pub fn predicates(&self, decision: usize, outcome: usize) -> Vec<(usize, Meaning)> {
        let decided = &self.decisions[&decision];
        let meaning = |&number: &usize| {
            let it = &self.marked.branching.uses[number];
            let way = match it
                .predicate
                .and_then(|it| it.1)
                .zip(decided.conditions.clone())
            {
                Some((condition, (_, all))) => Way::Condition(condition, all, outcome == 1),
                None => Way::Outcome(decided.outcomes.partition_point(|&it| it < outcome) as u64),
            };
            (
                it.variable,
                Meaning::Use(self.reaching[number].clone(), way),
            )
        };
        decided.uses.iter().map(meaning).collect()
    }

    /// How many goals a use has for each definition that reaches it.
    fn ways(&self, number: usize) -> usize {
        match self.marked.branching.uses[number].predicate {
            None => 1,
            Some((decision, _)) => self
                .decisions
                .get(&decision)
                .map_or(0, |it| it.outcomes.len()),
        }
    }
}

/// Those of each decision among the nodes, sorted.
fn outcomes(branching: &Branching, nodes: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut found: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &node in nodes {
        if let Step::Outcome(decision, outcome) = branching.nodes[node].step {
            found.entry(decision).or_default().push(outcome);
        }
    }
    found.values_mut().for_each(|it| it.sort_unstable());
    found
}

//! The coverage goals of one function, and how the values that its marks log map to them.

use std::collections::BTreeMap;
use std::rc::Rc;

use lab_model::{Observation, Observed, Site, kind};
use lab_syntax::{Branching, Step};

use crate::marks::frame::{Frames, ZERO};
use crate::marks::graph::{self, MAX_PATHS, Paths};
use crate::marks::marked::MarkedFunction;
use crate::marks::meaning::{Conditions, Meaning, ReachingDefinitions, UseGoal};

/// The coverage goals of one function. A *site* is the number of a place that has goals of one
/// kind, such as a decision with its outcomes.
pub(crate) struct Goals<'a> {
    marked: &'a MarkedFunction<'a>,
    function: u32,
    paths: BTreeMap<usize, (u32, Paths)>,
    decisions: BTreeMap<usize, DecisionGoals>,
    /// For each use of a variable, the definitions that may reach it.
    reaching: Vec<Rc<ReachingDefinitions>>,
}

struct DecisionGoals {
    site: u32,
    outcomes: Vec<usize>,
    conditions: Option<(u32, Conditions)>,
    /// The indices of the decision's p-uses, which are the reads of variables in its predicate.
    uses: Vec<usize>,
}

impl<'a> Goals<'a> {
    /// Adds a function's coverage goals to `observed`. `routines` lists the reachable control-flow
    /// nodes of its body and of each closure.
    pub fn of(
        marked: &'a MarkedFunction<'a>,
        routines: &[Vec<usize>],
        frames: &Frames,
        observed: &mut Observed,
    ) -> Self {
        let branching = &marked.branching;
        let mut add_site = |kind: &str, offset: usize, label: &str, goals: usize| {
            let (line, column) = (marked.source.line(offset), marked.source.column(offset));
            let name = Site::name_at(marked.file, line, column, label);
            let observations = observed.entry(kind.into()).or_default();
            observations.add_site(name, goals as u32)
        };
        let name = &marked.function.name;
        let mut this = Self {
            function: add_site(kind::FUNCTIONS, marked.function.span.start, name, 1),
            paths: BTreeMap::new(),
            decisions: BTreeMap::new(),
            reaching: Vec::new(),
            marked,
        };
        for (routine, nodes) in routines.iter().enumerate() {
            if !nodes.is_empty() {
                let paths = graph::paths(branching, nodes);
                let count = paths.as_ref().map_or(MAX_PATHS, |hashes| hashes.len());
                let site = add_site(kind::PATHS, branching.routines[routine].offset, name, count);
                this.paths.insert(routine, (site, paths));
            }
        }
        let mut nodes = routines.concat();
        nodes.sort_unstable();
        for (number, outcomes) in outcomes(branching, &nodes) {
            let decision = &branching.decisions[number];
            let (offset, count) = (decision.offset, decision.conditions.len());
            let evaluations = (count > 0).then(|| add_site(kind::EVALUATIONS, offset, name, count));
            let goals = DecisionGoals {
                site: add_site(kind::DECISIONS, offset, name, outcomes.len()),
                conditions: evaluations.map(|site| (site, decision.conditions[..].into())),
                uses: Vec::new(),
                outcomes,
            };
            this.decisions.insert(number, goals);
        }
        for (number, usage) in branching.uses.iter().enumerate() {
            if let Some((decision, _)) = usage.predicate
                && let Some(goals) = this.decisions.get_mut(&decision)
            {
                goals.uses.push(number);
            }
        }
        let mut reaching = vec![ReachingDefinitions::new(); branching.uses.len()];
        for node in nodes {
            let Step::Define(number) = branching.nodes[node].step else {
                continue;
            };
            let definition = &branching.definitions[number];
            let (offset, variable) = (definition.offset, definition.variable);
            let uses = graph::reached_uses(branching, node, variable);
            let goals: usize = uses.iter().map(|&usage| this.goals_of_use(usage)).sum();
            if goals > 0 {
                let label = &branching.variables[variable].name;
                let site = add_site(kind::USES, offset, label, goals);
                let has_word = frames.of_variables[variable] != ZERO;
                let held = if has_word { number as u32 + 1 } else { 0 };
                let mut value = 0;
                for usage in uses {
                    reaching[usage].insert(held, Observation { site, value });
                    value += this.goals_of_use(usage) as u64;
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

    /// How to decode the value logged for a c-use, a read of a variable outside a predicate.
    pub fn computation(&self, number: usize) -> [Meaning; 1] {
        let (marked, flow) = (self.marked, self.marked.flow);
        let point = flow.governing(&marked.branching.uses[number].span);
        let point = point.first().and_then(|at| flow.points.element_offset(at));
        let goal = UseGoal::Computation(point.map(|index| marked.first_probe + index as u32));
        [Meaning::Use(self.reaching[number].clone(), goal)]
    }

    pub fn outcome(&self, decision: usize, outcome: usize) -> Vec<Meaning> {
        let goals = &self.decisions[&decision];
        let (site, value) = (goals.site, outcome as u64);
        let mut meanings = vec![Meaning::Fixed(kind::DECISIONS, Observation { site, value })];
        if let Some((site, conditions)) = &goals.conditions {
            meanings.push(Meaning::Evaluation(*site, conditions.clone(), outcome == 1));
        }
        meanings
    }

    /// Lists each p-use of a decision on this outcome: its variable, and how to decode its log.
    pub fn predicates(&self, decision: usize, outcome: usize) -> Vec<(usize, Meaning)> {
        let goals = &self.decisions[&decision];
        let rank = goals.outcomes.partition_point(|&other| other < outcome);
        let meaning = |&number: &usize| {
            let usage = &self.marked.branching.uses[number];
            let condition = usage.predicate.and_then(|(_, condition)| condition);
            let use_goal = match condition.zip(goals.conditions.clone()) {
                Some((condition, (_, all))) => UseGoal::Condition(condition, all, outcome == 1),
                None => UseGoal::Outcome(rank as u64),
            };
            let reaching = self.reaching[number].clone();
            (usage.variable, Meaning::Use(reaching, use_goal))
        };
        goals.uses.iter().map(meaning).collect()
    }

    /// How many data-flow coverage goals a variable's use has for each definition that reaches it.
    fn goals_of_use(&self, number: usize) -> usize {
        let Some((decision, _)) = self.marked.branching.uses[number].predicate else {
            return 1;
        };
        let goals = self.decisions.get(&decision);
        goals.map_or(0, |goals| goals.outcomes.len())
    }
}

fn outcomes(branching: &Branching, nodes: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut found: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &node in nodes {
        if let Step::Outcome(decision, outcome) = branching.nodes[node].step {
            found.entry(decision).or_default().push(outcome);
        }
    }
    for outcomes in found.values_mut() {
        outcomes.sort_unstable();
    }
    found
}

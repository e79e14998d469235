//! The goal of decisions: an input for every outcome of each decision.

use std::collections::BTreeMap;

use lab_search::Fitness;

use crate::fitness::approach::Approach;
use crate::fitness::outcome::Outcome;
use crate::search::candidates::{Candidates, Objective};
use crate::search::case::Case;
use crate::search::searcher::{SearchedFunction, Searcher};

struct Branch<'a> {
    function: SearchedFunction<'a>,
    /// The outcome to cover, or `None` for the entry of a function that has no decision.
    outcome: Option<&'a Outcome>,
    /// The id by which the instrumented code reports that this branch was taken.
    mark: u32,
    case: Option<Case>,
    /// Whether an input took the branch, but then ended in a way that no test can expect.
    has_untestable_input: bool,
}

pub fn search(searcher: &mut Searcher) -> Candidates {
    let branches = cover(searcher, searcher.request.search.budget);
    let (mut candidates, mut cases) = (Candidates::new(1), Vec::new());
    let mut by_mark: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for branch in branches {
        if !searcher.can_call(branch.function) {
            continue;
        }
        let indexed = branch.function.indexed;
        let mut objective = match branch.outcome {
            Some(outcome) => {
                let description = format!("`{}` {}", outcome.code, outcome.verdict);
                Objective::new(indexed.place(outcome.offset), description, topic(outcome))
            }
            None => {
                let place = indexed.place(indexed.function.span.start);
                Objective::new(place, "it is called".into(), "runs".into())
            }
        };
        if let Some(case) = branch.case {
            let approach = Approach::new(&searcher.build.graph, &[branch.mark]);
            cases.push(searcher.shrink(case, &mut |searcher, case| {
                searcher.fitness(&approach, case) == Some(Fitness::MET)
            }));
        } else if branch.has_untestable_input {
            let note = "reached only by calls that panic or give too much";
            objective.target.note = Some(note.into());
        }
        let at = candidates.objectives.len();
        by_mark.entry(branch.mark).or_default().push(at);
        candidates.objectives.push(objective);
    }
    for case in cases {
        searcher.run_afresh(&case);
        let marks = searcher.worker.marks();
        let met = marks.filter_map(|mark| by_mark.get(&mark)).flatten();
        candidates.add(case, met.map(|at| (*at, 0)));
    }
    candidates
}

/// Searches for branch coverage on half of the budget, to seed a search for kills or states.
pub fn fill_corpus(searcher: &mut Searcher) {
    cover(searcher, searcher.request.search.budget / 2);
}

/// Lists all branches, and searches for an input for each. A later search may open the way to an
/// earlier branch, so a quarter of each budget is kept for a second round.
fn cover<'a>(searcher: &mut Searcher<'a>, budget: u64) -> Vec<Branch<'a>> {
    let mut branches = Vec::new();
    for function in searcher.functions() {
        let mut outcomes = Vec::from_iter(function.graph.outcomes.iter().map(Some));
        if outcomes.is_empty() {
            outcomes.push(None);
        }
        branches.extend(outcomes.into_iter().map(|outcome| Branch {
            function,
            outcome,
            mark: outcome.map_or(function.graph.entry, |outcome| outcome.mark),
            case: None,
            has_untestable_input: false,
        }));
    }
    let progress = searcher.builder.progress;
    progress.phase("searching for outcomes", Some(2 * branches.len() as u64));
    for (round, budget) in [budget - budget / 4, budget / 4].into_iter().enumerate() {
        for branch in &mut branches {
            if branch.case.is_none() {
                branch.search(searcher, round, budget);
            }
            progress.advance(1);
        }
    }
    branches
}

impl Branch<'_> {
    fn search(&mut self, searcher: &mut Searcher, round: usize, mut budget: u64) {
        let approach = Approach::new(&searcher.build.graph, &[self.mark]);
        let function = self.function.indexed.function;
        let place = |outcome: &Outcome| (outcome.offset - function.span.start, outcome.holds);
        let name = format!("{} {:?} {round}", function.name, self.outcome.map(place));
        let mut fitness_of = |searcher: &mut Searcher, case: &Case| {
            let fitness = searcher.fitness(&approach, case);
            self.has_untestable_input |=
                fitness == Some(Fitness::new(0, 0)) && approach.is_reached(&searcher.worker.edges);
            fitness
        };
        let (function, budget) = (self.function, &mut budget);
        self.case = searcher.search_target(&name, function, &approach, budget, &mut fitness_of);
    }
}

/// Words an outcome for the name of a test, such as "unless x > 0".
fn topic(outcome: &Outcome) -> String {
    let code = &outcome.code;
    let condition = code.strip_prefix("if ").or(code.strip_prefix("while "));
    let condition = condition.unwrap_or(code);
    let operand = code.rsplit(" = ").next().unwrap_or(code);
    match (code.ends_with('?'), outcome.holds) {
        _ if code == "_" => "otherwise".into(),
        (true, true) => format!("gets past {operand}"),
        (true, false) => format!("fails at {operand}"),
        (false, true) => format!("when {condition}"),
        (false, false) => format!("unless {condition}"),
    }
}

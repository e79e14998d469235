//! The goal of mutants: reach each survivor, infect the state, and propagate that to the result.

use std::collections::HashMap;

use lab_model::Mutant;
use lab_mutant_generator::{Fate, OperatorSet, Switch, Switches};
use lab_producer::Error;
use lab_producer::isolation::step_budget;
use lab_runtime::exchange::OPERANDS;
use lab_runtime::layout::Header;
use lab_rust_producer::Shape;
use lab_search::Fitness;

use crate::compile::environment::build_with_placeholders;
use crate::compile::linker::Linker;
use crate::fitness::approach::Approach;
use crate::fitness::outcome::single_spaced;
use crate::goals::decisions;
use crate::run::ending::{Ending, Stop};
use crate::run::worker::Worker;
use crate::search::candidates::{Candidates, Objective};
use crate::search::case::Case;
use crate::search::searcher::{MAX_STEPS, SearchedFunction, Searcher};

/// The note on a mutant that was reached but not killed, by the best fitness level of any input.
const LEVEL_NOTES: [&str; 3] = [
    "reached, but no result told it apart",
    "reached, but its value never differed",
    "reached only by calls that panic or give too much",
];

/// The longest original or mutated code for which a test's name quotes both.
const MAX_NAMED_BYTES: usize = 16;

/// The search for a kill is given up after this many kills that could not be repeated.
const MAX_FALSE_KILLS: u32 = 10;

/// A mutant that the subject's tests do not kill, and the switch that activates it in the build.
struct Survivor<'a> {
    mutant: &'a Mutant,
    function: SearchedFunction<'a>,
    offset: usize,
    switch: Switch,
}

pub fn search<'a>(
    searcher: &mut Searcher<'a>,
    operators: OperatorSet,
    survivors: &'a [Mutant],
) -> Result<Candidates, Error> {
    let mut candidates = Candidates::new(1);
    if survivors.is_empty() {
        return Ok(candidates);
    }
    decisions::fill_corpus(searcher);
    let (survivors, mut worker) = build(searcher, operators, survivors)?;
    let progress = searcher.builder.progress;
    progress.phase("searching for kills", Some(survivors.len() as u64));
    let (mut cases, mut listed) = (Vec::new(), Vec::new());
    for survivor in &survivors {
        let (case, level) = survivor.find_kill(searcher, &mut worker);
        progress.advance(1);
        if let Some(case) = case.filter(|case| !cases.contains(case)) {
            searcher.corpus[case.call].push(case.input.clone());
            cases.push(case);
        }
        if searcher.can_call(survivor.function) {
            candidates.objectives.push(survivor.objective(level));
            listed.push(survivor);
        }
    }
    for case in cases {
        let mut killed = Vec::new();
        for (at, survivor) in listed.iter().enumerate() {
            let kills = searcher.with_steps(0, |searcher| {
                if !survivor.is_killed(searcher, &mut worker, &case) {
                    return false;
                }
                // What earlier calls left in statics must not count.
                worker.restart();
                survivor.is_killed(searcher, &mut worker, &case)
            });
            if kills {
                killed.push((at, 0));
            }
        }
        candidates.add(case, killed);
    }
    Ok(candidates)
}

/// Builds the library with only the `wanted` mutants, and a worker that runs calls on that build.
fn build<'a>(
    searcher: &Searcher<'a>,
    operators: OperatorSet,
    wanted: &'a [Mutant],
) -> Result<(Vec<Survivor<'a>>, Worker), Error> {
    let builder = searcher.builder;
    let with_id = |mutant: &'a Mutant| (mutant.id.as_str(), mutant);
    let by_id: HashMap<&str, &Mutant> = wanted.iter().map(with_id).collect();
    let prepare = || {
        let (mut switches, mut first) = (Vec::new(), 0);
        for file in &builder.sources.files {
            let mutator = builder.mutator(file, operators);
            let functions = Vec::from_iter(file.functions().map(|(function, flow, _)| {
                let all = mutator.iter().flat_map(|own| own.mutants(function, flow));
                let wanted = all.filter(|mutant| by_id.contains_key(mutant.id.as_str()));
                (function, flow, wanted.collect())
            }));
            let count = functions.len();
            switches.push(Switches::new(&file.source, first, functions));
            first += count;
        }
        Ok(switches)
    };
    let (built, rewrites) = build_with_placeholders(builder, "the survivors", prepare)?;
    let linker = Linker::new(builder, &built.artifacts)?;
    let driver = searcher.index.driver("switched", &linker)?;
    let (functions, mut survivors) = (searcher.functions(), Vec::new());
    for (function, _, mutant, fate) in rewrites.iter().flat_map(Switches::fates) {
        let is_own = |own: &&SearchedFunction| std::ptr::eq(own.indexed.function, function);
        let own = functions.iter().find(is_own);
        if let (Some(&function), Fate::Built(switch)) = (own, fate) {
            survivors.push(Survivor {
                mutant: by_id[mutant.id.as_str()],
                offset: mutant.span.start,
                function,
                switch,
            });
        } else {
            tracing::debug!(id = mutant.id, "skipped: no switch, or not searched");
        }
    }
    survivors.sort_by_key(|survivor| (&survivor.mutant.file, survivor.offset));
    let confinement = searcher.worker.confinement.clone();
    let shape = Shape::of_switches(built.slots);
    let worker = Worker::new(builder, confinement, driver, shape)?;
    worker.session.set(Header::Wakeful, 1);
    Ok((survivors, worker))
}

impl Survivor<'_> {
    /// Searches for a small input that kills the mutant. Also returns the best fitness level seen.
    fn find_kill(&self, searcher: &mut Searcher, worker: &mut Worker) -> (Option<Case>, u32) {
        let approach = searcher.approach_to(self.function, self.offset);
        let (mut budget, mut level) = (searcher.request.search.budget, u32::MAX);
        let mut false_kills = 0;
        let is_sure = |searcher: &mut Searcher, worker: &mut Worker, case: &Case| {
            searcher.is_repeatable(worker, case) && !self.is_only_slower(searcher, worker, case)
        };
        let mut fitness_of = |searcher: &mut Searcher, case: &Case| {
            let fitness = self.fitness(searcher, worker, Some(&approach), case)?;
            level = level.min(fitness.level);
            if fitness != Fitness::MET || is_sure(searcher, worker, case) {
                return Some(fitness);
            }
            false_kills += 1;
            (false_kills < MAX_FALSE_KILLS).then_some(Fitness::new(0, u128::MAX))
        };
        let id = &self.mutant.id;
        let Some(case) =
            searcher.search_target(id, self.function, &approach, &mut budget, &mut fitness_of)
        else {
            tracing::debug!(id, level, false_kills, budget, "found no kill");
            return (None, level);
        };
        let small = searcher.shrink(case.clone(), &mut |searcher, case| {
            self.is_killed(searcher, worker, case)
        });
        let is_small_sure = searcher.with_steps(0, |searcher| is_sure(searcher, worker, &small));
        (Some(if is_small_sure { small } else { case }), level)
    }

    /// Whether the mutant is only slower: with no limit on steps, its result is not seen to differ.
    fn is_only_slower(&self, searcher: &mut Searcher, worker: &mut Worker, case: &Case) -> bool {
        let mut run = |choice: u32, max_steps| {
            worker.session.activate(Switch {
                choice,
                ..self.switch
            });
            let ending = searcher.run_on(Some(worker), case, max_steps);
            worker.session.set(Header::Choice, 0);
            ending
        };
        match (run(0, MAX_STEPS), run(self.switch.choice, u64::MAX)) {
            (_, Some(Ending::Stopped(_))) => false,
            (Some(original), Some(mutated)) => !tells_apart(&original, &mutated),
            _ => true,
        }
    }

    fn is_killed(&self, searcher: &mut Searcher, worker: &mut Worker, case: &Case) -> bool {
        self.fitness(searcher, worker, None, case) == Some(Fitness::MET)
    }

    /// Rates how near an input comes to killing the mutant. `approach` guides an input that does
    /// not reach it. The worker is left with no mutant active.
    fn fitness(
        &self,
        searcher: &mut Searcher,
        worker: &mut Worker,
        approach: Option<&Approach>,
        case: &Case,
    ) -> Option<Fitness> {
        let Switch { site, reach, .. } = self.switch;
        worker.session.clear_slot(site);
        worker.session.clear_slot(reach);
        worker.session.set(Header::Site, site.into());
        let original = searcher.run_on(Some(worker), case, MAX_STEPS)?;
        if matches!(original, Ending::Stopped(_) | Ending::Unbuildable) {
            return Some(Fitness::LOST);
        } else if worker.session.flag_of(reach) == 0 {
            let near = approach.map_or(Some(Fitness::LOST), |approach| {
                searcher.fitness(approach, case)
            })?;
            return Some(near.behind(LEVEL_NOTES.len() as u32));
        } else if !searcher.is_testable(&original) {
            return Some(Fitness::new(2, 0));
        } else if self.switch.kept_value(worker.session.flag_of(site)) {
            let operands = worker.edges.iter().find(|edge| edge.from == OPERANDS);
            let distance = operands.map_or(u128::MAX, |edge| edge.distance);
            return Some(Fitness::new(1, distance));
        }
        let steps = worker.steps();
        worker.session.activate(self.switch);
        let mutated = searcher.run_on(Some(worker), case, step_budget(steps));
        worker.session.set(Header::Choice, 0);
        if tells_apart(&original, &mutated?) {
            return Some(Fitness::MET);
        }
        // A run that takes another path is nearer to another result.
        Some(Fitness::new(0, (worker.steps() == steps).into()))
    }

    fn objective(&self, level: u32) -> Objective {
        let from = single_spaced(&self.mutant.original);
        let to = single_spaced(&self.mutant.replacement);
        let description = match to.as_str() {
            "" => format!("`{from}` is removed"),
            _ => format!("`{from}` becomes `{to}`"),
        };
        let topic = match (from.len(), to.len()) {
            (..=MAX_NAMED_BYTES, 1..=MAX_NAMED_BYTES) => format!("tells {from} from {to}"),
            _ => format!("checks {from}"),
        };
        let mut objective =
            Objective::new(self.function.indexed.place(self.offset), description, topic);
        objective.target.mutant = Some(self.mutant.id.clone());
        objective.target.note = LEVEL_NOTES.get(level as usize).map(|note| (*note).into());
        objective
    }
}

/// Whether a test that expects the `original` result of a call fails on the `mutated` result.
fn tells_apart(original: &Ending, mutated: &Ending) -> bool {
    // `assert_eq!` takes both zeros for equal.
    let compared = |text: &Option<String>| Some(text.as_ref()?.replace("-0.0", "0.0"));
    match (original, mutated) {
        (_, Ending::Stopped(stop)) => matches!(stop, Stop::Abort | Stop::Steps),
        (Ending::Returned(one), Ending::Returned(other)) => {
            !one.iter().map(compared).eq(other.iter().map(compared))
        }
        (Ending::Panicked(one), Ending::Panicked(other)) => {
            !other.message.contains(one.first_line())
        }
        (Ending::Panicked(_), Ending::Unbuildable) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(original: &str, mutated: Ending, is_killed: bool) {
        assert_eq!(tells_apart(&returned(original), &mutated), is_killed);
    }

    fn returned(text: &str) -> Ending {
        Ending::Returned(vec![Some(text.into())])
    }

    #[test]
    fn only_a_difference_that_a_test_can_see_kills() {
        check("1", returned("2"), true);
        check("0.0", returned("-0.0"), false);
        check("1", Ending::Stopped(Stop::Steps), true);
        check("1", Ending::Stopped(Stop::Timeout), false);
    }
}

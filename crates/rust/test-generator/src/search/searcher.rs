//! Makes calls for a search, and keeps a corpus of the inputs that reached something new.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use lab_producer::Error;
use lab_rust_producer::Builder;
use lab_search::{Fitness, Method, Sampler, Search, Value};

use crate::calls::call::Call;
use crate::calls::template::encode;
use crate::compile::index::{FunctionIndex, IndexedFunction};
use crate::compile::instrumented::InstrumentedBuild;
use crate::fitness::approach::Approach;
use crate::fitness::graph::FunctionGraph;
use crate::request::Request;
use crate::results::Uncallable;
use crate::run::ending::{Ending, Stop};
use crate::run::worker::Worker;
use crate::search::case::{Case, Cause};

/// The most steps, which are function calls and turns of loops, in one call of the unchanged code.
pub const MAX_STEPS: u64 = 100_000;
/// The calls and loop turns that a search may spend for each fitness evaluation, on average.
const STEPS_PER_EVALUATION: u64 = 1000;
const MIN_STEPS: u64 = 50 * MAX_STEPS;
/// No further target is sought through a call that has run out of time on this many inputs.
const MAX_TIMEOUTS: usize = 8;
/// How many random inputs each call gets before the search for targets starts.
const INITIAL_SAMPLES: u64 = 40;
/// The most public functions through which the search tries to reach one target.
const MAX_CALLS: usize = 4;
/// How many inputs from the corpus the search through one call may start from.
const MAX_STARTS: usize = 12;
/// How often a case is run to see whether it always ends alike. A result that follows the order of
/// a hash table is the same in at most half of the runs.
pub const REPEATS: usize = 12;

/// Runs a case and rates how near it comes to a target. It returns `None` to end the search.
pub type FitnessFunction<'a, 'b> = &'b mut dyn FnMut(&mut Searcher<'a>, &Case) -> Option<Fitness>;

/// A function in which targets are sought, with its control-flow graph.
#[derive(Clone, Copy)]
pub struct SearchedFunction<'a> {
    pub indexed: &'a IndexedFunction<'a>,
    pub graph: &'a FunctionGraph,
}

/// The state that the searches for all targets share: the process that makes calls, and the corpus.
pub struct Searcher<'a> {
    pub builder: &'a Builder<'a>,
    pub index: &'a FunctionIndex<'a>,
    pub build: &'a InstrumentedBuild,
    pub request: &'a Request,
    pub worker: Worker,
    /// The first case that panicked or was stopped for each cause, with its ending.
    pub failures: BTreeMap<Cause, (Case, Ending)>,
    /// For each callable function, the inputs that first reached some branch or killed a mutant.
    pub corpus: Vec<Vec<Value>>,
    /// For each branch, the calls that have reached it, and whether with a result a test can
    /// expect.
    visitors: Vec<BTreeMap<usize, bool>>,
    timeouts: Vec<Vec<Value>>,
    examples: &'a [String],
    steps_left: u64,
    words: Vec<u64>,
    calls_made: u64,
    time: Duration,
    error: Option<Error>,
}

impl<'a> Searcher<'a> {
    pub fn new(
        builder: &'a Builder<'a>,
        index: &'a FunctionIndex<'a>,
        build: &'a InstrumentedBuild,
        worker: Worker,
        request: &'a Request,
        examples: &'a [String],
    ) -> Self {
        Self {
            failures: BTreeMap::new(),
            corpus: vec![Vec::new(); index.calls.len()],
            visitors: vec![BTreeMap::new(); build.slots as usize],
            timeouts: vec![Vec::new(); index.calls.len()],
            steps_left: 0,
            words: Vec::new(),
            calls_made: 0,
            time: Duration::ZERO,
            error: None,
            builder,
            index,
            build,
            request,
            worker,
            examples,
        }
    }

    /// Makes each call with some random inputs, to find out which calls enter which functions.
    pub fn sample_calls(&mut self) {
        let calls = Vec::from_iter(self.index.compiling_calls());
        let progress = self.builder.progress;
        progress.phase("trying each call", Some(calls.len() as u64));
        for call in calls {
            let Call { name, shape, .. } = &self.index.calls[call];
            let mut sampler = Sampler::new(self.request.seed, name, self.examples);
            self.with_steps(0, |this| {
                for number in 0..INITIAL_SAMPLES.min(this.request.search.budget) {
                    let round = number.saturating_sub(INITIAL_SAMPLES / 2);
                    let input = sampler.draw(shape, round as u32);
                    this.run(&Case { call, input });
                }
            });
            progress.advance(1);
        }
    }

    /// Lists the selected functions whose branches are instrumented, and which are not `unsafe`.
    pub fn functions(&self) -> Vec<SearchedFunction<'a>> {
        let is_safe = |function: &SearchedFunction| !function.indexed.is_unsafe();
        self.selected().filter(is_safe).collect()
    }

    /// Whether the search can call the function directly, or has entered it through another.
    pub fn can_call(&self, SearchedFunction { indexed, graph }: SearchedFunction) -> bool {
        !indexed.calls.is_empty() || !self.visitors[graph.entry as usize].is_empty()
    }

    /// Lists the selected functions that cannot be called, each with the reason.
    pub fn uncallable(&self) -> Vec<Uncallable> {
        let describe = |function @ SearchedFunction { indexed, .. }| {
            let reason = match &indexed.uncallable_reason {
                _ if indexed.is_unsafe() => "it is unsafe",
                _ if self.can_call(function) => return None,
                Some(reason) => reason,
                None => "it is private or hidden, and no call was found that enters it",
            };
            Some(Uncallable {
                place: indexed.place(indexed.function.span.start),
                reason: reason.into(),
            })
        };
        self.selected().filter_map(describe).collect()
    }

    fn selected(&self) -> impl Iterator<Item = SearchedFunction<'a>> {
        self.build.functions.iter().filter_map(|(number, graph)| {
            let indexed = &self.index.functions[*number];
            let function = SearchedFunction { indexed, graph };
            indexed.is_selected.then_some(function)
        })
    }

    /// Computes the approach levels for reaching the code at a byte offset in a function.
    pub fn approach_to(&self, function: SearchedFunction, offset: usize) -> Approach {
        Approach::new(&self.build.graph, &function.graph.marks_before(offset))
    }

    /// Runs a case on the instrumented build, and adds it to the corpus if it reaches something
    /// new. Returns `None` once the budget of steps is spent.
    pub fn run(&mut self, case: &Case) -> Option<Ending> {
        let ending = self.run_on(None, case, MAX_STEPS)?;
        if let Some(cause) = case.cause_of_failure(&ending) {
            let first = || (case.clone(), ending.clone());
            self.failures.entry(cause).or_insert_with(first);
        }
        let (is_testable, mut is_new) = (self.is_testable(&ending), false);
        for mark in self.worker.marks() {
            let visitors = &mut self.visitors[mark as usize];
            if visitors.get(&case.call) < Some(&is_testable) && ending != Ending::Unbuildable {
                visitors.insert(case.call, is_testable);
                is_new = true;
            }
        }
        if is_new {
            self.corpus[case.call].push(case.input.clone());
        }
        Some(ending)
    }

    /// Runs a case in a new process, so that what earlier calls left in statics does not count.
    pub fn run_afresh(&mut self, case: &Case) {
        self.worker.restart();
        self.with_steps(0, |this| this.run(case));
    }

    /// Runs a case on `other`, or else on the instrumented build, and leaves the corpus as it is.
    /// Returns `None` once the budget of steps is spent, or after an error.
    pub fn run_on(
        &mut self,
        other: Option<&mut Worker>,
        case: &Case,
        max_steps: u64,
    ) -> Option<Ending> {
        if self.steps_left == 0 || self.error.is_some() {
            return None;
        } else if self.timeouts[case.call].contains(&case.input) {
            other.unwrap_or(&mut self.worker).edges.clear();
            return Some(Ending::Stopped(Stop::Timeout));
        }
        self.words.clear();
        let Call { name, shape, .. } = &self.index.calls[case.call];
        encode(shape, &case.input, &mut self.words);
        let worker = other.unwrap_or(&mut self.worker);
        let ending = worker.call(case.call, &self.words, max_steps);
        let ending = ending.map_err(|error| self.error = Some(error)).ok()?;
        self.calls_made += 1;
        let steps = match ending {
            Ending::Stopped(Stop::Timeout) if max_steps > MAX_STEPS => u64::MAX,
            Ending::Stopped(Stop::Timeout) => {
                self.timeouts[case.call].push(case.input.clone());
                let timeouts = self.timeouts[case.call].len();
                tracing::debug!(name, timeouts, max = MAX_TIMEOUTS, "a call timed out");
                MIN_STEPS / 2
            }
            // A new process takes about that long.
            Ending::Stopped(_) => worker.steps().max(MAX_STEPS / 10),
            _ => worker.steps(),
        };
        self.steps_left = self.steps_left.saturating_sub(steps);
        Some(ending)
    }

    /// Whether a case ends alike in each of several runs on a worker, in two new processes.
    pub fn is_repeatable(&mut self, worker: &mut Worker, case: &Case) -> bool {
        let mut endings = (0..REPEATS).map(|run| {
            if run % (REPEATS / 2) == 0 {
                worker.restart();
            }
            self.run_on(Some(worker), case, MAX_STEPS)
        });
        let first = endings.next().flatten();
        first.is_some() && endings.all(|ending| ending == first)
    }

    /// Whether a test can expect this ending: a return, or a panic that the code asks for.
    pub fn is_testable(&self, ending: &Ending) -> bool {
        match ending {
            Ending::Returned(_) => true,
            Ending::Panicked(panic) => panic.is_deliberate(self.builder),
            _ => false,
        }
    }

    /// Runs a case, and rates how near it comes to a goal with an ending that a test can expect.
    pub fn fitness(&mut self, approach: &Approach, case: &Case) -> Option<Fitness> {
        let ending = self.run(case)?;
        let (edges, is_testable) = (&self.worker.edges, self.is_testable(&ending));
        Some(match ending {
            Ending::Unbuildable => Fitness::LOST,
            _ if approach.is_reached(edges) && is_testable => Fitness::MET,
            _ if approach.is_reached(edges) => Fitness::new(0, 0),
            _ => approach.fitness(edges, !matches!(ending, Ending::Returned(_))),
        })
    }

    /// Searches for a case that meets a target in `function`, through the calls that name the
    /// function or have come near the target. `name` tells the target from all others, and seeds
    /// its search.
    pub fn search_target(
        &mut self,
        name: &str,
        function: SearchedFunction,
        approach: &Approach,
        budget: &mut u64,
        fitness_of: FitnessFunction<'a, '_>,
    ) -> Option<Case> {
        let own = &function.indexed.calls;
        let mut calls = BTreeSet::from_iter(own.iter().copied());
        for mark in approach.marks() {
            calls.extend(self.visitors[mark as usize].keys());
        }
        let mut calls = Vec::from_iter(calls);
        calls.retain(|call| self.timeouts[*call].len() < MAX_TIMEOUTS);
        calls.sort_by_key(|call| !own.contains(call));
        self.with_steps(*budget, |this| {
            let mut ranked = match this.rank(calls, budget, fitness_of) {
                Ok(found) => return Some(found),
                Err(ranked) => ranked,
            };
            let mut sampler = Sampler::new(this.request.seed, name, this.examples);
            ranked.truncate(MAX_CALLS);
            for (calls_left, (call, starts)) in (1..=ranked.len() as u64).rev().zip(ranked) {
                let search = Search {
                    budget: *budget / calls_left,
                    ..this.request.search
                };
                let shape = &this.index.calls[call].shape;
                let found = search.run((shape, &starts), &mut sampler, &mut |input| {
                    *budget -= 1;
                    let input = input.clone();
                    fitness_of(this, &Case { call, input })
                });
                if let Some(input) = found {
                    return Some(Case { call, input });
                }
            }
            None
        })
    }

    pub fn shrink(
        &mut self,
        case: Case,
        still_works: &mut dyn FnMut(&mut Self, &Case) -> bool,
    ) -> Case {
        let (call, shape) = (case.call, &self.index.calls[case.call].shape);
        let input = self.with_steps(0, |this| {
            lab_search::shrink(shape, case.input, |input| {
                let input = input.clone();
                still_works(this, &Case { call, input })
            })
        });
        Case { call, input }
    }

    /// Runs and times `work` under a fresh limit on calls and loop turns, sized for `evaluations`.
    pub fn with_steps<T>(&mut self, evaluations: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        self.steps_left = MIN_STEPS.max(evaluations.saturating_mul(STEPS_PER_EVALUATION));
        let result = work(self);
        self.time += start.elapsed();
        result
    }

    /// Returns the number of calls made and the seconds taken, or the error that ended the search.
    pub fn finish(self) -> Result<(u64, f64), Error> {
        let totals = (self.calls_made, self.time.as_secs_f64());
        self.error.map_or(Ok(totals), Err)
    }

    /// Tries the corpus of these calls, on up to half of the budget. Returns a case that meets the
    /// target, or else each call with its best inputs, the nearest call first.
    fn rank(
        &mut self,
        calls: Vec<usize>,
        budget: &mut u64,
        fitness_of: FitnessFunction<'a, '_>,
    ) -> Result<Case, Vec<(usize, Vec<Value>)>> {
        let (mut ranked, floor) = (Vec::new(), *budget / 2);
        for call in calls {
            let mut inputs = self.corpus[call].clone();
            inputs.sort_by_cached_key(|input| self.index.calls[call].shape.size(input));
            let mut judged = Vec::new();
            for input in inputs.into_iter().take((*budget - floor) as usize) {
                let case = Case { call, input };
                *budget -= 1;
                match fitness_of(self, &case) {
                    Some(Fitness::MET) => return Ok(case),
                    Some(fitness) => judged.push((fitness, case.input)),
                    None => {}
                }
            }
            judged.sort_by_key(|(fitness, _)| *fitness);
            let level = match judged.first() {
                Some((best, _)) if self.request.search.method != Method::Random => best.level,
                _ => u32::MAX,
            };
            let starts = judged.into_iter().take(MAX_STARTS).map(|(_, input)| input);
            ranked.push((level, (call, starts.collect())));
        }
        ranked.sort_by_key(|(level, _)| *level);
        Err(ranked.into_iter().map(|(_, call)| call).collect())
    }
}

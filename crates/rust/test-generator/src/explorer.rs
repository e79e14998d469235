//! Makes calls for a search, and remembers an input for each mark that any has reached.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::fitness::{Approach, Chart};
use lab_runtime::exchange::PATTERN;
use lab_search::{Fitness, Method, Sampler, Search, Value};

use crate::catalogue::{Catalogue, Entry};
use crate::guide::Guide;
use crate::incidents::Incidents;
use crate::worker::{Ending, Stop, Worker};
use crate::{Request, Uncallable};
use lab_producer::Error;
use lab_rust_producer::Builder;

/// Calls and turns of loops, for one call of the unchanged code.
pub(crate) const MAX_STEPS: u64 = 100_000;
/// A search also ends after so many steps for each evaluation of its budget, on average.
const STEPS_PER_EVALUATION: u64 = 1000;
const MIN_STEPS: u64 = 50 * MAX_STEPS;
/// No further target is sought through a call that has run out of time on so many inputs.
const MAX_TIMEOUTS: usize = 8;
/// How many inputs each call gets by chance, before any target is taken on.
const SURVEY: u64 = 40;
/// Among how many calls the budget of a target is shared.
const MAX_CALLS: usize = 4;
/// How many earlier inputs the search of one call may start from.
const MAX_STARTS: usize = 12;

/// A call, by its position, with an input.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub call: usize,
    pub input: Value,
}

/// The fitness of a case. `None` ends the search.
pub(crate) type Judge<'a, 'b> = &'b mut dyn FnMut(&mut Explorer<'a>, &Case) -> Option<Fitness>;

pub(crate) struct Explorer<'a> {
    pub project: &'a Builder<'a>,
    pub catalogue: &'a Catalogue<'a>,
    pub guide: &'a Guide,
    pub request: &'a Request,
    pub worker: Worker,
    pub incidents: Incidents,
    /// For each call, the inputs that were its first to reach some mark.
    pub corpus: Vec<Vec<Value>>,
    /// For each mark, the calls that have reached it, and whether in a way that is fit for a test.
    visitors: Vec<BTreeMap<usize, bool>>,
    /// For each call, the inputs on which it has run out of time.
    timeouts: Vec<Vec<Value>>,
    examples: &'a [String],
    steps_left: u64,
    words: Vec<u64>,
    calls_made: u64,
    time: Duration,
    failure: Option<Error>,
}

impl<'a> Explorer<'a> {
    pub fn new(
        project: &'a Builder<'a>,
        (catalogue, guide): (&'a Catalogue<'a>, &'a Guide),
        worker: Worker,
        request: &'a Request,
        examples: &'a [String],
    ) -> Self {
        Self {
            incidents: Incidents::default(),
            corpus: vec![Vec::new(); catalogue.calls.len()],
            visitors: vec![BTreeMap::new(); guide.slots],
            timeouts: vec![Vec::new(); catalogue.calls.len()],
            steps_left: 0,
            words: Vec::new(),
            calls_made: 0,
            time: Duration::ZERO,
            failure: None,
            project,
            catalogue,
            guide,
            request,
            worker,
            examples,
        }
    }

    /// Finds out which calls enter which functions.
    pub fn survey(&mut self) {
        let calls = Vec::from_iter(self.catalogue.viable_calls());
        (self.project.progress).phase("trying each call", Some(calls.len() as u64));
        for call in calls {
            let it = &self.catalogue.calls[call];
            let mut sampler = Sampler::new(self.request.seed, &it.name, self.examples);
            self.with_steps(0, |this| {
                for number in 0..SURVEY.min(this.request.search.budget) as u32 {
                    let input = sampler.draw(&it.shape, number.saturating_sub(SURVEY as u32 / 2));
                    this.run(&Case { call, input });
                }
            });
            self.project.progress.advance(1);
        }
    }

    /// The selected functions that are compiled, and not `unsafe`.
    pub fn functions(&self) -> Vec<(&'a Entry<'a>, &'a Chart)> {
        let charts = self.guide.charts.iter();
        let all = charts.map(|(number, chart)| (&self.catalogue.functions[*number], chart));
        all.filter(|it| it.0.is_selected && !it.0.is_unsafe())
            .collect()
    }

    /// Whether a call names the function, or has entered it.
    pub fn can_call(&self, (entry, chart): (&Entry, &Chart)) -> bool {
        !entry.calls.is_empty() || !self.visitors[chart.entry as usize].is_empty()
    }

    pub fn uncallable(&self) -> Vec<Uncallable> {
        let describe = |(number, chart): (&usize, &Chart)| {
            let entry = &self.catalogue.functions[*number];
            let reason = match &entry.obstacle {
                _ if entry.is_unsafe() => "it is unsafe",
                _ if self.can_call((entry, chart)) => return None,
                Some(reason) => reason,
                None => "it is private or hidden, and no call was found that enters it",
            };
            entry.is_selected.then(|| Uncallable {
                place: entry.place(entry.function.span.start),
                reason: reason.into(),
            })
        };
        self.guide.charts.iter().filter_map(describe).collect()
    }

    /// Makes the call on the guided build. `None` if the steps are spent.
    pub fn run(&mut self, case: &Case) -> Option<Ending> {
        let ending = self.run_on(None, case, MAX_STEPS)?;
        self.incidents.note(case, &ending);
        let (is_fit, mut is_new) = (self.is_fit(&ending), false);
        for turn in self.worker.trail.iter().filter(|it| it.from != PATTERN) {
            let visitors = &mut self.visitors[turn.to as usize];
            if visitors.get(&case.call) < Some(&is_fit) && ending != Ending::Refused {
                visitors.insert(case.call, is_fit);
                is_new = true;
            }
        }
        self.corpus[case.call].extend(is_new.then(|| case.input.clone()));
        Some(ending)
    }

    /// Likewise in a new process, as a test has. What earlier calls left in statics must not count.
    pub fn run_afresh(&mut self, case: &Case) {
        self.worker.restart();
        self.with_steps(0, |it| it.run(case));
    }

    /// Likewise on any worker, and with nothing remembered.
    pub fn run_on(
        &mut self,
        other: Option<&mut Worker>,
        case: &Case,
        most_steps: u64,
    ) -> Option<Ending> {
        if self.steps_left == 0 || self.failure.is_some() {
            return None;
        } else if self.timeouts[case.call].contains(&case.input) {
            other.unwrap_or(&mut self.worker).trail.clear();
            return Some(Ending::Stopped(Stop::Timeout));
        }
        self.words.clear();
        self.catalogue.calls[case.call].encode(&case.input, &mut self.words);
        let worker = other.unwrap_or(&mut self.worker);
        let ending = worker.call(case.call, &self.words, most_steps);
        let ending = ending.map_err(|it| self.failure = Some(it)).ok()?;
        self.calls_made += 1;
        let steps = match ending {
            Ending::Stopped(Stop::Timeout) if most_steps > MAX_STEPS => u64::MAX,
            Ending::Stopped(Stop::Timeout) => {
                self.timeouts[case.call].push(case.input.clone());
                MIN_STEPS / 2
            }
            // A new process takes about that long.
            Ending::Stopped(_) => worker.steps().max(MAX_STEPS / 10),
            _ => worker.steps(),
        };
        self.steps_left = self.steps_left.saturating_sub(steps);
        Some(ending)
    }

    /// Whether a test can expect this.
    pub fn is_fit(&self, ending: &Ending) -> bool {
        match ending {
            Ending::Returned(_) => true,
            Ending::Panicked(it) => it.is_deliberate(self.project),
            _ => false,
        }
    }

    /// Runs a case, and tells how near it comes to reaching the goal in a way that is fit for a test.
    pub fn approach(&mut self, approach: &Approach, case: &Case) -> Option<Fitness> {
        let ending = self.run(case)?;
        let (trail, is_fit) = (&self.worker.trail, self.is_fit(&ending));
        Some(match ending {
            Ending::Refused => Fitness::LOST,
            _ if approach.is_reached(trail) && is_fit => Fitness::MET,
            _ if approach.is_reached(trail) => Fitness::new(0, 0),
            _ => approach.fitness(trail, !matches!(ending, Ending::Returned(_))),
        })
    }

    /// Searches for a case that meets a target, through the calls that have come near it. `name`
    /// tells the target from all others, and `own` are the calls that name its function.
    pub fn pursue(
        &mut self,
        (name, own): (&str, &[usize]),
        approach: &Approach,
        budget: &mut u64,
        judge: Judge<'a, '_>,
    ) -> Option<Case> {
        let visitors = approach
            .marks()
            .flat_map(|it| self.visitors[it as usize].keys());
        let mut calls = Vec::from_iter(BTreeSet::from_iter(visitors.chain(own).copied()));
        calls.retain(|it| self.timeouts[*it].len() < MAX_TIMEOUTS);
        calls.sort_by_key(|it| !own.contains(it));
        self.with_steps(*budget, |this| {
            let mut ranked = match this.rank(calls, budget, judge) {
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
                let shape = &this.catalogue.calls[call].shape;
                let found = search.run((shape, &starts), &mut sampler, &mut |input| {
                    *budget -= 1;
                    judge(
                        this,
                        &Case {
                            call,
                            input: input.clone(),
                        },
                    )
                });
                if let Some(input) = found {
                    return Some(Case { call, input });
                }
            }
            None
        })
    }

    /// The smallest case that was found to `serve` as this one does.
    pub fn shrink(&mut self, case: Case, serves: &mut dyn FnMut(&mut Self, &Case) -> bool) -> Case {
        let (call, shape) = (case.call, &self.catalogue.calls[case.call].shape);
        let input = self.with_steps(0, |this| {
            lab_search::shrink(shape, case.input, |it| {
                serves(
                    this,
                    &Case {
                        call,
                        input: it.clone(),
                    },
                )
            })
        });
        Case { call, input }
    }

    /// Does some work with the steps that go with so many evaluations.
    pub fn with_steps<T>(&mut self, evaluations: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        self.steps_left = MIN_STEPS.max(evaluations.saturating_mul(STEPS_PER_EVALUATION));
        let result = work(self);
        self.time += start.elapsed();
        result
    }

    /// How many calls were made, and in how many seconds.
    pub fn finish(self) -> Result<(u64, f64), Error> {
        (self.failure).map_or(Ok((self.calls_made, self.time.as_secs_f64())), Err)
    }

    /// Tries the earlier inputs of these calls, on up to half of the budget. Unless one meets the
    /// target, it gives each call with its best inputs, the nearest call first.
    fn rank(
        &mut self,
        calls: Vec<usize>,
        budget: &mut u64,
        judge: Judge<'a, '_>,
    ) -> Result<Case, Vec<(usize, Vec<Value>)>> {
        let (mut ranked, floor) = (Vec::new(), *budget / 2);
        for call in calls {
            let mut inputs = self.corpus[call].clone();
            inputs.sort_by_cached_key(|it| self.catalogue.calls[call].shape.size(it));
            let mut judged = Vec::new();
            for input in inputs.into_iter().take((*budget - floor) as usize) {
                let case = Case { call, input };
                *budget -= 1;
                match judge(self, &case) {
                    Some(Fitness::MET) => return Ok(case),
                    fitness => judged.extend(fitness.map(|it| (it, case.input))),
                }
            }
            judged.sort_by_key(|it| it.0);
            let best = judged
                .first()
                .filter(|_| self.request.search.method != Method::Random);
            let level = best.map_or(u32::MAX, |it| it.0.level);
            let starts = judged.into_iter().take(MAX_STARTS).map(|it| it.1);
            ranked.push((level, (call, starts.collect())));
        }
        ranked.sort_by_key(|it| it.0);
        Err(ranked.into_iter().map(|it| it.1).collect())
    }
}

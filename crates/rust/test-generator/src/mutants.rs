//! The goal of mutants: reach each, make its value differ, and confirm that the result differs.

use std::collections::HashMap;

use crate::fitness::{Approach, Chart};
use lab_model::Mutant;
use lab_mutant_generator::{Fate, Mutator, OperatorSet, Switch, Switches};
use lab_runtime::exchange::OPERANDS;
use lab_runtime::layout::Header;
use lab_search::Fitness;

use crate::catalogue::Entry;
use crate::decisions;
use crate::explorer::{Case, Explorer, MAX_STEPS};
use crate::keeping::{Aim, Harvest, is_repeatable};
use crate::linker::Linker;
use crate::stand_ins::settle;
use crate::worker::{Ending, Stop, Worker};
use lab_producer::Error;
use lab_producer::isolation::step_budget;
use lab_rust_producer::Shape;

/// The levels of a case that has reached the mutant, from the nearest on.
const STAGES: [&str; 3] = [
    "reached, but no result told it apart",
    "reached, but its value never differed",
    "reached only by calls that panic or give too much",
];

/// The name of a test holds both sides of an edit only if they are this short.
const MAX_NAMED_BYTES: usize = 16;

/// A search is given up after so many results that differ from run to run.
const MAX_CHANCES: u32 = 10;

struct Survivor<'a> {
    mutant: &'a Mutant,
    function: (&'a Entry<'a>, &'a Chart),
    offset: usize,
    switch: Switch,
}

pub(crate) fn search<'a>(
    explorer: &mut Explorer<'a>,
    preset: OperatorSet,
    survivors: &'a [Mutant],
) -> Result<Harvest, Error> {
    let mut harvest = Harvest::new(1);
    if survivors.is_empty() {
        return Ok(harvest);
    }
    decisions::prepare(explorer);
    let (survivors, mut worker) = build(explorer, preset, survivors)?;
    let progress = explorer.project.progress;
    progress.phase("searching for kills", Some(survivors.len() as u64));
    let (mut cases, mut listed) = (Vec::new(), Vec::new());
    for survivor in &survivors {
        let (case, level) = survivor.hunt(explorer, &mut worker);
        progress.advance(1);
        if let Some(case) = case.filter(|it| !cases.contains(it)) {
            explorer.corpus[case.call].push(case.input.clone());
            cases.push(case);
        }
        if explorer.can_call(survivor.function) {
            harvest.aims.push(survivor.aim(level));
            listed.push(survivor);
        }
    }
    for case in cases {
        let kills = |(_, survivor): &(usize, &&Survivor)| {
            explorer.with_steps(0, |it| {
                // What earlier calls left in statics must not count.
                survivor.is_killed(it, &mut worker, &case) && {
                    worker.restart();
                    survivor.is_killed(it, &mut worker, &case)
                }
            })
        };
        let killed = Vec::from_iter(listed.iter().enumerate().filter(kills).map(|it| (it.0, 0)));
        harvest.add(case, killed);
    }
    Ok(harvest)
}

/// The library with only these mutants in it.
fn build<'a>(
    explorer: &Explorer<'a>,
    preset: OperatorSet,
    wanted: &'a [Mutant],
) -> Result<(Vec<Survivor<'a>>, Worker), Error> {
    let project = explorer.project;
    let by_id: HashMap<&str, &Mutant> = wanted.iter().map(|it| (it.id.as_str(), it)).collect();
    let prepare = || {
        let mut count = 0;
        let switches = project.sources.files.iter().map(|file| {
            let mutator = Mutator::new(&file.name, &file.source, &file.macros, preset);
            let functions = Vec::from_iter(file.functions().map(|(function, flow, _)| {
                let all = mutator.iter().flat_map(|it| it.mutants(function, flow));
                (
                    function,
                    flow,
                    all.filter(|it| by_id.contains_key(it.id.as_str()))
                        .collect(),
                )
            }));
            let first = count;
            count += functions.len();
            Switches::new(&file.source, first, functions)
        });
        Ok(switches.collect())
    };
    let (built, rewrites) = settle(project, "the survivors", prepare)?;
    let driver =
        (explorer.catalogue).driver("switched", &Linker::new(project, &built.artifacts)?)?;
    let (functions, mut survivors) = (explorer.functions(), Vec::new());
    for (function, _, mutant, fate) in rewrites.iter().flat_map(Switches::fates) {
        let own = functions
            .iter()
            .find(|it| std::ptr::eq(it.0.function, function));
        if let (Some(&function), Fate::Built(switch)) = (own, fate) {
            survivors.push(Survivor {
                mutant: by_id[mutant.id.as_str()],
                offset: mutant.span.start,
                function,
                switch,
            });
        }
    }
    survivors.sort_by_key(|it| (&it.mutant.file, it.offset));
    let confinement = explorer.worker.confinement.clone();
    let worker = Worker::new(
        project,
        confinement,
        driver,
        Shape::of_switches(built.slots),
    )?;
    worker.session.set(Header::Wakeful, 1);
    Ok((survivors, worker))
}

impl Survivor<'_> {
    /// A small case that kills it, and the nearest level that any came to.
    fn hunt(&self, explorer: &mut Explorer, worker: &mut Worker) -> (Option<Case>, u32) {
        let (entry, chart) = self.function;
        let approach = explorer
            .guide
            .map
            .approach(&chart.marks_before(self.offset));
        let (mut budget, mut level) = (explorer.request.search.budget, u32::MAX);
        let mut chances = 0;
        let is_sure = |explorer: &mut Explorer, worker: &mut Worker, case: &Case| {
            is_repeatable(explorer, worker, case) && !self.is_only_slower(explorer, worker, case)
        };
        let case = explorer.pursue(
            (&self.mutant.id, &entry.calls),
            &approach,
            &mut budget,
            &mut |it, case| {
                let fitness = self.judge(it, worker, Some(&approach), case)?;
                level = level.min(fitness.level);
                if fitness != Fitness::MET || is_sure(it, worker, case) {
                    return Some(fitness);
                }
                chances += 1;
                (chances < MAX_CHANCES).then_some(Fitness::new(0, u128::MAX))
            },
        );
        let small = case.map(|case| {
            let small = explorer.shrink(case.clone(), &mut |it, case| {
                self.is_killed(it, worker, case)
            });
            match explorer.with_steps(0, |it| is_sure(it, worker, &small)) {
                true => small,
                false => case,
            }
        });
        (small, level)
    }

    /// Whether the mutant spends its budget of steps, and is not known to differ if it may go on.
    fn is_only_slower(&self, explorer: &mut Explorer, worker: &mut Worker, case: &Case) -> bool {
        let mut run = |choice: u32, most_steps| {
            worker.session.activate(Switch {
                choice,
                ..self.switch
            });
            let ending = explorer.run_on(Some(worker), case, most_steps);
            worker.session.set(Header::Choice, 0);
            ending
        };
        match (run(0, MAX_STEPS), run(self.switch.choice, u64::MAX)) {
            (_, Some(Ending::Stopped(_))) => false,
            (Some(original), Some(mutated)) => !tells_apart(&original, &mutated),
            _ => true,
        }
    }

    fn is_killed(&self, explorer: &mut Explorer, worker: &mut Worker, case: &Case) -> bool {
        self.judge(explorer, worker, None, case) == Some(Fitness::MET)
    }

    /// The worker is left with no mutant active.
    fn judge(
        &self,
        explorer: &mut Explorer,
        worker: &mut Worker,
        approach: Option<&Approach>,
        case: &Case,
    ) -> Option<Fitness> {
        let Switch { site, reach, .. } = self.switch;
        [site, reach]
            .iter()
            .for_each(|it| worker.session.clear_slot(*it));
        worker.session.set(Header::Site, site.into());
        let original = explorer.run_on(Some(worker), case, MAX_STEPS)?;
        if matches!(original, Ending::Stopped(_) | Ending::Refused) {
            return Some(Fitness::LOST);
        } else if worker.session.flag_of(reach) == 0 {
            let near = approach.map_or(Some(Fitness::LOST), |it| explorer.approach(it, case))?;
            return Some(near.behind(STAGES.len() as u32));
        } else if !explorer.is_fit(&original) {
            return Some(Fitness::new(2, 0));
        } else if self.switch.differed(worker.session.flag_of(site)) == Some(false) {
            let operands = worker.trail.iter().find(|it| it.from == OPERANDS);
            return Some(Fitness::new(1, operands.map_or(u128::MAX, |it| it.gap)));
        }
        let steps = worker.steps();
        worker.session.activate(self.switch);
        let mutated = explorer.run_on(Some(worker), case, step_budget(steps));
        worker.session.set(Header::Choice, 0);
        Some(match tells_apart(&original, &mutated?) {
            true => Fitness::MET,
            // A run that takes another way is nearer to another result.
            false => Fitness::new(0, (worker.steps() == steps).into()),
        })
    }

    fn aim(&self, level: u32) -> Aim {
        let Mutant {
            original,
            replacement,
            ..
        } = self.mutant;
        let [from, to] =
            [original, replacement].map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        let description = match to.as_str() {
            "" => format!("`{from}` is removed"),
            _ => format!("`{from}` becomes `{to}`"),
        };
        let topic = match (from.len(), to.len()) {
            (..=MAX_NAMED_BYTES, 1..=MAX_NAMED_BYTES) => format!("tells {from} from {to}"),
            _ => format!("checks {from}"),
        };
        let mut aim = Aim::new(self.function.0.place(self.offset), description, topic);
        aim.target.mutant = Some(self.mutant.id.clone());
        aim.target.note = STAGES.get(level as usize).map(|it| (*it).into());
        aim
    }
}

/// Whether a test that expects the one ending fails on the other.
fn tells_apart(original: &Ending, mutated: &Ending) -> bool {
    // `assert_eq!` takes both zeros for equal.
    let compared = |it: &Option<String>| it.as_ref().map(|it| it.replace("-0.0", "0.0"));
    match (original, mutated) {
        (_, Ending::Stopped(stop)) => matches!(stop, Stop::Abort | Stop::Steps),
        (Ending::Returned(one), Ending::Returned(other)) => {
            !one.iter().map(compared).eq(other.iter().map(compared))
        }
        (Ending::Panicked(one), Ending::Panicked(other)) => !other.message.contains(one.gist()),
        (Ending::Panicked(_), Ending::Refused) => false,
        _ => true,
    }
}

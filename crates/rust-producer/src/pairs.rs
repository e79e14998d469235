//! Runs the pairs of a test and a mutant, spread over the threads.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lab_model::{Cell, MutantId, Outcome, Progress};
use lab_mutant_generator::Switch;
use lab_runtime::layout::Header;
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::history::{History, Key, Run};
use crate::mutants::Built;
use crate::pool::Pool;
use crate::project::Project;
use crate::rows::{self, Row};
use crate::runners::Runners;
use crate::session::Shape;
use crate::trace::Ran;
use crate::{Error, Shortcut};

type Runs = Vec<(MutantId, Run)>;

/// Mutants of one row that one thread runs.
struct Part<'a> {
    row: &'a Row<'a>,
    /// The position of the row in the order of running.
    place: usize,
    mutants: &'a [(MutantId, Switch)],
}

/// The filling of one matrix.
struct Job<'a> {
    runners: Runners<'a>,
    progress: &'a dyn Progress,
    history: &'a History,
    stops_at_first_kill: bool,
    looks_for_cycles: bool,
    /// For each mutant, the place of its first killer so far.
    killers: Vec<AtomicUsize>,
}

/// The cells of the mutants that are built. Those that the history holds are not run again.
pub(crate) fn fill(
    project: &Project,
    built: &Built,
    pool: &Pool<Baseline>,
    history: &mut History,
    stops_at_first_kill: bool,
) -> Result<Vec<Cell>, Error> {
    let keys: Vec<Key> = built.matrix.mutants.iter().map(Key::of).collect();
    let mut rows = rows::plan(project, built, pool, (history, &keys));
    match stops_at_first_kill {
        true => rows.sort_by_key(|row| row.baseline.trace.steps),
        false => rows.sort_by_key(|row| Reverse(row.work())),
    }
    let job = Job {
        killers: keys.iter().map(|_| AtomicUsize::new(usize::MAX)).collect(),
        runners: Runners::new(
            project,
            &pool.stage,
            Shape::of_switches(built.settled.slots),
        ),
        progress: project.progress,
        looks_for_cycles: project.workshop.takes(Shortcut::Cycles),
        history,
        stops_at_first_kill,
    };
    let ran = job.run_all(&rows)?;
    let mut cells = Vec::new();
    let known = rows
        .iter()
        .enumerate()
        .flat_map(|(place, row)| row.known.iter().map(move |&it| (place, it)));
    let new = ran
        .iter()
        .flat_map(|(place, runs)| runs.iter().map(|(id, run)| (*place, (*id, run.outcome))));
    for (place, (mutant, outcome)) in known.chain(new) {
        // A later test may have been quicker than the first killer. Dropping it makes runs agree.
        // A test that passes on a mutant which it does not reach has no cell.
        let (row, is_kill) = (&rows[place], outcome != Outcome::Passed);
        if job.is_needed(place, mutant) && (is_kill || !row.unreached.contains(&mutant)) {
            cells.push(Cell {
                mutant,
                test: row.id,
                outcome,
            });
        }
    }
    cells.sort();
    drop(job);
    for (place, runs) in ran {
        history.record(
            rows[place].test,
            runs.into_iter().map(|(id, run)| (keys[id.0 as usize], run)),
        );
    }
    Ok(cells)
}

impl<'a> Job<'a> {
    /// The runs of each part, with the place of its row.
    fn run_all(&self, rows: &'a [Row]) -> Result<Vec<(usize, Runs)>, Error> {
        for (place, row) in rows.iter().enumerate() {
            (row.known.iter()).for_each(|&(mutant, outcome)| self.note(place, mutant, outcome));
        }
        (self.progress).phase("running mutants", Some(rows.iter().map(Row::work).sum()));
        let parts = rows.iter().enumerate().flat_map(|(place, row)| {
            (row.pending.chunks(row.part_size())).map(move |mutants| Part {
                row,
                place,
                mutants,
            })
        });
        parts
            .par_bridge()
            .map(|part| Ok((part.place, self.run(&part)?)))
            .collect()
    }

    fn run(&self, part: &Part<'a>) -> Result<Runs, Error> {
        let Part { row, place, .. } = *part;
        let mut pending = part.mutants.to_vec();
        pending.retain(|it| self.is_needed(place, it.0));
        self.progress
            .advance(row.cost() * (part.mutants.len() - pending.len()) as u64);
        let mut runs = Vec::new();
        let mut record = |mutant: MutantId, ran: Ran| {
            self.note(place, mutant, ran.outcome);
            runs.push((mutant, self.history.condense(ran)));
            self.progress.advance(row.cost());
        };
        // It outlives the runner, which removes the test's temporary folder.
        let _turn;
        let mut runner = self.runners.lease(row.test)?;
        runner.enclosure.room = row.baseline.room;
        runner.session.set(Header::Budget, row.baseline.budget());
        if self.looks_for_cycles {
            (runner.session).set(Header::Patience, row.baseline.patience());
        }
        if row.baseline.rewinds {
            let switches: Vec<Switch> = pending.iter().map(|it| it.1).collect();
            let mut results = runner
                .run_batch(&switches, row.baseline.clock())?
                .into_iter();
            pending.retain(|it| {
                results
                    .next()
                    .flatten()
                    .map(|ran| record(it.0, ran))
                    .is_none()
            });
        }
        _turn = (!pending.is_empty()).then(|| row.turn.lock());
        for (mutant, switch) in pending {
            if !self.is_needed(place, mutant) {
                self.progress.advance(row.cost());
                continue;
            }
            runner.session.throw(switch);
            let outcome = runner.run(row.baseline.clock())?.outcome;
            record(
                mutant,
                Ran {
                    outcome,
                    trace: runner.session.trace(),
                },
            );
        }
        Ok(runs)
    }

    fn note(&self, place: usize, mutant: MutantId, outcome: Outcome) {
        if outcome != Outcome::Passed {
            self.killers[mutant.0 as usize].fetch_min(place, Relaxed);
        }
    }

    fn is_needed(&self, place: usize, mutant: MutantId) -> bool {
        !self.stops_at_first_kill || place <= self.killers[mutant.0 as usize].load(Relaxed)
    }
}

//! Runs the mutants that no test detects alone against all tests of a binary in one process.

use std::collections::HashSet;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_producer::Error;
use lab_producer::isolation::TimeLimit;
use lab_runtime::layout::Header;
use rayon::prelude::*;

use crate::build::Builder;
use crate::matrix::pairs::{self, PairOutcomes, PairRequest};
use crate::run::baseline::{self, Baseline};
use crate::run::binaries::WholeBinary;
use crate::run::pool::Pool;
use crate::run::runner_cache::RunnerCache;
use crate::session::Shape;

/// Adds to `outcomes` the kills that occur only when a binary's tests run together in one process.
/// `alone` is the request that gave `outcomes`, in which each test ran alone.
pub(super) fn add_kills(
    builder: &Builder,
    pool: &Pool<Baseline>,
    alone: &PairRequest,
    outcomes: &mut PairOutcomes,
) -> Result<(), Error> {
    let is_detection = |cell: &&Cell| cell.outcome != Outcome::Passed;
    let detections = outcomes.cells.iter().filter(is_detection);
    let detected: HashSet<MutantId> = detections.map(|cell| cell.mutant).collect();
    let mut survivors = alone.switches.to_vec();
    survivors.retain(|(mutant, _)| !detected.contains(mutant));
    if survivors.is_empty() {
        return Ok(());
    }
    let tests = pool.tests.iter().map(|(test, baseline)| {
        let passed = baseline.as_ref().ok();
        (test, passed.map(|run| (&run.setup, &run.activity)))
    });
    let binaries = WholeBinary::find_all(builder, &pool.isolation, tests);
    if binaries.is_empty() {
        return Ok(());
    }
    let phase = "running whole binaries unchanged";
    builder.progress.phase(phase, None);
    let runners = RunnerCache::new(builder, alone.isolation, Shape::of_switches(alone.slots));
    let baselines = binaries.par_iter().map(|binary| {
        let mut runner = runners.lease(&binary.test, binary.setup.clone())?;
        baseline::measure(&mut runner, false)
    });
    let baselines: Vec<_> = baselines.collect::<Result<_, _>>()?;
    let mut tests = Vec::new();
    for ((number, binary), baseline) in (0..).zip(&binaries).zip(&baselines) {
        match baseline {
            Ok(baseline) => tests.push((TestId(number), &binary.test, baseline)),
            Err(_) => builder.progress.remark(&format!(
                "{} pass alone, and not one after another in one process; they are only run alone",
                binary.test.name
            )),
        }
    }
    let request = PairRequest {
        tests,
        switches: &survivors,
        stops_at_first_kill: true,
        phase: "running survivors against whole binaries",
        ..*alone
    };
    let together = pairs::run(builder, &request)?;
    let mut kills = Vec::new();
    // One more run of the binary shows which of its tests the kill belongs to.
    for cell in together.cells.iter().filter(is_detection) {
        let binary = &binaries[cell.test.0 as usize];
        let Ok(baseline) = &baselines[cell.test.0 as usize] else {
            continue;
        };
        let (_, switch) = survivors[survivors.partition_point(|(id, _)| *id < cell.mutant)];
        let mut runner = runners.lease(&binary.test, baseline.setup.clone())?;
        runner.session.set(Header::Budget, baseline.budget());
        let run = runner.run_mutant(switch, TimeLimit::brief(baseline.time))?;
        let test = binary.failed_test(&run.output);
        kills.push(Cell { test, ..*cell });
    }
    let pair = |cell: &Cell| (cell.mutant, cell.test);
    let replaced: HashSet<_> = kills.iter().map(pair).collect();
    let cells = &mut outcomes.cells;
    cells.retain(|cell| !replaced.contains(&pair(cell)));
    cells.extend(kills);
    cells.sort();
    cells.dedup_by_key(|cell| pair(cell));
    outcomes.obstacles.extend(together.obstacles);
    Ok(())
}

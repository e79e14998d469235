//! Runs each test against each mutant that it reaches.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lab_model::{Cell, KillMatrix, Mutant, MutantId, Omission, Omitted, Outcome};
use lab_model::{Progress, TestId, Viability};
use lab_mutant_generator::{Fate, Preset, Switch, Switches};
use lab_runtime::layout::Header;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::pool::{self, Test, Unfit};
use crate::project::{Project, SourceFile};
use crate::runner::Runner;
use crate::settle::settle;

/// A mutated run may take this many times the steps and the time of the unchanged one, and then
/// the spare ones below.
const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
const SPARE_TIME: Duration = Duration::from_secs(5);

/// What the kill matrix of a subject depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KillSettings {
    /// The operators.
    pub operators: Preset,
    /// How much of the matrix is filled.
    pub effort: Effort,
}

/// How much of the matrix is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// None: mutants are only compiled.
    List,
    /// Each mutant's cells up to its first kill, the tests with the fewest steps first.
    FirstKill,
    /// All of it.
    Matrix,
}

/// A test's run on the unchanged code.
struct Baseline {
    reached: Vec<u32>,
    steps: u64,
    time: Duration,
    is_roomy: bool,
}

/// A test, with the mutants that it reaches.
struct Row<'a> {
    id: TestId,
    test: &'a Test,
    baseline: &'a Baseline,
    mutants: Vec<(MutantId, Switch)>,
}

pub(crate) fn mutate(project: &Project, settings: &KillSettings) -> Result<KillMatrix, Error> {
    let files = project.files.iter();
    let mut rewrites: Vec<Switches> = files.map(|it| switches(it, settings.operators)).collect();
    let built = settle(project, &mut rewrites, "mutants")?;
    let (mut matrix, switches) = describe(project, &rewrites);
    if settings.effort == Effort::List {
        return Ok(matrix);
    }
    let trial = |test: &Test| trial(test, built.slots);
    let pool = pool::gather(
        project,
        &built.test_binaries,
        "running the tests unchanged",
        trial,
    )?;
    let rows = pool.tests.iter().zip(0..).map(|((test, baseline), id)| {
        let is_reached = |(_, it): &&(_, Switch)| baseline.reached.binary_search(&it.reach).is_ok();
        Row {
            id: TestId(id),
            test,
            baseline,
            mutants: switches.iter().filter(is_reached).copied().collect(),
        }
    });
    let shape = (built.slots, matrix.mutants.len());
    matrix.cells = fill(rows.collect(), shape, settings.effort, project.progress)?;
    matrix.tests = pool.tests.into_iter().map(|(test, _)| test.name).collect();
    matrix.omissions.extend(pool.omissions);
    matrix.omissions.sort();
    Ok(matrix)
}

fn switches(file: &SourceFile, preset: Preset) -> Switches<'_> {
    let with_mutants = file.functions().map(|(function, flow)| {
        let mutants = (file.is_selected && !function.skips_mutants).then(|| {
            lab_mutant_generator::mutants(
                (&file.name, &file.source),
                (function, flow),
                &file.macros,
                preset,
            )
        });
        (function, flow, mutants.unwrap_or_default())
    });
    Switches::new(&file.source, with_mutants.collect())
}

/// A matrix with no tests yet, and the switches of its viable mutants.
fn describe(project: &Project, rewrites: &[Switches]) -> (KillMatrix, Vec<(MutantId, Switch)>) {
    let (mut mutants, mut switches) = (Vec::new(), Vec::new());
    let mut omissions = project.omissions.clone();
    for (file, rewrite) in project
        .files
        .iter()
        .zip(rewrites)
        .filter(|(it, _)| it.is_selected)
    {
        let source = &file.source;
        omissions.extend(source.unmeasured.iter().map(|part| file.omission(part)));
        for (function, _) in file.functions().filter(|(it, _)| it.skips_mutants) {
            let omission = Omission::new(
                Omitted::Code,
                &function.name,
                "it is marked `mutants::skip`",
            );
            omissions.push(omission.at(
                &file.name,
                source.line(function.span.start),
                source.line_count(&function.span),
            ));
        }
        let mut fates = rewrite.fates();
        fates.sort_by_key(|(_, _, mutant, _)| (mutant.span.start, mutant.span.end));
        for (function, flow, mutant, fate) in fates {
            let line = source.line(mutant.span.start);
            let viability = match fate {
                Fate::Built(switch) => {
                    switches.push((MutantId(mutants.len() as u32), switch));
                    Viability::Viable
                }
                Fate::Unviable => Viability::Unviable,
                Fate::Unmeasured(reason) => {
                    omissions.push(
                        Omission::new(Omitted::Mutant, &mutant.id, reason).at(&file.name, line, 1),
                    );
                    Viability::Unmeasured
                }
            };
            let point = flow
                .governing(&mutant.span)
                .first()
                .copied()
                .or(flow.points.first());
            mutants.push(Mutant {
                id: mutant.id.clone(),
                file: file.name.clone(),
                line,
                column: source.column(mutant.span.start),
                covering_line: point.map_or(line, |it| source.line(it.offset)),
                function: function.name.clone(),
                operator: mutant.operator.name().into(),
                original: source.text[mutant.span.clone()].into(),
                replacement: mutant.replacement.clone(),
                viability,
            });
        }
    }
    omissions.sort();
    let matrix = KillMatrix {
        mutants,
        tests: Vec::new(),
        cells: Vec::new(),
        omissions,
    };
    (matrix, switches)
}

fn trial(test: &Test, slots: u32) -> Result<Result<Baseline, Unfit>, Error> {
    let mut runner = Runner::new(test, slots, 0)?;
    let first = runner.run_unchanged()?;
    if first.outcome != Outcome::Passed {
        return Ok(Err(Unfit::Ends(first.outcome)));
    }
    // The flags stay, so a mutant that only one of the two runs reaches is reached.
    let second = runner.run(test.clock)?;
    let baseline = Baseline {
        reached: runner.flagged(),
        steps: first.steps.max(second.steps),
        time: first.time.max(second.time),
        is_roomy: runner.is_roomy,
    };
    Ok((second.outcome == Outcome::Passed)
        .then_some(baseline)
        .ok_or(Unfit::Flaky))
}

/// Each test stays on one thread, so it never runs beside itself and fights over its own files.
fn fill(
    mut rows: Vec<Row>,
    (slots, mutants): (u32, usize),
    effort: Effort,
    progress: &dyn Progress,
) -> Result<Vec<Cell>, Error> {
    match effort {
        Effort::Matrix => rows.sort_by_key(|row| Reverse(row.cost() * row.mutants.len() as u64)),
        _ => rows.sort_by_key(|row| row.baseline.steps),
    }
    let work = rows.iter().map(|row| row.cost() * row.mutants.len() as u64);
    progress.phase("running mutants", Some(work.sum()));
    // The place in `rows` of each mutant's first killer so far.
    let killers: Vec<_> = (0..mutants).map(|_| AtomicUsize::new(usize::MAX)).collect();
    let is_needed = |place, MutantId(mutant)| {
        effort == Effort::Matrix || place <= killers[mutant as usize].load(Relaxed)
    };
    let run_row = |(place, row): (usize, &Row)| {
        let mut runner = Runner::new(row.test, slots, 0)?;
        runner.is_roomy = row.baseline.is_roomy;
        runner.set(
            Header::Budget,
            row.baseline.steps * u64::from(SLACK) + SPARE_STEPS,
        );
        let mut cells = Vec::new();
        for &(mutant, switch) in &row.mutants {
            if is_needed(place, mutant) {
                runner.set(Header::Site, switch.site.into());
                runner.set(Header::Choice, switch.choice.into());
                let outcome = runner.run(row.baseline.time * SLACK + SPARE_TIME)?.outcome;
                if outcome != Outcome::Passed {
                    killers[mutant.0 as usize].fetch_min(place, Relaxed);
                }
                cells.push((
                    place,
                    Cell {
                        mutant,
                        test: row.id,
                        outcome,
                    },
                ));
            }
            progress.advance(row.cost());
        }
        Ok(cells)
    };
    let by_row: Vec<Vec<_>> = rows
        .iter()
        .enumerate()
        .par_bridge()
        .map(run_row)
        .collect::<Result<_, Error>>()?;
    // A later test may have been quicker than the first killer. Dropping it makes runs agree.
    let needed =
        (by_row.into_iter().flatten()).filter(|(place, cell)| is_needed(*place, cell.mutant));
    let mut cells: Vec<Cell> = needed.map(|(_, cell)| cell).collect();
    cells.sort();
    Ok(cells)
}

impl Row<'_> {
    /// The microseconds that one of its runs is expected to take.
    fn cost(&self) -> u64 {
        self.baseline.time.as_micros() as u64 + 1
    }
}

//! Runs each test against each mutant that it reaches.

pub mod baseline;
pub mod doubts;
pub mod history;
pub mod infections;
pub mod joint;
pub mod line_numbers;
pub mod mutants;
pub mod omissions;
pub mod outline;
pub mod pairs;
pub mod rebuild;

use std::collections::HashSet;

use lab_model::{Cell, KillMatrix, MutantId, Shard, Viability};

use self::doubts::{Cause, Doubts};
use self::history::{History, Key};
use self::mutants::Built;
use self::pairs::Request;
use self::rebuild::Rebuild;
use crate::build::Builder;
use crate::project::changes::ChangedLines;
use crate::project::lookup;
use crate::run::isolation::Places;
use lab_producer::{Effort, Error, KillSettings, Scope};

pub(crate) fn mutate(
    project: &Builder,
    settings: &KillSettings,
    scope: &Scope,
) -> Result<KillMatrix, Error> {
    let (changed, only) = match (&scope.mutant, &scope.changes) {
        (Some(id), _) => {
            let found = lookup::find(project, settings.operators, id)?;
            let line = ChangedLines::only(&found.file.name, found.line());
            (Some(line), Some(found.mutant.id))
        }
        (None, Some(changes)) => (Some(ChangedLines::of(project, changes)?), None),
        (None, None) => (None, None),
    };
    let history = History::open(project, settings.operators)?;
    history.saving(|| {
        let mut built = mutants::build(project, settings.operators, changed.as_ref(), &history)?;
        if let Some(changed) = &changed {
            built.narrow(changed, only.as_deref());
        }
        let mut mutants = built.matrix.mutants.iter();
        let can_run_any = mutants.any(|mutant| mutant.viability != Viability::Unviable);
        if settings.effort == Effort::List || changed.is_some() && !can_run_any {
            return Ok(built.matrix);
        }
        run(project, built, &history, settings.effort, scope.shard)
    })
}

/// Runs the tests unchanged, then behind the switches, and then on the plain edits that are needed.
fn run(
    project: &Builder,
    mut built: Built,
    history: &History,
    effort: Effort,
    shard: Option<Shard>,
) -> Result<KillMatrix, Error> {
    let pool = baseline::gather(project, &built.settled)?;
    let places = Places::new(project, &pool);
    let mut doubts = doubts::find(project, &built, &pool, &places);
    let (chosen, enough) = choose(&built.matrix, &doubts, effort, shard);
    if !chosen.is_empty() {
        baseline::check_confinement(&pool)?;
    }
    let is_chosen: HashSet<&MutantId> = chosen.iter().collect();
    let mut switches = built.switches.clone();
    switches.retain(|(id, _)| is_chosen.contains(id));
    let keys = Vec::from_iter(built.matrix.mutants.iter().map(Key::of));
    let request = Request {
        tests: pool.usable().collect(),
        switches: &switches,
        keys: &keys,
        slots: built.settled.slots,
        stops_at_first_kill: effort == Effort::FirstKill,
        phase: pairs::RUNNING_MUTANTS,
        isolation: &pool.isolation,
        places: &places,
        history,
    };
    let mut filled = pairs::fill(project, &request)?;
    let together = joint::fill(project, &pool, &request, &filled.cells)?;
    let pair = |cell: &Cell| (cell.mutant, cell.test);
    let replaced: HashSet<_> = together.cells.iter().map(pair).collect();
    filled.cells.retain(|cell| !replaced.contains(&pair(cell)));
    built.matrix.cells = [filled.cells, together.cells].concat();
    built.matrix.cells.sort();
    built.matrix.cells.dedup_by_key(|cell| pair(cell));
    for &(mutant, test) in &filled.may_overflow {
        doubts::add(&mut doubts, mutant, Cause::Stack, Some(test), []);
    }
    filled.obstacles.extend(together.obstacles);
    let mut rebuild = Rebuild {
        pool: &pool,
        places: &places,
        stops_at_first_kill: request.stops_at_first_kill,
        obstacles: filled.obstacles,
        project,
        history,
        doubts,
    };
    let plain_only = rebuild.settle(&mut built.matrix, &chosen, enough)?;
    if !project.cargo.runtime.is_stable() {
        built.matrix.observed = infections::observe(&built, &pool, &rebuild.doubts);
    }
    let mut matrix = built.matrix;
    matrix.confinement = Some(pool.isolation.name().into());
    matrix.inputs.merge(history.inputs());
    omissions::add_obstacles(
        project,
        &mut matrix,
        &rebuild.obstacles,
        request.stops_at_first_kill,
    );
    if !chosen.is_empty() {
        omissions::add_varying_tests(project, &mut matrix, &pool, &filled.flaky);
    }
    let (names, omissions) = pool.conclude(&plain_only)?;
    matrix.omissions.extend(omissions);
    matrix.omissions.sort();
    matrix.tests = Vec::from_iter(pool.tests.iter().map(|(test, _)| test.name.clone()));
    Ok(matrix.with_pool(names))
}

/// The mutants that get cells, and how many viable ones among them are enough.
fn choose(
    matrix: &KillMatrix,
    doubts: &Doubts,
    effort: Effort,
    shard: Option<Shard>,
) -> (Vec<MutantId>, usize) {
    let may_be_viable =
        |id: &MutantId| matrix.mutants[id.0 as usize].viability != Viability::Unviable;
    match effort {
        Effort::List | Effort::Infections => (Vec::new(), 0),
        Effort::Sample(sample) => {
            // A rebuild may find that a mutant does not compile, and the next then takes its place.
            let (mut chosen, mut certain) = (Vec::new(), 0);
            for id in sample.order(matrix).into_iter().filter(may_be_viable) {
                if certain == sample.count {
                    break;
                }
                chosen.push(id);
                certain += usize::from(!doubts.contains_key(&id));
            }
            (chosen, sample.count)
        }
        Effort::FirstKill | Effort::Matrix => {
            let all = Vec::from_iter(matrix.mutant_ids().filter(may_be_viable));
            (
                shard.map_or_else(|| all.clone(), |shard| shard.part_of(all.clone())),
                usize::MAX,
            )
        }
    }
}

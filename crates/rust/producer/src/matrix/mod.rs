//! Runs each test against each mutant that it reaches.
//!
//! A matrix is filled in four passes: each test alone on the mutants behind switches (`pairs`), the
//! survivors against `whole_binaries`, the users of the proc macros that a mutant changes
//! (`expanded`), and builds of plain edits where a switch is not enough (`rebuild`). Before them,
//! `sql` takes out the edits of SQL that the database rejects.

mod expanded;
mod infections;
mod live;
mod mutants;
mod obstacle;
mod omissions;
mod pairs;
mod rebuild;
mod sql;
mod whole_binaries;

use std::collections::{BTreeSet, HashSet};

use lab_model::{KillMatrix, MutantId, Shard, Viability};
use lab_producer::{Effort, Error, KillSettings, Scope};

use self::expanded::{ExpansionPass, Expansions};
use self::live::Live;
use self::mutants::MutantBuild;
use self::pairs::PairRequest;
use self::rebuild::RebuildPass;
use self::rebuild::plan::{RebuildCause, RebuildPlan};
use crate::build::Builder;
use crate::expansion::users::Users;
use crate::project::changes::ChangedLines;
use crate::project::lookup;
use crate::reuse::{History, MutantKey};
use crate::run::baseline;
use crate::run::test_inputs::InputResolver;

/// Builds the project with its mutants, and fills as much of the kill matrix as is asked for.
pub(crate) fn mutate(
    builder: &Builder,
    settings: &KillSettings,
    scope: &Scope,
) -> Result<KillMatrix, Error> {
    let (changed, only) = match (&scope.mutant, &scope.changes) {
        (Some(id), _) => {
            let found = lookup::find(builder, settings.operators, id)?;
            let line = ChangedLines::only(&found.file.name, found.line());
            (Some(line), Some(found.mutant.id))
        }
        (None, Some(changes)) => (Some(ChangedLines::of(builder, changes)?), None),
        (None, None) => (None, None),
    };
    let history = History::open(builder, settings.operators);
    history.saving(|| {
        let mut build = mutants::build(builder, settings.operators, changed.as_ref(), &history)?;
        if let Some(changed) = &changed {
            build.keep_changed(changed, only.as_deref());
        }
        let mut mutants = build.matrix.mutants.iter();
        let can_run_any = mutants.any(|mutant| mutant.viability != Viability::Unviable);
        if settings.effort == Effort::List || changed.is_some() && !can_run_any {
            return Ok(build.matrix);
        }
        run(builder, build, &history, settings.effort, scope.shard)
    })
}

/// Runs the tests on the unchanged code, then on the mutants in the shared build, and then on those
/// mutants that need a build of their own.
fn run(
    builder: &Builder,
    mut build: MutantBuild,
    history: &History,
    effort: Effort,
    shard: Option<Shard>,
) -> Result<KillMatrix, Error> {
    let users = Users::of(builder, &build.compiled)?;
    let mut pool = baseline::gather(builder, &build.compiled)?;
    let observe = |users| Expansions::observe(builder, users, &mut pool, build.compiled.slots);
    let expansions = users.map(observe).transpose()?;
    let resolver = InputResolver::new(builder, &pool);
    let mut plan = RebuildPlan::new(builder, &build, &pool, &resolver);
    let withheld = sql::screen(builder, &mut build, &pool, &plan)?;
    let (chosen, enough) = choose(&build.matrix, &plan, &withheld, effort, shard);
    if !chosen.is_empty() {
        baseline::check_confinement(&pool)?;
    }
    let is_chosen: HashSet<&MutantId> = chosen.iter().collect();
    let mut switches = build.switches.clone();
    switches.retain(|(id, _)| is_chosen.contains(id));
    let keys = Vec::from_iter(build.matrix.mutants.iter().map(MutantKey::of));
    let stops_at_first_kill = effort == Effort::FirstKill;
    let (mut tests, mut expanded) = (Vec::from_iter(pool.passing()), Vec::new());
    if let Some(expansions) = &expansions {
        tests.retain(|(test, ..)| !expansions.is_compiling(*test));
        // An expansion shows no values, so weak mutation leaves its mutants out.
        build
            .switches
            .retain(|(_, switch)| !expansions.reach(switch));
        expanded.extend(
            switches
                .iter()
                .filter(|(_, switch)| expansions.reach(switch)),
        );
    }
    let request = PairRequest {
        tests,
        switches,
        keys: &keys,
        slots: build.compiled.slots,
        stops_at_first_kill,
        phase: pairs::RUNNING_MUTANTS,
        isolation: &pool.isolation,
        resolver: &resolver,
        history,
    };
    let mut frame = build.matrix.clone();
    if !builder.cargo.runtime.is_stable() && !chosen.is_empty() {
        frame.observed = infections::observe(&build, &pool, &plan);
    }
    let mut live = Live::start(builder, frame, &pool, &plan, &chosen);
    live.expanded.extend(expanded.iter().map(|(id, _)| *id));
    let outcomes = whole_binaries::run_alone_and_together(builder, &pool, &request, &live)?;
    build.matrix.cells = outcomes.cells;
    for (mutant, test) in outcomes.may_overflow {
        plan.add(mutant, RebuildCause::Stack, Some(test), []);
    }
    if let Some(expansions) = &expansions {
        let pass = ExpansionPass {
            pool: &pool,
            resolver: &resolver,
            stops_at_first_kill,
            builder,
            expansions,
            history,
            live: &live,
        };
        pass.run(&mut build.matrix, &expanded, &mut plan)?;
    }
    let mut rebuild = RebuildPass {
        pool: &pool,
        resolver: &resolver,
        obstacles: outcomes.obstacles,
        stops_at_first_kill,
        builder,
        history,
        plan,
    };
    let plain_only = rebuild.run(&mut build.matrix, &chosen, enough)?;
    history.tell_losses(builder.progress);
    if !builder.cargo.runtime.is_stable() {
        build.matrix.observed = infections::observe(&build, &pool, &rebuild.plan);
    }
    let mut matrix = build.matrix;
    matrix.confinement = Some(pool.isolation.name().into());
    matrix.inputs.merge(history.inputs());
    let obstacles = &rebuild.obstacles;
    omissions::add_obstacles(builder, &mut matrix, obstacles, stops_at_first_kill);
    if !chosen.is_empty() {
        omissions::add_varying_tests(builder, &mut matrix, &pool, &outcomes.flaky);
    }
    let (names, omissions) = pool.conclude(&plain_only)?;
    matrix.omissions.extend(omissions);
    matrix.omissions.sort();
    matrix.tests = Vec::from_iter(pool.tests.iter().map(|(test, _)| test.name.clone()));
    Ok(matrix.with_pool(names))
}

/// Chooses the mutants on which tests run. Also returns how many viable ones among them are enough.
fn choose(
    matrix: &KillMatrix,
    plan: &RebuildPlan,
    withheld: &BTreeSet<MutantId>,
    effort: Effort,
    shard: Option<Shard>,
) -> (Vec<MutantId>, usize) {
    let may_be_viable = |id: &MutantId| {
        matrix.mutants[id.0 as usize].viability != Viability::Unviable && !withheld.contains(id)
    };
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
                certain += usize::from(!plan.mutants.contains_key(&id));
            }
            (chosen, sample.count)
        }
        Effort::FirstKill | Effort::Matrix => {
            let mut chosen = Vec::from_iter(matrix.mutant_ids().filter(may_be_viable));
            if let Some(shard) = shard {
                chosen.retain(|id| shard.holds(*id));
            }
            (chosen, usize::MAX)
        }
    }
}

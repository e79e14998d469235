//! Runs each test against each mutant that it reaches.

use lab_model::{KillMatrix, Shard};
use lab_mutant_generator::Preset;
use serde::{Deserialize, Serialize};

use crate::changes::{ChangedLines, Changes};
use crate::history::History;
use crate::project::Project;
use crate::{Error, Sample, baseline, infections, lookup, mutants, pairs};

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
    /// None: the tests run only unchanged, which shows the mutants that would change a value.
    Infections,
    /// Each mutant's cells up to its first kill, the tests with the fewest steps first.
    FirstKill,
    /// The cells of the mutants that a verification picks.
    Sample(Sample),
    /// All of it.
    Matrix,
}

/// The part of the matrix that is wanted; by default, all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Only the mutants on changed lines are listed.
    pub changes: Option<Changes>,
    /// Only the mutant with this id is listed, wherever it lies.
    pub mutant: Option<String>,
    /// All mutants are listed, and only those of this shard have cells.
    pub shard: Option<Shard>,
}

pub(crate) fn mutate(
    project: &Project,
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
    let mut history = History::open(project, settings.operators)?;
    let mut built = mutants::build(project, settings.operators, changed.as_ref(), &mut history)?;
    let has_nothing_to_run = changed.is_some() && built.switches.is_empty();
    if settings.effort == Effort::List || has_nothing_to_run {
        (changed.iter()).for_each(|it| built.narrow(it, only.as_deref()));
        history.save();
        return Ok(built.matrix);
    }
    let mut pool = baseline::gather(project, &built.settled)?;
    built.withdraw_build_time_mutants(project, pool.tests.iter().flat_map(|(_, it)| &it.reached));
    (changed.iter()).for_each(|it| built.narrow(it, only.as_deref()));
    built.matrix.observed = infections::observe(&built, &pool);
    if let Effort::Sample(sample) = settings.effort {
        let chosen = sample.choose(&built.matrix);
        (built.switches).retain(|(id, _)| chosen.binary_search(id).is_ok());
    }
    if let Some(shard) = scope.shard {
        built.switches = shard.part_of(built.switches);
    }
    let stops_at_first_kill = settings.effort == Effort::FirstKill;
    let cells = match settings.effort {
        Effort::Infections => Vec::new(),
        _ => {
            baseline::remark_on_unsteady(project, &pool);
            pairs::fill(project, &built, &pool, &mut history, stops_at_first_kill)?
        }
    };
    if pool.stage.may_have_read_sources() {
        history.forget_runs();
    }
    history.save();
    let mut matrix = KillMatrix {
        cells,
        ..built.matrix
    };
    matrix.tests = pool.tests.into_iter().map(|(test, _)| test.name).collect();
    matrix.omissions.extend(pool.omissions);
    matrix.omissions.sort();
    Ok(matrix)
}

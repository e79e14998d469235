//! The kill matrix: PIT's mutants, with each cell run again in isolation.
//!
//! PIT swaps a mutant into a JVM whose static fields earlier tests and mutants have filled, and
//! loses the results of single tests when it must end that JVM. No cheap rule tells which of its
//! cells are sound, so all are run again, each with classes of its own.

use std::collections::{BTreeSet, HashMap};

use lab_model::{Cell, KillMatrix, Mutant, MutantId, Outcome, Shard, TestId, Viability};
use lab_workshop::Error;

use crate::jobs::{self, Job, Mode};
use crate::pit::{self, Mutation};
use crate::pool::{self, Pool};
use crate::project::Project;

/// The mutants are dealt into so many hands, which are run one after another.
const HANDS: usize = 16;

/// The mutants whose cells are filled.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// They are only listed.
    None,
    /// The one whose id starts like this. No other is listed.
    One(&'a str),
    /// Those of one shard.
    Shard(Shard),
    /// The whole matrix.
    All,
}

pub fn mutate(project: &Project, wanted: Wanted) -> Result<KillMatrix, Error> {
    let pool = pool::gather(project)?;
    let is_whole = matches!(wanted, Wanted::All);
    let mut found = placed(project, pit::mutations(project, &pool, is_whole)?)?;
    if let Wanted::One(id) = wanted {
        found.retain(|it| it.0.id.starts_with(id));
        if found.len() != 1 {
            return Err(Error::Input(format!(
                "{} mutants have an id that starts with `{id}`; `lab mutants --list` shows them all",
                found.len()
            )));
        }
    }
    let (mutants, mutations): (Vec<Mutant>, Vec<Mutation>) = found.into_iter().unzip();
    let chosen = match wanted {
        Wanted::None => Vec::new(),
        Wanted::Shard(shard) => shard.part_of(Vec::from_iter(0..mutants.len())),
        _ => Vec::from_iter(0..mutants.len()),
    };
    let cells = fill(project, &pool, &mutations, &chosen)?;
    if !cells.is_empty() {
        pool.check_again(project)?;
    }
    let matrix = KillMatrix {
        tests: pool.tests.into_iter().map(|it| it.name).collect(),
        omissions: pool.omissions,
        mutants,
        cells,
        inputs: project.inputs.clone(),
        ..KillMatrix::default()
    };
    if is_whole {
        project
            .progress
            .remark(&repairs(&matrix, &mutations, &pool.classes));
    }
    Ok(matrix)
}

/// In source order. PIT has no text for an edit, so its description stands as the replacement.
fn placed(project: &Project, mutations: Vec<Mutation>) -> Result<Vec<(Mutant, Mutation)>, Error> {
    let mut methods: HashMap<_, Vec<_>> = HashMap::new();
    (project.points.iter()).for_each(|it| {
        methods
            .entry((&it.class, &it.method))
            .or_default()
            .push(&it.line)
    });
    let mut found = Vec::new();
    for it in mutations {
        // A method that the compiler adds has no lines, and so no mutants.
        let Some(lines) = methods.get(&(&it.class, &it.method)) else {
            continue;
        };
        let Some(line) = lines.iter().find(|line| line.number == it.line) else {
            return Err(Error::Unusable(format!(
                "PIT mutated line {} of {}, which the subject's class lacks; take the other copy of that class off its class path",
                it.line, it.class
            )));
        };
        let class = it.class.rsplit('.').next().unwrap_or_default();
        let mutant = Mutant {
            id: it.id.clone(),
            file: line.file.clone(),
            line: it.line,
            column: 1,
            covering_line: it.line,
            function: format!(
                "{class}.{}",
                it.method.split('(').next().unwrap_or_default()
            ),
            operator: it.mutator.clone(),
            original: String::new(),
            replacement: it.description.clone(),
            viability: Viability::Viable,
        };
        found.push((mutant, it));
    }
    found.sort_by_cached_key(|(mutant, it)| {
        (
            mutant.file.clone(),
            it.line,
            it.method.clone(),
            it.index,
            it.id.clone(),
        )
    });
    Ok(found)
}

fn fill(
    project: &Project,
    pool: &Pool,
    mutations: &[Mutation],
    chosen: &[usize],
) -> Result<Vec<Cell>, Error> {
    let files = Vec::from_iter(mutations.iter().map(Mutation::file));
    let mut pairs = Vec::new();
    for &mutant in chosen {
        let Mutation { class, line, .. } = &mutations[mutant];
        let tests = pool.tests.iter().enumerate();
        pairs.extend(
            tests
                .filter(|it| it.1.reaches(class, *line))
                .map(|it| (mutant, it.0)),
        );
    }
    // Slow pairs lie together, and would all fall to one JVM.
    pairs.sort_by_key(|it| it.0 % HANDS);
    let job = |&(mutant, test): &(usize, usize)| Job {
        test: &pool.tests[test].name,
        mutant: Some((&mutations[mutant].class, &files[mutant])),
        steps: pool.tests[test].budget,
        clock: pool.tests[test].clock,
    };
    let jobs = Vec::from_iter(pairs.iter().map(job));
    (project.progress).phase("running mutants", Some(jobs.len() as u64));
    let runs = pairs.iter().zip(jobs::run(project, Mode::Steps, &jobs)?.0);
    let mut cells = Vec::from_iter(runs.map(|(&(mutant, test), ran)| Cell {
        mutant: MutantId(mutant as u32),
        test: TestId(test as u32),
        // A test whose assumption no longer holds does not fail.
        outcome: ran.outcome.unwrap_or(Outcome::Passed),
    }));
    cells.sort();
    Ok(cells)
}

/// How far PIT's own matrix is from this one, in the classes of tests that it was given.
fn repairs(matrix: &KillMatrix, mutations: &[Mutation], classes: &BTreeSet<String>) -> String {
    let (mut lost, mut cells, mut mutants) = (0, 0, 0);
    for (id, mutation) in matrix.mutant_ids().zip(mutations) {
        let ours = Vec::from_iter(matrix.killers(id).map(|it| &matrix.tests[it.0 as usize]));
        let differing = (matrix
            .tests
            .iter()
            .filter(|it| classes.contains(pool::class_of(it))))
        .filter(|it| ours.contains(it) != mutation.killers.contains(it))
        .count();
        match mutation.has_cells() {
            true => (cells, mutants) = (cells + differing, mutants + usize::from(differing > 0)),
            false => lost += 1,
        }
    }
    format!(
        "PIT lost the results of single tests for {lost} mutants; isolation changed {cells} cells of {mutants} others"
    )
}

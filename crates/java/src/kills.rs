//! The kill matrix: PIT's mutants, with each cell run again in isolation.
//!
//! PIT swaps a mutant into a JVM whose static fields earlier tests and mutants have filled, and
//! loses the results of single tests when it must end that JVM. No cheap rule tells which of its
//! cells are sound, so all are run again, each with classes of its own.

use std::collections::{BTreeSet, HashMap};

use lab_model::{Cell, KillMatrix, Mutant, MutantId, Omission, Omitted, Shard, TestId, Viability};
use lab_producer::Error;

use crate::jobs;
use crate::journal::Journal;
use crate::judge::{Judge, Verdict, is_settled};
use crate::pit::{self, Mutation};
use crate::pool::{self, Pool};
use crate::project::Project;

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
    if !matches!(wanted, Wanted::None) {
        project.check_confinement()?;
    }
    let pool = pool::gather(project)?;
    // PIT's own matrix is only for comparison with the paper, and it knows nothing of Surefire.
    let compares = project.is_published && matches!(wanted, Wanted::All);
    let mut found = placed(project, pit::mutations(project, &pool, compares)?)?;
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
    let (mut cells, mut omissions) = (Vec::new(), pool.omissions.clone());
    for (&position, row) in chosen
        .iter()
        .zip(fill(project, &pool, &mutations, &chosen)?)
    {
        let (mutant, mut reasons) = (&mutants[position], BTreeSet::new());
        for (test, verdict) in row {
            reasons.extend(verdict.reason);
            cells.push(Cell {
                mutant: MutantId(position as u32),
                test: TestId(test as u32),
                outcome: verdict.cell.outcome,
            });
        }
        for reason in reasons {
            let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
            omissions.push(omission.at(&mutant.file, mutant.line, 1));
        }
    }
    cells.sort();
    omissions.sort();
    let matrix = KillMatrix {
        tests: pool.tests.into_iter().map(|test| test.case.name).collect(),
        omissions,
        mutants,
        cells,
        inputs: project.reads.inputs(),
        confinement: (!chosen.is_empty()).then(|| project.isolation.name().into()),
        ..KillMatrix::default()
    };
    if compares {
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
            .entry((it.module, &it.class, &it.method))
            .or_default()
            .push(&it.line)
    });
    let mut found = Vec::new();
    for it in mutations {
        // A method that the compiler adds has no lines, and so no mutants.
        let Some(lines) = methods.get(&(it.module, &it.class, &it.method)) else {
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

/// For each chosen mutant, the position and the verdict of each test that reaches it.
fn fill(
    project: &Project,
    pool: &Pool,
    mutations: &[Mutation],
    chosen: &[usize],
) -> Result<Vec<Vec<(usize, Verdict)>>, Error> {
    let reaching = |mutant: usize| {
        let tests = pool.tests.iter().enumerate();
        tests.filter(move |(_, test)| test.reaches(project, &mutations[mutant]))
    };
    let (mut rows, mut open) = (HashMap::new(), chosen.to_vec());
    let journal = Journal::open(project)?;
    for test in &pool.tests {
        if journal.is_flaky(&test.case.name) {
            test.mark_flaky();
        }
    }
    // A test may be seen to vary only after some of its kills. Those are then drawn again.
    while !open.is_empty() {
        let pairs: usize = open.iter().map(|&mutant| reaching(mutant).count()).sum();
        (project.progress).phase("running mutants", Some(pairs as u64));
        let start = || Judge::new(project, &journal);
        let judged = jobs::for_each(project, &open, start, |judge, &mutant| {
            let (positions, tests): (Vec<_>, Vec<_>) = reaching(mutant).unzip();
            let verdicts = judge.judge(&mutations[mutant], &tests)?;
            project.progress.advance(tests.len() as u64);
            Ok(Vec::from_iter(positions.into_iter().zip(verdicts)))
        })?;
        rows.extend(open.into_iter().zip(judged));
        open = chosen.to_vec();
        open.retain(|mutant| {
            let mut row = rows[mutant].iter();
            row.any(|(test, verdict)| !is_settled(verdict.cell, &pool.tests[*test]))
        });
    }
    Ok(chosen
        .iter()
        .flat_map(|mutant| rows.remove(mutant))
        .collect())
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

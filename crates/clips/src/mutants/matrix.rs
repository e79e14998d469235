//! Fills the kill matrix: first the engine says which mutants load, and then the tests run on those.

use lab_model::{Cell, KillMatrix, MutantId, Omission, Omitted, PartialMatrix, TestId, Viability};
use lab_producer::isolation::run_each;
use lab_producer::{Effort, Error, Scope};

use super::operators::{self, RuleMutant};
use super::tester::Tester;
use crate::pool::{self, Pool};
use crate::run::loading;
use crate::session::Session;

/// Makes the mutants, and runs the tests on them as far as the effort and the scope ask.
pub fn mutate(session: &Session, effort: Effort, scope: &Scope) -> Result<KillMatrix, Error> {
    session.runner.check_confinement()?;
    let progress = session.context.progress;
    let mut mutants = operators::generate(&session.base.program, &session.rules.measured)?;
    if let Some(id) = &scope.mutant {
        mutants = vec![operators::with_id(mutants, id)?];
    }
    let pool = match effort {
        Effort::List => Pool::default(),
        _ => pool::gather(session)?,
    };
    check_viability(session, &mut mutants)?;
    let mut matrix = KillMatrix {
        mutants: Vec::from_iter(mutants.iter().map(|found| found.mutant.clone())),
        tests: Vec::from_iter(pool.tests.iter().map(|test| test.test.name.clone())),
        omissions: [&pool.omissions[..], &session.rules.omissions].concat(),
        ..KillMatrix::default()
    };
    let mut chosen = match effort {
        Effort::List | Effort::Infections => Vec::new(),
        Effort::Sample(sample) => sample.choose(&matrix),
        Effort::FirstKill | Effort::Matrix => matrix.mutant_ids().collect(),
    };
    chosen.retain(|id| {
        matrix.mutants[id.0 as usize].viability == Viability::Viable
            && scope.shard.is_none_or(|shard| shard.holds(*id))
    });
    if !chosen.is_empty() {
        matrix.confinement = Some(session.runner.isolation.name().into());
        announce(session, &matrix, &chosen);
    }
    let rows = run_each(chosen, |id| {
        let mut tester = Tester::new(session, &mutants[id.0 as usize]);
        let row = tester.test(&pool.tests, effort == Effort::FirstKill)?;
        let cells = Vec::from_iter(row.into_iter().map(|(test, outcome)| Cell {
            mutant: id,
            test,
            outcome,
        }));
        progress.advance(1);
        progress.settle(id, Viability::Viable, cells.clone());
        Ok((id, cells, tester.reasons))
    })?;
    for (id, cells, reasons) in rows {
        let mutant = &mutants[id.0 as usize].mutant;
        for reason in reasons {
            let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
            let omission = omission.at(&mutant.file, mutant.line, 1);
            matrix.omissions.push(omission);
        }
        matrix.cells.extend(cells);
    }
    matrix.omissions.sort();
    matrix.inputs = session.runner.inputs();
    Ok(matrix)
}

/// Marks the mutants that the engine refuses to load as unviable.
fn check_viability(session: &Session, mutants: &mut [RuleMutant]) -> Result<(), Error> {
    let (progress, base) = (session.context.progress, session.base);
    progress.phase("loading mutants", Some(mutants.len() as u64));
    run_each(mutants, |found| {
        let edit = Some((found.source, &found.edit));
        let refusal = loading::try_to_load(&session.runner, base, &[], edit, session.timeout())?;
        if let Some(refusal) = refusal {
            found.mutant.viability = Viability::Unviable;
            found.mutant.compile_error = Some(refusal.message);
        }
        progress.advance(1);
        Ok(())
    })?;
    Ok(())
}

/// Tells the progress display which mutants there are, and which of them are to be tested.
fn announce(session: &Session, frame: &KillMatrix, chosen: &[MutantId]) {
    let tests = Vec::from_iter((0..frame.tests.len() as u32).map(TestId));
    let mut partial = PartialMatrix::new(frame.clone(), &tests, chosen);
    for source in &session.base.program {
        let (name, text) = (source.name.clone(), source.text.clone());
        partial.sources.insert(name, text);
    }
    let progress = session.context.progress;
    progress.start_mutants(partial);
    progress.phase("running mutants", Some(chosen.len() as u64));
}

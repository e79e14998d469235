//! Tells whether SQLite rejects a plain edit of SQL.

use lab_model::{Mutant, OperatorSet};
use lab_mutant_generator::{EditedSql, Operator};
use lab_producer::Error;
use lab_producer::isolation::{Code, Isolation, TimeLimit, run_each};

use super::build::{ReferenceBuild, ReferenceRun};
use super::edit::{EditStatus, PlainEdit};
use crate::build::{Builder, Test, runtime_link};
use crate::run::process::TestProcess;
use crate::run::rejections::Question;

/// Whether one of the `tests` has SQLite reject a mutant's statement, where it would prepare the
/// unchanged one. That takes a build of the plain edit that links the runtime, and has no switch.
pub(crate) fn is_rejected(
    builder: &Builder,
    (reference, isolation): (&ReferenceBuild, &Isolation),
    mutant: &Mutant,
    tests: &[(&Test, &ReferenceRun)],
) -> Result<bool, Error> {
    if mutant.operator != Operator::Sql.name() || !builder.cargo.runtime.wraps_sqlite() {
        return Ok(false);
    }
    let (Some(edit), Some(sql)) = (PlainEdit::of(builder, mutant), edited_sql(builder, mutant)?)
    else {
        return Ok(false);
    };
    linking_runtime(builder, edit).with_build(builder, reference, isolation, |status, build| {
        if !matches!(status, EditStatus::Viable) {
            return Ok(false);
        }
        let mut built = Vec::new();
        for &(test, run) in tests {
            built.extend(build.test(test)?.ok().map(|test| (test, run)));
        }
        let answers = run_each(built, |(test, run)| {
            let question = Question {
                edits: &[&sql],
                code: Code::Mutated,
                session: None,
                limit: TimeLimit::deciding(run.time),
            };
            question.ask(TestProcess::new(test, run.setup.clone(), isolation)?)
        })?;
        Ok(answers.iter().any(|answer| !answer.rejected.is_empty()))
    })
}

/// Finds a measured mutant in the source again, for the whole statement that it edits.
fn edited_sql(builder: &Builder, measured: &Mutant) -> Result<Option<EditedSql>, Error> {
    let mut files = builder.sources.files.iter();
    let Some(file) = files.find(|file| file.name == measured.file) else {
        return Ok(None);
    };
    let mutator = builder.mutator(file, OperatorSet::All)?;
    let functions = file.functions();
    let mut mutants = functions.flat_map(|(function, flow, _)| mutator.mutants(function, flow));
    let found = mutants.find(|mutant| mutant.id == measured.id);
    Ok(found.and_then(|mutant| mutant.sql))
}

/// Has each crate of the edited package link the runtime, which then stands between it and SQLite.
fn linking_runtime<'a>(builder: &'a Builder, mut edit: PlainEdit<'a>) -> PlainEdit<'a> {
    let (sources, member) = (&builder.sources, edit.files[0].0.member);
    let roots = sources
        .roots
        .iter()
        .filter_map(|root| sources.file_at(root));
    for root in roots.filter(|root| root.member == member) {
        let line = runtime_link(&root.path);
        match edit
            .files
            .iter_mut()
            .find(|(file, _)| file.path == root.path)
        {
            Some((_, text)) if text.ends_with(&line) => {}
            Some((_, text)) => *text += &line,
            None => edit.files.push((root, root.source.text.clone() + &line)),
        }
    }
    edit
}

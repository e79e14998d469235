//! Builds and runs the tests of a copy that has no instrumentation.

use std::time::{Duration, Instant};

use lab_model::{Mutant, Outcome};
use lab_syntax::Function;

use crate::cargo::Build;
use crate::enclosure::{Enclosure, Room, Run};
use crate::harness::{self, Test};
use crate::project::Project;
use crate::sources::SourceFile;
use crate::stage::Stage;
use crate::{Error, files};

/// A mutant's place in the source, found again from what its report says.
pub(crate) struct Edit<'a> {
    pub file: &'a SourceFile,
    pub function: Option<&'a Function>,
    text: String,
}

impl<'a> Edit<'a> {
    /// `None` if the source does not hold the original there.
    pub fn of(project: &'a Project, mutant: &Mutant) -> Option<Self> {
        let file = project
            .sources
            .files
            .iter()
            .find(|it| it.name == mutant.file)?;
        let text = &file.source.text;
        let span = mutant.span_in(text)?;
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // The lines below keep their numbers, as they do behind a switch.
        let breaks = |code: &str| code.matches('\n').count();
        let filler =
            "\n".repeat(breaks(&mutant.original).saturating_sub(breaks(&mutant.replacement)));
        Some(Self {
            text: [
                before,
                &lab_mutant_generator::padded(text, &span, &mutant.replacement),
                &filler,
                after,
            ]
            .concat(),
            function: file
                .source
                .functions
                .iter()
                .rfind(|it| it.span.contains(&span.start)),
            file,
        })
    }

    /// Builds with the edit, and calls `inspect` before taking it back.
    pub fn with_build<T>(
        &self,
        project: &Project,
        inspect: impl FnOnce(Build) -> Result<T, Error>,
    ) -> Result<T, Error> {
        files::write(&self.file.path, &self.text)?;
        let result = inspect(project.cargo.build(None)?);
        files::write(&self.file.path, &self.file.source.text)?;
        result
    }
}

/// Builds the unchanged code, and lists its selected tests.
pub(crate) fn tests(project: &Project) -> Result<Vec<Test>, Error> {
    project.progress.phase("building unchanged", None);
    project.cargo.is_incremental.set(true);
    project.cargo.rewinds.set(false);
    let build = project.cargo.build(None)?;
    if !build.succeeded {
        return Err(build.failure());
    }
    Ok(harness::list(project, &build.test_binaries)?.0)
}

/// Runs a test in a new process. Returns the run, and the room that it took.
pub(crate) fn run(
    test: &Test,
    stage: &Stage,
    clock: Duration,
    room: Room,
) -> Result<(Run, Room), Error> {
    match run_in(test, stage, clock, room)? {
        first if first.needs_room => run(test, stage, clock, Room::Wide),
        first => Ok((first, room)),
    }
}

fn run_in(test: &Test, stage: &Stage, clock: Duration, room: Room) -> Result<Run, Error> {
    stage.perform(test, || {
        let mut enclosure = Enclosure::new(test, &stage.scratch)?;
        enclosure.room = room;
        enclosure.clear()?;
        let started = Instant::now();
        // A doctest that no longer compiles has no binary.
        if !test.binary.path.exists() {
            return enclosure.judge(Err(Outcome::Failed), Duration::ZERO);
        }
        let mut child = enclosure.spawn(&[])?;
        let status = child.wait_at_most(clock)?;
        if status.is_none() {
            child.end_descendants();
        }
        enclosure.judge(status.ok_or(Outcome::Timeout), started.elapsed())
    })
}

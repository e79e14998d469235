//! Keeps the tests that pass on the unchanged code.

use cargo_metadata::Artifact;
use lab_model::{Omission, Omitted, Outcome};
use rayon::prelude::*;

use crate::harness::{self, Test};
use crate::project::Project;
use crate::runners::Runners;
use crate::session::Shape;
use crate::stage::Stage;
use crate::{Error, files};

/// The usable tests, sorted by name, each with what its trial found.
pub(crate) struct Pool<T> {
    pub tests: Vec<(Test, T)>,
    pub omissions: Vec<Omission>,
    pub stage: Stage,
}

/// Why a test is not in the pool.
pub(crate) enum Unfit {
    Ends(Outcome),
    Flaky,
}

/// Puts each selected test to a trial, in parallel.
pub(crate) fn gather<T: Send>(
    project: &Project,
    artifacts: &[Artifact],
    phase: &str,
    shape: Shape,
    trial: impl for<'a> Fn(&'a Test, &Runners<'a>) -> Result<Result<T, Unfit>, Error> + Sync,
) -> Result<Pool<T>, Error> {
    let (tests, mut omissions) = harness::list(project, artifacts)?;
    // A test may read the manifests and the sources.
    project.trimmed.take();
    (project.sources.files.iter()).try_for_each(|it| files::write(&it.path, &it.source.text))?;
    let (progress, stage) = (project.progress, Stage::new(project)?);
    progress.phase(phase, Some(tests.len() as u64));
    let runners = Runners::new(project, &stage, shape);
    let trials = tests.par_iter().with_max_len(1).map(|test| {
        let result = trial(test, &runners);
        progress.advance(1);
        result
    });
    let trials: Vec<_> = trials.collect::<Result<_, _>>()?;
    drop(runners);
    let mut usable = Vec::new();
    for (test, trial) in tests.into_iter().zip(trials) {
        match trial {
            Ok(found) => usable.push((test, found)),
            Err(unfit) => omissions.push(Omission::new(Omitted::Test, test.name, unfit.reason())),
        }
    }
    if usable.is_empty() {
        let examples = omissions.iter().take(5);
        let examples = examples.map(|it| format!("\n  {}: {}", it.name, it.reason));
        return Err(Error::NoTest(examples.collect()));
    }
    Ok(Pool {
        tests: usable,
        omissions,
        stage,
    })
}

impl Unfit {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Flaky => "it is flaky",
            Self::Ends(Outcome::Timeout) => "it does not end in time (see --timeout)",
            Self::Ends(Outcome::Memory) => "it runs out of memory",
            Self::Ends(Outcome::Crashed) => "it crashes on the unchanged code",
            Self::Ends(_) => "it fails on the unchanged code",
        }
    }
}

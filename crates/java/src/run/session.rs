//! What all test runs of one step of a measurement share.

use std::io;
use std::time::Duration;

use lab_model::Progress;
use lab_producer::Error;
use lab_producer::isolation::Isolation;

use super::reads::TestReads;
use crate::build::output::Build;
use crate::project::Project;

/// A built Java subject during one phase of measuring, such as filling the kill matrix, with its
/// sandbox rules and a record of what its tests read.
pub struct Session<'a> {
    pub project: &'a Project<'a>,
    pub build: &'a Build,
    pub progress: &'a dyn Progress,
    /// The sandbox rules for every JVM that runs the subject's code.
    pub isolation: Isolation,
    /// The outside files and environment variables that the build and the tests have read.
    pub reads: TestReads,
}

impl<'a> Session<'a> {
    /// Starts a phase of measuring, with empty temporary folders and no test's reads recorded yet.
    pub fn new(project: &'a Project, build: &'a Build) -> Result<Self, Error> {
        let writable = std::slice::from_ref(&project.tree);
        let isolation = Isolation::new(&project.scratch, writable, project.selection)?;
        let reads = TestReads::new(build.inputs(), isolation.sees_runs(), &project.scratch);
        if let Some(repository) = build.repository() {
            reads.ignore(repository);
        }
        Ok(Self {
            progress: project.context.progress,
            project,
            build,
            isolation,
            reads,
        })
    }

    /// How many tests may run at once.
    pub fn threads(&self) -> usize {
        if self.project.selection.serial {
            return 1;
        }
        rayon::current_num_threads()
    }

    /// Whether the tests share one class loader while their lines and states are observed.
    pub fn is_together(&self) -> bool {
        self.project.selection.together
    }

    /// How long a test may take on the unchanged code.
    pub fn timeout(&self) -> Duration {
        lab_producer::pool::timeout(self.project.selection)
    }

    /// Fails if this system cannot keep a JVM that runs a mutant from doing harm.
    pub fn check_confinement(&self) -> Result<(), Error> {
        if self.isolation.can_allow_writes() {
            return Ok(());
        }
        let need = "a JVM that runs a mutant must write files";
        Err(self.isolation.cannot_confine(need))
    }

    /// The error for a JVM that could not be run, through no fault of a test.
    pub fn jvm_error(&self, cause: io::Error) -> Error {
        if cause.kind() == io::ErrorKind::StorageFull || self.isolation.check_free_space().is_err()
        {
            return self.isolation.disk_is_full();
        }
        let mut message = format!("a JVM for its tests failed:\n{cause}");
        if message.contains("AbsentInformationException") {
            message +=
                "\nA class has no names of variables; have its compiler keep them, as with -g.";
        }
        Error::Unusable(message)
    }
}

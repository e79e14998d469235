//! Applies a mutant to the text of the copy, and builds that under confinement.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output};
use std::time::Duration;

use lab_model::Mutant;
use lab_process::{Activity, Policy, Program, Refusal, Sandbox, Tier, anonymous_file, contents};
use lab_producer::isolation::{Code, Isolation, Monitor, POLL_INTERVAL, Permissions};
use lab_syntax::Function;

use super::Plain;
use crate::build::Builder;
use crate::build::Test;
use crate::build::TestTarget;
use crate::build::doctests;
use crate::project::sources::SourceFile;
use lab_producer::{Error, files};

/// The lint that stops the compiler in an endless constant. In our builds it only warns.
pub(super) const SLOW_CONSTANT: &str = "long_running_const_eval";
/// A build of a plain edit may take this many times as long as that of the unchanged code, and
/// then the spare time. A mutant can make a build script endless.
const BUILD_SLACK: u32 = 10;
const SPARE_BUILD_TIME: Duration = Duration::from_secs(20);
const KILLED: i32 = 9;

/// A mutant's place in the source, found again from what its report says.
pub(crate) struct Edit<'a> {
    pub file: &'a SourceFile,
    pub function: Option<&'a Function>,
    text: String,
}

/// How the build of a plain edit ended.
pub(crate) enum Built {
    Viable,
    /// It does not compile, or its build does not end.
    Unviable,
    /// It could not be built without harm, for this reason.
    Denied(String),
}

/// The copy while it holds an edit.
pub(crate) struct EditBuild<'a> {
    project: &'a Builder<'a>,
    plain: &'a Plain,
    isolation: &'a Isolation,
    /// Whether a build script or a proc macro may run the edited code.
    may_run_edit: bool,
    refusal: RefCell<Option<Refusal>>,
    doctests: OnceCell<Vec<Test>>,
}

impl<'a> Edit<'a> {
    /// `None` if the source does not hold the original there.
    pub fn of(project: &'a Builder, mutant: &Mutant) -> Option<Self> {
        let mut files = project.sources.files.iter();
        let file = files.find(|file| file.name == mutant.file)?;
        let text = &file.source.text;
        let span = mutant.span_in(text)?;
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // The lines below keep their numbers, as they do behind a switch.
        let breaks = |code: &str| code.matches('\n').count();
        let filler =
            "\n".repeat(breaks(&mutant.original).saturating_sub(breaks(&mutant.replacement)));
        let replacement = lab_mutant_generator::padded(text, &span, &mutant.replacement);
        let mut functions = file.source.functions.iter();
        Some(Self {
            text: [before, &replacement, &filler, after].concat(),
            function: functions.rfind(|function| function.span.contains(&span.start)),
            file,
        })
    }

    /// The same file as it is.
    pub fn undone(&self) -> Self {
        Self {
            text: self.file.source.text.clone(),
            ..*self
        }
    }

    /// Builds with the edit, and calls `inspect` before taking it back.
    pub fn with_build<T>(
        &self,
        (project, plain, isolation): (&Builder, &Plain, &Isolation),
        inspect: impl FnOnce(Built, &EditBuild) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let package = project.members[self.file.member].package.name.as_str();
        let build = EditBuild {
            may_run_edit: self.file.is_in_build_script
                || project.used_while_building.contains(package),
            refusal: RefCell::default(),
            doctests: OnceCell::new(),
            project,
            plain,
            isolation,
        };
        // A build script that the edit changes starts from nothing, and leaves nothing to the next.
        let forget_scripts = || {
            let mut runs = plain.script_runs.iter().filter(|_| build.may_run_edit);
            runs.try_for_each(|folder| files::remove(folder))
        };
        forget_scripts()?;
        files::write(&self.file.path, &self.text)?;
        let result = build.build().and_then(|built| inspect(built, &build));
        forget_scripts()?;
        files::write(&self.file.path, &self.file.source.text)?;
        result
    }
}

impl EditBuild<'_> {
    /// What runs a test of the unchanged build on the edit. The first call for a doctest builds
    /// them all. `None` for one that no longer compiles.
    pub fn test<'a>(&'a self, unchanged: &'a Test) -> Result<Option<&'a Test>, Error> {
        if unchanged.binary.target.kind != TestTarget::DOC {
            return Ok(Some(unchanged));
        }
        if self.doctests.get().is_none() {
            let cases =
                doctests::build_with(self.project, &|command, passed| self.run(command, passed))?;
            let tests = cases.into_iter().filter_map(|case| {
                Some(Test {
                    name: case.full_name(),
                    cases: Vec::from_iter(case.name),
                    binary: case.binary.ok()?,
                    clock: unchanged.clock,
                })
            });
            self.doctests.get_or_init(|| tests.collect());
        }
        let mut doctests = self.doctests.get().into_iter().flatten();
        Ok(doctests.find(|test| test.name == unchanged.name))
    }

    fn build(&self) -> Result<Built, Error> {
        if self.may_run_edit && !self.isolation.can_allow_writes() {
            let reason = "its build runs it, which cannot be confined here; --unconfined allows it";
            return Ok(Built::Denied(reason.into()));
        }
        let build = self
            .project
            .cargo
            .build(&[], &|command, passed| self.run(command, passed))?;
        Ok(match self.refusal.take() {
            Some(refusal) if self.may_run_edit || !build.succeeded && build.errors.is_empty() => {
                Built::Denied(self.isolation.explain(&refusal))
            }
            _ if build.succeeded => Built::Viable,
            _ => Built::Unviable,
        })
    }

    fn run(&self, command: &mut Command, passed: &[(BorrowedFd, RawFd)]) -> io::Result<Output> {
        command.env("TMPDIR", &self.isolation.temporary);
        let run = |policy: Policy| self.run_under(&policy, command, passed);
        let (output, activity) = if self.isolation.can_allow_writes() {
            self.isolation
                .run(&mut Permissions::for_build(), Code::Mutated, run)?
        } else {
            // Only the compiler evaluates the edit, and that can touch nothing.
            run(Policy::strict(Tier::None, &self.isolation.temporary))?
        };
        self.project.bulk.note_build(&activity);
        let mut refusal = self.refusal.borrow_mut();
        *refusal = refusal.take().or(activity.refusals.into_iter().next());
        Ok(output)
    }

    fn run_under(
        &self,
        policy: &Policy,
        command: &Command,
        passed: &[(BorrowedFd, RawFd)],
    ) -> io::Result<(Output, Activity)> {
        let (stdout, stderr) = (anonymous_file()?, anonymous_file()?);
        let program = Program::inheriting(command);
        let mut sandbox = Sandbox::spawn(program, policy, [&stdout, &stderr], passed)?;
        let limit = self.plain.build_time * BUILD_SLACK + SPARE_BUILD_TIME;
        let mut watch = Monitor::for_tool(limit);
        let status = loop {
            if let Some(status) = sandbox.wait_at_most(4 * POLL_INTERVAL)? {
                break status;
            }
            let is_endless = !self.plain.has_slow_constant
                && String::from_utf8_lossy(&contents(&stdout)?).contains(SLOW_CONSTANT);
            if is_endless || watch.check(&mut sandbox, 0)?.is_some() {
                break ExitStatus::from_raw(KILLED);
            }
        };
        let activity = sandbox.finish()?;
        let output = Output {
            status,
            stdout: contents(&stdout)?,
            stderr: contents(&stderr)?,
        };
        Ok((output, activity))
    }
}

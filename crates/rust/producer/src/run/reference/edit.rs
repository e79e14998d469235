//! Applies a mutant to the text of the copy, and builds that under confinement.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Duration;

use cargo_metadata::diagnostic::Diagnostic;
use lab_model::{Mutant, Outcome};
use lab_process::{Activity, Policy, Refusal, Sandbox, Tier, contents};
use lab_producer::isolation::{Code, Isolation, Monitor, POLL_INTERVAL, Permissions};
use lab_producer::{Error, files};
use lab_syntax::Function;
use tracing::debug;

use super::build::{EditedTest, ReferenceBuild, SLOW_CONSTANT};
use super::edited_doctests::EditedDoctests;
use crate::build::{Builder, Test, TestTarget, doctests};
use crate::cargo::Build;
use crate::project::sources::SourceFile;
use crate::run::added_tests;
use crate::run::result::TestRun;

/// The build of a single mutant may take this many times as long as that of the unchanged code,
/// plus [`SPARE_BUILD_TIME`]. A mutant can make a build script endless.
const BUILD_SLACK: u32 = 10;
const SPARE_BUILD_TIME: Duration = Duration::from_secs(20);

/// The text of a source file with one mutant written into it, or of several with old code in them.
pub(crate) struct PlainEdit<'a> {
    /// Each file that is edited, with its new text.
    pub files: Vec<(&'a SourceFile, String)>,
    /// The function that holds the mutant.
    pub function: Option<&'a Function>,
}

/// How the build of one mutant that is edited into the source ended.
pub(crate) enum EditStatus {
    /// The edit compiles. If it lies in a proc macro, the users of that may not.
    Viable,
    /// The edit does not compile, or its build does not end. The text says why.
    Unviable(String),
    /// The mutant could not be built within the sandbox, for this reason.
    Denied(String),
}

/// The build of one mutant edited into the source. It lasts while the project's copy
/// holds the edit.
pub(crate) struct EditBuild<'a> {
    builder: &'a Builder<'a>,
    reference: &'a ReferenceBuild,
    isolation: &'a Isolation,
    /// Whether a build script or a proc macro may run the edited code.
    may_run_edit: bool,
    /// The edited file, if a proc macro may run it.
    macro_file: Option<&'a SourceFile>,
    /// The programs that were built, if a proc macro kept others from that.
    built: OnceCell<Vec<PathBuf>>,
    /// Whether cargo or rustdoc was stopped, as it did not end.
    was_stopped: Cell<bool>,
    refusal: RefCell<Option<Refusal>>,
    doctests: OnceCell<EditedDoctests>,
    errors: OnceCell<Vec<Diagnostic>>,
}

impl<'a> PlainEdit<'a> {
    /// Makes the edit for a mutant. `None` if the source does not hold its original text at its place.
    pub fn of(builder: &'a Builder, mutant: &Mutant) -> Option<Self> {
        let mut files = builder.sources.files.iter();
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
            files: vec![(file, [before, &replacement, &filler, after].concat())],
            function: functions.rfind(|function| function.span.contains(&span.start)),
        })
    }

    /// Makes the edit that gives each of these files a new text, with as many lines as it had.
    pub fn of_files(files: Vec<(&'a SourceFile, String)>) -> Self {
        let function = None;
        Self { files, function }
    }

    /// An edit of the same files that changes nothing.
    pub fn undone(&self) -> Self {
        let unchanged = |&(file, _): &(&'a SourceFile, _)| (file, file.source.text.clone());
        Self::of_files(self.files.iter().map(unchanged).collect())
    }

    /// Writes the edit into the copy, builds it, calls `inspect`, and restores the files.
    pub fn with_build<T>(
        &self,
        builder: &Builder,
        reference: &ReferenceBuild,
        isolation: &Isolation,
        inspect: impl FnOnce(EditStatus, &EditBuild) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let edited = || self.files.iter().map(|&(file, _)| file);
        let package = |file: &SourceFile| &builder.members[file.member].package;
        let is_run_by_build = |file: &SourceFile| {
            let name = package(file).name.as_str();
            file.is_in_build_script || builder.used_while_building.contains(name)
        };
        let build = EditBuild {
            macro_file: edited().find(|file| builder.is_macro_code(package(file))),
            built: OnceCell::new(),
            was_stopped: Cell::new(false),
            may_run_edit: edited().any(is_run_by_build),
            refusal: RefCell::default(),
            doctests: OnceCell::new(),
            errors: OnceCell::new(),
            builder,
            reference,
            isolation,
        };
        // A build script that the edit changes starts from nothing, and leaves nothing to the next.
        let stale = reference.script_runs.iter().filter(|_| build.may_run_edit);
        let forget_scripts = || stale.clone().try_for_each(|folder| files::remove(folder));
        forget_scripts()?;
        for (file, text) in &self.files {
            files::write(&file.path, text)?;
        }
        let result = build.build().and_then(|status| inspect(status, &build));
        forget_scripts()?;
        for file in edited() {
            files::write(&file.path, &file.source.text)?;
        }
        result
    }
}

impl EditBuild<'_> {
    /// The test of this build that corresponds to a test of the unchanged build. The first call for a
    /// doctest builds all doctests.
    pub fn test<'a>(&'a self, unchanged: &'a Test) -> Result<EditedTest<'a>, Error> {
        let unbuilt = || {
            if self.was_stopped.get() {
                Outcome::Timeout
            } else {
                Outcome::Failed
            }
        };
        if unchanged.binary.target.kind != TestTarget::DOC {
            let is_built = self
                .built
                .get()
                .is_none_or(|built| built.contains(&unchanged.binary.path));
            return Ok(is_built.then_some(unchanged).ok_or_else(unbuilt));
        }
        // Rustdoc would only wait as long again for a macro that does not end.
        if self.doctests.get().is_none() && !self.was_stopped.get() {
            let run =
                |command: &mut Command, passed: &[(BorrowedFd, RawFd)]| self.run(command, passed);
            let has_lints = self.macro_file.is_some() && self.reference.lints_users;
            let build = || doctests::build_with(self.builder, &run);
            let doctests = match self.builder.cargo.with_doctest_lints(has_lints, build) {
                // Cargo builds no doctest if a library does not compile.
                Err(Error::Build(_)) if self.built.get().is_some() => EditedDoctests::default(),
                cases => EditedDoctests::new(cases?, self.reference, unchanged.clock),
            };
            self.doctests.get_or_init(|| doctests);
        }
        Ok(
            match self
                .doctests
                .get()
                .and_then(|doctests| doctests.find(&unchanged.name))
            {
                Some(Ok(test)) => Ok(test),
                Some(Err(Outcome::Passed))
                    if self.macro_file.is_some() && !self.was_stopped.get() =>
                {
                    Err(Outcome::Passed)
                }
                _ => Err(unbuilt()),
            },
        )
    }

    /// Runs the tests that the edit of a proc macro adds to the binaries in which all known tests
    /// have passed. Returns each such run, with the first test of its binary.
    pub fn run_added_tests<'t>(
        &self,
        outcomes: &[(&'t Test, Outcome)],
    ) -> Result<Vec<(&'t Test, TestRun)>, Error> {
        let mut found = Vec::new();
        if self.macro_file.is_none() {
            return Ok(found);
        }
        let (mut firsts, mut with_failure) = (BTreeMap::new(), BTreeSet::new());
        for &(test, outcome) in outcomes {
            firsts.entry(&test.binary.path).or_insert(test);
            if outcome != Outcome::Passed {
                with_failure.insert(&test.binary.path);
            }
        }
        for (path, test) in firsts {
            if !with_failure.contains(path)
                && let Some(run) = added_tests::run(test, path, self.isolation, &[])?
            {
                found.push((test, run));
            }
        }
        Ok(found)
    }

    /// Whether the build was stopped. It may then lack tests that would have been built in the end.
    pub fn was_stopped(&self) -> bool {
        self.was_stopped.get()
    }

    /// Whether a proc macro may run the edited code.
    pub fn edits_macro(&self) -> bool {
        self.macro_file.is_some()
    }

    /// The errors that the compiler has found in the edited code and its tests.
    pub fn errors(&self) -> &[Diagnostic] {
        self.errors.get().map_or(&[], Vec::as_slice)
    }

    fn build(&self) -> Result<EditStatus, Error> {
        if self.may_run_edit && !self.isolation.can_allow_writes() {
            let reason = "its build runs it, which cannot be confined here; --unconfined allows it";
            return Ok(EditStatus::Denied(reason.into()));
        }
        let cargo = &self.builder.cargo;
        let build = cargo.build(&[], &|command, passed| self.run(command, passed))?;
        self.errors.get_or_init(|| build.errors.clone());
        Ok(match self.refusal.take() {
            Some(refusal) if self.may_run_edit || !build.succeeded && build.errors.is_empty() => {
                EditStatus::Denied(self.isolation.explain(&refusal))
            }
            _ if build.succeeded => EditStatus::Viable,
            _ if self.only_users_fail(&build) => {
                let programs = build
                    .artifacts
                    .iter()
                    .flat_map(|artifact| artifact.executable.clone());
                self.built
                    .get_or_init(|| programs.map(PathBuf::from).collect());
                EditStatus::Viable
            }
            _ => EditStatus::Unviable(match build.errors.first() {
                Some(error) => crate::cargo::headline(error),
                None if self.was_stopped() => "error: the build does not end".into(),
                None => build.report(),
            }),
        })
    }

    /// Whether a build that failed has compiled the edited code, and a proc macro may have run it
    /// in the crates that did not compile.
    fn only_users_fail(&self, build: &Build) -> bool {
        let Some(file) = self.macro_file else {
            return false;
        };
        let package = &self.builder.members[file.member].package;
        let has_library = build.artifacts.iter().any(|artifact| {
            let target = &artifact.target;
            artifact.package_id == package.id
                && !artifact.profile.test
                && (target.is_proc_macro() || target.is_lib() || target.is_rlib())
        });
        let mut spans = build.errors.iter().flat_map(|error| &error.spans);
        let is_in_file = |name: &str| {
            self.builder
                .workspace
                .join(name)
                .canonicalize()
                .is_ok_and(|path| path == file.path)
        };
        // A build script that fails draws no error from the compiler.
        has_library
            && (!build.errors.is_empty() || self.was_stopped.get())
            && !spans.any(|span| span.is_primary && is_in_file(&span.file_name))
    }

    fn run(&self, command: &mut Command, passed: &[(BorrowedFd, RawFd)]) -> io::Result<Output> {
        command.env("TMPDIR", &self.isolation.temporary);
        if self.macro_file.is_some() && self.reference.lints_users {
            self.builder.lint_users_in(command);
        }
        let run = |policy: Policy| self.run_under(&policy, command, passed);
        let (output, activity) = if self.isolation.can_allow_writes() {
            self.isolation
                .run(&mut Permissions::for_build(), Code::Mutated, run)?
        } else {
            // Only the compiler evaluates the edit, and that can touch nothing.
            run(Policy::strict(Tier::None, &self.isolation.temporary))?
        };
        self.builder.bulk.note_build(&activity);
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
        let limit = self.reference.build_time * BUILD_SLACK + SPARE_BUILD_TIME;
        let mut monitor = Monitor::for_tool(limit);
        let interval = 4 * POLL_INTERVAL;
        Sandbox::output(command, policy, passed, interval, |sandbox, stdout| {
            let is_endless = !self.reference.has_slow_constant
                && String::from_utf8_lossy(&contents(stdout)?).contains(SLOW_CONSTANT);
            let must_stop = is_endless || monitor.check(sandbox, 0)?.is_some();
            if must_stop {
                self.was_stopped.set(true);
                debug!(is_endless, ?limit, "the build of a plain edit is stopped");
            }
            Ok(must_stop)
        })
    }
}

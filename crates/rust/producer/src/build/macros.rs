//! What a build needs in order that the workspace's proc macros can be measured.

use std::collections::BTreeSet;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cargo_metadata::{Artifact, Package};
use lab_producer::Error;

use super::builder::Builder;
use super::test_binary::{Binary, Case, Harness, Listing};
use crate::cargo::{self, Build, CallRecorder, CompilerCall, Launch, Run, ServedMacros};
use crate::project::Project;
use crate::project::sources::SourceFile;

impl Project<'_> {
    /// Whether a measured package is a proc macro, or a library that one may call.
    pub(crate) fn measures_macro_code(&self) -> bool {
        let mut measured = self.members.iter().filter(|member| member.is_measured);
        measured.any(|member| self.is_macro_code(&member.package))
    }

    pub(crate) fn is_macro_code(&self, package: &Package) -> bool {
        self.macro_code.contains(package.name.as_str())
    }

    /// Whether a file is the root of a proc-macro crate, which holds its entry points.
    pub(super) fn is_macro_root(&self, file: &SourceFile) -> bool {
        let mut targets = self.members[file.member].package.targets.iter();
        targets.any(|target| {
            target.is_proc_macro()
                && target
                    .src_path
                    .canonicalize()
                    .is_ok_and(|root| root == file.path)
        })
    }

    /// The calls that compile a proc macro of the workspace.
    pub(crate) fn macro_calls<'a>(
        &self,
        calls: &'a [CompilerCall],
    ) -> impl Iterator<Item = &'a CompilerCall> {
        calls.iter().filter(|call| {
            let mut packages = self.metadata.packages.iter();
            call.macro_library().is_some()
                && packages
                    .any(|package| package.manifest_path.parent().map(Path::new) == call.package())
        })
    }

    /// Has a build fail on a denied lint in a user of the macros, as it does under `cargo test`.
    /// The macros' own code stays exempt, as all mutated code is.
    pub(crate) fn lint_users_in(&self, command: &mut Command) {
        let packages = self.metadata.packages.iter();
        let packages = packages.filter(|package| self.is_macro_code(package));
        let targets = packages.flat_map(|package| &package.targets);
        let libraries =
            targets.filter(|target| target.is_proc_macro() || target.is_lib() || target.is_rlib());
        let names = Vec::from_iter(libraries.map(|target| target.name.replace('-', "_")));
        command.env(cargo::UNLINTED_VARIABLE, names.join(" "));
    }
}

impl Builder<'_> {
    /// Builds the tests. If macro code is measured, it also returns the calls of rustc.
    pub(super) fn build_recorded(
        &self,
        descriptors: &[(BorrowedFd, RawFd)],
        run: Run,
    ) -> Result<(Build, Vec<CompilerCall>), Error> {
        if !self.measures_macro_code() || !self.cargo.builds_tests {
            return Ok((self.cargo.build(descriptors, run)?, Vec::new()));
        }
        let failed = |cause| Error::start("cargo", cause);
        let recorder = CallRecorder::new().map_err(failed)?;
        let build = self.cargo.build(descriptors, &|command, passed| {
            self.lint_users_in(command);
            recorder.run(run, command, passed)
        })?;
        Ok((build, recorder.calls().map_err(failed)?))
    }

    /// Whether the unchanged code builds with the lints of the macros' users.
    pub(crate) fn passes_lints(&self) -> Result<bool, Error> {
        super::instrumented::write_unchanged(&self.sources)?;
        let build = self.bulk.guard(|run| {
            self.cargo.build(&[], &|command, passed| {
                self.lint_users_in(command);
                run(command, passed)
            })
        })?;
        Ok(build.succeeded)
    }

    /// The test binaries of a build, and the examples that a macro could keep from compiling.
    pub(crate) fn tested_artifacts(&self, build: &Build) -> Vec<Artifact> {
        let examples = build.artifacts.iter().filter(|artifact| {
            artifact.target.is_example() && !artifact.profile.test && self.measures_macro_code()
        });
        build
            .test_binaries
            .iter()
            .chain(examples)
            .cloned()
            .collect()
    }

    /// A test for each of the [`Self::tested_artifacts`] that has none to run among the `cases`. It
    /// passes if its crate compiles, as `cargo test` fails otherwise.
    pub(super) fn compile_only_cases(
        &self,
        artifacts: &[Artifact],
        cases: &[Case],
        listings: &[Arc<Listing>],
    ) -> Vec<Case<'_>> {
        let mut added: Vec<Case> = Vec::new();
        for artifact in artifacts.iter().filter(|_| self.measures_macro_code()) {
            let mut members = self.members.iter();
            let member = members.find(|member| member.package.id == artifact.package_id);
            let (Some(member), Some(path)) = (member, &artifact.executable) else {
                continue;
            };
            let (prefix, target) = super::listing::names_of(self, member, &artifact.target);
            let mut binaries = cases.iter().flat_map(|case| &case.binary);
            if binaries.any(|binary| binary.target == target)
                || added.iter().any(|case| case.prefix == prefix)
                || !super::listing::takes(member, &artifact.target)
            {
                continue;
            }
            let listing = listings.iter().find(|listing| listing.binary.path == *path);
            added.push(Case {
                binary: Ok(Arc::new(Binary {
                    harness: Harness::Compiler { should_fail: false },
                    launch: Launch::default(),
                    runs_ignored: false,
                    listing: listing.cloned(),
                    path: path.into(),
                    target,
                })),
                name: None,
                failure: None,
                member,
                prefix,
            });
        }
        added
    }

    /// Has the tests that are listed from now on hand the macros that these calls have compiled to
    /// any cargo that they start. With no calls, such a cargo compiles the macros itself.
    pub(crate) fn serve_macros(&self, calls: &[CompilerCall]) {
        let wrapper = self.toolchain.wrapper.clone();
        self.served
            .replace(ServedMacros::new(self.macro_calls(calls), wrapper));
    }

    pub(super) fn add_served_macros(&self, launch: &mut Launch) {
        let served = self.served.borrow();
        if served.libraries().next().is_some() {
            launch.set(
                "RUSTC_WRAPPER",
                cargo::Role::InTest.link(&self.cargo.scratch),
            );
            launch.set(
                cargo::SERVED_VARIABLE,
                serde_json::json!(*served).to_string(),
            );
        }
    }

    /// Whether a test that has `opened` these files got the built macro for all its compilations of
    /// a source file, so that the file's switches are at work there.
    pub(crate) fn has_served(&self, file: &SourceFile, opened: &BTreeSet<PathBuf>) -> bool {
        let folder = self.members[file.member]
            .package
            .manifest_path
            .with_file_name("");
        let is_file = |path: &Path| {
            path.file_name() == file.path.file_name()
                && path.canonicalize().is_ok_and(|path| path == file.path)
        };
        let served = self.served.borrow();
        let mut libraries = served.libraries();
        libraries.any(|(package, library)| package == folder && opened.contains(library))
            && !opened.iter().any(|path| is_file(path))
    }
}

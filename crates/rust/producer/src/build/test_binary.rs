//! A test, and the binary that runs it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use cargo_metadata::Package;
use lab_producer::Selection;
use lab_runtime::layout::CASE_BYTES;

use crate::cargo::Launch;
use crate::project::members::Member;

/// The options with which libtest prints the names of its tests.
pub(crate) const LISTING_OPTIONS: [&str; 2] = ["--list", "--format=terse"];

/// One row of the kill matrix: a test function, a doctest, or a whole test binary.
pub(crate) struct Test {
    /// The test's name in reports: that of its binary, and then the one that `cargo test` prints.
    pub name: String,
    pub binary: Arc<Binary>,
    /// The names of the test functions to run. There are several under `--together`, and none for a
    /// binary with its own harness.
    pub cases: Vec<String>,
    /// How long the test may take on the unchanged code.
    pub clock: Duration,
}

/// A built test program, and how `cargo test` would start it.
#[derive(Clone)]
pub(crate) struct Binary {
    pub path: PathBuf,
    pub harness: Harness,
    pub launch: Launch,
    pub target: TestTarget,
    /// Whether libtest is told to run the tests that are marked `#[ignore]` too.
    pub runs_ignored: bool,
    /// What libtest has listed, if a mutant of a proc macro may add to that.
    pub listing: Option<Arc<Listing>>,
}

/// The tests that a binary runs on the unchanged code, and the rule by which others are selected.
pub(crate) struct Listing {
    /// The binary as libtest is started, also if it has no test to run.
    pub binary: Binary,
    /// The start of the names of its tests in reports.
    pub(super) prefix: String,
    pub(super) selection: Selection,
    pub(super) known: HashSet<String>,
}

/// The target that holds a test, in the terms of cargo's flags, such as `--package a --test b`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestTarget {
    /// The name of the target's package.
    pub package: String,
    /// The flag that selects the target, without its dashes, such as `lib`, `test` or `doc`.
    pub kind: &'static str,
    /// The name of the target, if its flag takes one.
    pub name: Option<String>,
}

impl TestTarget {
    /// The `kind` of the doctests of a package.
    pub const DOC: &str = "doc";

    pub(crate) fn new(package: &Package, kind: &'static str, name: Option<&str>) -> Self {
        Self {
            package: package.name.to_string(),
            name: name.map(String::from),
            kind,
        }
    }
}

/// How a test binary reports whether a test has passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Harness {
    Libtest,
    /// A doctest, or a target with `harness = false`.
    ExitCode {
        should_fail: bool,
    },
    /// A crate that is only compiled. It is a test only where a proc macro decides the result.
    Compiler {
        should_fail: bool,
    },
}

/// A test that a binary or rustdoc has listed, before the selection is applied.
pub(crate) struct Case<'a> {
    pub member: &'a Member,
    /// The start of the test's name in reports, which names its binary.
    pub prefix: String,
    /// The name that `cargo test` prints, unless the test is a whole binary.
    pub name: Option<String>,
    /// The binary that runs the test, or the reason why none does.
    pub binary: Result<Arc<Binary>, &'static str>,
    /// The compiler's message, if the test fails under `cargo test` because it does not compile.
    pub failure: Option<String>,
}

impl Binary {
    pub fn command(&self) -> Command {
        let words = [&self.launch.runner[..], &[self.path.clone().into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command.args(self.runs_ignored.then_some("--include-ignored"));
        command.current_dir(&self.launch.folder).env_clear();
        command.envs(self.launch.environment.iter().cloned());
        command
    }
}

impl Listing {
    /// The tests in the listing that a mutated binary has `printed` which the unchanged one does not run.
    pub fn added_in(&self, printed: &str) -> Vec<String> {
        let mut names = parse_listing(printed);
        names.retain(|name| !self.known.contains(name));
        names
    }

    /// Whether the filters take the test that libtest calls by this name.
    pub fn selects(&self, name: &str) -> bool {
        self.selection
            .takes_test(&format!("{}::{name}", self.prefix), name)
    }
}

impl Test {
    /// Whether the test has a program to run. If not, it has passed once it is listed.
    pub fn runs(&self) -> bool {
        !matches!(self.binary.harness, Harness::Compiler { .. })
    }

    /// The name by which libtest knows this test, if it is a single test function and the name fits
    /// into the memory that is shared with the runtime.
    pub fn only_case(&self) -> Option<&str> {
        match &self.cases[..] {
            [case] if self.binary.harness == Harness::Libtest && case.len() <= CASE_BYTES => {
                Some(case)
            }
            _ => None,
        }
    }
}

impl Case<'_> {
    /// The name that `cargo test` prints for the test, or that of its binary if it has none.
    pub fn own_name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.prefix)
    }

    pub fn full_name(&self) -> String {
        match &self.name {
            Some(name) => format!("{}::{name}", self.prefix),
            None => self.prefix.clone(),
        }
    }
}

/// The names of the tests in the output of libtest's `--list --format=terse`.
pub(super) fn parse_listing(listing: &str) -> Vec<String> {
    // `cargo test` runs a `#[bench]` function once, as a test.
    let entries = listing.lines().filter_map(|line| line.rsplit_once(": "));
    let tests = entries.filter(|(_, kind)| ["test", "bench", "benchmark"].contains(kind));
    tests.map(|(name, _)| name.into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_names_tests_and_benchmarks_and_nothing_else() {
        let listing = "a::b: test\nnote: printed by a constructor\nc: d: benchmark\n";
        assert_eq!(parse_listing(listing), ["a::b", "c: d"]);
    }
}

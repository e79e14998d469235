//! The shell commands with which cargo or nextest runs some tests.

use std::path::PathBuf;

use lab_producer::{Origin, Subject};
use lab_rust_producer::PlainTest;
use lab_rust_producer::TestTarget;

use crate::flags::hints::shell_line;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Runner {
    /// cargo test
    Cargo,
    /// cargo nextest run
    Nextest,
}

/// Writes the shell commands that run some of a subject's tests.
pub struct Invocation {
    runner: Runner,
    place: Place,
}

/// Where the commands must run.
enum Place {
    Here,
    /// Another folder, which the commands enter, or cargo would miss its configuration and toolchain.
    Folder(PathBuf),
    /// The subject was fetched, so the user's copy of it, if any, is unknown.
    Unknown,
    /// The subject is a stored measurement, which knows only the flags that it was made with.
    Recorded,
}

impl Invocation {
    pub fn new(runner: Runner, subject: &Subject) -> Self {
        let place = match &subject.origin {
            Origin::Folder(folder) if std::env::current_dir().is_ok_and(|here| here == *folder) => {
                Place::Here
            }
            Origin::Folder(folder) => Place::Folder(folder.clone()),
            Origin::Stored(_) => Place::Recorded,
            _ => Place::Unknown,
        };
        Self { runner, place }
    }

    /// Returns shell commands that run these tests, one for each test binary.
    pub fn together(&self, tests: &[&PlainTest]) -> Vec<String> {
        let mut tests = tests.to_vec();
        tests.sort_by_key(|test| &test.target);
        tests
            .chunk_by(|a, b| a.target == b.target)
            .map(|tests| self.command(tests))
            .collect()
    }

    /// Returns shell commands that run these tests in order: one for each, as neither cargo nor
    /// nextest keeps the order of its filters.
    pub fn in_order(&self, tests: &[&PlainTest]) -> Vec<String> {
        tests.chunks(1).map(|tests| self.command(tests)).collect()
    }

    /// What the user must know to run the commands for these tests.
    pub fn caveats(&self, tests: &[&PlainTest]) -> Vec<String> {
        let mut caveats = Vec::new();
        if matches!(self.place, Place::Unknown | Place::Recorded) {
            caveats.push("Run this in the crate's folder.".into());
        }
        if matches!(self.place, Place::Recorded) {
            caveats.push(
                "It has the flags that the measurement records, and none from Cargo.toml.".into(),
            );
        }
        if tests.iter().any(|test| test.target.kind == TestTarget::DOC) {
            caveats.push(
                "A doctest cannot be named exactly, so others of its item may run with it.".into(),
            );
        }
        if tests
            .iter()
            .any(|test| test.flags.includes_others && !self.uses_nextest(test))
        {
            caveats.push(
                "Some features need several packages in one build, so their tests of the same name run too."
                    .into(),
            );
        }
        caveats
    }

    /// Whether nextest is to run this test. It runs neither doctests nor a crate's own harness.
    fn uses_nextest(&self, test: &PlainTest) -> bool {
        self.runner == Runner::Nextest
            && test.target.kind != TestTarget::DOC
            && !test.cases.is_empty()
    }

    /// Writes the command for tests that all belong to one target.
    fn command(&self, tests: &[&PlainTest]) -> String {
        let PlainTest { target, flags, .. } = tests[0];
        let uses_nextest = self.uses_nextest(tests[0]);
        let start: &[&str] = if uses_nextest {
            // A profile's default filter would skip tests that were measured.
            &["cargo", "nextest", "run", "--ignore-default-filter"]
        } else {
            &["cargo", "test"]
        };
        let mut words: Vec<String> = start.iter().map(|word| word.to_string()).collect();
        words.extend(flags.words.iter().cloned());
        if let Some(profile) = &flags.profile {
            let flag = if uses_nextest {
                "--cargo-profile"
            } else {
                "--profile"
            };
            words.extend([flag.into(), profile.clone()]);
        }
        words.push(format!("--{}", target.kind));
        words.extend(target.name.clone());
        let serial = flags
            .is_serial
            .then(|| ["--test-threads".into(), "1".into()]);
        if uses_nextest {
            if flags.includes_others {
                words.extend(["-E".into(), format!("package(={})", target.package)]);
            }
            if flags.takes_ignored {
                words.push("--run-ignored=all".into());
            }
            words.extend(serial.clone().into_iter().flatten());
        }
        let cases: Vec<&String> = tests.iter().flat_map(|test| &test.cases).collect();
        if !cases.is_empty() {
            words.push("--".into());
            if !uses_nextest {
                words.extend(serial.into_iter().flatten());
            }
            if target.kind == TestTarget::DOC {
                words.extend(cases.iter().map(|case| doctest_filter(case).into()));
            } else {
                if flags.takes_ignored && !uses_nextest {
                    words.push("--include-ignored".into());
                }
                words.push("--exact".into());
                words.extend(cases.into_iter().cloned());
            }
        }
        match &self.place {
            Place::Folder(folder) => {
                let enter = shell_line(&["cd".into(), folder.display().to_string()]);
                format!("({enter} && {})", shell_line(&words))
            }
            Place::Here | Place::Unknown | Place::Recorded => shell_line(&words),
        }
    }
}

/// Rustdoc splits a filter at spaces. Of `src/lib.rs - add (line 3)` this takes the item, or with
/// none, the file.
fn doctest_filter(name: &str) -> &str {
    let item = name
        .split_once(" - ")
        .map(|(_, item)| item)
        .filter(|item| !item.starts_with("(line"));
    item.unwrap_or(name).split(' ').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doctest_is_filtered_by_its_item_or_else_its_file() {
        assert_eq!(
            doctest_filter("src/lib.rs - Ratio::new (line 3)"),
            "Ratio::new"
        );
        assert_eq!(doctest_filter("src/lib.rs - (line 1)"), "src/lib.rs");
    }
}

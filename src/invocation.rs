//! The shell commands with which cargo or nextest runs some tests.

use std::path::PathBuf;

use lab_rust_producer::{PlainTest, TestTarget};
use lab_workshop::{Origin, Subject};

use crate::arguments::Runner;

pub struct Invocation {
    runner: Runner,
    place: Place,
}

enum Place {
    Here,
    Manifest(PathBuf),
    /// The subject was fetched.
    Unknown,
}

impl Invocation {
    pub fn new(runner: Runner, subject: &Subject) -> Self {
        let place = match &subject.origin {
            Origin::Folder(it) if std::env::current_dir().is_ok_and(|here| here == *it) => {
                Place::Here
            }
            Origin::Folder(it) => Place::Manifest(it.join("Cargo.toml")),
            _ => Place::Unknown,
        };
        Self { runner, place }
    }

    /// One command for each test binary.
    pub fn together(&self, tests: &[&PlainTest]) -> Vec<String> {
        let mut tests = tests.to_vec();
        tests.sort_by_key(|it| &it.target);
        tests
            .chunk_by(|a, b| a.target == b.target)
            .map(|it| self.command(it))
            .collect()
    }

    /// One command for each test, as neither runner keeps the order of its filters.
    pub fn in_order(&self, tests: &[&PlainTest]) -> Vec<String> {
        tests.chunks(1).map(|it| self.command(it)).collect()
    }

    /// What the user must know to run the commands.
    pub fn caveats(&self, tests: &[&PlainTest]) -> Vec<String> {
        let elsewhere =
            matches!(self.place, Place::Unknown).then_some("Run this in the crate's folder.");
        let doctests = (tests.iter().any(|it| it.target.kind == TestTarget::DOC))
            .then_some("A doctest cannot be named exactly, so others of its item may run with it.");
        elsewhere
            .into_iter()
            .chain(doctests)
            .map(String::from)
            .collect()
    }

    /// The tests must be of one target.
    fn command(&self, tests: &[&PlainTest]) -> String {
        let (target, cases) = (&tests[0].target, tests.iter().flat_map(|it| &it.cases));
        let is_doctest = target.kind == TestTarget::DOC;
        // Nextest runs neither doctests nor a harness of the crate's own.
        let is_nextest =
            self.runner == Runner::Nextest && !is_doctest && !tests[0].cases.is_empty();
        let start: &[&str] = if is_nextest {
            &["nextest", "run"]
        } else {
            &["test"]
        };
        let mut words: Vec<String> = ["cargo"]
            .iter()
            .chain(start)
            .map(|it| it.to_string())
            .collect();
        if let Place::Manifest(path) = &self.place {
            words.extend(["--manifest-path".into(), path.display().to_string()]);
        }
        words.extend(["-p".into(), target.package.clone()]);
        words.extend(target.features.iter().cloned());
        words.push(format!("--{}", target.kind));
        words.extend(target.name.clone());
        match cases.clone().next() {
            None => {}
            Some(_) if is_doctest => words.extend(
                ["--"]
                    .into_iter()
                    .chain(cases.map(|it| doctest_filter(it)))
                    .map(String::from),
            ),
            Some(_) => words.extend(
                ["--".into(), "--exact".into()]
                    .into_iter()
                    .chain(cases.cloned()),
            ),
        }
        let words = words
            .iter()
            .map(|it| shlex::try_quote(it).unwrap_or_default());
        Vec::from_iter(words).join(" ")
    }
}

/// Rustdoc splits a filter at spaces. Of `src/lib.rs - add (line 3)` this takes the item, or with
/// none, the file.
fn doctest_filter(name: &str) -> &str {
    let item = name
        .split_once(" - ")
        .map(|it| it.1)
        .filter(|it| !it.starts_with("(line"));
    item.unwrap_or(name).split(' ').next().unwrap_or(name)
}

//! Reads from rustdoc's test report which binary belongs to which doctest.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

pub(super) use lab_producer::pool::IGNORED;

use crate::cargo::{Launch, RECORDED, Record};

const NOT_RUN: &str = "rustdoc does not run it as a binary";
const DOES_NOT_COMPILE: &str = "it does not compile";

pub(super) struct Doctest {
    /// The name that `cargo test` prints for the doctest.
    pub name: String,
    pub readiness: Readiness,
}

/// Whether a doctest can run after the build, and if not, why.
pub(super) enum Readiness {
    Runs {
        path: PathBuf,
        launch: Launch,
        should_fail: bool,
    },
    /// The doctest is only compiled, and has passed.
    IsCompiled {
        should_fail: bool,
    },
    LeftOut(&'static str),
    /// The doctest fails under `cargo test` before it runs, as when it does not compile.
    Fails {
        reason: &'static str,
        message: String,
    },
}

/// Reads libtest's report on the doctests that have a binary of their own.
///
/// The recorder fails and prints the binary's path. So a failure tells the name of that binary,
/// and a recorded test that passes is a `should_panic`.
pub(super) fn separate_doctests(report: &str, records: &[Record]) -> Vec<Doctest> {
    let mut unclaimed: BTreeMap<&Path, &Launch> = BTreeMap::new();
    for record in records {
        unclaimed.insert(record.binary(), &record.launch);
    }
    let mut failures: HashMap<&str, Vec<Option<Readiness>>> = HashMap::new();
    let details = report.split("\n\nfailures:\n    ").next();
    let mut sections = Vec::from_iter(details.unwrap_or_default().split("\n---- ").skip(1));
    // They come in the order in which they end.
    sections.sort_by(|a, b| b.cmp(a));
    for section in sections {
        let Some((name, message)) = section.split_once(" stdout ----") else {
            continue;
        };
        let path = message.lines().find_map(|line| line.strip_prefix(RECORDED));
        let readiness = match path.and_then(|path| unclaimed.remove_entry(Path::new(path))) {
            Some((path, launch)) => Some(runs(path, launch, false)),
            None => compile_failure(message),
        };
        failures.entry(name).or_default().push(readiness);
    }
    let lines = report.lines().filter_map(|line| line.strip_prefix("test "));
    let mut results = Vec::from_iter(lines.filter_map(|line| line.rsplit_once(" ... ")));
    results.sort();
    let mut doctests = Vec::new();
    for (label, result) in results {
        let without_mode = label
            .strip_suffix(" - compile")
            .or(label.strip_suffix(" - compile fail"));
        let name = without_mode.unwrap_or(label);
        let readiness = match result {
            "FAILED" => match failures.get_mut(name).and_then(Vec::pop) {
                // We have rustdoc link a `no_run` test, which `cargo test` only checks.
                Some(Some(Readiness::Fails { message, .. }))
                    if without_mode.is_some() && message.contains("error: linking with") =>
                {
                    None
                }
                Some(readiness) => readiness,
                None => Some(Readiness::LeftOut(NOT_RUN)),
            },
            "ok" if without_mode.is_some() => None,
            "ok" => Some(claim(&mut unclaimed, name).unwrap_or(Readiness::LeftOut(NOT_RUN))),
            _ => Some(Readiness::LeftOut(IGNORED)),
        };
        if let Some(readiness) = readiness {
            let name = name.into();
            doctests.push(Doctest { name, readiness });
        }
    }
    doctests
}

fn runs(path: &Path, launch: &Launch, should_fail: bool) -> Readiness {
    Readiness::Runs {
        path: path.into(),
        launch: launch.clone(),
        should_fail,
    }
}

/// The result of a doctest that failed without running. `None` for a `compile_fail` test: our
/// unstable options make rustdoc act as on nightly, where it checks error codes and allows
/// features, so its failure says nothing about `cargo test`.
fn compile_failure(message: &str) -> Option<Readiness> {
    let fails = message.contains("Couldn't compile the test.");
    fails.then(|| Readiness::Fails {
        reason: DOES_NOT_COMPILE,
        message: message.trim().into(),
    })
}

/// Finds the binary of a `should_panic` test. Rustdoc calls the folder of `src/a.rs - f (line 7)`
/// `src_a_rs_7_0`.
fn claim(unclaimed: &mut BTreeMap<&Path, &Launch>, name: &str) -> Option<Readiness> {
    let file = name.split(" - ").next()?;
    let file = file.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let line = name.rsplit_once("(line ")?.1.split(')').next()?;
    let start = format!("{file}_{line}_");
    let is_match = |path: &&Path| {
        let folder = path.iter().rev().nth(1);
        folder.is_some_and(|folder| folder.to_string_lossy().starts_with(&start))
    };
    let path = unclaimed.keys().copied().find(is_match)?;
    Some(runs(path, unclaimed.remove(path)?, true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(report: &str, binary: &str, expected: &str) {
        let launch = Launch {
            folder: PathBuf::new(),
            environment: Vec::new(),
            runner: Vec::new(),
        };
        let arguments = vec![binary.into()];
        let doctests = separate_doctests(report, &[Record { arguments, launch }]);
        let found = match doctests.first().map(|doctest| &doctest.readiness) {
            Some(Readiness::Runs {
                should_fail: true, ..
            }) => "should fail",
            Some(Readiness::Runs { .. }) => "should pass",
            Some(Readiness::LeftOut(reason) | Readiness::Fails { reason, .. }) => reason,
            Some(Readiness::IsCompiled { .. }) | None => "no test",
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn a_failure_names_the_binary_or_the_compiler() {
        let failed = "test a.rs - f (line 7) ... FAILED\n\n---- a.rs - f (line 7) stdout ----\n";
        check(&format!("{failed}lab recorded /x\n"), "/x", "should pass");
        check(
            &format!("{failed}Couldn't compile the test."),
            "/x",
            DOES_NOT_COMPILE,
        );
    }

    #[test]
    fn a_recorded_doctest_that_passes_should_panic() {
        let passed = "test a.rs - f (line 7) ... ok";
        check(passed, "/a_rs_7_0/out", "should fail");
        check(passed, "/a_rs_70_0/out", NOT_RUN);
        check("test a.rs - f (line 7) - compile ... ok", "/x", "no test");
        check("test a.rs - f (line 7) ... ignored", "/x", IGNORED);
    }
}

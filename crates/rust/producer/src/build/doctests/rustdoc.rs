//! Has rustdoc build the doctests of one package, and learns what became of each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Output;

use cargo_metadata::Edition;
use lab_producer::last_lines;

use super::merged;
use crate::build::Builder;
use crate::cargo::{Launch, RECORDED, Record, Run};
use lab_producer::Error;

const IGNORED: &str = "it is ignored";
const NOT_RUN: &str = "rustdoc does not run it as a binary";
const DOES_NOT_COMPILE: &str = "it does not compile";
/// What a rustdoc says that lacks one of our options.
const LACKS_OPTION: [&str; 3] = [
    "Unrecognized option",
    "only accepted on the nightly",
    "unknown value for `--merge-doctests`",
];

pub(super) struct Doctest {
    /// What `cargo test` calls it.
    pub name: String,
    pub fate: Fate,
}

/// What the build made of a doctest. One that is only meant to be compiled has none if it passes.
pub(super) enum Fate {
    Runs {
        path: PathBuf,
        launch: Launch,
        should_fail: bool,
    },
    LeftOut(&'static str),
    /// It fails under `cargo test` before it runs.
    Fails {
        reason: &'static str,
        message: String,
    },
}

/// The doctests of the member at this position, sorted by name.
///
/// One binary for all is many times faster to build than one for each. Cargo merges them only from
/// the edition 2024 on, so before that we merge those that cannot tell the difference. Rustdoc
/// itself falls back to separate binaries if the merged one does not compile.
pub(super) fn build(
    project: &Builder,
    member: usize,
    call: &Record,
    folder: &Path,
    run: Run,
) -> Result<Vec<Doctest>, Error> {
    let package = &project.members[member].package;
    let library = package.targets.iter().find(|target| target.doctest);
    let adds_merging = library.is_some_and(|library| library.edition < Edition::E2024)
        && !(project.sources.files.iter())
            .any(|file| !file.is_test_only && merged::library_may_notice(&file.source.text));
    let build = |options: &[String]| -> Result<(Output, Vec<Record>), Error> {
        let built = project.cargo.record_doctests(call, folder, options, run)?;
        refuse_old_rustdoc(&built.0)?;
        Ok(built)
    };
    let mut options = Vec::new();
    if adds_merging {
        options.push("--merge-doctests=auto".into());
        if library.is_some_and(|library| library.edition == Edition::E2015) {
            let bundler = project.cargo.runtime.script("bundler.sh");
            options.push(format!("--test-builder-wrapper={}", bundler.display()));
        }
    }
    let (mut output, mut records) = project.cargo.record_doctests(call, folder, &options, run)?;
    let is_unreadable = |record: &Record| merged::entries(record.binary()).is_none();
    if adds_merging && refuse_old_rustdoc(&output).is_err() || records.iter().any(is_unreadable) {
        let remark = "lab cannot use this rustdoc's merged doctests, so each is built on its own";
        project.progress.remark(remark);
        let merges_by_default = library.is_some_and(|library| library.edition >= Edition::E2024);
        let options = Vec::from_iter(merges_by_default.then(|| "--merge-doctests=no".into()));
        (output, records) = build(&options)?;
    }
    refuse_old_rustdoc(&output)?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if records.is_empty() && !stdout.contains("test result:") {
        let fate = Fate::Fails {
            reason: "rustdoc cannot read its package",
            message: last_lines(&output.stderr),
        };
        let name = package.name.to_string();
        return Ok(vec![Doctest { name, fate }]);
    }
    let (mut doctests, mut to_separate) = (separate_doctests(&stdout, &records), BTreeSet::new());
    for record in &records {
        for entry in merged::entries(record.binary()).unwrap_or_default() {
            let fate = if entry.is_ignored {
                Fate::LeftOut(IGNORED)
            } else if entry.is_only_compiled {
                continue;
            } else {
                let mut launch = record.launch.clone();
                launch.set(merged::NUMBER_VARIABLE, entry.number.to_string());
                Fate::Runs {
                    path: record.binary().into(),
                    should_fail: entry.should_panic,
                    launch,
                }
            };
            if adds_merging && entry.may_notice_merging {
                to_separate.insert(entry.name.clone());
            }
            let name = entry.name;
            doctests.push(Doctest { name, fate });
        }
    }
    if !to_separate.is_empty() {
        // Rustdoc splits a filter at spaces, so only the end of a name can be given: `7)`.
        let ends = to_separate
            .iter()
            .filter_map(|name| name.rsplit(' ').next());
        let filters = Vec::from_iter(ends.map(|end| format!("--test-args={end}")));
        let (output, records) = build(&filters)?;
        let mut again = separate_doctests(&String::from_utf8_lossy(&output.stdout), &records);
        again.retain(|doctest| to_separate.contains(&doctest.name));
        doctests.retain(|doctest| !again.iter().any(|new| new.name == doctest.name));
        doctests.extend(again);
    }
    doctests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(doctests)
}

fn refuse_old_rustdoc(output: &Output) -> Result<(), Error> {
    let report = last_lines(&output.stderr);
    if LACKS_OPTION.iter().any(|sign| report.contains(sign)) {
        return Err(Error::Unusable(format!(
            "this toolchain's rustdoc lacks the options with which lab builds doctests:\n{report}\n\
             Leave them out with --tests, or use Rust 1.95."
        )));
    }
    Ok(())
}

/// Reads libtest's report on the doctests that have a binary of their own.
///
/// The recorder fails and prints the binary's path. So a failure tells the name of that binary,
/// and a recorded test that passes is a `should_panic`.
fn separate_doctests(report: &str, records: &[Record]) -> Vec<Doctest> {
    let mut unclaimed: BTreeMap<&Path, &Launch> = BTreeMap::new();
    for record in records {
        unclaimed.insert(record.binary(), &record.launch);
    }
    let mut failures: HashMap<&str, Vec<Option<Fate>>> = HashMap::new();
    let sections = report
        .split("\n\nfailures:\n    ")
        .next()
        .unwrap_or_default();
    let mut sections = Vec::from_iter(sections.split("\n---- ").skip(1));
    // They come in the order in which they end.
    sections.sort_by(|a, b| b.cmp(a));
    for section in sections {
        let Some((name, message)) = section.split_once(" stdout ----") else {
            continue;
        };
        let path = message.lines().find_map(|line| line.strip_prefix(RECORDED));
        let fate = match path.and_then(|path| unclaimed.remove_entry(Path::new(path))) {
            Some((path, launch)) => Some(runs(path, launch, false)),
            None => compile_failure(message),
        };
        failures.entry(name).or_default().push(fate);
    }
    let results =
        (report.lines()).filter_map(|line| line.strip_prefix("test ")?.rsplit_once(" ... "));
    let mut results = Vec::from_iter(results);
    results.sort();
    let mut doctests = Vec::new();
    for (label, result) in results {
        let without_mode =
            (label.strip_suffix(" - compile")).or(label.strip_suffix(" - compile fail"));
        let name = without_mode.unwrap_or(label);
        let fate = match result {
            "FAILED" => match failures.get_mut(name).and_then(Vec::pop) {
                // We have rustdoc link a `no_run` test, which `cargo test` only checks.
                Some(Some(Fate::Fails { message, .. }))
                    if without_mode.is_some() && message.contains("error: linking with") =>
                {
                    None
                }
                Some(fate) => fate,
                None => Some(Fate::LeftOut(NOT_RUN)),
            },
            "ok" if without_mode.is_some() => None,
            "ok" => Some(claim(&mut unclaimed, name).unwrap_or(Fate::LeftOut(NOT_RUN))),
            _ => Some(Fate::LeftOut(IGNORED)),
        };
        if let Some(fate) = fate {
            let name = name.into();
            doctests.push(Doctest { name, fate });
        }
    }
    doctests
}

fn runs(path: &Path, launch: &Launch, should_fail: bool) -> Fate {
    Fate::Runs {
        path: path.into(),
        launch: launch.clone(),
        should_fail,
    }
}

/// `None` for a `compile_fail` test. Our unstable options make rustdoc act as on nightly, where it
/// checks error codes and allows features, so such a failure says nothing about `cargo test`.
fn compile_failure(message: &str) -> Option<Fate> {
    message
        .contains("Couldn't compile the test.")
        .then(|| Fate::Fails {
            reason: DOES_NOT_COMPILE,
            message: message.trim().into(),
        })
}

/// Finds the binary of a `should_panic` test. Rustdoc calls the folder of `src/a.rs - f (line 7)`
/// `src_a_rs_7_0`.
fn claim(unclaimed: &mut BTreeMap<&Path, &Launch>, name: &str) -> Option<Fate> {
    let file = name.split(" - ").next()?;
    let file = file.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let line = name.rsplit_once("(line ")?.1.split(')').next()?;
    let start = format!("{file}_{line}_");
    let is_its = |path: &&Path| {
        let folder = path.iter().rev().nth(1);
        folder.is_some_and(|folder| folder.to_string_lossy().starts_with(&start))
    };
    let path = unclaimed.keys().copied().find(is_its)?;
    Some(runs(path, unclaimed.remove(path)?, true))
}

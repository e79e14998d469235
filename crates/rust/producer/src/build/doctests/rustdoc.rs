//! Has rustdoc build the doctests of one package, and learns what became of each.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Output;

use cargo_metadata::Edition;
use lab_producer::{Error, last_lines};

use super::report::{Doctest, IGNORED, Readiness, separate_doctests};
use super::{macros, merged};
use crate::build::builder::Builder;
use crate::cargo::{Record, Run};

/// Parts of the errors by which rustdoc says that it lacks one of the options that lab passes.
const LACKS_OPTION: [&str; 3] = [
    "Unrecognized option",
    "only accepted on the nightly",
    "unknown value for `--merge-doctests`",
];

/// Builds the doctests of the member with this index into `folder`, and returns them sorted by name.
///
/// One binary for all is many times faster to build than one for each. Cargo merges them only from
/// the edition 2024 on, so before that we merge those that cannot tell the difference. Rustdoc
/// itself falls back to separate binaries if the merged one does not compile.
pub(super) fn build(
    builder: &Builder,
    member: usize,
    call: &Record,
    folder: &Path,
    run: Run,
) -> Result<Vec<Doctest>, Error> {
    let package = &builder.members[member].package;
    let library = package.targets.iter().find(|target| target.doctest);
    let mut files = builder.sources.files.iter();
    let adds_merging = library.is_some_and(|library| library.edition < Edition::E2024)
        && !files.any(|file| !file.is_test_only && merged::library_may_notice(&file.source.text));
    let build = |options: &[String]| -> Result<(Output, Vec<Record>), Error> {
        let built = builder.cargo.record_doctests(call, folder, options, run)?;
        refuse_old_rustdoc(&built.0)?;
        Ok(built)
    };
    let mut options = Vec::new();
    if adds_merging {
        options.push("--merge-doctests=auto".into());
        if library.is_some_and(|library| library.edition == Edition::E2015) {
            let bundler = builder.cargo.runtime.script("bundler.sh");
            options.push(format!("--test-builder-wrapper={}", bundler.display()));
        }
    }
    let (mut output, mut records) = builder.cargo.record_doctests(call, folder, &options, run)?;
    let is_unreadable = |record: &Record| merged::entries(record.binary()).is_none();
    if adds_merging && refuse_old_rustdoc(&output).is_err() || records.iter().any(is_unreadable) {
        let remark = "lab cannot use this rustdoc's merged doctests, so each is built on its own";
        builder.progress.remark(remark);
        let merges_by_default = library.is_some_and(|library| library.edition >= Edition::E2024);
        options.clear();
        if merges_by_default {
            options.push("--merge-doctests=no".into());
        }
        (output, records) = build(&options)?;
    }
    refuse_old_rustdoc(&output)?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if records.is_empty() && !stdout.contains("test result:") {
        let readiness = Readiness::Fails {
            reason: "rustdoc cannot read its package",
            message: last_lines(&output.stderr),
        };
        let name = package.name.to_string();
        return Ok(vec![Doctest { name, readiness }]);
    }
    let (mut doctests, mut to_separate) = (separate_doctests(&stdout, &records), BTreeSet::new());
    for record in &records {
        for entry in merged::entries(record.binary()).unwrap_or_default() {
            let readiness = if entry.is_ignored {
                Readiness::LeftOut(IGNORED)
            } else if entry.is_only_compiled && builder.measures_macro_code() {
                Readiness::IsCompiled { should_fail: false }
            } else if entry.is_only_compiled {
                continue;
            } else {
                let mut launch = record.launch.clone();
                launch.set(merged::NUMBER_VARIABLE, entry.number.to_string());
                Readiness::Runs {
                    path: record.binary().into(),
                    should_fail: entry.should_panic,
                    launch,
                }
            };
            if adds_merging && entry.may_notice_merging && !entry.is_only_compiled {
                to_separate.insert(entry.name.clone());
            }
            let name = entry.name;
            doctests.push(Doctest { name, readiness });
        }
    }
    if !to_separate.is_empty() {
        tracing::debug!("building {to_separate:?} separately, as they could notice merging");
        // Rustdoc splits a filter at spaces, so only the end of a name can be given: `7)`.
        let names = to_separate.iter();
        let ends = names.filter_map(|name| name.rsplit(' ').next());
        let filters = Vec::from_iter(ends.map(|end| format!("--test-args={end}")));
        let (output, records) = build(&filters)?;
        let mut again = separate_doctests(&String::from_utf8_lossy(&output.stdout), &records);
        again.retain(|doctest| to_separate.contains(&doctest.name));
        doctests.retain(|doctest| !again.iter().any(|new| new.name == doctest.name));
        doctests.extend(again);
    }
    if builder.measures_macro_code() {
        macros::add_only_compiled(builder, call, &stdout, &mut doctests, run)?;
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

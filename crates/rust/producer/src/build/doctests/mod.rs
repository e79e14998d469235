//! Builds the doctests, so that each can run in a process of its own.

mod macros;
mod merged;
mod report;
mod rustdoc;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use lab_producer::{Error, files};

pub(crate) use self::macros::{compiler_calls, folder_name};
use self::report::{Doctest, Readiness};
use super::builder::Builder;
use super::instrumented;
use super::test_binary::{Binary, Case, Harness, TestTarget};
use crate::cargo::Run;

/// Builds the selected doctests. While no line moves, each gets the same binary as before.
pub(super) fn build<'a>(builder: &'a Builder) -> Result<Vec<Case<'a>>, Error> {
    builder.bulk.guard(|run| build_with(builder, run))
}

/// Builds the selected doctests, with cargo and rustdoc started by `run`. If one needs a
/// dev-dependency that lab removed as unused, that is put back and all are built again.
pub(crate) fn build_with<'a>(builder: &'a Builder, run: Run) -> Result<Vec<Case<'a>>, Error> {
    if !builder.cargo.builds_doctests {
        return Ok(Vec::new());
    }
    let cases = build_once(builder, run)?;
    let mut failures = cases.iter().filter_map(|case| case.failure.as_ref());
    if failures.any(|message| builder.restore_missed_dependencies(message)) {
        return build_once(builder, run);
    }
    Ok(cases)
}

fn build_once<'a>(builder: &'a Builder, run: Run) -> Result<Vec<Case<'a>>, Error> {
    let folder = builder.cargo.scratch.join("doctests");
    files::remove(&folder)?;
    files::create_folder(&folder)?;
    let calls = builder.cargo.rustdoc_calls(run)?;
    let (mut cases, mut namesakes) = (Vec::new(), HashMap::new());
    for index in builder.doctests.members_to_build() {
        let member = &builder.members[index];
        let package_folder = member.package.manifest_path.parent().map(Path::new);
        let call = calls
            .iter()
            .find(|call| call.launch.get("CARGO_MANIFEST_DIR").map(Path::new) == package_folder);
        let Some(call) = call else {
            return Err(Error::Unusable(format!(
                "cargo does not let lab build the doctests of {}; leave them out with --tests",
                member.package.name
            )));
        };
        let folder = folder.join(index.to_string());
        let target = TestTarget::new(&member.package, TestTarget::DOC, None);
        let build = || rustdoc::build(builder, index, call, &folder, run);
        // The library is built by now, so rustdoc needs the sources only for their text.
        let doctests = if builder.doctests.may_include_sources() {
            instrumented::while_unchanged(&builder.sources, build)?
        } else {
            build()?
        };
        for Doctest { name, readiness } in doctests {
            let (binary, failure) = match readiness {
                Readiness::Runs {
                    path,
                    launch,
                    should_fail,
                } => {
                    let binary = Binary {
                        harness: Harness::ExitCode { should_fail },
                        target: target.clone(),
                        runs_ignored: false,
                        listing: None,
                        path,
                        launch,
                    };
                    (Ok(Arc::new(binary)), None)
                }
                Readiness::IsCompiled { should_fail } => {
                    let binary = Binary {
                        harness: Harness::Compiler { should_fail },
                        target: target.clone(),
                        path: folder.clone(),
                        runs_ignored: false,
                        listing: None,
                        launch: call.launch.clone(),
                    };
                    (Ok(Arc::new(binary)), None)
                }
                Readiness::LeftOut(reason) => (Err(reason), None),
                Readiness::Fails { reason, message } => (Err(reason), Some(message)),
            };
            // A macro can give several doctests one name.
            let count = namesakes.entry(name.clone()).or_insert(0);
            *count += 1;
            cases.push(Case {
                prefix: "doc".into(),
                name: Some(match count {
                    1 => name,
                    number => format!("{name} #{number}"),
                }),
                member,
                binary,
                failure,
            });
        }
    }
    Ok(cases)
}

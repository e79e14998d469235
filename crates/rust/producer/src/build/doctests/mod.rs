//! Builds the doctests, so that each can run in a process of its own.

mod merged;
mod rustdoc;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::build::Builder;
use crate::build::TestTarget;
use crate::build::compile;
use crate::build::listing::{Binary, Case, Harness};
use crate::cargo::Run;
use lab_producer::{Error, files};
use rustdoc::{Doctest, Fate};

/// Builds the doctests of the pool from the copy as it is now. While no line moves, each gets the
/// same binary as in an earlier call.
pub(crate) fn build<'a>(project: &'a Builder) -> Result<Vec<Case<'a>>, Error> {
    project.cargo.bulk.guard(|run| build_with(project, run))
}

/// Builds the doctests as [`build`] does, with cargo and rustdoc started by `run`.
pub(crate) fn build_with<'a>(project: &'a Builder, run: Run) -> Result<Vec<Case<'a>>, Error> {
    if !project.cargo.builds_doctests {
        return Ok(Vec::new());
    }
    let cases = build_once(project, run)?;
    let mut failures = cases.iter().filter_map(|case| case.failure.as_ref());
    if failures.any(|message| project.restore_missed_dependencies(message)) {
        return build_once(project, run);
    }
    Ok(cases)
}

fn build_once<'a>(project: &'a Builder, run: Run) -> Result<Vec<Case<'a>>, Error> {
    let folder = project.cargo.scratch.join("doctests");
    files::remove(&folder)?;
    files::create_folder(&folder)?;
    let calls = project.cargo.rustdoc_calls(run)?;
    let (mut cases, mut namesakes) = (Vec::new(), HashMap::new());
    for index in project.doctests.members_to_build() {
        let member = &project.members[index];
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
        let build = || rustdoc::build(project, index, call, &folder, run);
        // The library is built by now, so rustdoc needs the sources only for their text.
        let doctests = if project.doctests.may_include_sources() {
            compile::without_instrumentation(project, build)?
        } else {
            build()?
        };
        for Doctest { name, fate } in doctests {
            let (binary, failure) = match fate {
                Fate::Runs {
                    path,
                    launch,
                    should_fail,
                } => {
                    let binary = Binary {
                        harness: Harness::ExitCode { should_fail },
                        target: target.clone(),
                        path,
                        launch,
                    };
                    (Ok(Arc::new(binary)), None)
                }
                Fate::LeftOut(reason) => (Err(reason), None),
                Fate::Fails { reason, message } => (Err(reason), Some(message)),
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

//! Doctests as users of a proc macro: their calls of rustc, and those that are only compiled.

use lab_producer::{Error, files};

use super::report::{Doctest, Readiness};
use crate::build::builder::Builder;
use crate::cargo::{CallRecorder, CompilerCall, Record, Role, Run};

/// The option that rustdoc needs to accept a wrapper, and passes on to rustc.
const UNSTABLE: &str = "-Zunstable-options";
/// What rustdoc prints after the name of a doctest that it only compiles.
const NO_RUN: &str = " - compile";
const COMPILE_FAIL: &str = " - compile fail";

/// How rustdoc would call rustc for each selected doctest, if it merged none. Nothing is compiled.
pub(crate) fn compiler_calls(builder: &Builder) -> Result<Vec<CompilerCall>, Error> {
    if !builder.cargo.builds_doctests {
        return Ok(Vec::new());
    }
    let folder = builder.cargo.scratch.join("doctests");
    let wrapper = Role::ForDoctests.link(&builder.cargo.scratch);
    let options = [
        UNSTABLE.into(),
        format!("--test-builder-wrapper={}", wrapper.display()),
        format!("--persist-doctests={}", folder.display()),
    ];
    builder.bulk.guard(|run| {
        let mut calls = Vec::new();
        for rustdoc in builder.cargo.rustdoc_calls(run)? {
            let failed = || Error::file("record", &folder);
            let recorder = CallRecorder::new().map_err(failed())?;
            // Nothing compiles, so the recorder of test binaries is not started.
            builder
                .cargo
                .run_rustdoc(&rustdoc, &options, &|command, _| {
                    recorder.run(run, command.env("RUSTC_BOOTSTRAP", "1"), &[])
                })?;
            let recorded = recorder.calls().map_err(failed())?.into_iter();
            calls.extend(recorded.map(|call| without_unstable_options(call, &rustdoc)));
        }
        files::remove(&folder)?;
        Ok(calls)
    })
}

fn without_unstable_options(mut call: CompilerCall, rustdoc: &Record) -> CompilerCall {
    let name = "RUSTC_BOOTSTRAP";
    call.environment.retain(|(own, _)| own != name);
    let own = rustdoc.launch.get(name);
    call.environment
        .extend(own.map(|value| (name.into(), value.into())));
    if let Some(position) = call.options.iter().position(|option| option == UNSTABLE) {
        call.options.remove(position);
    }

    call
}

/// The name of the folder into which rustdoc builds a doctest: `src_a_rs_7_0` for `src/a.rs - f
/// (line 7)`. Lab calls a second doctest of that name `… #2`.
pub(crate) fn folder_name(doctest: &str) -> Option<String> {
    let file = doctest.split(" - ").next()?;
    let file = file.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let (line, rest) = doctest.rsplit_once("(line ")?.1.split_once(')')?;
    let number = rest.strip_prefix(" #").map_or(Ok(1), str::parse::<u32>);
    Some(format!("{file}_{line}_{}", number.ok()? - 1))
}

/// Adds the doctests with `no_run` or `compile_fail` that pass, given rustdoc's `report` on all.
pub(super) fn add_only_compiled(
    builder: &Builder,
    call: &Record,
    report: &str,
    doctests: &mut Vec<Doctest>,
    run: Run,
) -> Result<(), Error> {
    let passing = |name: &str, should_fail| Doctest {
        readiness: Readiness::IsCompiled { should_fail },
        name: name.into(),
    };
    for (name, _) in results(report, NO_RUN) {
        // One that does not compile is listed already.
        if doctests.iter().all(|doctest| doctest.name != name) {
            doctests.push(passing(name, false));
        }
    }
    // Rustdoc splits a filter at spaces, so only the end of a name can be given: `7)`.
    let ends = results(report, COMPILE_FAIL).filter_map(|(name, _)| name.rsplit(' ').next());
    let filters = Vec::from_iter(ends.map(|end| format!("--test-args={end}")));
    if filters.is_empty() {
        return Ok(());
    }
    // Lab's unstable options and capped lints change what fails to compile, so it is asked again.
    let output = builder.cargo.run_rustdoc(call, &filters, run)?;
    for (name, result) in results(&String::from_utf8_lossy(&output.stdout), COMPILE_FAIL) {
        let mut doctest = passing(name, true);
        if result != "ok" {
            doctest.readiness = Readiness::Fails {
                reason: "it compiles, and is marked `compile_fail`",
                message: String::new(),
            };
        }
        doctests.push(doctest);
    }
    Ok(())
}

/// The name and the result of each doctest in rustdoc's report that has this mode.
fn results<'a>(report: &'a str, mode: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    report.lines().filter_map(move |line| {
        let (label, result) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
        Some((label.strip_suffix(mode)?, result))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doctest_is_built_in_a_folder_named_by_its_file_line_and_number() {
        assert_eq!(
            folder_name("src/a.rs - f (line 7)").unwrap(),
            "src_a_rs_7_0"
        );
        assert_eq!(folder_name("a.rs - (line 9) #2").unwrap(), "a_rs_9_1");
    }

    #[test]
    fn only_the_mode_after_a_name_says_that_a_doctest_is_only_compiled() {
        let report = "test a.rs - compile (line 1) ... ok\ntest a.rs - f (line 2) - compile ... FAILED\n\
                      test a.rs - f (line 3) - compile fail ... ok";
        let found = |mode| Vec::from_iter(results(report, mode));
        assert_eq!(found(NO_RUN), [("a.rs - f (line 2)", "FAILED")]);
        assert_eq!(found(COMPILE_FAIL), [("a.rs - f (line 3)", "ok")]);
    }
}

//! Runs the generated tests on a build of the unchanged code, as users will, and formats them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use lab_model::{Omission, Omitted};
use lab_process::{Program, Refusal};
use lab_producer::isolation::Monitor;
use lab_producer::{Error, files};
use lab_rust_producer::Builder;

use crate::compile::linker::{self, Linker, Product};
use crate::run::confinement::{Confinement, bare_command};
use crate::search::searcher::Searcher;
use crate::suite::source::{Test, suite};

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// The binary of the generated tests, with the sandbox and environment variables to run it with.
struct TestBinary<'a> {
    confinement: &'a Confinement,
    program: &'a Path,
    folder: &'a Path,
    environment: fn(&Command) -> Program,
}

struct Run {
    has_passed: bool,
    /// The output of the test harness. After a crash, the last test that it names has no verdict.
    log: String,
    refusals: BTreeSet<Refusal>,
}

type Rejected = (Vec<usize>, &'static str);

/// Compiles and runs the tests on the unchanged code. Returns their formatted source if all pass,
/// or else an omission for each that does not, by its index.
pub fn validate(
    searcher: &Searcher,
    tests: &[Test],
) -> Result<Result<String, BTreeMap<usize, Omission>>, Error> {
    let (builder, confinement) = (searcher.builder, &*searcher.worker.confinement);
    builder.progress.phase("trying the tests", None);
    builder.cargo.stand_ins.take();
    let built = lab_rust_producer::build_plain(builder)?;
    let edition = linker::package(builder)?.edition.as_str();
    let features = features(builder)?;
    let source = suite(&searcher.index.library, edition, &features, tests);
    let mut tried = source.clone();
    if confinement.has_only_filter() {
        for test in tests {
            let start = format!("\nfn {}() {{", test.name);
            let filtered = format!("{start} assert!(__lab::filter_system_calls());");
            tried = tried.replace(&start, &filtered);
        }
    }
    let linker = Linker::new(builder, &built.artifacts)?;
    let rejected = match linker.compile("tests", &tried, Product::Tests(edition, &features))? {
        Err(lines) => Some((tests_on(&lines, &source), "it does not compile")),
        Ok(program) => {
            let binary = TestBinary {
                confinement,
                program: &program,
                folder: &builder.cargo.folder,
                environment: Program::isolated,
            };
            let failure = |cause| Error::start("the tests", cause);
            binary.try_out(tests).map_err(failure)?
        }
    };
    let Some((failing, reason)) = rejected else {
        return Ok(Ok(format(builder, edition, source)?));
    };
    if failing.is_empty() {
        let message = format!("the file of tests was written, but {reason}");
        return Err(Error::Instrumentation(message));
    }
    let omission = |at: usize| (at, Omission::new(Omitted::Test, &tests[at].name, reason));
    Ok(Err(failing.into_iter().map(omission).collect()))
}

/// Finds the index of the test that holds each of these lines of the source.
fn tests_on(lines: &BTreeSet<usize>, source: &str) -> Vec<usize> {
    let position = |line: &usize| {
        let before = source.lines().take(*line);
        let started = before.filter(|text| *text == "#[test]").count();
        started.checked_sub(1)
    };
    lines.iter().filter_map(position).collect()
}

/// Whether the output of the test harness shows that a test started and did not pass.
fn has_failed(log: &str, test: &str) -> bool {
    let Some((_, rest)) = log.split_once(&format!("\ntest {test} ")) else {
        return false;
    };
    !rest.lines().next().unwrap_or_default().ends_with("... ok")
}

impl TestBinary<'_> {
    /// Runs the generated tests without the user's environment variables and then with them, and
    /// returns any tests that must be dropped.
    fn try_out(mut self, tests: &[Test]) -> io::Result<Option<Rejected>> {
        if let Some(rejected) = self.reject(tests, "it fails on the unchanged code")? {
            return Ok(Some(rejected));
        }
        self.environment = Program::inheriting;
        self.reject(tests, "its result depends on an environment variable")
    }

    /// Runs the tests, and returns those that fail, with `reason`, or that the sandbox refuses.
    fn reject(&self, tests: &[Test], reason: &'static str) -> io::Result<Option<Rejected>> {
        let all = self.run(&[])?;
        if !all.has_passed {
            let fails = |at: &usize| has_failed(&all.log, &tests[*at].name);
            return Ok(Some(((0..tests.len()).filter(fails).collect(), reason)));
        }
        if all.refusals.is_empty() {
            return Ok(None);
        }
        // What the library tries before `main` is no doing of a test.
        let usual = self.run(&["--list"])?.refusals;
        if all.refusals.is_subset(&usual) {
            return Ok(None);
        }
        let mut refused = Vec::new();
        for (at, test) in tests.iter().enumerate() {
            let alone = self.run(&["--exact", &test.name])?;
            if !alone.refusals.is_subset(&usual) {
                refused.push(at);
            }
        }
        let reason = "it would write a file, send a signal or use the network";
        Ok(Some((refused, reason)))
    }

    fn run(&self, arguments: &[&str]) -> io::Result<Run> {
        tracing::debug!(?arguments, "running the generated tests");
        let mut command = bare_command(self.program, self.folder);
        command.args(["--test-threads=1", "--color=never"]);
        command.args(arguments).env("RUST_BACKTRACE", "0");
        command.env_remove("RUST_TEST_NOCAPTURE");
        let (program, log) = ((self.environment)(&command), lab_process::anonymous_file()?);
        let mut sandbox = self.confinement.spawn(program, &log, &[])?;
        let ending = Monitor::for_tool(TIME_LIMIT).wait(&mut sandbox)?;
        Ok(Run {
            has_passed: ending.is_ok_and(|status| status.success()),
            refusals: sandbox.finish()?.refusals,
            log: String::from_utf8_lossy(&lab_process::contents(&log)?).into(),
        })
    }
}

/// Lists the package's features that the user turned on, other than `default`.
fn features(builder: &Builder) -> Result<Vec<String>, Error> {
    let (package, selection) = (linker::package(builder)?, &builder.cargo.selection);
    let prefix = format!("{}/", package.name);
    let lists = selection.features.iter();
    let asked = lists.flat_map(|list| list.split([',', ' ']));
    let asked = Vec::from_iter(asked.map(|name| name.strip_prefix(&prefix).unwrap_or(name)));
    let is_on = |name: &&String| {
        *name != "default" && (selection.all_features || asked.contains(&name.as_str()))
    };
    Ok(package.features.keys().filter(is_on).cloned().collect())
}

/// Formats source with rustfmt, if that is installed, by the project's own settings.
fn format(builder: &Builder, edition: &str, source: String) -> Result<String, Error> {
    let manifest = linker::package(builder)?.manifest_path.as_std_path();
    let file = manifest.with_file_name("lab-generated-tests.rs");
    files::write(&file, &source)?;
    let mut command = Command::new("rustfmt");
    command.current_dir(&builder.cargo.folder);
    command.args(["--edition", edition]).arg(&file);
    tracing::debug!(file = %file.display(), "running rustfmt");
    if !lab_process::output(&mut command).is_ok_and(|output| output.status.success()) {
        let advice = "rustfmt did not run, so long lines are not wrapped; try `rustup component add rustfmt`";
        builder.progress.remark(advice);
    }
    let text = String::from_utf8_lossy(&files::read(&file)?).into_owned();
    files::remove(&file).map(|()| text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_belongs_to_the_test_that_starts_before_it() {
        let source = "use a;\n#[test]\nfn a() {}\n#[test]\nfn b() {}\n";
        assert_eq!(tests_on(&[1, 5].into(), source), [1]);
    }

    #[test]
    fn a_test_that_started_and_did_not_pass_has_failed() {
        let log = "running 4 tests\ntest a ... ok\ntest b ... FAILED\ntest c ... ";
        let failed = ["a", "b", "c", "d"].map(|name| has_failed(log, name));
        assert_eq!(failed, [false, true, true, false]);
    }
}

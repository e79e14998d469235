//! Tries the tests on a plain build, as they will be run, and formats them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::calls::Test;
use lab_model::{Omission, Omitted};
use lab_process::{Program, Refusal};
use lab_producer::isolation::Monitor;

use crate::confinement::{Confinement, bare_command};
use crate::explorer::Explorer;
use crate::linker::{self, Linker, Product};
use lab_producer::{Error, files};
use lab_rust_producer::Builder;

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// The compiled tests, and one environment in which they run.
struct Trial<'a> {
    confinement: &'a Confinement,
    program: &'a Path,
    folder: &'a Path,
    environment: fn(&Command) -> Program,
}

/// One run of the compiled tests.
struct Run {
    has_passed: bool,
    /// What it printed. After a crash, the last test that is named has no verdict.
    log: String,
    refusals: BTreeSet<Refusal>,
}

/// The positions of some tests that cannot be kept, and why.
type Rejected = (Vec<usize>, &'static str);

/// Returns the source of the tests, or the positions of those that do not pass.
pub(crate) fn prove(
    explorer: &Explorer,
    tests: &[Test],
) -> Result<Result<String, BTreeMap<usize, Omission>>, Error> {
    let (project, confinement) = (explorer.project, &*explorer.worker.confinement);
    project.progress.phase("trying the tests", None);
    project.cargo.stand_ins.take();
    let built = lab_rust_producer::build_plain(project)?;
    let edition = linker::package(project)?.edition.as_str();
    let features = features(project)?;
    let source = crate::calls::suite(
        &explorer.catalogue.library,
        edition == "2015",
        &features,
        tests,
    );
    let mut tried = source.clone();
    if confinement.rests_on_fence() {
        for test in tests {
            let start = format!("\nfn {}() {{", test.name);
            tried = tried.replace(
                &start,
                &format!("{start} assert!(__lab::filter_system_calls());"),
            );
        }
    }
    let linker = Linker::new(project, &built.artifacts)?;
    let rejected = match linker.compile("tests", &tried, Product::Tests(edition, &features))? {
        Err(lines) => Some((tests_on(&lines, &source), "it does not compile")),
        Ok(program) => try_out(confinement, &program, &project.cargo.folder, tests)
            .map_err(|cause| Error::start("the tests", cause))?,
    };
    let Some((failing, reason)) = rejected else {
        return Ok(Ok(format(project, edition, source)?));
    };
    if failing.is_empty() {
        return Err(Error::Instrumentation(format!(
            "the file of tests was written, but {reason}"
        )));
    }
    let omission = |at: usize| (at, Omission::new(Omitted::Test, &tests[at].name, reason));
    Ok(Err(failing.into_iter().map(omission).collect()))
}

/// The positions of the tests that hold these lines.
fn tests_on(lines: &BTreeSet<usize>, source: &str) -> Vec<usize> {
    let position = |line: &usize| {
        let before = source.lines().take(*line);
        before
            .filter(|text| *text == "#[test]")
            .count()
            .checked_sub(1)
    };
    lines.iter().filter_map(position).collect()
}

/// Runs the tests in an empty environment, and then in the user's. `None` if all can be kept.
fn try_out(
    confinement: &Confinement,
    program: &Path,
    folder: &Path,
    tests: &[Test],
) -> io::Result<Option<Rejected>> {
    let mut trial = Trial {
        environment: Program::isolated,
        confinement,
        program,
        folder,
    };
    if let Some(rejected) = trial.reject(tests, "it fails on the unchanged code")? {
        return Ok(Some(rejected));
    }
    trial.environment = Program::inheriting;
    trial.reject(tests, "its result depends on an environment variable")
}

impl Trial<'_> {
    /// `reason` is given for tests that fail. `None` if all can be kept.
    fn reject(&self, tests: &[Test], reason: &'static str) -> io::Result<Option<Rejected>> {
        let all = self.run(&[])?;
        if !all.has_passed {
            let fails = |at: &usize| {
                let rest = all.log.split_once(&format!("\ntest {} ", tests[*at].name));
                rest.is_some_and(|(_, rest)| {
                    !rest
                        .lines()
                        .next()
                        .is_some_and(|line| line.ends_with("... ok"))
                })
            };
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
            if !self
                .run(&["--exact", &test.name])?
                .refusals
                .is_subset(&usual)
            {
                refused.push(at);
            }
        }
        let reason = "it would write a file, send a signal or use the network";
        Ok(Some((refused, reason)))
    }

    fn run(&self, arguments: &[&str]) -> io::Result<Run> {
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

/// Those of the package that were asked for.
fn features(project: &Builder) -> Result<Vec<String>, Error> {
    let (package, selection) = (linker::package(project)?, &project.cargo.selection);
    let prefix = format!("{}/", package.name);
    let asked = selection
        .features
        .iter()
        .flat_map(|it| it.split([',', ' ']));
    let asked = Vec::from_iter(asked.map(|it| it.strip_prefix(&prefix).unwrap_or(it)));
    let is_on =
        |it: &&String| *it != "default" && (selection.all_features || asked.contains(&it.as_str()));
    Ok(package.features.keys().filter(is_on).cloned().collect())
}

/// By the project's own settings.
fn format(project: &Builder, edition: &str, source: String) -> Result<String, Error> {
    let manifest = linker::package(project)?.manifest_path.as_std_path();
    let file = manifest.with_file_name("lab-generated-tests.rs");
    files::write(&file, &source)?;
    let mut command = Command::new("rustfmt");
    command
        .current_dir(&project.cargo.folder)
        .args(["--edition", edition])
        .arg(&file);
    if !lab_process::output(&mut command).is_ok_and(|it| it.status.success()) {
        let advice = "rustfmt did not run, so long lines are not wrapped; try `rustup component add rustfmt`";
        project.progress.remark(advice);
    }
    let text = String::from_utf8_lossy(&files::read(&file)?).into_owned();
    files::remove(&file).map(|()| text)
}

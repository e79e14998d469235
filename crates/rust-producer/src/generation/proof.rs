//! Tries the tests on a plain build, as they will be run, and formats them.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use lab_api::Test;
use lab_model::{Omission, Omitted};
use lab_process::Child;

use super::explorer::Explorer;
use super::linker::{self, Linker, Product};
use crate::project::Project;
use crate::{Error, files};

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Their source, or the positions of those that do not pass.
pub(super) fn prove(
    explorer: &Explorer,
    tests: &[Test],
) -> Result<Result<String, BTreeMap<usize, Omission>>, Error> {
    let project = explorer.project;
    project.progress.phase("trying the tests", None);
    let built = crate::settle::build_plain(project)?;
    let edition = linker::package(project)?.edition.as_str();
    let features = features(project)?;
    let source = lab_api::suite(
        &explorer.catalogue.library,
        edition == "2015",
        &features,
        tests,
    );
    let linker = Linker::new(project, &built.libraries)?;
    let (failing, reason): (Vec<usize>, _) =
        match linker.compile("tests", &source, Product::Tests(edition, &features))? {
            Err(lines) => {
                let before = |line: &usize| {
                    source
                        .lines()
                        .take(*line)
                        .filter(|it| *it == "#[test]")
                        .count()
                };
                (
                    lines
                        .iter()
                        .filter_map(|it| before(it).checked_sub(1))
                        .collect(),
                    "it does not compile",
                )
            }
            Ok(program) => match run(&mut Command::new(program), project)? {
                None => return Ok(Ok(format(project, edition, source)?)),
                Some(log) => {
                    let fails = |at: &usize| {
                        let verdict = log.split_once(&format!("\ntest {} ", tests[*at].name));
                        verdict.is_some_and(|it| {
                            !it.1.lines().next().is_some_and(|it| it.ends_with("... ok"))
                        })
                    };
                    (
                        (0..tests.len()).filter(fails).collect(),
                        "it fails on the unchanged code",
                    )
                }
            },
        };
    if failing.is_empty() {
        return Err(Error::Instrumentation(format!(
            "the file of tests was written, but {reason}"
        )));
    }
    let omission = |at: usize| (at, Omission::new(Omitted::Test, &tests[at].name, reason));
    Ok(Err(failing.into_iter().map(omission).collect()))
}

/// Those of the package that were asked for.
fn features(project: &Project) -> Result<Vec<String>, Error> {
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

/// What the tests printed, unless all pass. After a crash, the last that is named has no verdict.
fn run(command: &mut Command, project: &Project) -> Result<Option<String>, Error> {
    let mut run = || {
        let mut log = lab_process::anonymous_file()?;
        command.args(["--test-threads=1", "--color=never"]);
        command
            .current_dir(&project.cargo.folder)
            .env("RUST_BACKTRACE", "0");
        command.env_remove("RUST_TEST_NOCAPTURE");
        let mut child = Child::spawn(command.stdout(log.try_clone()?).stderr(Stdio::null()), &[])?;
        let passed = child
            .wait_at_most(TIME_LIMIT)?
            .is_some_and(|it| it.success());
        let mut bytes = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut bytes)?;
        Ok((!passed).then(|| String::from_utf8_lossy(&bytes).into()))
    };
    run().map_err(|cause| Error::start("the tests", cause))
}

/// By the project's own settings.
fn format(project: &Project, edition: &str, source: String) -> Result<String, Error> {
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

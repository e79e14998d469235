//! Lists the tests of a build, and keeps those that pass on the unchanged code.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use cargo_metadata::{Artifact, Package, Target};
use lab_model::{Omission, Omitted, Outcome};
use rayon::prelude::*;

use crate::cargo::Launch;
use crate::error::last_lines;
use crate::project::Project;
use crate::{Error, Selection, files};

const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

pub(crate) struct Test {
    /// Its binary's name, and then the name that `cargo test` prints.
    pub name: String,
    pub binary: Arc<Binary>,
    /// The names that libtest is to run.
    pub cases: Vec<String>,
    /// How long it may take on the unchanged code.
    pub clock: Duration,
}

pub(crate) struct Binary {
    pub path: PathBuf,
    pub has_harness: bool,
    launch: Launch,
}

/// The usable tests, sorted by name, each with what its trial found.
pub(crate) struct Pool<T> {
    pub tests: Vec<(Test, T)>,
    pub omissions: Vec<Omission>,
}

/// Why a test is not in the pool.
pub(crate) enum Unfit {
    Ends(Outcome),
    Flaky,
}

impl Binary {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.launch.folder).env_clear();
        command.envs(self.launch.environment.iter().cloned());
        command
    }
}

/// Puts each selected test to a trial, in parallel.
pub(crate) fn gather<T: Send>(
    project: &Project,
    artifacts: &[Artifact],
    phase: &str,
    trial: impl Fn(&Test) -> Result<Result<T, Unfit>, Error> + Sync,
) -> Result<Pool<T>, Error> {
    let (tests, mut omissions) = list(project, artifacts)?;
    let progress = project.progress;
    progress.phase(phase, Some(tests.len() as u64));
    let trials = tests.par_iter().with_max_len(1).map(|test| {
        let result = trial(test);
        progress.advance(1);
        result
    });
    let trials: Vec<_> = trials.collect::<Result<_, _>>()?;
    let mut usable = Vec::new();
    for (test, trial) in tests.into_iter().zip(trials) {
        let reason = match trial {
            Ok(found) => {
                usable.push((test, found));
                continue;
            }
            Err(Unfit::Flaky) => "it is flaky",
            Err(Unfit::Ends(Outcome::Timeout)) => "it does not end in time (see --timeout)",
            Err(Unfit::Ends(Outcome::Memory)) => "it runs out of memory",
            Err(Unfit::Ends(Outcome::Crashed)) => "it crashes on the unchanged code",
            Err(Unfit::Ends(_)) => "it fails on the unchanged code",
        };
        omissions.push(Omission::new(Omitted::Test, test.name, reason));
    }
    if usable.is_empty() {
        let examples = omissions
            .iter()
            .take(5)
            .map(|it| format!("\n  {}: {}", it.name, it.reason));
        return Err(Error::Unusable(format!(
            "the subject has no passing test; make `cargo test --tests` pass at least one{}",
            examples.collect::<String>()
        )));
    }
    Ok(Pool {
        tests: usable,
        omissions,
    })
}

fn list(project: &Project, artifacts: &[Artifact]) -> Result<(Vec<Test>, Vec<Omission>), Error> {
    let selection = &project.cargo.selection;
    let clock = Duration::from_secs(selection.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into());
    let (mut tests, mut omissions, mut known) = (Vec::new(), Vec::new(), Vec::new());
    for (prefix, binary) in binaries(project, artifacts)? {
        let test = |name: String, cases| Test {
            name,
            binary: Arc::clone(&binary),
            cases,
            clock,
        };
        if !binary.has_harness {
            known.push((prefix.clone(), prefix.clone()));
            if is_selected(selection, &prefix, &prefix) {
                tests.push(test(prefix, Vec::new()));
            }
            continue;
        }
        let ignored = cases(&binary, &["--ignored"])?;
        let mut runnable = Vec::new();
        for case in cases(&binary, &[])? {
            let name = format!("{prefix}::{case}");
            known.push((name.clone(), case.clone()));
            match is_selected(selection, &name, &case) {
                true if ignored.contains(&case) => {
                    omissions.push(Omission::new(Omitted::Test, name, "it is ignored"));
                }
                true if selection.together => runnable.push(case),
                true => tests.push(test(name, vec![case])),
                false => {}
            }
        }
        tests.extend((!runnable.is_empty()).then(|| test(prefix, runnable)));
    }
    let is_idle = |filter: &&String| {
        !known
            .iter()
            .any(|(name, case)| matches(selection, filter, name, case))
    };
    if let (Some(filter), Some((_, example))) =
        (selection.tests.iter().find(is_idle), known.first())
    {
        return Err(Error::Input(format!(
            "`{filter}` matches no test; name one such as {example}"
        )));
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    omissions.sort();
    Ok((tests, omissions))
}

fn is_selected(selection: &Selection, name: &str, case: &str) -> bool {
    let any = |filters: &[String]| filters.iter().any(|it| matches(selection, it, name, case));
    (selection.tests.is_empty() || any(&selection.tests)) && !any(&selection.skip_tests)
}

/// As under `cargo test`, a filter sees libtest's name. A name from our reports works too.
fn matches(selection: &Selection, filter: &str, name: &str, case: &str) -> bool {
    filter == name || filter == case || !selection.exact && case.contains(filter)
}

/// The test binaries of the selected packages, each with the start of its tests' names.
fn binaries(
    project: &Project,
    artifacts: &[Artifact],
) -> Result<Vec<(String, Arc<Binary>)>, Error> {
    let found = artifacts.iter().filter_map(|artifact| {
        let mut packages = project.packages.iter();
        let package = packages.find(|it| it.id == artifact.package_id)?;
        Some((
            package,
            &artifact.target,
            artifact.executable.as_ref()?.as_std_path(),
        ))
    });
    let found: Vec<(&Package, &Target, _)> = found.collect();
    let launches = project
        .cargo
        .launches(&found.iter().map(|it| it.2).collect::<Vec<_>>())?;
    let mut binaries = Vec::new();
    for ((package, target, path), launch) in found.into_iter().zip(launches) {
        let (table, folder) = match () {
            _ if target.is_test() => ("test", "tests/"),
            _ if target.is_bin() => ("bin", "bin/"),
            _ if target.is_example() => ("example", "examples/"),
            _ if target.is_bench() => ("bench", "benches/"),
            _ => ("lib", ""),
        };
        let prefix = match (project.packages.len(), folder) {
            (1, _) | (_, "") => format!("{folder}{}", target.name),
            _ => format!("{}/{folder}{}", package.name, target.name),
        };
        let binary = Binary {
            path: path.into(),
            has_harness: has_harness(package, table, &target.name)?,
            launch,
        };
        binaries.push((prefix, Arc::new(binary)));
    }
    binaries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(binaries)
}

/// Cargo's metadata does not tell, so the manifest must.
fn has_harness(package: &Package, table: &str, name: &str) -> Result<bool, Error> {
    let manifest = files::read_toml(package.manifest_path.as_ref())?;
    let is_named = |it: &&toml::Value| it.get("name").and_then(toml::Value::as_str) == Some(name);
    let entry = match manifest.get(table) {
        Some(toml::Value::Array(entries)) => entries.iter().find(is_named),
        library => library,
    };
    Ok(entry
        .and_then(|it| it.get("harness")?.as_bool())
        .unwrap_or(true))
}

fn cases(binary: &Binary, options: &[&str]) -> Result<Vec<String>, Error> {
    let output = lab_process::output(
        binary
            .command()
            .args(["--list", "--format=terse"])
            .args(options),
    );
    let output = output.map_err(Error::file("run", &binary.path))?;
    if !output.status.success() {
        let report = last_lines(&output.stderr);
        return Err(Error::Unusable(format!(
            "a test binary cannot list its tests; make `cargo test -- --list` work:\n{report}"
        )));
    }
    let listing = String::from_utf8_lossy(&output.stdout);
    let names = listing
        .lines()
        .filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(String::from).collect())
}

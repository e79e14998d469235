//! Lists the tests of a build.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use cargo_metadata::{Artifact, Package, Target};
use lab_model::{Omission, Omitted};
use lab_runtime::layout::CASE_BYTES;

use crate::build::Builder;
use crate::build::doctests;
use crate::build::embedded;
use crate::cargo::Launch;
use crate::project::members::Member;
use lab_producer::last_lines;
use lab_producer::{Error, files};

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
    pub harness: Harness,
    pub launch: Launch,
    pub target: TestTarget,
}

/// A test binary, as cargo's flags name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestTarget {
    /// The name of its package.
    pub package: String,
    /// The flag that selects it, without its dashes.
    pub kind: &'static str,
    /// The value of that flag, if it takes one.
    pub name: Option<String>,
}

impl TestTarget {
    /// The kind of doctests.
    pub const DOC: &str = "doc";

    pub(crate) fn new(package: &Package, kind: &'static str, name: Option<&str>) -> Self {
        Self {
            package: package.name.to_string(),
            name: name.map(String::from),
            kind,
        }
    }
}

/// Who gives the verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Harness {
    Libtest,
    /// A doctest, or a target with `harness = false`.
    ExitCode {
        should_fail: bool,
    },
}

/// A test before it is selected.
pub(crate) struct Case<'a> {
    pub member: &'a Member,
    /// What its name starts with in our reports.
    pub prefix: String,
    /// What `cargo test` calls it, if it is not the whole binary.
    pub name: Option<String>,
    /// What runs it, or why nothing does.
    pub binary: Result<Arc<Binary>, &'static str>,
    /// What the compiler said, if it fails under `cargo test` before it runs.
    pub failure: Option<String>,
}

impl Binary {
    pub fn command(&self) -> Command {
        let words = [&self.launch.runner[..], &[self.path.clone().into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command.current_dir(&self.launch.folder).env_clear();
        command.envs(self.launch.environment.iter().cloned());
        command
    }
}

/// The selected tests, sorted by name, and those of them that cannot run.
pub(crate) fn list_tests(
    project: &Builder,
    artifacts: &[Artifact],
) -> Result<(Vec<Test>, Vec<Omission>), Error> {
    let mut cases = binary_cases(project, artifacts)?;
    if project.cargo.builds_doctests {
        project.progress.phase("building doctests", None);
        cases.extend(doctests::build(project)?);
    }
    embedded::remove_twins(project)?;
    cases.retain(|it| it.member.is_tested);
    let asked = &project.asked;
    let is_idle = |filter: &&String| {
        !cases
            .iter()
            .any(|it| asked.matches_test(filter, &it.full_name(), it.own_name()))
    };
    if let Some(filter) = asked
        .tests
        .iter()
        .find(is_idle)
        .filter(|_| !cases.is_empty())
    {
        let names: Vec<String> = cases.iter().map(|it| it.own_name().into()).collect();
        return Err(Error::unmatched(filter, "test", &names));
    }
    let (mut tests, mut omissions) = (Vec::<Test>::new(), project.doctests.left_out.clone());
    for case in cases {
        let (name, selection) = (case.full_name(), &case.member.selection);
        match case.binary.clone() {
            _ if !selection.takes_test(&name, case.own_name()) => {}
            Err(reason) => omissions.push(Omission {
                failure: case.failure,
                ..Omission::new(Omitted::Test, name, reason)
            }),
            Ok(binary) => match tests.last_mut() {
                Some(last) if selection.together && Arc::ptr_eq(&last.binary, &binary) => {
                    last.cases.extend(case.name)
                }
                _ => tests.push(Test {
                    name: if selection.together && binary.harness == Harness::Libtest {
                        case.prefix
                    } else {
                        name
                    },
                    cases: Vec::from_iter(case.name),
                    clock: Duration::from_secs(
                        selection
                            .timeout
                            .unwrap_or(DEFAULT_TIMEOUT_SECONDS)
                            .max(1)
                            .into(),
                    ),
                    binary,
                }),
            },
        }
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((tests, omissions))
}

impl Test {
    /// Its name in libtest, if it is one test of that, and the name fits into a session.
    pub fn only_case(&self) -> Option<&str> {
        match &self.cases[..] {
            [case] if self.binary.harness == Harness::Libtest && case.len() <= CASE_BYTES => {
                Some(case)
            }
            _ => None,
        }
    }
}

impl Case<'_> {
    fn own_name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.prefix)
    }

    pub fn full_name(&self) -> String {
        (self.name.iter()).fold(self.prefix.clone(), |prefix, name| {
            format!("{prefix}::{name}")
        })
    }
}

fn binary_cases<'a>(project: &'a Builder, artifacts: &[Artifact]) -> Result<Vec<Case<'a>>, Error> {
    let found = artifacts.iter().filter_map(|artifact| {
        let member = project
            .members
            .iter()
            .find(|it| it.package.id == artifact.package_id)?;
        let is_wanted = !member.selection.takes_only_library() || kind(&artifact.target).0 == "lib";
        let path = artifact.executable.as_ref()?.as_std_path();
        (member.is_tested && !member.is_proc_macro() && is_wanted).then_some((
            member,
            &artifact.target,
            path,
        ))
    });
    let found: Vec<(&Member, &Target, _)> = found.collect();
    let paths: Vec<_> = found.iter().map(|it| it.2).collect();
    let mut cases = Vec::new();
    for ((member, target, path), launch) in found.iter().zip(project.cargo.launches(&paths)?) {
        let (table, folder) = kind(target);
        let prefix = match (project.members.len(), folder) {
            (1, _) => format!("{folder}{}", target.name),
            (_, "") if target.name == member.package.name.replace('-', "_") => target.name.clone(),
            _ => format!("{}/{folder}{}", member.package.name, target.name),
        };
        let own_name = (table != "lib").then_some(target.name.as_str());
        let binary = Arc::new(Binary {
            harness: harness(&member.package, table, &target.name)?,
            target: TestTarget::new(&member.package, table, own_name),
            path: path.into(),
            launch,
        });
        let case = |name, binary| Case {
            prefix: prefix.clone(),
            member,
            name,
            binary,
            failure: None,
        };
        if binary.harness != Harness::Libtest {
            cases.push(case(None, Ok(binary)));
            continue;
        }
        let ignored: HashSet<String> = names(project, &binary, &["--ignored"])?
            .into_iter()
            .collect();
        for name in names(project, &binary, &[])? {
            let binary = (!ignored.contains(&name)).then(|| Arc::clone(&binary));
            cases.push(case(Some(name), binary.ok_or("it is ignored")));
        }
    }
    cases.sort_by(|a, b| a.prefix.cmp(&b.prefix));
    Ok(cases)
}

/// A target's table in the manifest, and what the names of its tests start with.
fn kind(target: &Target) -> (&'static str, &'static str) {
    match () {
        _ if target.is_test() => ("test", "tests/"),
        _ if target.is_bin() => ("bin", "bin/"),
        _ if target.is_example() => ("example", "examples/"),
        _ if target.is_bench() => ("bench", "benches/"),
        _ => ("lib", ""),
    }
}

/// Cargo's metadata does not tell, so the manifest must.
fn harness(package: &Package, table: &str, name: &str) -> Result<Harness, Error> {
    let manifest = files::read_toml(package.manifest_path.as_ref())?;
    let is_named = |it: &&toml::Value| it.get("name").and_then(toml::Value::as_str) == Some(name);
    let entry = match manifest.get(table) {
        Some(toml::Value::Array(entries)) => entries.iter().find(is_named),
        library => library,
    };
    Ok(match entry.and_then(|it| it.get("harness")?.as_bool()) {
        Some(false) => Harness::ExitCode { should_fail: false },
        _ => Harness::Libtest,
    })
}

fn names(project: &Builder, binary: &Binary, options: &[&str]) -> Result<Vec<String>, Error> {
    let mut command = binary.command();
    command.args(["--list", "--format=terse"]).args(options);
    let output = project
        .cargo
        .bulk
        .guard(|run| run(&mut command, &[]).map_err(Error::file("run", &binary.path)))?;
    if !output.status.success() {
        let report = last_lines(&output.stderr);
        let message = "a test binary cannot list its tests, as for `cargo test -- --list`";
        return Err(Error::Unusable(format!("{message}:\n{report}")));
    }
    let listing = String::from_utf8_lossy(&output.stdout);
    // `cargo test` runs a `#[bench]` function once, as a test.
    let entries = listing.lines().filter_map(|line| line.rsplit_once(": "));
    let tests = entries.filter(|(_, kind)| ["test", "bench", "benchmark"].contains(kind));
    Ok(tests.map(|(name, _)| name.into()).collect())
}

//! Lists the tests of a build.

use std::collections::HashSet;
use std::sync::Arc;

use cargo_metadata::{Artifact, Package, Target};
use lab_model::{Omission, Omitted};
use lab_producer::{Error, files, last_lines, pool};

use super::builder::Builder;
use super::doctests;
use super::test_binary::{
    Binary, Case, Harness, LISTING_OPTIONS, Listing, Test, TestTarget, parse_listing,
};
use crate::cargo::{target_kind, tests_target};
use crate::project::members::Member;

/// Lists the selected tests of the built binaries, and builds the doctests if they are wanted. Returns the tests,
/// sorted by name, and an omission for each selected test that cannot run.
pub(crate) fn list_tests(
    builder: &Builder,
    artifacts: &[Artifact],
    wants_doctests: bool,
) -> Result<(Vec<Test>, Vec<Omission>), Error> {
    let (mut cases, listings) = binary_cases(builder, artifacts)?;
    cases.extend(builder.compile_only_cases(artifacts, &cases, &listings));
    // A filter that matches only doctests would be taken for a typo without them.
    if builder.cargo.builds_doctests && (wants_doctests || !builder.asked.tests.is_empty()) {
        builder.progress.phase("building doctests", None);
        let mut doctests = doctests::build(builder)?;
        // Under `--ignored`, only the ignored ones are left, to be named as omissions.
        doctests.retain(|case| !case.member.selection.ignored || case.binary.is_err());
        cases.extend(doctests);
    }
    builder.pristine_copies.borrow().remove()?;
    cases.retain(|case| case.member.is_tested);
    let asked = &builder.asked;
    for filter in &asked.tests {
        let matches = |case: &Case| asked.matches_test(filter, &case.full_name(), case.own_name());
        if !cases.is_empty() && !cases.iter().any(matches) {
            let names = Vec::from_iter(cases.iter().map(|case| case.own_name().into()));
            return Err(Error::unmatched(filter, "test", &names));
        }
    }
    let (mut tests, mut omissions) = (Vec::<Test>::new(), builder.doctests.left_out.clone());
    for case in cases {
        let (name, selection) = (case.full_name(), &case.member.selection);
        if !selection.takes_test(&name, case.own_name()) {
            continue;
        }
        let binary = match case.binary {
            Ok(binary) => binary,
            Err(reason) => {
                let mut omission = Omission::new(Omitted::Test, name, reason);
                omission.failure = case.failure;
                omissions.push(omission);
                continue;
            }
        };
        if selection.together
            && let Some(last) = tests.last_mut()
            && Arc::ptr_eq(&last.binary, &binary)
        {
            last.cases.extend(case.name);
            continue;
        }
        let is_whole_binary = selection.together && binary.harness == Harness::Libtest;
        tests.push(Test {
            name: if is_whole_binary { case.prefix } else { name },
            cases: Vec::from_iter(case.name),
            clock: pool::timeout(selection),
            binary,
        });
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((tests, omissions))
}

/// The tests in the built test binaries, sorted by binary, and the listings of those binaries to
/// which a proc macro may add tests.
fn binary_cases<'a>(
    builder: &'a Builder,
    artifacts: &[Artifact],
) -> Result<(Vec<Case<'a>>, Vec<Arc<Listing>>), Error> {
    let mut found = Vec::new();
    for artifact in artifacts {
        let mut members = builder.members.iter();
        if let Some(member) = members.find(|member| member.package.id == artifact.package_id)
            && let Some(path) = &artifact.executable
            && member.is_tested
            && artifact.profile.test
            && takes(member, &artifact.target)
        {
            found.push((member, &artifact.target, path.as_std_path()));
        }
    }
    if found.is_empty() {
        return Ok((Vec::new(), Vec::new()));
    }
    let paths = Vec::from_iter(found.iter().map(|(.., path)| *path));
    let launches = builder
        .bulk
        .guard(|run| builder.cargo.launches(&paths, run))?;
    let (mut cases, mut listings) = (Vec::new(), Vec::new());
    for ((member, target, path), mut launch) in found.into_iter().zip(launches) {
        builder.add_served_macros(&mut launch);
        let (prefix, test_target) = names_of(builder, member, target);
        let mut binary = Binary {
            harness: harness(&member.package, test_target.kind, &target.name)?,
            target: test_target,
            path: path.into(),
            runs_ignored: false,
            listing: None,
            launch,
        };
        let case = |name, binary| Case {
            prefix: prefix.clone(),
            member,
            name,
            binary,
            failure: None,
        };
        if binary.harness != Harness::Libtest {
            cases.push(case(None, Ok(binary.into())));
            continue;
        }
        let ignored = HashSet::<String>::from_iter(names(builder, &binary, &["--ignored"])?);
        let all = names(builder, &binary, &[])?;
        binary.runs_ignored = member.selection.takes_ignored();
        if builder.measures_macro_code() && !member.selection.ignored {
            let runs = |name: &&String| binary.runs_ignored || !ignored.contains(*name);
            let listing = Arc::new(Listing {
                known: all.iter().filter(runs).cloned().collect(),
                binary: binary.clone(),
                prefix: prefix.clone(),
                selection: member.selection.clone(),
            });
            binary.listing = Some(Arc::clone(&listing));
            listings.push(listing);
        }
        let binary = Arc::new(binary);
        for name in all {
            let is_ignored = ignored.contains(&name);
            if member.selection.ignored && !is_ignored {
                continue;
            }
            let runs = !is_ignored || binary.runs_ignored;
            let binary = runs.then(|| Arc::clone(&binary));
            cases.push(case(Some(name), binary.ok_or(pool::IGNORED)));
        }
    }
    cases.sort_by(|a, b| a.prefix.cmp(&b.prefix));
    Ok((cases, listings))
}

/// The start of the names of a target's tests in reports, and what cargo's flags call the target.
pub(super) fn names_of(
    builder: &Builder,
    member: &Member,
    target: &Target,
) -> (String, TestTarget) {
    let table = target_kind(target);
    let folder = prefix_of(table);
    let prefix = match (builder.members.len(), folder) {
        (1, _) => format!("{folder}{}", target.name),
        (_, "") if target.name == member.package.name.replace('-', "_") => target.name.clone(),
        _ => format!("{}/{folder}{}", member.package.name, target.name),
    };
    let own_name = (table != "lib").then_some(target.name.as_str());
    (prefix, TestTarget::new(&member.package, table, own_name))
}

/// Whether the tests of a built target are run. A member's own settings may take fewer targets than
/// are built for the workspace.
pub(super) fn takes(member: &Member, target: &Target) -> bool {
    let selection = &member.selection;
    !selection.names_binaries() && !selection.doc || tests_target(selection, target)
}

/// The prefix that reports give to the tests of a kind of target.
fn prefix_of(kind: &str) -> &'static str {
    match kind {
        "test" => "tests/",
        "bin" => "bin/",
        "example" => "examples/",
        "bench" => "benches/",
        _ => "",
    }
}

/// Reads from the manifest whether a target has `harness = false`, as the metadata do not tell.
fn harness(package: &Package, table: &str, name: &str) -> Result<Harness, Error> {
    let manifest = files::read_toml(package.manifest_path.as_ref())?;
    let is_named =
        |entry: &&toml::Value| entry.get("name").and_then(toml::Value::as_str) == Some(name);
    let entry = match manifest.get(table) {
        Some(toml::Value::Array(entries)) => entries.iter().find(is_named),
        library => library,
    };
    Ok(
        match entry.and_then(|entry| entry.get("harness")?.as_bool()) {
            Some(false) => Harness::ExitCode { should_fail: false },
            _ => Harness::Libtest,
        },
    )
}

fn names(builder: &Builder, binary: &Binary, options: &[&str]) -> Result<Vec<String>, Error> {
    let mut command = binary.command();
    command.args(LISTING_OPTIONS).args(options);
    let output = builder
        .bulk
        .guard(|run| run(&mut command, &[]).map_err(Error::file("run", &binary.path)))?;
    if !output.status.success() {
        let report = last_lines(&output.stderr);
        let message = "a test binary cannot list its tests, as for `cargo test -- --list`";
        return Err(Error::Unusable(format!("{message}:\n{report}")));
    }
    Ok(parse_listing(&String::from_utf8_lossy(&output.stdout)))
}

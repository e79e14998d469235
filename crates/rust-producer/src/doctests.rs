//! Builds each doctest into a binary of its own, or counts those that are left out.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lab_model::{Omission, Omitted};

use crate::cargo::{Launch, RECORDED};
use crate::harness::{Binary, Case, Harness};
use crate::project::Project;
use crate::{Error, TestTarget, files};

const NOT_RUN: &str = "rustdoc does not run it as a binary";
/// The words after a fence that leave a block a doctest that runs.
const RUNNING: [&str; 5] = [
    "rust",
    "should_panic",
    "edition",
    "test_harness",
    "standalone_crate",
];

/// Rustdoc runs each doctest through our recorder, which fails and prints the binary's path. So a
/// failure tells the name of that binary, and a recorded test that passes is a `should_panic`.
pub(crate) fn build<'a>(project: &'a Project) -> Result<Vec<Case<'a>>, Error> {
    let folder = project.cargo.scratch.join("doctests");
    files::remove(&folder)?;
    let output = project.cargo.record_doctests(&folder)?;
    let mut failing: HashMap<&str, BTreeSet<PathBuf>> = HashMap::new();
    for section in output.split("\n---- ").skip(1) {
        let name = section.split_once(" stdout ----").map(|it| it.0);
        let path = section.lines().find_map(|line| line.strip_prefix(RECORDED));
        if let Some((name, path)) = name.zip(path) {
            failing.entry(name).or_default().insert(path.into());
        }
    }
    let built = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut unclaimed: BTreeSet<PathBuf> = built.map(|it| it.path().join("rust_out")).collect();
    unclaimed.retain(|it| {
        Launch::recorded(it).is_some() && !failing.values().any(|paths| paths.contains(it))
    });
    let results = output
        .lines()
        .filter_map(|it| it.strip_prefix("test ")?.rsplit_once(" ... "));
    // They come in the order in which they end.
    let mut results: Vec<(&str, &str)> = results.collect();
    results.sort();
    let (mut cases, mut namesakes) = (Vec::new(), HashMap::new());
    for (name, result) in results {
        let file = project
            .workspace
            .join(name.split(" - ").next().unwrap_or_default());
        let file = project.sources.files.iter().find(|it| it.path == file);
        let member = file.map(|it| &project.members[it.member]);
        let Some(member) = member.or(project.members.iter().find(|it| it.is_tested)) else {
            continue;
        };
        let target = TestTarget::new(
            &member.package,
            TestTarget::DOC,
            None,
            &project.cargo.selection,
        );
        let binary = match result {
            "FAILED" => (failing.get_mut(name).and_then(BTreeSet::pop_first))
                .map_or(Err("it does not compile"), |it| binary(it, false, target)),
            "ok" if name.ends_with(" - compile") || name.ends_with(" - compile fail") => {
                continue;
            }
            "ok" => claim(&mut unclaimed, name).map_or(Err(NOT_RUN), |it| binary(it, true, target)),
            _ => Err("it is ignored"),
        };
        // A macro can give several doctests one name.
        let name = match *namesakes.entry(name).and_modify(|it| *it += 1).or_insert(1) {
            1 => name.into(),
            number => format!("{name} #{number}"),
        };
        cases.extend(member.selection.doctests.then(|| Case {
            prefix: "doc".into(),
            name: Some(name),
            member,
            binary,
        }));
    }
    Ok(cases)
}

/// Counts by the look of the comments, as asking rustdoc takes longer than many a measurement.
pub(crate) fn left_out(project: &Project) -> Vec<Omission> {
    let mut omissions = Vec::new();
    for file in project.sources.files.iter().filter(|it| !it.is_test_only) {
        let member = &project.members[file.member];
        let has_doctests = member.package.targets.iter().any(|it| it.doctest);
        if member.is_tested && has_doctests && !member.selection.doctests {
            let lines = fences(&file.source.text, &file.path);
            let omission =
                Omission::new(Omitted::Test, "doctests", "it is a doctest; add --doctests");
            omissions.extend(
                lines
                    .first()
                    .map(|&line| omission.at(&file.name, line, lines.len() as u32)),
            );
        }
    }
    omissions
}

fn binary(
    path: PathBuf,
    should_fail: bool,
    target: TestTarget,
) -> Result<Arc<Binary>, &'static str> {
    Ok(Arc::new(Binary {
        launch: Launch::recorded(&path).ok_or(NOT_RUN)?,
        harness: Harness::ExitCode { should_fail },
        path,
        target,
    }))
}

/// Rustdoc calls the folder of `src/a.rs - f (line 7)` `src_a_rs_7_0`.
fn claim(unclaimed: &mut BTreeSet<PathBuf>, name: &str) -> Option<PathBuf> {
    let file = name
        .split(" - ")
        .next()?
        .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let line = name.rsplit_once("(line ")?.1.split(')').next()?;
    let start = format!("{file}_{line}_");
    let is_it = |path: &&PathBuf| {
        path.iter()
            .rev()
            .nth(1)
            .is_some_and(|it| it.to_string_lossy().starts_with(&start))
    };
    let path = unclaimed.iter().find(is_it)?.clone();
    unclaimed.take(&path)
}

/// The line of each block of a file's documentation that would run as a doctest.
fn fences(text: &str, path: &Path) -> Vec<u32> {
    let (mut lines, mut is_inside, mut is_block_comment) = (Vec::new(), false, false);
    for (line, number) in text.lines().map(str::trim_start).zip(1..) {
        is_block_comment |= line.starts_with("/**") || line.starts_with("/*!");
        let included = line
            .split_once("doc = include_str!(\"")
            .and_then(|it| it.1.split('"').next());
        let documentation = match (
            included,
            line.strip_prefix("///").or(line.strip_prefix("//!")),
        ) {
            (Some(file), _) => {
                std::fs::read_to_string(path.with_file_name(file)).unwrap_or_default()
            }
            (None, None) if is_block_comment => line.trim_start_matches('*').into(),
            (None, comment) => comment.unwrap_or_default().into(),
        };
        is_block_comment &= !line.contains("*/");
        for fence in documentation
            .lines()
            .filter_map(|it| it.trim_start().strip_prefix("```"))
        {
            let mut words = fence.split([',', ' ', '`']).filter(|it| !it.is_empty());
            is_inside = !is_inside;
            if is_inside && words.all(|word| RUNNING.iter().any(|it| word.starts_with(it))) {
                lines.push(number);
            }
        }
    }
    lines
}

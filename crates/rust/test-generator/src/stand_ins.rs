//! Keeps the values of the user's variables out of the library that the search calls.
//!
//! `env!` or a build script can compile a value in, and a call could then return it in any form.
//! Such a library is built again, with a stand-in for each of those variables. Only the trial of the
//! tests has the real values, and it drops a test that depends on one.

use std::collections::BTreeMap;
use std::path::Path;

use lab_syntax::Rewrite;
use walkdir::WalkDir;

use crate::confinement::LIBRARY_PATH;
use lab_producer::Error;
use lab_rust_producer::Builder;
use lab_rust_producer::Member;
use lab_rust_producer::{Compiled, compile_and_withdraw};

/// The build itself needs the real values of these.
const NEEDED_TO_BUILD: [&str; 14] = [
    "CARGO",
    "CARGO_BUILD_TARGET",
    "CARGO_HOME",
    "HOME",
    LIBRARY_PATH,
    "PATH",
    "RUSTC",
    "RUSTC_WRAPPER",
    "RUSTDOC",
    "RUSTFLAGS",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "RUSTUP_TOOLCHAIN_SOURCE",
    "TMPDIR",
];
/// A shorter value could be in a build script's output by chance.
const SHORTEST_RECOGNISED: usize = 6;

/// Builds the instrumented library, with no value of a variable in it that can be replaced.
pub(crate) fn settle<R: Rewrite>(
    project: &Builder,
    what: &str,
    prepare: impl Fn() -> Result<Vec<R>, Error>,
) -> Result<(Compiled, Vec<R>), Error> {
    let cargo = &project.cargo;
    let mut built = compile_and_withdraw(project, what, &prepare)?;
    loop {
        let mut found = compiled_in(project);
        found.retain(|name, _| {
            !NEEDED_TO_BUILD.contains(&name.as_str())
                && !cargo.stand_ins.borrow().contains_key(name)
        });
        if found.is_empty() {
            return Ok(built);
        }
        let names = Vec::from_iter(found.keys().map(String::as_str)).join(", ");
        project.progress.remark(&format!(
            "the build compiles in {names}, so the search runs on one with made-up values"
        ));
        for (name, value) in found {
            cargo.stand_ins.borrow_mut().insert(name, stand_in(&value));
        }
        // Cargo does not run a build script again for a variable that the script has not declared.
        cargo.clean()?;
        built = match compile_and_withdraw(project, what, &prepare) {
            Err(Error::Build(report)) => Err(Error::Unusable(format!(
                "it does not build with made-up values for {names}, and the real ones must not \
                 get into a test:\n{report}\nRun lab without those variables."
            ))),
            other => other,
        }?;
    }
}

/// The real values that a call could still return. No result that holds one may be shown.
pub(crate) fn remaining_values(project: &Builder) -> Vec<String> {
    let mut values = Vec::from_iter(compiled_in(project).into_values());
    values.extend(std::env::var(LIBRARY_PATH));
    values.retain(|value| value.len() > 1);
    values
}

/// The user's variables whose real values the last build has compiled in.
fn compiled_in(project: &Builder) -> BTreeMap<String, String> {
    let (read_by_compiler, made_by_scripts) = build_records(project);
    let mut found = BTreeMap::new();
    for (name, value) in user_variables(project) {
        let escaped = value.replace('\\', "\\\\");
        let escaped = escaped.replace('\n', "\\n").replace('\r', "\\r");
        if read_by_compiler.contains(&format!("# env-dep:{name}={escaped}\n"))
            || value.len() >= SHORTEST_RECOGNISED && made_by_scripts.contains(&value)
        {
            found.insert(name, value);
        }
    }
    found
}

/// Those of our environment, and those that cargo's configuration outside the project sets.
fn user_variables(project: &Builder) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let [name, value] = [name, value].map(|text| text.to_string_lossy().into_owned());
        variables.insert(name, value);
    }
    for entry in &project.cargo.toolchain.variables {
        if !entry.is_path && !entry.root.starts_with(&project.original) {
            variables.insert(entry.name.clone(), entry.value.clone());
        }
    }
    variables
}

/// The text of the compiler's dep-info files, and that of the variables and files which build
/// scripts have made for it. Of files, only those of the workspace's own scripts count.
fn build_records(project: &Builder) -> (String, String) {
    let text = |path: &Path| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    let (mut read, mut made) = (String::new(), String::new());
    for compilation in project.cargo.compilations() {
        read += &text(&compilation.dep_info());
        let is_own = |member: &Member| {
            member.package.manifest_path.with_file_name("") == compilation.package
        };
        if let Some(folder) = &compilation.script_output
            && project.members.iter().any(is_own)
        {
            let entries = WalkDir::new(folder).into_iter().flatten();
            made.extend(entries.map(|entry| text(entry.path())));
        }
    }
    let variables = user_variables(project);
    // A variable that the code reads and that is not ours or cargo's comes from a build script.
    for line in read
        .lines()
        .filter_map(|line| line.strip_prefix("# env-dep:"))
    {
        if let Some((name, value)) = line.split_once('=')
            && !name.starts_with("CARGO")
            && name != "OUT_DIR"
            && variables.get(name).map(String::as_str) != Some(value)
        {
            made.extend([value, "\n"]);
        }
    }
    // The paths of our copy hold the user's name and home folder.
    let scratch = project.cargo.scratch.to_string_lossy();
    (read, made.replace(&*scratch, ""))
}

/// A number stays a number, as a `const` may parse it.
fn stand_in(value: &str) -> &'static str {
    match value.parse::<u64>() {
        Ok(1) => "2",
        Ok(_) => "1",
        Err(_) => "made-up",
    }
}

//! Keeps the values of the user's environment variables out of the library that the search calls.
//!
//! `env!` or a build script can compile a value in, and a call could then return it in any form.
//! Such a library is built again, with a placeholder for each of those variables. Only the final
//! run of the tests has the real values, and a test that depends on one is dropped.

use std::collections::BTreeMap;
use std::path::Path;

use lab_producer::Error;
use lab_rust_producer::{Builder, Compiled, Member, compile_and_withdraw};
use lab_syntax::Rewrite;
use walkdir::WalkDir;

pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// The environment variables that get no placeholder, as the build itself needs their real values.
#[rustfmt::skip]
const NEEDED_TO_BUILD: [&str; 14] = [
    "CARGO", "CARGO_BUILD_TARGET", "CARGO_HOME", "HOME", LIBRARY_PATH, "PATH", "RUSTC",
    "RUSTC_WRAPPER", "RUSTDOC", "RUSTFLAGS", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
    "RUSTUP_TOOLCHAIN_SOURCE", "TMPDIR",
];
/// The least length of an environment variable's value that is sought in a build script's output. A
/// shorter one may match by chance.
const SHORTEST_RECOGNISED: usize = 6;

/// Builds the library as `prepare` instruments it. If that compiles in the value of one of the
/// user's environment variables, it is built again with a placeholder for the value.
pub fn build_with_placeholders<R: Rewrite>(
    builder: &Builder,
    what: &str,
    prepare: impl Fn() -> Result<Vec<R>, Error>,
) -> Result<(Compiled, Vec<R>), Error> {
    let cargo = &builder.cargo;
    let mut built = compile_and_withdraw(builder, what, &prepare)?;
    loop {
        let mut found = compiled_in(builder);
        found.retain(|name, _| {
            !NEEDED_TO_BUILD.contains(&name.as_str())
                && !cargo.stand_ins.borrow().contains_key(name)
        });
        if found.is_empty() {
            return Ok(built);
        }
        let names = Vec::from_iter(found.keys().map(String::as_str)).join(", ");
        tracing::debug!(names, "building again with placeholders for these");
        builder.progress.remark(&format!(
            "the build compiles in {names}, so the search runs on one with made-up values"
        ));
        for (name, value) in found {
            let value = placeholder(&value);
            cargo.stand_ins.borrow_mut().insert(name, value);
        }
        // Cargo does not run a build script again for a variable that the script has not declared.
        cargo.clean()?;
        built = match compile_and_withdraw(builder, what, &prepare) {
            Err(Error::Build(report)) => Err(Error::Unusable(format!(
                "it does not build with made-up values for {names}, and the real ones must not \
                 get into a test:\n{report}\nRun lab without those variables."
            ))),
            other => other,
        }?;
    }
}

/// Lists the real values of environment variables that a call could return, to be hidden.
pub fn remaining_values(builder: &Builder) -> Vec<String> {
    let mut values = Vec::from_iter(compiled_in(builder).into_values());
    values.extend(std::env::var(LIBRARY_PATH));
    values.retain(|value| value.len() > 1);
    values
}

/// Finds the user's environment variables whose real values the last build has compiled in.
fn compiled_in(builder: &Builder) -> BTreeMap<String, String> {
    let (read_by_compiler, made_by_scripts) = build_records(builder);
    let mut found = user_variables(builder);
    found.retain(|name, value| {
        let escaped = value.replace('\\', "\\\\");
        let escaped = escaped.replace('\n', "\\n").replace('\r', "\\r");
        read_by_compiler.contains(&format!("# env-dep:{name}={escaped}\n"))
            || value.len() >= SHORTEST_RECOGNISED && made_by_scripts.contains(&*value)
    });
    found
}

/// Lists lab's environment variables, and those set by cargo configuration outside the project.
fn user_variables(builder: &Builder) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let [name, value] = [name, value].map(|text| text.to_string_lossy().into_owned());
        variables.insert(name, value);
    }
    for entry in &builder.cargo.toolchain.variables {
        if !entry.is_path && !entry.root.starts_with(&builder.original) {
            variables.insert(entry.name.clone(), entry.value.clone());
        }
    }
    variables
}

/// Returns the text of rustc's dep-info files, and the text of the variables and files that build
/// scripts have made. Only the files of the workspace's own build scripts count.
fn build_records(builder: &Builder) -> (String, String) {
    let text = |path: &Path| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    let (mut read, mut made) = (String::new(), String::new());
    for compilation in builder.cargo.compilations() {
        read += &text(&compilation.dep_info());
        let is_own = |member: &Member| {
            member.package.manifest_path.with_file_name("") == compilation.package
        };
        if let Some(folder) = &compilation.script_output
            && builder.members.iter().any(is_own)
        {
            let entries = WalkDir::new(folder).into_iter().flatten();
            made.extend(entries.map(|entry| text(entry.path())));
        }
    }
    let variables = user_variables(builder);
    // A variable that the code reads and that is not ours or cargo's comes from a build script.
    for line in read.lines() {
        if let Some(variable) = line.strip_prefix("# env-dep:")
            && let Some((name, value)) = variable.split_once('=')
            && !name.starts_with("CARGO")
            && name != "OUT_DIR"
            && variables.get(name).map(String::as_str) != Some(value)
        {
            made.extend([value, "\n"]);
        }
    }
    // The paths of our copy hold the user's name and home folder.
    let scratch = builder.cargo.scratch.to_string_lossy();
    (read, made.replace(&*scratch, ""))
}

/// Makes up a value for an environment variable. A number stays one, as a `const` may parse it.
fn placeholder(value: &str) -> &'static str {
    match value.parse::<u64>() {
        Ok(1) => "2",
        Ok(_) => "1",
        Err(_) => "made-up",
    }
}

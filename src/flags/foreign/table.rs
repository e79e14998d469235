//! The flags of cargo-mutants and cargo-llvm-cov that lab does not define itself.

use self::Meaning::{Idle, Lacking, Same};

/// One or more flags of another tool.
pub struct Foreign {
    /// The spellings, apart by spaces. One without a dash is a subcommand.
    names: &'static str,
    pub value: Value,
    pub meaning: Meaning,
}

/// The value with which an entry applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    None,
    Any,
    Only(&'static str),
    /// A value that can name files, but no package.
    Path,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// These flags of ours do the same. `{}` stands for the value.
    Same(&'static str),
    /// The flag changes no result here, for this reason.
    Idle(&'static str),
    /// We lack the flag, and this is the nearest way.
    Lacking(&'static str),
}

const fn switch(names: &'static str, meaning: Meaning) -> Foreign {
    with(names, Value::None, meaning)
}

const fn option(names: &'static str, meaning: Meaning) -> Foreign {
    with(names, Value::Any, meaning)
}

const fn with(names: &'static str, value: Value, meaning: Meaning) -> Foreign {
    Foreign {
        names,
        value,
        meaning,
    }
}

const OWN_COPY: Meaning = Idle("lab always works in a copy, which it keeps between runs");
const OWN_LIMITS: Meaning = Idle("lab sets each limit from the run on the unchanged code");
const SAME_OUTPUT: Meaning = Idle("lab prints its own report; --format json has every detail");
const ONE_STEP: Meaning = Lacking("`lab coverage` builds, runs and reports in one step");

#[rustfmt::skip]
const CARGO_MUTANTS: &[Foreign] = &[
    option("-d --dir", Same("--manifest-path={}/Cargo.toml")),
    option("-t", Same("--timeout={}")),
    option("--colors", Same("--color={}")),
    switch("--check", Same("--list")),
    switch("--json", Same("--format=json")),
    with("--exclude", Value::Path, Same("--exclude-glob={}")),
    with("--test-workspace", Value::Only("true"), Same("--test-workspace")),
    with("--test-workspace", Value::Only("false"), Idle("only --test-package overrides a setting")),
    with("--test-tool", Value::Only("nextest"), Same("--no-doctests")),
    with("--test-tool", Value::Only("cargo"), Same("")),
    with("--skip-calls-defaults", Value::Only("true"), Same("--skip-calls=with_capacity")),
    with("--skip-calls-defaults", Value::Only("false"), Same("")),
    with("--annotations", Value::Only("github"), Same("--format=github")),
    option("--annotations", Idle("only --format github prints annotations")),
    with("--sharding", Value::Only("round-robin"), Same("")),
    option("--sharding", Idle("lab always deals the mutants to the shards in turn")),
    switch("--in-place --no-copy-target --leak-dirs", OWN_COPY),
    option("--copy-target --copy-vcs --copy_git --gitignore", OWN_COPY),
    option("--timeout-multiplier --minimum-test-timeout", OWN_LIMITS),
    option("--build-timeout --build-timeout-multiplier", OWN_LIMITS),
    option("--cap-lints", Idle("no lint makes a mutant unviable in lab")),
    option("--jobserver --jobserver-tasks", Idle("--jobs limits builds and tests alike")),
    switch("--shuffle --no-shuffle", Idle("the order of mutants changes no result")),
    switch("--iterate", Idle("lab always keeps the results that an edit cannot have changed")),
    switch("-V -vV -Vv --caught --unviable --no-times --all-logs", SAME_OUTPUT),
    option("--line-col", SAME_OUTPUT),
    option("-L --level", Idle("-v prints lab's whole log")),
    switch("--diff", Lacking("`--id ID --patch` prints the diff of one mutant")),
    switch("--list-files", Lacking("`--list --format json` has the file of each mutant")),
    switch("--completions", Lacking("run `lab completions SHELL`")),
    switch("--emit-schema", Lacking("use that of cargo-mutants, as lab reads the same file")),
    switch("--Zmutate-file", Lacking("use `--list --file FILE`")),
];

#[rustfmt::skip]
const CARGO_LLVM_COV: &[Foreign] = &[
    switch("test", Same("")),
    switch("nextest", Same("--no-doctests")),
    switch("--all", Same("--workspace")),
    switch("--lcov", Same("--format=lcov")),
    switch("--cobertura", Same("--format=cobertura")),
    switch("--text", Same("--format=text --long")),
    option("--cargo-profile", Same("--profile={}")),
    option("--fail-under-lines", Same("--fail-under={}")),
    option("--fail-under-functions", Same("--fail-under=function={}")),
    switch("--branch --mcdc", Idle("lab always measures branches and MC/DC")),
    switch("--no-fail-fast --ignore-run-fail", Idle("lab runs all tests, and names those that fail")),
    switch("--no-clean --keep-going --no-rustc-wrapper", Idle("lab has a build of its own")),
    switch("--no-cfg-coverage --no-cfg-coverage-nightly", Idle("lab sets no cfg")),
    switch("--coverage-target-only --remap-path-prefix", Idle("lab reads no coverage from LLVM")),
    option("--failure-mode", Idle("lab reads no coverage from LLVM")),
    switch("--show-missing-lines", Same("")),
    switch("--summary-only --skip-functions --show-instantiations", SAME_OUTPUT),
    switch("--json", Lacking("--format json has other keys, and --format lcov suits most tools")),
    switch("--codecov", Lacking("Codecov reads --format lcov")),
    switch("--html --open --output-dir", Lacking("`lab report` writes a page")),
    switch("--fail-under-regions", Lacking("the nearest is --fail-under decision=PERCENT")),
    switch("--fail-under-file-lines", Lacking("use --fail-under with --file, for one file")),
    switch(
        "--fail-uncovered-lines --fail-uncovered-regions --fail-uncovered-functions",
        Lacking("--fail-under takes a percentage"),
    ),
    switch(
        "--exclude-from-test --exclude-from-report",
        Lacking("name what is measured with --package, and what is tested with --test-package"),
    ),
    switch("report run show-env --no-report --no-run", ONE_STEP),
    switch("clean", Lacking("run `lab clean`")),
    switch(
        "--include-build-script --include-ffi --dep-coverage --coverage-host-only \
         --no-default-ignore-filename-regex",
        Lacking("it measures the libraries and programs of the workspace"),
    ),
    switch("-Z --ignore-rust-version", Lacking("cargo takes such settings from .cargo/config.toml")),
];

/// Finds what a word means to the tool that one of our commands stands in for. `value` is what
/// follows the word.
pub fn find(command: &str, name: &str, value: &str) -> Option<&'static Foreign> {
    let table = match command {
        "mutants" => CARGO_MUTANTS,
        "coverage" => CARGO_LLVM_COV,
        _ => return None,
    };
    table.iter().find(|flag| {
        let fits = match flag.value {
            Value::None | Value::Any => true,
            Value::Only(only) => value == only,
            Value::Path => value.contains('/') || value.ends_with(".rs"),
        };
        fits && flag.names.split(' ').any(|own| own == name)
    })
}

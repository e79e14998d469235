//! A throw-away project, and ways to question what `lab` says about it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use polars::prelude::{DataFrame, ParquetReader, SerReader};
use serde_json::Value;
use tempfile::TempDir;

pub const PACKAGE: &str = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

/// Enough tests for suites of several sizes, with coverage and kills that differ.
pub const SAMPLED: &str = r#"
pub fn classify(n: i32) -> i32 {
    if n < 0 {
        return -1;
    }
    let mut steps = 0;
    for i in 0..n {
        if i % 3 == 2 {
            steps += i;
        }
    }
    steps * 2
}
pub fn clamp(n: i32) -> i32 {
    if n > 9 {
        9
    } else {
        n + 1
    }
}
#[test] fn negative() { assert_eq!(classify(-4), -1); }
#[test] fn zero() { assert_eq!(classify(0), 0); }
#[test] fn two() { classify(2); }
#[test] fn six() { assert_eq!(classify(6), 14); }
#[test] fn many() { assert!(classify(40) > 0); }
#[test] fn high() { assert_eq!(clamp(20), 9); }
#[test] fn low() { assert_eq!(clamp(3), 4); }
"#;

pub struct Fixture {
    home: TempDir,
    variables: Vec<(String, OsString)>,
}

impl Fixture {
    /// An empty folder.
    pub fn empty() -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("project")).unwrap();
        let variables = Vec::new();
        Self { home, variables }
    }

    /// A package with this library.
    pub fn library(source: &str) -> Self {
        Self::empty()
            .with("Cargo.toml", PACKAGE)
            .with("src/lib.rs", source)
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Adds a shell script that can be run.
    pub fn with_script(self, path: &str, lines: &str) -> Self {
        self.write(path, format!("#!/bin/sh\n{lines}\n"));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Sets a variable for each later command.
    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join("project").join(path)
    }

    /// `arguments` are apart by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lab"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.path(""));
        command.env("LAB_CACHE", self.cache());
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        succeed(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --format json"))).unwrap()
    }

    pub fn suites(&self, path: &str) -> DataFrame {
        let file = fs::File::open(self.path(path)).unwrap();
        ParquetReader::new(file).finish().unwrap()
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, code: i32, message: &str) {
        let output = self.run(arguments);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}: {stderr}");
        assert!(stderr.contains(message), "{arguments}: {stderr}");
    }

    /// Checks `lab coverage` against the comments `//= N` in a file: N states on that line. A line
    /// without such a comment must not be executable.
    #[track_caller]
    pub fn check_states(&self, file: &str, options: &str) -> Value {
        let report = self.json(&format!("coverage {options}"));
        let text = String::from_utf8(self.read(file)).unwrap();
        let annotated = |(line, number): (&str, u64)| {
            Some((number, line.split_once("//= ")?.1.trim().parse().ok()?))
        };
        let expected: Vec<(u64, u64)> = text.lines().zip(1..).filter_map(annotated).collect();
        let lines = list(&report["lines"])
            .iter()
            .filter(|line| line["file"] == file);
        let found: Vec<_> = lines
            .map(|line| (number(&line["line"]), number(&line["states"])))
            .collect();
        assert_eq!(found, expected, "(line, states); {}", report["omissions"]);
        report
    }

    /// Checks every mutant against its plain edit. Nothing may differ, or need an excuse.
    #[track_caller]
    pub fn verify_all(&self, options: &str) -> Value {
        let report = self.json(&format!("verify --all {options}"));
        assert_eq!(report["excused"], serde_json::json!([]));
        assert!(number(&report["mutants_checked"]) > 0);
        report
    }

    /// Starts with a runtime that an earlier test built, which saves a second.
    fn cache(&self) -> PathBuf {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtimes");
        let cache = self.home.path().join("cache");
        for (from, to) in [(&shared, &cache), (&cache, &shared)] {
            fs::create_dir_all(to).unwrap();
            for entry in fs::read_dir(from).into_iter().flatten().flatten() {
                let target = to.join(entry.file_name());
                if entry.file_name().to_string_lossy().starts_with("runtime-") && !target.exists() {
                    let draft = TempDir::new_in(to).unwrap();
                    for file in fs::read_dir(entry.path()).unwrap().flatten() {
                        fs::copy(file.path(), draft.path().join(file.file_name())).unwrap();
                    }
                    let _ = fs::rename(draft.path(), target);
                }
            }
        }
        cache
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        self.cache();
    }
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success(),
        "{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    stdout
}

#[track_caller]
pub fn list(value: &Value) -> &Vec<Value> {
    value.as_array().unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// The points and the possible points of a criterion in `lab coverage`.
#[track_caller]
pub fn counts(report: &Value, criterion: &str) -> (u64, u64) {
    let it = &report["counts"][criterion];
    (number(&it["points"]), number(&it["possible"]))
}

/// The one mutant with this edit on this line.
#[track_caller]
pub fn mutant<'a>(report: &'a Value, line: u64, original: &str, replacement: &str) -> &'a Value {
    let is_it = |mutant: &&Value| {
        mutant["line"] == line
            && mutant["original"] == original
            && mutant["replacement"] == replacement
    };
    let found: Vec<_> = list(&report["mutants"]).iter().filter(is_it).collect();
    assert_eq!(
        found.len(),
        1,
        "{original} to {replacement} on line {line} in {report:#}"
    );
    found[0]
}

/// The name and reason of each omission of one kind.
pub fn omitted<'a>(report: &'a Value, kind: &str) -> Vec<(&'a str, &'a str)> {
    let omissions = list(&report["omissions"])
        .iter()
        .filter(|omission| omission["kind"] == kind);
    (omissions.map(|omission| {
        (
            omission["name"].as_str().unwrap(),
            omission["reason"].as_str().unwrap(),
        )
    }))
    .collect()
}

/// The lines of a file that have a mutant.
pub fn mutated_lines(report: &Value, file: &str) -> Vec<u64> {
    let mutants = list(&report["mutants"])
        .iter()
        .filter(|mutant| mutant["file"] == file);
    let mut lines: Vec<u64> = mutants.map(|mutant| number(&mutant["line"])).collect();
    lines.dedup();
    lines
}

/// The files that have an executable line.
pub fn measured_files(report: &Value) -> Vec<&str> {
    let mut files: Vec<_> = list(&report["lines"])
        .iter()
        .filter_map(|mutant| mutant["file"].as_str())
        .collect();
    files.dedup();
    files
}

/// A manifest of a package with this name, and more text after it.
pub fn package(name: &str, more: &str) -> String {
    PACKAGE.replace("demo", name) + more
}

/// The processes whose command line holds this text.
pub fn processes_with(text: &str) -> Vec<String> {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|process| fs::read(process.path().join("cmdline")));
    let lines = lines.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    lines.filter(|line| line.contains(text)).collect()
}

/// Waits for what another process brings about.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("it never came to be");
}

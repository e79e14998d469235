//! The flags that narrow a subject.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use lab_experiment::{Failure, subjects};
use lab_producer::{Selection, Subject};

use crate::host::HOST;

#[derive(Args, Clone)]
#[command(next_help_heading = "Selection")]
pub struct Select {
    /// The Cargo.toml of the subject
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Only tests whose name holds this
    #[arg(long = "test", value_name = "FILTER")]
    tests: Vec<String>,
    /// No tests whose name holds this
    #[arg(long = "skip", value_name = "FILTER")]
    skip_tests: Vec<String>,
    /// --test and --skip match whole names
    #[arg(long)]
    exact: bool,
    /// Run the tests of each binary in one process, as one test
    #[arg(long)]
    together: bool,
    /// Keep doctests in the pool beside --lib or --tests
    #[arg(long)]
    doctests: bool,
    /// Run one test at a time
    #[arg(long)]
    serial: bool,
    /// How long a test may take on the unchanged code [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Do not build plain edits; a mutant that needs one is unmeasured
    #[arg(long)]
    no_rebuild: bool,
    /// Let tests on mutants write to this file or folder; it is put back after each run
    #[arg(long, value_name = "PATH", value_parser = absolute)]
    allow_write: Vec<String>,
    /// Let tests on mutants write anywhere and signal any process; a mutant may destroy your files
    #[arg(long)]
    unconfined: bool,
    /// Only source files that match this glob or lie in this folder
    #[arg(long = "file", value_name = "GLOB")]
    files: Vec<String>,
    /// No source files that match this glob or lie in this folder
    #[arg(long = "exclude-file", value_name = "GLOB")]
    exclude_files: Vec<String>,
    /// Only functions whose name holds this, such as Ratio::new
    #[arg(long = "function", value_name = "FILTER")]
    functions: Vec<String>,
    /// No functions whose name holds this
    #[arg(long = "exclude-function", value_name = "FILTER")]
    exclude_functions: Vec<String>,
    /// Only this package
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// All packages of the workspace
    #[arg(long)]
    workspace: bool,
    /// Not this package
    #[arg(long, value_name = "NAME", requires = "workspace")]
    exclude: Vec<String>,
    /// Take the pool from this package, and not from those that are measured
    #[arg(long = "test-package", value_name = "NAME")]
    test_packages: Vec<String>,
    /// Take the pool from all packages of the workspace
    #[arg(long, conflicts_with = "test_packages")]
    test_workspace: bool,
    /// Features to turn on, apart by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Do not turn on the default features
    #[arg(long)]
    no_default_features: bool,
    /// Only the library's unit tests
    #[arg(long)]
    lib: bool,
    /// The tests of all targets, and no doctests
    #[arg(long = "tests")]
    all_tests: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Fail if Cargo.lock would have to change
    #[arg(long)]
    locked: bool,
}

fn absolute(path: &str) -> std::io::Result<String> {
    Ok(std::path::absolute(path)?.display().to_string())
}

impl Select {
    /// Finds the named subjects, or the default ones, and narrows them by these flags.
    pub fn subjects(&self, names: &[String]) -> Result<Vec<Subject>, Failure> {
        let manifest = self.manifest_path.as_deref();
        subjects::resolve(&HOST, names, Path::new(""), manifest, &self.clone().into())
    }

    /// Finds the subject of a command that takes only one, and narrows it by these flags.
    pub fn subject(&self, name: &Option<String>) -> Result<Subject, Failure> {
        subjects::resolve_one(
            &HOST,
            name,
            self.manifest_path.as_deref(),
            &self.clone().into(),
        )
    }

    /// Whether any flag is given that says what to measure.
    pub fn narrows(&self) -> bool {
        let flags = Self {
            offline: false,
            locked: false,
            ..self.clone()
        };
        self.manifest_path.is_some() || Selection::from(flags) != Selection::default()
    }
}

impl From<Select> for Selection {
    fn from(flags: Select) -> Self {
        Self {
            tests: flags.tests,
            skip_tests: flags.skip_tests,
            exact: flags.exact,
            together: flags.together,
            doctests: flags.doctests.then_some(true),
            serial: flags.serial,
            timeout: flags.timeout,
            no_rebuild: flags.no_rebuild,
            allow_write: flags.allow_write,
            unconfined: flags.unconfined,
            files: flags.files,
            exclude_files: flags.exclude_files,
            functions: flags.functions,
            exclude_functions: flags.exclude_functions,
            packages: flags.packages,
            workspace: flags.workspace,
            exclude: flags.exclude,
            test_packages: flags.test_packages,
            test_workspace: flags.test_workspace,
            features: flags.features,
            all_features: flags.all_features,
            no_default_features: flags.no_default_features,
            lib: flags.lib,
            all_tests: flags.all_tests,
            offline: flags.offline,
            locked: flags.locked,
        }
    }
}

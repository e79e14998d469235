//! The flags that narrow a subject.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use lab_experiment::Failure;
use lab_experiment::subjects::{self, CommandSettings, ConfigFile, VersionFinder, Versions};
use lab_producer::{Selection, Subject};

use super::cargo::CargoFlags;
use crate::host::HOST;

#[derive(Args, Clone)]
#[command(next_help_heading = "Selection")]
pub struct Select {
    /// The Cargo.toml of the subject
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Read the settings of cargo-mutants from this file, and not from .cargo/mutants.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Do not read .cargo/mutants.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
    /// Only the integration test of this name; if there is none, only tests whose name holds this
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// No tests whose name holds this
    #[arg(long = "skip", value_name = "FILTER")]
    skip_tests: Vec<String>,
    /// Filters and --skip match whole names of tests
    #[arg(long)]
    exact: bool,
    /// Run the tests of each binary in one process, as one test
    #[arg(long)]
    together: bool,
    /// Keep doctests in the pool beside --lib, --tests and the other flags that name targets
    #[arg(long)]
    doctests: bool,
    /// Leave doctests out of the pool, as nextest and cargo-llvm-cov do
    #[arg(long, conflicts_with_all = ["doctests", "doc"])]
    no_doctests: bool,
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
    /// Only source files that match this glob, by the rules of cargo-mutants
    #[arg(short = 'f', long = "examine-glob", value_name = "GLOB")]
    examine_globs: Vec<String>,
    /// No source files that match this glob, by the rules of cargo-mutants
    #[arg(short = 'e', long = "exclude-glob", value_name = "GLOB")]
    exclude_globs: Vec<String>,
    /// No source files whose path matches this regular expression
    #[arg(long, value_name = "REGEX")]
    ignore_filename_regex: Vec<String>,
    /// Only functions whose name holds this, such as Ratio::new
    #[arg(long = "function", value_name = "FILTER")]
    functions: Vec<String>,
    /// No functions whose name holds this
    #[arg(long = "exclude-function", value_name = "FILTER")]
    exclude_functions: Vec<String>,
    /// Only mutants whose name, as cargo-mutants writes it, matches this regular expression
    #[arg(long = "re", aliases = ["regex", "examine-re", "examine-regex"], value_name = "REGEX")]
    examine_re: Vec<String>,
    /// No mutants whose name, as cargo-mutants writes it, matches this regular expression
    #[arg(short = 'E', long, alias = "exclude-regex", value_name = "REGEX")]
    exclude_re: Vec<String>,
    /// No mutants in calls of the functions and methods with these names
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    skip_calls: Vec<String>,
    /// Also make mutants that return Err(EXPRESSION) from each function with a Result
    #[arg(long = "error", value_name = "EXPRESSION")]
    error_values: Vec<String>,
    /// Only this package
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// All packages of the workspace
    #[arg(long)]
    workspace: bool,
    /// With --workspace, not this package
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// Take the pool from this package, and not from those that are measured
    #[arg(long = "test-package", value_name = "NAME,…", value_delimiter = ',')]
    test_packages: Vec<String>,
    /// Take the pool from all packages of the workspace
    #[arg(long, conflicts_with = "test_packages")]
    test_workspace: bool,
    #[command(flatten)]
    cargo: CargoFlags,
}

fn absolute(path: &str) -> std::io::Result<String> {
    Ok(std::path::absolute(path)?.display().to_string())
}

impl Select {
    /// Finds the named subjects, or the default ones, and narrows them by these flags and by the
    /// settings of cargo-mutants.
    pub fn subjects(&self, names: &[String]) -> Result<Vec<Subject>, Failure> {
        let (manifest, selection) = (self.manifest_path.as_deref(), self.selection()?);
        let mut all = subjects::resolve(&HOST, names, Path::new(""), manifest, &selection)?;
        for subject in &mut all {
            subjects::configure(&HOST, subject, self.config_file(ConfigFile::Usual))?;
        }
        Ok(all)
    }

    /// Finds the subject of a command that takes only one, as [`Self::subjects`] does.
    pub fn subject(&self, name: &Option<String>) -> Result<Subject, Failure> {
        Ok(self.configured_subject(name, ConfigFile::Usual)?.0)
    }

    /// Finds the subject of a command that takes only one. `default` says which settings of
    /// cargo-mutants are read if no flag does. Also returns those that are for the command itself.
    pub fn configured_subject(
        &self,
        name: &Option<String>,
        default: ConfigFile,
    ) -> Result<(Subject, CommandSettings), Failure> {
        let manifest = self.manifest_path.as_deref();
        let mut subject = subjects::resolve_one(&HOST, name, manifest, &self.selection()?)?;
        let settings = subjects::configure(&HOST, &mut subject, self.config_file(default))?;
        Ok((subject, settings))
    }

    /// Finds the fixed version of a subject as [`Self::subject`] does, and the old one `from`.
    pub fn versions(&self, fixed: &Option<String>, from: &str) -> Result<Versions, Failure> {
        let finder = VersionFinder {
            host: &HOST,
            base: Path::new(""),
            selection: &self.selection()?,
        };
        let mut versions = finder.find(fixed.as_deref(), self.manifest_path.as_deref(), from)?;
        subjects::configure(
            &HOST,
            &mut versions.fixed,
            self.config_file(ConfigFile::Usual),
        )?;
        Ok(versions)
    }

    /// Whether any flag is given that says what to measure.
    pub fn narrows(&self) -> bool {
        let is_unset = |selection: Selection| selection.what_is_set().is_empty();
        self.manifest_path.is_some()
            || self.config.is_some()
            || self.no_config
            || !self.selection().is_ok_and(is_unset)
    }

    /// Whether a flag leaves out some mutants of a function, and keeps others.
    pub fn filters_mutants(&self) -> bool {
        let lists = [&self.examine_re, &self.exclude_re, &self.skip_calls];
        lists.iter().any(|patterns| !patterns.is_empty())
    }

    fn config_file<'a>(&'a self, default: ConfigFile<'a>) -> ConfigFile<'a> {
        match &self.config {
            Some(path) => ConfigFile::Named(path),
            None if self.no_config => ConfigFile::None,
            None => default,
        }
    }

    fn selection(&self) -> Result<Selection, Failure> {
        if let Some(name) = self.exclude.first().filter(|_| !self.workspace) {
            return Err(Failure::input(format!(
                "--exclude names a package, and needs --workspace; for files, use -e {name}"
            )));
        }
        let flags = self.clone();
        let own = Selection {
            test: flags.test,
            skip_tests: flags.skip_tests,
            exact: flags.exact,
            together: flags.together,
            doctests: (flags.doctests || flags.no_doctests).then_some(flags.doctests),
            serial: flags.serial,
            timeout: flags.timeout,
            no_rebuild: flags.no_rebuild,
            allow_write: flags.allow_write,
            unconfined: flags.unconfined,
            files: flags.files,
            exclude_files: flags.exclude_files,
            examine_globs: flags.examine_globs,
            exclude_globs: flags.exclude_globs,
            ignore_filename_regex: flags.ignore_filename_regex,
            functions: flags.functions,
            exclude_functions: flags.exclude_functions,
            examine_re: flags.examine_re,
            exclude_re: flags.exclude_re,
            skip_calls: flags.skip_calls,
            error_values: flags.error_values,
            packages: flags.packages,
            workspace: flags.workspace,
            exclude: flags.exclude,
            test_packages: flags.test_packages,
            test_workspace: flags.test_workspace,
            ..Selection::default()
        };
        flags.cargo.add_to(own)
    }
}

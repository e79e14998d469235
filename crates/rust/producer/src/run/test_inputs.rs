//! Works out which files and environment variables a run of a test depends on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lab_process::Activity;
use lab_producer::inputs::Reads;
use serde::{Deserialize, Serialize};

use crate::build::{Builder, Originals};
use crate::project::copy::Bulk;
use crate::run::pool::Pool;
use crate::run::process::is_set_for_test;
use crate::run::symbols;
use crate::run::temporary_files::TemporaryFiles;

/// Paths that the loader and libtest read for every test. Like the kernel, they count as no input.
const SYSTEM_PATHS: [&str; 12] = [
    "/etc/ld.so.cache",
    "/etc/ld.so.preload",
    "/etc/terminfo",
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share/locale",
    "/usr/share/terminfo",
    "/usr/local/share/terminfo",
    "/boot/system/data/terminfo",
];

/// What a run of a test depends on besides the compiled code.
pub(crate) struct TestInputs {
    pub reads: Reads,
    pub touched: Touched,
    /// The source files whose text the test reads or compiles, by their position in the project.
    pub sources: BTreeSet<usize>,
    /// Whether the test starts cargo or rustc.
    pub compiles: bool,
    /// Whether the test can leave anything outside its process, or meet anything that another has left.
    pub has_side_effects: bool,
    pub temporary: TemporaryFiles,
}

/// The files and folders of the workspace that a test has touched, by their path from its root.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Touched {
    /// What the test opened, listed or had cargo compile, or tried to.
    pub opened: BTreeSet<PathBuf>,
    pub looked_up: BTreeSet<PathBuf>,
}

/// Maps the paths that a test touched in the copy to the user's own files, to give its [`TestInputs`].
/// Unlike a `Builder`, it can be shared between threads.
pub(crate) struct InputResolver<'a> {
    scratch: &'a Path,
    workspace: &'a Path,
    /// The folder that holds the temporary folder of each test.
    temporary: &'a Path,
    sources: Vec<&'a Path>,
    originals: Originals<'a>,
    bulk: &'a Bulk,
    /// The folders of `LD_LIBRARY_PATH`.
    library_folders: Vec<PathBuf>,
    sees_runs: bool,
    /// Whether a test may list all environment variables, so that lab cannot see which it reads.
    lists_variables: bool,
}

/// Whether a run started cargo or rustc.
pub(crate) fn starts_compiler(activity: &Activity) -> bool {
    let mut programs = activity.programs.iter();
    programs.any(|path| path.ends_with("cargo") || path.ends_with("rustc"))
}

/// Whether cargo has asked what is built already. It does not for `cargo metadata`, as insta calls it.
fn reads_fingerprints(activity: &Activity) -> bool {
    let paths = activity.opened.iter().chain(&activity.looked_up);
    let mut parts = paths.flat_map(|path| path.iter());
    parts.any(|part| part == ".fingerprint" || part == "fingerprint")
}

impl<'a> InputResolver<'a> {
    pub fn new<T>(builder: &'a Builder, pool: &'a Pool<T>) -> Self {
        let files = builder.sources.files.iter();
        let mut binaries = Vec::from_iter(pool.tests.iter().map(|(test, _)| &test.binary.path));
        binaries.dedup();
        let mut abilities = binaries.iter().map(|path| symbols::abilities(path));
        let mut texts = files.clone().map(|file| &file.source.text);
        let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let library_folders = std::env::split_paths(&library_path);
        Self {
            scratch: &builder.cargo.scratch,
            workspace: &builder.workspace,
            temporary: &pool.isolation.temporary,
            sources: files.map(|file| file.path.as_path()).collect(),
            originals: Originals::of(builder),
            bulk: &builder.bulk,
            library_folders: library_folders.filter(|path| path.is_absolute()).collect(),
            sees_runs: pool.isolation.sees_all_reads(),
            lists_variables: builder.cargo.runtime.is_stable()
                || texts.any(|text| text.contains("vars_os"))
                || abilities.any(|binary| binary.lists_variables),
        }
    }

    /// The files and environment variables that a test run depends on, given its traced `activity`.
    /// `variables` names those that it read, and is `None` if they could not all be recorded.
    pub fn resolve(&self, activity: &Activity, variables: Option<Vec<OsString>>) -> TestInputs {
        self.resolve_beyond(activity, &Activity::default(), variables)
    }

    /// The inputs of a run, less most paths of a `known` run whose inputs have been resolved before.
    /// To resolve a path takes several system calls.
    pub fn resolve_beyond(
        &self,
        activity: &Activity,
        known: &Activity,
        variables: Option<Vec<OsString>>,
    ) -> TestInputs {
        let compiles = starts_compiler(activity);
        let beyond = |paths: &'_ BTreeSet<PathBuf>, known: &BTreeSet<PathBuf>| {
            let is_new = |path: &&PathBuf| compiles || !known.contains(*path);
            BTreeSet::from_iter(paths.iter().filter(is_new).cloned())
        };
        let all_opened = beyond(&activity.opened, &known.opened);
        let all_looked_up = beyond(&activity.looked_up, &known.looked_up);
        // Cargo only looks at a file that it has built before.
        let checks_freshness = compiles && reads_fingerprints(activity);
        let looked_up = all_looked_up.iter().filter(|_| checks_freshness);
        let opened = all_opened.iter().chain(looked_up);
        let mut sources =
            BTreeSet::from_iter(opened.clone().filter_map(|path| self.source_at(path)));
        // The portable path sees no look at a file, and nothing that some programs do.
        if activity.ran_unseen || compiles && !self.sees_runs {
            sources.extend(0..self.sources.len());
        }
        let touched = Touched {
            opened: opened.filter_map(|path| self.in_workspace(path)).collect(),
            looked_up: all_looked_up
                .iter()
                .filter_map(|path| self.in_workspace(path))
                .collect(),
        };
        let mut reads = Reads {
            contents: self.originals(&all_opened),
            entries: self.originals(&all_looked_up),
            ..Reads::default()
        };
        // The loader tries each library in each of these folders, which differ between shells.
        let folders = &self.library_folders;
        let is_searched = |path: &Path| folders.iter().any(|folder| path.starts_with(folder));
        let is_missing_library =
            |path: &Path| path.to_string_lossy().contains(".so") && !path.exists();
        let (contents, entries) = (&mut reads.contents, &mut reads.entries);
        contents.retain(|path| !(is_searched(path) && is_missing_library(path)));
        entries.retain(|path| !is_searched(path) || path.is_file());
        // Only programs that were built with the runtime tell which variables they read.
        let is_foreign = |path: &PathBuf| !path.starts_with(self.scratch.join("target"));
        let runs_other_program = activity.programs.iter().any(is_foreign);
        reads.whole_environment = runs_other_program || variables.is_none() || self.lists_variables;
        let variables = variables.into_iter().flatten();
        reads.variables = variables.filter(|name| !is_set_for_test(name)).collect();
        reads.merge(self.bulk.read_by_others());
        if activity.communicated {
            reads.unknown = Some("a test talks to something outside its process".into());
        } else if !self.sees_runs {
            reads.unknown = Some("this system does not show what tests read".into());
        }
        TestInputs {
            temporary: TemporaryFiles::of(activity, self.temporary),
            has_side_effects: activity.wrote || activity.communicated || !self.sees_runs,
            reads,
            touched,
            sources,
            compiles,
        }
    }

    /// The path from the root of the workspace to what a path leads to, or to its first missing part.
    fn in_workspace(&self, path: &Path) -> Option<PathBuf> {
        if !path.starts_with(self.scratch.join("tree")) {
            return None;
        }
        let resolve = |start: &Path| {
            let missing = path.strip_prefix(start).ok()?.iter().take(1);
            Some(PathBuf::from_iter(
                start.canonicalize().ok()?.iter().chain(missing),
            ))
        };
        let real = path.ancestors().find_map(resolve)?;
        Some(real.strip_prefix(self.workspace).ok()?.into())
    }

    fn source_at(&self, path: &Path) -> Option<usize> {
        let name = path.file_name()?;
        if !self.sources.iter().any(|source| source.ends_with(name)) {
            return None;
        }
        let path = path.canonicalize().ok()?;
        self.sources.iter().position(|source| *source == path)
    }

    fn originals(&self, paths: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let is_system_path = |path: &Path| {
            path.iter().any(|part| part == ".terminfo")
                || SYSTEM_PATHS.iter().any(|folder| path.starts_with(folder))
        };
        let kept = paths
            .iter()
            .filter(|path| !path.starts_with(self.temporary) && !is_system_path(path));
        kept.filter_map(|path| self.originals.path(path)).collect()
    }
}

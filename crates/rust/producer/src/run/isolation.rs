//! The isolation of a project's tests, and what they read.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lab_process::Activity;
use lab_producer::inputs::Reads;
use lab_producer::isolation::Isolation;

use crate::build::Builder;
use crate::build::Originals;
use crate::build::Test;
use crate::project::copy::Bulk;
use crate::run::pool::Pool;
use crate::run::process::is_set_for_test;
use crate::run::symbols;
use lab_producer::{Error, files};

/// The loader and libtest read these for every test. They belong to the system, as its kernel does.
const OF_THE_SYSTEM: [&str; 12] = [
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

/// What the runs of a test have touched.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    pub reads: Reads,
    /// The positions of the source files whose text it depends on, itself or through a compiler.
    pub sources: BTreeSet<usize>,
    /// Whether it starts cargo or rustc.
    pub compiles: bool,
    /// Whether it can leave anything outside its process, or meet anything that another has left.
    pub has_side_effects: bool,
}

/// Finds out what the paths that tests touch stand for. Unlike a project, threads can share it.
pub(crate) struct Places<'a> {
    scratch: &'a Path,
    sources: Vec<&'a Path>,
    originals: Originals<'a>,
    bulk: &'a Bulk,
    /// The folders of `LD_LIBRARY_PATH`.
    library_folders: Vec<PathBuf>,
    sees_runs: bool,
    /// Whether a test may read variables in a way that the runtime does not see.
    lists_variables: bool,
}

pub(crate) fn for_tests(project: &Builder, tests: &[Test]) -> Result<Isolation, Error> {
    let (scratch, selection) = (&project.cargo.scratch, &project.cargo.selection);
    let own =
        ["tree", "target", "doctests", "artifacts", "resolved"].map(|name| scratch.join(name));
    for folder in &own {
        files::create_folder(folder)?;
    }
    let mut isolation = Isolation::new(scratch, &own, selection)?;
    let nested_target = project.workspace.join("target");
    files::create_folder(&nested_target)?;
    isolation.nested_targets.push(nested_target);
    isolation.linked_copy = Some(project.bulk.clone());
    let takes_turns = |test: &Test| {
        test.binary
            .launch
            .get("RUST_TEST_THREADS")
            .is_some_and(|it| it == "1")
    };
    if tests.iter().any(takes_turns) {
        isolation.make_serial();
    }
    Ok(isolation)
}

/// Whether a run started cargo or rustc.
pub(crate) fn compiles(activity: &Activity) -> bool {
    let mut programs = activity.programs.iter();
    programs.any(|path| path.ends_with("cargo") || path.ends_with("rustc"))
}

fn library_folders() -> Vec<PathBuf> {
    let list = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|folder| folder.is_absolute())
        .collect()
}

impl<'a> Places<'a> {
    pub fn new<T>(project: &'a Builder, pool: &'a Pool<T>) -> Self {
        let files = project.sources.files.iter();
        let mut binaries = Vec::from_iter(pool.tests.iter().map(|(test, _)| &test.binary.path));
        binaries.dedup();
        let mut texts = files.clone().map(|file| &file.source.text);
        Self {
            scratch: &project.cargo.scratch,
            sources: files.map(|file| file.path.as_path()).collect(),
            originals: Originals::of(project),
            bulk: &project.bulk,
            library_folders: library_folders(),
            sees_runs: pool.isolation.sees_runs(),
            lists_variables: project.cargo.runtime.is_stable()
                || texts.any(|text| text.contains("vars_os"))
                || binaries
                    .iter()
                    .any(|path| symbols::abilities(path).lists_variables),
        }
    }

    /// `variables` holds the names that the runtime saw read, or `None` if it lost count.
    pub fn footprint(&self, activity: &Activity, variables: Option<Vec<OsString>>) -> Footprint {
        let mut footprint = Footprint::default();
        let programs = || activity.programs.iter();
        footprint.compiles = compiles(activity);
        footprint.has_side_effects = activity.wrote || activity.communicated || !self.sees_runs;
        // Cargo only looks at a file that it has built before.
        let looked_up = activity.looked_up.iter().filter(|_| footprint.compiles);
        for path in activity.opened.iter().chain(looked_up) {
            footprint.sources.extend(self.source_at(path));
        }
        let reads = &mut footprint.reads;
        reads.contents = self.originals(&activity.opened);
        reads.entries = self.originals(&activity.looked_up);
        // The loader tries each library in each of these folders, which differ between shells.
        let is_searched = |path: &Path| {
            self.library_folders
                .iter()
                .any(|folder| path.starts_with(folder))
        };
        let is_missing_library =
            |path: &Path| path.to_string_lossy().contains(".so") && !path.exists();
        reads
            .contents
            .retain(|path| !(is_searched(path) && is_missing_library(path)));
        reads
            .entries
            .retain(|path| !is_searched(path) || path.is_file());
        // Only programs that were built with the runtime tell which variables they read.
        let runs_other_program =
            programs().any(|path| !path.starts_with(self.scratch.join("target")));
        reads.whole_environment = runs_other_program || variables.is_none() || self.lists_variables;
        let variables = variables.into_iter().flatten();
        reads.variables = variables.filter(|name| !is_set_for_test(name)).collect();
        reads.merge(self.bulk.read_by_others());
        if activity.communicated {
            reads.unknown = Some("a test talks to something outside its process".into());
        } else if !self.sees_runs {
            reads.unknown = Some("this system does not show what tests read".into());
        }
        footprint
    }

    fn source_at(&self, path: &Path) -> Option<usize> {
        let name = path.file_name()?;
        self.sources
            .iter()
            .any(|source| source.ends_with(name))
            .then_some(())?;
        let path = path.canonicalize().ok()?;
        self.sources.iter().position(|source| *source == path)
    }

    fn originals(&self, paths: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let is_of_the_system = |path: &Path| {
            path.iter().any(|part| part == ".terminfo")
                || OF_THE_SYSTEM.iter().any(|folder| path.starts_with(folder))
        };
        let kept = paths.iter().filter(|path| !is_of_the_system(path));
        kept.filter_map(|path| self.originals.path(path)).collect()
    }
}

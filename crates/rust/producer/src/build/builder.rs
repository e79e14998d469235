//! Cargo, set up to build a project for one purpose.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Deref;
use std::path::PathBuf;

use cargo_metadata::{Metadata, Package};
use lab_producer::{Error, Shortcut, files};

use super::pristine::PristineCopies;
use super::trim::Trimmed;
use super::{examples, freshness, instrumented};
use crate::cargo::{Cargo, Configuration, Purpose, Recipe, Redirections, Runtime, ServedMacros};
use crate::project::Project;

/// Builds the copy of a [`Project`] for one [`Purpose`], and holds all that changes between those
/// builds. It dereferences to its project. Only one builder of a project may be in use at a time.
pub struct Builder<'a> {
    project: &'a Project<'a>,
    /// Runs cargo in the project's copy, with lab's runtime library linked in.
    pub cargo: Cargo,
    pub(super) pristine_copies: RefCell<PristineCopies>,
    /// The dev-dependencies that are taken out of the copy's manifests. Emptying it puts them back.
    pub(crate) trimmed: RefCell<Option<Trimmed>>,
    /// The instrumented proc macros that tests hand to a cargo which they start.
    pub(super) served: RefCell<ServedMacros>,
    /// Whether an instrumented copy has been handed to cargo.
    pub(super) has_built: Cell<bool>,
}

impl<'a> Deref for Builder<'a> {
    type Target = Project<'a>;

    fn deref(&self) -> &Project<'a> {
        self.project
    }
}

impl<'a> Builder<'a> {
    /// Prepares to build a project. It compiles lab's runtime library, unless that is cached, and
    /// removes any instrumentation that an earlier builder has left in the project's copy.
    pub fn new(project: &'a Project<'a>, purpose: Purpose) -> Result<Self, Error> {
        let (context, toolchain) = (project.context, &project.toolchain);
        let (metadata, configuration) = (&project.metadata, &project.configuration);
        let (selection, reservation) = (&project.selection, &project.reservation);
        let recipe = Recipe {
            platform: toolchain.platform(),
            is_shared: dynamic_libraries(metadata) > 1,
            may_be_precompiled: context.takes(Shortcut::Precompiling),
            uses_sqlite: project.uses_sqlite && purpose != Purpose::Search,
            toolchain,
            purpose,
        };
        let runtime = Runtime::build(recipe, &reservation.cache)?;
        if let Some(losses) = runtime.losses(purpose, toolchain) {
            context.progress.remark(&losses);
        }
        let platform = toolchain.host();
        let builds_tests = purpose != Purpose::Search;
        let mut cargo = Cargo {
            host_runtime: Runtime::build(Recipe { platform, ..recipe }, &reservation.cache)?,
            runner: Vec::new(),
            toolchain: toolchain.clone(),
            redirections: Redirections::new(configuration, metadata, &reservation.scratch)?,
            scratch: reservation.scratch.clone(),
            is_locked: selection.locked.into(),
            builds_tests,
            builds_doctests: builds_tests && project.doctests.members_to_build().next().is_some(),
            builds_examples: builds_tests && examples::may_be_run(project),
            has_local_dependencies: has_local_dependencies(metadata, configuration),
            uses_sqlite: project.uses_sqlite,
            selection: selection.clone(),
            is_incremental: false.into(),
            is_plain: false.into(),
            lints_doctests: false.into(),
            stand_ins: RefCell::default(),
            rewinds: (context.takes(Shortcut::Rewinding) && runtime.rewinder().is_some()).into(),
            folder: project.folder.clone(),
            runtime,
        };
        cargo.prepare_target()?;
        cargo.runner = cargo.find_runner(configuration)?;
        if !cargo.runner.is_empty() {
            tracing::debug!("rewinding is off, as cargo starts the tests through a runner");
            cargo.rewinds.set(false);
        }
        instrumented::restore_sources(&project.sources)?;
        freshness::forget_changed(&cargo)?;
        Ok(Self {
            project,
            cargo,
            pristine_copies: RefCell::default(),
            trimmed: RefCell::default(),
            served: RefCell::default(),
            has_built: Cell::new(false),
        })
    }

    /// Runs rustdoc on the library of a package, and returns its JSON.
    pub fn document(&self, package: &Package) -> Result<Vec<u8>, Error> {
        self.bulk.guard(|run| self.cargo.document(package, run))
    }

    /// The paths of the source files whose text may be compiled in as data, by `include_str!`, a
    /// doctest or a build script. Switching a mutant on does not change that text. The set is
    /// complete once the instrumented copy has been built.
    pub(crate) fn embedded_sources(&self) -> HashSet<PathBuf> {
        self.pristine_copies.borrow().embedded_sources(self)
    }

    /// Puts the removed dev-dependencies back if a build error names one, and says whether it did.
    pub(super) fn restore_missed_dependencies(&self, report: &str) -> bool {
        let is_missed =
            |trimmed: &mut Trimmed| trimmed.crates.iter().any(|name| report.contains(name));
        let was_missed = self.trimmed.borrow_mut().take_if(is_missed).is_some();
        if was_missed {
            tracing::debug!("the trimmed dev-dependencies are put back, as an error names one");
        }
        was_missed
    }
}

fn dynamic_libraries(metadata: &Metadata) -> usize {
    let packages = metadata.packages.iter();
    let targets = packages.flat_map(|package| &package.targets);
    targets.filter(|target| target.is_dylib()).count()
}

/// Whether a path dependency is no member of the workspace, or a patch may bring one in.
fn has_local_dependencies(metadata: &Metadata, configuration: &Configuration) -> bool {
    let is_member = |folder| {
        let mut packages = metadata.packages.iter();
        packages.any(|package| package.manifest_path.parent() == Some(folder))
    };
    let packages = metadata.packages.iter();
    let dependencies = packages.flat_map(|package| &package.dependencies);
    let mut folders = dependencies.filter_map(|dependency| dependency.path.as_deref());
    let manifest = files::read_toml(metadata.workspace_root.join("Cargo.toml").as_ref());
    folders.any(|folder| !is_member(folder))
        || manifest.is_ok_and(|manifest| manifest.contains_key("patch"))
        || !configuration.patches().is_empty()
        || !configuration.overrides().is_empty()
}

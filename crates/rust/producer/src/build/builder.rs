//! Cargo, set up to build a project for one purpose.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;

use cargo_metadata::Metadata;
use lab_producer::{Error, Shortcut, files};

use crate::build::compile::restore_sources;
use crate::build::embedded::Twins;
use crate::build::examples;
use crate::build::freshness;
use crate::build::trim::Trimmed;
use crate::cargo::runtime::{Purpose, Recipe, Runtime};
use crate::cargo::{Cargo, Configuration, Redirections};
use crate::project::Project;

/// The builds of one project for one purpose.
pub struct Builder<'a> {
    pub project: &'a Project<'a>,
    pub cargo: Cargo,
    pub twins: Twins,
    /// Set while the manifests of the copy lack dependencies that no test needs.
    pub trimmed: RefCell<Option<Trimmed>>,
}

impl<'a> Deref for Builder<'a> {
    type Target = Project<'a>;

    fn deref(&self) -> &Project<'a> {
        self.project
    }
}

impl<'a> Builder<'a> {
    /// Builds the runtime, and takes out of the copy what an earlier builder has left.
    pub fn new(project: &'a Project<'a>, purpose: Purpose) -> Result<Self, Error> {
        let Project {
            context,
            toolchain,
            selection,
            metadata,
            configuration,
            reservation,
            ..
        } = project;
        let recipe = Recipe {
            platform: toolchain.platform(),
            is_shared: dynamic_libraries(metadata) > 1,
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
            builds_examples: builds_tests
                && examples::may_be_run(context, &project.workspace, &project.members, selection),
            has_local_dependencies: has_local_dependencies(metadata, configuration),
            selection: selection.clone(),
            bulk: Arc::clone(&project.bulk),
            is_incremental: false.into(),
            stand_ins: RefCell::default(),
            rewinds: (context.takes(Shortcut::Rewinding) && runtime.rewinder().is_some()).into(),
            folder: project.folder.clone(),
            runtime,
        };
        cargo.prepare_target()?;
        cargo.runner = cargo.find_runner(configuration)?;
        if !cargo.runner.is_empty() {
            cargo.rewinds.set(false);
        }
        let builder = Self {
            project,
            cargo,
            twins: Twins::default(),
            trimmed: RefCell::default(),
        };
        restore_sources(&builder)?;
        freshness::forget_changed(&builder)?;
        Ok(builder)
    }

    /// Rustdoc's JSON for the library of a package.
    pub fn document(&self, package: &cargo_metadata::Package) -> Result<Vec<u8>, Error> {
        self.bulk.guard(|run| self.cargo.document(package, run))
    }

    /// Puts the trimmed dev-dependencies back if an error names one of them, and says whether it did.
    pub fn restore_missed_dependencies(&self, report: &str) -> bool {
        let is_missed =
            |trimmed: &mut Trimmed| trimmed.crates.iter().any(|name| report.contains(name));
        self.trimmed.borrow_mut().take_if(is_missed).is_some()
    }
}

fn dynamic_libraries(metadata: &Metadata) -> usize {
    let targets = metadata
        .packages
        .iter()
        .flat_map(|package| &package.targets);
    targets.filter(|target| target.is_dylib()).count()
}

/// Whether a path dependency is no member of the workspace, or a patch may bring one in.
fn has_local_dependencies(metadata: &Metadata, configuration: &Configuration) -> bool {
    let is_member = |folder| {
        let mut packages = metadata.packages.iter();
        packages.any(|package| package.manifest_path.parent() == Some(folder))
    };
    let dependencies = metadata
        .packages
        .iter()
        .flat_map(|package| &package.dependencies);
    let mut folders = dependencies.filter_map(|dependency| dependency.path.as_deref());
    let manifest = files::read_toml(metadata.workspace_root.join("Cargo.toml").as_ref());
    folders.any(|folder| !is_member(folder))
        || manifest.is_ok_and(|manifest| manifest.contains_key("patch"))
        || !configuration.patches().is_empty()
        || !configuration.overrides().is_empty()
}

//! A subject's copy, parsed and ready to be instrumented.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Dependency, DependencyKind, Metadata};
use lab_model::Progress;

use crate::bulk::Bulk;
use crate::cache::{self, Reservation};
use crate::cargo::{self, Cargo, Configuration, Redirections};
use crate::doctests::Survey;
use crate::embedded::Twins;
use crate::members::{self, Member};
use crate::runtime::{Purpose, Recipe, Runtime};
use crate::sources::{self, Sources};
use crate::toolchain::Toolchain;
use crate::trees::Trees;
use crate::trim::Trimmed;
use crate::{
    Error, Origin, Selection, Shortcut, Subject, Workshop, examples, fetch, files, freshness,
    mirror,
};

pub(crate) struct Project<'a> {
    pub cargo: Cargo,
    pub workshop: &'a Workshop<'a>,
    pub progress: &'a dyn Progress,
    /// What the user asked for, without the settings in the project.
    pub asked: Selection,
    /// The root of the copied workspace, from which the compiler's paths start.
    pub workspace: PathBuf,
    /// The root of the workspace that was copied.
    pub original: PathBuf,
    /// The subject's own folder in it.
    pub pristine: PathBuf,
    pub configuration: Configuration,
    /// The folders whose files the digest covers.
    pub trees: Trees,
    pub members: Vec<Member>,
    pub sources: Sources,
    pub doctests: Survey,
    pub twins: Twins,
    /// The names of the workspace's packages that a build script or a proc macro may call.
    pub used_while_building: HashSet<String>,
    /// Set while the manifests of the copy lack dependencies that no test needs.
    pub trimmed: RefCell<Option<Trimmed>>,
    _reservation: Reservation,
}

impl<'a> Project<'a> {
    pub fn open(
        workshop: &'a Workshop<'a>,
        subject: &Subject,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let reservation = cache::reserve(workshop, subject)?;
        let pristine = fetch::fetch(workshop, subject, &reservation.scratch)?;
        workshop.progress.phase("copying", None);
        let pristine_metadata = cargo::metadata(&pristine)?;
        let original: PathBuf = pristine_metadata.workspace_root.clone().into();
        if !pristine.starts_with(&original) {
            let message = "it lies outside its workspace's folder, so it cannot be copied with it";
            return Err(Error::Unusable(format!("{message}; move it inside")));
        }
        let (workspace, mut bulk) =
            mirror::make(workshop, &subject.origin, &original, &reservation.scratch)?;
        let folder: PathBuf = workspace
            .join(files::relative(&pristine, &original))
            .components()
            .collect();
        if matches!(subject.origin, Origin::Folder(_)) {
            cargo::refuse_foreign_settings(&pristine, &reservation.cache)?;
            cargo::avoid_doubles(&pristine, &folder, &reservation.cache)?;
        }
        let configuration = Configuration::of(&pristine);
        let toolchain = Toolchain::in_folder(&pristine, &configuration)?.pinned();
        let recipe = Recipe {
            toolchain: &toolchain,
            platform: toolchain.platform(),
            is_shared: dynamic_libraries(&pristine_metadata) > 1,
            purpose,
        };
        let mut asked = subject.selection.clone();
        for glob in asked.files.iter_mut().chain(&mut asked.exclude_files) {
            *glob = files::relative(&pristine.join(&*glob), &pristine)
                .display()
                .to_string();
        }
        let (runtime, read) = std::thread::scope(|scope| {
            let runtime = scope.spawn(|| Runtime::build(recipe, &reservation.cache));
            let read = read(&toolchain, &workspace, &folder, &asked, &bulk);
            (
                runtime
                    .join()
                    .unwrap_or_else(|it| std::panic::resume_unwind(it)),
                read,
            )
        });
        let (metadata, members, selection, sources) = read?;
        let root = matches!(subject.origin, Origin::Folder(_)).then_some(&*pristine);
        let trees = Trees::find(root, Some(&pristine_metadata), &configuration)?;
        bulk.survey_other_trees(workshop, &trees);
        let builds_tests = purpose != Purpose::Search;
        let doctests = Survey::new(&members, &sources);
        let runtime = runtime?;
        if let Some(losses) = runtime.losses(purpose, &toolchain) {
            workshop.progress.remark(&losses);
        }
        let platform = toolchain.host();
        let mut cargo = Cargo {
            host_runtime: Runtime::build(Recipe { platform, ..recipe }, &reservation.cache)?,
            runner: Vec::new(),
            toolchain: toolchain.clone(),
            redirections: Redirections::new(&configuration, &metadata, &reservation.scratch)?,
            scratch: reservation.scratch.clone(),
            is_locked: selection.locked.into(),
            builds_tests,
            builds_doctests: builds_tests && doctests.members_to_build().next().is_some(),
            builds_examples: builds_tests
                && examples::may_be_run(workshop, &workspace, &members, &selection),
            has_local_dependencies: has_local_dependencies(&metadata, &configuration),
            selection,
            bulk: bulk.into(),
            is_incremental: false.into(),
            stand_ins: RefCell::default(),
            rewinds: (workshop.takes(Shortcut::Rewinding) && runtime.rewinder().is_some()).into(),
            runtime,
            folder,
        };
        cargo.prepare_target()?;
        cargo.runner = cargo.find_runner(&configuration)?;
        if !cargo.runner.is_empty() {
            cargo.rewinds.set(false);
        }
        let project = Self {
            configuration,
            trees,
            used_while_building: used_while_building(&metadata),
            progress: workshop.progress,
            workshop,
            asked,
            _reservation: reservation,
            cargo,
            workspace,
            original,
            pristine,
            trimmed: RefCell::default(),
            members,
            sources,
            doctests,
            twins: Twins::default(),
        };
        freshness::forget_changed(&project)?;
        Ok(project)
    }

    /// Puts the trimmed dev-dependencies back if an error names one of them, and says whether it did.
    pub fn restore_missed_dependencies(&self, report: &str) -> bool {
        let is_missed =
            |trimmed: &mut Trimmed| trimmed.crates.iter().any(|name| report.contains(name));
        self.trimmed.borrow_mut().take_if(is_missed).is_some()
    }
}

fn read(
    toolchain: &Toolchain,
    workspace: &Path,
    folder: &Path,
    asked: &Selection,
    bulk: &Bulk,
) -> Result<(Metadata, Vec<Member>, Selection, Sources), Error> {
    let metadata = cargo::metadata_of_copy(folder, toolchain)?;
    let (members, selection) = members::choose(&metadata, folder, asked)?;
    if members
        .iter()
        .all(|it| !it.is_measured || it.is_proc_macro())
    {
        let message = "a proc-macro crate runs inside the compiler, where lab cannot measure it";
        return Err(Error::Unusable(format!(
            "{message}; move its logic to a plain library"
        )));
    }
    let sources = sources::read(&metadata, &members, (workspace, folder), asked, bulk)?;
    Ok((metadata, members, selection, sources))
}

fn dynamic_libraries(metadata: &Metadata) -> usize {
    let targets = metadata
        .packages
        .iter()
        .flat_map(|package| &package.targets);
    targets.filter(|target| target.is_dylib()).count()
}

fn used_while_building(metadata: &Metadata) -> HashSet<String> {
    let mut used = HashSet::new();
    loop {
        let before = used.len();
        for package in &metadata.packages {
            let runs = used.contains(package.name.as_str())
                || package.targets.iter().any(|it| it.is_proc_macro());
            let is_called = |it: &&Dependency| match it.kind {
                DependencyKind::Normal => runs,
                kind => kind == DependencyKind::Build,
            };
            let local = package.dependencies.iter().filter(|it| it.path.is_some());
            used.extend(local.filter(is_called).map(|it| it.name.clone()));
        }
        if used.len() == before {
            return used;
        }
    }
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

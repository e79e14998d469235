//! A subject's copy, parsed and ready to be instrumented.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Dependency, DependencyKind, Metadata};
use lab_model::Progress;

use crate::cache::{self, Reservation};
use crate::cargo::{self, Cargo, Configuration, Redirections};
use crate::doctests::Survey;
use crate::embedded::Twins;
use crate::members::{self, Member};
use crate::sources::{self, Sources};
use crate::toolchain::{Purpose, Toolchain};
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
        let tree = reservation.scratch.join("tree");
        let workspace = match subject.origin {
            Origin::Folder(_) => mirror::with_surroundings(workshop, &original, &tree)?,
            _ => mirror::copy_tree(workshop, &original, &tree).map(|()| tree)?,
        };
        let folder: PathBuf = workspace
            .join(files::relative(&pristine, &original))
            .components()
            .collect();
        let toolchain = Toolchain::in_folder(&folder)?;
        let configuration = Configuration::of(&pristine, &reservation.cache);
        let names_target = cargo::names_host_target(&configuration, toolchain.host())?;
        let mut asked = subject.selection.clone();
        for glob in asked.files.iter_mut().chain(&mut asked.exclude_files) {
            *glob = files::relative(&pristine.join(&*glob), &pristine)
                .display()
                .to_string();
        }
        let (runtime, read) = std::thread::scope(|scope| {
            let runtime = scope.spawn(|| toolchain.runtime(&reservation.cache, purpose));
            let read = read(&workspace, &folder, &asked);
            (
                runtime
                    .join()
                    .unwrap_or_else(|it| std::panic::resume_unwind(it)),
                read,
            )
        });
        let (metadata, members, selection, sources) = read?;
        let builds_tests = purpose != Purpose::Search;
        let doctests = Survey::new(&members, &sources);
        let cargo = Cargo {
            runtime: runtime?,
            host: toolchain.host().into(),
            names_target,
            rustdoc: cargo::rustdoc(&configuration),
            redirections: Redirections::new(&configuration, &metadata, &reservation.scratch)?,
            scratch: reservation.scratch.clone(),
            is_locked: selection.locked.into(),
            builds_tests,
            builds_doctests: builds_tests && doctests.members_to_build().next().is_some(),
            builds_examples: builds_tests
                && examples::may_be_run(workshop, &workspace, &members, &selection),
            has_local_dependencies: has_local_dependencies(&metadata, &configuration),
            selection,
            is_incremental: false.into(),
            stand_ins: RefCell::default(),
            rewinds: workshop.takes(Shortcut::Rewinding).into(),
            folder,
        };
        cargo.prepare_target()?;
        let root = matches!(subject.origin, Origin::Folder(_)).then_some(&*pristine);
        let trees = Trees::find(root, Some(&pristine_metadata), &configuration)?;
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
    workspace: &Path,
    folder: &Path,
    asked: &Selection,
) -> Result<(Metadata, Vec<Member>, Selection, Sources), Error> {
    let metadata = cargo::metadata(folder)?;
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
    let sources = sources::read(&metadata, &members, (workspace, folder), asked)?;
    Ok((metadata, members, selection, sources))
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

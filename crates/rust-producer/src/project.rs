//! A subject's copy, parsed and ready to be instrumented.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Dependency, DependencyKind, Metadata};
use lab_model::Progress;

use crate::cache::{self, Reservation};
use crate::cargo::{self, Cargo, Configuration};
use crate::members::{self, Member};
use crate::sources::{self, Sources};
use crate::toolchain::{Purpose, Toolchain};
use crate::trees::Trees;
use crate::trim::Trimmed;
use crate::{
    Error, Origin, Selection, Shortcut, Subject, Workshop, fetch, files, freshness, mirror,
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
        refuse_foreign_target(&folder, toolchain.host())?;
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
        let has_library = |it: &Member| it.package.targets.iter().any(|it| it.doctest);
        let cargo = Cargo {
            runtime: runtime?,
            host: toolchain.host().into(),
            scratch: reservation.scratch.clone(),
            is_locked: selection.locked.into(),
            selection: Selection {
                doctests: selection.doctests && members.iter().any(has_library),
                ..selection
            },
            builds_tests: purpose != Purpose::Search,
            is_incremental: false.into(),
            stand_ins: RefCell::default(),
            rewinds: workshop.takes(Shortcut::Rewinding).into(),
            folder,
        };
        cargo.offer_runtime()?;
        let configuration = Configuration::of(&pristine, &reservation.cache);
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
        };
        freshness::forget_changed(&project)?;
        Ok(project)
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

fn refuse_foreign_target(folder: &Path, host: &str) -> Result<(), Error> {
    let configured = cargo::configurations(folder).into_iter().find_map(|file| {
        Some(
            files::read_toml(&file)
                .ok()?
                .get("build")?
                .get("target")?
                .clone(),
        )
    });
    let target = (std::env::var("CARGO_BUILD_TARGET")
        .ok()
        .map(toml::Value::from))
    .or(configured);
    let targets = target.iter().flat_map(|it| {
        it.as_array()
            .map_or(std::slice::from_ref(it), Vec::as_slice)
    });
    match targets
        .filter_map(toml::Value::as_str)
        .find(|it| ![host, "host-tuple"].contains(it))
    {
        Some(foreign) => Err(Error::Unusable(format!(
            "it is built for the target {foreign}, and lab runs tests only on this machine; \
             set CARGO_BUILD_TARGET={host}"
        ))),
        None => Ok(()),
    }
}

//! A subject's copy, parsed and ready to be instrumented.

pub mod changes;
pub mod copy;
pub mod digest;
pub mod lookup;
pub mod members;
pub mod sources;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{Dependency, DependencyKind, Metadata};
use lab_model::Progress;

use self::copy::trees::Trees;
use self::copy::{Bulk, fetch, mirror};
use self::members::Member;
use self::sources::Sources;
use self::sources::doctest_survey::Survey;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::{self, Configuration};
use lab_producer::cache::{self, Reservation};
use lab_producer::{Context, Error, Origin, Selection, Subject, files};

pub struct Project<'a> {
    pub reservation: Reservation,
    /// What cargo says of the copy.
    pub metadata: Metadata,
    pub toolchain: Toolchain,
    pub bulk: Arc<Bulk>,
    /// What is measured, with the settings in the project.
    pub selection: Selection,
    /// The subject's own folder in the copy.
    pub folder: PathBuf,
    pub context: &'a Context<'a>,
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
    /// The names of the workspace's packages that a build script or a proc macro may call.
    pub used_while_building: HashSet<String>,
}

impl<'a> Project<'a> {
    pub fn open(context: &'a Context<'a>, subject: &Subject) -> Result<Self, Error> {
        let reservation = cache::reserve(context, subject)?;
        let pristine = fetch::fetch(context, subject, &reservation.scratch)?;
        context.progress.phase("copying", None);
        let pristine_metadata = cargo::metadata(&pristine)?;
        let original: PathBuf = pristine_metadata.workspace_root.clone().into();
        if !pristine.starts_with(&original) {
            let message = "it lies outside its workspace's folder, so it cannot be copied with it";
            return Err(Error::Unusable(format!("{message}; move it inside")));
        }
        let (workspace, mut bulk) =
            mirror::make(context, &subject.origin, &original, &reservation.scratch)?;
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
        let mut asked = subject.selection.clone();
        for glob in asked.files.iter_mut().chain(&mut asked.exclude_files) {
            *glob = files::relative(&pristine.join(&*glob), &pristine)
                .display()
                .to_string();
        }
        let (metadata, members, selection, sources) =
            read(&toolchain, &workspace, &folder, &asked, &bulk)?;
        let root = matches!(subject.origin, Origin::Folder(_)).then_some(&*pristine);
        let trees = Trees::find(root, Some(&pristine_metadata), &configuration)?;
        bulk.survey_other_trees(context, &trees);
        Ok(Self {
            used_while_building: used_while_building(&metadata),
            doctests: Survey::new(&members, &sources),
            progress: context.progress,
            bulk: bulk.into(),
            context,
            reservation,
            metadata,
            toolchain,
            configuration,
            selection,
            asked,
            trees,
            folder,
            workspace,
            original,
            pristine,
            members,
            sources,
        })
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        self.bulk.report(self.progress);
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

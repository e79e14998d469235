//! Opens a subject: fetches it, copies it, and parses the copy.

use std::collections::HashSet;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use cargo_metadata::{DependencyKind, Metadata};
use lab_model::Progress;
use lab_producer::cache::{self, Reservation};
use lab_producer::{Context, Error, Origin, Selection, Subject, files};

use super::copy::{Bulk, Trees, fetch, mirror};
use super::macro_packages;
use super::members::{self, Member};
use super::sources::{self, DoctestSurvey, Sources};
use super::sqlite;
use crate::cargo::{self, Configuration, Toolchain};

/// The copy of a Cargo project in the cache, with its parsed sources. It describes the unchanged
/// code, whatever a [`Builder`](crate::Builder) later writes into the copy.
pub struct Project<'a> {
    /// The settings that the command shares among all subjects.
    pub context: &'a Context<'a>,
    /// Receives the phases of the work, and notes for the user.
    pub progress: &'a dyn Progress,
    /// The root of the copied workspace, from which the compiler's paths start.
    pub workspace: PathBuf,
    /// The root of the user's workspace, which was copied.
    pub original: PathBuf,
    /// The packages that are measured, or whose tests are run.
    pub members: Vec<Member>,
    /// The parsed source files of the members.
    pub sources: Sources,
    /// The subject's own folder in the copy.
    pub(crate) folder: PathBuf,
    /// The subject's own folder in the user's workspace.
    pub(crate) pristine: PathBuf,
    /// The selection that the user gave, without the settings in the project's manifests.
    pub(crate) asked: Selection,
    /// The selection for the build as a whole, with the settings in the project's manifests.
    pub(crate) selection: Selection,
    /// The output of `cargo metadata` in the copy.
    pub(crate) metadata: Metadata,
    pub(crate) configuration: Configuration,
    pub(crate) toolchain: Toolchain,
    /// The folders whose files the subject's digest covers.
    pub(crate) trees: Trees,
    pub(crate) bulk: Arc<Bulk>,
    pub(crate) doctests: DoctestSurvey,
    /// The names of the workspace's packages that may run in a build script or in the compiler.
    pub(crate) used_while_building: HashSet<String>,
    /// The names of the workspace's proc macros, and of the packages that they may call.
    pub(crate) macro_code: HashSet<String>,
    /// Whether the project may call SQLite.
    pub(crate) uses_sqlite: bool,
    pub(crate) reservation: Reservation,
}

impl<'a> Project<'a> {
    /// Copies the subject into the cache and parses it, after waiting for any run that uses it.
    pub fn open(context: &'a Context<'a>, subject: &Subject) -> Result<Self, Error> {
        let reservation = cache::reserve(context, subject)?;
        let pristine = fetch::fetch(context, subject, &reservation.scratch)?;
        let unread = subject.unread_settings.map(|file| pristine.join(file));
        if let Some(path) = unread.filter(|path| path.is_file()) {
            context.progress.remark(&format!(
                "the settings of a downloaded subject are not read; to use them, pass --config {}",
                path.display()
            ));
        }
        context.progress.phase("copying", None);
        let pristine_metadata = cargo::metadata(&pristine)?;
        let original: PathBuf = pristine_metadata.workspace_root.clone().into();
        if !pristine.starts_with(&original) {
            let message = "it lies outside its workspace's folder, so it cannot be copied with it";
            return Err(Error::Unusable(format!("{message}; move it inside")));
        }
        let configuration = Configuration::of(&pristine);
        let (copy, toolchain) = thread::scope(|scope| {
            let toolchain = scope
                .spawn(|| Toolchain::in_folder(&pristine, &configuration).map(Toolchain::pinned));
            let copy = mirror::make(context, &subject.origin, &original, &reservation.scratch);
            (
                copy,
                toolchain
                    .join()
                    .unwrap_or_else(|panic| resume_unwind(panic)),
            )
        });
        let (workspace, mut bulk) = copy?;
        tracing::debug!("copied {} to {}", original.display(), workspace.display());
        let folder = workspace.join(files::relative(&pristine, &original));
        let folder: PathBuf = folder.components().collect();
        let is_local = matches!(subject.origin, Origin::Folder(_));
        if is_local {
            cargo::refuse_foreign_settings(&pristine, &reservation.cache)?;
            cargo::avoid_doubles(&pristine, &folder, &reservation.cache)?;
        }
        let toolchain = toolchain?;
        let mut asked = subject.selection.clone();
        members::rebase_globs(&mut asked, &pristine, &pristine);
        members::widen_file_names(&mut asked, &pristine);
        let metadata = cargo::metadata_of_copy(&folder, &toolchain)?;
        let (members, selection) = members::choose(
            &metadata,
            (&folder, &original),
            &mut asked,
            context.progress,
        )?;
        let toolchain = toolchain.for_target(selection.target.as_ref(), &configuration)?;
        let sources = sources::read(&metadata, &members, (&workspace, &folder), &asked, &bulk)?;
        let root: Option<&Path> = is_local.then_some(&pristine);
        let trees = Trees::find(root, Some(&pristine_metadata), &configuration)?;
        bulk.survey_other_trees(context, &trees);
        let macro_code = macro_packages::macro_code(&metadata);
        Ok(Self {
            used_while_building: used_while_building(&metadata, &macro_code),
            macro_code,
            uses_sqlite: sqlite::is_used(&metadata, &sources),
            doctests: DoctestSurvey::new(&members, &sources),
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

fn used_while_building(metadata: &Metadata, macro_code: &HashSet<String>) -> HashSet<String> {
    let mut used = macro_code.clone();
    loop {
        let before = used.len();
        for package in &metadata.packages {
            let runs = used.contains(package.name.as_str());
            for dependency in &package.dependencies {
                let is_called = dependency.kind == DependencyKind::Build
                    || dependency.kind == DependencyKind::Normal && runs;
                if is_called && dependency.path.is_some() {
                    used.insert(dependency.name.clone());
                }
            }
        }
        if used.len() == before {
            return used;
        }
    }
}

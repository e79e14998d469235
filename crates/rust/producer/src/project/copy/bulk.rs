//! The bulky files and folders of a project, which its copy holds as links as long as no
//! build or test could tell a link from a copy.
//!
//! The digest covers only their names. What is read in them is an input, whether linked or copied.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_model::Progress;
use lab_process::Links;
use lab_producer::inputs::Reads;
use lab_producer::isolation::{self, LinkedCopy};
use lab_producer::{Context, Error, bulk, files};
use serde::{Deserialize, Serialize};

use super::sync;
use super::trees::Trees;

/// The kernel gives up on a path after following this many links.
const MAX_LINKS: usize = 40;
/// An empty folder that the sandbox shows in place of a linked one, when cargo looks for edits.
const EMPTY_FOLDER: &str = "empty";

/// The big files and folders of a project that hold no code, which the copy links to instead of
/// copying them. A link becomes a real copy once a build or a test needs one. Threads can share it.
#[derive(Default)]
pub(crate) struct Bulk {
    pub(super) scratch: PathBuf,
    original: PathBuf,
    copy: PathBuf,
    /// Whether the sandbox can see what a program does with a link. If not, everything is copied.
    pub(super) is_supervised: bool,
    /// The big files and folders of packages outside the workspace, which are not copied at all.
    of_other_trees: Vec<PathBuf>,
    state: Mutex<BulkState>,
}

#[derive(Default)]
pub(super) struct BulkState {
    /// How the copy holds each big file or folder, by its path from the workspace's root.
    forms: BTreeMap<PathBuf, Form>,
    /// What cargo's builds have read in the project's big files and folders. Earlier runs count
    /// too, as cargo does not repeat a step that is up to date.
    pub(super) read_by_cargo: Reads,
    /// What this run's builds of doctests and single mutants have read in big files and folders.
    pub(super) read_by_others: Reads,
    remarks: Vec<String>,
}

/// How the project's copy holds a big file or folder, from the cheapest form to the costliest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Form {
    Link,
    FolderOfLinks,
    Copy,
}

/// Which big files and folders were linked or copied, and what cargo read there, for the next run.
#[derive(Default, Serialize, Deserialize)]
struct SavedState {
    forms: Vec<(OsString, Form)>,
    opened: Vec<OsString>,
    looked_up: Vec<OsString>,
}

impl Bulk {
    /// Links or copies these big files and folders of `original` into `copy`, as each last needed.
    pub fn place(
        scratch: &Path,
        (original, copy): (&Path, &Path),
        parts: &[PathBuf],
    ) -> Result<Self, Error> {
        let bulk = Self {
            scratch: scratch.into(),
            original: original.into(),
            copy: copy.into(),
            is_supervised: isolation::best_tier(scratch)?.sees_all_calls(),
            ..Self::default()
        };
        files::create_folder(&scratch.join(EMPTY_FOLDER))?;
        let bytes = std::fs::read(bulk.file()).unwrap_or_default();
        let saved: SavedState = postcard::from_bytes(&bytes).unwrap_or_default();
        let mut state = bulk.state();
        state.read_by_cargo.contents = saved.opened.iter().map(PathBuf::from).collect();
        state.read_by_cargo.entries = saved.looked_up.iter().map(PathBuf::from).collect();
        for part in parts {
            let last = saved.forms.iter().find(|(name, _)| name == part);
            let mut form = last.map_or(Form::Link, |(_, form)| *form);
            if !bulk.is_supervised {
                form = Form::Copy;
                let reason = "this system cannot guard a link";
                state.remarks.push(copied(part, reason));
            }
            let form = bulk.give_form(part, form)?;
            state.forms.insert(part.clone(), form);
        }
        drop(state);
        Ok(bulk)
    }

    /// Finds the big files and folders of the local dependencies outside the workspace.
    pub fn survey_other_trees(&mut self, context: &Context, trees: &Trees) {
        for tree in trees.iter().filter(|tree| **tree != self.original) {
            for part in bulk::survey(context, tree).bulky {
                self.of_other_trees.push(tree.join(part));
            }
        }
    }

    /// The workspace's files and folders that are too big to copy by default, from its
    /// root, sorted.
    pub fn parts(&self) -> Vec<PathBuf> {
        self.state().forms.keys().cloned().collect()
    }

    /// The user's big file or folder that this path in the project's copy stands for, if any.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        let part = path.strip_prefix(&self.copy).ok()?;
        let is_part = self.state().forms.contains_key(part);
        is_part.then(|| self.original.join(part))
    }

    /// Resolves `..` in a path, and the links and copies of big files that lie in the cache. The
    /// user's own links stay in the path, so that a later check sees when one leads elsewhere.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            if part.as_os_str() == ".." && !resolved.is_symlink() && resolved.is_dir() {
                resolved.pop();
            } else {
                resolved.push(part);
            }
            resolved = self.original_of(&resolved).unwrap_or(resolved);
            for _ in 0..MAX_LINKS {
                match resolved.read_link() {
                    Ok(target) if resolved.starts_with(&self.scratch) => {
                        resolved.set_file_name(target)
                    }
                    _ => break,
                }
            }
        }
        resolved
    }

    /// Whether a path lies in a big file or folder of the user's workspace or of a
    /// local dependency.
    pub fn holds(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.original);
        let mut others = self.of_other_trees.iter();
        let forms = &self.state().forms;
        inside.is_ok_and(|inside| inside.ancestors().any(|above| forms.contains_key(above)))
            || others.any(|part| path.starts_with(part))
    }

    /// Copies the big files and folders that hold these files, as lab may edit them or write beside
    /// them. Returns whether one lay behind a symbolic link.
    pub fn copy_for_editing<'a>(
        &self,
        files: impl IntoIterator<Item = &'a Path>,
    ) -> Result<bool, Error> {
        let mut state = self.state();
        let linked = self.linked_parts(&state);
        let mut parts = BTreeSet::new();
        for file in files {
            let holders = linked.iter().filter(|part| part.holds(file));
            parts.extend(holders.map(|part| &part.name));
        }
        for part in &parts {
            let form = self.give_form(part, Form::Copy)?;
            state.forms.insert((*part).clone(), form);
            state.remarks.push(copied(part, "it holds code"));
        }
        if !parts.is_empty() {
            self.save(&state)?;
        }
        Ok(!parts.is_empty())
    }

    /// Tells the user which big files and folders had to be copied, and not linked, in this run.
    pub fn report(&self, progress: &dyn Progress) {
        for remark in self.state().remarks.drain(..) {
            progress.remark(&remark);
        }
    }

    /// Links or copies a big file or folder into the project's copy, as `form` says. Returns the
    /// form that it got, as a file cannot be a folder of links and is copied instead.
    fn give_form(&self, part: &Path, form: Form) -> Result<Form, Error> {
        tracing::debug!(
            "{} is big, and the copy holds it as {form:?}",
            part.display()
        );
        let (original, copy) = (self.original.join(part), self.copy.join(part));
        match form {
            Form::Link => sync::link(&original, &copy).map(|()| form),
            Form::FolderOfLinks if original.is_dir() => {
                sync::link_entries(&original, &copy).map(|()| form)
            }
            _ => sync::copy(&original, &copy).map(|()| Form::Copy),
        }
    }

    fn linked_parts(&self, state: &BulkState) -> Vec<LinkedPart> {
        let mut parts = Vec::new();
        for (name, &form) in &state.forms {
            let (original, in_copy) = (self.original.join(name), self.copy.join(name));
            let folder = match form {
                Form::Link => in_copy.with_file_name("").components().collect(),
                Form::FolderOfLinks => in_copy.clone(),
                Form::Copy => continue,
            };
            parts.push(LinkedPart {
                name: name.clone(),
                target: original.canonicalize().unwrap_or(original),
                form,
                in_copy,
                folder,
            });
        }
        parts
    }

    pub(super) fn save(&self, state: &BulkState) -> Result<(), Error> {
        let names = |paths: &BTreeSet<PathBuf>| paths.iter().map(OsString::from).collect();
        let forms = state.forms.iter();
        let saved = SavedState {
            forms: forms.map(|(part, form)| (part.into(), *form)).collect(),
            opened: names(&state.read_by_cargo.contents),
            looked_up: names(&state.read_by_cargo.entries),
        };
        let bytes = postcard::to_stdvec(&saved).expect("names and forms can be serialised");
        files::write(&self.file(), bytes)
    }

    fn file(&self) -> PathBuf {
        self.scratch.join("bulk")
    }

    pub(super) fn state(&self) -> MutexGuard<'_, BulkState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl LinkedCopy for Bulk {
    fn links(&self) -> Option<Links> {
        let state = self.state();
        if state.forms.is_empty() && self.of_other_trees.is_empty() {
            return None;
        }
        let parts = self.linked_parts(&state);
        Some(Links {
            copy: self.copy.clone(),
            original: self.original.clone(),
            folders: parts.iter().map(|part| part.folder.clone()).collect(),
            targets: parts.into_iter().map(|part| part.target).collect(),
            empty_folder: self.scratch.join(EMPTY_FOLDER),
            is_build_tool: false,
        })
    }

    fn replace(&self, obstacles: &[&Path]) -> Result<bool, Error> {
        let mut state = self.state();
        let mut parts = self.linked_parts(&state);
        parts.retain(|part| {
            let concerns = |path: &&Path| *path == part.folder || part.holds(path);
            obstacles.iter().any(concerns)
        });
        for LinkedPart { name, form, .. } in &parts {
            let next = match form {
                Form::Link => Form::FolderOfLinks,
                _ => Form::Copy,
            };
            let next = self.give_form(name, next)?;
            state.forms.insert(name.clone(), next);
            if next == Form::Copy {
                let reason = "a test or a build writes to it, or could tell a link from it";
                state.remarks.push(copied(name, reason));
            }
        }
        self.save(&state)?;
        Ok(!parts.is_empty())
    }
}

/// A big file or folder of the workspace that the copy holds as a link, or as a folder of links.
struct LinkedPart {
    /// The path of the big file or folder from the root of the workspace.
    name: PathBuf,
    form: Form,
    in_copy: PathBuf,
    /// The folder of the copy that holds the link, or the links.
    folder: PathBuf,
    /// The real path of the user's file or folder that is linked.
    target: PathBuf,
}

impl LinkedPart {
    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.in_copy) || path.starts_with(&self.target)
    }
}

fn copied(part: &Path, reason: &str) -> String {
    format!("{} is big, and was copied, as {reason}", part.display())
}

//! Source files whose text is compiled in as data, as by `include_str!("lib.rs")`.
//!
//! Such code must see the pristine text, and not the instrumented one. So while the copy is
//! instrumented, the call is renamed to a macro of the runtime, which reads a twin of the file.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::Diagnostic;
use lab_syntax::{Embed, IncludePath};

use crate::build::Builder;
use crate::project::sources::SourceFile;
use lab_producer::{Error, files};

/// What the runtime's macros add to a path.
const TWIN_EXTENSION: &str = "lab-pristine";

/// The twins that the instrumented copy needs.
#[derive(Default)]
pub(crate) struct Twins {
    /// The files that have one.
    originals: RefCell<BTreeSet<PathBuf>>,
    /// Set once a computed path has led out of the copy, where no twin can be made.
    spares_computed: Cell<bool>,
}

/// Has the calls in the instrumented text of a file read twins, where they may name a source. The
/// text keeps its length, and so the compiler's offsets stay valid.
pub(crate) fn redirect(project: &Builder, file: &SourceFile, mut text: String) -> String {
    let twins = &project.twins;
    for embed in Embed::all_in(&text) {
        if let Some(source) = named_source(project, file, &embed.path) {
            twins.originals.borrow_mut().insert(source.path.clone());
        } else if !embed.is_computed
            || twins.spares_computed.get()
            || !may_compute_source(project, file)
        {
            continue;
        }
        let name = if embed.is_bytes { "octets" } else { "text" };
        let (name, width) = (
            format!("{}::{name}", lab_runtime::CRATE_NAME),
            embed.name.len(),
        );
        text.replace_range(embed.name, &format!("{name:>width$}"));
    }
    text
}

/// Notes the twins that the compiler misses, as only it knows a computed path. Returns whether the
/// next build will differ.
pub(crate) fn learn_from(project: &Builder, errors: &[Diagnostic]) -> bool {
    let (twins, ending) = (&project.twins, format!(".{TWIN_EXTENSION}`"));
    let mut has_learnt = false;
    for error in errors {
        let missed = error.message.split_once(&ending);
        let Some((_, path)) = missed.and_then(|(start, _)| start.split_once('`')) else {
            continue;
        };
        if let Ok(real) = project.workspace.join(path).canonicalize() {
            // If it cannot be copied, it stays outside the workspace, which is remarked on below.
            let _ = project.cargo.bulk.copy_for_editing([real.as_path()]);
        }
        match project.workspace.join(path).canonicalize() {
            Ok(path) if path.starts_with(&project.workspace) => {
                has_learnt |= twins.originals.borrow_mut().insert(path);
            }
            _ if !twins.spares_computed.replace(true) => {
                project.progress.remark(&format!(
                    "a macro includes {path} from outside the workspace, so a source that a macro \
                     includes as data is seen with lab's instrumentation"
                ));
                has_learnt = true;
            }
            _ => {}
        }
    }
    has_learnt
}

/// The path of the file that this is the twin of. Any other path is returned as it is.
pub(crate) fn without_twin(mut path: PathBuf) -> PathBuf {
    if path
        .extension()
        .is_some_and(|extension| extension == TWIN_EXTENSION)
    {
        path.set_extension("");
    }
    path
}

pub(crate) fn write_twins(project: &Builder) -> Result<(), Error> {
    for original in project.twins.originals.borrow().iter() {
        let twin = original.with_added_extension(TWIN_EXTENSION);
        match project
            .sources
            .files
            .iter()
            .find(|file| file.path == *original)
        {
            Some(file) => files::write(&twin, &file.source.text)?,
            None => files::copy(original, &twin)?,
        }
    }
    Ok(())
}

/// Removes the twins once the instrumented code is built, as a test may list the files of the copy.
pub(crate) fn remove_twins(project: &Builder) -> Result<(), Error> {
    let originals = project.twins.originals.borrow();
    (originals.iter())
        .try_for_each(|path| files::remove(&path.with_added_extension(TWIN_EXTENSION)))
}

impl Builder<'_> {
    /// The paths of the source files whose text may be compiled in as data, by `include_str!`, a
    /// doctest or a build script. No switch changes that text. It is complete once the instrumented
    /// copy has been built.
    pub fn embedded_sources(&self) -> HashSet<PathBuf> {
        let mut paths = HashSet::from_iter(self.twins.originals.borrow().iter().cloned());
        let read_by_scripts = named_by_build_scripts(self);
        for file in &self.sources.files {
            for embed in Embed::all_in(&file.source.text) {
                paths.extend(
                    named_source(self, file, &embed.path).map(|source| source.path.clone()),
                );
            }
            let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
            let is_in_doctest =
                self.doctests.may_include_sources() && self.doctests.mentions(&stem);
            if is_in_doctest
                || read_by_scripts
                    .iter()
                    .any(|named| file.path.starts_with(named))
            {
                paths.insert(file.path.clone());
            }
        }
        paths.retain(|path| self.sources.files.iter().any(|file| file.path == *path));
        paths
    }
}

fn named_source<'a>(
    project: &'a Builder,
    file: &SourceFile,
    path: &IncludePath,
) -> Option<&'a SourceFile> {
    let path = file.resolve(path, &project.members)?.canonicalize().ok()?;
    project
        .sources
        .files
        .iter()
        .find(|source| source.path == path)
}

/// Whether the package of a file has the makings of a path to a source.
fn may_compute_source(project: &Builder, file: &SourceFile) -> bool {
    let mut package = project
        .sources
        .files
        .iter()
        .filter(|other| other.member == file.member);
    package.any(|other| other.source.text.contains(".rs\"") || other.source.text.contains("file!"))
}

/// The files and folders in their packages that the strings of build scripts name.
fn named_by_build_scripts(project: &Builder) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for package in project.members.iter().map(|member| &member.package) {
        let folder: &Path = &package.manifest_path.as_std_path().with_file_name("");
        for script in package
            .targets
            .iter()
            .filter(|target| target.is_custom_build())
        {
            let text = std::fs::read_to_string(&script.src_path).unwrap_or_default();
            for string in text
                .split('"')
                .filter(|string| string.contains(char::is_alphanumeric))
            {
                // It may follow the package's folder, as in `format!("{folder}/src/lib.rs")`.
                let path = string
                    .rsplit('}')
                    .next()
                    .unwrap_or(string)
                    .trim_start_matches('/');
                let path = path.split('*').next().unwrap_or(path);
                named.extend(
                    folder
                        .join(path)
                        .canonicalize()
                        .ok()
                        .filter(|path| !folder.starts_with(path)),
                );
            }
        }
    }
    named
}

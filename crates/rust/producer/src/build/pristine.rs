//! Source files whose text is compiled in as data, as by `include_str!("lib.rs")`.
//!
//! Such code must see the unchanged text, and not the instrumented one. So while the copy is
//! instrumented, the call is renamed to a macro of the runtime, which reads a pristine copy that
//! lies beside the file.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::Diagnostic;
use lab_producer::{Error, files};
use lab_syntax::{Embed, IncludePath};

use crate::project::Project;
use crate::project::sources::SourceFile;

/// The extension of a source file's uninstrumented copy, which `include_str!` is made to read.
const EXTENSION: &str = "lab-pristine";

/// The files that need a copy with their unchanged text, for `include_str!` and `include_bytes!`.
#[derive(Default)]
pub(super) struct PristineCopies {
    originals: BTreeSet<PathBuf>,
    /// Whether `include_str!` and `include_bytes!` with a computed path are not redirected, because
    /// one such path has led out of the copied workspace, where lab cannot write.
    spares_computed: bool,
}

impl PristineCopies {
    /// Renames each `include_str!` or `include_bytes!` in the instrumented text of a file that may
    /// name a source. The text keeps its length, so the compiler's offsets stay valid.
    pub fn redirect(&mut self, project: &Project, file: &SourceFile, mut text: String) -> String {
        for embed in Embed::all_in(&text) {
            if let Some(source) = named_source(project, file, &embed.path) {
                self.originals.insert(source.path.clone());
            } else if !embed.is_computed
                || self.spares_computed
                || !may_compute_source(project, file)
            {
                continue;
            }
            let name = if embed.is_bytes { "octets" } else { "text" };
            let name = format!("{}::{name}", lab_runtime::CRATE_NAME);
            let width = embed.name.len();
            text.replace_range(embed.name, &format!("{name:>width$}"));
        }
        text
    }

    /// Learns from compile errors which included files still need an uninstrumented copy, as only
    /// the compiler knows a computed path. Returns whether the next build will differ.
    pub fn learn_from(&mut self, project: &Project, errors: &[Diagnostic]) -> bool {
        let mut has_learnt = false;
        let messages = errors.iter().map(|error| error.message.as_str());
        for path in messages.filter_map(missed_path) {
            tracing::debug!("{path} is included as data by a computed path");
            if let Ok(real) = project.workspace.join(path).canonicalize() {
                // If it cannot be copied, it stays outside the workspace, as the remark below says.
                let _ = project.bulk.copy_for_editing([real.as_path()]);
            }
            if let Ok(real) = project.workspace.join(path).canonicalize()
                && real.starts_with(&project.workspace)
            {
                has_learnt |= self.originals.insert(real);
            } else if !self.spares_computed {
                project.progress.remark(&format!(
                    "a macro includes {path} from outside the workspace, so a source that a macro \
                     includes as data is seen with lab's instrumentation"
                ));
                self.spares_computed = true;
                has_learnt = true;
            }
        }
        has_learnt
    }

    pub fn write(&self, project: &Project) -> Result<(), Error> {
        for original in &self.originals {
            let copy = original.with_added_extension(EXTENSION);
            match project.sources.file_at(original) {
                Some(file) => files::write(&copy, &file.source.text)?,
                None => files::copy(original, &copy)?,
            }
        }
        Ok(())
    }

    /// Removes the uninstrumented copies made for `include_str!`, as a test may list
    /// the project's files.
    pub fn remove(&self) -> Result<(), Error> {
        for original in &self.originals {
            files::remove(&original.with_added_extension(EXTENSION))?;
        }
        Ok(())
    }

    /// The paths of the source files whose text a macro, a doctest or a build script may read.
    pub fn embedded_sources(&self, project: &Project) -> HashSet<PathBuf> {
        let mut paths = HashSet::from_iter(self.originals.iter().cloned());
        let (doctests, of_scripts) = (&project.doctests, named_by_build_scripts(project));
        for file in &project.sources.files {
            for embed in Embed::all_in(&file.source.text) {
                if let Some(source) = named_source(project, file, &embed.path) {
                    paths.insert(source.path.clone());
                }
            }
            let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
            let is_in_doctest = doctests.may_include_sources() && doctests.mentions(&stem);
            if is_in_doctest || of_scripts.iter().any(|named| file.path.starts_with(named)) {
                paths.insert(file.path.clone());
            }
        }
        paths.retain(|path| project.sources.file_at(path).is_some());
        paths
    }
}

/// Maps the path of a source file's uninstrumented copy to that of the file. Others
/// stay as they are.
pub(super) fn original_of(mut path: PathBuf) -> PathBuf {
    if path.extension().is_some_and(|ending| ending == EXTENSION) {
        path.set_extension("");
    }
    path
}

/// Whether one of these errors says that the uninstrumented copy of an included file is missing.
pub(super) fn misses_copy(errors: &[Diagnostic]) -> bool {
    errors
        .iter()
        .any(|error| missed_path(&error.message).is_some())
}

/// The included file whose uninstrumented copy the compiler could not read, if the error says so.
fn missed_path(message: &str) -> Option<&str> {
    let (start, _) = message.split_once(&format!(".{EXTENSION}`"))?;
    Some(start.split_once('`')?.1)
}

fn named_source<'a>(
    project: &'a Project,
    file: &SourceFile,
    path: &IncludePath,
) -> Option<&'a SourceFile> {
    let path = file.resolve(path, &project.members)?.canonicalize().ok()?;
    project.sources.file_at(&path)
}

/// Whether a file's package could compute the path of a source, from `file!` or a `.rs` string.
fn may_compute_source(project: &Project, file: &SourceFile) -> bool {
    let files = project.sources.files.iter();
    let mut package = files.filter(|other| other.member == file.member);
    package.any(|other| other.source.text.contains(".rs\"") || other.source.text.contains("file!"))
}

/// The files and folders of their own packages that strings in build scripts name.
fn named_by_build_scripts(project: &Project) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for package in project.members.iter().map(|member| &member.package) {
        let folder: &Path = &package.manifest_path.as_std_path().with_file_name("");
        let targets = package.targets.iter();
        for script in targets.filter(|target| target.is_custom_build()) {
            let text = std::fs::read_to_string(&script.src_path).unwrap_or_default();
            for string in text.split('"') {
                if string.contains(char::is_alphanumeric)
                    && let Ok(path) = folder.join(fixed_part(string)).canonicalize()
                    && !folder.starts_with(&path)
                {
                    named.push(path);
                }
            }
        }
    }
    named
}

/// The part of a format string or a glob that may be a path from the package's folder.
fn fixed_part(string: &str) -> &str {
    let path = string.rsplit('}').next().unwrap_or(string);
    let path = path.trim_start_matches('/');
    path.split('*').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_file_whose_copy_is_missed() {
        let missed = missed_path("couldn't read `src/a.rs.lab-pristine`: No such file");
        assert_eq!(missed, Some("src/a.rs"));
        assert_eq!(missed_path("couldn't read `src/a.rs`: No such file"), None);
    }

    #[test]
    fn a_path_lies_after_the_placeholders_and_before_a_star() {
        assert_eq!(fixed_part("{folder}/src/lib.rs"), "src/lib.rs");
        assert_eq!(fixed_part("src/**/*.rs"), "src/");
    }
}

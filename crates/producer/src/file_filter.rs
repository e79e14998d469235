//! Which source files a selection takes, by all its globs and regular expressions.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use regex::RegexSet;

use crate::globs::Globs;
use crate::{Error, Selection};

/// Chooses among the source files of a subject, by their paths from the subject's folder.
pub struct FileFilter {
    takes_all: bool,
    included: Globs,
    excluded: Globs,
    examine_globs: GlobSet,
    exclude_globs: GlobSet,
    ignored: RegexSet,
    /// The root of the user's workspace.
    workspace: PathBuf,
    /// The subject's folder, from the root of its workspace.
    subject: PathBuf,
}

impl FileFilter {
    /// Compiles the patterns of a selection. `subject` is the subject's folder, given from the root
    /// of the user's `workspace`.
    pub fn new(selection: &Selection, workspace: &Path, subject: &Path) -> Result<Self, Error> {
        let ignored = RegexSet::new(&selection.ignore_filename_regex);
        Ok(Self {
            takes_all: selection.files.is_empty() && selection.examine_globs.is_empty(),
            included: Globs::new(&selection.files)?,
            excluded: Globs::new(&selection.exclude_files)?,
            examine_globs: as_in_cargo_mutants(&selection.examine_globs)?,
            exclude_globs: as_in_cargo_mutants(&selection.exclude_globs)?,
            ignored: ignored.map_err(|error| {
                Error::Input(format!("{error}\nCorrect that ignore-filename-regex."))
            })?,
            workspace: workspace.into(),
            subject: subject.into(),
        })
    }

    /// Whether the file with this name is measured.
    pub fn takes(&self, name: &str) -> bool {
        let is_included = self.takes_all
            || self.included.matches(name)
            || self.examine_globs.is_match(self.in_workspace(name));
        is_included && !self.excludes(name)
    }

    /// Whether a pattern of what to leave out matches the file with this name.
    pub fn excludes(&self, name: &str) -> bool {
        let path = self.in_workspace(name);
        // cargo-llvm-cov matches absolute paths, or with `--remap-path-prefix` relative ones.
        let is_ignored = |path: &Path| self.ignored.is_match(&path.to_string_lossy());
        self.excluded.matches(name)
            || self.exclude_globs.is_match(&path)
            || is_ignored(&path)
            || is_ignored(&self.workspace.join(&path))
    }

    fn in_workspace(&self, name: &str) -> PathBuf {
        let mut path = PathBuf::new();
        for part in self.subject.join(name).components() {
            match part {
                Component::ParentDir => _ = path.pop(),
                Component::CurDir => {}
                _ => path.push(part),
            }
        }
        path
    }
}

/// Compiles globs by the rules of cargo-mutants. One with a slash matches a whole path, and its `*`
/// stays within a folder. One without matches the name of a file, or of any folder above it.
fn as_in_cargo_mutants(patterns: &[String]) -> Result<GlobSet, Error> {
    let mut whole_paths = Vec::new();
    for pattern in patterns {
        if pattern.contains('/') {
            whole_paths.push(pattern.clone());
        } else {
            whole_paths.extend([format!("**/{pattern}"), format!("**/{pattern}/**")]);
        }
    }
    let compile = |glob: &String| GlobBuilder::new(glob).literal_separator(true).build();
    let globs: Result<Vec<_>, _> = whole_paths.iter().map(compile).collect();
    let set = globs.and_then(GlobSet::new);
    set.map_err(|error| Error::Input(format!("{error}; correct the pattern")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 4] = ["src/a.rs", "src/db/a.rs", "src/db.rs", "../two/src/b.rs"];

    #[track_caller]
    fn check(settings: &str, expected: &[&str]) {
        let selection = toml::from_str(settings).unwrap();
        let filter = FileFilter::new(&selection, Path::new("/all"), Path::new("one")).unwrap();
        let taken = FILES.into_iter().filter(|name| filter.takes(name));
        assert_eq!(Vec::from_iter(taken), expected);
    }

    #[test]
    fn a_glob_without_a_slash_names_a_file_or_a_folder_anywhere() {
        check("examine-globs = ['a.rs']", &["src/a.rs", "src/db/a.rs"]);
        check("examine-globs = ['db']", &["src/db/a.rs"]);
    }

    #[test]
    fn a_glob_with_a_slash_starts_at_the_workspace_and_its_star_stays_in_a_folder() {
        check("examine-globs = ['src/*.rs']", &[]);
        check("exclude-globs = ['*/src/*.rs']", &["src/db/a.rs"]);
    }

    #[test]
    fn both_kinds_of_glob_add_to_what_is_taken() {
        let settings = "examine-globs = ['b.rs']\nfiles = ['src/db']";
        check(settings, &["src/db/a.rs", "../two/src/b.rs"]);
    }

    #[test]
    fn a_regular_expression_matches_the_absolute_path_or_that_in_the_workspace() {
        let settings = "ignore-filename-regex = ['^/all/one/src/db', '^two/']";
        check(settings, &["src/a.rs"]);
    }
}

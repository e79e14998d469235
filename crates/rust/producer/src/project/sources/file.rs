//! A parsed source file, and which of its functions are measured.

use std::path::{Path, PathBuf};

use diffy::DiffOptions;
use lab_model::{Line, Omission, Omitted};
use lab_syntax::{Function, IncludePath, ObservationPoints, Source, Span, Unmeasured};

use crate::project::members::Member;

/// Why an item may have lines that are neither covered nor counted.
pub(crate) const MISPLACED: &str = "a macro loses its place, so only the lines that run are known";

/// The Rust files that are compiled into the selected packages and their tests.
#[derive(Default)]
pub struct Sources {
    /// The files that could be parsed, sorted by name.
    pub files: Vec<SourceFile>,
    /// The root file of each target, parsed or not, into which the runtime must be linked.
    pub(crate) roots: Vec<PathBuf>,
    /// The code that is selected and cannot be measured, whatever the build.
    pub omissions: Vec<Omission>,
    /// The selected code that has no lines of its own, and gets no mutants.
    pub(crate) unmutated: Vec<Omission>,
    /// The first line of each piece of code that cannot be parsed. It counts as not covered.
    pub(crate) unparsed_lines: Vec<Line>,
    /// The selected files and modules that a feature may keep from being compiled.
    pub(super) conditional: Vec<ConditionalPart>,
    /// Whether a compiled file could not be parsed, and so is missing from `files`.
    pub(crate) has_unparsed_file: bool,
}

/// One parsed Rust file of a package that is measured or tested.
pub struct SourceFile {
    /// The real path of the file in the copy.
    pub path: PathBuf,
    /// The path of the file from the subject's folder, as reports show it.
    pub name: String,
    /// The unchanged text of the file, and its functions.
    pub source: Source,
    /// The index of the file's package in the project's members.
    pub member: usize,
    /// The names of the macros that the file's package defines.
    pub macros: Vec<String>,
    /// Whether the file is compiled only into tests, benchmarks or examples.
    pub is_test_only: bool,
    /// Whether a build script or a proc macro of the workspace compiles this same file.
    pub(crate) is_in_build_script: bool,
    /// The indices in `source.functions` of the functions that may run at compile time.
    pub(crate) const_called: Vec<usize>,
    /// The control flow of each function outside test code, and whether it is measured.
    pub(super) functions: Vec<(ObservationPoints, Choice)>,
}

/// A selected file or inline module that is compiled only under some `cfg` predicates.
pub(super) struct ConditionalPart {
    pub member: usize,
    pub file: String,
    pub name: String,
    pub span: Span,
    pub first_line: u32,
    pub lines: u32,
    pub predicates: Vec<String>,
}

/// Whether the selection takes a function, and why not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Measured,
    /// No filter excludes the function, but the selection takes only others.
    NotSelected,
    /// An `exclude` filter names the function or its file.
    Excluded,
}

impl Sources {
    /// The parsed file with this real path.
    pub(crate) fn file_at(&self, path: &Path) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.path == path)
    }
}

impl SourceFile {
    /// The functions outside test code, each with its probe points and whether it is measured.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &ObservationPoints, bool)> {
        let pairs = self.source.functions.iter().zip(&self.functions);
        pairs.map(|(function, (flow, choice))| (function, flow, *choice == Choice::Measured))
    }

    /// For each of [`Self::functions`], whether an `exclude` filter names it or its file.
    pub fn exclusions(&self) -> impl Iterator<Item = bool> {
        self.functions
            .iter()
            .map(|(_, choice)| *choice == Choice::Excluded)
    }

    /// The file that an `include!` or `include_str!` in this file names, unless it is generated.
    pub(crate) fn resolve(&self, included: &IncludePath, members: &[Member]) -> Option<PathBuf> {
        let package_folder = members[self.member].package.manifest_path.parent()?;
        match included {
            IncludePath::Relative(path) => Some(self.path.parent()?.join(path)),
            IncludePath::InPackage(path) => Some(format!("{package_folder}{path}").into()),
            IncludePath::Generated => None,
        }
    }

    /// The unified diff that gives the file this text, for `patch -p1` in the subject's folder.
    pub(crate) fn patch_to(&self, edited: &str) -> String {
        let patch = DiffOptions::new()
            .set_original_filename(format!("a/{}", self.name))
            .set_modified_filename(format!("b/{}", self.name))
            .create_patch(&self.source.text, edited)
            .to_string();
        // Without a tab after it, `patch` ends a name at its first space.
        if self.name.contains(' ') {
            return patch.replacen('\n', "\t\n", 2);
        }
        patch
    }

    /// The entry for reports which says that this part of the file is not measured, and why.
    pub fn omission(&self, part: &Unmeasured) -> Omission {
        let line = self.source.line(part.span.start);
        let omission = Omission::new(Omitted::Code, &part.name, part.reason);
        omission.at(&self.name, line, self.source.line_count(&part.span))
    }
}

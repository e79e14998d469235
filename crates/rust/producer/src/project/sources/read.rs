//! The source files of a project, and which of their functions are measured.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use lab_model::{Omission, Omitted};
use lab_syntax::{Flow, Function, IncludePath, Source, Unmeasured};

use crate::project::copy::Bulk;
use crate::project::members::Member;
use crate::project::sources::compile_time::CompileTimeCode;
use crate::project::sources::const_calls;
use crate::project::sources::crate_tree::{self, Tree, Unparsed};
use lab_producer::globs::{self, Globs};
use lab_producer::{Error, Selection, files};

#[derive(Default)]
pub struct Sources {
    /// Sorted by name.
    pub files: Vec<SourceFile>,
    /// The roots of the targets. Each must link the runtime, even if it could not be parsed.
    pub roots: Vec<PathBuf>,
    /// The code that is selected and cannot be measured, whatever the build.
    pub omissions: Vec<Omission>,
    /// Whether a file is compiled that is not among the files.
    pub has_unparsed_file: bool,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Its path from the subject's root.
    pub name: String,
    pub source: Source,
    /// The position of its package among the members.
    pub member: usize,
    /// The macros that its package defines.
    pub macros: Vec<String>,
    pub is_test_only: bool,
    /// Whether a build script or a proc macro of the workspace compiles this same file.
    pub is_in_build_script: bool,
    /// The positions among its functions of those that the compiler may call.
    pub const_called: Vec<usize>,
    /// For each function outside test code.
    functions: Vec<(Flow, Standing)>,
}

/// What the selection says of a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Measured,
    /// Others are selected.
    Passed,
    /// It is left out by its name or by its file.
    Excluded,
}

/// The globs that choose the files of one package.
struct FileFilter {
    /// `None` if every file is included.
    included: Option<Globs>,
    excluded: Globs,
}

pub fn read(
    metadata: &Metadata,
    members: &[Member],
    (workspace, root): (&Path, &Path),
    asked: &Selection,
    bulk: &Bulk,
) -> Result<Sources, Error> {
    let manifests = metadata.packages.iter();
    bulk.copy_for_editing(manifests.map(|package| package.manifest_path.as_std_path()))?;
    let mut found = linked_files(members, workspace);
    while bulk.copy_for_editing(found.keys().map(PathBuf::as_path))? {
        found = linked_files(members, workspace);
    }
    let compile_time = CompileTimeCode::find(metadata, workspace);
    let name_of = |path: &Path| files::relative(path, root).display().to_string();
    let filters: Vec<_> = members
        .iter()
        .map(FileFilter::new)
        .collect::<Result<_, _>>()?;
    let mut macros = vec![Vec::new(); members.len()];
    let mut has_parsed_code = vec![false; members.len()];
    for file in found.values() {
        if let Ok(source) = &file.source {
            macros[file.member].extend(source.macros.iter().cloned());
            has_parsed_code[file.member] |= !file.is_test_only;
        }
    }
    let mut sources = Sources::default();
    let mut candidates = Vec::new();
    for (member, filter) in members.iter().zip(&filters) {
        if !member.is_measured {
            continue;
        }
        for part in compile_time.parts_of(&member.package) {
            let name = name_of(part.path);
            let is_selected = filter.takes(&name) && part.is_selected_by(&member.selection);
            // A file that a library compiles too is measured there.
            let is_linked = found.get(part.path).is_some_and(|file| !file.is_test_only);
            if is_selected && !is_linked {
                sources
                    .omissions
                    .push(part.omission().at(&name, 1, line_count(part.path)));
            }
            candidates.push(name);
        }
    }
    let mut unparsed = Vec::new();
    for (path, file) in found {
        let (name, member, filter) = (name_of(&path), &members[file.member], &filters[file.member]);
        let selection = &member.selection;
        let is_candidate = member.is_measured && !file.is_test_only;
        let is_selected = is_candidate && filter.takes(&name);
        if is_candidate {
            candidates.push(name.clone());
        }
        if file.is_root && path.starts_with(workspace) {
            sources.roots.push(path.clone());
        }
        let source = match file.source {
            Ok(source) => source,
            Err(cause) => {
                if is_selected {
                    let mut omission = unparsed_file(cause, &name)?;
                    if !has_parsed_code[file.member] {
                        omission.kind = Omitted::Package;
                        omission.name = member.package.name.to_string();
                    }
                    sources
                        .omissions
                        .push(omission.at(&name, 1, line_count(&path)));
                }
                unparsed.push(path);
                continue;
            }
        };
        let macros = macros[file.member].clone();
        let mut functions = Vec::new();
        for function in source.functions.iter().filter(|_| !file.is_test_only) {
            let standing = if is_selected && selection.takes_function(&function.name) {
                Standing::Measured
            } else if filter.excluded.matches(&name) || selection.excludes_function(&function.name)
            {
                Standing::Excluded
            } else {
                Standing::Passed
            };
            functions.push((Flow::of(function, &source, file.edition, &macros), standing));
        }
        let file = SourceFile {
            functions,
            member: file.member,
            is_test_only: file.is_test_only,
            is_in_build_script: compile_time.compiles(&path),
            const_called: Vec::new(),
            path,
            name,
            source,
            macros,
        };
        for part in &file.source.unmeasured {
            if is_selected && selection.takes_function(&part.name) {
                sources.omissions.push(file.omission(part));
            }
        }
        sources.files.push(file);
    }
    sources.files.sort_by(|a, b| a.name.cmp(&b.name));
    sources.has_unparsed_file = !unparsed.is_empty();
    const_calls::mark(
        &mut sources.files,
        workspace,
        unparsed.iter().map(PathBuf::as_path),
    );
    globs::check(
        &[&asked.files[..], &asked.exclude_files].concat(),
        &candidates,
        "source file",
    )?;
    let functions = sources.files.iter().flat_map(SourceFile::functions);
    let names: Vec<String> = functions
        .map(|(function, ..)| function.name.clone())
        .collect();
    let mut filters = asked.functions.iter().chain(&asked.exclude_functions);
    match filters.find(|filter| !names.iter().any(|name| name.contains(*filter))) {
        Some(filter) => Err(Error::unmatched(filter, "function", &names)),
        None => Ok(sources),
    }
}

/// The files of the members that are compiled into what `cargo test` runs.
fn linked_files(members: &[Member], workspace: &Path) -> Tree {
    let mut tree = Tree::new();
    for (index, member) in members.iter().enumerate() {
        for target in &member.package.targets {
            if !member.is_proc_macro() && (crate_tree::is_product(target) || target.test) {
                crate_tree::add(&mut tree, index, &member.package, target, workspace);
            }
        }
    }
    tree
}

/// Says why the selected file with this name is not measured. A file past a limit is an error.
fn unparsed_file(cause: Unparsed, name: &str) -> Result<Omission, Error> {
    match cause {
        Unparsed::Refused(limit) => Err(Error::Input(format!(
            "{name}: {limit}; split it, or pass --exclude-file {name}"
        ))),
        Unparsed::Unreadable(reason) => Ok(Omission::new(
            Omitted::Code,
            "the file and its modules",
            reason,
        )),
        Unparsed::Expression(_) => Ok(Omission::new(
            Omitted::Code,
            "the file",
            "it is included as an expression",
        )),
    }
}

impl FileFilter {
    fn new(member: &Member) -> Result<Self, Error> {
        let Selection {
            files,
            exclude_files,
            ..
        } = &member.selection;
        Ok(Self {
            included: if files.is_empty() {
                None
            } else {
                Some(Globs::new(files)?)
            },
            excluded: Globs::new(exclude_files)?,
        })
    }

    fn takes(&self, name: &str) -> bool {
        self.included
            .as_ref()
            .is_none_or(|globs| globs.matches(name))
            && !self.excluded.matches(name)
    }
}

impl SourceFile {
    /// Those outside test code, each with whether it is measured.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &Flow, bool)> {
        let pairs = self.source.functions.iter().zip(&self.functions);
        pairs.map(|(function, (flow, it))| (function, flow, *it == Standing::Measured))
    }

    /// For each of those, whether it is left out by its name or by its file.
    pub fn exclusions(&self) -> impl Iterator<Item = bool> {
        self.functions.iter().map(|it| it.1 == Standing::Excluded)
    }

    /// The file that a macro in this one includes, if the text tells.
    pub fn resolve(&self, included: &IncludePath, members: &[Member]) -> Option<PathBuf> {
        let package_folder = members[self.member].package.manifest_path.parent()?;
        match included {
            IncludePath::Relative(path) => Some(self.path.parent()?.join(path)),
            IncludePath::InPackage(path) => Some(format!("{package_folder}{path}").into()),
            IncludePath::Generated => None,
        }
    }

    pub fn omission(&self, part: &Unmeasured) -> Omission {
        let line = self.source.line(part.span.start);
        let omission = Omission::new(Omitted::Code, &part.name, part.reason);
        omission.at(&self.name, line, self.source.line_count(&part.span))
    }
}

fn line_count(path: &Path) -> u32 {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default())
        .lines()
        .count() as u32
}

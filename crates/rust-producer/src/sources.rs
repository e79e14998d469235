//! The source files of a project, and which of their functions are measured.

use std::path::{Path, PathBuf};

use lab_model::{Omission, Omitted};
use lab_syntax::{Flow, Function, Source, Unmeasured};

use crate::crate_tree::{self, Unparsed};
use crate::globs::{self, Globs};
use crate::members::Member;
use crate::{Error, Selection, files};

#[derive(Default)]
pub(crate) struct Sources {
    /// Sorted by name.
    pub files: Vec<SourceFile>,
    /// The roots of the targets. Each must link the runtime, even if it could not be parsed.
    pub roots: Vec<PathBuf>,
    /// The code that is selected and cannot be measured, whatever the build.
    pub omissions: Vec<Omission>,
}

pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// Its path from the subject's root.
    pub name: String,
    pub source: Source,
    /// The position of its package among the members.
    pub member: usize,
    /// The macros that its package defines.
    pub macros: Vec<String>,
    pub is_test_only: bool,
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

pub(crate) fn read(
    members: &[Member],
    (workspace, root): (&Path, &Path),
    asked: &Selection,
) -> Result<Sources, Error> {
    let found = crate_tree::find(members, workspace);
    let name_of = |path: &Path| files::relative(path, root).display().to_string();
    let mut sources = Sources {
        omissions: compile_time_code(members, name_of),
        ..Sources::default()
    };
    let mut macros = vec![Vec::new(); members.len()];
    for file in found.values() {
        macros[file.member].extend(file.source.iter().flat_map(|it| it.macros.clone()));
    }
    let globs = |it: &Member| {
        Ok([
            Globs::new(&it.selection.files)?,
            Globs::new(&it.selection.exclude_files)?,
        ])
    };
    let globs: Vec<_> = members.iter().map(globs).collect::<Result<_, Error>>()?;
    let mut candidates = Vec::new();
    for (path, file) in found {
        let (
            name,
            Member {
                selection,
                is_measured,
                ..
            },
        ) = (name_of(&path), &members[file.member]);
        let [included, excluded] = &globs[file.member];
        let is_candidate = *is_measured && !file.is_test_only;
        let is_selected = is_candidate
            && (selection.files.is_empty() || included.matches(&name))
            && !excluded.matches(&name);
        candidates.extend(is_candidate.then(|| name.clone()));
        sources
            .roots
            .extend((file.is_root && path.starts_with(workspace)).then(|| path.clone()));
        match file.source {
            Ok(source) => {
                let macros = macros[file.member].clone();
                let functions = source
                    .functions
                    .iter()
                    .filter(|_| !file.is_test_only)
                    .map(|it| {
                        let flow = Flow::of(it, &source, file.edition, &macros);
                        let standing = if is_selected && selection.takes_function(&it.name) {
                            Standing::Measured
                        } else if excluded.matches(&name) || selection.excludes_function(&it.name) {
                            Standing::Excluded
                        } else {
                            Standing::Passed
                        };
                        (flow, standing)
                    });
                let file = SourceFile {
                    functions: functions.collect(),
                    member: file.member,
                    is_test_only: file.is_test_only,
                    path,
                    name,
                    source,
                    macros,
                };
                let parts = file.source.unmeasured.iter();
                let parts = parts.filter(|it| is_selected && selection.takes_function(&it.name));
                sources.omissions.extend(parts.map(|it| file.omission(it)));
                sources.files.push(file);
            }
            Err(_) if !is_selected => {}
            Err(Unparsed::Refused(limit)) => {
                return Err(Error::Input(format!(
                    "{name}: {limit}; split it, or pass --exclude-file {name}"
                )));
            }
            Err(Unparsed::Unreadable(reason)) => {
                let omission = Omission::new(Omitted::Code, "the file and its modules", reason);
                sources
                    .omissions
                    .push(omission.at(&name, 1, line_count(&path)));
            }
        }
    }
    sources.files.sort_by(|a, b| a.name.cmp(&b.name));
    globs::check(
        &[&asked.files[..], &asked.exclude_files].concat(),
        &candidates,
        "source file",
    )?;
    let functions = sources.files.iter().flat_map(SourceFile::functions);
    let names: Vec<String> = functions.map(|(it, ..)| it.name.clone()).collect();
    let mut filters = asked.functions.iter().chain(&asked.exclude_functions);
    match filters.find(|filter| !names.iter().any(|it| it.contains(*filter))) {
        Some(filter) => Err(Error::unmatched(filter, "function", &names)),
        None => Ok(sources),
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

    pub fn omission(&self, part: &Unmeasured) -> Omission {
        let line = self.source.line(part.span.start);
        let omission = Omission::new(Omitted::Code, &part.name, part.reason);
        omission.at(&self.name, line, self.source.line_count(&part.span))
    }
}

/// The build scripts and proc macros of the measured packages.
fn compile_time_code(members: &[Member], name_of: impl Fn(&Path) -> String) -> Vec<Omission> {
    let targets = (members.iter().filter(|it| it.is_measured)).flat_map(|it| &it.package.targets);
    let omission = |target: &cargo_metadata::Target| {
        let path = target.src_path.as_std_path();
        let omission = Omission::new(Omitted::Code, &target.name, "it runs at compile time");
        omission.at(&name_of(path), 1, line_count(path))
    };
    (targets
        .filter(|it| it.is_custom_build() || it.is_proc_macro())
        .map(omission))
    .collect()
}

fn line_count(path: &Path) -> u32 {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default())
        .lines()
        .count() as u32
}

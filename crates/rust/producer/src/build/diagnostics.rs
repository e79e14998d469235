//! Finds the places in the project's files that the compiler's errors and warnings point at.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, iter};

use cargo_metadata::diagnostic::{self as rustc, DiagnosticLevel};
use lab_model::{Omission, Omitted};
use lab_producer::{Error, files};
use lab_syntax::{Diagnostic, Rewrite};

use crate::cargo::headline;
use crate::project::Project;
use crate::project::sources::MISPLACED;

/// A message of the compiler, split by the source files that it points into.
pub(super) struct Located<'a> {
    message: &'a rustc::Diagnostic,
    /// The spans in each file, with the file's index. The file of the primary span comes first.
    pub parts: Vec<(usize, Diagnostic)>,
}

impl<'a> Located<'a> {
    pub fn new(project: &Project, message: &'a rustc::Diagnostic) -> Self {
        Self {
            parts: parts(project, message, usize::MAX),
            message,
        }
    }

    /// The error code or the lint's name, which may be empty.
    pub fn code(&self) -> &'a str {
        code(self.message)
    }

    /// The spans in each file, without the calls of macros that led to them.
    pub fn without_calls(&self, project: &Project) -> Vec<(usize, Diagnostic)> {
        parts(project, self.message, 1)
    }
}

/// Splits a message by the project's files. Each of its spans gives at most `depth` places, from
/// inside a macro out through the calls that led there.
fn parts(project: &Project, message: &rustc::Diagnostic, depth: usize) -> Vec<(usize, Diagnostic)> {
    let children = message.children.iter();
    let notes = children.filter(|child| child.level == DiagnosticLevel::Note);
    let of_notes = notes.flat_map(|note| &note.spans).map(|span| (span, false));
    let own = message.spans.iter().map(|span| (span, span.is_primary));
    let is_in_macro = message
        .spans
        .iter()
        .any(|span| span.expansion.is_some() && index_of(project, &span.file_name).is_some());
    let mut parts: BTreeMap<usize, Diagnostic> = BTreeMap::new();
    for (span, mut is_primary) in own.chain(of_notes) {
        let chain = iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
        let places = chain.filter_map(|span| Some((index_of(project, &span.file_name)?, span)));
        for (file, span) in places.take(depth) {
            let part = parts.entry(file).or_default();
            (part.code, part.is_in_macro) = (code(message).into(), is_in_macro);
            part.headline = headline(message);
            let bytes = span.byte_start as usize..span.byte_end as usize;
            if is_primary {
                part.primary.push(bytes);
            } else {
                part.secondary.push(bytes);
            }
            is_primary = false;
        }
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|(_, part)| part.primary.is_empty());
    parts
}

/// Shows the code and the place of an error for the log, as in `error[E0308] at src/lib.rs:7`.
impl fmt::Display for Located<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "error[{}]", code(self.message))?;
        match self.message.spans.iter().find(|span| span.is_primary) {
            Some(span) => write!(formatter, " at {}:{}", span.file_name, span.line_start),
            None => Ok(()),
        }
    }
}

/// Tells each file's instrumentation the warnings of a successful build, which show what code is
/// compiled. Returns the places for which that remains unknown.
pub(super) fn note_warnings(
    project: &Project,
    rewrites: &mut [impl Rewrite],
    warnings: &[rustc::Diagnostic],
) -> Result<Vec<Omission>, Error> {
    let mut omissions = BTreeSet::new();
    let mut has_marker = false;
    for warning in warnings {
        let is_marker = warning.message.contains("__lab::COMPILED");
        let Some((index, part)) = Located::new(project, warning).parts.into_iter().next() else {
            has_marker |= is_marker && project.sources.files.is_empty();
            continue;
        };
        has_marker |= is_marker;
        let is_known = rewrites[index].note(&part);
        let file = &project.sources.files[index];
        let first_span = warning.spans.first();
        let line = first_span.map_or(0, |span| span.line_start as u32);
        let is_link = line > file.source.line(file.source.text.len());
        if is_marker && !is_known && !is_link {
            let omission = Omission::new(Omitted::Code, "the item", MISPLACED);
            omissions.insert(omission.at(&file.name, line, 1));
        }
    }
    // Without markers, all code that no test runs would look as if it were not compiled.
    if !has_marker {
        let fix = "check the features, and any compiler wrapper that hides or changes warnings";
        return Err(Error::Unusable(format!(
            "the compiler reports none of its code as compiled; {fix}"
        )));
    }
    Ok(omissions.into_iter().collect())
}

/// The file and the line of each call of a macro that makes an impl for code outside the body in
/// which it stands. The paths start at the root of the workspace.
pub(super) fn impls_from_macros(
    project: &Project,
    warnings: &[rustc::Diagnostic],
) -> BTreeSet<(PathBuf, usize)> {
    let mut calls = BTreeSet::new();
    for warning in warnings {
        if code(warning) != "non_local_definitions" {
            continue;
        }
        for span in warning.spans.iter().filter(|span| span.is_primary) {
            let chain = iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
            if let Some(call) = chain.skip(1).last()
                && let Ok(path) = project.workspace.join(&call.file_name).canonicalize()
            {
                calls.insert((files::relative(&path, &project.workspace), call.line_start));
            }
        }
    }
    calls
}

/// The indices of the project's source files that these messages point into.
pub(super) fn files_of(project: &Project, messages: &[rustc::Diagnostic]) -> BTreeSet<usize> {
    let parts = messages
        .iter()
        .flat_map(|message| parts(project, message, usize::MAX));
    parts.map(|(file, _)| file).collect()
}

/// The index among the project's source files of the one that the compiler calls by this name.
pub(super) fn index_of(project: &Project, file_name: impl AsRef<Path>) -> Option<usize> {
    let position = |path: &Path| {
        let mut files = project.sources.files.iter();
        files.position(|file| file.path.as_os_str() == path.as_os_str())
    };
    // Most names need no system call, and there are several for each message.
    let path = project.workspace.join(file_name);
    position(&path).or_else(|| position(&path.canonicalize().ok()?))
}

fn code(message: &rustc::Diagnostic) -> &str {
    message.code.as_ref().map_or("", |code| &code.code)
}

//! Finds the `const fn`s that the compiler may call. No mutant can be switched on in such a call.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lab_syntax::{ConstGraph, Function, FunctionPosition, IncludePath, Limit};
use walkdir::WalkDir;

use super::file::SourceFile;

/// The functions that may run at compile time, each with its file. In doubt, one is listed.
pub(crate) fn find(files: &[SourceFile]) -> Vec<(&SourceFile, &Function)> {
    let mut called = Vec::new();
    for file in files {
        for &index in &file.const_called {
            called.push((file, &file.source.functions[index]));
        }
    }
    called
}

/// Finds the functions that may run at compile time, and notes them in
/// [`SourceFile::const_called`]. A call from a constant can stand in any code or document of the
/// workspace, or in one of the unparsed files in `included`.
pub(crate) fn mark(files: &mut [SourceFile], workspace: &Path, included: &[PathBuf]) {
    let mut functions = files.iter().flat_map(|file| &file.source.functions);
    if !functions.any(Function::may_be_const) {
        return;
    }
    let called = graph(files, workspace, included).called_functions();
    // Generated code is not there yet, and may call anything.
    let mut includes = files.iter().flat_map(|file| &file.source.includes);
    let has_generated_code = includes.any(|include| include.path == IncludePath::Generated);
    for (source, file) in files.iter_mut().enumerate() {
        for (index, function) in file.source.functions.iter().enumerate() {
            let end = function.span.end;
            if called.contains(&FunctionPosition { source, end })
                || has_generated_code && function.signature.constness.is_some()
            {
                file.const_called.push(index);
            }
        }
    }
}

fn graph(files: &[SourceFile], workspace: &Path, included: &[PathBuf]) -> ConstGraph {
    let mut graph = ConstGraph::default();
    let mut seen = HashSet::new();
    let mut embedding_code = String::new();
    for (number, file) in files.iter().enumerate() {
        graph.add_source(number, &file.source);
        seen.insert(file.path.clone());
        let lines = file.source.text.split(['#', ';']);
        for line in lines.filter(|line| line.contains("include_str!")) {
            embedding_code.push_str(line);
            // The walk below does not reach what lies behind a link.
            for literal in line.split('"').filter(|text| text.ends_with(".md")) {
                let path = file.path.with_file_name(literal).canonicalize();
                if let Some(path) = path.ok().filter(|path| !path.starts_with(workspace)) {
                    graph.add_markdown(&read(&path));
                }
            }
        }
    }
    for path in included {
        if seen.insert(path.clone()) {
            // It may be an expression that an `include!` puts into a constant.
            graph.add_code(&format!("const _: () = {{ {}\n}};", read(path)));
        }
    }
    for entry in WalkDir::new(workspace).into_iter().flatten() {
        if !entry.path().is_file() || seen.contains(entry.path()) {
            continue;
        }
        let name = entry.file_name().to_string_lossy();
        if name.ends_with(".rs") {
            graph.add_code(&read(entry.path()));
        } else if name.ends_with(".md") || embedding_code.contains(&format!("{name}\"")) {
            graph.add_markdown(&read(entry.path()));
        }
    }
    graph
}

/// The text of a file. It is empty if the file is unreadable, or too large to be source.
fn read(path: &Path) -> String {
    let size = path.metadata().map_or(0, |metadata| metadata.len());
    if Limit::check_size(size).is_err() {
        return String::new();
    }
    std::fs::read_to_string(path).unwrap_or_default()
}

//! Finds the executable lines that are measured.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lab_model::Line;
use lab_producer::globs::{self, Globs};
use lab_producer::{Error, files};

use crate::build::{Module, class_name};
use crate::project::Project;
use crate::{jdk, packages};

/// A line in the line table of a method.
pub struct Point {
    /// The position of its module in the build.
    pub module: usize,
    pub class: String,
    /// With its descriptor.
    pub method: String,
    pub line: Line,
}

/// Those of the selected packages and files.
pub fn find(project: &Project) -> Result<Vec<Point>, Error> {
    let selection = project.selection;
    let (mut points, mut classes) = (Vec::new(), Vec::new());
    for (position, module) in project.build.modules.iter().enumerate() {
        let mut class_files = module.class_files();
        let name = |file: &PathBuf| class_name(file, &module.classes);
        classes.extend(class_files.iter().map(name));
        class_files.retain(|file| packages::holds(&selection.packages, &name(file)));
        if !class_files.is_empty() {
            points.extend(in_files(project, position, &class_files)?);
        }
    }
    packages::check(&selection.packages, classes.into_iter(), "with code")?;
    let names = BTreeSet::from_iter(points.iter().map(|point| point.line.file.clone()));
    globs::check(&selection.files, &Vec::from_iter(names), "source file")?;
    let taken = Globs::new(&selection.files)?;
    let excluded = Globs::new(&selection.exclude_files)?;
    points.retain(|Point { line, .. }| {
        (selection.files.is_empty() || taken.matches(&line.file)) && !excluded.matches(&line.file)
    });
    if points.is_empty() {
        return Err(Error::Unusable(
            "the selected classes have no executable line, or are compiled without line numbers"
                .into(),
        ));
    }
    Ok(points)
}

fn in_files(
    project: &Project,
    module: usize,
    class_files: &[PathBuf],
) -> Result<Vec<Point>, Error> {
    let paths = class_files.iter().map(|file| file.to_string_lossy().into());
    let rows = project.ask("read its class files", paths, |draft, tables| {
        let mut command = jdk::java(&project.build.tools)?;
        command.arg(draft.option());
        command.arg("mutationlab.LineTable").args(tables);
        Ok(command)
    })?;
    let mut points = Vec::new();
    for rows in rows.chunk_by(|a, b| a[2] == b[2]) {
        let source = source(&project.build.modules[module], &rows[0][2]);
        let file = files::relative(&source, &project.root);
        points.extend(rows.iter().map(|row| Point {
            module,
            class: row[0].clone(),
            method: row[1].clone(),
            line: Line {
                file: file.to_string_lossy().into(),
                number: row[3].parse().unwrap_or(0),
            },
        }));
    }
    Ok(points)
}

/// The source file with this path from the folder of all packages.
fn source(module: &Module, path: &str) -> PathBuf {
    let candidates = Vec::from_iter(module.sources.iter().map(|folder| folder.join(path)));
    let in_sources = candidates.iter().find(|file| file.is_file()).cloned();
    // The plugins of other languages need not tell Maven of their folders.
    let elsewhere = || {
        let entries = walkdir::WalkDir::new(&module.folder).sort_by_file_name();
        let mut paths = entries.into_iter().flatten().map(|entry| entry.into_path());
        paths.find(|file| file.ends_with(path))
    };
    let found = in_sources
        .or_else(elsewhere)
        .or(candidates.first().cloned());
    found.unwrap_or_else(|| module.folder.join(path))
}

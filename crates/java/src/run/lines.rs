//! Finds the executable lines that are measured, in the line tables of the class files.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use lab_model::Line;
use lab_producer::globs::{self, Globs};
use lab_producer::{Error, files};

use super::session::Session;
use super::table;
use crate::build::output::Module;
use crate::project::java_files::{class_name, walk};
use crate::project::packages;
use crate::toolchain::jdk;

/// The executable lines of the selected packages and files.
pub struct MeasuredLines {
    /// The executable lines, by module and class. A line that two methods share is listed twice.
    pub all: Vec<MethodLine>,
    /// For each suite, the measured classes that its tests load, each with its module's position.
    loaded: Vec<HashMap<String, usize>>,
}

/// A source line in the line table of a method.
pub struct MethodLine {
    /// The position of the method's module in the build.
    pub module: usize,
    pub class: String,
    /// The name of the method with its JVM descriptor, such as `add(II)I`.
    pub method: String,
    pub line: Line,
}

impl MeasuredLines {
    /// Reads the lines from the class files, and writes the [`line_table`] of each suite.
    pub fn find(session: &Session) -> Result<Self, Error> {
        let (all, mut loaded) = (selected_lines(session)?, Vec::new());
        for (position, suite) in session.build.suites.iter().enumerate() {
            let (mut classes, mut rows) = (HashMap::new(), BTreeSet::new());
            for lines in all.chunk_by(|a, b| (a.module, &a.class) == (b.module, &b.class)) {
                let MethodLine { module, class, .. } = &lines[0];
                if suite.loads(class, &session.build.modules[*module].classes) {
                    classes.insert(class.clone(), *module);
                    for MethodLine { method, line, .. } in lines {
                        rows.insert(format!("{class}\t{method}\t{}", line.file));
                    }
                }
            }
            loaded.push(classes);
            table::write(&line_table(session, position), rows)?;
        }
        Ok(Self { all, loaded })
    }

    /// Whether the tests of a suite load this measured class from this module.
    pub fn is_loaded(&self, suite: usize, module: usize, class: &str) -> bool {
        self.loaded[suite].get(class) == Some(&module)
    }
}

/// The file that tells lab's Java programs which measured methods the tests of a suite can reach.
pub fn line_table(session: &Session, suite: usize) -> PathBuf {
    session.project.work.join(format!("lines-{suite}"))
}

fn selected_lines(session: &Session) -> Result<Vec<MethodLine>, Error> {
    let selection = session.project.selection;
    let (mut lines, mut classes) = (Vec::new(), Vec::new());
    for (position, module) in session.build.modules.iter().enumerate() {
        let mut class_files = module.class_files();
        let name = |file: &PathBuf| class_name(file, &module.classes);
        classes.extend(class_files.iter().map(name));
        class_files.retain(|file| packages::contain(&selection.packages, &name(file)));
        if !class_files.is_empty() {
            lines.extend(read_lines(session, position, &class_files)?);
        }
    }
    packages::check(&selection.packages, classes.iter(), "with code")?;
    let names = BTreeSet::from_iter(lines.iter().map(|found| found.line.file.clone()));
    globs::check(&selection.files, &Vec::from_iter(names), "source file")?;
    let taken = Globs::new(&selection.files)?;
    let excluded = Globs::new(&selection.exclude_files)?;
    lines.retain(|MethodLine { line, .. }| {
        (selection.files.is_empty() || taken.matches(&line.file)) && !excluded.matches(&line.file)
    });
    if lines.is_empty() {
        let message =
            "the selected classes have no executable line, or are compiled without line numbers";
        return Err(Error::Unusable(message.into()));
    }
    Ok(lines)
}

fn read_lines(
    session: &Session,
    module: usize,
    class_files: &[PathBuf],
) -> Result<Vec<MethodLine>, Error> {
    let paths = class_files.iter().map(|file| file.to_string_lossy());
    let rows = table::query(session, "read its class files", paths, |folder, tables| {
        let mut command = jdk::java(&session.build.tools)?;
        command.arg(folder.tmpdir_option());
        command.arg("mutationlab.LineTable").args(tables);
        Ok(command)
    })?;
    let mut lines = Vec::new();
    for rows in rows.chunk_by(|a, b| a[2] == b[2]) {
        let source = source_file(&session.build.modules[module], &rows[0][2]);
        let file = files::relative(&source, &session.project.root);
        lines.extend(rows.iter().map(|row| MethodLine {
            module,
            class: row[0].clone(),
            method: row[1].clone(),
            line: Line {
                file: file.to_string_lossy().into(),
                number: row[3].parse().unwrap_or(0),
            },
        }));
    }
    Ok(lines)
}

/// Finds the module's source file with this path below the root of the packages.
fn source_file(module: &Module, path: &str) -> PathBuf {
    let mut candidates = module.sources.iter().map(|folder| folder.join(path));
    // The plugins of other languages need not tell Maven of their folders.
    let elsewhere = || walk(&module.folder).find(|file| file.ends_with(path));
    let found = candidates.find(|file| file.is_file()).or_else(elsewhere);
    found.unwrap_or_else(|| module.sources.first().unwrap_or(&module.folder).join(path))
}

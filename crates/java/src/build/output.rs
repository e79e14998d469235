//! What building a subject gives: its modules and its test suites.

use std::path::{Path, PathBuf};

use lab_model::Inputs;
use lab_producer::inputs;
use serde::{Deserialize, Serialize};

use super::reads::build_reads;
use super::suite::Suite;
use crate::project::java_files;

/// The compiled modules and the test suites of a subject.
#[derive(Default, Serialize, Deserialize)]
pub struct Build {
    /// The modules whose code is measured.
    pub modules: Vec<Module>,
    pub suites: Vec<Suite>,
    /// The class path of lab's harness, JUnit and PIT, for programs that belong to no suite.
    pub tools: Vec<PathBuf>,
    pub poms: Vec<PathBuf>,
    /// Notes for the user on where lab differs from `mvn test` in the subject's folder.
    pub remarks: Vec<String>,
}

/// A compiled Maven module.
#[derive(Serialize, Deserialize)]
pub struct Module {
    pub folder: PathBuf,
    /// The folder of the module's class files.
    pub classes: PathBuf,
    /// The folders of the module's source files.
    pub sources: Vec<PathBuf>,
    /// The class path of the module's classes and their dependencies.
    pub class_path: Vec<PathBuf>,
}

impl Build {
    /// Fingerprints what the build depends on outside the subject, such as Maven's settings.
    pub fn inputs(&self) -> Inputs {
        let jars = self.suites.iter().flat_map(|suite| &suite.class_path);
        inputs::record(&build_reads(&self.poms, jars))
    }

    /// Maven's local repository, found as the folder that holds JUnit 4 in `junit/junit/`.
    pub fn repository(&self) -> Option<&Path> {
        let mut folders = self.tools.iter().flat_map(|jar| jar.ancestors());
        let junit = folders.find(|folder| folder.ends_with("junit/junit"))?;
        junit.parent()?.parent()
    }
}

impl Module {
    /// The module's class files, sorted, without the variants for other releases of Java.
    pub fn class_files(&self) -> Vec<PathBuf> {
        let mut found = java_files::find(&self.classes, "class");
        found.retain(|file| !file.starts_with(self.classes.join("META-INF")));
        found
    }
}

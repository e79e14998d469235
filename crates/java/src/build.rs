//! What a subject's build gives: its modules and its suites. It is kept until the subject changes.

use std::path::{Path, PathBuf};

use crate::Maven;
use lab_model::Inputs;
use lab_producer::{Error, files, inputs};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::build_reads::build_reads;
use crate::maven::Mvn;
use crate::suite::Suite;
use crate::{Java, artifact, copy, harness, surefire};

/// The file in the subject's folder of the cache that holds the build, and what it was made from.
pub const RECORD: &str = "work/build.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Build {
    /// Those whose code is measured.
    pub modules: Vec<Module>,
    pub suites: Vec<Suite>,
    /// Our programs, JUnit and PIT.
    pub tools: Vec<PathBuf>,
    pub poms: Vec<PathBuf>,
    /// Where lab differs from `mvn test` in the subject's folder.
    pub remarks: Vec<String>,
}

/// A part of the subject that is compiled as one.
#[derive(Serialize, Deserialize)]
pub struct Module {
    pub folder: PathBuf,
    /// The folder of its class files.
    pub classes: PathBuf,
    /// The folders of its sources.
    pub sources: Vec<PathBuf>,
    /// Its classes, and all that they need.
    pub class_path: Vec<PathBuf>,
}

impl Build {
    /// The last build if it was made from this digest and the same inputs, or else a new one.
    pub fn open(java: Java, digest: &str, scratch: &Path) -> Result<Self, Error> {
        let stamp = |build: &Self| format!("{digest}{:?}", build.inputs());
        let record = std::fs::read(scratch.join(RECORD)).unwrap_or_default();
        if let Ok((last_stamp, last)) = serde_json::from_slice::<(String, Self)>(&record)
            && last_stamp == stamp(&last)
            && (last.suites.iter().flat_map(|suite| &suite.tools)).all(|jar| jar.exists())
        {
            return Ok(last);
        }
        files::remove(&scratch.join("work"))?;
        files::remove(&copy::tree(scratch))?;
        let mut mvn = Mvn::new(java);
        let mut build = match java.maven {
            Maven::Artifact(coordinates) => artifact::build(java, &mvn, coordinates, scratch)?,
            Maven::Folder(folder) => surefire::build(java, &mut mvn, folder, scratch)?,
        };
        if build.modules.is_empty() {
            return Err(Error::Unusable(
                "Maven compiles no code in this folder, only tests or nothing; name a project that has code".into(),
            ));
        } else if build.suites.is_empty() {
            return Err(Error::Unusable(
                "`mvn test` runs no test in this folder: Surefire is skipped, or no class fits its includes.\n\
                 If the tests are in other modules, run lab in the root of the project, or pass --test-workspace."
                    .into(),
            ));
        }
        harness::build(java, &mvn, &mut build, &scratch.join("work/harness"))?;
        let record = serde_json::json!([stamp(&build), build]);
        files::write(&scratch.join(RECORD), record.to_string())?;
        Ok(build)
    }

    /// What it has read that the digest does not cover.
    pub fn inputs(&self) -> Inputs {
        let class_paths = self.suites.iter().flat_map(|suite| &suite.class_path);
        let class_path = Vec::from_iter(class_paths.cloned());
        inputs::record(&build_reads(&self.poms, &class_path))
    }
}

impl Module {
    /// Sorted, and without those for other releases of Java.
    pub fn class_files(&self) -> Vec<PathBuf> {
        let mut found = code_files(&self.classes, "class");
        found.retain(|file| !file.starts_with(self.classes.join("META-INF")));
        found
    }
}

/// The files with this extension in or below a folder, sorted. A module's descriptor is no code.
pub fn code_files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let is_code = |file: &PathBuf| {
        file.extension().is_some_and(|found| found == extension)
            && file.file_stem().is_some_and(|stem| stem != "module-info")
    };
    let paths = entries.flatten().map(|entry| entry.into_path());
    paths.filter(is_code).collect()
}

/// The name of the class in a file below the folder of all packages.
pub fn class_name(file: &Path, folder: &Path) -> String {
    let path = files::relative(file, folder).with_extension("");
    path.to_string_lossy().replace('/', ".")
}

/// Sources that are not UTF-8 are mostly ISO-8859-1, as older projects of Apache are.
pub fn text(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Some(lab_model::text::decode_source(bytes))
}

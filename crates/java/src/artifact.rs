//! Fetches a published artifact, and compiles the selected packages from its jars of sources.

use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

use crate::build::{self, Build, Module, text};
use crate::maven::Mvn;
use crate::suite::{Framework, Suite};
use crate::{Java, copy, jdk, packages};

const CLASSES: &str = "target/classes";
const TEST_CLASSES: &str = "target/test-classes";
const SOURCES: &str = "src/main/java";
const TEST_SOURCES: &str = "src/test/java";

pub fn build(java: Java, mvn: &Mvn, coordinates: &str, scratch: &Path) -> Result<Build, Error> {
    let (root, progress) = (copy::tree(scratch), java.context.progress);
    progress.phase("fetching", None);
    let [jar, sources, tests, pom] = mvn.download(coordinates, &scratch.join("download"))?;
    files::copy(&pom, &root.join("pom.xml"))?;
    let own = [CLASSES, TEST_CLASSES].map(|folder| root.join(folder));
    // The jar holds the classes that are not measured, and the jars of sources hold resources.
    let rest = vec![jar, root.join(TEST_SOURCES)];
    let class_path = [own.into(), rest, mvn.class_path(&root)?].concat();
    progress.phase("building", None);
    let selection = java.selection();
    for (archive, folder, selected, into) in [
        (sources, SOURCES, &selection.packages[..], CLASSES),
        (
            tests,
            TEST_SOURCES,
            packages::of_tests(selection),
            TEST_CLASSES,
        ),
    ] {
        let folder = root.join(folder);
        unpack(&archive, &folder)?;
        let mut sources = build::code_files(&folder, "java");
        let name = |file: &PathBuf| build::class_name(file, &folder);
        packages::check(selected, sources.iter().map(name), "with code and tests")?;
        sources.retain(|file| packages::holds(selected, &name(file)));
        let source_path = if into == CLASSES { &root } else { &folder };
        jdk::compile(&sources, &class_path, source_path, &root.join(into), &[])?.map_err(|report| {
            Error::Unusable(format!("the subject does not build:\n{report}\nSelect other packages, or clone it and name its folder."))
        })?;
    }

    let tests = root.join(TEST_CLASSES);
    let classes = build::code_files(&tests, "class");
    let classes = classes.iter().map(|file| build::class_name(file, &tests));
    let mut suite = Suite {
        classes: classes
            .filter(|class| packages::holds(packages::of_tests(selection), class))
            .collect(),
        frameworks: vec![Framework::JUnit4],
        class_path: class_path.clone(),
        options: jdk::PORTABLE.map(String::from).into(),
        working_folder: root.clone(),
        settings: scratch.join("work"),
        ..Suite::default()
    };
    if suite.version_of("junit-jupiter-api").is_some() {
        suite.frameworks.push(Framework::Jupiter);
    }
    Ok(Build {
        modules: vec![Module {
            classes: root.join(CLASSES),
            sources: vec![root.join(SOURCES)],
            folder: root.clone(),
            class_path,
        }],
        suites: vec![suite],
        poms: vec![root.join("pom.xml")],
        ..Build::default()
    })
}

/// Leaves the sources in UTF-8.
fn unpack(archive: &Path, folder: &Path) -> Result<(), Error> {
    files::create_folder(folder)?;
    let mut jar = jdk::program("jar");
    jdk::run(jar.arg("xf").arg(archive).current_dir(folder))?.map_err(|report| {
        Error::Unusable(format!(
            "cannot unpack {}:\n{report}\nDelete it from Maven's repository.",
            archive.display()
        ))
    })?;
    for file in build::code_files(folder, "java") {
        files::write(&file, text(&file).unwrap_or_default())?;
    }
    Ok(())
}

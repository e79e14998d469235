//! Fetches a published artifact, and compiles the selected packages from its jars of sources.

use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

use super::output::{Build, Module};
use super::suite::{Framework, Suite};
use crate::project::java_files::{self, class_name, read_source};
use crate::project::{Project, packages};
use crate::toolchain::{jdk, maven::Maven};

/// Downloads the artifact with these coordinates, and builds it as one module with one suite.
pub fn build(project: &Project, maven: &Maven, coordinates: &str) -> Result<Build, Error> {
    let (root, selection) = (&project.root, project.selection);
    project.context.progress.phase("fetching", None);
    let [jar, sources_jar, tests_jar, pom] =
        maven.download(coordinates, &project.scratch.join("download"))?;
    files::copy(&pom, &root.join("pom.xml"))?;
    let (sources, classes) = (root.join("src/main/java"), root.join("target/classes"));
    let (tests, test_classes) = (root.join("src/test/java"), root.join("target/test-classes"));
    // The jar holds the classes that are not measured, and the jars of sources hold resources.
    let mut class_path = vec![classes.clone(), test_classes.clone(), jar, tests.clone()];
    class_path.extend(maven.class_path(root)?);

    project.context.progress.phase("building", None);
    let compile = |files: Vec<PathBuf>, source_path: &Path, into: &Path| {
        jdk::compile(&files, &class_path, source_path, into, &[])?.map_err(|report| {
            let fix = "Select other packages, or clone it and name its folder.";
            Error::Unusable(format!("the subject does not build:\n{report}\n{fix}"))
        })
    };
    let source_files = unpack(&sources_jar, &sources, &selection.packages)?;
    compile(source_files, root, &classes)?;
    let test_packages = packages::of_tests(selection);
    let test_files = unpack(&tests_jar, &tests, test_packages)?;
    compile(test_files, &tests, &test_classes)?;

    let class_files = java_files::find(&test_classes, "class").into_iter();
    let names = class_files.map(|file| class_name(&file, &test_classes));
    let mut suite = Suite {
        classes: Vec::from_iter(names.filter(|class| packages::contain(test_packages, class))),
        frameworks: vec![Framework::JUnit4],
        class_path: class_path.clone(),
        options: jdk::PORTABLE.map(String::from).into(),
        working_folder: root.clone(),
        settings: project.work.clone(),
        ..Suite::default()
    };
    if suite.version_of("junit-jupiter-api").is_some() {
        suite.frameworks.push(Framework::Jupiter);
    }
    Ok(Build {
        modules: vec![Module {
            folder: root.clone(),
            classes,
            sources: vec![sources],
            class_path,
        }],
        suites: vec![suite],
        poms: vec![root.join("pom.xml")],
        ..Build::default()
    })
}

/// Unpacks a jar of sources as UTF-8, and returns the source files of the `selected` packages.
fn unpack(archive: &Path, folder: &Path, selected: &[String]) -> Result<Vec<PathBuf>, Error> {
    files::create_folder(folder)?;
    let mut jar = jdk::program("jar");
    jdk::run(jar.arg("xf").arg(archive).current_dir(folder))?.map_err(|report| {
        let (archive, fix) = (archive.display(), "Delete it from Maven's repository.");
        Error::Unusable(format!("cannot unpack {archive}:\n{report}\n{fix}"))
    })?;
    let mut sources = java_files::find(folder, "java");
    for file in &sources {
        files::write(file, read_source(file).unwrap_or_default())?;
    }
    let name = |file: &PathBuf| class_name(file, folder);
    packages::check(selected, sources.iter().map(name), "with code and tests")?;
    sources.retain(|file| packages::contain(selected, &name(file)));
    Ok(sources)
}

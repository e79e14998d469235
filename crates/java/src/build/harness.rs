//! Compiles lab's own Java programs, and downloads the JUnit and PIT that they need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::File;
use lab_producer::{Error, files};

use super::output::Build;
use super::suite::{Framework, Suite};
use crate::project::Project;
use crate::toolchain::{embedded, jdk, maven::Maven};

const JUNIT: &str = "junit:junit:4.13.2";
const LAUNCHER: &str = "org.junit.platform:junit-platform-launcher";
const PIT: &str = "org.pitest:pitest-command-line:1.25.9";
const PIT_FOR_JUPITER: &str = "org.pitest:pitest-junit5-plugin:1.2.3";
const TESTNG_ENGINE: &str = "org.junit.support:testng-engine:1.0.5";
/// The descriptor from which Maven learns the classes of lab's extension.
const COMPONENTS: &str = "<component-set><components>
<component><role>org.apache.maven.AbstractMavenLifecycleParticipant</role><role-hint>mutationlab</role-hint>
<implementation>mutationlab.maven.Modules</implementation></component>
<component><role>org.apache.maven.execution.MojoExecutionListener</role><role-hint>mutationlab</role-hint>
<implementation>mutationlab.maven.Goals</implementation></component>
</components></component-set>";

/// Compiles lab's Maven extension in `folder`, and returns the folder of its classes.
pub fn build_extension(maven: &Maven, folder: &Path) -> Result<PathBuf, Error> {
    files::create_folder(folder)?;
    let classes = compile(embedded::extension(), &maven.libraries(folder)?, folder)?;
    files::write(&classes.join("META-INF/plexus/components.xml"), COMPONENTS)?;
    Ok(classes)
}

/// Adds the class path of lab's harness, PIT and a fitting JUnit to the build and to each suite.
pub fn add_tools(project: &Project, maven: &Maven, build: &mut Build) -> Result<(), Error> {
    let folder = project.work.join("harness");
    let mut resolved: BTreeMap<Vec<String>, Vec<PathBuf>> = BTreeMap::new();
    for suite in &mut build.suites {
        let artifacts = tool_artifacts(suite, project.origin.folder().is_none());
        if !resolved.contains_key(&artifacts) {
            resolved.insert(artifacts.clone(), maven.resolve(&artifacts, &folder)?);
        }
        suite.tools = resolved[&artifacts].clone();
    }
    // The programs use only what all versions of the JUnit Platform have, so any one will do.
    let fullest = resolved.into_iter().max_by_key(|(names, _)| names.len());
    let (artifacts, jars) = fullest.unwrap_or_default();
    let has_platform = artifacts.iter().any(|name| name.starts_with(LAUNCHER));
    let can_compile = |file: &&File| has_platform || !file.path().ends_with("Platform.java");
    let classes = compile(embedded::harness().filter(can_compile), &jars, &folder)?;
    for suite in &mut build.suites {
        suite.tools.insert(0, classes.clone());
    }
    build.tools = [vec![classes], jars].concat();
    Ok(())
}

/// The Maven coordinates of the JUnit and the PIT that a suite needs.
fn tool_artifacts(suite: &Suite, pit_runs_tests: bool) -> Vec<String> {
    let mut artifacts = vec![JUNIT.into(), PIT.into()];
    if suite.frameworks == [Framework::TestNg] {
        artifacts.extend([format!("{LAUNCHER}:1.10.2"), TESTNG_ENGINE.into()]);
    } else if suite.frameworks != [Framework::JUnit4]
        && let Some(version) = suite.version_of("junit-platform-commons")
    {
        artifacts.push(format!("{LAUNCHER}:{version}"));
    }
    if suite.frameworks.contains(&Framework::Jupiter)
        && let Some(version) = suite.version_of("junit-jupiter-api")
    {
        artifacts.push(format!("org.junit.jupiter:junit-jupiter-engine:{version}"));
        if pit_runs_tests {
            artifacts.push(PIT_FOR_JUPITER.into());
        }
    }
    artifacts
}

/// Writes embedded sources into `folder`, compiles them, and returns the folder of the classes.
fn compile(
    sources: impl Iterator<Item = &'static File<'static>>,
    class_path: &[PathBuf],
    folder: &Path,
) -> Result<PathBuf, Error> {
    let mut paths = Vec::new();
    for file in sources {
        files::write(paths.push_mut(folder.join(file.path())), file.contents())?;
    }
    let classes = folder.join("classes");
    // The tests may run on an older JDK than Maven does.
    let options = ["-source", "17", "-target", "17"];
    jdk::compile(&paths, class_path, folder, &classes, &options)?.map_err(|report| {
        let problem = "lab's Java programs do not compile with this JDK, Maven and JUnit";
        Error::Unusable(format!("{problem}:\n{report}"))
    })?;
    Ok(classes)
}

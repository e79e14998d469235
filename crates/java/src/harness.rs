//! Our own Java programs, and the tables through which they talk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Maven;
use lab_producer::{Error, files};

use crate::build::Build;
use crate::jvm::Draft;
use crate::maven::Mvn;
use crate::pit::Mutation;
use crate::project::Project;
use crate::suite::{Framework, Suite, junit};
use crate::{Java, jdk};

const JUNIT: &str = "junit:junit:4.13.2";
const PIT: &str = "org.pitest:pitest-command-line:1.25.9";
const PIT_FOR_JUPITER: &str = "org.pitest:pitest-junit5-plugin:1.2.3";
const FOR_TESTNG: [&str; 2] = [
    "org.junit.platform:junit-platform-launcher:1.10.2",
    "org.junit.support:testng-engine:1.0.5",
];
/// The one program that needs the JUnit Platform.
const PLATFORM: &str = "mutationlab/Platform";
/// Tells Maven of the parts of the extension.
const COMPONENTS: &str = "<component-set><components>
<component><role>org.apache.maven.AbstractMavenLifecycleParticipant</role><role-hint>mutationlab</role-hint>
<implementation>mutationlab.maven.Modules</implementation></component>
<component><role>org.apache.maven.execution.MojoExecutionListener</role><role-hint>mutationlab</role-hint>
<implementation>mutationlab.maven.Goals</implementation></component>
</components></component-set>";
/// The file in a draft to which the tracer writes.
pub const TRACE: &str = "trace";

macro_rules! embed {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../java/src/main/java/", $name, ".java")))),+]
    };
}

pub const SOURCES: &[(&str, &str)] = embed![
    "mutationlab/Alone",
    "mutationlab/Framework",
    "mutationlab/Isolation",
    "mutationlab/Job",
    "mutationlab/LineTable",
    "mutationlab/Link",
    "mutationlab/Lister",
    "mutationlab/Mutants",
    "mutationlab/Platform",
    "mutationlab/Probes",
    "mutationlab/StateHasher",
    "mutationlab/Surefire",
    "mutationlab/Tables",
    "mutationlab/Trace",
    "mutationlab/Tracer",
    "mutationlab/Verdict",
    "mutationlab/Vintage",
    "mutationlab/Worker",
    "org/pitest/util/SocketFinder",
];

/// The extension of Maven.
pub const EXTENSION: &[(&str, &str)] = embed![
    "mutationlab/maven/BuildFolders",
    "mutationlab/maven/Facts",
    "mutationlab/maven/Forks",
    "mutationlab/maven/Goals",
    "mutationlab/maven/Modules",
    "mutationlab/maven/Parameters",
];

/// What a JVM does beside running the tests.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Steps are counted.
    Steps,
    /// The lines that are reached are noted too.
    Lines,
    /// The tracer records states, to this depth and cap.
    States(u32, u32),
    /// Nothing. It runs one test, with the mutant before its module on the class path.
    Alone(&'a Mutation),
}

/// Compiles the extension, and returns its class path.
pub fn build_extension(mvn: &Mvn, folder: &Path) -> Result<PathBuf, Error> {
    files::create_folder(folder)?;
    let classes = compile(EXTENSION.iter(), &mvn.libraries(folder)?, folder)?;
    files::write(&classes.join("META-INF/plexus/components.xml"), COMPONENTS)?;
    Ok(classes)
}

/// Gives the build and each of its suites their tools: our programs, PIT, and the JUnit that suits.
pub fn build(java: Java, mvn: &Mvn, build: &mut Build, folder: &Path) -> Result<(), Error> {
    let mut resolved: BTreeMap<Vec<String>, Vec<PathBuf>> = BTreeMap::new();
    for suite in &mut build.suites {
        let coordinates = tools(suite, matches!(java.maven, Maven::Artifact(_)));
        if !resolved.contains_key(&coordinates) {
            resolved.insert(coordinates.clone(), mvn.resolve(&coordinates, folder)?);
        }
        suite.tools = resolved[&coordinates].clone();
    }
    // The programs use only what all versions of the JUnit Platform have, so any one will do.
    let fullest = resolved
        .into_iter()
        .max_by_key(|(coordinates, _)| coordinates.len());
    let (coordinates, jars) = fullest.unwrap_or_default();
    let has_platform = coordinates
        .iter()
        .any(|it| it.contains("junit-platform-launcher"));
    let sources = SOURCES
        .iter()
        .filter(|(name, _)| has_platform || *name != PLATFORM);
    let classes = compile(sources, &jars, folder)?;
    for suite in &mut build.suites {
        suite.tools.insert(0, classes.clone());
    }
    build.tools = [vec![classes], jars].concat();
    Ok(())
}

/// The coordinates of the tools for a suite. PIT runs only the tests of a published artifact.
fn tools(suite: &Suite, is_published: bool) -> Vec<String> {
    let mut coordinates = vec![JUNIT.into(), PIT.into()];
    if suite.frameworks == [Framework::TestNg] {
        coordinates.extend(FOR_TESTNG.map(String::from));
    } else if suite.frameworks != [Framework::JUnit4]
        && let Some(version) = suite.version_of("junit-platform-commons")
    {
        coordinates.push(format!(
            "org.junit.platform:junit-platform-launcher:{version}"
        ));
    }
    if suite.frameworks.contains(&Framework::Jupiter)
        && let Some(version) = suite.version_of("junit-jupiter-api")
    {
        coordinates.push(format!("org.junit.jupiter:junit-jupiter-engine:{version}"));
        if is_published {
            coordinates.push(PIT_FOR_JUPITER.into());
        }
    }
    coordinates
}

/// Returns the folder of the classes.
fn compile<'a>(
    sources: impl Iterator<Item = &'a (&'a str, &'a str)>,
    class_path: &[PathBuf],
    folder: &Path,
) -> Result<PathBuf, Error> {
    let mut paths = Vec::new();
    for (name, text) in sources {
        files::write(paths.push_mut(folder.join(format!("{name}.java"))), text)?;
    }
    let classes = folder.join("classes");
    // The tests may run on an older JDK than Maven does.
    let options = ["-source", "17", "-target", "17"];
    jdk::compile(&paths, class_path, folder, &classes, &options)?.map_err(|report| {
        Error::Unusable(format!(
            "lab's Java programs do not compile with this JDK, Maven and JUnit:\n{report}"
        ))
    })?;
    Ok(classes)
}

/// The command of a JVM that takes jobs from the suite at this position.
pub fn command(
    project: &Project,
    position: usize,
    mode: Mode,
    draft: &Draft,
) -> Result<Command, Error> {
    let suite = &project.build.suites[position];
    let test_path = suite.test_path();
    if let Mode::Alone(mutation) = mode {
        let mut class_path = suite.plain_class_path();
        let classes = &project.build.modules[mutation.module].classes;
        if let Some(at) = class_path.iter().position(|entry| entry == classes) {
            class_path.insert(at, mutation.folder.clone());
        }
        let mut alone = suite.command(&class_path, draft)?;
        alone.arg("mutationlab.Alone").arg(&suite.settings);
        alone.arg(jdk::joined(&test_path)?);
        alone.args(suite.frameworks.iter().map(|framework| framework.name()));
        return Ok(alone);
    }
    // JUnit's classes may name the subject's libraries, but those must not replace our ASM.
    let asm = suite.tools.iter().filter(|jar| {
        (jar.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"asm-"))
    });
    let scratch = project.work.with_file_name("");
    // The subject comes last, for the tests that ask the system's class loader for a resource.
    let (own, libraries) =
        (test_path.iter().cloned()).partition(|entry| entry.starts_with(&scratch));
    let host = [
        junit(&suite.tools),
        asm.cloned().collect(),
        libraries,
        suite.tools.clone(),
        own,
    ];
    let mut worker = suite.command(&host.concat(), draft)?;
    worker.arg("mutationlab.Worker").arg(&suite.settings);
    worker.arg(jdk::joined(&test_path)?);
    let line_table = project.line_table(position);
    if let Mode::Lines = mode {
        worker.arg(&line_table);
    }
    let Mode::States(depth, cap) = mode else {
        return Ok(worker);
    };
    worker.arg(&line_table).arg("traced");
    let mut tracer = jdk::java(&suite.tools)?;
    suite.enter(&mut tracer);
    tracer.arg("--add-opens=jdk.jdi/com.sun.tools.jdi=ALL-UNNAMED");
    tracer.arg("mutationlab.Tracer");
    tracer.args([depth, cap].map(|number| number.to_string()));
    tracer.args([&line_table, &draft.path(TRACE)]);
    tracer.arg(worker.get_program()).args(worker.get_args());
    Ok(tracer)
}

/// A file that is not there has no row, and a line that is not finished is none.
pub fn read_table(path: &Path) -> Vec<Vec<String>> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text
        .split_inclusive('\n')
        .filter_map(|it| it.strip_suffix('\n'));
    lines
        .map(|it| it.split('\t').map(String::from).collect())
        .collect()
}

pub fn write_table(
    path: &Path,
    rows: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<(), Error> {
    files::write(
        path,
        String::from_iter(rows.into_iter().map(|it| format!("{}\n", it.as_ref()))),
    )
}

//! Our own Java programs, and the tables through which they talk.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_workshop::{Error, files};

use crate::jdk;
use crate::jvm::Draft;
use crate::maven::Mvn;
use crate::project::Project;

const JUNIT: &str = "junit:junit:4.13.2";
const PIT: &str = "org.pitest:pitest-command-line:1.25.9";
const PIT_FOR_JUPITER: &str = "org.pitest:pitest-junit5-plugin:1.2.3";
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
    "mutationlab/Jupiter",
    "mutationlab/LineTable",
    "mutationlab/Link",
    "mutationlab/Lister",
    "mutationlab/Mutants",
    "mutationlab/Probes",
    "mutationlab/StateHasher",
    "mutationlab/Tables",
    "mutationlab/Trace",
    "mutationlab/Tracer",
    "mutationlab/Verdict",
    "mutationlab/Vintage",
    "mutationlab/Worker",
    "org/pitest/util/SocketFinder",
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
    /// Nothing. It runs one test, with this folder first on its class path.
    Alone(&'a Path),
}

/// Returns the class path of the programs, with PIT and the JUnit that suits these libraries.
pub fn build(mvn: Mvn, libraries: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let jupiter =
        version("junit-jupiter-api", libraries).zip(version("junit-platform-commons", libraries));
    let for_jupiter = jupiter.iter().flat_map(|(jupiter, platform)| {
        [
            format!("org.junit.jupiter:junit-jupiter-engine:{jupiter}"),
            format!("org.junit.platform:junit-platform-launcher:{platform}"),
            PIT_FOR_JUPITER.into(),
        ]
    });
    let mut tools = mvn.resolve(
        &Vec::from_iter([JUNIT.into(), PIT.into()].into_iter().chain(for_jupiter)),
        folder,
    )?;
    let mut sources = Vec::new();
    for (name, text) in SOURCES
        .iter()
        .filter(|it| jupiter.is_some() || it.0 != "mutationlab/Jupiter")
    {
        files::write(sources.push_mut(folder.join(format!("{name}.java"))), text)?;
    }
    let classes = folder.join("classes");
    jdk::compile(&sources, &tools, folder, &classes)?.map_err(|report| {
        Error::Unusable(format!(
            "lab's Java programs do not compile:\n{report}\nUse JDK 17, and JUnit 4 or 5."
        ))
    })?;
    tools.insert(0, classes);
    Ok(tools)
}

/// The command of a JVM that takes jobs.
pub fn command(project: &Project, mode: Mode, draft: &Draft) -> Result<Command, Error> {
    if let Mode::Alone(first) = mode {
        let mut alone = jdk::java(&[vec![first.into()], project.plain_class_path()].concat())?;
        alone.arg(draft.option()).arg("mutationlab.Alone");
        return Ok(alone);
    }
    // JUnit's classes may name the subject's libraries, but those must not replace our ASM.
    let asm = project.tools.iter().filter(|jar| {
        (jar.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"asm-"))
    });
    let scratch = project.work.with_file_name("");
    let libraries = (project.class_path.iter()).filter(|entry| !entry.starts_with(&scratch));
    let host = [
        project.junit(),
        asm.chain(libraries).cloned().collect(),
        project.tools.clone(),
    ];
    let mut worker = jdk::java(&host.concat())?;
    worker.arg(draft.option()).arg("mutationlab.Worker");
    worker.arg(jdk::joined(&project.class_path)?);
    if let Mode::Lines = mode {
        worker.arg(&project.line_table);
    }
    let Mode::States(depth, cap) = mode else {
        return Ok(worker);
    };
    let mut tracer = jdk::java(&project.tools)?;
    tracer.arg("mutationlab.Tracer");
    tracer.args([depth, cap].map(|number| number.to_string()));
    tracer.args([&project.line_table, &draft.path(TRACE)]);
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

/// A repository keeps a jar in `artifact/version/`.
fn version<'a>(artifact: &str, libraries: &'a [PathBuf]) -> Option<&'a str> {
    let folders = libraries.iter().filter_map(|it| it.parent());
    folders
        .filter(|it| it.with_file_name("").ends_with(artifact))
        .find_map(|it| it.file_name()?.to_str())
}

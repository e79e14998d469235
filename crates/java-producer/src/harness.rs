//! Our own Java programs, and the tables through which they talk.

use std::path::{Path, PathBuf};

use lab_workshop::{Error, files};

use crate::jdk;
use crate::maven::Mvn;

const JUNIT: &str = "junit:junit:4.13.2";
const PIT: &str = "org.pitest:pitest-command-line:1.25.9";
const PIT_FOR_JUPITER: &str = "org.pitest:pitest-junit5-plugin:1.2.3";

macro_rules! embed {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../java/src/main/java/mutationlab/", $name, ".java")))),+]
    };
}

pub const SOURCES: &[(&str, &str)] = embed![
    "Alone",
    "Framework",
    "Isolation",
    "Jupiter",
    "LineTable",
    "Lister",
    "Mutants",
    "Probes",
    "StateHasher",
    "Tables",
    "Trace",
    "Tracer",
    "Verdict",
    "Vintage",
    "Worker",
];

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
        .filter(|it| jupiter.is_some() || it.0 != "Jupiter")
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

//! Puts a subject's code into the cache, and compiles it.

use std::path::{Path, PathBuf};

use lab_workshop::{Error, Maven, Selection, files};
use walkdir::WalkDir;

use crate::maven::Mvn;
use crate::{Java, identity, jdk};

pub const CLASSES: &str = "target/classes";
pub const TEST_CLASSES: &str = "target/test-classes";
pub const SOURCES: &str = "src/main/java";
const TEST_SOURCES: &str = "src/test/java";

/// The copy of the subject.
pub fn root(scratch: &Path) -> PathBuf {
    scratch.join("project")
}

/// Returns the class path of its tests.
pub fn build(java: Java, mvn: Mvn, scratch: &Path) -> Result<Vec<PathBuf>, Error> {
    let (root, progress) = (root(scratch), java.workshop.progress);
    let own = [CLASSES, TEST_CLASSES].map(|it| root.join(it));
    let coordinates = match java.maven {
        Maven::Artifact(coordinates) => coordinates,
        Maven::Folder(folder) => {
            progress.phase("building", None);
            for path in identity::own_files(java.workshop, folder) {
                files::copy(&folder.join(&path), &root.join(&path))?;
            }
            mvn.compile(&root)?;
            return Ok([own.into(), mvn.class_path(&root)?].concat());
        }
    };
    progress.phase("fetching", None);
    let [jar, sources, tests, pom] = mvn.download(coordinates, &scratch.join("download"))?;
    files::copy(&pom, &root.join("pom.xml"))?;
    // The jar holds the classes that are not measured, and the jars of sources hold resources.
    let rest = [vec![jar, root.join(TEST_SOURCES)], mvn.class_path(&root)?].concat();
    let class_path = [own.into(), rest].concat();
    progress.phase("building", None);
    let selection = java.selection();
    for (archive, folder, packages, into) in [
        (sources, SOURCES, &selection.packages[..], CLASSES),
        (tests, TEST_SOURCES, test_packages(selection), TEST_CLASSES),
    ] {
        let folder = root.join(folder);
        unpack(&archive, &folder)?;
        let sources = in_packages(&folder, packages, "java")?;
        let source_path = if into == CLASSES { &root } else { &folder };
        jdk::compile(&sources, &class_path, source_path, &root.join(into))?.map_err(|report| {
            Error::Unusable(format!("the subject does not build:\n{report}\nSelect other packages, or clone it and name its folder."))
        })?;
    }
    Ok(class_path)
}

/// Those whose tests form the pool. With none, all do.
pub fn test_packages(selection: &Selection) -> &[String] {
    match selection.test_workspace || !selection.test_packages.is_empty() {
        true => &selection.test_packages,
        false => &selection.packages,
    }
}

/// The files with this extension that lie directly in these packages, or with none in any. Sorted.
pub fn in_packages(
    folder: &Path,
    packages: &[String],
    extension: &str,
) -> Result<Vec<PathBuf>, Error> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let is_code = |it: &PathBuf| {
        it.extension().is_some_and(|it| it == extension)
            && it.file_stem().is_some_and(|it| it != "module-info")
    };
    let mut found = Vec::from_iter(entries.map(|it| it.into_path()).filter(is_code));
    let package = |it: &PathBuf| dotted(&files::relative(&it.with_file_name(""), folder));
    let mut known = Vec::from_iter(found.iter().map(package));
    known.sort();
    known.dedup();
    if known.is_empty() {
        let what = folder.file_name().unwrap_or_default().display();
        return Err(Error::Unusable(format!(
            "the build gives nothing in `{what}`; name a Maven module that has both code and tests"
        )));
    } else if let Some(unknown) = packages.iter().find(|it| !known.contains(it)) {
        return Err(Error::unmatched(
            unknown,
            "package with code and tests (see --test-package)",
            &known,
        ));
    }
    found.retain(|it| packages.is_empty() || packages.contains(&package(it)));
    Ok(found)
}

/// The name of the package or the class at this path, which has no extension.
pub fn dotted(path: &Path) -> String {
    path.to_string_lossy().replace('/', ".")
}

/// Sources that are not UTF-8 are mostly ISO-8859-1, as older projects of Apache are.
pub fn text(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|it| it.as_bytes().iter().map(|&it| char::from(it)).collect()),
    )
}

fn unpack(archive: &Path, folder: &Path) -> Result<(), Error> {
    files::create_folder(folder)?;
    jdk::run(
        jdk::program("jar")
            .arg("xf")
            .arg(archive)
            .current_dir(folder),
    )?
    .map_err(|report| {
        Error::Unusable(format!(
            "cannot unpack {}:\n{report}\nDelete it from Maven's repository.",
            archive.display()
        ))
    })?;
    (in_packages(folder, &[], "java")?.iter())
        .try_for_each(|it| files::write(it, text(it).unwrap_or_default()))
}

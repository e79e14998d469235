//! What Maven and the JVM read that differs between machines, and so is no part of the digest.

use std::path::{Path, PathBuf};

use lab_producer::inputs::Reads;

use crate::project::pom::{self, child, child_text};

/// Environment variables that choose the JDK, its locale or time zone, or add JVM or Maven options.
const VARIABLES: [&str; 12] = [
    "JAVA_HOME",
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVAC_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "MAVEN_ARGS",
    "MAVEN_CONFIG",
    "MAVEN_OPTS",
    "TZ",
    "_JAVA_OPTIONS",
];
/// Maven's configuration files, relative to the user's home folder.
const SETTINGS: [&str; 3] = [".m2/settings.xml", ".m2/toolchains.xml", ".mavenrc"];

/// The environment variables and outside files that a build with these POMs and jars depends on.
pub fn build_reads<'a>(poms: &[PathBuf], jars: impl Iterator<Item = &'a PathBuf>) -> Reads {
    let mut reads = Reads::default();
    reads.variables.extend(VARIABLES.map(Into::into));
    let home = std::env::home_dir().unwrap_or_default();
    reads.contents.extend(SETTINGS.map(|file| home.join(file)));
    let changing_jars = jars.filter(|jar| may_change(jar));
    reads.contents.extend(changing_jars.cloned());

    let settings = home.join(SETTINGS[0]);
    let repository = local_repository(&settings, &home);
    add_variables(&settings, &mut reads);
    let artifact_id = |file: &PathBuf| pom::read_value(file, "artifactId");
    let own = Vec::from_iter(poms.iter().filter_map(artifact_id));
    let (mut pending, mut seen) = (poms.to_vec(), Vec::new());
    while let Some(pom) = pending.pop() {
        add_variables(&pom, &mut reads);
        // Maven takes a parent from the local repository if the project does not hold it.
        if let Some((name, path)) = parent(&pom)
            && !own.contains(&name)
            && !seen.contains(&path)
        {
            let parent = repository.join(&path);
            if may_change(&parent) {
                reads.contents.insert(parent.clone());
            }
            pending.push(parent);
            seen.push(path);
        }
    }
    reads
}

/// Whether a file of the local repository is a snapshot, or may come from `mvn install`. A
/// published release never changes.
fn may_change(file: &Path) -> bool {
    file.parent().is_some_and(|version| {
        version.to_string_lossy().ends_with("-SNAPSHOT")
            || version.with_file_name("maven-metadata-local.xml").exists()
    })
}

/// Adds the environment variables that a POM or settings file uses, as `${env.NAME}` or to
/// activate a profile.
fn add_variables(file: &Path, reads: &mut Reads) {
    let xml = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
    for start in ["${env.", ">env.", ">!env."] {
        for rest in xml.split(start).skip(1) {
            let name = rest.split(['}', '<']).next().unwrap_or_default();
            reads.variables.insert(name.trim().into());
        }
    }
}

fn local_repository(settings: &Path, home: &Path) -> PathBuf {
    match pom::read_value(settings, "localRepository") {
        Some(path) => path.replace("${user.home}", &home.to_string_lossy()).into(),
        None => home.join(".m2/repository"),
    }
}

/// The artifact id of a POM's parent, and the path of the parent's POM in a Maven repository.
fn parent(file: &Path) -> Option<(String, String)> {
    pom::read(file, |project| {
        let parent = child(project, "parent")?;
        let group = child_text(parent, "groupId")?.replace('.', "/");
        let name = child_text(parent, "artifactId")?;
        let version = child_text(parent, "version")?;
        let path = format!("{group}/{name}/{version}/{name}-{version}.pom");
        Some((name.into(), path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_parent_a_snapshot_jar_and_the_variables_of_a_pom_are_read() {
        let root = tempfile::tempdir().unwrap();
        let pom = r#"<project xmlns="http://maven.apache.org/POM/4.0.0">
            <parent><groupId>a.b</groupId><artifactId>c</artifactId><version>1-SNAPSHOT</version></parent>
            <name>${env.TITLE}</name>
            <profiles><profile><activation><property><name>!env.FAST</name></property></activation></profile></profiles>
        </project>"#;
        std::fs::write(root.path().join("pom.xml"), pom).unwrap();
        let jars =
            ["d/1/d-1.jar", "e/1-SNAPSHOT/e-1-SNAPSHOT.jar"].map(|jar| root.path().join(jar));
        let reads = build_reads(&[root.path().join("pom.xml")], jars.iter());
        assert_eq!(jars.map(|jar| reads.contents.contains(&jar)), [false, true]);
        let parent = "a/b/c/1-SNAPSHOT/c-1-SNAPSHOT.pom";
        assert!(reads.contents.iter().any(|file| file.ends_with(parent)));
        assert!(
            reads
                .variables
                .is_superset(&["TITLE".into(), "FAST".into()].into())
        );
    }
}

//! What Maven and the JVM read that differs between machines, and so is no part of the digest.

use std::path::{Path, PathBuf};

use lab_workshop::inputs::Reads;
use roxmltree::{Document, Node};

/// Variables that choose the JDK, or add options to it or to Maven.
const VARIABLES: [&str; 8] = [
    "JAVA_HOME",
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVAC_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "MAVEN_ARGS",
    "MAVEN_CONFIG",
    "MAVEN_OPTS",
    "_JAVA_OPTIONS",
];
/// Maven's files in the home folder.
const SETTINGS: [&str; 3] = [".m2/settings.xml", ".m2/toolchains.xml", ".mavenrc"];

/// The reads of a build of the copy in `root`, whose tests have this class path.
pub fn build_reads(root: &Path, class_path: &[PathBuf]) -> Reads {
    let mut reads = Reads::default();
    reads.variables.extend(VARIABLES.map(Into::into));
    let home = std::env::home_dir().unwrap_or_default();
    reads.contents.extend(SETTINGS.map(|file| home.join(file)));
    reads
        .contents
        .extend(class_path.iter().filter(|jar| may_change(jar)).cloned());

    // The copy stands alone, so Maven takes a parent outside it from the local repository.
    let settings = read(&home.join(SETTINGS[0]));
    let repository = local_repository(&settings, &home);
    add_variables(&settings, &mut reads);
    let mut poms = vec![root.join("pom.xml")];
    while let Some(pom) = poms.last() {
        let text = read(pom);
        add_variables(&text, &mut reads);
        match parent(&text).map(|path| repository.join(path)) {
            Some(parent) if !poms.contains(&parent) => poms.push(parent),
            _ => break,
        }
    }
    reads
        .contents
        .extend(poms.into_iter().skip(1).filter(|pom| may_change(pom)));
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

/// Adds the variables that a POM or the settings use, as `${env.NAME}` or to activate a profile.
fn add_variables(xml: &str, reads: &mut Reads) {
    for start in ["${env.", ">env.", ">!env."] {
        for rest in xml.split(start).skip(1) {
            let name = rest.split(['}', '<']).next().unwrap_or_default();
            reads.variables.insert(name.trim().into());
        }
    }
}

fn local_repository(settings: &str, home: &Path) -> PathBuf {
    let document = Document::parse(settings).ok();
    match document
        .as_ref()
        .and_then(|settings| text(settings.root_element(), "localRepository"))
    {
        Some(path) => path.replace("${user.home}", &home.to_string_lossy()).into(),
        None => home.join(".m2/repository"),
    }
}

/// The path of a POM's parent in a repository.
fn parent(pom: &str) -> Option<String> {
    let document = Document::parse(pom).ok()?;
    let parent = child(document.root_element(), "parent")?;
    let group = text(parent, "groupId")?.replace('.', "/");
    let (name, version) = (text(parent, "artifactId")?, text(parent, "version")?);
    Some(format!("{group}/{name}/{version}/{name}-{version}.pom"))
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn text<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim())
}

fn read(file: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into()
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
        let reads = build_reads(root.path(), &jars);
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

//! Finds the folders that a Maven project spans, from its POMs alone, so that they can be copied.
//!
//! It errs on the side of too many: the modules of every profile count. Maven itself then says, in
//! the copy, which of them are built.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lab_producer::{Context, files};
use roxmltree::Node;

use super::pom::{child, child_text, normalize, read, read_value};

const POM: &str = "pom.xml";
/// A folder that Maven's compiler plugin leaves in every build folder, whatever its name.
const BUILD_MARK: &str = "maven-status/maven-compiler-plugin";
/// The two ways in which a path in a POM can start from the POM's own folder.
const OWN_FOLDER: [&str; 2] = ["${project.basedir}/", "${basedir}/"];

/// The POMs, folders and files that belong to the Maven project in a folder.
pub struct Layout {
    /// The POMs of the project, of its parents, of their modules and of the reactor.
    pub poms: BTreeSet<PathBuf>,
    /// The outermost other POM that lists the project as a module, directly or not.
    pub reactor: Option<PathBuf>,
    /// The folders and files that a build of the project can read. None lies in another.
    parts: Vec<PathBuf>,
}

impl Layout {
    /// Reads the POM in this folder, and all POMs that it is tied to.
    pub fn of(folder: &Path) -> Self {
        let own = folder.join(POM);
        let mut poms = reachable([own.clone()], related);
        let above = folder.ancestors().skip(1).map(|folder| folder.join(POM));
        let (mut reactor, mut most_modules) = (None, 0);
        for candidate in Vec::from_iter(poms.iter().cloned().chain(above)) {
            let listed = reachable([candidate.clone()], modules);
            if candidate != own && listed.contains(&own) && listed.len() > most_modules {
                (reactor, most_modules) = (Some(candidate), listed.len());
            }
        }
        poms.extend(reachable(reactor.clone(), related));

        let mut wanted = BTreeSet::from_iter(poms.iter().map(|pom| folder_of(pom).to_owned()));
        wanted.extend(poms.iter().flat_map(|pom| named_paths(pom)));
        let mut settings = folder.ancestors().map(|folder| folder.join(".mvn"));
        wanted.extend(settings.find(|settings| settings.is_dir()));
        let mut parts: Vec<PathBuf> = Vec::new();
        for path in wanted {
            if !parts.iter().any(|part| path.starts_with(part)) {
                parts.push(path);
            }
        }
        Self {
            poms,
            reactor,
            parts,
        }
    }

    /// All files of the project, sorted, without the output of earlier builds.
    pub fn files(&self, context: &Context) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for part in &self.parts {
            if part.is_file() {
                found.push(part.clone());
            }
            let mut build_folder: Option<PathBuf> = None;
            for (path, is_folder) in files::project_entries(context, part) {
                let path = part.join(path);
                if matches!(&build_folder, Some(folder) if path.starts_with(folder)) {
                    continue;
                } else if !is_folder {
                    found.push(path);
                } else if path.join(BUILD_MARK).is_dir() && !path.join(POM).exists() {
                    build_folder = Some(path);
                }
            }
        }
        found
    }

    /// The folders above the project, of which the copy holds only the project's own files.
    pub fn folders_above(&self) -> BTreeSet<&Path> {
        let above = self.parts.iter().flat_map(|part| part.ancestors().skip(1));
        above.collect()
    }
}

fn reachable(
    start: impl IntoIterator<Item = PathBuf>,
    next: fn(&Path) -> Vec<PathBuf>,
) -> BTreeSet<PathBuf> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
    while let Some(pom) = pending.pop() {
        if pom.is_file() && found.insert(pom.clone()) {
            pending.extend(next(&pom));
        }
    }
    found
}

fn related(pom: &Path) -> Vec<PathBuf> {
    modules(pom).into_iter().chain(parent(pom)).collect()
}

fn modules(pom: &Path) -> Vec<PathBuf> {
    let listed = read(pom, |project| {
        let lists = project.descendants().filter(|node| {
            let owner = node.parent_element().map(|owner| owner.tag_name().name());
            matches!(node.tag_name().name(), "modules" | "subprojects")
                && matches!(owner, Some("project" | "profile"))
        });
        let items = lists.flat_map(|list| list.children().filter(Node::is_element));
        let paths = items.filter_map(|item| item.text());
        Some(paths.map(|path| pom_at(pom, path.trim())).collect())
    });
    listed.unwrap_or_default()
}

/// The path of a POM's parent. `None` if it has none, or Maven takes it from a repository.
fn parent(pom: &Path) -> Option<PathBuf> {
    read(pom, |project| {
        let parent = child(project, "parent")?;
        let path = match child(parent, "relativePath") {
            Some(path) => pom_at(pom, path.text()?.trim()),
            None => pom_at(pom, ".."),
        };
        let found = read_value(&path, "artifactId")?;
        let is_parent = child_text(parent, "artifactId").is_none_or(|wanted| wanted == found);
        is_parent.then_some(path)
    })
}

/// The files and folders that a POM names by a path starting with `..`, such as shared resources.
fn named_paths(pom: &Path) -> Vec<PathBuf> {
    let named = read(pom, |project| {
        let mut paths = Vec::new();
        for node in project.descendants().filter(Node::is_element) {
            let mut path = node.text().unwrap_or_default().trim();
            for prefix in OWN_FOLDER {
                path = path.strip_prefix(prefix).unwrap_or(path);
            }
            let whole = normalize(&folder_of(pom).join(path));
            let is_beside = path.starts_with("../") && !pom.starts_with(&whole);
            let is_input = !matches!(node.tag_name().name(), "relativePath" | "outputDirectory");
            if is_beside && is_input && whole.exists() && !whole.join(BUILD_MARK).exists() {
                paths.push(whole);
            }
        }
        Some(paths)
    });
    named.unwrap_or_default()
}

/// Resolves a `path` in the POM `from`, which names another POM or that POM's folder.
fn pom_at(from: &Path, path: &str) -> PathBuf {
    let path = normalize(&folder_of(from).join(path.replace('\\', "/")));
    if path.is_file() { path } else { path.join(POM) }
}

fn folder_of(pom: &Path) -> &Path {
    pom.parent().unwrap_or(pom)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the layout of `folder`. `poms` are folders, each with the inside of its POM.
    #[track_caller]
    fn check(poms: &[(&str, &str)], folder: &str, reactor: Option<&str>, parts: &[&str]) {
        let home = tempfile::tempdir().unwrap();
        let path = |name: &str| home.path().join(name);
        for (name, inside) in poms {
            let pom = format!("<project><artifactId>{name}</artifactId>{inside}</project>");
            files::write(&path(name).join(POM), pom).unwrap();
        }
        let layout = Layout::of(&path(folder));
        assert_eq!(layout.reactor, reactor.map(|name| path(name).join(POM)));
        assert_eq!(
            layout.parts,
            Vec::from_iter(parts.iter().map(|part| path(part)))
        );
    }

    #[test]
    fn the_outermost_pom_that_lists_a_module_is_its_reactor() {
        let in_profile = "<name>S&oslash;ren</name><profiles><profile><modules><module>b</module></modules></profile></profiles>";
        let middle = "<modules><module>c/pom.xml</module></modules>";
        let poms = [("a", in_profile), ("a/b", middle), ("a/b/c", "")];
        check(&poms, "a/b/c", Some("a"), &["a"]);
        check(&poms, "a", None, &["a"]);
    }

    #[test]
    fn a_pom_above_that_is_neither_parent_nor_reactor_is_left_out() {
        let child = "<parent><artifactId>other</artifactId></parent>";
        check(&[("a", ""), ("a/b", child)], "a/b", None, &["a/b"]);
        let child = "<parent><artifactId>a</artifactId></parent>";
        check(&[("a", ""), ("a/b", child)], "a/b", None, &["a"]);
    }

    #[test]
    fn a_parent_modules_and_resources_may_lie_side_by_side() {
        let parent = "<modules><module>../b</module><module>../c</module></modules>";
        let child = "<parent><artifactId>a</artifactId><relativePath>../a</relativePath></parent>";
        let user = "<build><resources><resource><directory>${basedir}/../d</directory></resource></resources></build>";
        let poms = [
            ("a", parent),
            ("b", child),
            ("c", user),
            ("d", ""),
            ("e", ""),
        ];
        check(&poms, "b", Some("a"), &["a", "b", "c", "d"]);
    }
}

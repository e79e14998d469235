//! Parses the ways to say where a subject's code comes from.

use std::path::{Path, PathBuf};

use lab_producer::{Origin, Producer, producer_of};

use crate::failure::Failure;
use crate::host::Host;

const GIT_PREFIXES: [&str; 6] = ["https://", "http://", "ssh://", "git://", "file://", "git@"];

/// Splits `name@version` into the name and the version of a published package.
pub fn published(text: &str) -> Result<(String, String), Failure> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    let is_version = |version: &str| {
        version.starts_with(|c: char| c.is_ascii_digit()) && version.split('.').count() >= 3
    };
    match text.split_once('@') {
        Some((name, version)) if is_name(name) && is_version(version) => {
            Ok((name.into(), version.into()))
        }
        _ => Err(Failure::input(format!(
            "`{text}` names no published crate; give its name and whole version, such as strsim@0.11.1"
        ))),
    }
}

/// Parses `group:artifact:version`.
pub fn artifact(text: &str) -> Result<Origin, Failure> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    let is_part = |part: &str| !part.is_empty() && part.chars().all(is_allowed);
    if text.split(':').count() == 3 && text.split(':').all(is_part) {
        return Ok(Origin::Artifact(text.into()));
    }
    Err(Failure::input(format!(
        "`{text}` names no Maven artifact; give its group, name and version, such as org.apache.commons:commons-lang3:3.8.1"
    )))
}

/// Parses a git URL, which may end in `#revision`. Returns the repository's name with its origin.
pub fn git(text: &str) -> Option<(&str, Origin)> {
    if !GIT_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
        return None;
    }
    let (url, revision) = match text.split_once('#') {
        Some((url, revision)) => (url, Some(revision.into())),
        None => (text, None),
    };
    let last = url.trim_end_matches('/').rsplit(['/', ':']).next()?;
    let url = url.into();
    Some((last.trim_end_matches(".git"), Origin::Git { url, revision }))
}

/// Returns the back end of the first language whose manifest, such as `pom.xml`, is in the folder.
pub fn producer_in(host: &Host, folder: &Path) -> Option<&'static dyn Producer> {
    producer_of(host.producers, &Origin::Folder(folder.into()))
}

/// Returns the back end for a project of this origin, if cargo builds it.
pub fn cargo_producer(host: &Host, origin: &Origin) -> Option<&'static dyn Producer> {
    producer_of(host.producers, origin).filter(|producer| producer.build_tool() == "Cargo")
}

/// Returns the real path of a folder, or fails if it holds the manifest of no language.
pub fn project_folder(host: &Host, path: &Path) -> Result<PathBuf, Failure> {
    let folder = path.join(".").canonicalize().ok();
    folder
        .filter(|folder| producer_in(host, folder).is_some())
        .ok_or_else(|| {
            let manifests =
                Vec::from_iter(host.producers.iter().map(|producer| producer.manifest()));
            let tools = Vec::from_iter(host.producers.iter().map(|producer| producer.build_tool()));
            Failure::input(format!(
                "{} holds no {}; name the folder of a {} project",
                path.display(),
                manifests.join(" and no "),
                tools.join(" or ")
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_published_package_needs_its_whole_version() {
        assert_eq!(
            published("a-b@1.2.3").ok(),
            Some(("a-b".into(), "1.2.3".into()))
        );
        assert!(published("a@1.2").is_err() && published("@1.2.3").is_err());
        assert!(artifact("org.a:b:1.0").is_ok());
        assert!(artifact("org.a:b").is_err() && artifact("a::1").is_err());
    }

    #[test]
    fn a_repository_is_named_by_the_end_of_its_url() {
        let check = |text, name, url: &str, revision: Option<&str>| {
            let (url, revision) = (url.into(), revision.map(String::from));
            assert_eq!(git(text), Some((name, Origin::Git { url, revision })));
        };
        check(
            "git@host:demo.git#v1",
            "demo",
            "git@host:demo.git",
            Some("v1"),
        );
        check("file:///a/b/", "b", "file:///a/b/", None);
        assert_eq!(git("demo@1.0.0"), None);
    }
}

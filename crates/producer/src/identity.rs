//! What tells one state of a subject from another, for a machine and for a reader.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::Value;

use crate::git::Git;
use crate::{Context, Origin, Subject};

/// How many digits of a commit's id are recorded.
const COMMIT_DIGITS: usize = 12;
/// The keys of a selection whose values may be paths of this machine.
const PATH_KEYS: [&str; 7] = [
    "allow-write",
    "examine-globs",
    "exclude-files",
    "exclude-globs",
    "files",
    "target",
    "test",
];

/// The code, settings and toolchain that a measurement was made from, to tell if it is out of date.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// A hash of the subject's code and selection, the toolchain, its flags and lab's method.
    pub digest: String,
    /// The compiler's version and platform.
    pub toolchain: String,
    /// The subject's version for a reader, or `None` if a stored result did not record it.
    pub version: Option<String>,
    /// The keys of the selection that are set, or null if a stored result did not record them.
    pub selection: Value,
}

/// What a producer finds out about the version of a subject, beyond what its origin says.
#[derive(Default)]
pub struct VersionFacts {
    /// The version in the manifest of a folder.
    pub declared: Option<String>,
    /// The commit that the revision of a remote repository stands for.
    pub commit: Option<String>,
}

impl Identity {
    /// Completes a subject's digest and toolchain with its version and its selection.
    pub fn new(
        context: &Context,
        subject: &Subject,
        digest: String,
        toolchain: String,
        facts: VersionFacts,
    ) -> Self {
        Self {
            digest,
            toolchain,
            version: Some(version(context, subject, facts)),
            selection: selection_without_paths(subject),
        }
    }
}

/// Names the version of a subject. A repository's address is left out, as it may hold a password
/// or a path.
fn version(context: &Context, subject: &Subject, facts: VersionFacts) -> String {
    match &subject.origin {
        Origin::Registry { name, version, .. } => {
            if subject.name.split('@').next() == Some(name) {
                version.clone()
            } else {
                format!("{name} {version}")
            }
        }
        Origin::Artifact(coordinates) => coordinates.clone(),
        Origin::Stored(_) => "no version".into(),
        Origin::Files(_) => "built into lab".into(),
        Origin::Git { .. } => short_commit(&facts.commit.unwrap_or_default()),
        Origin::Folder(folder) => match (facts.declared, checked_out(context, folder)) {
            (Some(declared), Some(commit)) => format!("{declared} at {commit}"),
            (declared, commit) => declared.or(commit).unwrap_or("no version".into()),
        },
    }
}

/// Names the commit that is checked out around a folder, and says if the work tree differs from it.
/// It is `None` without git, or if the repository tracks nothing in the folder.
fn checked_out(context: &Context, folder: &Path) -> Option<String> {
    let git = Git::around(folder).ok()?.ok()?;
    let ask = |arguments: &[&str]| {
        let output = git.run(arguments).ok()?;
        output.status.success().then_some(output.stdout)
    };
    let inside = folder.strip_prefix(&git.folder).ok()?.to_str()?;
    let ids = ask(&["rev-parse", "HEAD", &format!("HEAD:{inside}")])?;
    let commit = short_commit(&String::from_utf8_lossy(&ids));
    let status = ask(&["status", "--porcelain", "-z", "--no-renames", "-uall"])?;
    let is_change = |entry: &[u8]| {
        let Some((state, path)) = entry.split_at_checked(3) else {
            return false;
        };
        let path = git.folder.join(std::ffi::OsStr::from_bytes(path));
        let is_stray = state == b"?? " && (!path.starts_with(folder) || is_built(&path, folder));
        !is_stray && !(context.is_output)(&path)
    };
    Some(if status.split(|&byte| byte == 0).any(is_change) {
        format!("{commit}, with uncommitted changes")
    } else {
        commit
    })
}

/// Whether a file lies in the build folder of a project, which both cargo and Maven call `target`.
fn is_built(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder.join("target"))
}

fn short_commit(id: &str) -> String {
    format!("commit {}", id.get(..COMMIT_DIGITS).unwrap_or(id))
}

/// The keys of the selection that are set. An absolute path starts at the subject's folder if it
/// lies there, and is else only said to be outside.
fn selection_without_paths(subject: &Subject) -> Value {
    let mut keys = subject.selection.what_is_set();
    for (key, value) in &mut keys {
        if !PATH_KEYS.contains(&key.as_str()) {
            continue;
        }
        let items = match value {
            Value::Array(items) => &mut items[..],
            single => std::slice::from_mut(single),
        };
        for item in items {
            let path = Path::new(item.as_str().unwrap_or_default());
            let inside = match &subject.origin {
                Origin::Folder(folder) => path.strip_prefix(folder).ok(),
                _ => None,
            };
            // A glob may start with a slash to be anchored at the subject's root.
            let is_of_machine = key == "allow-write" || path.ancestors().any(is_real_folder);
            if let Some(inside) = inside {
                *item = inside.to_string_lossy().into();
            } else if path.is_absolute() && is_of_machine {
                *item = "(a path outside the subject)".into();
            }
        }
    }
    keys.into()
}

fn is_real_folder(path: &Path) -> bool {
    path.components().count() > 2 && path.is_dir()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_selection_is_recorded_with_no_path_of_the_machine() {
        let keys = "allow-write = ['/home/ann/data']\nfiles = ['/home/ann/demo/src/a.rs', 'b.rs']";
        let subject = Subject {
            name: "demo".into(),
            origin: Origin::Folder("/home/ann/demo".into()),
            selection: toml::from_str(keys).unwrap(),
            unread_settings: None,
        };
        assert_eq!(
            selection_without_paths(&subject),
            json!({ "files": ["src/a.rs", "b.rs"], "allow-write": ["(a path outside the subject)"] })
        );
    }
}

//! Paths from the root of a subject's workspace, which are the same from any of its folders.

use std::path::{Component, Path, PathBuf};

use lab_producer::{OpenSubject, Origin, files};

use crate::failure::Failure;

/// Turns paths that start at a subject into paths that start at its workspace, and back.
pub struct WorkspacePaths {
    /// The subject's folder, from the root of its workspace.
    subject: PathBuf,
    /// The root of the workspace, from the subject's folder.
    root: PathBuf,
}

impl WorkspacePaths {
    /// Finds the workspace around a subject. One that is no folder is its own workspace.
    pub fn of(open: &OpenSubject) -> Result<Self, Failure> {
        let (mut subject, mut root) = (PathBuf::new(), PathBuf::new());
        if let Origin::Folder(folder) = &open.subject.origin
            && let Some(project) = open.producer.enclosing_project(folder)?
        {
            subject = files::relative(folder, &project.workspace);
            root = files::relative(&project.workspace, folder);
        }
        Ok(Self { subject, root })
    }

    /// The path from the workspace's root of a file that is given from the subject's.
    pub fn in_workspace(&self, file: &str) -> String {
        let mut path = self.subject.clone();
        for part in Path::new(file).components() {
            if part == Component::ParentDir && path.file_name().is_some() {
                path.pop();
            } else {
                path.push(part);
            }
        }
        path.to_string_lossy().into()
    }

    /// A path from the subject's root to a file that is given from the workspace's.
    pub fn in_subject(&self, file: &str) -> String {
        self.root.join(file).to_string_lossy().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sibling_has_one_path_from_every_member() {
        let (subject, root) = ("crates/a".into(), "../..".into());
        let paths = WorkspacePaths { subject, root };
        assert_eq!(paths.in_workspace("src/lib.rs"), "crates/a/src/lib.rs");
        assert_eq!(paths.in_workspace("../b/lib.rs"), "crates/b/lib.rs");
        assert_eq!(paths.in_workspace("../../../c.rs"), "../c.rs");
    }
}

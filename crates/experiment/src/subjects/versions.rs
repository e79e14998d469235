//! Finds the two versions of a subject between which faults were fixed.

use std::path::{Path, PathBuf};

use lab_producer::git::Git;
use lab_producer::{Origin, Selection, Subject, checkout, files};

use super::origins;
use super::resolve::resolve;
use crate::failure::Failure;
use crate::host::Host;

/// A subject as it is with its fixes, and as it was before.
pub struct Versions {
    /// The version that has the fixes, and whose tests are run.
    pub fixed: Subject,
    /// The version whose code is put back.
    pub old: Subject,
}

/// Where the names of versions are looked up.
pub struct VersionFinder<'a> {
    /// The program that asks.
    pub host: &'a Host,
    /// The folder at which relative paths start, and whose repository a bare revision is one of.
    pub base: &'a Path,
    /// What is laid over the selection of the fixed version.
    pub selection: &'a Selection,
}

impl VersionFinder<'_> {
    /// Finds two versions. Each is a subject, a git revision, or `FOLDER#REVISION`. The old one may
    /// also be a bare version of the same published crate. With no name, the fixed one is the
    /// project at `manifest_path`, or else the default subject.
    pub fn find(
        &self,
        fixed: Option<&str>,
        manifest_path: Option<&Path>,
        from: &str,
    ) -> Result<Versions, Failure> {
        let (fixed, home) = self.fixed(fixed, manifest_path)?;
        let mut old = self.old(from, &fixed, home.as_deref())?;
        // Only the old version's code is read, and a filter may match nothing in it.
        let Selection {
            packages,
            workspace,
            offline,
            ..
        } = fixed.selection.clone();
        old.selection = Selection {
            packages,
            workspace,
            offline,
            ..Selection::default()
        };
        Ok(Versions { fixed, old })
    }

    /// The fixed version, with the user's folder of that project if it has one.
    fn fixed(
        &self,
        name: Option<&str>,
        manifest_path: Option<&Path>,
    ) -> Result<(Subject, Option<PathBuf>), Failure> {
        let failure = match self.subject(name, manifest_path) {
            Ok(subject) => {
                let Origin::Folder(folder) = subject.origin.clone() else {
                    return Ok((subject, None));
                };
                return Ok((subject, Some(folder)));
            }
            Err(failure) => failure,
        };
        let Some(name) = name else {
            return Err(failure);
        };
        let here = match manifest_path {
            Some(path) => Some(origins::project_folder(
                self.host,
                &path.with_file_name(""),
            )?),
            None => self.enclosing_project(),
        };
        match self.revision(name, here.as_deref())? {
            Some((subject, home)) => Ok((subject, Some(home))),
            None => Err(no_version(name, here.as_deref(), failure)),
        }
    }

    fn old(&self, name: &str, fixed: &Subject, home: Option<&Path>) -> Result<Subject, Failure> {
        let failure = match self.subject(Some(name), None) {
            Ok(subject) => return Ok(subject),
            Err(failure) => failure,
        };
        match &fixed.origin {
            Origin::Registry { name: package, .. } if !name.contains(['@', '/', '#']) => {
                let version = name.strip_prefix('v').unwrap_or(name);
                self.subject(Some(&format!("{package}@{version}")), None)
            }
            Origin::Git { url, .. } => {
                let (url, revision) = (url.clone(), Some(name.into()));
                let origin = Origin::Git { url, revision };
                Ok(Subject {
                    origin,
                    ..fixed.clone()
                })
            }
            _ => match self.revision(name, home)? {
                Some((subject, _)) => Ok(subject),
                None => Err(no_version(name, home, failure)),
            },
        }
    }

    fn subject(&self, name: Option<&str>, manifest: Option<&Path>) -> Result<Subject, Failure> {
        let names = Vec::from_iter(name.map(String::from));
        let subjects = resolve(self.host, &names, self.base, manifest, self.selection)?;
        let [only] = <[Subject; 1]>::try_from(subjects).map_err(|_| {
            Failure::input("this project lists several subjects; name the fixed version of one")
        })?;
        Ok(only)
    }

    fn enclosing_project(&self) -> Option<PathBuf> {
        let start = self.base.join(".").canonicalize().ok()?;
        let mut folders = start.ancestors();
        let project = folders.find(|folder| origins::producer_in(self.host, folder).is_some());
        Some(project.unwrap_or(&start).into())
    }

    /// Checks out a revision of the project in the folder `home`, or of the one that the name starts
    /// with, in the cache. Returns it with that folder, or `None` if git knows no such revision.
    fn revision(
        &self,
        name: &str,
        home: Option<&Path>,
    ) -> Result<Option<(Subject, PathBuf)>, Failure> {
        let named = name.rsplit_once('#').and_then(|(folder, revision)| {
            Some((
                self.base.join(folder).join(".").canonicalize().ok()?,
                revision,
            ))
        });
        let Some((home, revision)) = named.or(home.map(|home| (home.into(), name))) else {
            return Ok(None);
        };
        let Ok(git) = Git::around(&home)? else {
            return Ok(None);
        };
        let wanted = format!("{revision}^{{commit}}");
        let output = git.run(&["rev-parse", "--verify", "--end-of-options", &wanted])?;
        if !output.status.success() {
            return Ok(None);
        }
        let commit = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let url = git.folder.display().to_string();
        let whole = Subject {
            name: revision.into(),
            origin: Origin::Git {
                url: url.clone(),
                revision: Some(commit.clone()),
            },
            selection: Selection::default(),
            unread_settings: None,
        };
        let root = self.host.with_subject(&whole, &[], |open| {
            Ok(checkout::in_cache(open.context, &whole, &url, &commit)?)
        })?;
        let folder = root.join(files::relative(&home, &git.folder));
        if origins::producer_in(self.host, &folder).is_none() {
            return Err(Failure::input(format!(
                "at the revision `{revision}`, {} holds no Cargo.toml; name the project's folder as it was then, as in FOLDER#{revision}",
                home.display()
            )));
        }
        let mut subject = self.subject(Some(&folder.display().to_string()), None)?;
        // A workspace is named after its folder, and that of the checkout says nothing.
        if folder.ends_with(&subject.name) {
            let own = home.file_name().unwrap_or_default().to_string_lossy();
            subject.name = own.trim_start_matches('.').into();
        }
        Ok(Some((subject, home)))
    }
}

/// Adds to the failure of finding a subject that the name is no revision either.
fn no_version(name: &str, home: Option<&Path>, failure: Failure) -> Failure {
    match home {
        Some(home) => Failure::input(format!(
            "git knows no revision `{name}` in {}, and {}",
            home.display(),
            failure.message
        )),
        None => failure,
    }
}

//! Puts a new `mutants.out` in place, and keeps the last one as `mutants.out.old`.

use std::fs;
use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

const NAME: &str = "mutants.out";
const OLD_NAME: &str = "mutants.out.old";
/// The file that both tools put into every such folder.
pub(super) const LOCK: &str = "lock.json";
/// The line that marks a folder as one that can be made again. It is then no part of a project's copy.
const CACHE_SIGNATURE: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// The folder in which `mutants.out` is written.
pub struct OutputFolder(PathBuf);

impl OutputFolder {
    /// Creates the folder. Fails if writing there would move or delete what no mutation tool wrote.
    pub fn prepare(path: &Path) -> Result<Self, Error> {
        let folder = Self(path.into());
        folder.check()?;
        files::create_folder(path)?;
        Ok(folder)
    }

    /// Writes these files, each given by its path and its text, as a new `mutants.out`.
    pub fn write(&self, contents: &[(String, String)]) -> Result<(), Error> {
        let draft = tempfile::tempdir_in(&self.0).map_err(Error::file("write to", &self.0))?;
        let new = draft.path().join(NAME);
        files::write(&new.join(files::CACHE_TAG), CACHE_SIGNATURE)?;
        for (path, text) in contents {
            files::write(&new.join(path), text)?;
        }
        self.check()?;
        let (current, old) = (self.0.join(NAME), self.0.join(OLD_NAME));
        if current.exists() {
            files::remove(&old)?;
            fs::rename(&current, old).map_err(Error::file("move", &current))?;
        }
        fs::rename(new, &current).map_err(Error::file("write", &current))
    }

    fn check(&self) -> Result<(), Error> {
        for path in [self.0.join(NAME), self.0.join(OLD_NAME)] {
            let is_empty = path.is_dir() && files::names(&path).is_empty();
            if path.exists() && !is_empty && !path.join(LOCK).is_file() {
                return Err(Error::Input(format!(
                    "{} exists, and holds no results of mutants; move it, or give --output another folder",
                    path.display()
                )));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_before_the_last_is_deleted() {
        let home = tempfile::tempdir().unwrap();
        let read = |path: &str| fs::read_to_string(home.path().join(path)).unwrap();
        let folder = OutputFolder::prepare(home.path()).unwrap();
        for run in ["1", "2", "3"] {
            folder.write(&[(LOCK.into(), run.into())]).unwrap();
        }
        assert_eq!(read("mutants.out/lock.json"), "3");
        assert_eq!(read("mutants.out.old/lock.json"), "2");
        assert_eq!(files::names(home.path()).len(), 2);
    }

    #[test]
    fn a_folder_of_the_user_is_refused() {
        let home = tempfile::tempdir().unwrap();
        files::write(&home.path().join("mutants.out.old/notes"), "mine").unwrap();
        assert!(OutputFolder::prepare(home.path()).is_err());
    }
}

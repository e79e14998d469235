//! Reads the files in which lab's Maven extension describes each module and each Surefire fork.

use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

use crate::project::java_files::walk;
use crate::project::pom::normalize;

/// The keys and values that lab's Maven extension wrote about one module or one Surefire fork.
pub struct Facts {
    /// The folder of the `facts` file. For a Surefire fork it also holds Surefire's settings.
    pub folder: PathBuf,
    pairs: Vec<(String, String)>,
}

impl Facts {
    /// Reads every file named `facts` below a folder. Fails if there is none.
    pub fn read_all(folder: &Path) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for file in walk(folder).filter(|file| file.ends_with("facts")) {
            let text = String::from_utf8_lossy(&files::read(&file)?).into_owned();
            all.push(Self::parse(file.with_file_name(""), &text));
        }
        if all.is_empty() {
            let message = "Maven did not load lab's extension; it needs Maven 3.3 or later, and no \
                           other `maven.ext.class.path`";
            return Err(Error::Unusable(message.into()));
        }
        Ok(all)
    }

    /// Parses a text in which keys and values alternate, each ended by a NUL.
    pub fn parse(folder: PathBuf, text: &str) -> Self {
        let mut cells = text.split('\0').map(String::from);
        let pairs = std::iter::from_fn(|| cells.next().zip(cells.next())).collect();
        Self { folder, pairs }
    }

    /// All values of a key, in the order in which they were written.
    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let pairs = self.pairs.iter().filter(move |(name, _)| name == key);
        pairs.map(|(_, value)| value.as_str())
    }

    /// Whether the key has any value.
    pub fn has(&self, key: &'static str) -> bool {
        self.all(key).next().is_some()
    }

    /// The first value of a key, or the empty string if it has none.
    pub fn first(&self, key: &'static str) -> &str {
        self.all(key).next().unwrap_or_default()
    }

    /// All values of a key as paths. `..` is resolved in the absolute ones.
    pub fn paths(&self, key: &'static str) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.all(key).map(PathBuf::from));
        for path in paths.iter_mut().filter(|path| path.is_absolute()) {
            *path = normalize(path);
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_have_many_values_or_an_empty_one() {
        let facts = Facts::parse("".into(), "path\0/a/../b\0java\0\0path\0../c\0");
        assert_eq!(facts.paths("path"), ["/b", "../c"].map(PathBuf::from));
        assert_eq!((facts.has("java"), facts.first("java")), (true, ""));
        assert_eq!((facts.has("own"), facts.first("own")), (false, ""));
    }
}

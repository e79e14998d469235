//! Patterns for the names of files and packages.

use std::path::Path;

use globset::{Glob, GlobSet};

use crate::Error;

/// A set of glob patterns. A pattern that matches a folder matches all that lies in it.
pub struct Globs(GlobSet);

impl Globs {
    /// Compiles the patterns, and fails if one is not valid.
    pub fn new(patterns: &[String]) -> Result<Self, Error> {
        let trimmed = patterns
            .iter()
            .map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/'));
        let globs: Result<Vec<_>, _> = trimmed.map(Glob::new).collect();
        let set = globs.and_then(GlobSet::new);
        set.map(Self)
            .map_err(|error| Error::Input(format!("{error}; correct the pattern")))
    }

    /// Whether any pattern matches this name, or a folder above it.
    pub fn matches(&self, name: &str) -> bool {
        Path::new(name)
            .ancestors()
            .any(|path| self.0.is_match(path))
    }
}

/// Whether a name or a glob, as cargo takes for a target, stands for this name.
pub fn names(pattern: &str, name: &str) -> bool {
    pattern == name || Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

/// Fails if a pattern matches none of the names. `what` says in the message what they name.
pub fn check(patterns: &[String], names: &[String], what: &str) -> Result<(), Error> {
    for pattern in patterns {
        let globs = Globs::new(std::slice::from_ref(pattern))?;
        if !names.iter().any(|name| globs.matches(name)) {
            return Err(Error::unmatched(pattern, what, names));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(pattern: &str, name: &str, expected: bool) {
        assert_eq!(
            Globs::new(&[pattern.into()]).unwrap().matches(name),
            expected
        );
    }

    #[test]
    fn a_pattern_matches_a_whole_name_or_a_folder_above_it() {
        check("./src/", "src/a/b.rs", true);
        check("*.rs", "src/b.rs", true);
        check("src/a", "src/ab.rs", false);
    }
}

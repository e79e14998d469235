//! Patterns for the names of files and packages.

use std::path::Path;

use globset::{Glob, GlobSet};

use crate::Error;

/// They match a name whole, or up to a slash.
pub struct Globs(GlobSet);

impl Globs {
    /// Fails on a pattern that is not valid.
    pub fn new(patterns: &[String]) -> Result<Self, Error> {
        let glob = |it: &String| Glob::new(it.trim_start_matches("./").trim_end_matches('/'));
        let globs = patterns.iter().map(glob).collect::<Result<Vec<_>, _>>();
        (globs.and_then(GlobSet::new).map(Self))
            .map_err(|it| Error::Input(format!("{it}; correct the pattern")))
    }

    /// Whether any of them does.
    pub fn matches(&self, name: &str) -> bool {
        Path::new(name).ancestors().any(|it| self.0.is_match(it))
    }
}

/// Each pattern must match some name.
pub fn check(patterns: &[String], names: &[String], what: &str) -> Result<(), Error> {
    for pattern in patterns {
        let globs = Globs::new(std::slice::from_ref(pattern))?;
        if !names.iter().any(|it| globs.matches(it)) {
            return Err(Error::unmatched(pattern, what, names));
        }
    }
    Ok(())
}

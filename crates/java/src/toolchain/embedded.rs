//! The sources of lab's own Java programs, which the binary carries.

use include_dir::{Dir, File, include_dir};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/java/src/main/java");

/// The sources of the harness: the programs that list, run and trace tests, and write out mutants.
pub fn harness() -> impl Iterator<Item = &'static File<'static>> {
    sources_in("mutationlab").chain(sources_in("org/pitest/util"))
}

/// The sources of the Maven extension that reports a build's modules and Surefire's settings.
pub fn extension() -> impl Iterator<Item = &'static File<'static>> {
    sources_in("mutationlab/maven")
}

fn sources_in(package: &str) -> impl Iterator<Item = &'static File<'static>> {
    let files = SOURCES.get_dir(package).into_iter().flat_map(Dir::files);
    files.filter(|file| file.path().extension() == Some("java".as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The digest of a subject takes the sources in this order.
    #[test]
    fn sources_are_sorted_by_path() {
        assert!(harness().is_sorted_by_key(File::path));
        assert!(extension().is_sorted_by_key(File::path));
        assert!(harness().any(|file| file.path().ends_with("SocketFinder.java")));
        assert!(extension().any(|file| file.path().ends_with("Goals.java")));
    }
}

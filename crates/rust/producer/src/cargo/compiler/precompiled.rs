//! The runtime for mutants as the compiler of lab itself has built it, in `build.rs`.
//!
//! Whoever installs lab with cargo mostly has that compiler for their projects too, and their first
//! run then need not wait for the runtime.

use std::path::Path;

use lab_producer::{Error, files};

use super::runtime_options::{REWINDER, RUNTIME, library};
use crate::cargo::settings::toolchain::Toolchain;

/// The output of `rustc -vV`. It is empty if that compiler could not build the runtime.
const DESCRIPTION: &str = include_str!(concat!(env!("OUT_DIR"), "/description"));
const RUNTIME_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lib__lab.rlib"));
const REWINDER_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lib__lab_rewinder.rlib"));

/// Whether this toolchain would compile the same runtime for this platform.
pub(super) fn suits(toolchain: &Toolchain, platform: &str) -> bool {
    toolchain.description == DESCRIPTION
        && is_official(toolchain.version())
        && platform == toolchain.host()
        && toolchain.wrapper.is_none()
        && toolchain.rustc == Path::new("rustc")
}

/// Writes the compiled runtime into a folder, and the stand-in for libtest if that is wanted.
pub(super) fn write(folder: &Path, has_rewinder: bool) -> Result<(), Error> {
    if has_rewinder {
        files::write(&folder.join(library(REWINDER)), REWINDER_LIBRARY)?;
    }
    files::write(&folder.join(library(RUNTIME)), RUNTIME_LIBRARY)
}

/// Whether a version is that of a compiler from the Rust project. Anyone else may build one version
/// twice, with standard libraries that do not mix, and names themselves in a second bracket.
fn is_official(version: &str) -> bool {
    version.matches('(').count() == 1 && !version.contains("-dev")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_of_a_distribution_or_of_ones_own_is_not_official() {
        let version = "rustc 1.95.0 (59807616e 2026-04-14)";
        assert!(is_official(version));
        assert!(!is_official(&format!(
            "{version} (built from a source tarball)"
        )));
        assert!(!is_official("rustc 1.97.0-dev (59807616e 2026-04-14)"));
        assert!(!is_official("rustc 1.95.0"));
    }
}

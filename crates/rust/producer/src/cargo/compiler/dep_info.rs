//! What rustc and build scripts tell cargo that they have read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::BuildScript;

use super::compilation::Compilation;

/// The files and environment variables that one compilation or build script run depends on.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct DepInfo {
    /// The files and folders that were read, absolute or from where the compiler or script ran.
    pub paths: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

impl DepInfo {
    /// What rustc read in these compilations. `None` if there is none, or one has left no dep-info.
    pub fn of_compilations(compilations: &[&Compilation]) -> Option<Self> {
        let mut text = String::new();
        for compilation in compilations {
            text += &String::from_utf8_lossy(&fs::read(compilation.dep_info()).ok()?);
        }
        (!text.is_empty()).then(|| Self::from_makefile(&text))
    }

    /// What rustc read, by the dep-info at this path. `None` if there is none.
    pub fn of_file(path: &Path) -> Option<Self> {
        let text = fs::read(path).ok()?;
        Some(Self::from_makefile(&String::from_utf8_lossy(&text)))
    }

    /// What a build script has asked cargo to watch. `None` if its output is not found.
    pub fn of_script(script: &BuildScript) -> Option<Self> {
        // No message of cargo's tells this. The second place is that of Rust 1.100.
        let places = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let output = places.iter().find_map(|place| fs::read(place).ok())?;
        Some(Self::from_script_output(&String::from_utf8_lossy(&output)))
    }

    /// Parses a `.d` file, with an empty rule for each file and a comment for each variable.
    fn from_makefile(text: &str) -> Self {
        let mut info = Self::default();
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                let name = variable.split_once('=').map_or(variable, |(name, _)| name);
                info.variables.insert(name.into());
            } else if let Some(path) = line.strip_suffix(':') {
                info.paths.insert(path.replace("\\ ", " ").into());
            }
        }
        info
    }

    fn from_script_output(text: &str) -> Self {
        let mut info = Self::default();
        for line in text.lines().map(str::trim) {
            let instruction = line.strip_prefix("cargo::").or(line.strip_prefix("cargo:"));
            match instruction.and_then(|instruction| instruction.split_once('=')) {
                Some(("rerun-if-changed", path)) => _ = info.paths.insert(path.into()),
                Some(("rerun-if-env-changed", name)) => _ = info.variables.insert(name.into()),
                _ => {}
            }
        }
        info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(found: DepInfo, paths: &[&str], variables: &[&str]) {
        let expected = DepInfo {
            paths: paths.iter().map(PathBuf::from).collect(),
            variables: variables.iter().map(|name| name.to_string()).collect(),
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn dep_info_names_files_with_spaces_and_variables_that_are_unset() {
        let text = "/t/a-1.d: src/lib.rs /my\\ data\n\nsrc/lib.rs:\n/my\\ data:\n\n\
                    # env-dep:SET=a=b:\n# env-dep:UNSET\n";
        check(
            DepInfo::from_makefile(text),
            &["src/lib.rs", "/my data"],
            &["SET", "UNSET"],
        );
    }

    #[test]
    fn a_build_script_may_use_one_colon_or_two() {
        let text = "cargo:rerun-if-changed=../a\ncargo::rerun-if-changed=b\n\
                    cargo::rerun-if-env-changed=CC\ncargo:rustc-cfg=x\nrerun-if-changed=c\n";
        check(DepInfo::from_script_output(text), &["../a", "b"], &["CC"]);
    }
}

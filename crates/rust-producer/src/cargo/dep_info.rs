//! What rustc and build scripts tell cargo that they have read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript};

use super::package_name;

/// The files and variables that one compilation, or one run of a build script, depends on.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct DepInfo {
    /// A relative path starts where the compiler or the script was run.
    pub paths: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

impl DepInfo {
    /// What rustc read to make this artifact. `None` if it has left no dep-info file.
    pub fn of_artifact(artifact: &Artifact) -> Option<Self> {
        let mut text = String::new();
        for file in dep_info_files(artifact) {
            text += &String::from_utf8_lossy(&fs::read(file).ok()?);
        }
        (!text.is_empty()).then(|| Self::from_makefile(&text))
    }

    /// What a build script has asked cargo to watch. `None` if its output is not found.
    pub fn of_script(script: &BuildScript) -> Option<Self> {
        // The second place is that of cargo's new layout of the build folder.
        let places = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
        let output = places.iter().find_map(|place| fs::read(place).ok())?;
        Some(Self::from_script_output(&String::from_utf8_lossy(&output)))
    }

    /// Rustc gives each file an empty rule of its own, and each variable a comment.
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

/// The dep-info is `<crate>-<hash>.d`, beside the file that rustc wrote. Where cargo names a file
/// without a hash, as for a program or a `cdylib`, those of all builds of the crate are taken.
fn dep_info_files(artifact: &Artifact) -> Vec<PathBuf> {
    let crate_name = artifact.target.name.replace('-', "_");
    let prefix = format!("{crate_name}-");
    let outputs = || artifact.filenames.iter().map(|file| file.as_std_path());
    for output in outputs() {
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        for stem in [&stem, stem.strip_prefix("lib").unwrap_or_default()] {
            let file = output.with_file_name(format!("{stem}.d"));
            if stem.starts_with(&prefix) && file.is_file() {
                return vec![file];
            }
        }
    }
    let mut files = Vec::new();
    if let Some(folder) = outputs().find_map(Path::parent) {
        let mut folders = vec![folder.to_owned(), folder.join("deps")];
        // In cargo's new layout, each build of a package has a folder of its own.
        let builds = fs::read_dir(
            folder
                .join("build")
                .join(package_name(&artifact.package_id)),
        );
        folders.extend(
            builds
                .into_iter()
                .flatten()
                .flatten()
                .map(|build| build.path().join("out")),
        );
        for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name
                .strip_suffix(".d")
                .is_some_and(|stem| stem == crate_name || stem.starts_with(&prefix))
            {
                files.push(entry.path());
            }
        }
    }
    files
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

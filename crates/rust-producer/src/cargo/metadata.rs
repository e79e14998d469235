//! What cargo knows about a project without building it.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, PackageId};

use super::{cargo, is_network_fault, run};
use crate::toolchain::Toolchain;
use crate::{Error, files};
use lab_workshop::last_lines;

/// The Cargo project around a folder.
pub struct EnclosingProject {
    /// The folder of the nearest `Cargo.toml`.
    pub folder: PathBuf,
    /// The folder of its workspace.
    pub workspace: PathBuf,
    /// What `[workspace.metadata.lab]` holds, or null.
    pub settings: serde_json::Value,
}

/// Finds the project that cargo would use in this folder.
pub fn enclosing_project(folder: &Path) -> Result<Option<EnclosingProject>, Error> {
    let Some(folder) = folder
        .ancestors()
        .find(|it| it.join("Cargo.toml").is_file())
    else {
        return Ok(None);
    };
    let metadata = metadata(folder)?;
    Ok(Some(EnclosingProject {
        folder: folder.into(),
        workspace: metadata.workspace_root.into(),
        settings: metadata.workspace_metadata["lab"].clone(),
    }))
}

/// The members of a workspace. It resolves no dependency, and so writes nothing.
pub(crate) fn metadata(folder: &Path) -> Result<Metadata, Error> {
    read_metadata(cargo(folder))
}

/// The [`metadata`] of a copy, by the cargo of its original.
pub(crate) fn metadata_of_copy(folder: &Path, toolchain: &Toolchain) -> Result<Metadata, Error> {
    let mut command = cargo(folder);
    toolchain.select_for(&mut command);
    read_metadata(command)
}

fn read_metadata(mut command: Command) -> Result<Metadata, Error> {
    let output = run(command.args(["metadata", "--format-version=1", "--no-deps"]))?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::Build(last_lines(&output.stderr)))
}

/// The name in an id such as `path+file:///a/name#0.1.0` or `registry+https://a#name@0.1.0`.
pub(crate) fn package_name(id: &PackageId) -> &str {
    let (url, fragment) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    match fragment.split_once('@') {
        Some((name, _version)) => name,
        None => {
            let path = url.split('?').next().unwrap_or(url);
            path.rsplit('/').next().unwrap_or(path)
        }
    }
}

/// Has cargo unpack a published crate, as the dependency of an empty project, and says where.
pub(crate) fn download(
    name: &str,
    version: &str,
    scratch: &Path,
    offline: bool,
) -> Result<PathBuf, Error> {
    let requirement = format!("={version}");
    let manifest = toml::toml! {
        [workspace]
        [package]
        name = "lab-download"
        edition = "2021"
        [dependencies.subject]
        package = name
        version = requirement
        default-features = false
    };
    files::write(&scratch.join("Cargo.toml"), manifest.to_string())?;
    files::write(&scratch.join("src/lib.rs"), "")?;
    let mut command = cargo(scratch);
    command.args(["metadata", "--format-version=1"]);
    command.envs(super::settings::own_lock_file(
        &super::Configuration::of(scratch),
        scratch,
    ));
    let output = run(command.args(offline.then_some("--offline")))?;
    let metadata = serde_json::from_slice::<Metadata>(&output.stdout);
    let mut packages = metadata.into_iter().flat_map(|it| it.packages);
    let package = packages.find(|it| it.name == name && it.version.to_string() == version);
    let report = last_lines(&output.stderr);
    match package {
        Some(package) => Ok(package.manifest_path.with_file_name("").into()),
        None if is_network_fault(&report) => Err(Error::Download {
            what: format!("{name}@{version}"),
            report,
        }),
        None => Err(Error::Input(format!(
            "cargo finds no {name}@{version}:\n{report}\nCheck the name, and give the whole version."
        ))),
    }
}

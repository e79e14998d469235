//! What cargo knows about a project without building it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cargo_metadata::{Metadata, Package, PackageId};
use lab_producer::{EnclosingProject, Error, files, last_lines};

use super::process::{cargo, is_network_fault, run};
use super::settings::configuration::Configuration;
use super::settings::redirections::own_lock_file;
use super::settings::toolchain::Toolchain;

/// The folder of the enclosing project with its metadata, which a command mostly wants again at once.
static JUST_READ: Mutex<Option<(PathBuf, Instant, Metadata)>> = Mutex::new(None);
/// How long those metadata serve. A command that has waited for another may meet edited manifests.
const AT_ONCE: Duration = Duration::from_secs(1);

/// Finds the project that cargo would use in this folder.
pub(crate) fn enclosing_project(folder: &Path) -> Result<Option<EnclosingProject>, Error> {
    let has_manifest = |folder: &&Path| folder.join("Cargo.toml").is_file();
    let Some(folder) = folder.ancestors().find(has_manifest) else {
        return Ok(None);
    };
    let metadata = read_metadata(cargo(folder))?;
    *JUST_READ.lock().unwrap_or_else(PoisonError::into_inner) =
        Some((folder.into(), Instant::now(), metadata.clone()));
    Ok(Some(EnclosingProject {
        folder: folder.into(),
        workspace: metadata.workspace_root.into(),
        settings: metadata.workspace_metadata["lab"].clone(),
    }))
}

/// Asks cargo for the members of the workspace around a folder, which writes nothing.
pub(crate) fn metadata(folder: &Path) -> Result<Metadata, Error> {
    let just_read = JUST_READ
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take();
    match just_read {
        Some((known, time, metadata)) if known == folder && time.elapsed() < AT_ONCE => {
            Ok(metadata)
        }
        _ => read_metadata(cargo(folder)),
    }
}

/// Asks cargo for the members of a copied workspace, with the toolchain of the original.
pub(crate) fn metadata_of_copy(folder: &Path, toolchain: &Toolchain) -> Result<Metadata, Error> {
    let mut command = cargo(folder);
    toolchain.select_for(&mut command);
    read_metadata(command)
}

fn read_metadata(mut command: Command) -> Result<Metadata, Error> {
    let output = run(command.args(["metadata", "--format-version=1", "--no-deps"]))?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::Build(last_lines(&output.stderr)))
}

/// Whether a package comes from a folder on this machine, and not from a registry or from git.
pub(crate) fn is_local(id: &PackageId) -> bool {
    id.repr.starts_with("path+")
}

/// The name in an id such as `path+file:///a/name#0.1.0` or `registry+https://a#name@0.1.0`.
pub(crate) fn package_name(id: &PackageId) -> &str {
    let (url, fragment) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    if let Some((name, _version)) = fragment.split_once('@') {
        return name;
    }
    let path = url.split('?').next().unwrap_or(url);
    path.rsplit('/').next().unwrap_or(path)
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
    // Cargo takes a yanked release only if a lock file holds it.
    let lock = toml::toml! {
        version = 3
        [[package]]
        name = name
        version = version
        source = "registry+https://github.com/rust-lang/crates.io-index"
    };
    files::write(&scratch.join("Cargo.lock"), lock.to_string())?;
    let configuration = Configuration::of(scratch);
    let ask = |arguments: &[&str]| {
        let mut command = cargo(scratch);
        command.envs(own_lock_file(&configuration, scratch));
        run(command.args(arguments).args(offline.then_some("--offline")))
    };
    let mut output = ask(&["metadata", "--format-version=1"])?;
    if let Ok(metadata) = serde_json::from_slice::<Metadata>(&output.stdout) {
        let is_wanted =
            |package: &&Package| package.name == name && package.version.to_string() == version;
        if let Some(package) = metadata.packages.iter().find(is_wanted) {
            return Ok(package.manifest_path.with_file_name("").into());
        }
        // The metadata leave out a dependency that has no library, but `cargo vendor` does not.
        output = ask(&[
            "vendor",
            "--respect-source-config",
            "--versioned-dirs",
            "vendor",
        ])?;
        let (vendored, unpacked) = (scratch.join("vendor"), scratch.join("unpacked"));
        let folder = vendored.join(format!("{name}-{version}"));
        if output.status.success() && folder.is_dir() {
            files::remove(&unpacked)?;
            std::fs::rename(folder, &unpacked).map_err(Error::file("create", &unpacked))?;
            files::remove(&vendored)?;
            return Ok(unpacked);
        }
    }
    let report = last_lines(&output.stderr);
    // Cargo names the chain of dependents, which is longer if a dependency is what it misses.
    let is_about_dependency = report.contains("which satisfies dependency");
    let what = format!("{name}@{version}");
    Err(if is_network_fault(&report) {
        Error::Download { what, report }
    } else if output.status.success() || report.contains("`lab-download ") && !is_about_dependency {
        Error::Input(format!(
            "cargo finds no {what}:\n{report}\nCheck the name, and give the whole version."
        ))
    } else {
        Error::Unusable(format!(
            "cargo cannot fetch {what} with its dependencies:\n{report}"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(id: &str, name: &str) {
        assert_eq!(package_name(&PackageId { repr: id.into() }), name);
    }

    #[test]
    fn a_package_is_named_by_the_fragment_or_else_by_the_folder() {
        check("path+file:///work/tool#0.1.0", "tool");
        check("path+file:///work/folder#tool@0.1.0", "tool");
        check("git+https://example.org/tool?branch=a/b#1.0.0", "tool");
    }
}

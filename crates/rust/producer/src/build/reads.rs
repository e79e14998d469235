//! What a build has read that the subject's digest does not cover.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, PackageId};
use lab_producer::Error;
use lab_producer::inputs::Reads;
use walkdir::{DirEntry, WalkDir};

use super::builder::Builder;
use super::freshness;
use super::original_path::Originals;
use crate::cargo::{Build, Compilation, DepInfo, is_installed, is_local, package_name};

/// The prefixes of the environment variables that cargo sets for rustc, whatever the user has set.
const SET_BY_CARGO: [&str; 7] = [
    "CARGO_BIN_",
    "CARGO_CRATE_NAME",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
];

/// The files and environment variables that a build depends on, beyond those in the subject's hash.
/// It also notes the files of each package, so that a later run can tell which to build again.
pub(super) fn build_reads(builder: &Builder, build: &Build) -> Result<Reads, Error> {
    let mut by_package: BTreeMap<&PackageId, Reads> = BTreeMap::new();
    let mut folders = HashMap::new();
    let compilations = builder.cargo.compilations();
    for artifact in &build.artifacts {
        let folder = PathBuf::from(artifact.manifest_path.with_file_name(""));
        let reads = by_package.entry(&artifact.package_id).or_default();
        reads.merge(compiler_reads(
            &builder.workspace,
            artifact,
            &folder,
            &compilations,
        ));
        folders.insert(&artifact.package_id, folder);
    }
    for script in &build.scripts {
        if let Some(folder) = folders.get(&script.package_id) {
            let reads = by_package.entry(&script.package_id).or_default();
            reads.merge(script_reads(script, folder));
            if is_local(&script.package_id) {
                reads.merge(builder.bulk.read_by_cargo());
            }
        }
    }
    freshness::note_files(&builder.cargo, &builder.workspace, &by_package)?;

    let mut all = builder.bulk.read_by_cargo();
    for reads in by_package.into_values() {
        all.merge(reads);
    }
    for program in builder.configuration.programs() {
        all.contents
            .insert(match program.strip_prefix(&builder.original) {
                Ok(inside) => builder.workspace.join(inside),
                Err(_) => program,
            });
    }
    let (originals, paths) = (Originals::of(builder), all.contents.iter());
    all.contents = paths.filter_map(|path| originals.path(path)).collect();
    all.contents.extend(compiler_chosen_by_download(builder));
    all.variables.retain(|name| {
        let name = name.to_string_lossy();
        name != "CARGO" && !SET_BY_CARGO.iter().any(|start| name.starts_with(start))
    });
    Ok(all)
}

/// What rustc read for one artifact of the package in `folder`, with the paths as it saw them.
fn compiler_reads(
    workspace: &Path,
    artifact: &Artifact,
    folder: &Path,
    all: &[Compilation],
) -> Reads {
    let Some(info) = DepInfo::of_compilations(&Compilation::of_artifact(artifact, all)) else {
        let name = &artifact.target.name;
        return unknown(format!("rustc did not say what it read for {name}"));
    };
    let is_local = is_local(&artifact.package_id);
    let start = if is_local { workspace } else { folder };
    let mut reads = with_variables(&info);
    for path in info.paths.iter().map(|path| start.join(path)) {
        if is_local && path.extension().is_some_and(|extension| extension == "rs") {
            reads.contents.extend(named_files(&path, folder, workspace));
        }
        reads.contents.insert(path);
    }
    reads
}

/// What the build script of the package in `folder` watches, and the libraries that it links.
fn script_reads(script: &BuildScript, folder: &Path) -> Reads {
    let Some(info) = DepInfo::of_script(script) else {
        let package = package_name(&script.package_id);
        return unknown(format!(
            "the output of the build script of {package} was not found"
        ));
    };
    let mut reads = with_variables(&info);
    for path in info.paths.iter().map(|path| folder.join(path)) {
        // Cargo watches all that lies in a folder.
        if !is_installed(&path) {
            let inside = WalkDir::new(&path).follow_links(true).into_iter().flatten();
            reads.contents.extend(inside.map(DirEntry::into_path));
        }
        reads.contents.insert(path);
    }
    for library in &script.linked_libs {
        let library = without_kind(library.as_str());
        for search_path in &script.linked_paths {
            let search_path = folder.join(without_kind(search_path.as_str()));
            for ending in ["a", std::env::consts::DLL_EXTENSION] {
                let file = search_path.join(format!("lib{library}.{ending}"));
                if file.is_file() {
                    reads.contents.insert(file);
                }
            }
        }
    }
    reads
}

/// A library or a search path without the kind before it, as in `static=z` and `native=/opt/lib`.
fn without_kind(text: &str) -> &str {
    text.split_once('=').map_or(text, |(_, rest)| rest)
}

/// The files that string literals in a source name by `../`. Doctests, proc macros and build scripts
/// may read such a file without telling cargo.
fn named_files(source: &Path, package: &Path, workspace: &Path) -> BTreeSet<PathBuf> {
    let text = std::fs::read_to_string(source).unwrap_or_default();
    let starts = [source.parent().unwrap_or(package), package, workspace];
    let mut files = BTreeSet::new();
    for literal in text.split('"') {
        if literal.contains("../") && !literal.contains('\n') {
            let paths = starts.map(|start| start.join(literal.trim_start_matches('/')));
            files.extend(paths.into_iter().filter(|path| path.is_file()));
        }
    }
    files
}

/// The rustc that the toolchain file of a downloaded subject chooses. It must be watched as an
/// input, as the subject's digest is made before that file is downloaded.
fn compiler_chosen_by_download(builder: &Builder) -> Option<PathBuf> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    let exists = |name| builder.original.join(name).exists();
    if !builder.original.starts_with(&builder.cargo.scratch) || !names.into_iter().any(exists) {
        return None;
    }
    let mut command = builder.cargo.toolchain.compiler();
    let output = lab_process::output(command.arg("--print=sysroot")).ok()?;
    Some(Path::new(String::from_utf8_lossy(&output.stdout).trim()).join("bin/rustc"))
}

fn with_variables(info: &DepInfo) -> Reads {
    Reads {
        variables: info.variables.iter().map(Into::into).collect(),
        ..Reads::default()
    }
}

fn unknown(reason: String) -> Reads {
    tracing::debug!("the results will not be reused, as {reason}");
    Reads {
        unknown: Some(reason),
        ..Reads::default()
    }
}

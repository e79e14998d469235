//! What a build has read that the subject's digest does not cover.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, PackageId};
use lab_producer::inputs::Reads;
use walkdir::WalkDir;

use crate::build::Builder;
use crate::build::freshness;
use crate::build::original_path::{Originals, is_installed};
use crate::cargo::{Build, Compilation, DepInfo, package_name};
use lab_producer::Error;

/// What the names of the variables start with that cargo sets for rustc, whatever our own
/// environment holds.
const SET_BY_CARGO: [&str; 7] = [
    "CARGO_BIN_",
    "CARGO_CRATE_NAME",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
];

/// The files and variables that a successful build depends on, besides those in the digest. It also
/// notes the files of each package, so that a later run can tell which to build again.
pub(crate) fn build_reads(project: &Builder, build: &Build) -> Result<Reads, Error> {
    let mut by_package: BTreeMap<&PackageId, Reads> = BTreeMap::new();
    let mut folders = HashMap::new();
    let compilations = project.cargo.compilations();
    for artifact in &build.artifacts {
        let folder = artifact
            .manifest_path
            .with_file_name("")
            .into_std_path_buf();
        let reads = compiler_reads(project, artifact, &folder, &compilations);
        by_package
            .entry(&artifact.package_id)
            .or_default()
            .merge(reads);
        folders.insert(&artifact.package_id, folder);
    }
    for script in &build.scripts {
        if let Some(folder) = folders.get(&script.package_id) {
            let mut reads = script_reads(script, folder);
            if script.package_id.repr.starts_with("path+") {
                reads.merge(project.cargo.bulk.read_by_cargo());
            }
            by_package
                .entry(&script.package_id)
                .or_default()
                .merge(reads);
        }
    }
    freshness::note_files(project, &by_package)?;

    let mut all = project.cargo.bulk.read_by_cargo();
    for reads in by_package.into_values() {
        all.merge(reads);
    }
    all.contents
        .extend(project.configuration.programs().into_iter().map(|program| {
            match program.strip_prefix(&project.original) {
                Ok(inside) => project.workspace.join(inside),
                Err(_) => program,
            }
        }));
    let originals = all
        .contents
        .iter()
        .filter_map(|path| Originals::of(project).path(path));
    all.contents = originals.collect();
    all.contents.extend(compiler_chosen_by_download(project));
    all.variables.retain(|name| {
        let name = name.to_string_lossy();
        name != "CARGO" && !SET_BY_CARGO.iter().any(|start| name.starts_with(start))
    });
    Ok(all)
}

/// What rustc read for one artifact of the package in `folder`, with the paths as it saw them.
fn compiler_reads(
    project: &Builder,
    artifact: &Artifact,
    folder: &Path,
    all: &[Compilation],
) -> Reads {
    let Some(info) = DepInfo::of_compilations(&Compilation::of_artifact(artifact, all)) else {
        let name = &artifact.target.name;
        return unknown(format!("rustc did not say what it read for {name}"));
    };
    let is_local = artifact.package_id.repr.starts_with("path+");
    let start = if is_local { &project.workspace } else { folder };
    let mut reads = with_variables(&info);
    for path in info.paths.iter().map(|path| start.join(path)) {
        if is_local && path.extension().is_some_and(|extension| extension == "rs") {
            reads
                .contents
                .extend(named_files(&path, folder, &project.workspace));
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
            reads
                .contents
                .extend(inside.map(walkdir::DirEntry::into_path));
        }
        reads.contents.insert(path);
    }
    // Both may start with a kind, as in `static=z` and `native=/opt/lib`.
    let without_kind = |text: &str| {
        text.split_once('=')
            .map_or(text, |(_, rest)| rest)
            .to_owned()
    };
    for library in &script.linked_libs {
        for search_path in &script.linked_paths {
            let (library, search_path) = (
                without_kind(library.as_str()),
                without_kind(search_path.as_str()),
            );
            let files = ["a", "so"].map(|ending| {
                folder
                    .join(&search_path)
                    .join(format!("lib{library}.{ending}"))
            });
            reads
                .contents
                .extend(files.into_iter().filter(|file| file.is_file()));
        }
    }
    reads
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

/// The digest of a subject that is downloaded is made before its toolchain file is known.
fn compiler_chosen_by_download(project: &Builder) -> Option<PathBuf> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    if !project.original.starts_with(&project.cargo.scratch)
        || !names
            .iter()
            .any(|name| project.original.join(name).exists())
    {
        return None;
    }
    let mut command = project.cargo.toolchain.compiler();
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
    Reads {
        unknown: Some(reason),
        ..Reads::default()
    }
}

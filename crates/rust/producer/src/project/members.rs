//! The packages that take part, and the settings that hold for each.

use std::path::Path;

use cargo_metadata::{Metadata, Package, Target};
use lab_model::Progress;
use lab_producer::{Error, FileFilter, Selection, files, globs};
use serde_json::Value;

use super::macro_packages;
use crate::cargo::{named_targets, target_kind, tests_target};

/// A package of the workspace that is measured, or whose tests are run, or both.
pub struct Member {
    /// What cargo says of the package in the copy.
    pub package: Package,
    /// The settings for this package: the user's override the package's own, which override the
    /// workspace's. Its globs start at the subject's folder.
    pub selection: Selection,
    /// Which source files the package's settings take.
    pub(crate) files: FileFilter,
    /// Whether the package's code is mutated, and its coverage recorded.
    pub is_measured: bool,
    /// Whether the package's tests are run.
    pub is_tested: bool,
}

impl Member {
    /// Whether one of the package's targets may be compiled as a test.
    pub(crate) fn may_test(&self, target: &Target) -> bool {
        target.test || tests_target(&self.selection, target)
    }
}

/// Chooses the packages to measure and test, from what the user has `asked` and the `metadata.lab`
/// tables. Returns them with the settings for the whole build. `root` is the subject's folder in
/// the copy of the workspace `original`. Each `--test` that was asked for is resolved in place.
pub(super) fn choose(
    metadata: &Metadata,
    (root, original): (&Path, &Path),
    asked: &mut Selection,
    progress: &dyn Progress,
) -> Result<(Vec<Member>, Selection), Error> {
    let all = metadata.workspace_packages();
    let defaults = metadata.workspace_default_packages();
    let mut shared = workspace_settings(metadata, root)?;
    let is_at_root =
        |package: &&&Package| package.manifest_path.parent().map(Path::new) == Some(root);
    let mut steering = match all.iter().find(is_at_root) {
        Some(package) => package_settings(package, root)?,
        None => Selection::default(),
    };
    let mut whole = shared.under(&steering).under(asked);
    let mut measured = match (whole.workspace, &whole.packages[..]) {
        (true, _) => all.clone(),
        (false, []) => defaults.clone(),
        (false, patterns) => matching(&all, patterns)?,
    };
    let excluded = matching(&all, &whole.exclude)?;
    measured.retain(|package| !excluded.contains(package));
    if measured.is_empty() {
        let message = "no package is selected; name one with --package";
        return Err(Error::Input(message.into()));
    }
    if let [only] = measured[..] {
        steering = package_settings(only, root)?;
        whole = shared.under(&steering).under(asked);
    }
    macro_packages::add_macros(&mut measured, (&all, &excluded), &whole, progress);
    let mut tested = match (whole.test_workspace, &whole.test_packages[..]) {
        (true, _) => all.clone(),
        (false, []) => measured.clone(),
        (false, patterns) => matching(&all, patterns)?,
    };
    if whole.test_workspace {
        tested.retain(|package| !excluded.contains(package));
    } else if whole.test_packages.is_empty() {
        macro_packages::add_facades(&mut tested, (&all, &excluded), progress);
    }
    let test_targets = target_names(&tested, "test");
    for layer in [&mut shared, &mut steering, asked] {
        layer.resolve_test_targets(&test_targets);
    }
    whole = shared.under(&steering).under(asked);
    check_targets(&whole, &tested)?;
    let in_workspace = files::relative(root, metadata.workspace_root.as_ref());
    let mut taking_part = all;
    taking_part.retain(|package| measured.contains(package) || tested.contains(package));
    let mut members = Vec::new();
    whole.features = shared.under(asked).features;
    for package in &taking_part {
        let mut own = package_settings(package, root)?;
        own.resolve_test_targets(&test_targets);
        for feature in own.features.iter().flat_map(|list| list.split([',', ' '])) {
            if feature.is_empty() {
                continue;
            }
            if taking_part.len() > 1 && !feature.contains('/') {
                whole.features.push(format!("{}/{feature}", package.name));
            } else {
                whole.features.push(feature.into());
            }
        }
        whole.serial |= own.serial;
        let selection = shared.under(&own).under(asked);
        members.push(Member {
            package: (*package).clone(),
            files: FileFilter::new(&selection, original, &in_workspace)?,
            selection,
            is_measured: measured.contains(package),
            is_tested: tested.contains(package),
        });
    }
    let is_default = defaults.len() == taking_part.len()
        && taking_part.iter().all(|package| defaults.contains(package));
    whole.packages.clear();
    if !is_default {
        // Cargo gets ids, as a name is ambiguous if a package depends on another version of itself.
        let ids = taking_part.iter().map(|package| package.id.repr.clone());
        whole.packages.extend(ids);
    }
    Ok((members, whole))
}

/// The names of the packages' targets of one kind, such as `bin`.
fn target_names<'a>(packages: &[&'a Package], kind: &str) -> Vec<&'a str> {
    let targets = packages.iter().flat_map(|package| &package.targets);
    let of_kind = targets.filter(|target| target_kind(target) == kind);
    of_kind.map(|target| target.name.as_str()).collect()
}

/// Fails if the selection names a target that none of the tested packages has.
fn check_targets(selection: &Selection, tested: &[&Package]) -> Result<(), Error> {
    for (kind, patterns) in named_targets(selection) {
        let names = Vec::from_iter(target_names(tested, kind).into_iter().map(String::from));
        globs::check(patterns, &names, &format!("{kind} target"))?;
    }
    Ok(())
}

/// Lets a bare file name, such as `lib.rs`, stand for that file in any folder, unless the subject's
/// own folder has one.
pub(super) fn widen_file_names(selection: &mut Selection, folder: &Path) {
    for glob in selection
        .files
        .iter_mut()
        .chain(&mut selection.exclude_files)
    {
        if glob.ends_with(".rs") && !glob.contains(['/', '*']) && !folder.join(&*glob).exists() {
            glob.insert_str(0, "**/");
        }
    }
}

/// Makes the globs of a selection, which start at `folder`, start at `root`.
pub(super) fn rebase_globs(selection: &mut Selection, folder: &Path, root: &Path) {
    for list in [&mut selection.files, &mut selection.exclude_files] {
        for glob in list {
            let path = files::relative(&folder.join(&*glob), root);
            *glob = path.display().to_string();
        }
    }
}

fn workspace_settings(metadata: &Metadata, root: &Path) -> Result<Selection, Error> {
    let mut table = metadata.workspace_metadata["lab"].clone();
    // The list of subjects is for the command.
    if let Value::Object(keys) = &mut table {
        keys.remove("subjects");
    }
    let mut selection = Selection::from_metadata(&table, "[workspace.metadata.lab]")?;
    rebase_globs(&mut selection, metadata.workspace_root.as_ref(), root);
    Ok(selection)
}

fn package_settings(package: &Package, root: &Path) -> Result<Selection, Error> {
    let place = format!("[package.metadata.lab] of {}", package.name);
    let mut selection = Selection::from_metadata(&package.metadata["lab"], &place)?;
    let folder = package.manifest_path.with_file_name("");
    rebase_globs(&mut selection, folder.as_ref(), root);
    Ok(selection)
}

fn matching<'a>(all: &[&'a Package], patterns: &[String]) -> Result<Vec<&'a Package>, Error> {
    let names = Vec::from_iter(all.iter().map(|package| package.name.to_string()));
    let without_version = |pattern: &String| pattern.split('@').next().unwrap_or_default().into();
    let patterns: Vec<String> = patterns.iter().map(without_version).collect();
    globs::check(&patterns, &names, "package")?;
    let globs = globs::Globs::new(&patterns)?;
    let mut matches = all.to_vec();
    matches.retain(|package| globs.matches(&package.name));
    Ok(matches)
}

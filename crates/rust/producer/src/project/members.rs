//! The packages that take part, and the settings that hold for each.

use std::path::Path;

use cargo_metadata::{Metadata, Package, Target};
use lab_producer::{Error, Selection, files, globs};
use serde_json::Value;

/// A package of the workspace that is measured, or whose tests are run, or both.
pub struct Member {
    /// What cargo says of the package in the copy.
    pub package: Package,
    /// The settings for this package: the user's override the package's own, which override the
    /// workspace's. Its globs start at the subject's folder.
    pub selection: Selection,
    /// Whether the package's code is mutated, and its coverage recorded.
    pub is_measured: bool,
    /// Whether the package's tests are run.
    pub is_tested: bool,
}

impl Member {
    /// Whether the package is a proc-macro crate, which runs inside the compiler.
    pub fn is_proc_macro(&self) -> bool {
        self.package.targets.iter().any(Target::is_proc_macro)
    }
}

/// Chooses the packages to measure and test, from what the user has `asked` and the `metadata.lab`
/// tables. Returns them with the settings for the whole build. `root` is the subject's folder.
pub(super) fn choose(
    metadata: &Metadata,
    root: &Path,
    asked: &Selection,
) -> Result<(Vec<Member>, Selection), Error> {
    let all = metadata.workspace_packages();
    let defaults = metadata.workspace_default_packages();
    let shared = workspace_settings(metadata, root)?;
    let is_at_root =
        |package: &&&Package| package.manifest_path.parent().map(Path::new) == Some(root);
    let at_root = match all.iter().find(is_at_root) {
        Some(package) => package_settings(package, root)?,
        None => Selection::default(),
    };
    let mut whole = shared.under(&at_root).under(asked);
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
        whole = shared.under(&package_settings(only, root)?).under(asked);
    }
    let mut tested = match (whole.test_workspace, &whole.test_packages[..]) {
        (true, _) => all.clone(),
        (false, []) => measured.clone(),
        (false, patterns) => matching(&all, patterns)?,
    };
    if whole.test_workspace {
        tested.retain(|package| !excluded.contains(package));
    }
    let mut taking_part = all;
    taking_part.retain(|package| measured.contains(package) || tested.contains(package));
    let mut members = Vec::new();
    whole.features = shared.under(asked).features;
    for package in &taking_part {
        let own = package_settings(package, root)?;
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
        members.push(Member {
            package: (*package).clone(),
            selection: shared.under(&own).under(asked),
            is_measured: measured.contains(package),
            is_tested: tested.contains(package),
        });
    }
    let can_be_measured = |member: &Member| member.is_measured && !member.is_proc_macro();
    if !members.iter().any(can_be_measured) {
        let message = "a proc-macro crate runs inside the compiler, where lab cannot measure it; \
                       move its logic to a plain library";
        return Err(Error::Unusable(message.into()));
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

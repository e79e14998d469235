//! The packages that take part, and the settings that hold for each.

use std::path::Path;

use cargo_metadata::{Metadata, Package};
use serde_json::Value;

use lab_producer::{Error, Selection, files, globs};

/// A package that is measured, or whose tests are in the pool, or both.
pub struct Member {
    pub package: Package,
    /// The workspace's settings, under its own, under the subject's. Globs start at the subject.
    pub selection: Selection,
    pub is_measured: bool,
    pub is_tested: bool,
}

/// The members, and the settings that hold for the build as a whole.
pub fn choose(
    metadata: &Metadata,
    root: &Path,
    asked: &Selection,
) -> Result<(Vec<Member>, Selection), Error> {
    let all = metadata.workspace_packages();
    let mut shared = metadata.workspace_metadata["lab"].clone();
    // The list of subjects is for the command.
    shared.as_object_mut().map(|table| table.remove("subjects"));
    let shared = read(
        &shared,
        "[workspace.metadata.lab]",
        metadata.workspace_root.as_ref(),
        root,
    )?;
    let own = |package: &Package| {
        let place = format!("[package.metadata.lab] of {}", package.name);
        let folder = package.manifest_path.with_file_name("");
        read(&package.metadata["lab"], &place, folder.as_ref(), root)
    };
    let here = all
        .iter()
        .find(|it| it.manifest_path.parent().is_some_and(|it| it == root));
    let first = shared
        .under(&here.map(|it| own(it)).transpose()?.unwrap_or_default())
        .under(asked);
    let mut measured = match (first.workspace, &first.packages[..]) {
        (true, _) => all.clone(),
        (false, []) => metadata.workspace_default_packages(),
        (false, patterns) => matching(&all, patterns)?,
    };
    let excluded = matching(&all, &first.exclude)?;
    measured.retain(|it| !excluded.contains(it));
    let mut whole = match measured[..] {
        [] => {
            return Err(Error::Input(
                "no package is selected; name one with --package".into(),
            ));
        }
        [only] => shared.under(&own(only)?).under(asked),
        _ => first,
    };
    let tested = match (whole.test_workspace, &whole.test_packages[..]) {
        (true, _) => (all.iter().copied().filter(|it| !excluded.contains(it))).collect(),
        (false, []) => measured.clone(),
        (false, patterns) => matching(&all, patterns)?,
    };
    let taking_part: Vec<_> = all
        .iter()
        .filter(|it| measured.contains(it) || tested.contains(it))
        .collect();
    let mut members = Vec::new();
    whole.features = shared.under(asked).features;
    for package in &taking_part {
        let own = own(package)?;
        let features = own.features.iter().flat_map(|it| it.split([',', ' ']));
        whole
            .features
            .extend(features.filter(|it| !it.is_empty()).map(
                |feature| match feature.contains('/') {
                    false if taking_part.len() > 1 => format!("{}/{feature}", package.name),
                    _ => feature.into(),
                },
            ));
        whole.serial |= own.serial;
        members.push(Member {
            package: (**package).clone(),
            selection: shared.under(&own).under(asked),
            is_measured: measured.contains(package),
            is_tested: tested.contains(package),
        });
    }
    // Cargo gets ids, as a name is ambiguous if a package depends on another version of itself.
    let defaults = metadata.workspace_default_packages();
    let is_default =
        defaults.len() == members.len() && taking_part.iter().all(|it| defaults.contains(it));
    whole.packages = members
        .iter()
        .filter(|_| !is_default)
        .map(|it| it.package.id.repr.clone())
        .collect();
    Ok((members, whole))
}

impl Member {
    pub fn is_proc_macro(&self) -> bool {
        self.package.targets.iter().any(|it| it.is_proc_macro())
    }
}

/// Reads the table of the manifest in `folder`, and makes its globs start at `root`.
fn read(table: &Value, place: &str, folder: &Path, root: &Path) -> Result<Selection, Error> {
    let mut selection = Selection::from_metadata(table, place)?;
    for glob in selection
        .files
        .iter_mut()
        .chain(&mut selection.exclude_files)
    {
        *glob = files::relative(&folder.join(&*glob), root)
            .display()
            .to_string();
    }
    Ok(selection)
}

fn matching<'a>(all: &[&'a Package], patterns: &[String]) -> Result<Vec<&'a Package>, Error> {
    let names: Vec<String> = all.iter().map(|it| it.name.to_string()).collect();
    let without_version = |it: &String| it.split('@').next().unwrap_or_default().to_owned();
    let patterns: Vec<String> = patterns.iter().map(without_version).collect();
    globs::check(&patterns, &names, "package")?;
    let globs = globs::Globs::new(&patterns)?;
    Ok(all
        .iter()
        .copied()
        .filter(|it| globs.matches(&it.name))
        .collect())
}

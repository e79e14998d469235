//! The flags with which the user's own cargo builds a package's tests as they were measured.
//!
//! Cargo unifies the features of all packages that it builds together. So a package that is built
//! alone may lack a feature, and with it tests or behaviour.

use std::collections::{BTreeSet, HashMap};

use cargo_metadata::Package;

use crate::build::Builder;
use crate::cargo::{self, Resolved};
use lab_producer::{Error, Selection};

/// What goes after `cargo test`, in the subject's folder, to build the tests of one package.
#[derive(Clone, Debug)]
pub struct PackageFlags {
    /// The flags that choose packages, features and the platform, with `--offline` and `--locked`.
    pub words: Vec<String>,
    /// Whether the flags choose other packages too, as only those turn on a feature that this one had.
    pub includes_others: bool,
    /// The cargo profile in which the tests were built, unless that is the usual one.
    pub profile: Option<String>,
    /// Whether tests that are marked `#[ignore]` were run.
    pub takes_ignored: bool,
    /// Whether the package's tests must run one at a time.
    pub is_serial: bool,
}

/// The flags for each package that takes part, by its name.
pub(crate) fn by_package(builder: &Builder) -> Result<HashMap<String, PackageFlags>, Error> {
    let selection = &builder.cargo.selection;
    let measured = resolve(builder, &selection.packages, &selection.features)?;
    let mut specifications = Vec::new();
    for member in &builder.members {
        specifications.push(specification(builder, &member.package)?);
    }
    // No package is named where cargo takes the same ones by default.
    let all: &[String] = if selection.packages.is_empty() {
        &[]
    } else {
        &specifications
    };
    let has_several = builder.members.len() > 1;
    let mut flags = HashMap::new();
    for (member, specification) in builder.members.iter().zip(&specifications) {
        let alone = match &measured {
            Some(measured) if has_several => features_alone(builder, &member.package, measured)?,
            _ => None,
        };
        let mut words = match &alone {
            Some(features) => words(selection, std::slice::from_ref(specification), features),
            None => words(selection, all, &selection.features),
        };
        words.extend(builder.cargo.target_flag());
        flags.insert(
            member.package.name.to_string(),
            PackageFlags {
                words,
                includes_others: has_several && alone.is_none(),
                profile: selection.named_profile().map(String::from),
                takes_ignored: member.selection.takes_ignored(),
                is_serial: selection.serial,
            },
        );
    }
    Ok(flags)
}

/// The shortest name by which cargo knows a package in the user's folder. A dependency may have the
/// same name, and even the same version.
fn specification(builder: &Builder, package: &Package) -> Result<String, Error> {
    let with_version = format!("{}@{}", package.name, package.version);
    for candidate in [package.name.as_str(), &with_version] {
        if builder.cargo.is_unambiguous(candidate)? {
            return Ok(candidate.into());
        }
    }
    let mut originals = cargo::metadata(&builder.pristine)?.packages.into_iter();
    let original = originals.find(|original| original.name == package.name);
    Ok(original.map_or(with_version, |original| original.id.repr))
}

/// The features to name so that a package, built alone, is built as it was measured. `None` if that
/// cannot be done, as cargo takes only features of the package and of its direct dependencies.
fn features_alone(
    builder: &Builder,
    package: &Package,
    measured: &BTreeSet<Resolved>,
) -> Result<Option<Vec<String>>, Error> {
    let mut features = Vec::new();
    loop {
        let Some(alone) = resolve(builder, std::slice::from_ref(&package.id.repr), &features)?
        else {
            return Ok(None);
        };
        if alone.is_subset(measured) {
            return Ok(Some(features));
        }
        let named_before = features.len();
        for differing in alone.difference(measured) {
            let Some(prefix) = feature_prefix(package, differing) else {
                continue;
            };
            let owners = measured
                .iter()
                .filter(|other| other.package == differing.package);
            for feature in owners.flat_map(|owner| owner.features.difference(&differing.features)) {
                let feature = format!("{prefix}{feature}");
                if !features.contains(&feature) {
                    features.push(feature);
                }
            }
        }
        if features.len() == named_before {
            return Ok(None);
        }
    }
}

/// What goes before a feature of `owner` in `--features`, when only `package` is selected.
fn feature_prefix(package: &Package, owner: &Resolved) -> Option<String> {
    let own_label = format!("{} v{} ", package.name, package.version);
    if owner.package.starts_with(&own_label) {
        return Some(String::new());
    }
    let name = owner.package.split(' ').next()?;
    let mut dependencies = package.dependencies.iter();
    let dependency = dependencies.find(|dependency| dependency.name == name)?;
    let key = dependency.rename.as_deref().unwrap_or(name);
    // Without the question mark, it would also turn on the feature that has the dependency's name.
    let weak = if dependency.optional { "?" } else { "" };
    Some(format!("{key}{weak}/"))
}

fn resolve(
    builder: &Builder,
    packages: &[String],
    features: &[String],
) -> Result<Option<BTreeSet<Resolved>>, Error> {
    let cargo = &builder.cargo;
    cargo.resolve(&words(&cargo.selection, packages, features))
}

/// The arguments of cargo that choose these packages and features, with the selection's other flags.
fn words(selection: &Selection, packages: &[String], features: &[String]) -> Vec<String> {
    let mut words = Vec::new();
    for package in packages {
        words.extend(["-p".into(), package.clone()]);
    }
    for feature in features {
        words.extend(["--features".into(), feature.clone()]);
    }
    for (switch, is_set) in [
        ("--all-features", selection.all_features),
        ("--no-default-features", selection.no_default_features),
        ("--offline", selection.offline),
        ("--locked", selection.locked),
    ] {
        if is_set {
            words.push(switch.into());
        }
    }
    words
}

//! What cargo makes of flags that choose packages and features, without a build.

use std::collections::BTreeSet;
use std::process::Command;

use lab_producer::Error;

use super::driver::Cargo;
use crate::cargo::process::run;

/// The arguments with which cargo lists the packages of a test build, one a line.
const TREE: [&str; 3] = ["tree", "--edges=normal,build,dev", "--prefix=none"];

/// A package with the features that one build turns on in it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resolved {
    /// The name, version and source of the package, separated by spaces.
    pub package: String,
    pub features: BTreeSet<String>,
}

impl Cargo {
    /// The packages that the selected tests are built with. `None` if cargo cannot tell.
    pub(crate) fn resolve_selection(&self) -> Result<Option<BTreeSet<Resolved>>, Error> {
        tree(&mut self.on_packages(&TREE, &self.selection.packages))
    }

    /// The packages that `cargo test` builds with these flags. `None` if cargo refuses them.
    pub(crate) fn resolve(&self, flags: &[String]) -> Result<Option<BTreeSet<Resolved>>, Error> {
        tree(self.in_copy(&TREE).args(flags).args(self.target_flag()))
    }

    /// Whether a value of `--package` names exactly one package of the lock file.
    pub(crate) fn is_unambiguous(&self, specification: &str) -> Result<bool, Error> {
        let mut command = self.in_copy(&["pkgid", specification]);
        let output = run(command.args(self.selection.offline.then_some("--offline")))?;
        Ok(output.status.success())
    }
}

fn tree(command: &mut Command) -> Result<Option<BTreeSet<Resolved>>, Error> {
    let output = run(command.arg("--format={p}|{f}"))?;
    let mut packages = BTreeSet::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((package, features)) = line.trim_end_matches(" (*)").rsplit_once('|') {
            packages.insert(Resolved {
                package: package.into(),
                features: features.split_terminator(',').map(String::from).collect(),
            });
        }
    }
    Ok(output.status.success().then_some(packages))
}

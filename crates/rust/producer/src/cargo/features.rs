//! What cargo makes of flags that choose packages and features, without a build.

use std::collections::BTreeSet;

use super::{Cargo, run};
use lab_producer::Error;

/// A package as one build compiles it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resolved {
    /// Its name, version and source, apart by spaces.
    pub package: String,
    /// The features that are on.
    pub features: BTreeSet<String>,
}

impl Cargo {
    /// The packages that `cargo test` builds with these flags. `None` if cargo refuses them.
    pub fn resolve(&self, flags: &[String]) -> Result<Option<BTreeSet<Resolved>>, Error> {
        let tree = [
            "tree",
            "--edges=normal,build,dev",
            "--prefix=none",
            "--format={p}|{f}",
        ];
        let output = run(self.in_copy(&tree).args(flags))?;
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

    /// Whether a value of `--package` names exactly one package of the lock file.
    pub fn is_unambiguous(&self, specification: &str) -> Result<bool, Error> {
        let mut command = self.in_copy(&["pkgid", specification]);
        let output = run(command.args(self.selection.offline.then_some("--offline")))?;
        Ok(output.status.success())
    }
}

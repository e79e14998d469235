//! How rustc is called for the runtime. The build script of this crate includes this file too.

use std::path::Path;
use std::process::Command;

use lab_runtime::{CRATE_NAME, REWINDER_NAME, REWINDER_ROOT, ROOT};

/// The name of a crate of the runtime, and the path of its root among the sources.
pub(crate) type Crate = (&'static str, &'static str);

pub(crate) const RUNTIME: Crate = (CRATE_NAME, ROOT);
pub(crate) const REWINDER: Crate = (REWINDER_NAME, REWINDER_ROOT);
/// The folder, beside the built runtime, that holds its sources while it is compiled.
pub(crate) const SOURCE_FOLDER: &str = "source";
/// The options of the runtime that runs mutants.
pub(crate) const RUNTIME_OPTIONS: &[&str] = &["-Copt-level=2"];
/// The options of the replacement for libtest, for each form that its entry point has had.
pub(crate) const REWINDER_OPTIONS: [&[&str]; 2] = [
    &["-Cdebug-assertions=off"],
    &["-Cdebug-assertions=off", r#"--cfg=feature="exit-code""#],
];

/// Has a call of rustc compile one crate of the runtime for a platform, from and into `folder`.
pub(crate) fn add_arguments(
    rustc: &mut Command,
    (name, root): Crate,
    platform: &str,
    folder: &Path,
) {
    // This allows unstable features in this crate, and in no other.
    rustc.env("RUSTC_BOOTSTRAP", name);
    rustc.args(["--crate-name", name, "--crate-type=rlib"]);
    rustc.args(["--edition", lab_runtime::EDITION, "--cap-lints=allow"]);
    rustc.args(["--target", platform]);
    rustc.arg("--out-dir").arg(folder);
    rustc.arg(folder.join(SOURCE_FOLDER).join(root));
}

/// The name of the file to which a crate of the runtime is compiled.
pub(crate) fn library((name, _): Crate) -> String {
    format!("lib{name}.rlib")
}

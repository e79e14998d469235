//! The public items of a library, as rustdoc sees them.

use std::ffi::OsString;
use std::process::Command;

use cargo_metadata::Package;
use lab_producer::{Error, files, last_lines};

use super::driver::Cargo;
use super::recording::record;
use crate::cargo::process::{Run, build_error, refuse_full_disk};

impl Cargo {
    /// Rustdoc's JSON for the library of a package.
    pub(crate) fn document(&self, package: &Package, run: Run) -> Result<Vec<u8>, Error> {
        let packages = std::slice::from_ref(&package.id.repr);
        let mut command = self.on_packages(&["rustdoc", "--lib"], packages);
        // Cargo is only asked for its call of rustdoc, which then writes into a folder of ours.
        command.env("RUSTDOC", self.recorder());
        let (output, calls) = record(&mut command, run)?;
        refuse_full_disk(&output)?;
        let Some(call) = calls.last() else {
            return Err(build_error(last_lines(&output.stderr)));
        };
        let name = call.launch.get("CARGO_CRATE_NAME").unwrap_or_default();
        let folder = self.scratch.join("generation/doc");
        let mut command = Command::new(&self.toolchain.rustdoc);
        command.current_dir(&call.launch.folder).env_clear();
        command.envs(call.launch.environment.iter().cloned());
        // The JSON is unstable, and this allows that for this crate alone.
        command.env("RUSTC_BOOTSTRAP", name);
        command.args(without_output_options(&call.arguments));
        command.args([
            "-Zunstable-options",
            "--output-format=json",
            "--cap-lints=allow",
        ]);
        command.arg(self.runtime.search_option());
        let output = self.toolchain.run(command.arg("-o").arg(&folder))?;
        refuse_full_disk(&output)?;
        if !output.status.success() {
            return Err(Error::Unusable(format!(
                "rustdoc cannot list its functions:\n{}\nIf `cargo doc` fails too, fix that first.",
                last_lines(&output.stderr)
            )));
        }
        files::read(&folder.join(name).with_extension("json"))
    }
}

/// Rustdoc's arguments without those that say where and what it writes, and how it reports errors.
fn without_output_options(arguments: &[OsString]) -> Vec<&OsString> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let starts = ["--emit=", "--error-format=", "--json="];
        if text == "-o" || text == "--out-dir" {
            rest.next();
        } else if !starts.iter().any(|start| text.starts_with(start)) {
            kept.push(argument);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_options_of_output_are_dropped() {
        let line = "src/lib.rs -o doc --emit=html --edition=2021 --json=x --out-dir d -L deps";
        let arguments = Vec::from_iter(line.split(' ').map(OsString::from));
        let kept = without_output_options(&arguments);
        assert_eq!(kept, ["src/lib.rs", "--edition=2021", "-L", "deps"]);
    }
}

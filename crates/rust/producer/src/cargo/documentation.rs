//! The public items of a library, as rustdoc sees them.

use std::ffi::OsString;
use std::process::Command;

use cargo_metadata::Package;
use lab_producer::last_lines;

use super::recording::record;
use super::{Cargo, is_network_fault, refuse_full_disk};
use lab_producer::{Error, files};

impl Cargo {
    /// Rustdoc's JSON for the library of a package.
    pub fn document(&self, package: &Package, run: super::Run) -> Result<Vec<u8>, Error> {
        let mut command = self.on_packages(
            &["rustdoc", "--lib"],
            std::slice::from_ref(&package.id.repr),
        );
        // Cargo is only asked for its call of rustdoc, which then writes into a folder of ours.
        command.env("RUSTDOC", self.recorder());
        let (output, calls) = record(&mut command, run)?;
        refuse_full_disk(&output)?;
        let Some(call) = calls.last() else {
            let report = last_lines(&output.stderr);
            if is_network_fault(&report) {
                let what = "its dependencies".into();
                return Err(Error::Download { what, report });
            }
            return Err(Error::Build(report));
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

/// Leaves out where rustdoc writes, what it writes there, and how it reports errors.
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

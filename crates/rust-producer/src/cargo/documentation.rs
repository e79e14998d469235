//! The public items of a library, as rustdoc sees them.

use cargo_metadata::Package;
use lab_workshop::last_lines;

use super::{Cargo, is_network_fault, refuse_full_disk, run};
use crate::{Error, files};

impl Cargo {
    /// Rustdoc's JSON for the library of a package.
    pub fn document(&self, package: &Package) -> Result<Vec<u8>, Error> {
        let library = package
            .targets
            .iter()
            .find(|it| it.is_lib() || it.is_rlib());
        let name = library.map_or(String::new(), |it| it.name.replace('-', "_"));
        let mut command = self.on_packages(
            &["rustdoc", "--lib"],
            std::slice::from_ref(&package.id.repr),
        );
        // The JSON is unstable, and this allows that for this crate alone.
        command.env("RUSTC_BOOTSTRAP", &name);
        command.args([
            "--",
            "-Zunstable-options",
            "--output-format=json",
            "--cap-lints=allow",
        ]);
        let output = run(&mut command)?;
        refuse_full_disk(&output)?;
        match last_lines(&output.stderr) {
            _ if output.status.success() => {
                files::read(&self.output().join(format!("doc/{name}.json")))
            }
            report if is_network_fault(&report) => {
                let what = "its dependencies".into();
                Err(Error::Download { what, report })
            }
            report => Err(Error::Build(report)),
        }
    }
}
